"""Options and value types that commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from ssctv_cli.errors import InputError
from ssctv_cli.estimators.registry import method_name
from ssctv_cli.notation import fraction, image_size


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
