import numpy as np
from scipy.ndimage import gaussian_filter
from sklearn.datasets import load_digits

from ssctv_cli.core.copies import merge_copies


def rows_after_merging(images, share):
    holes = np.random.default_rng(0).random(images.shape) < share
    return merge_copies(np.where(holes, np.nan, images).astype(np.float32))[1]


def test_different_binary_images_that_agree_by_chance_stay_apart():
    digits = np.unique(load_digits().data > 7, axis=0)
    assert len(set(rows_after_merging(digits, 0.5))) == len(digits)


def test_binary_copies_with_enough_detail_are_merged():
    blots = gaussian_filter(np.random.default_rng(0).normal(size=(30, 32, 32)), (0, 1.5, 1.5)) > 0
    row = rows_after_merging(np.tile(blots.reshape(30, -1), (2, 1)), 0.1)
    assert len(set(row)) == 30 and (row[:30] == row[30:]).all()
