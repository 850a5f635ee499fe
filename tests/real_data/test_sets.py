import numpy as np
from scipy.io import loadmat

from ssctv_cli.datasets.catalog import load_images
from ssctv_cli.datasets.sequences import load_sequences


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


def test_the_other_image_sets_are_whole_and_upright(real_data):
    sizes = {"orl": (400, 40), "umist": (575, 20), "pie": (2856, 68), "ar": (1400, 100)}
    sizes |= {"ar-sunglasses": (1200, 100), "ar-scarf": (1200, 100), "fashion": (10_000, 10)}
    for name, size in sizes.items():
        data = load_images(name, real_data)
        assert (len(data.images), data.n_classes) == size
        mean = data.images.mean(axis=0)
        mirrored, flipped = (np.abs(mean - np.flip(mean, axis)).mean() for axis in (1, 0))
        assert mirrored < flipped or name in ("umist", "fashion")  # profiles and shoes


def test_kt3dmoseg_keeps_its_gaps(real_data):
    clips = load_sequences(real_data, "kt3dmoseg")
    assert len(clips) == 22 and {clip.n_motions for clip in clips.values()} == {2, 3, 4, 5}
    tracks = clips["Seq005_Clip01"].tracks
    assert tracks.shape == (646, 20, 2) and round(np.isnan(tracks).mean(), 2) == 0.29
