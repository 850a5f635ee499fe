"""Undo what whole-pixel alignment leaves: fractions of a pixel, small turns and changes of scale.

This resamples the images, so it serves the comparison only, and never the repair.
"""

import cv2
import numpy as np

from ssctv_cli.core.filters import blur, contrast
from ssctv_cli.core.graphs.neighbours import nearest
from ssctv_cli.core.rows import unit_rows
from ssctv_cli.core.types import Array, Shape

_ROUNDS = 8
_MATCHES = 24  # fewer let a group that is askew in the same way stay so
_SMOOTHING = 0.7  # pixels; it widens the range over which one linear step holds


def straightened(rows: Array, shape: Shape, known: Array | None = None) -> Array:
    """Complete images, each warped onto the mean of its best matches among them, or the `known`.

    A round takes one Gauss-Newton step (Lucas and Kanade 1981) on |pattern(warp x) - mean|^2.
    """
    warps, straight = np.zeros((len(rows), 4)), rows
    fixed = None if known is None else _patterns(known, shape)
    for _ in range(_ROUNDS):
        patterns = _patterns(straight, shape)
        pool = patterns if fixed is None else fixed
        matches = nearest(patterns, patterns, pool, _MATCHES, same=fixed is None, mirrored=False)[0]
        warps += [
            _step(x, pool[m].mean(axis=0), shape) for x, m in zip(patterns, matches, strict=True)
        ]
        if fixed is None:
            warps -= warps.mean(axis=0)  # or the whole set could drift
        straight = np.array([_warped(x, warp, shape) for x, warp in zip(rows, warps, strict=True)])
    return unit_rows(straight)


def _patterns(rows: Array, shape: Shape) -> Array:
    grey = rows.reshape(len(rows), -1, *shape).mean(axis=1, keepdims=True)
    return unit_rows(blur(contrast(grey), _SMOOTHING).reshape(len(rows), -1))


def _step(pattern: Array, goal: Array, shape: Shape) -> Array:
    """The shift across and down, the growth and the turn that take `pattern` towards `goal`."""
    y, x = np.indices(shape, np.float32) - np.reshape(shape, (2, 1, 1)) / 2
    down, across = np.gradient(goal.reshape(shape))
    slopes = [across, down, x * across + y * down, x * down - y * across, goal.reshape(shape)]
    moves = np.reshape(slopes, (5, -1))
    *step, gain = np.linalg.solve(moves @ moves.T + 1e-6 * np.eye(5), moves @ pattern)
    return -np.array(step) / max(gain, 0.5)


def _warped(row: Array, warp: Array, shape: Shape) -> Array:
    across, down, growth, turn = warp
    linear, centre = np.array([[1 + growth, -turn], [turn, 1 + growth]]), np.array(shape[::-1]) / 2
    source = np.column_stack([linear, centre - linear @ centre + (across, down)])
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    planes = row.reshape(-1, *shape)
    return np.ravel(
        [cv2.warpAffine(p, source, shape[::-1], None, flags, cv2.BORDER_REPLICATE) for p in planes]
    )
