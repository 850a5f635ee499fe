"""`ssctv run`, and the options that `export` and `score` share with it."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from ssctv_cli.commands import options
from ssctv_cli.commands.table import publish

results_folder = click.option(
    "--out",
    type=options.FOLDER,
    default=options.RUN_FOLDER,
    show_default=True,
    help="The results folder.",
)


def trial_flags(command: Callable[..., None]) -> Callable[..., None]:
    """The options that override a config's keys of the same names."""
    for option in [
        click.option("--dataset", multiple=True, help="A data set, or a path to yours; repeats."),
        click.option("--seed", type=options.SEED, help="Seed of the masks and trials."),
        click.option("--spa", type=options.FRACTION, multiple=True, help="Damaged share; repeats."),
        click.option("--trials", type=options.COUNT, help="Trials a cell."),
    ]:
        command = option(command)
    return command


@click.command()
@click.argument("configs", nargs=-1, required=True)
@trial_flags
@click.option("--method", "methods", multiple=True, help="A method, or an entry's name; repeats.")
@click.option("--force", is_flag=True, help="Run stored trials again.")
@click.option("--prune", is_flag=True, help="Drop the methods that CONFIGS do not name.")
@options.jobs
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster instead.")
@results_folder
@options.data_dir
def run(
    configs: tuple[str, ...],
    force: bool,
    prune: bool,
    jobs: int | None,
    scheduler: str | None,
    out: Path,
    data_dir: Path,
    **flags: Any,
) -> None:
    """Run or resume experiments, and write their tables, plots and report.

    CONFIGS are YAML files, or standard names such as yale_L5; table1 is the paper's nine.
    Flags override them.
    """
    from ssctv_cli.experiments.cells import plan
    from ssctv_cli.experiments.config import TABLE1, load_configs
    from ssctv_cli.experiments.results import environment, open_results
    from ssctv_cli.experiments.runner import run_cells
    from ssctv_cli.inputs.progress import CORES

    if prune and flags["methods"]:
        raise click.UsageError("--prune goes by the configs' own methods, so it takes no --method")
    groups = (TABLE1 if n.lower() == "table1" and not Path(n).is_file() else [n] for n in configs)
    loaded = load_configs(tuple(name for group in groups for name in group), out, **flags)
    cells = plan(loaded, data_dir)
    with open_results(out) as results:
        try:
            failures = run_cells(cells, results.store, jobs or CORES, scheduler, force)
        except KeyboardInterrupt:
            click.echo("\nFinished trials are kept, and the next run resumes from them", err=True)
            raise
        if prune:
            results.store.keep_methods({cell.variant.name for cell in cells})
        chosen = [[c.condition.damage, c.condition.spa] for c in cells if c.condition.is_summary]
        publish(results, environment() | ({"summary": chosen[0]} if chosen else {}), failures)
