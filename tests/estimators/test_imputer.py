import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_wine
from sklearn.impute import KNNImputer
from sklearn.utils.estimator_checks import parametrize_with_checks

from samples import balls, with_holes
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
