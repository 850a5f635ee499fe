"""`ssctv cluster`"""

from pathlib import Path
from typing import Any

import click

from ssctv_cli.commands import options


@click.command()
@click.argument("source", metavar="INPUT", type=options.EXISTING)
@options.n_clusters("clusters")
@options.out
@options.holes
@options.repairing
@click.option("--no-repair", is_flag=True, help="Only group the images.")
@click.option("--folders", is_flag=True, help="Also write the images into a folder a cluster.")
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
    grow: int,
    uncertainty: bool,
    no_repair: bool,
    folders: bool,
    truth: str | None,
    method: str,
    seed: int,
    **reading: Any,
) -> None:
    """Group and repair your own images.

    INPUT is a folder or zip of images, a TIFF stack, a video, a NetCDF or Zarr cube, or a .npy,
    .npz, .mat or .csv file.
    Transparent and NaN pixels are holes; so are those that --mask or --missing-value marks.
    """
    from ssctv_cli.commands import steps
    from ssctv_cli.core.repair.pyramid import working_samples
    from ssctv_cli.estimators.registry import make_builtin
    from ssctv_cli.files.output import staged_results
    from ssctv_cli.inputs.collection import Reading
    from ssctv_cli.inputs.holes import Holes
    from ssctv_cli.inputs.opening import open_input
    from ssctv_cli.inputs.truth import read_truth
    from ssctv_cli.reports.findings import FILES, Findings
    from ssctv_cli.reports.page import PAGE, write_report
    from ssctv_cli.reports.repairs import Repairs, reading_lines

    if no_repair and uncertainty:
        raise click.UsageError("--uncertainty is that of the repairs, so leave out --no-repair")
    model = make_builtin(method, k, seed)
    holes = Holes(mask, mask_marks, missing_value)
    collection = open_input(source, Reading(holes=holes, **reading), model.check_size)
    click.echo("\n".join(reading_lines(collection)))
    known = read_truth(truth, source, collection.names, collection.labels) if truth else None
    with staged_results(out, "cluster", [source, mask], names=[*FILES, PAGE]) as staging:
        search = steps.mark_damage(collection, staging, find_holes, grow)
        notes = steps.fit_with_notes(model, working_samples(collection.tame().samples))
        findings = Findings(source, method, model, collection.names, known, notes)
        result = None if no_repair else steps.repaired(collection)
        if result:
            collection.write(result, staging, uncertainty=uncertainty)
        if folders:
            collection.write_clusters(model.labels_, result, staging / "clusters")
        write_report(staging, source, repairs := Repairs(collection, search, result), findings)
    click.echo("\n".join([*findings.lines(), *repairs.lines(), f"Open {out / PAGE}"]))
