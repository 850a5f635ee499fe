from pathlib import Path
from typing import Any

import click

from ssctv_cli.commands import options

AXIS = click.Choice(["rows", "columns"], case_sensitive=False)


@click.command()
@click.argument("source", metavar="INPUT", type=options.EXISTING)
@options.n_clusters("clusters")
@options.out
@options.holes
@click.option("--shape", type=options.SIZE, help="Of flat vectors, or the images' working size.")
@click.option(
    "--truth", metavar="FILE", help="Labels to score by: a file, `subfolders`, or `input`."
)
@click.option("--method", type=options.METHOD, default="ssc-auto", show_default=True)
@click.option("--variable", help="Which array of a .npz or .mat file.")
@click.option("--samples", type=AXIS, help="Where an array's samples lie.")
@click.option("--pixel-order", type=AXIS, help="How a flat vector runs through its image.")
@click.option("--label-column", help="A CSV column that holds labels, by name or number.")
@options.seed
def cluster(
    source: Path,
    k: int | None,
    out: Path,
    mask: Path | None,
    mask_marks: str | None,
    missing_value: tuple[float, ...] | None,
    truth: str | None,
    method: str,
    seed: int,
    **reading: Any,
) -> None:
    """Group and repair your own images.

    INPUT is a folder or zip of images, or a .npy, .npz, .mat or .csv file. Transparent and NaN
    pixels are holes; so are those that --mask or --missing-value marks.
    """
    from ssctv_cli.estimators.registry import make_builtin
    from ssctv_cli.files.output import output_folder
    from ssctv_cli.inputs.collection import Reading
    from ssctv_cli.inputs.holes import Holes
    from ssctv_cli.inputs.opening import open_input
    from ssctv_cli.inputs.truth import read_truth
    from ssctv_cli.reports.findings import FILES, Findings, fit_with_notes
    from ssctv_cli.reports.page import write_page

    model = make_builtin(method, k, seed)
    holes = Holes(mask, mask_marks, missing_value)
    collection = open_input(source, Reading(holes=holes, **reading), model.check_size)
    click.echo(
        "\n".join([*collection.notes, f"Missing: {collection.missing_share:.1%} of the values"])
    )
    if missing_value and not collection.missing_share:
        click.echo("Note: no pixel has the value of --missing-value")
    known = read_truth(truth, source, collection.names, collection.labels) if truth else None
    names = [*FILES, "report.html", *collection.restored_names()]
    with output_folder(out, "cluster", names, [source, mask]) as staging:
        notes = fit_with_notes(model, collection.samples)
        findings = Findings(source, method, model, collection.names, known, notes)
        findings.write(
            staging,
            missing=collection.missing_share,
            skipped=collection.skipped,
            reading=collection.notes,
        )
        write_page(staging / "report.html", findings, collection)
        collection.write_restored(model.restored_, staging)
    click.echo("\n".join([*findings.lines(), f"Open {out / 'report.html'}"]))
