"""Temporal segmentation by self-expression.

The frames of a shot lie near one subspace, so each is well expressed by those just before it, and
by those just after. A cut is a place across which that fails, in both directions.
"""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import convolve1d

from ssctv_cli.core.auto.views import view
from ssctv_cli.core.lengths import unit_rows
from ssctv_cli.core.repair.completion import complete
from ssctv_cli.core.solvers.ridge import NO_PLANE, combine, local_ridge
from ssctv_cli.core.types import Array
from ssctv_cli.errors import InputError

_WINDOW = 6  # frames that express another
_LOOK_AHEAD = 3  # a flash or a damaged frame shorter than this is no cut
_CHUNK = 512
_CALM = 0.1  # a misfit that even a still shot may have
_SURROUNDINGS = np.array([1, 1, 0, 1, 1]) / 4
CUT_SCORE = 1.46


@dataclass(frozen=True)
class Shots:
    starts: list[int]
    scores: Array  # of a cut just before each frame


def find_shots(frames: Array, count: int | None) -> Shots:
    """Split (n, h, w, channels) frames into `count` shots or, with None, at every cut."""
    n, margin = len(frames), _WINDOW + _LOOK_AHEAD
    if count and count > n:
        raise InputError(f"cannot make {count} segments of {n} frame(s)")
    misfit = np.zeros(n)
    for start in range(0, n, _CHUNK):
        first, end = max(start - margin, 0), min(start + _CHUNK, n)
        misfit[start:end] = _misfits(frames[first : end + margin])[start - first : end - first]
    # A fast pan has a high misfit too, but not one that stands out from its surroundings.
    scores = np.zeros(n)
    scores[1:] = misfit[1:] / (convolve1d(misfit[1:], _SURROUNDINGS, mode="mirror") + _CALM)

    padded = np.pad(scores, 1)
    is_peak = (scores > padded[:-2]) & (scores >= padded[2:])
    ranked = [t for t in np.lexsort((-scores, ~is_peak)).tolist() if t]
    clear = [t for t in ranked if is_peak[t] and scores[t] > CUT_SCORE]
    cuts = ranked[: count - 1] if count else clear
    return Shots([0, *sorted(cuts)], scores)


def _misfits(frames: Array) -> Array:
    """For each t, the relative error in expressing frames from the other side of t."""
    n, height, width, _ = frames.shape
    rows = np.moveaxis(frames, 3, 1).reshape(n, -1).astype(np.float32, order="C")
    if n < 2 or np.isnan(rows).all():
        return np.zeros(n)
    if np.isinf(rows).any():
        raise InputError("the frames hold an infinity; mark missing pixels with NaN")
    rows -= np.nanmin(rows)
    filled = complete(rows / (np.nanmax(rows) or 1), (height, width))[0]
    errors = []
    for name in ("pixels", "shape"):
        features = view(name, filled, (height, width))
        features -= features.mean(axis=1, keepdims=True)
        # A constant coordinate lets flat frames, as in a fade, express each other.
        atoms = unit_rows(np.pad(features, [(0, 0), (0, 1)], constant_values=0.02))
        errors += [_from_before(atoms), _from_before(atoms[::-1].copy())[::-1]]
    return np.r_[0, np.prod(errors, axis=0) ** (1 / len(errors))]


def _from_before(atoms: Array) -> Array:
    """For t from 1: the best fit of frames t, t + 1, ... by the frames before t."""
    places = np.arange(1, len(atoms))
    columns = np.maximum(places[:, None] - 1 - np.arange(_WINDOW), 0).astype(np.int32)
    penalties = np.full((1, *columns.shape), 0.01, np.float32)
    errors = []
    for ahead in range(_LOOK_AHEAD):
        wanted = atoms[np.minimum(places + ahead, places[-1])]
        (coefficients,) = local_ridge(wanted, atoms, columns, penalties, NO_PLANE)
        errors.append(
            np.linalg.norm(wanted - combine(atoms, columns, coefficients, NO_PLANE), axis=1)
        )
    return np.min(errors, axis=0)
