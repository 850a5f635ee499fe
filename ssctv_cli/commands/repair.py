"""`ssctv repair`"""

from pathlib import Path
from typing import Any

import click

from ssctv_cli.commands import options


@click.command()
@click.argument("source", metavar="INPUT", type=options.EXISTING)
@options.out
@options.holes
@options.find_holes
@options.reading
def repair(
    source: Path,
    out: Path,
    mask: Path | None,
    mask_marks: str | None,
    missing_value: tuple[tuple[float, ...], ...],
    find_holes: bool,
    **reading: Any,
) -> None:
    """Fill the holes in your images from the other images.

    INPUT is a folder or zip of images, a TIFF stack, a video, or a .npy, .npz, .mat or .csv file.
    Transparent and NaN pixels are holes; so are those that --mask or --missing-value marks.
    """
    from ssctv_cli.files.output import staged_results
    from ssctv_cli.inputs.collection import Reading
    from ssctv_cli.inputs.holes import Holes
    from ssctv_cli.inputs.opening import open_input
    from ssctv_cli.reports.findings import SUMMARY, write_summary
    from ssctv_cli.reports.page import PAGE, write_page
    from ssctv_cli.reports.repairs import Repairs

    holes = Holes(mask, mask_marks, missing_value)
    repairs = Repairs(open_input(source, Reading(holes=holes, **reading)), holes)
    click.echo("\n".join(repairs.reading_lines()))
    with staged_results(out, "repair", [source, mask], names=[SUMMARY, PAGE]) as staging:
        repairs.look_for_damage(staging, find_holes)
        repairs.run(staging)
        write_summary(staging, source, repairs.summary())
        write_page(staging, source, repairs)
    click.echo("\n".join([*repairs.lines(), f"Open {out / PAGE}"]))
