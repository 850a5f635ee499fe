"""`ssctv demo`"""

from pathlib import Path

import click

from ssctv_cli.commands import options


@click.command()
@click.option("--out", type=options.FOLDER, default="demo", show_default=True)
def demo(out: Path) -> None:
    """Damage, cluster and restore an embedded set, offline."""
    from ssctv_cli.experiments.examples import demo_examples
    from ssctv_cli.files.output import staged_results
    from ssctv_cli.reports.experiments.illustrations import draw_demo
    from ssctv_cli.reports.experiments.titles import method_title

    with staged_results(out, "demo", names=["demo.png"]) as staging:
        examples = demo_examples()
        draw_demo(examples, staging / "demo.png")
    first = examples[0]
    click.echo(f"{len(first.labels)} images of {first.n_clusters} painted balls, ", nl=False)
    click.echo(f"{first.spa:.0%} of the pixels missing\n")
    click.echo(f"{'Method':10}{'Error (%)':>10}{'PSNR (dB)':>11}")
    for each in examples:
        click.echo(f"{method_title(each.method):10}{each.error:10.1f}{each.psnr:11.1f}")
    click.echo(f"Before and after: {out / 'demo.png'}")
