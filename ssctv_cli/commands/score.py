"""`ssctv score`."""

from pathlib import Path
from typing import Any

import click

from ssctv_cli.commands import options
from ssctv_cli.commands.run import results_folder, trial_flags
from ssctv_cli.commands.table import publish


@click.command()
@click.argument("config")
@click.argument("answers", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--name", required=True, help="The method's name in the tables.")
@trial_flags
@results_folder
@options.data_dir
def score(config: str, answers: Path, name: str, out: Path, data_dir: Path, **flags: Any) -> None:
    """Score the answers to exported trials, beside the results in --out.

    ANSWERS holds, under each exported file's stem, a .txt with a label a line, or a .mat with
    `labels` and perhaps `restored` and `seconds`. Give the flags that `export` had.
    """
    from ssctv_cli.experiments.conditions import distinct_conditions
    from ssctv_cli.experiments.config import load_configs
    from ssctv_cli.experiments.exchange import score_answers
    from ssctv_cli.experiments.results import open_results

    if not (name.strip() and name.isprintable()):
        raise click.BadParameter("must be one line of text", param_hint="--name")
    ((path, keys),) = load_configs((config,), out, **flags)
    conditions = distinct_conditions(path, keys, data_dir)
    with open_results(out) as results:
        failures = score_answers(conditions, answers, name.strip(), results.store)
        publish(results, failures=failures)
