"""Holes as users bring them: with rims, in copies, in any units, or as whole images."""

import numpy as np
import pytest
from scipy import ndimage

from samples import balls, cloudy_series, with_holes
from ssctv_cli.core.metrics import psnr
from ssctv_cli.core.repair.repairing import repair
from ssctv_cli.core.repair.rims import find_rim
from ssctv_cli.core.samples import SampleSet


def restored(images, missing):
    return repair(SampleSet(with_holes(images, missing)))


def rmse(found, truth, where):
    return np.sqrt(np.mean((found - truth)[where] ** 2))


def grainy_series(count=16):
    images, clouds, _ = cloudy_series(count, (48, 56))
    return images + np.random.default_rng(0).normal(0, 0.1, images.shape), clouds


@pytest.mark.parametrize("cloud", [25, 5])
def test_haze_past_the_mask_is_not_spread_into_the_hole(cloud):
    images, clouds = grainy_series()
    distances = np.array([ndimage.distance_transform_edt(~mask) for mask in clouds])
    haze = (1 - distances / 4).clip(0)
    hazy = images + haze * (cloud - images)
    clean, found = restored(images, clouds), restored(hazy, clouds)
    assert (clean.rim, found.rim) == (0, 4)
    np.testing.assert_array_equal(found.restored[~clouds], hazy[~clouds])
    assert rmse(found.restored, images, clouds) < 1.5 * rmse(clean.restored, images, clouds)


@pytest.mark.parametrize("seed", range(5))
def test_clean_edges_have_no_rim(seed):
    images, missing, _ = balls(seed=seed)
    assert find_rim(SampleSet(with_holes(images, missing))) is None


@pytest.mark.parametrize("noise", [0, 0.5])
def test_copies_change_neither_the_repair_nor_the_estimate(noise):
    images, missing, _ = balls(3, 30)
    twice, holes = np.repeat(images, 2, axis=0), np.repeat(missing, 2, axis=0)
    twice = twice + np.random.default_rng(0).normal(0, noise, twice.shape)
    once, doubled = restored(images, missing), restored(twice, holes)
    right = psnr(images, once.restored, missing, 255)
    assert psnr(twice, doubled.restored, holes, 255) == pytest.approx(right, abs=0.5)
    assert doubled.quality.expected_rmse == pytest.approx(once.quality.expected_rmse, rel=0.15)


def unevenly_grainy_series():
    images, clouds, _ = cloudy_series(16, (48, 56))
    grain = np.linspace(0.03, 0.3, 56)
    return images + grain * np.random.default_rng(0).normal(size=images.shape), clouds


@pytest.mark.parametrize("make", [unevenly_grainy_series, lambda: balls(4, 50)[:2]])
def test_the_uncertainty_covers_the_errors_and_rises_with_them(make):
    images, missing = make()
    result = restored(images, missing)
    errors, deviations = np.abs(result.restored - images), result.quality.uncertainty(missing)
    assert not deviations[~missing].any()
    errors, deviations = errors[missing], deviations[missing]
    assert 0.8 < np.mean(errors < 1.645 * deviations) < 0.97
    assert result.quality.expected_rmse == pytest.approx(np.sqrt(np.mean(errors**2)), rel=0.3)
    surest, _, least_sure = np.array_split(errors[deviations.argsort()], 3)
    assert least_sure.mean() > 1.5 * surest.mean()


def test_a_blank_image_is_expected_to_be_the_worst():
    images, missing, _ = balls(3, 30)
    missing[7] = True
    result = restored(images, missing)
    quality = result.quality
    assert np.nanargmin(quality.image_psnr) == 7
    assert np.flatnonzero(quality.blank).tolist() == [7]
    real = psnr(images[7], result.restored[7], missing[7], quality.peak)
    assert quality.image_psnr[7] == pytest.approx(real, abs=2.5)


def test_interlaced_loss_is_rated_near_the_truth():
    images = grainy_series(8)[0]
    missing = np.zeros(images.shape, bool)
    missing[::2, ::2] = missing[1::2, 1::2] = True
    result = restored(images, missing)
    real = rmse(result.restored, images, missing)
    assert result.quality.expected_rmse == pytest.approx(real, rel=0.33)


@pytest.mark.parametrize("make", [lambda: grainy_series(6), lambda: balls()[:2]])
@pytest.mark.parametrize(("gain", "offset"), [(1, 1e9), (1e-30, 0), (1e30, -1e31)])
def test_units_change_nothing(make, gain, offset):
    images, missing = make()
    plain, other = (
        restored(images, missing),
        restored(gain * images.astype(float) + offset, missing),
    )
    error = plain.quality.expected_rmse
    assert rmse((other.restored - offset) / gain, plain.restored, missing) < 0.05 * error
    assert other.quality.expected_rmse / gain == pytest.approx(error, rel=0.02)


def test_a_dark_corner_that_a_hazy_scratch_cuts_off_is_still_trusted():
    images = np.tile(np.linspace(0, 255, 60), (4, 60, 1)) + np.random.default_rng(0).normal(
        size=(4, 60, 60)
    )
    distances = np.abs(np.arange(60) - 12.0) * np.ones((4, 60, 1))
    for damage in (-100, 350):
        hazy = images + (1 - distances / 4).clip(0) * (damage - images)
        given = SampleSet(with_holes(hazy, distances == 0))
        assert not np.isnan(given.changed(find_rim(given).removed).samples[..., :4]).any()
