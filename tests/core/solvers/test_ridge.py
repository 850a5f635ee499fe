import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from sklearn.linear_model import Ridge

from ssctv_cli.core.lengths import unit_rows
from ssctv_cli.core.solvers import ridge

F = np.float32
seeds = st.integers(0, 999)


@given(seeds, st.integers(1, 70))
def test_local_ridge_with_shifts_is_scikit_learns_ridge(seed, count):
    rng = np.random.default_rng(seed)
    images = rng.normal(size=(20, 2, 5, 7)).astype(F)
    moves = [(0, 0), (0, -1), (0, 1), (-1, 0), (1, 0)]
    pool = np.vstack([ndimage.shift(images, (0, 0, *m), order=0, mode="nearest") for m in moves])
    atoms, pool = images.reshape(20, -1), pool.reshape(100, -1)
    targets = np.where(rng.random((3, 70)) < 0.3, np.nan, rng.normal(size=(3, 70))).astype(F)
    columns = rng.integers(100, size=(3, count), dtype=np.int32)
    penalties = np.full((2, 3, count), 2, F)
    found = ridge.local_ridge(targets, atoms, columns, penalties, (5, 7))[1]
    seen, chosen = ~np.isnan(targets[2]), pool[columns[2]]
    expected = Ridge(2, fit_intercept=False).fit(chosen[:, seen].T, targets[2, seen]).coef_
    np.testing.assert_allclose(found[2], expected, atol=2e-4)
    np.testing.assert_allclose(
        ridge.combine(atoms, columns, found, (5, 7))[2], found[2] @ chosen, atol=1e-4
    )
    cosines = unit_rows(chosen[:, seen]) @ unit_rows(targets[2:, seen])[0]
    np.testing.assert_allclose(
        ridge.observed_cosines(targets, atoms, columns, (5, 7))[2], cosines, atol=1e-5
    )
