import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import approx_fprime, minimize

from ssctv_cli.core.rows import unit_rows
from ssctv_cli.core.solvers import tv
from ssctv_cli.core.solvers.ssctv import Settings, expression_gradient, shrink_step, solve_ssctv

F = np.float32


def difference_matrix(height, width):
    """(2, pixels, pixels): across, then down."""

    def along(size):
        return np.diff(np.eye(size), axis=0, append=np.eye(size)[-1:])

    return np.stack([np.kron(np.eye(height), along(width)), np.kron(along(height), np.eye(width))])


@given(st.integers(1, 7), st.integers(1, 7), st.integers(0, 99))
def test_differences_and_their_adjoint(height, width, seed):
    rng, D = np.random.default_rng(seed), difference_matrix(height, width)
    x = rng.normal(size=height * width).astype(F)
    field = (rng.normal(size=(2, len(x))) * D.any(axis=2)).astype(F)
    moved, dual = x[None].copy(), field[None].copy()
    everywhere = np.ones(moved.shape, bool)
    tv.descend(moved, everywhere, 0 * moved, dual, (height, width), 1e6, F([0, 0, 1]), 1)
    np.testing.assert_allclose(dual[0] - field, D @ x, atol=1e-5)
    np.testing.assert_allclose(x - moved[0], np.tensordot(2 * dual[0] - field, D), atol=1e-4)
    assert tv.total_variation(x.reshape(1, height, width)) == pytest.approx(
        np.hypot(*D @ x).sum(), rel=1e-5
    )


@given(st.floats(-2, 2), st.floats(-2, 2), st.floats(0.1, 1.5))
def test_both_shrinkages_against_a_grid_search(a, b, threshold):
    grid = np.linspace(-2, 2, 801)
    current, ahead = np.zeros((2, 2), F), np.full((2, 2), a, F)
    shrink_step(current, ahead, np.zeros((2, 2), F), F(0), F(threshold), F(0))
    best = grid[np.argmin(threshold * np.abs(grid) + (grid - a) ** 2 / 2)]
    assert current[0, 1] == pytest.approx(best, abs=0.01)

    plane, duals = F([[0, a, b, 0]]), np.zeros((1, 2, 4), F)
    tv.descend(plane, plane > 9, plane, duals, (2, 2), threshold, F([0, 0, 0]), 1)
    dual = duals[0, :, 0]
    u, v = np.meshgrid(grid, grid)
    at = np.argmin(threshold * np.hypot(u, v) + ((u - a) ** 2 + (v - b) ** 2) / 2)
    np.testing.assert_allclose([a, b] - dual.ravel(), [u.flat[at], v.flat[at]], atol=0.015)


@pytest.mark.parametrize("shape", [(4, 6), (9, 3)])
def test_gradient_against_finite_differences(shape):
    rng = np.random.default_rng(0)
    Y, C = rng.normal(size=shape), rng.normal(size=(shape[0], shape[0]))

    def objective(flat):
        return np.sum((flat.reshape(shape) - C @ flat.reshape(shape)) ** 2) / 2

    gradient = expression_gradient(C - np.eye(len(C)), Y)
    np.testing.assert_allclose(gradient.ravel(), approx_fprime(Y.ravel(), objective), atol=1e-4)


@pytest.fixture
def images():
    rng = np.random.default_rng(0)
    return unit_rows(rng.random((7, 20))), rng.random((7, 20)) < 0.3


def test_printed_rounds_follow_equations_6_to_9(images):
    (start, holes), D = images, difference_matrix(4, 5)
    beta, gamma, step, rounds = 10.0, 100.0, 2e-4, 25
    Y, C, E = start.copy(), np.zeros((7, 7)), np.zeros((7, 2, 20))
    for _ in range(rounds):
        DY = np.einsum("kpq,nq->nkp", D, Y)
        Z = DY + E / gamma
        length = np.linalg.norm(Z, axis=1, keepdims=True)
        W = Z * np.maximum(length - beta / gamma, 0) / np.maximum(length, 1e-12)
        E = E - gamma * (W - DY)
        rho = 300 / np.abs(Y @ Y.T - np.diag((Y * Y).sum(axis=1))).max(axis=1).min()
        rest = np.eye(7) - C
        slope = rho * rest.T @ rest @ Y + np.einsum("kpq,nkp->nq", D, E + gamma * (DY - W))
        Y = np.where(holes, Y - step * slope, Y)
        C = C + step * rho * (Y - C @ Y) @ Y.T
        C = np.sign(C) * np.maximum(np.abs(C) - step, 0) * (1 - np.eye(7))
    found = solve_ssctv(start, holes, (4, 5), Settings(beta, gamma, 300, rounds, step=step))
    np.testing.assert_allclose(found.filled, Y, atol=2e-5)
    np.testing.assert_allclose(found.coefficients, C, atol=2e-5)
    assert np.abs(Y - start).max() > 0.05


@pytest.mark.parametrize("shape", [(4, 5), None])
def test_calibrated_y_minimises_the_objective_for_its_c(images, shape):
    (start, holes), D = images, difference_matrix(4, 5)
    settings = Settings(0.3, 10, 20, 600, descent_time=2, tv_steps=8)
    found = solve_ssctv(start, holes, shape, settings)
    Y, rest = found.filled.astype(float), np.eye(7) - found.coefficients
    rho = 20 / np.abs(Y @ Y.T - np.diag((Y * Y).sum(axis=1))).max(axis=1).min()

    def objective(hidden):
        trial = start.copy()
        trial[holes] = hidden
        smooth_tv = np.sqrt(((D @ trial.T) ** 2).sum(axis=0) + 1e-9).sum()
        return rho / 2 * np.sum((rest @ trial) ** 2) + 0.3 * smooth_tv * bool(shape)

    best = minimize(objective, start[holes], method="L-BFGS-B", tol=1e-10)
    np.testing.assert_allclose(Y[holes], best.x, atol=3e-3)
    np.testing.assert_allclose(Y[~holes], start[~holes], atol=1e-7)
    assert np.abs(start[holes] - best.x).max() > 0.1


def test_momentum_ends_where_plain_descent_does_in_the_same_time(images):
    start, holes = images
    none = np.zeros_like(holes)
    fast = solve_ssctv(start, none, None, Settings(1, 1, 1e6, 40, descent_time=1)).coefficients
    C = np.zeros((7, 7))
    for _ in range(1000):
        C = (C + (start - C @ start) @ start.T / 1000) * (1 - np.eye(7))
    assert np.linalg.norm(fast - C) < 0.15 * np.linalg.norm(C)


def test_printed_rules_freeze_y_and_stop(images):
    start, holes = images
    rules = {"step": 2e-4, "target_tv": 0.97 * tv.total_variation(start.reshape(7, 4, 5)) / 7}
    early = solve_ssctv(start, holes, (4, 5), Settings(10, 100, 300, 30, **rules))
    late = solve_ssctv(start, holes, (4, 5), Settings(10, 100, 300, 5000, tol=2e-4, **rules))
    np.testing.assert_array_equal(early.filled, late.filled)
    assert late.converged and 30 < late.n_iter < 5000 and not early.converged
