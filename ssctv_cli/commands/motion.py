from pathlib import Path

import click

from ssctv_cli.commands import options


@click.command()
@click.argument("source", metavar="TRACKS", type=options.EXISTING)
@options.n_clusters("motions")
@options.out
@click.option(
    "--method",
    type=click.Choice(["motion", "ssc", "lrsc"], case_sensitive=False),
    default="motion",
    show_default=True,
)
@click.option("--truth", metavar="FILE", help="Labels to score by: a file, or `input` for its s.")
@options.seed
def motion(
    source: Path, k: int | None, out: Path, method: str, truth: str | None, seed: int
) -> None:
    """Group point tracks by motion.

    TRACKS is a Hopkins-style .mat file, an array, or a CSV of point, frame, x, y.
    """
    import numpy as np

    from ssctv_cli.estimators.registry import make_builtin
    from ssctv_cli.experiments.config import config_path, load_config
    from ssctv_cli.files.output import staged_results
    from ssctv_cli.inputs.tracks import read_tracks
    from ssctv_cli.inputs.truth import read_truth
    from ssctv_cli.reports.findings import FILES, Findings, fit_with_notes
    from ssctv_cli.reports.motion_plots import save_tracks

    settings = load_config(config_path("hopkins155")).settings.get(method, {})
    model = make_builtin(method, k, seed, **settings)
    tracks = read_tracks(source)
    n, frames, _ = tracks.points.shape
    click.echo(f"Read {n} points in {frames} frames; {np.isnan(tracks.points).mean():.1%} missing")
    known = read_truth(truth, source, tracks.names, tracks.truth) if truth else None
    with staged_results(out, "motion", [source], names=[*FILES, "tracks.png"]) as staging:
        notes = fit_with_notes(model, tracks.centred_rows())
        findings = Findings(source, method, model, tracks.names, known, notes)
        findings.write(staging)
        save_tracks(tracks.points, model.labels_, staging / "tracks.png")
    click.echo("\n".join([*findings.lines(), f"Wrote labels.csv and tracks.png to {out}"]))
