"""`ssctv repair`"""

from pathlib import Path
from typing import Any

import click

from ssctv_cli.commands import options
from ssctv_cli.errors import InputError


@click.command()
@click.argument("source", metavar="INPUT", type=options.EXISTING)
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    required=True,
    help="The folder for the results, or for a clip the name of the repaired clip alone.",
)
@options.holes
@options.repairing
@click.option("--no-frames", is_flag=True, help="For a clip: do not write its frames too.")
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
    no_frames: bool,
    **reading: Any,
) -> None:
    """Fill the holes in your images from the other images.

    INPUT is a folder or zip of images, a TIFF stack, a video, a NetCDF or Zarr cube, or a .npy,
    .npz, .mat or .csv file.
    Transparent and NaN pixels are holes; so are those that --mask or --missing-value marks.
    """
    from ssctv_cli.commands import steps
    from ssctv_cli.files.output import staged_results
    from ssctv_cli.inputs.clip import Clip
    from ssctv_cli.inputs.collection import Reading
    from ssctv_cli.inputs.holes import Holes
    from ssctv_cli.inputs.opening import open_input
    from ssctv_cli.reports.findings import SUMMARY
    from ssctv_cli.reports.page import PAGE, write_report
    from ssctv_cli.reports.repairs import Repairs, reading_lines

    _check_out(source, out, no_frames, uncertainty)
    holes = Holes(mask, mask_marks, missing_value)
    collection = open_input(source, Reading(holes=holes, **reading))
    click.echo("\n".join(reading_lines(collection)))
    if isinstance(collection, Clip):
        collection.writes_frames = not no_frames
        if options.names_clip(out):
            search = steps.mark_damage(collection, None, find_holes, grow)
            collection.write_only_clip(result := steps.repaired(collection, scheduler), out)
            click.echo("\n".join([*Repairs(collection, search, result).lines(), f"Wrote {out}"]))
            return
    with staged_results(out, "repair", [source, mask], names=[SUMMARY, PAGE]) as staging:
        search = steps.mark_damage(collection, staging, find_holes, grow)
        result = steps.repaired(collection, scheduler)
        collection.write(result, staging, uncertainty=uncertainty)
        write_report(staging, source, repairs := Repairs(collection, search, result))
    click.echo("\n".join([*repairs.lines(), f"Open {out / PAGE}"]))


def _check_out(source: Path, out: Path, no_frames: bool, uncertainty: bool) -> None:
    from ssctv_cli.files.video import is_video
    from ssctv_cli.inputs.pages import is_clip

    if no_frames and not is_clip(source):
        raise click.UsageError("--no-frames is for a video or an animation")
    if not options.names_clip(out):
        options.FOLDER.convert(out, None, None)
    elif not is_clip(source) or uncertainty:
        raise click.UsageError(f"these results need a folder, such as --out {out.with_suffix('')}")
    elif is_video(source) != is_video(out):
        raise click.UsageError(f"{source.name} cannot become {out.name}; keep its suffix")
    elif out.exists():
        raise InputError(f"{out} exists; remove it, or choose another name")
