import numpy as np
from scipy import ndimage
from skimage.restoration import inpaint_biharmonic

from ssctv_cli.core.repair.inpaint import blend, spline

F = np.float32


def test_blend_solves_the_screened_poisson_equation():
    rng = np.random.default_rng(0)
    image, prediction = rng.random((2, 20, 20)).astype(F)
    holes = np.zeros((20, 20), bool)
    holes[:4, :5] = holes[8:13, 15:] = True
    filled = blend(np.where(holes, np.nan, image)[None], prediction[None].copy(), (20, 20))[0]
    error = filled - prediction
    assert np.abs(error / 2**2 - ndimage.laplace(error, mode="nearest"))[holes].max() < 0.05
    np.testing.assert_array_equal(filled[~holes], image[~holes])


def test_a_spline_without_tension_is_scikit_images_biharmonic_inpainting():
    rng = np.random.default_rng(0)
    image = ndimage.gaussian_filter(rng.random((40, 50)), 2)
    holes = np.pad(rng.random((34, 44)) < 0.3, 3)
    holes[10:26, 12:30] = True
    filled = spline(np.where(holes, np.nan, image).astype(F), 0, steps=60)
    expected = inpaint_biharmonic(image, holes)  # which it clips to the seen range
    np.testing.assert_allclose(filled.clip(expected.min(), expected.max()), expected, atol=1e-3)


def test_a_spline_meets_its_optimality_condition():
    plane = np.random.default_rng(0).random((21, 30)).astype(F)
    plane[:9, 5:17] = np.nan
    filled = spline(plane, 0.3, 0.01, steps=60)
    curvature = ndimage.laplace(filled, mode="nearest")
    slope = ndimage.laplace(curvature, mode="nearest") - 0.3 * curvature + 0.01 * filled
    assert np.abs(slope[np.isnan(plane)]).max() < 1e-3
