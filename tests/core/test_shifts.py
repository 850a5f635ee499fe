import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import correlate2d

from ssctv_cli.core.shifts import best_shifts


@given(st.integers(1, 9), st.integers(1, 9), st.floats(0, 0.99), st.integers(0, 999))
def test_the_best_shift_is_the_peak_of_scipys_correlation(height, width, share, seed):
    images = np.random.default_rng(seed).normal(size=(5, height, width)).astype(np.float32)
    down, across = int(share * height), int(share * width)
    scores, shifts = best_shifts(images[:2], images[2:], (down, across))
    for i, j in np.ndindex(2, 3):
        full = correlate2d(images[i], images[2 + j])
        near = full[height - 1 - down : height + down, width - 1 - across : width + across]
        np.testing.assert_allclose(scores[i, j], near.max(), atol=1e-4)
        np.testing.assert_allclose(near[*shifts[i, j] + (down, across)], near.max(), atol=1e-4)
