"""Matplotlib figures that need no screen."""

from pathlib import Path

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
    """Write a PNG, whole or not at all."""
    with atomic_file(path) as file:
        figure.savefig(file, format="png", metadata={"Software": None})


def save_strips(strips: dict[str, Array], path: Path) -> None:
    """Pictures of one size, each under its title."""
    height, width = next(iter(strips.values())).shape[:2]
    figure = new_figure(9, len(strips) * (9 * height / width + 0.33))
    for axes, (title, strip) in zip(figure.subplots(len(strips)), strips.items(), strict=True):
        show_picture(axes, strip, title)
    save_figure(figure, path)
