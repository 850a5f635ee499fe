"""`ssctv motion`"""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ssctv_cli.commands import options
from ssctv_cli.errors import InputError

if TYPE_CHECKING:
    from ssctv_cli.inputs.footage import Footage
    from ssctv_cli.inputs.tracks import Tracks

_MOST_TRACKS = 6000  # the longest of those that are followed through a video


@click.command()
@click.argument("source", metavar="INPUT", type=options.EXISTING)
@options.n_clusters("motions, the background included")
@options.out
@click.option(
    "--method",
    type=click.Choice(["motion", "ssc", "lrsc"], case_sensitive=False),
    default="motion",
    show_default=True,
)
@click.option("--truth", metavar="FILE", help="Labels to score by: a file, or `input` for its own.")
@click.option(
    "--mask-marks",
    type=click.Choice(["missing", "observed"], case_sensitive=False),
    help="What the non-zero values of a mask in INPUT are.  [default: by its name]",
)
@options.seed
def motion(
    source: Path,
    k: int | None,
    out: Path,
    method: str,
    truth: str | None,
    mask_marks: str | None,
    seed: int,
) -> None:
    """Group the points of a video, or point tracks, by motion.

    INPUT is a video, a folder of frames, or tracks: a .mat file, an array, or a CSV of
    point, frame, x, y.
    """
    import numpy as np

    from ssctv_cli.commands.steps import fit_with_notes
    from ssctv_cli.estimators.motion import check_tracks
    from ssctv_cli.files.output import staged_results
    from ssctv_cli.files.video import pyav
    from ssctv_cli.inputs.footage import open_footage
    from ssctv_cli.inputs.pages import has_pages
    from ssctv_cli.inputs.tracks import outliers, read_tracks
    from ssctv_cli.inputs.truth import read_truth
    from ssctv_cli.reports import tracks as report
    from ssctv_cli.reports.findings import FILES

    footage = open_footage(source) if has_pages(source) else None
    if footage:
        pyav()  # refuse now, and not after the work, if no video can be written
    names = [*FILES, "tracks.png", *(["tracks.csv", "motions.mp4"] if footage else [])]
    with staged_results(out, "motion", [source], names=names) as staging:
        tracks = _followed(footage) if footage else read_tracks(source, mask_marks)
        n, frames, _ = tracks.points.shape
        check_tracks(n, frames)
        verb, missing = "Followed" if footage else "Read", np.isnan(tracks.points).mean()
        click.echo(f"{verb} {n} points in {frames} frames; {missing:.1%} missing")
        known = unscored = None
        if truth:
            known = read_truth(truth, source, tracks.names, tracks.truth)
            unscored = outliers(known, k, Path(truth) if Path(truth).is_file() else source)

        model, notes = _model(method, k, seed, tracks.points)
        notes += fit_with_notes(
            model, tracks.points if method == "motion" else tracks.centred_rows()
        )
        findings = report.MotionFindings(
            source,
            method,
            model,
            tracks.names,
            known,
            tracks.notes + notes,
            tracks.points,
            unscored,
        )
        findings.write(staging)
        background = findings.summary["background"]
        report.save_tracks_picture(tracks.points, model.labels_, background, staging / "tracks.png")
        if footage:
            report.save_tracks_table(tracks.points, staging / "tracks.csv")
            report.save_tracks_video(footage, tracks.points, model.labels_, staging / "motions.mp4")
    click.echo("\n".join([*findings.lines(), f"Wrote {', '.join(names)} to {out}"]))


def _followed(footage: "Footage") -> "Tracks":
    """Points that were followed within each shot, in pixels of the full-size frames."""
    from ssctv_cli.core.motion.tracking import track_points
    from ssctv_cli.core.shots.splitting import find_shots
    from ssctv_cli.inputs.frames import with_progress
    from ssctv_cli.inputs.tracks import Tracks

    starts = find_shots(thumbnails := footage.thumbnails(), None).starts
    points = track_points(with_progress(footage.frames(), len(thumbnails)), starts, _MOST_TRACKS)
    if not len(points):
        raise InputError(f"{footage.path} shows no corners that can be followed between frames")
    notes = list(footage.notes)
    if len(starts) > 1:
        notes.append(
            f"{len(starts)} shots start at frames {', '.join(map(str, starts))}. Each was grouped "
            "alone, so a label other than the background's may mean another object in each"
        )
    return Tracks(list(map(str, range(len(points)))), footage.at_full_size(points), None, notes)


def _model(method: str, k: int | None, seed: int, points: Any) -> tuple[Any, list[str]]:
    """The method with its settings for tracks, and a note if `motion` had to count for it."""
    from ssctv_cli.estimators.motion import TRACK_SETTINGS
    from ssctv_cli.estimators.registry import make_builtin

    if method == "motion":
        return make_builtin(method, k, seed), []
    count = k or make_builtin("motion", None, seed).fit(points).n_clusters_
    notes = [] if k else [f"Estimated k = {count}, as the method `motion` does"]
    return make_builtin(method, count, seed, **TRACK_SETTINGS[method]), notes
