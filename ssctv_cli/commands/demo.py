"""`ssctv demo`"""

from pathlib import Path

import click

from ssctv_cli.commands import options


@click.command()
@click.option("--out", type=options.FOLDER, default="demo", show_default=True)
def demo(out: Path) -> None:
    """Damage, cluster and restore an embedded set, offline."""
    from ssctv_cli.files.output import staged_results
    from ssctv_cli.reports.demo import run_demo

    with staged_results(out, "demo", names=["demo.png"]) as staging:
        for line in run_demo(staging / "demo.png"):
            click.echo(line)
    click.echo(f"Before and after: {out / 'demo.png'}")
