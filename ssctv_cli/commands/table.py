"""`ssctv table`, with which `run` and `score` end too."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ssctv_cli.commands import options
from ssctv_cli.errors import InputError, unknown

if TYPE_CHECKING:
    from ssctv_cli.experiments.results import Results


@click.command()
@click.argument("folder", metavar="[DIR]", type=options.FOLDER, required=False)
@click.option("--damage", metavar="KIND", help="The kind of damage that the summary shows.")
@click.option("--spa", type=options.FRACTION, help="The damaged share that it shows.")
@click.option("--score", "scores", multiple=True, help="Give it a table and plots; repeats.")
def table(
    folder: Path | None, damage: str | None, spa: float | None, scores: tuple[str, ...]
) -> None:
    """Write the tables, plots and report of finished trials.

    DIR is results/run if that exists, and otherwise results/table1.
    """
    from ssctv_cli.experiments.keys import TABLE_SCORES
    from ssctv_cli.experiments.results import open_results
    from ssctv_cli.reports.experiments.standings import usual_damage

    folder = folder or (
        options.RUN_FOLDER if options.RUN_FOLDER.exists() else Path("results/table1")
    )
    with open_results(folder, create=False) as results:
        if (trials := results.trials()).empty:
            raise InputError(f"{folder} holds no trials; make some with `ssctv run CONFIG`")
        choices: dict[str, Any] = {"featured": [name.lower() for name in scores]} if scores else {}
        for name in set(choices.get("featured", ())).difference(TABLE_SCORES):
            raise unknown("score", name, TABLE_SCORES)
        if damage or spa is not None:
            rows = trials[trials["damage"].str.lower() == damage.lower()] if damage else trials
            rows = rows if spa is None else rows[rows["spa"] == spa]
            if rows.empty:
                run = sorted(set(zip(trials["damage"], trials["spa"], strict=True)))
                listed = ", ".join(f"{kind} {share:g}" for kind, share in run)
                raise InputError(f"{folder} has no trials with that damage, only {listed}")
            choices["summary"] = usual_damage(rows)
        publish(results, choices)


def publish(
    results: "Results", recorded: dict[str, Any] | None = None, failures: Sequence[str] = ()
) -> None:
    """Write a results folder's files and print its main table. Failed trials then fail the command.

    `recorded` joins record.json.
    """
    from ssctv_cli.files.output import staged_results
    from ssctv_cli.reports.experiments.overview import Overview
    from ssctv_cli.reports.experiments.write import write_reports

    with staged_results(results.folder, "table", keep_edits=True) as staging:
        record = results.record() | (recorded or {})
        overview = Overview(results.trials(), record)
        # Once a summary has been shown, its damage stays as the folder grows.
        results.save(record | {"summary": overview.damage} if overview.compares_sets else record)
        text = write_reports(overview, staging)
    click.echo(text)
    click.echo(f"All tables and plots: {results.folder / 'report.html'}", err=True)
    if failures:
        raise InputError(f"{len(failures)} trial(s) failed (see trials.csv), first {failures[0]}")
