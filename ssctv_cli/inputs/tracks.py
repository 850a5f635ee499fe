"""Point tracks: a Hopkins-style .mat, an array, or a CSV of point, frame, x, y."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from ssctv_cli.core.types import Array
from ssctv_cli.errors import InputError
from ssctv_cli.files.arrays.names import named
from ssctv_cli.files.arrays.rows import is_table
from ssctv_cli.files.arrays.tabular import numeric, read_numbers
from ssctv_cli.files.arrays.variables import read_variables
from ssctv_cli.notation import dimensions

_COLUMNS = {
    "point": ("point", "track", "id", "point_id", "track_id", "particle"),
    "frame": ("frame", "t", "time", "frame_id"),
    "x": ("x",),
    "y": ("y",),
}
_MAX_CELLS = 10**7


@dataclass(frozen=True)
class Tracks:
    names: list[str]
    points: Array  # (points, frames, 2), with NaN in the gaps
    truth: Array | None = None  # the file's `s`: only ever to score by

    def centred_rows(self) -> Array:
        """A row a point, with the origin amid the tracks, as in Hopkins 155."""
        seen = self.points[np.isfinite(self.points).all(axis=2)]
        centre = (seen.min(axis=0) + seen.max(axis=0)) / 2 if len(seen) else 0
        return (self.points - centre).reshape(len(self.points), 2 * self.points.shape[1])


def read_tracks(path: Path) -> Tracks:
    if is_table(path):
        return _from_table(path)
    variables = read_variables(path)
    arrays = {k: v for k, v in variables.items() if v.ndim > 1 and k not in ("m", "s")}
    name = named(arrays, ("x", "y", "tracks"), or_only=True)
    if name is None or variables[name].dtype.kind not in "uif":
        raise InputError(f"{path} holds no array of tracks called x")
    points = _points_first(variables[name].astype(float), path)
    if "m" in variables:
        if variables["m"].shape != points.shape[:2]:
            raise InputError(f"{path}: m must be points x frames, {dimensions(points.shape[:2])}")
        points[variables["m"] == 0] = np.nan
    truth = variables["s"].ravel() if np.size(variables.get("s", ())) == len(points) else None
    return Tracks([str(row) for row in range(len(points))], points, truth)


def _points_first(array: Array, path: Path) -> Array:
    if array.ndim == 3 and len(array) in (2, 3):  # Hopkins: (x, y, 1) by point by frame
        return array[:2].transpose(1, 2, 0)
    if (array.ndim == 3 and array.shape[2] == 2) or (array.ndim == 2 and array.shape[1] % 2 == 0):
        return array.reshape(len(array), array[0].size // 2 if len(array) else 0, 2)
    raise InputError(
        f"{path}: tracks must be points x frames x 2, points x (2 frames) or 3 x points x frames, "
        f"not {dimensions(array.shape)}"
    )


def _from_table(path: Path) -> Tracks:
    table = read_numbers(path)
    if list(table.columns) == [0, 1, 2, 3]:
        table.columns = pd.Index(_COLUMNS)
    found = [next((name for name in names if name in table), None) for names in _COLUMNS.values()]
    if None in found:
        lacking = list(_COLUMNS)[found.index(None)]
        raise InputError(f"{path} needs the columns point, frame, x, y, but has no {lacking}")
    values = numeric(table[found[1:]], path)
    keys = pd.DataFrame({"point": table[found[0]], "frame": values[found[1]]})
    for problem, rows in {
        "the point or frame is empty": keys.isna().any(axis=1),
        "this point is in this frame twice": keys.duplicated(),
    }.items():
        if rows.any():
            raise InputError(f"{path}, line {rows.idxmax()}: {problem}")
    for name in found[2:]:
        if values[name].isna().all():
            raise InputError(f"{path}: the column {name} is empty")
    point, names = pd.factorize(keys["point"].astype(str).str.strip())
    frame, frames = pd.factorize(keys["frame"], sort=True)
    if len(names) * len(frames) > _MAX_CELLS:
        raise InputError(f"{path} has {len(names):,} points in {len(frames):,} frames: too many")
    points = np.full((len(names), len(frames), 2), np.nan)
    points[point, frame] = values[found[2:]].to_numpy()
    return Tracks(list(names), points)
