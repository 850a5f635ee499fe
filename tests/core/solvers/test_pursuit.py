import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import ElasticNet, orthogonal_mp

from samples import subspaces
from ssctv_cli.core.rows import unit_rows
from ssctv_cli.core.solvers.pursuit import elastic_net, matching_pursuit


def points(noise=0.1, seed=0):
    X = unit_rows(subspaces((12, 12, 12), 3, 15, noise, seed)[0])
    return X, (X @ X.T).astype(np.float32)


@pytest.mark.parametrize("n_atoms", [1, 6])
def test_matching_pursuit_is_scikit_learns(n_atoms):
    X, gram = points()
    for i, row in enumerate(matching_pursuit(gram, n_atoms)):
        expected = orthogonal_mp(np.delete(X, i, axis=0).T, X[i], n_nonzero_coefs=n_atoms)
        np.testing.assert_allclose(row, np.insert(expected, i, 0), atol=1e-3)


def test_matching_pursuit_fits_exact_data_however_many_atoms_it_may_take():
    X, gram = points(noise=0)
    np.testing.assert_allclose(matching_pursuit(gram, 999) @ X, X, atol=1e-3)


def test_elastic_net_is_scikit_learns():
    X, gram = points()
    C = elastic_net(gram, 30.0, 0.8)
    for i in (0, 17, 35):
        others = np.delete(X, i, axis=0)
        gamma = 30 * 0.8 / np.abs(others @ X[i]).max()
        net = ElasticNet(
            1 / gamma / 15, l1_ratio=0.8, fit_intercept=False, tol=1e-10, max_iter=10**5
        )
        np.testing.assert_allclose(C[i], np.insert(net.fit(others.T, X[i]).coef_, i, 0), atol=1e-3)


@settings(max_examples=30, deadline=None)
@given(st.floats(1.1, 1e3), st.floats(0.01, 1), st.sampled_from([0, 0.1]), st.integers(0, 9))
def test_elastic_net_meets_its_optimality_conditions(alpha, ratio, noise, seed):
    X, gram = points(noise, seed)
    C, others = elastic_net(gram, alpha, ratio), ~np.eye(len(X), dtype=bool)
    gamma = alpha * ratio / np.abs(gram * others).max(axis=1, keepdims=True)
    pull = (gamma * (X - C @ X) @ X.T - (1 - ratio) * C) / ratio
    assert not np.diag(C).any() and np.abs(pull[others]).max() < 1.01
    np.testing.assert_allclose(pull[C != 0], np.sign(C[C != 0]), atol=0.01)
