"""Rendered footage whose shots are known."""

import numpy as np
from scipy import ndimage


def pan(length, seed, speed=1.0):
    """(length, 32, 48, 1) frames of a camera that pans over the landscape of this seed."""
    scene = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(32, 600)), 2)
    frames = [
        ndimage.shift(scene[:, int(x) : int(x) + 50], (0, -(x % 1)), order=1)[:, :48]
        for x in speed * np.arange(length)
    ]
    return (128 + 280 * np.array(frames)).clip(0, 255).astype(np.uint8)[..., None]


def pans(lengths):
    """One landscape after another."""
    return np.concatenate([pan(length, seed) for seed, length in enumerate(lengths)])


def dissolve(first, second, length):
    """Mix the last `length` frames of one clip into the first of the next."""
    share = np.linspace(0, 1, length + 2)[1:-1, None, None, None]
    mixed = np.rint((1 - share) * first[-length:] + share * second[:length]).astype(np.uint8)
    return np.concatenate([first[:-length], mixed, second[length:]])
