"""Low-rank self-expression (Favaro, Vidal and Ravichandran 2011).

    min |C|_* + tau/2 |A - C A|_F^2 + penalty(X - A)

The penalty keeps A = X (clean data), or is alpha/2 |.|_F^2 (noise), or gamma |.|_1 (outliers).
tau=None stands for infinity: the exact constraint A = C A.
"""

import numpy as np

from ssctv_cli.core.subspaces import left_singular
from ssctv_cli.core.types import Array

_GROWTH = 1.1  # of the augmented Lagrangian's penalty


def coefficient_factor(cleaned: Array, tau: float | None) -> Array:
    """F such that C = F F' minimises the first two terms for A = `cleaned`."""
    vectors, values = left_singular(cleaned)
    if tau is None:
        return vectors
    kept = tau * values**2 > 1
    return vectors[:, kept] * np.sqrt(1 - 1 / (tau * values[kept] ** 2))


def polynomial_threshold(values: Array, alpha: float, tau: float | None) -> Array:
    """For each singular value s of X, the singular value x of A: the minimiser of

    alpha/2 (s - x)^2 + (tau x^2 / 2 if tau x^2 <= 1 else 1 - 1 / (2 tau x^2))
    """
    if tau is None:  # each kept direction costs 1
        return np.where(alpha * values**2 > 2, values, 0)
    knee = tau**-0.5
    small = np.minimum(values * alpha / (alpha + tau), knee)
    # Above the knee the minimum is the largest root of x^4 - s x^3 + 1 / (alpha tau). That lies
    # between 3s/4 and s, where the polynomial is convex, so Newton's method falls to it from s.
    floor, large = np.maximum(0.75 * values * (1 + 1e-9), knee), np.maximum(values, knee)
    for _ in range(30):
        excess = large**3 * (large - values) + 1 / (alpha * tau)
        large = np.maximum(large - excess / (large**2 * (4 * large - 3 * values)), floor)
    small_cost = alpha * (values - small) ** 2 + tau * small**2
    large_cost = alpha * (values - large) ** 2 + 2 - 1 / (tau * large**2)
    return np.where(large_cost < small_cost, large, small)


def without_noise(samples: Array, alpha: float, tau: float | None) -> Array:
    """The minimiser A for noise: X with its singular values polynomially thresholded."""
    vectors, values = left_singular(samples)
    gains = polynomial_threshold(values, alpha, tau) / values
    return (vectors * gains) @ (vectors.T @ samples)


def without_outliers(
    samples: Array, holes: Array, gamma: float, tau: float | None, max_iter: int, tol: float
) -> tuple[Array, int, bool]:
    """Iterative polynomial thresholding, until |X - A - E| <= tol |X|. Holes cost E nothing.

    Returns A, the number of iterations, and whether they converged.
    """
    samples = samples.astype(float)
    errors, multiplier = np.zeros_like(samples), np.zeros_like(samples)
    alpha = 4 / left_singular(samples)[1][0] ** 2  # at first, only the leading directions survive
    for n_iter in range(1, max_iter + 1):
        cleaned = without_noise(samples - errors + multiplier / alpha, alpha, tau)
        errors = samples - cleaned + multiplier / alpha
        errors -= np.clip(errors, -gamma / alpha, gamma / alpha) * ~holes
        gap = samples - cleaned - errors
        if np.linalg.norm(gap) <= tol * np.linalg.norm(samples):
            return cleaned, n_iter, True
        multiplier += alpha * gap
        alpha = min(alpha * _GROWTH, 1e30)
    return cleaned, max_iter, False
