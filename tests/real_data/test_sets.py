import numpy as np
from scipy.io import loadmat

from ssctv_cli.datasets.catalog import load_images


def test_the_prepared_sets(real_data, mirror):
    yale, usps, coil = (load_images(name, real_data) for name in ("yaleb", "usps", "coil20"))
    assert [data.images.shape for data in (yale, usps, coil)] == [
        (2432, 48, 42),
        (7291, 16, 16),
        (1440, 32, 32),
    ]
    assert (usps.images.min(), usps.images.max()) == (0, 1)
    theirs = loadmat(mirror / "ExtendedYaleB.mat")["EYALEB_DATA"][:, 0].reshape(42, 48).T
    assert np.abs(yale.images[:64] - theirs.astype(float)).mean(axis=(1, 2)).min() < 0.5
