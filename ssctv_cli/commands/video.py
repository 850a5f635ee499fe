"""`ssctv video`"""

from pathlib import Path
from typing import Any

import click

from ssctv_cli.commands import options
from ssctv_cli.errors import InputError

_LISTED = 30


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
    missing_value: Any,
) -> None:
    """Split a video into its shots.

    INPUT is a video file, or a folder or array of frames.
    """
    from ssctv_cli.core.shots.splitting import find_shots
    from ssctv_cli.files.output import staged_results
    from ssctv_cli.inputs.frames import holds_pictures, read_picture_frames, read_video_frames
    from ssctv_cli.reports.timeline import save_timeline, segments_csv

    names = ["segments.csv", "timeline.png"]
    with staged_results(out, "video", [source, mask], names=names) as staging:
        if holds_pictures(source):
            from ssctv_cli.inputs.holes import Holes

            frames = read_picture_frames(source, Holes(mask, mask_marks, missing_value))
        elif mask or mask_marks or missing_value:
            raise InputError("holes can be marked in a folder of frames, but not in a video file")
        else:
            frames = read_video_frames(source)
        shots = find_shots(frames.pixels, k)
        (staging / "segments.csv").write_bytes(segments_csv(shots, frames.times).encode())
        save_timeline(frames.pixels, shots, staging / "timeline.png")
    starts = ", ".join(map(str, shots.starts[:_LISTED])) + ", ..." * (len(shots.starts) > _LISTED)
    click.echo(
        f"{len(frames.pixels)} frames in {len(shots.starts)} segment(s) of "
        f"{max(shots.scenes) + 1} scene(s), which start at {starts}"
    )
    click.echo(f"Wrote segments.csv and timeline.png to {out}")
