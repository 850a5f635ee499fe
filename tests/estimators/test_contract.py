"""What every estimator promises, whatever users bring."""

import pickle
from functools import partial

import numpy as np
import pytest
from sklearn.exceptions import ConvergenceWarning
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import parametrize_with_checks

from samples import balls, subspaces, with_holes
from ssctv_cli import LRSC, SSC, SSCTV, AutoSSC
from ssctv_cli.core.metrics import clustering_error
from ssctv_cli.estimators.checks import DataWarning

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
IMAGES, MISSING, TRUTH = balls(spa=0.1)
DAMAGED = with_holes(IMAGES, MISSING)
METHODS = {"auto": AutoSSC, "tv": SSCTV, "ssc": partial(SSC, fill="observed"), "lrsc": LRSC}


@pytest.fixture(params=METHODS)
def make(request):
    return METHODS[request.param]


@parametrize_with_checks([AutoSSC(2), SSCTV(2), SSC(2), LRSC(2)])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_fitted_attributes(make):
    given = DAMAGED.copy()
    model = make(3).fit(given)
    np.testing.assert_array_equal(given, DAMAGED)
    np.testing.assert_array_equal(model.restored_[~MISSING], IMAGES[~MISSING])
    assert np.isfinite(model.restored_).all() and model.restored_.shape == IMAGES.shape
    assert list(dict.fromkeys(model.labels_)) == [0, 1, 2] and model.n_clusters_ == 3
    assert model.representation_matrix_.shape == model.affinity_matrix_.shape == (60, 60)
    assert [len(basis) for basis in model.subspace_bases_] == list(model.subspace_dims_)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).labels_, model.labels_)


def test_values_under_the_mask_change_nothing(make):
    plain = make(3).fit(DAMAGED)
    for hidden in (0, 1e9, np.inf):
        masked = make(3).fit(np.ma.array(np.where(MISSING, hidden, IMAGES), mask=MISSING))
        np.testing.assert_array_equal(masked.restored_, plain.restored_)
        np.testing.assert_array_equal(masked.labels_, plain.labels_)


@pytest.mark.parametrize("scale", [1 / 255, 257, 1e-20, 1e20])
def test_scale_and_order_change_nothing(make, scale):
    plain, order = make(3).fit(DAMAGED), np.random.default_rng(0).permutation(60)
    other = make(3).fit(DAMAGED[order] * scale)
    assert clustering_error(plain.labels_[order], other.labels_) == 0
    np.testing.assert_allclose(other.restored_ / scale, plain.restored_[order], atol=0.5)


@pytest.mark.parametrize("other_holes", [False, True])
def test_copies_share_a_label_and_do_not_pair_off(make, other_holes):
    copies = with_holes(IMAGES, MISSING[::-1] if other_holes else MISSING)
    model = make(3).fit(np.concatenate([DAMAGED, copies]))
    np.testing.assert_array_equal(model.labels_[:60], model.labels_[60:])
    assert (
        clustering_error(TRUTH, model.labels_[:60])
        <= clustering_error(TRUTH, make(3).fit_predict(DAMAGED)) + 2
    )


def test_blank_images_are_flagged_and_harm_nothing(make):
    blanks = np.array([0, 100, np.nan])[:, None, None] * np.ones((20, 20))
    model = make(3).fit(np.concatenate([DAMAGED, blanks]))
    assert model.flagged_ == {60: "constant", 61: "constant", 62: "wholly missing"}
    np.testing.assert_array_equal(model.labels_[:60], make(3).fit_predict(DAMAGED))
    assert np.isfinite(model.restored_).all() and not model.confidence_[60:].any()


def test_a_pixel_missing_everywhere_is_filled_from_around(make):
    damaged = DAMAGED.copy()
    damaged[:, 10, 10] = np.nan
    with pytest.warns(DataWarning, match="1 of a sample's 400 values are missing in every"):
        filled = make(3).fit(damaged).restored_[:, 10, 10]
    assert abs(filled.mean() - IMAGES[:, 9:12, 9:12].mean()) < 25


def test_images_that_share_no_pixel_are_named_a_guess(make):
    halves = IMAGES.astype(float)
    halves[:20, :10] = halves[20:, 10:] = np.nan
    with pytest.warns(DataWarning, match="share no observed value with the other"):
        make(3).fit(halves)


def test_a_baseline_changes_nothing(make):
    plain, raised = make(3).fit(DAMAGED), make(3).fit(DAMAGED + 30_000)
    np.testing.assert_array_equal(raised.labels_, plain.labels_)
    np.testing.assert_allclose(raised.restored_ - 30_000, plain.restored_, atol=0.01)


