"""Dissolves: stretches in which one picture is mixed with more and more of another."""

import numpy as np

from ssctv_cli.core.filters import pooled
from ssctv_cli.core.shots.views import POOLING, colour_view, slopes
from ssctv_cli.core.types import Array

_LENGTHS = (2, 3, 4, 5, 7, 9, 12, 16, 20, 25, 31, 39, 49, 61, 76)  # in frames
_COARSE_CELLS = 8
_MOST_ALIKE = 0.6  # the cosine between the edges of two ends that are still different pictures
_MIX_WEIGHT, _LIKENESS_WEIGHT = 0.3, 0.1
_TOLERANCE = 0.28  # higher finds more dissolves, and takes pans and turning objects for them
REACH = max(_LENGTHS) // 2  # the frames on each side that a score depends on


def dissolve_scores(frames: Array) -> Array:
    """For each frame, the evidence for a dissolve around it (1 at the threshold), and its reach.

    Between ends a and b, a dissolve's frames are m(s) = (1 - s) a + s b. Their energy dips below
    the line from |a|^2 to |b|^2 by s (1 - s) |a - b|^2. The error adds three things: how far the
    energy of the edges is from that dip, which holds even if the shots move; how far the coarse
    frames are from m(s); and how alike the two ends are.
    """
    edges = _gram(np.stack(slopes(frames), axis=1))
    coarse = _gram(pooled(np.moveaxis(frames, 3, 1), _COARSE_CELLS, POOLING))
    colours = _gram(colour_view(frames))
    best = np.zeros((len(frames), 2))
    for length in _LENGTHS:
        a, half = np.arange(len(frames) - length), (length + 1) // 2
        middle, b = a + half, a + length
        s, t = np.linspace(0, 1, length + 1)[:, None], a + np.arange(length + 1)[:, None]

        mixed, dip = _mixture(edges, a, b, s)
        error = np.linalg.norm(edges[t, t] - mixed, axis=0) / np.linalg.norm(dip, axis=0)
        mixed, dip = _mixture(coarse, a, b, s)
        distance = coarse[t, t] + mixed - 2 * ((1 - s) * coarse[t, a] + s * coarse[t, b])
        error += _MIX_WEIGHT * distance.clip(0).sum(axis=0) / dip.sum(axis=0)
        error -= _LIKENESS_WEIGHT * np.log(np.clip(2 * (1 - colours[a, b]), 1e-3, 1))

        differ = edges[a, b] < _MOST_ALIKE * np.sqrt(edges[a, a] * edges[b, b])
        score = differ * 2 / (1 + error / _TOLERANCE)
        better = score > best[middle, 0]
        best[middle[better]] = np.c_[score[better], np.full(better.sum(), half)]
    return best


def _gram(features: Array) -> Array:
    rows = features.reshape(len(features), -1)
    return (rows @ rows.T).astype(float)


def _mixture(gram: Array, a: Array, b: Array, s: Array) -> tuple[Array, Array]:
    """|m(s)|^2, and its dip."""
    dip = s * (1 - s) * np.maximum(gram[a, a] + gram[b, b] - 2 * gram[a, b], 1e-6)
    return (1 - s) * gram[a, a] + s * gram[b, b] - dip, dip
