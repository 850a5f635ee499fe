from pathlib import Path

import click

from ssctv_cli.commands import options


@click.command()
@click.argument("folder", metavar="[DIR]", type=options.FOLDER, required=False)
def table(folder: Path | None) -> None:
    """Print and write the tables of finished trials.

    DIR is results/run if that exists, and otherwise results/table1.
    """
    from ssctv_cli.experiments.store import read_trials
    from ssctv_cli.reports.tables import publish_tables

    folder = folder or (
        options.RUN_FOLDER if options.RUN_FOLDER.exists() else Path("results/table1")
    )
    click.echo(publish_tables(read_trials(folder), folder))
    click.echo(f"Wrote the tables to {folder}", err=True)
