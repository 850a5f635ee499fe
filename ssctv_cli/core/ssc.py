"""Sparse self-expression (Elhamifar and Vidal 2013), by ADMM.

    noise:     min |C|_1 + alpha / (2 mu) |X - C X|_F^2
    outliers:  min |C|_1 + |E|_1   s.t.  X = C X + g E

both with diag(C) = 0. Here mu is the `coherence` and g = (largest l1 norm of a sample) / alpha.

ADMM is written in its Douglas-Rachford form, which keeps one array a variable: shrink the state,
reflect it, take the quadratic step, and move the state by the difference.
"""

import numpy as np

from ssctv_cli.core.jit import kernel
from ssctv_cli.core.types import Array, Expression


def coherence(gram: Array) -> float:
    """The least, over the samples, of the largest |inner product| with another sample.

    Samples that are orthogonal to all others (black images) are left out.
    """
    products = np.abs(gram)
    np.fill_diagonal(products, 0)
    closest = products.max(axis=1)
    return float(closest[closest > 0].min()) if closest.any() else 1.0


def solve_ssc(
    samples: Array, *, outliers: bool, alpha: float, max_iter: int, tol: float
) -> Expression:
    """Stop when no entry of the state moves by more than `tol`."""
    n, d = samples.shape
    exact = samples.astype(float)
    if outliers:
        ridge = (np.abs(exact).sum(axis=1).max() / alpha) ** 2
    else:
        ridge = coherence(samples @ samples.T)
    # The quadratic step is V - V H, with H = X X' (X X' + ridge I)^-1 = left @ right.
    if 2 * d < n:
        factors = [samples, np.linalg.solve(exact.T @ exact + ridge * np.eye(d), exact.T)]
    else:
        gram = exact @ exact.T
        factors = [np.linalg.solve(gram + ridge * np.eye(n), gram)]
    factors = [np.ascontiguousarray(factor, dtype=np.float32) for factor in factors]

    threshold = np.float32(1 / alpha)
    state, reflected = np.zeros((n, n), np.float32), -np.eye(n, dtype=np.float32)
    if outliers:
        scaled = (exact / np.sqrt(ridge)).astype(
            np.float32
        )  # the constraint is (C - I) X/g + E = 0
        pull = np.ascontiguousarray(scaled.T - np.linalg.multi_dot([scaled.T, *factors]))
        error_state, error_reflected = np.zeros_like(scaled), np.zeros_like(scaled)
    for n_iter in range(1, max_iter + 1):  # noqa: B007
        # `reflected` and `step` hold C - I, which saves forming X - C X.
        step = reflected - np.linalg.multi_dot([reflected, *factors])
        moved = 0
        if outliers:
            step -= error_reflected @ pull
            moved += _advance(
                error_state, error_reflected, step @ scaled, -1, threshold, tol, False
            )
        moved += _advance(state, reflected, step, 1, threshold, tol, True)
        if not moved:
            break
    coefficients = state - np.clip(state, -threshold, threshold)
    np.fill_diagonal(coefficients, 0)
    return Expression(coefficients, samples, n_iter, converged=not moved)


@kernel
def _advance(
    state: Array,
    reflected: Array,
    step: Array,
    sign: int,
    threshold: float,
    tol: float,
    square: bool,
) -> int:
    """One Douglas-Rachford update in place. Return how many entries moved by more than `tol`."""
    moved, direction, limit = 0, np.float32(sign), np.float32(tol)
    for i in range(len(state)):
        diagonal = state[i, i] + step[i, i] + 1 if square else 0
        for j in range(state.shape[1]):
            new = direction * step[i, j] + min(max(state[i, j], -threshold), threshold)
            moved += abs(new - state[i, j]) > limit and not (square and i == j)
            state[i, j] = new
            dual = min(max(new, -threshold), threshold)
            reflected[i, j] = new - dual - dual
        if square:  # the diagonal of C is held at zero, not shrunk
            state[i, i], reflected[i, i] = diagonal, -diagonal - 1
    return moved
