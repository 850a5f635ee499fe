"""`ssctv repair`"""

from pathlib import Path
from typing import Any

import click

from ssctv_cli.commands import options


@click.command()
@click.argument("source", metavar="INPUT", type=options.EXISTING)
@options.out
@options.holes
@options.repairing
@options.reading
@click.option("--scheduler", metavar="ADDRESS", help="Repair tiles on this Dask cluster.")
def repair(
    source: Path,
    out: Path,
    mask: Path | None,
    mask_marks: str | None,
    missing_value: tuple[tuple[float, ...], ...],
    find_holes: bool,
    grow: int,
    uncertainty: bool,
    scheduler: str | None,
    **reading: Any,
) -> None:
    """Fill the holes in your images from the other images.

    INPUT is a folder or zip of images, a TIFF stack, a video, a NetCDF or Zarr cube, or a .npy,
    .npz, .mat or .csv file.
    Transparent and NaN pixels are holes; so are those that --mask or --missing-value marks.
    """
    from ssctv_cli.commands import steps
    from ssctv_cli.files.output import staged_results
    from ssctv_cli.inputs.collection import Reading
    from ssctv_cli.inputs.holes import Holes
    from ssctv_cli.inputs.opening import open_input
    from ssctv_cli.reports.findings import SUMMARY
    from ssctv_cli.reports.page import PAGE, write_report
    from ssctv_cli.reports.repairs import Repairs, reading_lines

    holes = Holes(mask, mask_marks, missing_value)
    collection = open_input(source, Reading(holes=holes, **reading))
    click.echo("\n".join(reading_lines(collection)))
    with staged_results(out, "repair", [source, mask], names=[SUMMARY, PAGE]) as staging:
        search = steps.mark_damage(collection, staging, find_holes, grow)
        result = steps.repaired(collection, scheduler)
        collection.write(result, staging, uncertainty=uncertainty)
        write_report(staging, source, repairs := Repairs(collection, search, result))
    click.echo("\n".join([*repairs.lines(), f"Open {out / PAGE}"]))
