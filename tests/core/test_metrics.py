from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import block_diag, csr_array
from skimage.metrics import peak_signal_noise_ratio, structural_similarity

from ssctv_cli.core.metrics import (
    CLUSTERING_SCORES,
    clustering_error,
    completion_error,
    connectivity,
    psnr,
    ssim,
    subspace_error,
)

seeds = st.integers(0, 999)


@given(seeds, st.integers(1, 4))
def test_clustering_error_is_the_best_over_all_matchings(seed, k):
    truth, labels = np.random.default_rng(seed).integers([[4], [k]], size=(2, 17))
    best = min(np.mean(np.array(p)[labels] != truth) for p in permutations(range(4)))
    assert clustering_error(truth, labels) == pytest.approx(100 * best)


def test_psnr_is_scikit_images_on_the_holes():
    a, b, c = np.random.default_rng(0).random((3, 50))
    assert psnr(a, b, c < 0.3, 1) == pytest.approx(peak_signal_noise_ratio(a[c < 0.3], b[c < 0.3]))


def test_psnr_skips_what_the_original_lacks_but_no_unfilled_hole():
    holes, gap = np.ones(2, bool), np.array([0.5, np.nan])
    assert psnr(gap, np.array([0.6, 9]), holes, 1) == pytest.approx(20)
    assert np.isnan(psnr(np.array([0.501, 1]), gap, holes, 1))


@pytest.mark.parametrize("shape", [(3, 7, 12), (2, 11, 9, 3)])
@pytest.mark.parametrize("offset", [0, 30_000])
def test_ssim_is_scikit_images(shape, offset):
    rng = np.random.default_rng(0)
    a = offset + 255 * rng.random(shape)
    b, axis = a + rng.normal(9, 40, shape), -1 if len(shape) == 4 else None
    each = [
        structural_similarity(x, y, data_range=255, channel_axis=axis)
        for x, y in zip(a, b, strict=True)
    ]
    assert ssim(a, b, np.ones(shape[:3], bool), 255) == pytest.approx(np.mean(each), abs=1e-5)


@pytest.mark.parametrize("score", CLUSTERING_SCORES, ids=lambda score: score.name)
def test_each_score_knows_its_direction(score):
    truth = np.arange(12) // 4
    right, wrong = score.compute(truth, 2 - truth), score.compute(truth, np.arange(12) % 3)
    assert (right > wrong) == score.higher_is_better


@pytest.mark.parametrize("form", [np.array, csr_array])
def test_subspace_error_by_hand(form):
    C = form(np.array([[0, 3, -1, 0], [1, 0, 0, 0], [0, 0, 0, 0], [1, 0, -1, 0]], float))
    assert subspace_error(np.array([7, 7, 2, 2]), C) == pytest.approx((25 + 0 + 100 + 50) / 4)


@pytest.mark.parametrize("n", [12, 320])
def test_connectivity_is_that_of_the_weakest_class(n):
    ring, truth = np.roll(np.eye(n), 1, axis=1), np.repeat([0, 1], [n, 5])
    C = block_diag([-ring, np.ones((5, 5))]).toarray()
    C[0, -1] = 9  # a link between classes does not count
    assert connectivity(truth, C) == pytest.approx(1 - np.cos(2 * np.pi / n), rel=1e-4)
    C[0, 1] = C[5, 6] = 0
    assert connectivity(truth, csr_array(C)) == 0


def test_completion_error_is_relative_and_only_over_known_holes():
    original, missing = np.array([[3, 4, np.nan, 9]]), np.array([[True, True, True, False]])
    assert completion_error(original, np.array([[3, 3, 5, 0]]), missing) == pytest.approx(0.2)
