import numpy as np
from scipy import ndimage

from ssctv_cli.core.filters import blur

F = np.float32


def test_blur_is_scipys_away_from_the_border():
    image = np.random.default_rng(0).random((30, 24)).astype(F)
    np.testing.assert_allclose(
        blur(image, 1.2)[6:-6, 6:-6], ndimage.gaussian_filter(image, 1.2)[6:-6, 6:-6], atol=1e-4
    )
