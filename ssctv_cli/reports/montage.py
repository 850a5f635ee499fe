"""Many small images as one picture, and the colours that mark holes, mistakes and groups."""

import numpy as np

from ssctv_cli.core.types import Array

HOLE_COLOUR = (230, 60, 140)
MARK_COLOUR = (255, 200, 0)
_GROUPS = "1f77b4 ff7f0e 2ca02c d62728 9467bd 8c564b e377c2 7f7f7f bcbd22 17becf"  # Tableau 10


def group_colour(group: int) -> tuple[int, ...]:
    """Red, green and blue from 0 to 255. Ten colours take turns."""
    return tuple(bytes.fromhex(_GROUPS.split()[group % 10]))


def to_rgb(images: Array, low: float, high: float) -> Array:
    """(n, h, w, 3) bytes, with NaN in the hole colour."""
    values = np.asarray(images, float).reshape(*images.shape[:3], -1)
    scaled = np.nan_to_num((values - low) / ((high - low) or 1)).clip(0, 1)
    if scaled.shape[3] != 3:
        scaled = scaled.mean(axis=3, keepdims=True).repeat(3, axis=3)
    rgb = np.rint(255 * scaled).astype(np.uint8)
    rgb[np.isnan(values).any(axis=3)] = HOLE_COLOUR
    return rgb


def montage(tiles: Array, columns: int, marked: Array | None = None, gap: int = 2) -> Array:
    """Lay RGB tiles out in rows on white, outlining the `marked` ones."""
    n, height, width, _ = tiles.shape
    rows = -(-n // columns)
    framed = np.full((rows * columns, height + 2 * gap, width + 2 * gap, 3), 255, np.uint8)
    if marked is not None:
        framed[:n][marked] = MARK_COLOUR
    framed[:n, gap : gap + height, gap : gap + width] = tiles
    grid = framed.reshape(rows, columns, *framed.shape[1:]).swapaxes(1, 2)
    return grid.reshape(rows * (height + 2 * gap), -1, 3)
