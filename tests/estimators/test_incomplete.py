"""The methods for missing data, on what their papers show."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.linear_model import Lasso

from samples import balls, with_holes
from ssctv_cli.core.metrics import clustering_error, completion_error, subspace_error
from ssctv_cli.core.rows import observed_norms
from ssctv_cli.core.solvers.rpca import nuclear_norm_completion
from ssctv_cli.core.solvers.ssc import coherence
from ssctv_cli.datasets.damage import Damage
from ssctv_cli.datasets.unions import Union, UnionTrials
from ssctv_cli.estimators.fills import FILLS
from ssctv_cli.estimators.registry import make_method

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def drawn(count, spa, **union):
    return UnionTrials(Union(**union), count, Damage(spa, kind="pixels"), 1).problem("0")


def fit(name, problem, **settings):
    return make_method(name, len(set(problem.truth)), 0, **settings).fit(problem.seen)


def errors(name, problem, **settings):
    model = fit(name, problem, **settings)
    completion = completion_error(problem.samples, model.restored_, problem.missing)
    return clustering_error(problem.truth, model.labels_), completion


def test_pzf_ssc_solves_the_lasso_on_a_samples_observed_entries():
    problem = drawn(3, 0.3, ambient=30, dim=3, points=20)
    X, seen = np.nan_to_num(problem.seen) / observed_norms(problem.seen), ~problem.missing[7]
    lasso = Lasso(coherence(X @ X.T) / 20 / seen.sum(), fit_intercept=False, tol=1e-8)
    lasso.fit(np.delete(X, 7, axis=0)[:, seen].T, X[7, seen])
    found = fit("pzf-ssc", problem).representation_matrix_[7]
    np.testing.assert_allclose(found, np.insert(lasso.coef_, 7, 0), atol=0.02)


def test_projecting_keeps_more_coefficients_in_their_subspace_than_zero_filling_alone():
    problem = drawn(3, 0.5, ambient=100)
    projected, plain = (fit(name, problem).representation_matrix_ for name in ("pzf-ssc", "ssc-0"))
    assert subspace_error(problem.truth, projected) < 0.7 * subspace_error(problem.truth, plain)


def test_alternating_mends_what_one_round_gets_wrong():
    problem = drawn(5, 0.6)
    (once, first), (often, last) = errors("pzf-ssc", problem), errors("alt-ssc", problem)
    assert often <= 1 and once > 3 and last < 0.7 * first


def test_nuclear_norm_completion_is_exact_on_a_low_rank():
    problem = drawn(1, 0.3, dim=3)
    completed = nuclear_norm_completion(problem.seen, problem.missing)
    assert completion_error(problem.samples, completed, problem.missing) < 1e-3


def test_k_grouse_recovers_subspaces_from_half_of_the_entries():
    sce, completion = errors("k-grouse", drawn(4, 0.5, ambient=100))
    assert sce == 0 and completion < 1e-4


def test_vmc_completes_a_matrix_of_full_rank_where_low_rank_completion_cannot():
    problem = drawn(6, 0.15, ambient=12, dim=2, points=30)
    assert np.linalg.matrix_rank(problem.samples) == 12

    def median_error(degree):
        gaps = fit("vmc", problem, degree=degree).restored_ - problem.samples
        return np.median(np.linalg.norm(gaps, axis=1)[problem.missing.any(axis=1)])

    assert median_error(2) < 1e-3 and median_error(1) > 0.05


@pytest.mark.parametrize("name", ["pzf-ssc", "alt-ssc", "k-grouse", "vmc"])
def test_images_and_the_smallest_input_need_no_fill_of_ours(name, monkeypatch):
    monkeypatch.setitem(FILLS, "subspace", None)
    damaged = with_holes(*balls()[:2])
    restored = clone(make_method(name, 3, 0)).fit(damaged).restored_
    assert np.isfinite(restored).all() and (restored == damaged)[~np.isnan(damaged)].all()
    assert list(make_method(name, 2, 0).fit(damaged[[0, 30]]).labels_) == [0, 1]


def test_a_sample_that_is_orthogonal_but_for_rounding_does_not_set_the_lassos_weight():
    X = np.array([[1, 0, 0], [0.6, 0.8, 0], [1e-15, 0, 1]], np.float32)
    assert coherence(X @ X.T) == pytest.approx(0.6)
