"""Point tracks: a .mat as in Hopkins 155 or KT3DMoSeg, an array, or a CSV of point, frame, x, y."""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from ssctv_cli.core.motion.gaps import placeholders
from ssctv_cli.core.types import Array
from ssctv_cli.errors import InputError
from ssctv_cli.files.arrays.names import LABEL_HEADS, is_vector, named, short_name
from ssctv_cli.files.arrays.rows import is_table
from ssctv_cli.files.arrays.tabular import numeric, read_numbers
from ssctv_cli.files.arrays.variables import read_variables
from ssctv_cli.notation import dimensions

_TRACK_NAMES = ("x", "ysparse", "y", "tracks", "trajectories", "points")
_TRUTH_NAMES = ("s", "gtlabel", *LABEL_HEADS)
_SEEN_NAMES = ("m", "visiblesparse", "visible", "visibility", "vis", "seen", "observed", "valid")
_MISSING_NAMES = ("missing", "occluded", "lost", "holes", "gaps", "mask", "masks")
_COLUMNS = {  # patterns for each column's heading, the surest first
    "point": ("(point|track|particle|feature)_?(id|no|number)?", "id"),
    "frame": ("frame_?(id|no|number|index)?", "t|time"),
    "x": ("x", "(pos|position)_x|x_px"),
    "y": ("y", "(pos|position)_y|y_px"),
}
_MAX_CELLS = 16 * 10**6
_MANY_OUTLIERS = 0.25  # past this share, label 0 is more likely a motion, counted from 0


@dataclass(frozen=True)
class Tracks:
    """Named points, and notes on how they were read."""

    names: list[str]
    points: Array  # (points, frames, 2), with NaN in the gaps
    truth: Array | None = None  # the file's own labels: only ever to score by
    notes: list[str] = field(default_factory=list)

    def centred_rows(self) -> Array:
        """A row a point, with the origin amid the tracks, as in Hopkins 155."""
        seen = self.points[np.isfinite(self.points).all(axis=2)]
        centre = (seen.min(axis=0) + seen.max(axis=0)) / 2 if len(seen) else 0
        return (self.points - centre).reshape(len(self.points), 2 * self.points.shape[1])


def read_tracks(path: Path, mask_marks: str | None = None) -> Tracks:
    """`mask_marks` says whether the file's mask marks what is "missing" or "observed"."""
    tracks = _from_table(path) if is_table(path) else _from_arrays(path, mask_marks)
    if not (gaps := placeholders(tracks.points)).any():
        return tracks
    x, y = tracks.points[gaps][0]
    note = f"{gaps.sum():,} position(s) at ({x:g}, {y:g}) were taken for gaps"
    points = np.where(gaps[..., None], np.nan, tracks.points)
    return replace(tracks, points=points, notes=[*tracks.notes, note])


def outliers(truth: Array, count: int | None, source: Path) -> Array:
    """The tracks with the true label 0, unless the labels count the motions from 0.

    They do if `count` says so or, without it, if 0 is common in a file that is not MATLAB's.
    """
    is_zero = truth == ("0" if truth.dtype.kind == "U" else 0)
    if count:
        return is_zero & (len(np.unique(truth)) != count) & ~is_zero.all()
    most = 1 if source.suffix.lower() == ".mat" else _MANY_OUTLIERS
    return is_zero & (is_zero.mean() < most)


def _from_arrays(path: Path, mask_marks: str | None) -> Tracks:
    variables = read_variables(path)
    arrays = {name: array for name, array in variables.items() if not is_vector(array)}
    masks = {k: v for k, v in arrays.items() if short_name(k) in _SEEN_NAMES + _MISSING_NAMES}
    name = named({k: v for k, v in arrays.items() if k not in masks}, _TRACK_NAMES, or_only=True)
    if name is None or arrays[name].dtype.kind not in "uif":
        raise InputError(f"{path} holds no array of tracks called x")
    used, other = [name], named(arrays, ["y"])
    if short_name(name) == "x" and other and arrays[name].ndim == arrays[other].ndim == 2:
        raise InputError(f"{path} holds both x and y; stack them as points x frames x 2")
    points, notes = _points_first(arrays[name].astype(float), path), []
    if mask := named(masks, _SEEN_NAMES + _MISSING_NAMES):
        is_marked = _per_position(masks[mask], arrays[name].shape, points.shape, f"{path}: {mask}")
        marks = mask_marks or _mask_sense(is_marked, points, mask, path)
        points[is_marked == (marks == "missing")] = np.nan
        notes.append(f"The array `{mask}` marks what is {marks}")
        used.append(mask)
    if unused := [name for name in arrays if name not in used]:
        notes.append(f"Read the tracks from {name}, and left out {', '.join(unused)}")
    vectors = {k: v for k, v in variables.items() if is_vector(v) and v.size == len(points)}
    truth = vectors[own].ravel() if (own := named(vectors, _TRUTH_NAMES)) else None
    return Tracks([str(row) for row in range(len(points))], points, truth, notes)


