import numpy as np
import pytest
from scipy import sparse

from ssctv_cli.core.graphs.spectral import cut_graph, leading_eigenpairs
from ssctv_cli.core.metrics import clustering_error


def rings(sizes):
    loops = [np.roll(np.eye(n), 1, axis=1) + np.roll(np.eye(n), 2, axis=1) for n in sizes]
    links = sparse.csr_array(sparse.block_diag(loops))
    links.eliminate_zeros()
    return links + links.T, np.repeat(np.arange(len(sizes)), sizes)


@pytest.mark.parametrize("sizes", [[200], [60] * 5, [150, 20, 20, 70], [9] * 30])
@pytest.mark.parametrize("max_dense", [0, 1000])
def test_eigenpairs_are_lapacks_even_when_repeated(monkeypatch, sizes, max_dense):
    monkeypatch.setattr("ssctv_cli.core.graphs.spectral._MAX_DENSE", max_dense)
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
