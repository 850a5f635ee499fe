import numpy as np
import pytest
from sklearn import cluster
from sklearn.base import clone
from sklearn.linear_model import Ridge

from samples import balls, subspaces, with_holes
from ssctv_cli.core.metrics import clustering_error
from ssctv_cli.core.rows import unit_rows
from ssctv_cli.errors import InputError
from ssctv_cli.estimators.fills import fill_holes
from ssctv_cli.estimators.registry import make_method

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
RIVALS = ["ssc-omp", "ensc", "lsr", "tsc", "spectral", "kmeans", "rpca"]
POINTS, TRUTH = subspaces(noise=0.05)
DAMAGED = with_holes(*balls()[:2])


def fit(name, X, k=3, **settings):
    return clone(make_method(name, k, 0, **settings)).fit(X)


@pytest.mark.parametrize("name", ["ssc-omp", "ensc", "lsr", "tsc", "rpca"])
def test_independent_subspaces_are_found(name):
    points, truth = subspaces(dim=5, ambient=40, noise=0.01)
    assert clustering_error(truth, fit(name, points).labels_) == 0


@pytest.mark.parametrize("name", RIVALS)
def test_smallest_inputs_and_an_estimated_count(name):
    assert list(fit(name, DAMAGED[[0, 30]], 2, n_links=99).labels_) == [0, 1]
    model = fit(name, DAMAGED, None)
    assert np.isfinite(model.restored_).all() and model.n_clusters_scores_


@pytest.mark.parametrize("name", ["ssc", "tsc"])
def test_a_method_restores_with_the_fill_it_is_given(name):
    restored = fit(name, DAMAGED, fill="knn").restored_
    np.testing.assert_allclose(restored, fill_holes(DAMAGED, "knn"), atol=1e-3)


def test_lsr_is_a_ridge_regression_on_the_others():
    X, C = unit_rows(POINTS), fit("lsr", POINTS, ridge=0.3).representation_matrix_
    ridge = Ridge(0.3, fit_intercept=False).fit(np.delete(X, 7, axis=0).T, X[7])
    np.testing.assert_allclose(C[7], np.insert(ridge.coef_, 7, 0), atol=1e-5)


def test_tsc_links_the_least_angles():
    X, expected = unit_rows(POINTS), np.zeros((90, 90))
    for i, x in enumerate(X):
        for j in sorted(set(range(90)) - {i}, key=lambda j: -abs(x @ X[j]))[:4]:
            expected[i, j] = np.exp(-2 * np.arccos(abs(x @ X[j])))
    graph = fit("tsc", POINTS, n_links=4).affinity_matrix_
    np.testing.assert_allclose(graph.toarray(), expected + expected.T, atol=1e-4)


def test_spectral_follows_rings_and_kmeans_cuts_through_them():
    turn = np.linspace(0, 2 * np.pi, 60, endpoint=False)
    rings = np.vstack([r * np.c_[1.5 * np.cos(turn), np.sin(turn)] for r in (1, 2.5)])
    rings[:, 0] += 0.3 * rings[:, 1] ** 2
    by_graph, by_means = fit("spectral", rings, 2, n_links=4), fit("kmeans", rings, 2)
    linked = cluster.DBSCAN(0.6, min_samples=2).fit_predict(rings)
    assert clustering_error(linked, by_graph.labels_) == 0
    means = cluster.KMeans(2, n_init=50, random_state=0).fit_predict(rings)
    assert clustering_error(means, by_means.labels_) < 3 < clustering_error(means, linked)


def test_robust_pca_recovers_a_low_rank_matrix_exactly():
    rng, clean = np.random.default_rng(0), 10 * unit_rows(subspaces((40, 40, 40), 2, 100)[0])
    spoilt = np.where(rng.random(clean.shape) < 0.05, rng.uniform(-9, 9, clean.shape), clean)
    spoilt[rng.random(clean.shape) < 0.05] = np.nan
    cleaned = fit("rpca", spoilt, tol=1e-5).cleaned_
    assert np.linalg.norm(cleaned - clean) < 1e-4 * np.linalg.norm(clean)


@pytest.mark.parametrize(
    ("name", "key", "value"),
    [("ensc", "alpha", 1), ("lsr", "ridge", 0), ("tsc", "n_links", 0), ("kmeans", "fill", "nn")],
)
def test_bad_parameters_are_refused_by_name(name, key, value):
    with pytest.raises(InputError, match=key):
        fit(name, POINTS, **{key: value})


def test_a_function_is_a_method(tmp_path, monkeypatch):
    (tmp_path / "plain_method.py").write_text(
        "def cycle(X, k, seed=0, step=1):\n"
        "    return [(seed + i * step) % k for i in range(len(X))], -X\n"
        "def lone(X):\n"
        "    return X\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    model = make_method("plain_method:cycle", 3, 1, step=2).fit(np.ones((4, 2)))
    assert model.labels_ == [1, 0, 2, 1] and (model.restored_ == -1).all()
    with pytest.raises(InputError, match="did you mean 'step'"):
        make_method("plain_method:cycle", 3, 0, steps=2)
    with pytest.raises(InputError, match="must take"):
        make_method("plain_method:lone", 3, 0)
