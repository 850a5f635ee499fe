"""k-subspaces with missing data, by k-GROUSE (Balzano, Szlam, Recht and Nowak 2012).

    min sum_i min_k |P_i (x_i - w_ik U_k)|^2,   where P_i keeps the observed entries of x_i

Each sample in turn finds the subspace that fits its observed entries best, and rotates that
subspace towards itself along a geodesic of the Grassmannian.
"""

import numpy as np
from numpy.random import Generator

from ssctv_cli.core.jit import kernel
from ssctv_cli.core.rows import unit_rows
from ssctv_cli.core.types import Array

_SPARE_NEIGHBOURS = 3  # a first subspace is fitted to this many more samples than its dimension
_RIDGE = 1e-6  # for samples that show fewer entries than a subspace has dimensions


def k_grouse(
    samples: Array, count: int, dim: int, n_passes: int, n_init: int, seed: int
) -> tuple[Array, Array]:
    """The labels, and each sample as its subspace explains it. The start of least misfit wins."""
    rng, seen = np.random.default_rng(seed), (~np.isnan(samples)).astype(np.float32)
    values = np.nan_to_num(samples)
    points = unit_rows(values)

    def run() -> tuple[float, Array, Array]:
        bases = _first_bases(points, count, dim, rng)
        # The steps shrink, so that the subspaces settle on noisy data too.
        for step in np.linspace(1, 0, n_passes, endpoint=False):
            _sweep(bases, points, seen, rng.permutation(len(points)), step)
        found = (_best_fit(bases, *each) for each in zip(points, seen, strict=True))
        labels, weights, misfits = zip(*found, strict=True)
        fits = np.array([w @ bases[k] for k, w in zip(labels, weights, strict=True)])
        return sum(misfits), np.array(labels), fits

    _, labels, fits = min((run() for _ in range(n_init)), key=lambda result: result[0])
    return labels, fits * np.linalg.norm(values, axis=1, keepdims=True)


def _first_bases(points: Array, count: int, dim: int, rng: Generator) -> Array:
    """Probabilistic farthest insertion, on the zero-filled points: (count, dim, d).

    Each subspace is fitted to the neighbours of a point, drawn by its distance from those so far.
    """
    bases, distances = [], np.ones(len(points))
    for _ in range(count):
        centre = points[rng.choice(len(points), p=distances / distances.sum())]
        near = np.argsort(-np.abs(points @ centre))[: dim + _SPARE_NEIGHBOURS]
        bases.append(np.linalg.svd(points[near], full_matrices=False)[2][:dim])
        outside = 1 - ((points @ bases[-1].T) ** 2).sum(axis=1)
        distances = np.minimum(distances, outside.clip(_RIDGE))
    return np.array(bases, np.float32)


@kernel
def _best_fit(bases: Array, point: Array, seen: Array) -> tuple[int, Array, float]:
    """For a unit point with zeros in its holes: the nearest subspace, the weights, the misfit."""
    count, dim, size = bases.shape
    best, best_weights, least = 0, np.zeros(dim, np.float32), np.inf
    # The normal equations, with their right side as the last column.
    system = np.empty((dim, dim + 1))
    for k in range(count):
        for a in range(dim):
            for b in range(a, dim + 1):
                other, total = bases[k, b] if b < dim else point, np.float32(0)
                for p in range(size):
                    total += seen[p] * bases[k, a, p] * other[p]
                system[a, b] = total
            system[a, a] += _RIDGE
        misfit = 1.0
        for a in range(dim):  # Gaussian elimination on the upper triangle
            misfit -= system[a, dim] ** 2 / system[a, a]
            for b in range(a + 1, dim):
                for c in range(b, dim + 1):
                    system[b, c] -= system[a, b] / system[a, a] * system[a, c]
        if misfit < least:
            best, least = k, misfit
            for a in range(dim - 1, -1, -1):
                for b in range(a + 1, dim):
                    system[a, dim] -= system[a, b] * best_weights[b]
                best_weights[a] = system[a, dim] / system[a, a]
    return best, best_weights, least


@kernel
def _sweep(bases: Array, points: Array, seen: Array, order: Array, step: float) -> None:
    """One GROUSE update for each point. A `step` of 1 rotates until the point is fitted."""
    for i in order:
        k, weights, _ = _best_fit(bases, points[i], seen[i])
        fit = np.zeros_like(points[i])
        for a in range(len(weights)):
            fit += weights[a] * bases[k, a]
        residual = seen[i] * (points[i] - fit)
        length, gap = np.sqrt(np.sum(fit**2)), np.sqrt(np.sum(residual**2))
        if min(length, gap) > _RIDGE:
            angle = step * np.arctan(gap / length)
            turn = (np.cos(angle) - 1) / length * fit + np.sin(angle) / gap * residual
            for a in range(len(weights)):
                bases[k, a] += weights[a] / length * turn
