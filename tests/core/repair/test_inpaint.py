import numpy as np
from scipy import ndimage

from ssctv_cli.core.repair.inpaint import blend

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
