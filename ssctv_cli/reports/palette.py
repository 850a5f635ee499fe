"""The colours of numbered groups."""

_COLOURS = "1f77b4 ff7f0e 2ca02c d62728 9467bd 8c564b e377c2 7f7f7f bcbd22 17becf"  # Tableau 10


def group_colour(group: int) -> tuple[int, ...]:
    """Red, green and blue from 0 to 255. Ten colours take turns."""
    return tuple(bytes.fromhex(_COLOURS.split()[group % 10]))
