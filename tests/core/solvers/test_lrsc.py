import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize

from samples import subspaces
from ssctv_cli.core.solvers import lrsc

X = np.random.default_rng(0).normal(size=(5, 4)) * [2, 1, 0.3, 0.1]


def nuclear(C):
    return np.linalg.norm(C, "nuc")


def solution(A, tau):
    factor = lrsc.coefficient_factor(A, tau)
    return factor @ factor.T


def proximal_descent(A, tau, steps=20000):
    C, step = np.zeros((len(A), len(A))), 1 / (tau * np.linalg.norm(A, 2) ** 2)
    for _ in range(steps):
        u, s, vt = np.linalg.svd(C + step * tau * (A - C @ A) @ A.T)
        C = u * np.maximum(s - step, 0) @ vt
    return C


def test_relaxed_closed_form_against_proximal_descent():
    np.testing.assert_allclose(solution(X, 3.0), proximal_descent(X, 3.0), atol=1e-6)


def test_exact_closed_form_against_a_search_of_all_feasible_matrices():
    A = X[:4, :2]
    null, base = np.linalg.svd(A)[0][:, 2:].T, np.eye(4)  # every C with A = C A is I + M null

    def norm(M):
        values = np.linalg.svd(base + M.reshape(4, 2) @ null, compute_uv=False)
        return np.sqrt(values**2 + 1e-8).sum()  # smoothed, for BFGS

    best = minimize(norm, np.full(8, 0.3)).fun
    C = solution(A, None)
    np.testing.assert_allclose(C @ A, A, atol=1e-9)
    assert best - 1e-3 < nuclear(C) <= best + 1e-9


@given(st.floats(0.01, 5), st.floats(0.1, 300), st.floats(0.1, 300))
def test_polynomial_threshold_against_a_grid_search(value, alpha, tau):
    def cost(x):
        inner = np.where(tau * x**2 <= 1, tau * x**2 / 2, 1 - 1 / (2 * tau * x**2 + 1e-300))
        return alpha / 2 * (value - x) ** 2 + inner

    found = lrsc.polynomial_threshold(np.array([value]), alpha, tau)
    assert cost(found)[0] <= cost(np.linspace(0, 6, 60001)).min() + 1e-9


def test_noisy_relaxed_closed_form_against_alternating_descent():
    alpha, tau = 4.0, 3.0

    def objective(A, C):
        return nuclear(C) + tau / 2 * np.sum((A - C @ A) ** 2) + alpha / 2 * np.sum((X - A) ** 2)

    A = X
    for _ in range(15):
        C = proximal_descent(A, tau, 1500)
        A = np.linalg.solve(
            tau * (np.eye(5) - C).T @ (np.eye(5) - C) + alpha * np.eye(5), alpha * X
        )
    cleaned = lrsc.without_noise(X, alpha, tau)
    assert objective(cleaned, solution(cleaned, tau)) == pytest.approx(objective(A, C), abs=1e-4)


@pytest.mark.parametrize("alpha", [0.2, 1, 10, 500])
def test_noisy_exact_closed_form_against_every_rank(alpha):
    u, s, vt = np.linalg.svd(X, full_matrices=False)
    ranks = [u[:, :r] * s[:r] @ vt[:r] for r in range(5)]
    best = min(range(5), key=lambda r: r + alpha / 2 * np.sum((X - ranks[r]) ** 2))
    np.testing.assert_allclose(lrsc.without_noise(X, alpha, None), ranks[best], atol=1e-9)


def test_augmented_lagrangian_removes_outliers_and_fills_holes():
    rng, clean = np.random.default_rng(0), subspaces((40, 40), 2, 60)[0] / 10
    holes = rng.random(clean.shape) < 0.05
    dirty = np.where(
        holes, 0, clean + (rng.random(clean.shape) < 0.05) * rng.normal(size=clean.shape)
    )
    cleaned, _, converged = lrsc.without_outliers(dirty, holes, 0.04, None, 300, 1e-6)
    assert converged
    assert np.linalg.norm(cleaned - clean) < 0.01 * np.linalg.norm(clean)