def _points_first(array: Array, path: Path) -> Array:
    if array.ndim == 3 and len(array) in (2, 3):  # Hopkins: (x, y, 1) by point by frame
        return array[:2].transpose(1, 2, 0)
    if (array.ndim == 3 and array.shape[2] == 2) or (array.ndim == 2 and array.shape[1] % 2 == 0):
        return array.reshape(len(array), array[0].size // 2 if len(array) else 0, 2)
    raise InputError(
        f"{path}: tracks must be points x frames x 2, points x (2 frames) or 3 x points x frames, "
        f"not {dimensions(array.shape)}"
    )


def _per_position(mask: Array, stored: tuple[int, ...], shape: tuple[int, ...], name: str) -> Array:
    """Where a mask is not zero, as (points, frames). It may also be shaped like the tracks."""
    if mask.shape == shape[:2]:
        return mask != 0
    if mask.shape == shape[1::-1]:
        return mask.T != 0
    if mask.shape == stored:
        return _points_first(mask != 0, Path(name)).max(axis=2)
    raise InputError(f"{name} must be points x frames, {dimensions(shape[:2])}")


def _mask_sense(is_marked: Array, points: Array, name: str, path: Path) -> str:
    """What a mask marks. `mask` is used both ways, so there the empty positions decide."""
    if not short_name(name).startswith("mask"):
        return "observed" if short_name(name) in _SEEN_NAMES else "missing"
    is_empty = placeholders(points) | np.isnan(points).any(axis=2)
    if is_empty[~is_marked].all():
        return "observed"
    if is_marked.mean() > 0.5 and not is_empty[is_marked].all():
        raise InputError(
            f"{path}: {name} marks {is_marked.mean():.0%} of the positions; say what they are "
            "with --mask-marks observed or --mask-marks missing"
        )
    return "missing"


def _from_table(path: Path) -> Tracks:
    table = read_numbers(path)
    if list(table.columns) == [0, 1, 2, 3]:
        table.columns = pd.Index(_COLUMNS)
    table.columns = pd.Index([_plain_heading(head) for head in table.columns])
    found = [_column(table, role, path) for role in _COLUMNS]
    flag = next((head for head in _SEEN_NAMES + _MISSING_NAMES[:-2] if head in table), None)
    values = numeric(table[found[1:] + [flag] * bool(flag)], path)
    points_named = table[found[0]].map(_point_name, na_action="ignore")
    keys = pd.DataFrame({"point": points_named, "frame": values[found[1]]})
    for problem, rows in {
        "the point or frame is empty": keys.isna().any(axis=1),
        "this point is in this frame twice": keys.duplicated(),
    }.items():
        if rows.any():
            raise InputError(f"{path}, line {rows.idxmax()}: {problem}")
    for name in found[2:]:
        if values[name].isna().all():
            raise InputError(f"{path}: the column {name} is empty")
    point, names = pd.factorize(keys["point"])
    frame, frames = pd.factorize(keys["frame"], sort=True)
    if len(names) * len(frames) > _MAX_CELLS:
        raise InputError(f"{path} has {len(names):,} points in {len(frames):,} frames: too many")
    is_gap = values[found[2:]].isna().any(axis=1)
    if flag:
        is_gap |= (values[flag] != 0) != (flag in _SEEN_NAMES)
    points = np.full((len(names), len(frames), 2), np.nan)
    points[point, frame] = values[found[2:]].mask(is_gap, axis=0).to_numpy()
    unused = [head for head in table.columns if head and head not in (*found, flag)]
    notes = [f"Left out the column(s) {', '.join(unused)}"] * bool(unused)
    return Tracks(list(names), points, None, notes)


def _plain_heading(head: object) -> str:
    """`track_id` for `Track ID`, and `x` for `x (px)`."""
    return re.sub(r"[\W_]+", "_", re.sub(r"[(\[].*", "", str(head))).strip("_")


def _column(table: pd.DataFrame, role: str, path: Path) -> str:
    """The heading of the column in this role."""
    heads = [head for form in _COLUMNS[role] for head in table.columns if re.fullmatch(form, head)]
    if not heads:
        raise InputError(f"{path} needs the columns point, frame, x, y, but has no {role}")
    if heads.count(heads[0]) > 1:
        raise InputError(f"{path} has two columns called {heads[0]}")
    return heads[0]


def _point_name(cell: object) -> str:
    return f"{cell:.0f}" if isinstance(cell, float) and cell % 1 == 0 else str(cell).strip()
