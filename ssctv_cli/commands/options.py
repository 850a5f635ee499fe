"""Options and value types that commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from ssctv_cli.errors import InputError
from ssctv_cli.estimators.registry import method_name
from ssctv_cli.notation import fraction, image_size, numbers


class Parsed(click.ParamType):
    """A value read by the same function as in configs."""

    def __init__(self, name: str, parse: Callable[[Any], Any]) -> None:
        self.name, self.parse = name, parse

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        try:
            return self.parse(value)
        except InputError as error:
            self.fail(str(error), param, ctx)


FRACTION = Parsed("fraction", fraction)
METHOD = Parsed("method", method_name)
SIZE = Parsed("HxW", image_size)
NUMBERS = Parsed("value", numbers)
COUNT = click.IntRange(min=1)
SEED = click.IntRange(min=0, max=2**32 - 1)
FOLDER = click.Path(file_okay=False, path_type=Path)
EXISTING = click.Path(exists=True, path_type=Path)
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
out = click.option("--out", type=FOLDER, required=True, help="The folder for the results.")
seed = click.option("--seed", type=SEED, default=0, show_default=True)


def n_clusters(what: str) -> Callable[[Any], Any]:
    return click.option(
        "-k", "--clusters", "k", type=COUNT, help=f"How many {what}.  [default: estimated]"
    )


def holes(command: Callable[..., None]) -> Callable[..., None]:
    """The options that fill a `Holes`."""
    for option in [
        click.option("--missing-value", type=NUMBERS, help="The value of holes: 0, or 255,0,255."),
        click.option(
            "--mask-marks",
            type=click.Choice(["missing", "observed"], case_sensitive=False),
            help="What a mask's non-zero pixels are.  [default: missing]",
        ),
        click.option("--mask", type=EXISTING, help="A folder of masks, one for all, or an array."),
    ]:
        command = option(command)
    return command
