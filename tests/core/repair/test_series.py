import numpy as np
import pytest
from scipy import ndimage
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern

from samples import cloudy_series, with_holes
from ssctv_cli.core.repair.full_size import kriging
from ssctv_cli.core.repair.repairing import repair
from ssctv_cli.core.repair.series import fill_blanks, fit_stretches, series_dates
from ssctv_cli.core.samples import SampleSet


def rmse(found, truth, where):
    return np.sqrt(np.mean((found - truth)[where] ** 2))


def seasons(count=120, pixels=200, seed=0):
    """Pixels with a yearly cycle, on irregular days of several years."""
    rng = np.random.default_rng(seed)
    days = np.sort(rng.uniform(0, 2000, count))
    cycle = np.cos(2 * np.pi * days / 365.25)
    return np.outer(cycle, rng.normal(size=pixels)) + rng.normal(0, 0.1, (count, pixels)), days


def test_the_weights_are_those_of_scikit_learns_gaussian_process():
    values, days = seasons(25)
    days /= 10  # less than a year, so there is no yearly term
    stretch = fit_stretches(values.copy(), np.zeros(values.shape, bool), days)[0]
    kernel = Matern(stretch.kernel.memory, nu=0.5) + ConstantKernel(10)
    rest, noises = np.arange(25) != 7, stretch._noises(stretch.kernel)
    process = GaussianProcessRegressor(kernel, alpha=noises[rest], optimizer=None)
    mean = values[rest].mean(axis=0)
    wanted = process.fit(days[rest, None], values[rest] - mean).predict(days[[7], None])[0] + mean
    np.testing.assert_allclose(stretch.weights(7) @ values, wanted, atol=1e-8)


def test_kriging_predicts_each_fitted_pixel_as_if_it_were_left_out():
    rng = np.random.default_rng(0)
    features, places, values = (rng.normal(size=(n, 30)).astype("f4") for n in (5, 2, 3))
    left_out = kriging._posterior(features, places, values)[0]
    np.testing.assert_allclose(
        left_out[:, -1:], kriging._posterior(features, places, values[:, :-1])[1], atol=1e-3
    )


def test_empty_dates_follow_the_seasons_and_not_a_hazy_neighbour():
    truth, days = seasons()
    values, holes = truth.copy(), np.zeros(truth.shape, bool)
    values[1::10] += 5
    holes[::10], values[::10] = True, np.nan
    variances, averaged = fill_blanks(values, holes, days)
    assert rmse(values, truth, holes) < 0.15
    assert not averaged.any()
    assert (variances > 0.1**2).all()


@pytest.mark.parametrize("is_shuffled", [False, True])
def test_without_times_the_order_counts_only_where_it_helps(is_shuffled):
    values = seasons(400)[0]
    if is_shuffled:
        np.random.default_rng(0).shuffle(values)
    holes = np.zeros(values.shape, bool)
    holes[::10] = True
    assert (fill_blanks(values, holes, None)[1][::10] == is_shuffled).all()


def changing_fields(count=30, side=40):
    """Each of a dozen fields, which are not adjacent pixels, has a history of its own."""
    rng = np.random.default_rng(0)
    fields = ndimage.gaussian_filter(rng.normal(size=(12, side, side)), (0, 2, 2)).argmax(axis=0)
    days = np.cumsum(rng.integers(1, 20, count)).astype(float)
    histories = np.cumsum(rng.normal(size=(count, 12)), axis=0)
    clouds = ndimage.gaussian_filter(rng.normal(size=(count, side, side)), (0, 5, 5)) > 0.01
    return histories[:, fields] + rng.normal(0, 0.05, clouds.shape), clouds, days


def test_times_lower_the_error_and_the_order_of_the_dates_does_not_matter():
    images, clouds, days = changing_fields()
    damaged, order = with_holes(images, clouds), np.random.default_rng(0).permutation(len(days))
    timed = rmse(repair(SampleSet(damaged, days)).restored, images, clouds)
    assert timed < 0.8 * rmse(repair(SampleSet(damaged)).restored, images, clouds)
    shuffled = repair(SampleSet(damaged[order], days[order])).restored
    assert rmse(shuffled, images[order], clouds[order]) == pytest.approx(timed, rel=0.1)


def test_a_date_with_a_few_seen_pixels_leans_on_the_others():
    images, clouds, days = cloudy_series(20)
    clouds[9], clouds[9, 3, 4:7] = True, False
    result = repair(SampleSet(with_holes(images, clouds), days))
    assert rmse(result.restored[9], images[9], clouds[9]) < 0.15 * images[9].std()
    assert not result.quality.no_donor.any()


@pytest.mark.parametrize("days", [[0, 0], [5, 5, 5, 5], [3, 1, 1, 2, 2, 900]])
def test_dates_may_repeat(days):
    images, clouds, _ = cloudy_series(len(days))
    restored = repair(SampleSet(with_holes(images, clouds), np.array(days, float))).restored
    assert rmse(restored, images, clouds) < 0.6 * images.std()


def test_dated_photos_of_different_things_are_no_series():
    images, _, days = cloudy_series()
    assert series_dates(SampleSet(images, days)) is days
    others = np.array([cloudy_series(1, seed=seed)[0][0] for seed in range(len(days))])
    assert series_dates(SampleSet(others, days)) is None
