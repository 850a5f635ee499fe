"""Fill the gaps of point tracks and remove their gross errors.

The tracks of a few rigid motions have low rank, so one Gaussian with a floor on its noise
predicts a track's gaps from the rest of it.
"""

import numpy as np

from ssctv_cli.core.repair.fills import mean_fill
from ssctv_cli.core.types import Array

_EM_STEPS = 30
_NOISE = 1e-3  # standard deviations, where the tracks span -1 to 1
_GROSS = 0.015
_SEARCHES = 3


def repair_tracks(tracks: Array) -> Array:
    """Replace the NaNs of (points, 2 frames) `tracks`, and the points that jump off their track."""
    gaps = holes = np.isnan(tracks)
    filled = mean_fill(tracks, None).astype(float)
    for _ in range(_SEARCHES):
        filled, precision = _expectation_maximisation(filled, holes)
        surprise = np.abs((filled - filled.mean(axis=0)) @ precision / np.diag(precision))
        jumps = surprise.reshape(len(tracks), -1, 2).max(axis=2).repeat(2, axis=1)
        gross = ~holes & (jumps > max(_GROSS, 4 * np.median(jumps[~gaps])))
        if not gross.any():
            return filled
        holes = holes | gross
    return _expectation_maximisation(filled, holes)[0]


def _expectation_maximisation(filled: Array, holes: Array) -> tuple[Array, Array]:
    """The conditional means in the holes, and the Gaussian's precision matrix."""
    filled, (n, d) = filled.copy(), filled.shape
    width = holes.sum(axis=1).max()
    # Each track's holes, padded to one width, so that all are solved in one call.
    where = np.argsort(~holes, axis=1, kind="stable")[:, :width]
    real = np.take_along_axis(holes, where, axis=1)
    rows = np.arange(n)[:, None]
    for noise in np.geomspace(0.1, _NOISE, _EM_STEPS) if width else [_NOISE]:
        centred = filled - filled.mean(axis=0)
        precision = np.linalg.inv(centred.T @ centred / n + noise**2 * np.eye(d))
        blocks = precision[where[:, :, None], where[:, None, :]]
        blocks = np.where(real[:, :, None] & real[:, None, :], blocks, np.eye(width))
        pull = (centred @ precision)[rows, where] * real
        filled[rows, where] -= np.linalg.solve(blocks, pull[..., None])[..., 0]
    return filled, precision
