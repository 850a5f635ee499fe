import sys
from pathlib import Path
from typing import Any

import click

from ssctv_cli.commands import options
from ssctv_cli.errors import InputError


@click.command()
@click.argument("configs", nargs=-1, required=True)
@click.option("--trials", type=options.COUNT, help="Trials a cell.")
@click.option("--spa", type=options.FRACTION, multiple=True, help="Missing fraction; repeats.")
@click.option("--method", "methods", type=options.METHOD, multiple=True, help="Repeats.")
@click.option("--seed", type=options.SEED, help="Seed of the masks and trials.")
@options.jobs
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster instead.")
@click.option("--out", type=options.FOLDER, default=options.RUN_FOLDER, show_default=True)
@options.data_dir
def run(
    configs: tuple[str, ...],
    jobs: int | None,
    scheduler: str | None,
    out: Path,
    data_dir: Path,
    **flags: Any,
) -> None:
    """Run or resume experiments, and write their tables.

    CONFIGS are YAML files, or standard names such as yale_L5. Flags override them.
    """
    from ssctv_cli.experiments.cells import plan
    from ssctv_cli.experiments.config import config_path, load_config
    from ssctv_cli.experiments.provenance import environment
    from ssctv_cli.experiments.runner import run_cells
    from ssctv_cli.experiments.store import open_store
    from ssctv_cli.experiments.workers import available_cores
    from ssctv_cli.reports.tables import publish_tables

    sys.path.append(str(Path.cwd()))  # a config may name a method in a module of the user's
    overrides = {key: value for key, value in flags.items() if value not in (None, ())}
    paths = [config_path(name) for name in configs]
    cells = plan([(path, load_config(path, **overrides)) for path in paths], data_dir)
    with open_store(out) as store:
        failures = run_cells(cells, store, jobs or available_cores(), scheduler)
        with store.publishing(environment()) as trials:
            click.echo(publish_tables(trials, out))
    click.echo(f"Wrote trials.csv and the tables to {out}", err=True)
    if failures:
        raise InputError(f"{len(failures)} trial(s) failed (see trials.csv), first {failures[0]}")
