from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage.metrics import peak_signal_noise_ratio

from ssctv_cli.core.metrics import clustering_error, psnr

seeds = st.integers(0, 999)


@given(seeds, st.integers(1, 4))
def test_clustering_error_is_the_best_over_all_matchings(seed, k):
    truth, labels = np.random.default_rng(seed).integers([[4], [k]], size=(2, 17))
    best = min(np.mean(np.array(p)[labels] != truth) for p in permutations(range(4)))
    assert clustering_error(truth, labels) == pytest.approx(100 * best)


def test_psnr_is_scikit_images_on_the_holes():
    a, b, c = np.random.default_rng(0).random((3, 50))
    assert psnr(a, b, c < 0.3, 1) == pytest.approx(peak_signal_noise_ratio(a[c < 0.3], b[c < 0.3]))
