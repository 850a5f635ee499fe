"""Tracks and their motions: as findings, a table, a picture and a video."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection

from ssctv_cli.core.metrics import CLUSTERING_SCORES
from ssctv_cli.core.motion.segmentation import background_label
from ssctv_cli.core.types import Array
from ssctv_cli.files.video import write_video
from ssctv_cli.inputs.footage import Footage
from ssctv_cli.reports.canvas import new_figure, save_figure
from ssctv_cli.reports.findings import Findings
from ssctv_cli.reports.montage import group_colour

_TAIL = 8  # frames of its path that a point trails in the video
_LEAST_WIDTH = 480  # a smaller video is enlarged, so that the points do not hide it


@dataclass
class MotionFindings(Findings):
    """Findings that name the background, and do not score the truth's outliers."""

    points: Array
    outliers: Array | None

    @cached_property
    def summary(self) -> dict[str, Any]:
        """The clustering's part of summary.json."""
        labels = self.model.labels_
        summary = super().summary | {"background": background_label(self.points, labels)}
        if self.truth is not None and self.outliers is not None:
            scored = self.truth[~self.outliers], labels[~self.outliers]
            summary["scores"] = {score.name: score.compute(*scored) for score in CLUSTERING_SCORES}
            summary["n_outliers"] = int(self.outliers.sum())
        return summary

    def lines(self) -> list[str]:
        """A few short lines."""
        lines = [*super().lines(), f"The background is cluster {self.summary['background']}"]
        if count := self.summary.get("n_outliers"):
            lines.append(f"{count} track(s) with the true label 0 are outliers, and are not scored")
        return lines


def save_tracks_table(points: Array, path: Path) -> None:
    """The CSV of point, frame, x, y that `ssctv motion` reads."""
    point, frame = np.nonzero(~np.isnan(points[..., 0]))
    x, y = points[point, frame].round(3).T
    pd.DataFrame({"point": point, "frame": frame, "x": x, "y": y}).to_csv(path, index=False)


def save_tracks_picture(points: Array, labels: Array, background: int, path: Path) -> None:
    """Every track's path, coloured by its motion."""
    figure = new_figure(8, 6)
    axes = figure.subplots()
    for k in range(labels.max() + 1):
        tracks, colour = points[labels == k], np.divide(group_colour(k), 255)
        name = f"motion {k} ({len(tracks)} points{', background' * (k == background)})"
        paths = [track[~np.isnan(track[:, 0])] for track in tracks]
        axes.add_collection(LineCollection(paths, colors=colour, linewidths=0.6, alpha=0.6))
        ends = tracks[np.arange(len(tracks)), -1 - np.isnan(tracks[:, ::-1, 0]).argmin(axis=1)]
        axes.scatter(ends[:, 0], ends[:, 1], s=8, color=colour, label=name)
    axes.set(aspect="equal", title="Tracks by motion; a dot marks each one's end")
    axes.invert_yaxis()  # as in an image
    figure.legend(loc="outside lower center", ncols=3)
    save_figure(figure, path)


def save_tracks_video(footage: Footage, points: Array, labels: Array, path: Path) -> None:
    """The frames with each point and its recent path, coloured by its motion."""
    zoom = -(-_LEAST_WIDTH // max(footage.size))
    places = (footage.on_frames(points) + 0.5) * zoom - 0.5

    def drawn() -> Iterator[Array]:
        for number, frame in enumerate(footage.frames()):
            picture = cv2.resize(frame, None, fx=zoom, fy=zoom)
            for point in np.flatnonzero(~np.isnan(places[:, number, 0])):
                tail = places[point, max(number - _TAIL, 0) : number + 1]
                tail = np.rint(tail[~np.isnan(tail[:, 0])]).astype(np.int32)
                colour = group_colour(labels[point])
                cv2.polylines(picture, [tail], False, colour)
                cv2.circle(picture, tail[-1].tolist(), 3, colour, -1)
            yield picture

    write_video(path, drawn(), footage.rate)
