"""k-means for spectral embeddings.

scikit-learn's takes 5 to 14 times as long on these, which is as long as a whole fit of SSC-OMP.
"""

import numpy as np

from ssctv_cli.core.jit import kernel
from ssctv_cli.core.types import Array

_RESTARTS = 20
_MAX_ITER = 50


def kmeans(points: Array, count: int, seed: int) -> Array:
    """The labels with the least inertia among several runs.

    Most start from k-means++ seeds. Every third starts from the points farthest apart, which
    gives each cluster a seed even where there are dozens.
    """
    draws = np.random.default_rng(seed).random((_RESTARTS, count))
    columns = np.ascontiguousarray(points.T, dtype=np.float32)
    return min(
        (_lloyd(columns, draw, i % 3 == 0) for i, draw in enumerate(draws)), key=lambda run: run[0]
    )[1]


@kernel
def _claim(columns: Array, centre: Array, label: int, nearest: Array, labels: Array) -> None:
    """Give `label` to the points that are nearer to `centre` than to any centre so far."""
    distance = np.zeros(len(nearest), np.float32)
    for c in range(len(columns)):
        for i in range(len(distance)):
            distance[i] += (columns[c, i] - centre[c]) ** 2
    for i in range(len(distance)):
        labels[i] = label if distance[i] < nearest[i] else labels[i]
        nearest[i] = min(distance[i], nearest[i])


@kernel
def _lloyd(columns: Array, draws: Array, farthest: bool) -> tuple[float, Array]:
    width, n = columns.shape
    centres, sizes = np.zeros((len(draws), width), np.float32), np.zeros(len(draws), np.int64)
    nearest, labels = np.empty(n, np.float32), np.zeros(n, np.int64)
    nearest[:] = 1e30
    inertia = 1e30 * n
    for k in range(len(draws)):
        pick, remaining = 0, draws[k] * inertia - nearest[0]
        for i in range(1, n):
            if farthest and k > 0:
                pick = i if nearest[i] > nearest[pick] else pick
            elif remaining > 0:
                pick, remaining = i, remaining - nearest[i]
        for c in range(width):
            centres[k, c] = columns[c, pick]
        _claim(columns, centres[k], k, nearest, labels)
        inertia = _total(nearest)
    for _ in range(_MAX_ITER):
        centres[:], sizes[:], nearest[:] = 0, 0, 1e30
        for i in range(n):
            sizes[labels[i]] += 1
            for c in range(width):
                centres[labels[i], c] += columns[c, i]
        for k in range(len(draws)):
            for c in range(width):
                centres[k, c] /= max(sizes[k], 1)
            _claim(columns, centres[k], k, nearest, labels)
        before, inertia = inertia, _total(nearest)
        if inertia >= before * (1 - 1e-5):
            break
    return inertia, labels


@kernel
def _total(values: Array) -> float:
    total = 0.0
    for i in range(len(values)):
        total += values[i]
    return total
