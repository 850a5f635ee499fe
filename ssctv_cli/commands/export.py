"""`ssctv export`."""

from pathlib import Path
from typing import Any

import click

from ssctv_cli.commands import options
from ssctv_cli.commands.run import trial_flags


@click.command()
@click.argument("config")
@trial_flags
@options.out
@options.data_dir
def export(config: str, out: Path, data_dir: Path, **flags: Any) -> None:
    """Write a config's trials as .mat files, for a method in another language.

    Each holds X (samples in rows, NaN in the holes), image_shape and n_clusters, and no truth.
    `ssctv score` takes the answers.
    """
    from ssctv_cli.experiments.conditions import distinct_conditions
    from ssctv_cli.experiments.config import load_configs
    from ssctv_cli.experiments.exchange import export_trials
    from ssctv_cli.files.output import staged_results

    ((path, keys),) = load_configs((config,), out, **flags)
    conditions = distinct_conditions(path, keys, data_dir)
    with staged_results(out, "export", [path]) as staging:
        count = export_trials(conditions, staging)
    click.echo(f"Wrote {count} trial(s) to {out}")
