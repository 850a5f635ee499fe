import numpy as np
import pytest
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs

from ssctv_cli.core.graphs.eigen import leading_eigenpairs
from ssctv_cli.core.graphs.kmeans import kmeans
from ssctv_cli.core.graphs.spectral import cut_graph
from ssctv_cli.core.metrics import clustering_error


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


def test_an_iteration_that_stalls_still_gives_the_eigenvalues(monkeypatch):
    monkeypatch.setattr("ssctv_cli.core.graphs.eigen._MAX_ROUNDS", 1)
    W = rings([400])[0]
    expected = np.linalg.eigvalsh(W.toarray() / 4)[::-1][:5]
    np.testing.assert_allclose(leading_eigenpairs(W, 5)[0], expected, atol=1e-9)
