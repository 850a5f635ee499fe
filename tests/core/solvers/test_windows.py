import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from ssctv_cli.core.repair.cells import cells, laid_out
from ssctv_cli.core.rows import unit_rows
from ssctv_cli.core.solvers import windows

F = np.float32
seeds = st.integers(0, 999)


@given(seeds, st.integers(1, 20), st.integers(1, 7), st.integers(1, 7))
def test_each_window_solves_its_weighted_ridge(seed, count, down, across):
    rng, mixing = np.random.default_rng(seed), windows.mixing((down, across))
    stack = rng.normal(size=(count + 1, 9, len(mixing))).astype(F)
    ridges = rng.uniform(0.1, 1, (count, len(mixing))).astype(F)
    w = rng.integers(down * across)
    rows = (stack * np.sqrt(mixing[:, w])).reshape(count + 1, -1).astype(float)
    donors, target = rows[:-1], rows[-1]
    misfits = 1 - np.abs(unit_rows(donors) @ target) / np.linalg.norm(target)
    penalties = (donors**2).sum() / count * ridges[:, w] * misfits**1.5
    expected = np.linalg.solve(donors @ donors.T + np.diag(penalties), donors @ target)
    found = windows.window_ridge(stack, mixing, ridges)[:, w]
    np.testing.assert_allclose(found, expected, atol=2e-3)


@given(seeds, st.integers(1, 11), st.integers(2, 11), st.integers(0, 4))
def test_a_shifted_donor_is_recognised_and_reproduced(seed, height, width, move):
    images = np.random.default_rng(seed).random((3, 2, height, width)).astype(F)
    step = [(0, 0), (0, -1), (0, 1), (-1, 0), (1, 0)][move]
    target = 2 * ndimage.shift(images[1], (0, *step), order=0, mode="nearest").reshape(1, -1)
    layout = cells((height, width), target.size)
    given = (
        target.take(layout.inner, axis=1) * layout.real,
        layout.real[None].astype(F),
        laid_out(images.reshape(3, -1), layout.bordered),
    )
    starts = len(layout.bordered) * np.arange(3)[None]
    cosines = windows.moved_cosines(*given, starts, layout.slots, layout.moves)[0]
    cosine = (unit_rows(target) @ unit_rows(images[:1].reshape(1, -1)).T).item()
    np.testing.assert_allclose([cosines[0, 0], cosines[1, move]], [cosine, 1], atol=1e-5)
    starts[0, 1] += layout.moves[move]
    fit = windows.fit_moved(*given, starts, layout.slots, np.ones((1, 3), F), layout.blending)
    np.testing.assert_allclose(fit.ravel()[layout.places], target[0], atol=0.02)
