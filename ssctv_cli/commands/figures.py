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
    from ssctv_cli.experiments.examples import errors_by_links, paper_examples
    from ssctv_cli.files.output import staged_results
    from ssctv_cli.inputs.progress import CORES
    from ssctv_cli.reports.experiments import illustrations

    names = [f"figure{number}_montage.png" for number in (1, 2, 3, 4)] + ["figure5.png"]
    with staged_results(folder, "figures", keep_edits=True) as staging:
        (whole,) = paper_examples("yale_L8", data_dir, seed, spa=[0.1])
        illustrations.draw_whole_trial(whole, staging / names[0])
        for name, config in zip(names[1:4], ("yale_L3", "usps_L5", "coil_L5"), strict=True):
            illustrations.draw_samples(paper_examples(config, data_dir, seed), staging / name)
        errors = errors_by_links(data_dir, trials, seed, jobs or CORES)
        illustrations.draw_errors_by_links(errors, staging / names[4])
    for name in names:
        click.echo(folder / name)
