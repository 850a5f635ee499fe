import numpy as np
import pandas as pd
import pytest
import xarray as xr
from sklearn.datasets import load_wine
from sklearn.impute import KNNImputer
from sklearn.utils.estimator_checks import parametrize_with_checks

from samples import balls, cloudy_series, with_holes
from ssctv_cli import SubspaceImputer
from ssctv_cli.core.metrics import psnr
from ssctv_cli.estimators.checks import DataWarning


@parametrize_with_checks([SubspaceImputer(), SubspaceImputer(add_indicator=True)])
def test_is_a_scikit_learn_transformer(estimator, check):
    check(estimator)


@pytest.mark.parametrize(("per_class", "side"), [(60, 20), (8, 24)])
def test_repairs_fitted_and_new_images_better_than_knn(per_class, side):
    images, missing, _ = balls(3, per_class, side)
    damaged, new = with_holes(images, missing), np.arange(len(images)) % 6 == 0
    rows = damaged.reshape(len(images), -1)
    model, knn = SubspaceImputer().fit(damaged[~new]), KNNImputer().fit(rows[~new])
    np.testing.assert_array_equal(model.holes_, missing[~new])
    for part, restored in [(~new, model.restored_), (new, model.transform(damaged[new]))]:
        np.testing.assert_array_equal(restored[~missing[part]], images[part][~missing[part]])
        rival = knn.transform(rows[part]).reshape(restored.shape)
        ours, theirs = (psnr(images[part], x, missing[part], 255) for x in (restored, rival))
        assert ours > theirs + 2


def test_the_expected_quality_is_near_the_truth():
    images, missing, _ = balls(4, 80)
    model = SubspaceImputer().fit(with_holes(images, missing))
    assert (
        abs(model.expected_psnr_ - psnr(images, model.restored_, missing, int(np.ptp(images)))) < 2
    )


def test_a_table_keeps_its_names_and_its_features_units_do_not_matter():
    table = load_wine(as_frame=True).data
    missing = np.random.default_rng(0).random(table.shape) < 0.2
    damaged = table.mask(missing)
    restored = SubspaceImputer().set_output(transform="pandas").fit_transform(damaged)
    pd.testing.assert_frame_equal(restored.mask(missing), damaged)
    rival = KNNImputer().fit_transform(damaged / table.std()) * table.std().to_numpy()
    ours, theirs = ((((x - table) / table.std()) ** 2).mean(axis=None) for x in (restored, rival))
    assert ours < 1.1 * theirs
    rescaled = SubspaceImputer().fit_transform(damaged / table.std() + 5)
    np.testing.assert_allclose(rescaled, restored / table.std() + 5, atol=0.01)


@pytest.mark.parametrize("shape", [(2, 1), (1, 6, 6), (120, 3, 1), (110, 6, 6, 2)])
def test_empty_samples_and_pixels_get_values_in_the_seen_range(shape):
    samples = 10 + np.random.default_rng(0).random(shape).astype(np.float32)
    samples[1:2] = np.nan
    if shape[1] > 1:
        samples[:, 0] = np.nan
    model = SubspaceImputer().fit(samples)
    for restored in (model.restored_, model.transform(samples)):
        assert restored.dtype == np.float32
        assert ((restored > 9.5) & (restored < 11.5)).all()


@pytest.mark.parametrize("shape", [(1, 4), (9, 5), (40, 6, 6, 3), (4, 20, 20, 3)])
def test_a_column_or_band_with_no_value_is_named_and_not_invented(shape):
    samples = 10 + np.random.default_rng(0).random(shape)
    samples[1:2] = samples[..., 1] = np.nan
    with pytest.warns(DataWarning, match="1 have no value"):
        model = SubspaceImputer().fit(samples)
    for restored in (model.restored_, model.transform(samples)):
        assert np.isnan(restored[..., 1]).all()
        assert (abs(np.delete(restored, 1, axis=-1) - 10.5) < 1).all()


def test_indicators_are_those_of_scikit_learns_imputers():
    table = load_wine(as_frame=True).data
    table.iloc[::7, [2, 5]] = np.nan
    ours, theirs = (
        make(add_indicator=True).set_output(transform="pandas")
        for make in (SubspaceImputer, KNNImputer)
    )
    for step in ("fit_transform", "transform"):
        found, wanted = (getattr(model, step)(table) for model in (ours, theirs))
        assert list(found) == list(wanted)
        pd.testing.assert_frame_equal(found.iloc[:, 13:], wanted.iloc[:, 13:])


def test_finds_and_repairs_damage_that_nothing_marks():
    images = balls(2, 30, 24)[0]
    specks = (np.random.default_rng(0).random(images.shape) < 0.05) & (images < 128)
    model = SubspaceImputer(find_holes=True).fit(np.where(specks, 255, images))
    assert model.holes_[specks].mean() > 0.9
    assert psnr(images, model.restored_, specks, 255) > 20


def sea():
    images, clouds, days = cloudy_series()
    values = with_holes(images, clouds)
    values[4] = values[:, :5, :6] = np.nan  # an empty date, and land
    dates = np.datetime64("2020-01-01") + days.astype("timedelta64[D]")
    return images, values, dates


@pytest.mark.parametrize(
    "form", [np.asarray, pd.DatetimeIndex, np.datetime_as_string, np.ndarray.tolist]
)
def test_times_fill_an_empty_date_and_land_stays_empty(form):
    images, values, dates = sea()
    model = SubspaceImputer().fit(values, times=form(dates))
    land = np.isnan(values).all(axis=0)
    for found in (model.restored_, model.uncertainty_):
        assert (np.isnan(found) == land).all()
    assert not model.holes_[:, land].any()
    assert np.nanmean((model.restored_[4] - images[4]) ** 2) < 0.1 * np.mean(
        (images.mean(axis=0) - images[4]) ** 2
    )


def test_a_data_array_comes_back_as_one_with_its_axes_in_any_order():
    images, values, dates = sea()
    cube = xr.DataArray(values, {"time": dates}, ("time", "y", "x"), "SST", {"units": "degC"})
    model, turned = SubspaceImputer(), cube.transpose("y", "x", "time")
    found = model.fit_transform(turned)
    plain = SubspaceImputer().fit_transform(values, times=dates)
    xr.testing.assert_identical(found, cube.copy(data=plain).transpose(*turned.dims))
    assert model.uncertainty_.dims == turned.dims
    later = SubspaceImputer(unseen="fill").fit(cube[::2]).transform(cube[1::2])
    assert np.sqrt(((later - images[1::2])[:, 5:] ** 2).mean()) < 0.1 * images.std()
    assert not later.isnull().any()


def test_times_that_do_not_match_are_refused():
    _, values, dates = sea()
    with pytest.raises(ValueError, match="11 times for 12 samples"):
        SubspaceImputer().fit(values, times=dates[1:])
