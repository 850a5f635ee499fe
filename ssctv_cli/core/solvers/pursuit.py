"""Sparse self-expression by adding one sample at a time, on the Gram matrix G = X X'.

Both solvers keep the inverse of G on a sample's support, and update it as the support changes,
so a step costs (support x n) and never touches the pixels.
"""

import numpy as np

from ssctv_cli.core.jit import kernel
from ssctv_cli.core.types import Array

_PRECISION = 1e-6  # of a float32 Gram matrix of unit rows
_MOST_ATOMS = 512  # in one sample's elastic net; only a nearly pure ridge penalty wants more


@kernel
def matching_pursuit(gram: Array, n_atoms: int) -> Array:
    """Orthogonal matching pursuit of each unit row by the others (You, Robinson and Vidal 2016).

    `n_atoms` times: take the sample that correlates most with the residual, then refit by least
    squares on all that were taken.
    """
    n, n_atoms = len(gram), min(n_atoms, len(gram) - 1)
    coefficients = np.zeros((n, n), np.float32)
    support, inverse = np.empty(n_atoms, np.int64), np.empty((n_atoms, n_atoms))
    for i in range(n):
        row = coefficients[i]
        for size in range(n_atoms):
            j, slope = _steepest(gram, i, row, support[:size])
            if abs(slope) < _PRECISION:
                break
            _add(gram, _PRECISION, j, support, size, inverse)
            for s in range(size + 1):
                weight = 0.0
                for t in range(size + 1):
                    weight += inverse[s, t] * gram[i, support[t]]
                row[support[s]] = weight
    return coefficients


@kernel
def elastic_net(gram: Array, alpha: float, l1_ratio: float) -> Array:
    """For each unit row x, with r = `l1_ratio` (You, Li, Robinson and Vidal 2016):

        min r |c|_1 + (1 - r)/2 |c|^2 + gamma/2 |x - c X|^2,   c_x = 0

    Here gamma = alpha r / (x's largest |inner product|), so that c = 0 up to alpha = 1.
    An active-set method finds the exact minimiser: add the sample that most violates the
    optimality conditions, then move to the minimiser for the support's signs, dropping each
    coefficient that reaches zero on the way.
    """
    n, most = len(gram), min(len(gram) - 1, _MOST_ATOMS)
    coefficients = np.zeros((n, n), np.float32)
    support, inverse = np.empty(most, np.int64), np.empty((most, most))
    signs, goal = np.empty(n), np.empty(most)
    for i in range(n):
        row, size = coefficients[i], 0
        threshold = abs(_steepest(gram, i, row, support[:0])[1]) / alpha  # r / gamma
        ridge = max(threshold * (1 - l1_ratio) / l1_ratio, _PRECISION)
        for _ in range(4 * most):  # rounding could otherwise add and drop one sample for ever
            j, slope = _steepest(gram, i, row, support[:size])
            if abs(slope) <= threshold + _PRECISION or size == most:
                break
            _add(gram, ridge, j, support, size, inverse)
            signs[j], size = np.sign(slope), size + 1
            while True:
                for s in range(size):
                    goal[s] = gram[i, support[s]] - threshold * signs[support[s]]
                blocked = _move(row, signs, support[:size], inverse, goal)
                if blocked < 0:
                    break
                size -= 1
                _drop(blocked, support, size, inverse)
    return coefficients


@kernel
def _steepest(gram: Array, i: int, row: Array, support: Array) -> tuple[int, float]:
    """The unused sample that correlates most with sample i's residual, and that correlation."""
    slopes = gram[i].copy()
    for j in support:
        weight = row[j]
        for p in range(len(slopes)):
            slopes[p] -= weight * gram[j, p]
    slopes[i] = 0
    for j in support:
        slopes[j] = 0
    best, peak = 0, np.float32(0)
    for p in range(len(slopes)):
        if abs(slopes[p]) > peak:
            best, peak = p, abs(slopes[p])
    return best, slopes[best]


@kernel
def _move(row: Array, signs: Array, support: Array, inverse: Array, goal: Array) -> int:
    """Move `row` towards inverse @ goal. Return the place that reached zero first, or -1."""
    target, share, blocked = np.zeros(len(support)), 1.0, -1
    for s, j in enumerate(support):
        total = 0.0
        for t in range(len(support)):
            total += inverse[s, t] * goal[t]
        target[s] = total
        if total * signs[j] < 0 and row[j] / (row[j] - total) < share:
            share, blocked = row[j] / (row[j] - total), s
    for s, j in enumerate(support):
        row[j] = 0 if s == blocked else row[j] + share * (target[s] - row[j])
    return blocked


@kernel
def _add(gram: Array, ridge: float, j: int, support: Array, size: int, inverse: Array) -> None:
    """Extend the inverse of (G + ridge I)[support, support] by sample j: a Schur complement."""
    column, through = np.empty(size), np.empty(size + 1)
    for s in range(size):
        column[s] = gram[j, support[s]]
    pivot = gram[j, j] + ridge
    for s in range(size):
        total = 0.0
        for t in range(size):
            total += inverse[s, t] * column[t]
        through[s], pivot = total, pivot - total * column[s]
    support[size], through[size] = j, -1
    for s in range(size + 1):
        inverse[s, size] = inverse[size, s] = 0
    for s in range(size + 1):
        weight = through[s] / max(pivot, ridge)
        for t in range(size + 1):
            inverse[s, t] += weight * through[t]


@kernel
def _drop(place: int, support: Array, last: int, inverse: Array) -> None:
    """The reverse of `_add`. The support's last sample takes the freed place."""
    column = inverse[place, : last + 1].copy()
    for s in range(last + 1):
        weight = column[s] / column[place]
        for t in range(last + 1):
            inverse[s, t] -= weight * column[t]
    support[place] = support[last]
    for t in range(last + 1):
        inverse[place, t] = inverse[last, t]
    for s in range(last + 1):
        inverse[s, place] = inverse[s, last]
