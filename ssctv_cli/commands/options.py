"""Options and value types that commands share."""

from collections.abc import Callable
from functools import reduce
from pathlib import Path
from typing import Any

import click

from ssctv_cli.errors import InputError
from ssctv_cli.estimators.registry import method_name
from ssctv_cli.files.clips import CLIP_SUFFIXES
from ssctv_cli.notation import classes, fraction, image_size, numbers


class Parsed(click.ParamType):
    """A value read by the same function as in configs."""

    def __init__(self, name: str, parse: Callable[[Any], Any]) -> None:
        self.name, self.parse = name, parse

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        """Parse, and report a bad value as wrong usage."""
        try:
            return self.parse(value)
        except InputError as error:
            self.fail(str(error), param, ctx)


def names_clip(path: Path) -> bool:
    """Whether an --out is meant as a video or animation, and not as a folder."""
    return path.suffix.lower() in CLIP_SUFFIXES and not path.is_dir()


def _no_clip(context: click.Context, option: click.Parameter, path: Path) -> Path:
    if names_clip(path):
        raise click.BadParameter(f"it names a folder for the results, such as {path.stem}/")
    return path


FRACTION = Parsed("fraction", fraction)
METHOD = Parsed("method", method_name)
SIZE = Parsed("HxW", image_size)
NUMBERS = Parsed("value", numbers)
COUNT = click.IntRange(min=1)
SEED = click.IntRange(min=0, max=2**32 - 1)
FOLDER = click.Path(file_okay=False, path_type=Path)
EXISTING = click.Path(exists=True, path_type=Path)
AXIS = click.Choice(["rows", "columns"], case_sensitive=False)
RUN_FOLDER = Path("results/run")

data_dir = click.option(
    "--data-dir",
    type=FOLDER,
    default="data",
    envvar="SSCTV_DATA",
    show_default=True,
    show_envvar=True,
    help="The data folder.",
)
jobs = click.option("--jobs", type=COUNT, help="Trials at a time.  [default: all cores]")
out = click.option(
    "--out", type=FOLDER, required=True, callback=_no_clip, help="The folder for the results."
)
seed = click.option("--seed", type=SEED, default=0, show_default=True)


def n_clusters(what: str) -> Callable[[Any], Any]:
    """The option -k, for a command that counts `what`."""
    return click.option(
        "-k", "--clusters", "k", type=COUNT, help=f"How many {what}.  [default: estimated]"
    )


def _together(*options: Callable[[Any], Any]) -> Callable[[Any], Any]:
    return lambda command: reduce(lambda inner, option: option(inner), reversed(options), command)


# The options that fill a `Holes`, and those that fill the rest of a `Reading`.
holes = _together(
    click.option("--mask", type=EXISTING, help="A folder of masks, one for all, or an array."),
    click.option(
        "--mask-marks",
        type=click.Choice(["missing", "observed"], case_sensitive=False),
        help="What a mask's non-zero pixels are.  [default: missing]",
    ),
    click.option(
        "--missing-value",
        type=NUMBERS,
        multiple=True,
        help="The value of holes: 0, or 255,0,255; repeats.",
    ),
)
reading = _together(
    click.option("--shape", type=SIZE, help="Of flat vectors, or the images' working size."),
    click.option("--variable", multiple=True, help="Which array of a file; in a cube it repeats."),
    click.option("--times", type=EXISTING, help="A date or a number for each sample, one a line."),
    click.option(
        "--clear",
        type=Parsed("LAYER=VALUES", classes),
        help="Holes are where this variable or band has any other value: SCL=4,5,7.",
    ),
    click.option(
        "--unseen",
        type=click.Choice(["fill", "leave"], case_sensitive=False),
        help="For pixels that no image shows.  [default: leave a series' no-data, such as land]",
    ),
    click.option("--samples", type=AXIS, help="Where an array's samples lie."),
    click.option("--pixel-order", type=AXIS, help="How a flat vector runs through its image."),
    click.option("--label-column", help="The column or variable that holds labels."),
    click.option("--header/--no-header", default=None, help="Whether a table has headings."),
    click.option(
        "--totals",
        type=click.Choice(["keep", "skip"], case_sensitive=False),
        help="For a table's rows that may be totals.",
    ),
    click.option("--alpha/--no-alpha", default=None, help="Whether a fourth band is transparency."),
)
repairing = _together(
    click.option(
        "--find-holes", is_flag=True, help="Also find and repair damage that nothing marks."
    ),
    click.option(
        "--grow",
        type=click.IntRange(min=0),
        default=0,
        metavar="N",
        help="Widen every hole by N pixels, and repair those too.",
    ),
    click.option("--uncertainty", is_flag=True, help="Also write each value's expected error."),
)
