"""On independent subspaces, coefficients stay within a subspace and the error is zero."""

import warnings

import numpy as np
import pytest

from samples import subspaces
from ssctv_cli import LRSC, SSC
from ssctv_cli.core.metrics import clustering_error


def share_across(model, truth):
    weights = np.abs(model.representation_matrix_)
    return weights[truth[:, None] != truth].sum() / weights.sum()


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("affine", [False, True])
@pytest.mark.parametrize(
    ("method", "settings", "most_across"),
    [
        (SSC, {"error": "none"}, 1e-3),
        (SSC, {"error": "noise", "alpha": 200}, 0.02),
        (SSC, {"error": "outliers"}, 0.02),
        (LRSC, {"error": "none", "tau": None}, 1e-4),
        (LRSC, {"error": "none", "tau": 1e5}, 0.02),
        (LRSC, {"error": "noise", "tau": 1e5, "alpha": 1e5}, 0.02),
        (LRSC, {"error": "noise", "tau": None, "alpha": 1e5}, 1e-4),
        (LRSC, {"error": "outliers", "tau": None, "gamma": 10}, 0.02),
    ],
)
def test_subspace_preserving(method, settings, most_across, affine, seed):
    points, truth = subspaces((25, 40, 30), dim=4, seed=seed, affine=affine)
    model = method(3, affine=affine, **settings).fit(points)
    assert clustering_error(truth, model.labels_) == 0
    assert share_across(model, truth) < most_across


def test_exactly_k_components_is_the_ideal_case():
    points, truth = subspaces(dim=4)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        model = SSC(3, error="none", tol=1e-3, n_links=4).fit(points)
    assert model.n_components_ == 3 and clustering_error(truth, model.labels_) == 0
    assert list(model.subspace_dims_) == [4, 4, 4]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(("fill", "most_error"), [("drop", 0.8), ("observed", 0.4)])
def test_missing_entries(fill, most_error):
    points, truth = subspaces(ambient=40)
    holes = (np.random.default_rng(0).random(points.shape) < 0.4) & (np.arange(40) < 15)
    model = SSC(3, fill=fill, alpha=200).fit(np.where(holes, np.nan, points))
    assert clustering_error(truth, model.labels_) == 0
    assert np.linalg.norm(model.restored_ - points) < most_error * np.linalg.norm(points[holes])


def test_lrsc_returns_cleaned_data():
    clean, noisy = subspaces(ambient=80)[0], subspaces(ambient=80, noise=0.2)[0]
    cleaned = LRSC(3, tau=None, alpha=5).fit(noisy).cleaned_
    assert np.linalg.norm(cleaned - clean) < 0.6 * np.linalg.norm(noisy - clean)
