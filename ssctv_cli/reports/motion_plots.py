"""Pictures of tracks by motion."""

from pathlib import Path

import numpy as np
from matplotlib.collections import LineCollection

from ssctv_cli.core.types import Array
from ssctv_cli.reports.canvas import new_figure, save_figure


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
