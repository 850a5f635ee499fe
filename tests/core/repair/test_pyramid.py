import numpy as np

from ssctv_cli.core.repair.pyramid import shrink

F = np.float32


def test_shrinking_averages_the_observed_pixels():
    planes = np.array([[[1, 3, np.nan, np.nan], [np.nan, 8, np.nan, 5]]], F)
    np.testing.assert_array_equal(shrink(planes, (1, 2)), [[[4, 5]]])
