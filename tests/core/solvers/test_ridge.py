import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import Ridge

from ssctv_cli.core.solvers import ridge

F = np.float32


@given(st.integers(0, 999), st.integers(1, 70))
def test_local_ridge_is_scikit_learns_ridge(seed, count):
    rng = np.random.default_rng(seed)
    atoms = rng.normal(size=(100, 70)).astype(F)
    targets = np.where(rng.random((3, 70)) < 0.3, np.nan, rng.normal(size=(3, 70))).astype(F)
    columns = rng.integers(100, size=(3, count), dtype=np.int32)
    found = ridge.local_ridge(targets, atoms, columns, np.full((3, count), 2, F))
    seen, chosen = ~np.isnan(targets[2]), atoms[columns[2]]
    expected = Ridge(2, fit_intercept=False).fit(chosen[:, seen].T, targets[2, seen]).coef_
    np.testing.assert_allclose(found[2], expected, atol=2e-4)
    combined = ridge.combine(atoms, columns, found)
    np.testing.assert_allclose(combined[2], found[2] @ chosen, atol=1e-4)
