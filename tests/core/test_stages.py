from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage, sparse
from skimage.metrics import peak_signal_noise_ratio
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from sklearn.linear_model import Ridge

from samples import subspaces
from ssctv_cli.core import graph, ridge
from ssctv_cli.core.eigen import leading_eigenpairs
from ssctv_cli.core.fill import unit_rows
from ssctv_cli.core.inpaint import blend
from ssctv_cli.core.kmeans import kmeans
from ssctv_cli.core.metrics import clustering_error, psnr
from ssctv_cli.core.neighbours import nearest
from ssctv_cli.core.pyramid import shrink
from ssctv_cli.core.spectral import cut_graph
from ssctv_cli.core.subspaces import subspace_basis
from ssctv_cli.core.views import blur

F = np.float32
seeds = st.integers(0, 999)


@given(seeds, st.integers(1, 4))
def test_clustering_error_is_the_best_over_all_matchings(seed, k):
    truth, labels = np.random.default_rng(seed).integers([[4], [k]], size=(2, 17))
    best = min(np.mean(np.array(p)[labels] != truth) for p in permutations(range(4)))
    assert clustering_error(truth, labels) == pytest.approx(100 * best)


def test_psnr_is_scikit_images_on_the_holes():
    a, b, c = np.random.default_rng(0).random((3, 50))
    assert psnr(a, b, c < 0.3, 1) == pytest.approx(peak_signal_noise_ratio(a[c < 0.3], b[c < 0.3]))


def test_graph_rules_on_a_worked_example():
    C = np.array([[0, -4, 2, 1], [1, 0, 0, 0], [0, 3, 0, 9], [0, 0, 0, 0.0]])
    two = np.array([[0, 1, 0.5, 0], [1, 0, 0, 0], [0, 1 / 3, 0, 1], [0, 0, 0, 0]])
    np.testing.assert_allclose(graph.strongest_links(C, 2).toarray(), two + two.T)
    two[2, 1] = 0  # 9 of 12 is already over 70%
    np.testing.assert_allclose(graph.heaviest_links(C, 0.7).toarray(), two + two.T)


def rings(sizes):
    loops = [np.roll(np.eye(n), 1, axis=1) + np.roll(np.eye(n), 2, axis=1) for n in sizes]
    links = sparse.csr_array(sparse.block_diag(loops))
    links.eliminate_zeros()
    return links + links.T, np.repeat(np.arange(len(sizes)), sizes)


@pytest.mark.parametrize("sizes", [[200], [60] * 5, [150, 20, 20, 70], [9] * 30])
def test_eigenpairs_are_lapacks_even_when_repeated(sizes):
    W = rings(sizes)[0]
    normalised = W.toarray() / 4
    values, vectors = leading_eigenpairs(W, 8)
    np.testing.assert_allclose(values, np.linalg.eigvalsh(normalised)[::-1][:8], atol=1e-5)
    np.testing.assert_allclose(normalised @ vectors, vectors * values, atol=2e-4)
    np.testing.assert_allclose(vectors.T @ vectors, np.eye(8), atol=1e-4)


def test_components_are_the_clusters_and_extra_ones_join_their_nearest():
    W, part = rings([50, 8, 30, 6])
    features = np.array([[1, 0], [0.1, 1], [0, 1], [1, 0.1]])[part]
    assert clustering_error(part, cut_graph(W, 4, features, 0).labels) == 0
    assert clustering_error(np.array([0, 1, 1, 0])[part], cut_graph(W, 2, features, 0).labels) == 0


def test_kmeans_matches_scikit_learn():
    points = make_blobs(400, 6, centers=12, cluster_std=1.5, random_state=0)[0]
    theirs = KMeans(12, n_init=20, random_state=0).fit(points).labels_
    assert clustering_error(theirs, kmeans(points, 12, seed=0)) < 1


@given(seeds, st.integers(2, 200), st.booleans())
def test_nearest_against_brute_force(seed, n, mirrored):
    rng = np.random.default_rng(seed)
    atoms = unit_rows(rng.normal(size=(n, 24)).astype(F))
    queries = np.where(rng.random(atoms.shape) < 0.2, np.nan, atoms)
    columns, cosines = nearest(queries, atoms, atoms, 7, same=True, mirrored=mirrored)
    for i in (0, n - 1):
        seen = ~np.isnan(queries[i])
        every = unit_rows(atoms[:, seen]) @ unit_rows(atoms[:, seen])[i]
        every = np.abs(every) if mirrored else every
        np.testing.assert_allclose(cosines[i], np.sort(np.delete(every, i))[::-1][:7], atol=1e-5)
        np.testing.assert_allclose(every[columns[i]], cosines[i], atol=1e-5)


def test_the_narrowed_search_finds_most_true_neighbours():
    atoms = unit_rows(make_blobs(12000, 40, centers=30, cluster_std=4, random_state=0)[0]).astype(F)
    columns, _ = nearest(atoms, atoms, atoms, 10, same=True, mirrored=False)
    true = np.argsort(-atoms[:200] @ atoms.T, axis=1)[:, 1:11]
    assert np.mean([np.isin(true[i], columns[i]) for i in range(200)]) > 0.95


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


def test_blend_solves_the_screened_poisson_equation():
    rng = np.random.default_rng(0)
    image, prediction = rng.random((2, 20, 20)).astype(F)
    holes = np.zeros((20, 20), bool)
    holes[:4, :5] = holes[8:13, 15:] = True
    filled = blend(np.where(holes, np.nan, image)[None], prediction[None].copy(), (20, 20))[0]
    error = filled - prediction
    assert np.abs(error / 2**2 - ndimage.laplace(error, mode="nearest"))[holes].max() < 0.05
    np.testing.assert_array_equal(filled[~holes], image[~holes])


def test_blur_is_scipys_away_from_the_border():
    image = np.random.default_rng(0).random((30, 24)).astype(F)
    np.testing.assert_allclose(
        blur(image, 1.2)[6:-6, 6:-6], ndimage.gaussian_filter(image, 1.2)[6:-6, 6:-6], atol=1e-4
    )


def test_shrinking_averages_the_observed_pixels():
    planes = np.array([[[1, 3, np.nan, np.nan], [np.nan, 8, np.nan, 5]]], F)
    np.testing.assert_array_equal(shrink(planes, (1, 2)), [[[4, np.nan]]])


@pytest.mark.parametrize("noise", [0, 0.05])
@pytest.mark.parametrize("dim", [1, 4])
def test_subspace_dimension(dim, noise):
    assert subspace_basis(subspaces((60,), dim, noise=noise)[0]).shape == (dim, 30)
