"""Variety-based matrix completion (Ongie, Willett, Nowak and Balzano 2017).

    min tr (K + gamma I)^(p/2)   over the holes of X,   with K = (X X')^degree entry by entry

A union of subspaces can have full rank, but the monomials of its points, whose Gram matrix is K,
do not. Iteratively reweighted least squares fixes W = (K + gamma I)^(p/2 - 1), descends on
tr(K W), and lowers gamma. The paper takes one gradient step for each W. Since W costs an
eigendecomposition, we take several with momentum, and lower gamma faster.
"""

import numpy as np

from ssctv_cli.core.types import Array

_EXPONENT = 1 - 0.5 / 2  # 1 - p/2, for the paper's Schatten norm p = 1/2
_FIRST_GAMMA, _LAST_GAMMA = 0.01, 1e-6  # times K's largest eigenvalue
_STEPS, _MOMENTUM = 3, 0.95  # of the descent for each W


def variety_completion(samples: Array, degree: int, n_iter: int) -> Array:
    """The samples with their NaN filled, after `n_iter` weightings."""
    holes = np.isnan(samples)
    if not holes.any():
        return samples
    points = np.nan_to_num(samples)
    scale = np.linalg.norm(points, axis=1).max()
    points, velocity = points / scale, np.zeros_like(points)
    for share in np.geomspace(_FIRST_GAMMA, _LAST_GAMMA, n_iter):
        values, vectors = np.linalg.eigh((points @ points.T).astype(float) ** degree)
        gamma = share * values[-1]
        # W times the paper's step size, gamma^(1 - p/2).
        weights = (vectors * (1 + values.clip(0) / gamma) ** -_EXPONENT) @ vectors.T
        weights = weights.astype(points.dtype)
        for _ in range(_STEPS):
            gram = points @ points.T
            # The curvature grows with the longest point, which may grow as its holes fill.
            curvature = gram.diagonal().max() ** (degree - 1)
            gradient = (weights * gram ** (degree - 1)) @ points
            velocity = _MOMENTUM * velocity - holes * gradient / curvature
            points += velocity
    return np.where(holes, points * scale, samples)
