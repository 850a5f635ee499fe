from pathlib import Path

import click

from ssctv_cli.commands import options


@click.command()
@click.option("--out", type=options.FOLDER, default="demo", show_default=True)
def demo(out: Path) -> None:
    """Damage, cluster and restore an embedded set, offline."""
    from ssctv_cli.reports.demo import run_demo

    for line in run_demo(out / "demo.png"):
        click.echo(line)
    click.echo(f"Before and after: {out / 'demo.png'}")
