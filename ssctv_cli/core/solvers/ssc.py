"""Sparse self-expression (Elhamifar and Vidal 2013), by ADMM.

    none:      min |C|_1                                 s.t. X = C X
    noise:     min |C|_1 + alpha / (2 mu) |X - C X|_F^2
    outliers:  min |C|_1 + |E|_1                         s.t. X = C X + g E

all with diag(C) = 0 and, if affine, rows of C that sum to 1. Here mu is the `coherence`, and
g = (largest l1 norm of a sample) / alpha. The fit can be limited to observed entries.

ADMM is written in its Douglas-Rachford form, which keeps one array a variable: shrink the state,
reflect it, take the quadratic step, and move the state by 1.5 times the difference. Each row of C
is a problem of its own, so converged rows leave the iteration.
"""

import numpy as np

from ssctv_cli.core.jit import kernel
from ssctv_cli.core.subspaces import left_singular
from ssctv_cli.core.types import Array, Expression, Single
from ssctv_cli.errors import InputError

_ROUNDING = np.finfo(np.float32).eps
_SETTLED = 0.1  # rows leave once this share of them has converged; sooner costs more in copying
_RELAXATION = np.float32(1.5)  # saves a third of the iterations; towards 2 the state oscillates


def coherence(gram: Array) -> float:
    """The least, over the samples, of the largest |inner product| with another sample.

    Samples that are orthogonal to all others up to rounding, such as black images, are left out.
    """
    products = np.abs(gram)
    np.fill_diagonal(products, 0)
    closest = products.max(axis=1)
    return float(closest[closest > _ROUNDING * closest.max()].min()) if closest.any() else 1.0


def solve_ssc(
    samples: Array,
    *,
    error: str,
    alpha: float,
    max_iter: int,
    tol: float,
    affine: bool = False,
    observed: Array | None = None,
) -> Expression:
    """A row has converged when no entry of its state moves by more than `tol`.

    The state holds the multipliers over alpha, so above alpha = 20 the bound shrinks with them.
    """
    tol *= min(20 / alpha, 1)
    n, threshold = len(samples), np.float32(1 / alpha)
    has_errors = error == "outliers" or observed is not None
    if error == "outliers":
        ridge = (np.abs(samples).sum(axis=1, dtype=float).max() / alpha) ** 2
    else:
        ridge = coherence(samples @ samples.T) if has_errors or error == "noise" else 0
    data = samples - samples.mean(axis=0, dtype=float) if affine else samples
    factors = _smoother(data, ridge, affine)

    # `reflected` and `step` hold C - I, which saves forming X - C X.
    state, reflected = np.zeros((n, n), np.float32), -np.eye(n, dtype=np.float32)
    if has_errors:  # E is a variable, tied to C by (C - I) X / sqrt(ridge) + E = 0
        scaled = (data / np.sqrt(ridge)).astype(np.float32)
        pull = np.ascontiguousarray(scaled.T - np.linalg.multi_dot([scaled.T, *factors]))
        errors, errors_reflected = np.zeros_like(scaled), np.zeros_like(scaled)
        # E's proximal step removes gate * clip(E, bound): nothing in a hole.
        seen = np.ones((1, data.shape[1])) if observed is None else observed
        gate = (seen * (0.5 if error == "noise" else 1)).astype(np.float32)
        bound = threshold if error == "outliers" else np.float32(1e30)
    rows, final = np.arange(n), np.empty_like(state)
    for n_iter in range(1, max_iter + 1):  # noqa: B007
        step = reflected - np.linalg.multi_dot([reflected, *factors])
        moved = np.zeros(len(rows), bool)
        if has_errors:
            step -= errors_reflected @ pull
            _advance_errors(errors, errors_reflected, step @ scaled, gate, rows, bound, tol, moved)
        _advance_coefficients(state, reflected, step, rows, threshold, tol, moved)
        if not moved.any():
            break
        if moved.mean() < 1 - _SETTLED:
            final[rows[~moved]] = state[~moved]
            rows, state, reflected = rows[moved], state[moved], reflected[moved]
            if has_errors:
                errors, errors_reflected = errors[moved], errors_reflected[moved]
    final[rows] = state
    coefficients = final - np.clip(final, -threshold, threshold)
    np.fill_diagonal(coefficients, 0)
    return Expression(coefficients, samples, n_iter, converged=not moved.any())


def _smoother(data: Array, ridge: float, affine: bool) -> list[Array]:
    """The factors of H = X X' (X X' + ridge I)^+. The quadratic step takes V to V - V H."""
    n = len(data)
    vectors, values = left_singular(data)
    if not ridge and len(values) + affine >= n:
        raise InputError("no sample is an exact combination of the others; use error='noise'")
    root = vectors * values / np.sqrt(values**2 + ridge)
    if affine:  # the data is centred, so the sum constraint is one more orthogonal direction
        root = np.column_stack([root, np.full(n, n**-0.5)])
    factors = [root, root.T] if 2 * root.shape[1] < n else [root @ root.T]
    return [np.ascontiguousarray(factor, dtype=np.float32) for factor in factors]


@kernel
def _advance_coefficients(
    state: Array,
    reflected: Array,
    step: Array,
    rows: Array,
    threshold: Single,
    tol: float,
    moved: Array,
) -> None:
    """Move `state` towards clip(state) + step, and reflect it: state - 2 clip(state).

    Row i is sample `rows[i]`. It has `moved` if any entry was further than `tol` from its goal.
    """
    limit = np.float32(tol)
    for i in range(len(state)):
        own = rows[i]
        drift = step[i, own] + 1  # the diagonal of C is held at zero, not shrunk
        diagonal, state[i, own], step[i, own] = state[i, own] + _RELAXATION * drift, 0, 0
        has_moved = abs(drift) > limit
        for j in range(state.shape[1]):
            move = min(max(state[i, j], -threshold), threshold) + step[i, j] - state[i, j]
            has_moved |= abs(move) > limit
            new = state[i, j] + _RELAXATION * move
            dual = min(max(new, -threshold), threshold)
            state[i, j], reflected[i, j] = new, new - dual - dual
        state[i, own], reflected[i, own] = diagonal, -diagonal - 1
        moved[i] |= has_moved


@kernel
def _advance_errors(
    state: Array,
    reflected: Array,
    misfit: Array,
    gate: Array,
    rows: Array,
    bound: Single,
    tol: float,
    moved: Array,
) -> None:
    """The same for E, whose step is -`misfit`."""
    limit = np.float32(tol)
    for i in range(len(state)):
        open_, has_moved = gate[rows[i] % len(gate)], False
        for j in range(state.shape[1]):
            move = open_[j] * min(max(state[i, j], -bound), bound) - misfit[i, j] - state[i, j]
            has_moved |= abs(move) > limit
            new = state[i, j] + _RELAXATION * move
            dual = open_[j] * min(max(new, -bound), bound)
            state[i, j], reflected[i, j] = new, new - dual - dual
        moved[i] |= has_moved
