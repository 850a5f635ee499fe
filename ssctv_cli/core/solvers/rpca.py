"""Robust PCA by principal component pursuit (Candes, Li, Ma and Wright 2011).

min |A|_* + weight |E|_1   s.t. X = A + E, where E costs nothing in the holes
"""

import numpy as np

from ssctv_cli.core.subspaces import left_singular
from ssctv_cli.core.types import Array

_GROWTH = 1.15  # of the penalty. At 1.3 it ends sooner, but short of the minimum


def robust_pca(
    samples: Array, holes: Array, weight: float, max_iter: int, tol: float
) -> tuple[Array, int, bool]:
    """The inexact augmented Lagrangian (Lin, Chen and Ma 2010), until |X - A - E| <= tol |X|.

    Returns A, the number of iterations, and whether they converged.
    """
    threshold = float(left_singular(samples)[1][0]) / 1.25  # one over the penalty
    low_rank, multiplier = np.zeros_like(samples), np.zeros_like(samples)  # times `threshold`
    for n_iter in range(1, max_iter + 1):
        # X - E + multiplier, for the best E: soft thresholding leaves the clipped residual.
        residual = samples - low_rank + multiplier
        target = low_rank + residual.clip(-weight * threshold, weight * threshold) * ~holes
        vectors, values = left_singular(target)
        vectors = vectors[:, values > threshold].astype(np.float32)
        gains = (1 - threshold / values[values > threshold]).astype(np.float32)
        low_rank = (vectors * gains) @ (vectors.T @ target)
        gap = target - low_rank - multiplier
        if np.linalg.norm(gap) <= tol * np.linalg.norm(samples):
            return low_rank, n_iter, True
        multiplier, threshold = (multiplier + gap) / _GROWTH, threshold / _GROWTH
    return low_rank, max_iter, False
