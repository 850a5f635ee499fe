"""What unmarked damage leaves behind. A paint covers samples of `shape`; 0 is black, 1 white."""

from functools import cache

import numpy as np
from numpy.random import Generator

from ssctv_cli.core.types import Array

PHOTO_SHRINK = 4  # the larger, the more detail a block of a few pixels shows


def black(shape: tuple[int, ...], rng: Generator) -> Array:
    """Black everywhere."""
    return np.zeros(shape, np.float32)


def black_or_white(shape: tuple[int, ...], rng: Generator) -> Array:
    """Salt and pepper: a coin for each pixel, which all its channels share."""
    coins = rng.integers(2, size=(*shape[:3], 1)[: len(shape)], dtype=np.uint8)
    return np.broadcast_to(coins, shape).astype(np.float32)


def photograph(shape: tuple[int, ...], rng: Generator) -> Array:
    """For each image a random window on one photograph, repeated at its edges."""
    photo = _astronaut()
    photo = photo.mean(axis=2) if len(shape) == 3 else photo[..., np.arange(shape[3]) % 3]
    y, x = (
        (rng.integers(len(photo), size=(shape[0], 1)) + np.arange(side)) % len(photo)
        for side in shape[1:3]
    )
    return photo[y[:, :, None], x[:, None, :]]


@cache
def _astronaut() -> Array:
    """NASA's portrait of Eileen Collins: square, in the public domain, part of scikit-image."""
    from PIL import Image
    from skimage.data import astronaut

    return np.asarray(Image.fromarray(astronaut()).reduce(PHOTO_SHRINK), np.float32) / 255
