from pathlib import Path

import click

from ssctv_cli.commands import options


@click.command()
@click.argument("source", metavar="INPUT", type=options.EXISTING)
@options.n_clusters("segments")
@options.out
@options.holes
def video(
    source: Path,
    k: int | None,
    out: Path,
    mask: Path | None,
    mask_marks: str | None,
    missing_value: tuple[float, ...] | None,
) -> None:
    """Split a video into its shots.

    INPUT is a video file, or a folder or array of frames.
    """
    from ssctv_cli.core.motion.shots import find_shots
    from ssctv_cli.files.atomic import write_text
    from ssctv_cli.files.output import output_folder
    from ssctv_cli.inputs.frames import read_frames
    from ssctv_cli.inputs.holes import Holes
    from ssctv_cli.reports.motion_plots import save_timeline

    with output_folder(out, "video", ["segments.csv", "timeline.png"], [source, mask]) as staging:
        frames = read_frames(source, Holes(mask, mask_marks, missing_value))
        shots = find_shots(frames, k)
        spans = zip(shots.starts, [*shots.starts[1:], len(frames)], strict=True)
        rows = "".join(f"{start},{end},{i}\n" for i, (start, end) in enumerate(spans))
        write_text(staging / "segments.csv", f"start,end,cluster\n{rows}")
        save_timeline(frames, shots, staging / "timeline.png")
    starts = ", ".join(map(str, shots.starts))
    click.echo(f"{len(frames)} frames in {len(shots.starts)} segment(s), which start at {starts}")
    click.echo(f"Wrote segments.csv and timeline.png to {out}")
