"""Learn which differences between samples do not matter, from the samples alone.

Nearest neighbours mostly belong together, so the directions in which they differ are those of
light, pose or expression. Fading these brings more of a class together, which shows more of them.
A metric is a matrix M: samples are compared by the cosine between their rows of `points @ M`.
"""

import numpy as np

from ssctv_cli.core.graphs.neighbours import nearest
from ssctv_cli.core.rows import unit_rows
from ssctv_cli.core.subspaces import inverse_root
from ssctv_cli.core.threads import in_threads
from ssctv_cli.core.types import Array

_ROUNDS = 4  # later ones change little
_PAIRS = 4  # neighbours of a sample; more reach into other classes
_EVENING = 4  # more suits many small classes, less suits a few large ones
_FADING = 10  # more lets the first neighbours' mistakes confirm themselves


def first_metric(points: Array) -> Array:
    """(I + c T)^-1/2 for the total scatter T, so that no strong direction picks the neighbours."""
    return _whitening(points.T @ points, _EVENING)


def learned_metric(points: Array, neighbours: Array) -> Array:
    """(I + c S)^-1/2, where S is the scatter of x_i - x_j over neighbours i and j.

    It starts from the given `neighbours`, and each round looks for them again.
    """
    metric = _fade(points, neighbours[:, :_PAIRS])
    for _ in range(_ROUNDS - 1):
        moved = unit_rows(points @ metric)
        metric = _fade(points, nearest(moved, moved, moved, _PAIRS, same=True, mirrored=False)[0])
    return metric


def _fade(points: Array, neighbours: Array) -> Array:
    def scatter(others: Array) -> Array:
        steps = points - points[others]
        return steps.T @ steps

    return _whitening(np.sum(in_threads(scatter, neighbours.T), axis=0), _FADING)


def _whitening(scatter: Array, strength: float) -> Array:
    """M with M M' = (I + strength scatter / its mean eigenvalue)^-1."""
    identity = np.eye(len(scatter), dtype=np.float32)
    scaled = scatter * np.float32(strength * len(scatter) / (np.trace(scatter) + 1e-12))
    return inverse_root(identity + scaled)
