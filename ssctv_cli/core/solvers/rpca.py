"""Robust PCA by principal component pursuit (Candes, Li, Ma and Wright 2011).

min |A|_* + weight |E|_1   s.t. X = A + E, where E costs nothing in the holes
"""

import numpy as np

from ssctv_cli.core.subspaces import left_singular
from ssctv_cli.core.types import Array


def robust_pca(
    samples: Array, holes: Array, weight: float, max_iter: int, tol: float, growth: float = 1.15
) -> tuple[Array, int, bool]:
    """The inexact augmented Lagrangian (Lin, Chen and Ma 2010), until |X - A - E| <= tol |X|.

    The penalty rises by `growth` a round; faster ends sooner, but short of the minimum.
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
        multiplier, threshold = (multiplier + gap) / growth, threshold / growth
    return low_rank, max_iter, False


def nuclear_norm_completion(samples: Array, holes: Array) -> Array:
    """The matrix of least nuclear norm that agrees with `samples` outside the `holes`."""
    observed = np.where(holes, 0, samples)
    low_rank = robust_pca(observed, holes, np.inf, max_iter=400, tol=1e-4, growth=1.04)[0]
    return np.where(holes, low_rank, samples)
