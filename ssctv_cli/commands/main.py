"""The `ssctv` command, and the one place where errors become exit codes."""

import atexit
import gc
import logging
import os
import sys
from importlib import import_module
from io import TextIOWrapper
from pathlib import Path
from pkgutil import iter_modules
from typing import Any

import click

from ssctv_cli.errors import InputError

COMMANDS = sorted(
    {module.name for module in iter_modules([str(Path(__file__).parent)])}
    - {"main", "options", "steps"}
)


class Commands(click.Group):
    """Each command is the function of its own name in the module of its own name."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        """The names, found without importing anything."""
        return COMMANDS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        """Import only the command that was asked for."""
        if cmd_name not in COMMANDS:
            return None
        return getattr(import_module(f"ssctv_cli.commands.{cmd_name}"), cmd_name)

    def invoke(self, ctx: click.Context) -> Any:
        """Turn the errors that a user can fix into one line."""
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (InputError, OSError, MemoryError) as error:
            raise click.ClickException(str(error) or "out of memory") from error


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="ssctv")
def main() -> None:
    """Cluster and restore images with missing pixels."""
    # The collector's passes over the libraries' objects would take a quarter of a short run.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, TextIOWrapper):  # its code page may lack a letter of a file's name
        sys.stdout.reconfigure(errors="backslashreplace")
    os.environ.setdefault("HDF5_USE_FILE_LOCKING", "FALSE")  # not every file system has locks
    logging.basicConfig(format="%(message)s", force=True)
    logging.getLogger("ssctv_cli").setLevel(logging.INFO)
