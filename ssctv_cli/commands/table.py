"""`ssctv table`, with which `run` and `score` end too."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ssctv_cli.commands import options
from ssctv_cli.errors import InputError

if TYPE_CHECKING:
    from ssctv_cli.experiments.results import Results


@click.command()
@click.argument("folder", metavar="[DIR]", type=options.FOLDER, required=False)
def table(folder: Path | None) -> None:
    """Write the tables, plots and report of finished trials.

    DIR is results/run if that exists, and otherwise results/table1.
    """
    from ssctv_cli.experiments.results import open_results

    folder = folder or (
        options.RUN_FOLDER if options.RUN_FOLDER.exists() else Path("results/table1")
    )
    with open_results(folder, create=False) as results:
        if results.trials().empty:
            raise InputError(f"{folder} holds no trials; make some with `ssctv run CONFIG`")
        publish(results)


def publish(
    results: "Results", environment: dict[str, Any] | None = None, failures: Sequence[str] = ()
) -> None:
    """Write a results folder's files and print its tables. Failed trials then fail the command."""
    from ssctv_cli.files.output import staged_results
    from ssctv_cli.reports.experiments.write import write_reports

    with staged_results(results.folder, "table", keep_edits=True) as staging:
        results.save(results.record() | (environment or {}))
        text = write_reports(results.trials(), staging)
    click.echo(text)
    click.echo(f"Wrote the tables and report.html to {results.folder}", err=True)
    if failures:
        raise InputError(f"{len(failures)} trial(s) failed (see trials.csv), first {failures[0]}")
