"""`ssctv fetch`."""

from pathlib import Path

import click

from ssctv_cli.commands import options


@click.command()
@click.argument("datasets", nargs=-1)
@click.option("--list", "only_list", is_flag=True, help="Name the data sets, and fetch nothing.")
@click.option(
    "--from",
    "mirror",
    metavar="FOLDER|URL",
    envvar="SSCTV_MIRROR",
    show_envvar=True,
    help="Take the archives from here, and contact no other source.",
)
@options.data_dir
def fetch(datasets: tuple[str, ...], only_list: bool, mirror: str | None, data_dir: Path) -> None:
    """Download, verify and prepare benchmark data.

    DATASETS are names from --list; by default the paper's yaleb, usps and coil20.
    """
    from ssctv_cli.datasets import fetch as fetching
    from ssctv_cli.datasets.catalog import SOURCES, TABLE1, dataset_name

    for name in [dataset_name(text) for text in datasets or (SOURCES if only_list else TABLE1)]:
        source = SOURCES[name]
        if only_list:
            state = ", fetched" * fetching.is_prepared(name, data_dir)
            click.echo(f"{name}: {source.contents} ({source.megabytes:g} MB{state})")
        else:
            click.echo(f"{name}: ready in {fetching.fetch(name, data_dir, mirror)}")
        click.echo(f"  Credit and terms: {source.credit}")
