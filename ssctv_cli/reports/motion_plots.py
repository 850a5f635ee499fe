"""Pictures of tracks by motion, and of a video's segments."""

from pathlib import Path

import numpy as np
from matplotlib.collections import LineCollection

from ssctv_cli.core.motion.shots import CUT_SCORE, Shots
from ssctv_cli.core.types import Array
from ssctv_cli.reports.canvas import new_figure, save_figure, show_picture
from ssctv_cli.reports.montage import to_rgb

_KEY_FRAMES, _COLUMNS = 48, 8


def save_tracks(points: Array, labels: Array, path: Path) -> None:
    figure = new_figure(8, 6)
    axes = figure.subplots()
    for k in range(labels.max() + 1):
        tracks, colour = points[labels == k], f"C{k}"
        name = f"motion {k} ({len(tracks)} points)"
        axes.add_collection(LineCollection(list(tracks), colors=colour, linewidths=0.6, alpha=0.6))
        ends = tracks[np.arange(len(tracks)), -1 - np.isnan(tracks[:, ::-1, 0]).argmin(axis=1)]
        axes.scatter(ends[:, 0], ends[:, 1], s=8, color=colour, label=name)
    axes.set(aspect="equal", title="Tracks by motion; a dot marks each one's end")
    axes.invert_yaxis()  # as in an image
    figure.legend(loc="outside lower center", ncols=3)
    save_figure(figure, path)


def save_timeline(frames: Array, shots: Shots, path: Path) -> None:
    """The evidence for cuts along the timeline, and the middle frame of the longest segments."""
    bounds = np.array([*shots.starts, len(frames)])
    shown = np.sort(np.argsort(-np.diff(bounds), kind="stable")[:_KEY_FRAMES])
    columns = min(max(len(shown), 4), _COLUMNS)
    rows = -(-len(shown) // columns)
    row_height = 12 / columns * frames.shape[1] / frames.shape[2] + 0.35
    figure = new_figure(12, 2.4 + rows * min(row_height, 3))
    grid = figure.add_gridspec(1 + rows, columns, height_ratios=[1.8] + [min(row_height, 3)] * rows)
    axes = figure.add_subplot(grid[0, :])
    spans = list(zip(bounds[:-1] - 0.5, np.diff(bounds), strict=True))
    top = 1.05 * max(shots.scores.max(), CUT_SCORE)
    axes.broken_barh(spans, (0, top), color=[f"C{k}" for k in range(len(spans))], alpha=0.25)
    axes.plot(shots.scores, color="black", linewidth=0.8)
    axes.axhline(CUT_SCORE, color="grey", linestyle=":")
    axes.set(xlim=(-0.5, len(frames) - 0.5), ylim=(0, top), xlabel="Frame", ylabel="Cut score")
    keys = frames[(bounds[shown] + bounds[shown + 1] - 1) // 2]
    for i, (k, key) in enumerate(
        zip(shown, to_rgb(keys, np.nanmin(keys), np.nanmax(keys)), strict=True)
    ):
        axes = figure.add_subplot(grid[1 + i // columns, i % columns])
        show_picture(axes, key, f"{k}: {bounds[k]} to {bounds[k + 1] - 1}")
        axes.images[0].set_interpolation("bicubic")
    save_figure(figure, path)
