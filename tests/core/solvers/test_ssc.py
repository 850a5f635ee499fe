import numpy as np
import pytest
from scipy.optimize import linprog
from sklearn.linear_model import Lasso

from samples import subspaces
from ssctv_cli.core.rows import unit_rows
from ssctv_cli.core.solvers.ssc import solve_ssc

TIGHT = {"max_iter": 20000, "tol": 1e-6}


def points(ambient):
    return unit_rows(subspaces((8, 8, 8), 2, ambient, noise=0.1)[0]).astype(np.float32)


def least_coherence(X):
    return min(max(abs(x @ y) for j, y in enumerate(X) if j != i) for i, x in enumerate(X))


@pytest.mark.parametrize("ambient", [8, 40])  # the thin factors, and the square one
@pytest.mark.parametrize("share_seen", [None, 0.7])
def test_noise_form_is_scikit_learns_lasso(ambient, share_seen):
    X = points(ambient)
    seen = np.random.default_rng(0).random(X.shape) < (share_seen or 1)
    observed = seen if share_seen else None
    C = solve_ssc(X, error="noise", alpha=10, observed=observed, **TIGHT).coefficients
    for i in (0, 9, 23):
        others = np.delete(X, i, axis=0)[:, seen[i]].astype(float)
        penalty = least_coherence(X) / 10 / seen[i].sum()
        lasso = Lasso(penalty, fit_intercept=False, tol=1e-12, max_iter=10**6)
        expected = np.insert(lasso.fit(others.T, X[i, seen[i]]).coef_, i, 0)
        np.testing.assert_allclose(C[i], expected, atol=2e-3)


@pytest.mark.parametrize("affine", [False, True])
@pytest.mark.parametrize("error", ["none", "outliers"])
def test_l1_forms_reach_the_linear_programs_optimum(error, affine):
    X = points(6)
    g = np.abs(X).sum(axis=1).max() / 5
    C = solve_ssc(X, error=error, alpha=5, affine=affine, **TIGHT).coefficients
    for i in (0, 12):
        atoms = np.vstack([np.delete(X, i, axis=0), g * np.eye(6)[: 6 * (error == "outliers")]])
        sums = (np.arange(len(atoms)) < len(X) - 1)[None][: int(affine)]
        A, b = np.vstack([atoms.T, sums]), np.r_[X[i], np.ones(int(affine))]
        best = linprog(np.ones(2 * len(atoms)), A_eq=np.hstack([A, -A]), b_eq=b).fun
        misfit = np.abs(X[i] - C[i] @ X).sum()
        assert np.abs(C[i]).sum() + misfit / g == pytest.approx(best, rel=3e-3)
        assert error == "outliers" or misfit < 1e-3
        assert not affine or C[i].sum() == pytest.approx(1, abs=1e-3)


def test_affine_noise_form_meets_its_optimality_conditions():
    X = points(10)
    C = solve_ssc(X, error="noise", alpha=10, affine=True, **TIGHT).coefficients
    slopes = 10 / least_coherence(X) * (X - C @ X) @ X.T
    for i, (c, slope) in enumerate(zip(C, slopes, strict=True)):
        multiplier = (slope - np.sign(c))[np.abs(c) > 1e-4]
        assert np.ptp(multiplier) < 5e-3
        assert np.abs(np.delete(slope, i) - multiplier.mean()).max() < 1.005
    np.testing.assert_allclose(C.sum(axis=1), 1, atol=1e-3)


def test_each_iterate_is_that_of_plain_admm_on_the_large_system():
    X, alpha = points(12).astype(float), 20
    n, d = X.shape
    atoms = np.vstack([X, np.abs(X).sum(axis=1).max() / alpha * np.eye(d)])
    sparse, dual = np.zeros((n, n + d)), np.zeros((n, n + d))
    for _ in range(15):
        free = sparse - dual
        free += (X - free @ atoms) @ np.linalg.pinv(atoms)
        free = 1.5 * free - 0.5 * sparse  # over-relaxed
        sparse = np.sign(free + dual) * np.maximum(np.abs(free + dual) - 1 / alpha, 0)
        np.fill_diagonal(sparse, 0)
        dual += free - sparse
    fast = solve_ssc(X.astype(np.float32), error="outliers", alpha=alpha, max_iter=15, tol=0)
    np.testing.assert_allclose(fast.coefficients, sparse[:, :n], atol=1e-4)
    assert not fast.converged


def test_rows_do_not_leave_early_when_alpha_is_large():
    X, settings = points(12).astype(np.float32), {"error": "noise", "alpha": 800, "max_iter": 400}
    left, kept = (solve_ssc(X, tol=tol, **settings).coefficients for tol in (2e-4, 0))
    np.testing.assert_allclose(left, kept, atol=2e-3)
