"""Matplotlib figures that need no screen."""

import warnings
from pathlib import Path

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ssctv_cli.core.types import Array
from ssctv_cli.files.atomic import atomic_file


def new_figure(width: float, height: float) -> Figure:
    """An empty figure of this size in inches, which lays itself out."""
    return Figure(figsize=(width, height), dpi=110, layout="constrained")


def show_picture(axes: Axes, picture: Array, title: str) -> None:
    """Show the pixels as they are, under a title that is plain text."""
    axes.imshow(picture, interpolation="nearest")
    axes.set_title(title, loc="left", fontsize=10, parse_math=False)
    axes.set_axis_off()


def save_figure(figure: Figure, path: Path) -> None:
    """Write a PNG or a PDF, whole or not at all, and the same bytes every time."""
    kind = path.suffix[1:]
    metadata = {"CreationDate" if kind == "pdf" else "Software": None}
    # Publishers refuse Matplotlib's Type 3 fonts.
    with atomic_file(path) as file, rc_context({"pdf.fonttype": 42}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # a name in another script
        figure.savefig(file, format=kind, metadata=metadata)


def save_strips(strips: dict[str, Array], path: Path) -> None:
    """Pictures of one size, each under its title."""
    height, width = next(iter(strips.values())).shape[:2]
    figure = new_figure(9, len(strips) * (9 * height / width + 0.33))
    for axes, (title, strip) in zip(figure.subplots(len(strips)), strips.items(), strict=True):
        show_picture(axes, strip, title)
    save_figure(figure, path)
