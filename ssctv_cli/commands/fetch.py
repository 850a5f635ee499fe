from pathlib import Path

import click

from ssctv_cli.commands import options


@click.command()
@click.argument("datasets", nargs=-1)
@click.option(
    "--from",
    "mirror",
    metavar="FOLDER|URL",
    envvar="SSCTV_MIRROR",
    show_envvar=True,
    help="Take the archives from here, and contact no other source.",
)
@options.data_dir
def fetch(datasets: tuple[str, ...], mirror: str | None, data_dir: Path) -> None:
    """Download, verify and prepare benchmark data.

    DATASETS are yaleb, usps, coil20 and hopkins155; by default, the first three.
    """
    from ssctv_cli.datasets import fetch as fetching
    from ssctv_cli.datasets.catalog import SOURCES, TABLE1, dataset_name

    for name in [dataset_name(text) for text in datasets or TABLE1]:
        path = fetching.fetch(name, data_dir, mirror)
        click.echo(f"{name}: ready in {path}\n  Credit and terms: {SOURCES[name].credit}")
