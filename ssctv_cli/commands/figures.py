"""`ssctv figures`."""

from pathlib import Path

import click

from ssctv_cli.commands import options


@click.command()
@click.argument("folder", metavar="[DIR]", type=options.FOLDER, default="results/figures")
@click.option("--trials", type=options.COUNT, default=20, show_default=True, help="For Figure 5.")
@options.seed
@options.jobs
@options.data_dir
def figures(folder: Path, trials: int, seed: int, jobs: int | None, data_dir: Path) -> None:
    """Draw the paper's Figures 1 to 5 from fresh runs.

    They go to DIR, by default results/figures. Figures 1 to 4 show images of the data sets,
    whose terms apply.
    """
    from ssctv_cli.files.output import staged_results
    from ssctv_cli.inputs.progress import CORES
    from ssctv_cli.reports.experiments.paper_figures import draw_figures

    with staged_results(folder, "figures", keep_edits=True) as staging:
        drawn = draw_figures(staging, data_dir, trials, seed, jobs or CORES)
    for path in drawn:
        click.echo(folder / path.name)