def test_wild_values_spoil_nothing_and_stay(make):
    wild = np.zeros_like(MISSING)
    wild[4, 10, 8:11] = True
    plain = make(3).fit(with_holes(DAMAGED, wild))
    with pytest.warns(DataWarning, match="--missing-value -9999"):
        model = make(3).fit(np.where(wild, -9999, DAMAGED))
    np.testing.assert_array_equal(model.labels_, plain.labels_)
    np.testing.assert_array_equal(model.restored_, np.where(wild, -9999, plain.restored_))


def test_small_integer_types_count_as_numbers(make):
    points = subspaces((100, 100, 100))[0]
    labels = make(np.uint8(10)).fit_predict(points)
    np.testing.assert_array_equal(labels, make(10).fit_predict(points))


@pytest.mark.filterwarnings("ignore::ssctv_cli.estimators.checks.DataWarning")
def test_smallest_inputs(make):
    assert not make(1).fit_predict(DAMAGED).any()
    assert list(make(2).fit_predict(DAMAGED[[0, 30]])) == [0, 1]
    assert list(make().fit_predict(DAMAGED[[0, 0]])) == [0, 0]
    assert len(set(make(5).fit_predict(DAMAGED[::12]))) == 5


def test_colour_images_and_flat_rows(make):
    colour = DAMAGED[..., None] * [1, 0.5, 0.2]
    model = make(3).fit(colour)
    flat = make(3, image_shape=(20, 20, 3)).fit(colour.reshape(60, -1))
    np.testing.assert_array_equal(flat.restored_.reshape(colour.shape), model.restored_)
    assert model.restored_[MISSING][:, 2].mean() == pytest.approx(
        0.2 * model.restored_[MISSING][:, 0].mean(), rel=0.2
    )


def test_plain_vectors_in_a_pipeline(make):
    points, truth = subspaces((60, 40, 50), noise=0.01)
    damaged = np.where(np.random.default_rng(0).random(points.shape) < 0.1, np.nan, points)
    assert (
        clustering_error(truth, make_pipeline(FunctionTransformer(), make(3)).fit_predict(damaged))
        == 0
    )


@pytest.mark.parametrize(
    ("data", "k", "cause"),
    [
        (DAMAGED[[0, 0, 1]], 3, "3 clusters of 2"),
        (np.where(MISSING, np.inf, IMAGES), 3, "infinity"),
        (np.full((4, 5, 5), np.nan), 2, "every value is missing"),
        (np.ones((4, 5, 5)), 2, "constant"),
        (DAMAGED, 0, "n_clusters"),
        (DAMAGED, 2.5, "n_clusters"),
    ],
)
def test_bad_data_is_refused_by_cause(make, data, k, cause):
    with pytest.raises(ValueError, match=cause):
        make(k).fit(data)


@pytest.mark.parametrize(
    ("model", "name"),
    [
        (SSC(3, alpha=0), "alpha"),
        (SSC(3, error="outlier"), "did you mean 'outliers'"),
        (SSC(3, link_mass=1.1), "link_mass"),
        (SSC(3, fill="drop"), "leaves nothing"),
        (SSC(3, error="none"), "exact combination"),
        (SSCTV(3, beta=-1), "beta"),
        (SSCTV(3, image_shape=(10, 40)), "image_shape"),
        (LRSC(3, tau=1e-9), "raise tau"),
        (AutoSSC(3, view="colour"), "view"),
    ],
)
def test_bad_parameters_are_refused_by_name(model, name):
    with pytest.raises(ValueError, match=name):
        model.fit(with_holes(IMAGES, balls(spa=0.7)[1]))


@pytest.mark.parametrize(
    "model",
    [
        SSC(3, n_links=0, max_iter=1, tol=0),
        SSC(3, n_links=1),
        SSC(3, n_links=999, alpha=1e-6),
        SSC(3, link_mass=1, alpha=1e9),
        SSCTV(3, max_iter=1),
        SSCTV(3, beta=1e9, gamma=1e-9),
        SSCTV(3, descent_time=1e-9),
        SSCTV(3, preset="printed"),
        SSCTV(3, preset="printed", fit_weight=1e7, max_iter=300),
        LRSC(3, power=20, tau=1e15, alpha=1e15),
    ],
    ids=str,
)
def test_the_ends_of_the_ranges_work(model):
    model.fit(DAMAGED)
    assert np.isfinite(model.restored_).all() and set(model.labels_) <= {0, 1, 2}


@pytest.mark.parametrize(
    "model",
    [
        SSC(3, max_iter=2),
        SSCTV(3, preset="printed", max_iter=2),
        LRSC(3, error="outliers", max_iter=2),
    ],
)
def test_stopping_early_warns(model):
    with pytest.warns(ConvergenceWarning, match="2 iterations"):
        model.fit(DAMAGED)


@pytest.mark.parametrize("method", [SSC, SSCTV, LRSC])
def test_dense_methods_refuse_large_inputs(method):
    with pytest.raises(ValueError, match=r"GiB of memory; use AutoSSC"):
        method(3).fit(np.zeros((70_000, 4), np.float32))
