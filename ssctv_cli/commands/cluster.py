"""`ssctv cluster`"""

from contextlib import nullcontext
from pathlib import Path
from typing import Any

import click

from ssctv_cli.commands import options


@click.command()
@click.argument("source", metavar="INPUT", type=options.EXISTING)
@options.n_clusters("clusters")
@options.out
@options.holes
@options.find_holes
@click.option("--no-repair", is_flag=True, help="Only group the images.")
@click.option(
    "--truth", metavar="FILE", help="Labels to score by: a file, `subfolders`, or `input`."
)
@click.option("--method", type=options.METHOD, default="ssc-auto", show_default=True)
@options.reading
@options.seed
def cluster(
    source: Path,
    k: int | None,
    out: Path,
    mask: Path | None,
    mask_marks: str | None,
    missing_value: tuple[tuple[float, ...], ...],
    find_holes: bool,
    no_repair: bool,
    truth: str | None,
    method: str,
    seed: int,
    **reading: Any,
) -> None:
    """Group and repair your own images.

    INPUT is a folder or zip of images, a TIFF stack, a video, or a .npy, .npz, .mat or .csv file.
    Transparent and NaN pixels are holes; so are those that --mask or --missing-value marks.
    """
    from ssctv_cli.estimators.registry import make_builtin
    from ssctv_cli.files.output import staged_results
    from ssctv_cli.inputs.collection import Reading
    from ssctv_cli.inputs.holes import Holes
    from ssctv_cli.inputs.opening import open_input
    from ssctv_cli.inputs.truth import read_truth
    from ssctv_cli.reports.findings import FILES, Findings, fit_with_notes
    from ssctv_cli.reports.page import PAGE, write_page
    from ssctv_cli.reports.repairs import Repairs

    model = make_builtin(method, k, seed)
    holes = Holes(mask, mask_marks, missing_value)
    collection = open_input(source, Reading(holes=holes, **reading), model.check_size)
    repairs = Repairs(collection, holes)
    click.echo("\n".join(repairs.reading_lines()))
    known = read_truth(truth, source, collection.names, collection.labels) if truth else None
    with staged_results(out, "cluster", [source, mask], names=[*FILES, PAGE]) as staging:
        repairs.look_for_damage(staging, find_holes)
        # On small images, SSC-Auto's own completion is the repair.
        shares_fit = method == "ssc-auto" and collection.is_small and not no_repair
        with repairs.in_background(staging) if shares_fit else nullcontext() as start:
            notes = fit_with_notes(model, collection.small_copies(), start)
            findings = Findings(source, method, model, collection.names, known, notes)
            lines = findings.lines()
        if not (no_repair or shares_fit):
            repairs.run(staging)
        findings.write(staging, **repairs.summary())
        write_page(staging, source, repairs, findings)
    click.echo("\n".join([*lines, *repairs.lines(), f"Open {out / PAGE}"]))
