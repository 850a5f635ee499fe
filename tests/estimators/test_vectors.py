"""AutoSSC and SubspaceImputer on unions of subspaces, and on tables."""

import numpy as np
import pytest
from scipy.linalg import subspace_angles
from sklearn.cluster import KMeans
from sklearn.datasets import load_digits, load_wine, make_blobs
from sklearn.impute import KNNImputer
from sklearn.preprocessing import scale

from ssctv_cli import AutoSSC, SubspaceImputer
from ssctv_cli.core.metrics import clustering_error
from ssctv_cli.datasets.unions import Union


def punched(values, share):
    return np.where(np.random.default_rng(1).random(values.shape) < share, np.nan, values)


def relative_error(clean, damaged, restored):
    holes = np.isnan(damaged)
    return np.linalg.norm((restored - clean)[holes]) / np.linalg.norm(clean[holes])


def flats(dims, sizes, *, affine=False):
    rng, labels = np.random.default_rng(0), np.repeat(np.arange(len(dims)), sizes)
    points = [
        rng.normal(size=(n, d)) @ rng.normal(size=(d, 30)) + affine * rng.normal(size=30)
        for d, n in zip(dims, sizes, strict=True)
    ]
    return np.concatenate(points), labels


@pytest.mark.parametrize("count", [5, None])
@pytest.mark.parametrize("union", [Union(), Union(angle=10), Union(shared=3)], ids=str)
def test_a_union_is_solved_exactly(union, count):
    clean, _, truth = union.draw(5, np.random.default_rng(0))
    damaged = punched(clean, 0.5)
    model = AutoSSC(count).fit(damaged)
    assert clustering_error(truth, model.labels_) == 0
    assert list(model.subspace_dims_) == [5] * 5
    assert relative_error(clean, damaged, model.restored_) < 1e-3


@pytest.mark.parametrize(
    ("dims", "sizes", "affine"),
    [
        ([1, 1, 1], [30] * 3, False),
        ([2, 4, 7], [25, 50, 90], False),
        ([3, 3, 3], [40] * 3, True),
        ([11], [120], False),
    ],
)
def test_each_basis_spans_its_cluster(dims, sizes, affine):
    clean, truth = flats(dims, sizes, affine=affine)
    model = AutoSSC().fit(punched(clean, 0.3))
    np.testing.assert_array_equal(model.labels_, truth)
    assert list(model.subspace_dims_) == [dim + affine for dim in dims]
    for k, basis in enumerate(model.subspace_bases_):
        np.testing.assert_allclose(basis @ basis.T, np.eye(len(basis)), atol=1e-6)
        true = np.linalg.svd(clean[truth == k])[2][: len(basis)]
        assert subspace_angles(basis.T, true.T).max() < 1e-3


def test_new_points_of_a_union_are_assigned_and_filled_exactly():
    clean, _, truth = Union(30, 3, 60, angle=15).draw(3, np.random.default_rng(0))
    new, model = punched(clean[140:], 0.4), AutoSSC(3).fit(clean[:140])
    assert clustering_error(truth, np.append(model.labels_, model.predict(new))) == 0
    assert relative_error(clean[140:], new, model.transform(new)) < 1e-3


def test_a_noisy_union_is_filled_alike_by_both_classes_with_the_right_uncertainty():
    clean, noisy, _ = Union(noise=0.2).draw(5, np.random.default_rng(0))
    damaged = punched(noisy, 0.6)
    imputer, holes = SubspaceImputer().fit(damaged), np.isnan(damaged)
    np.testing.assert_array_equal(imputer.restored_, AutoSSC(5).fit(damaged).restored_)
    assert relative_error(clean, damaged, imputer.restored_) < 0.25
    within = np.abs(imputer.restored_ - noisy) <= 1.645 * imputer.uncertainty_
    assert 0.8 < within[holes].mean() < 0.97


def test_more_subspaces_than_the_mixture_takes_are_found_by_their_angles():
    clean, _, truth = Union(50, 3, 20).draw(40, np.random.default_rng(0))
    assert clustering_error(truth, AutoSSC(40).fit_predict(clean)) < 1


def blobs_in_mixed_units():
    points, labels = make_blobs(300, 6, centers=4, cluster_std=2.5, random_state=0)
    return points * np.geomspace(0.01, 1000, 6) + 50, labels


@pytest.mark.parametrize("table", [load_wine(return_X_y=True), blobs_in_mixed_units()])
def test_tables_are_clustered_as_well_as_by_k_means(table):
    values, truth = table
    count = truth.max() + 1
    theirs = KMeans(count, n_init=10, random_state=0).fit_predict(scale(values))
    model = AutoSSC(count).fit(values)
    assert clustering_error(truth, model.labels_) < clustering_error(truth, theirs) + 2
    np.testing.assert_array_equal(model.predict(values), model.labels_)


def test_digits_as_vectors_keep_the_graphs_lead():
    values, truth = load_digits(return_X_y=True)
    assert clustering_error(truth, AutoSSC(10).fit_predict(values)) < 7


def test_blobs_are_imputed_better_than_by_the_nearest_neighbours():
    values = scale(blobs_in_mixed_units()[0])
    damaged = punched(values, 0.2)
    ours, theirs = (each.fit_transform(damaged) for each in (SubspaceImputer(), KNNImputer()))
    assert relative_error(values, damaged, ours) < relative_error(values, damaged, theirs)


def test_three_planes_in_space_are_told_apart():
    clean, _, truth = Union(3, 2, 100).draw(3, np.random.default_rng(0))
    assert clustering_error(truth, AutoSSC().fit_predict(clean)) < 2


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.filterwarnings("ignore::ssctv_cli.estimators.checks.DataWarning")
@pytest.mark.parametrize("seed", range(12))
def test_odd_tables_get_finite_results(seed):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(rng.choice([4, 6, 12, 40]), rng.choice([1, 2, 3, 9]))) ** 3
    for column in values.T[1:]:  # constant, binary, a copy, far from zero, or as it is
        kinds = [7, column > 0, values[:, 0], 1e6 + column, column]
        column[:] = kinds[rng.integers(len(kinds))]
    values[3:] = punched(values[3:], rng.choice([0, 0.3, 0.7]))
    model, imputer = AutoSSC(2 if seed % 2 else None).fit(values), SubspaceImputer().fit(values)
    assert np.isfinite(model.restored_).all() and np.isfinite(model.confidence_).all()
    assert np.isfinite(imputer.transform(punched(values, 0.5))).all()
    assert model.n_clusters in (None, model.n_clusters_)
    assert len(model.subspace_dims_) == model.n_clusters_
    assert set(model.predict(values)) <= set(model.labels_)
    assert not np.isinf(imputer.uncertainty_).any()
