"""Where damage falls, and what unmarked damage leaves there.

A pattern returns a mask of `shape` in which a share `spa` is True. A paint returns values for
samples of `shape`, from 0 for black to 1 for white.
"""

from functools import cache
from math import prod

import numpy as np
from numpy.random import Generator

from ssctv_cli.core.jit import kernel
from ssctv_cli.core.types import Array

PAPER_MAX_SIDE = 10
_PHOTO_SHRINK = 4  # the larger, the more detail a block of a few pixels shows


def blocks(shape: tuple[int, ...], spa: float, rng: Generator, max_side: int) -> Array:
    """The paper's squares, of side 1 to `max_side`, each in a random image and place."""
    missing, wanted = np.zeros(shape, bool), _at_least(spa * prod(shape))
    while wanted > 0:
        wanted = _punch(missing, rng.random((wanted // 64 + 64, 4)), max_side, wanted)
    return missing


def pixels(shape: tuple[int, ...], spa: float, rng: Generator, max_side: int) -> Array:
    """Single entries, chosen uniformly."""
    missing = np.zeros(shape, bool)
    chosen = rng.choice(missing.size, _at_least(spa * missing.size), replace=False, shuffle=False)
    missing.ravel()[chosen] = True
    return missing


def stripes(shape: tuple[int, ...], spa: float, rng: Generator, max_side: int) -> Array:
    """Whole rows of pixels, as a scanner or a satellite drops them."""
    return pixels(shape[:2], spa, rng, max_side)[..., None].repeat(shape[2], axis=2)


def one_block(shape: tuple[int, ...], spa: float, rng: Generator, max_side: int) -> Array:
    """One block in every image, in a random place, and as near to a square as fits."""
    n, height, width = shape
    area = spa * height * width
    tall = np.clip(round(np.sqrt(area)), max(_at_least(area / width), 1), height)
    # Some blocks are a column wider than the others, so that the set has the share asked for.
    columns = _at_least(n * area / tall)
    wide = (columns + rng.permutation(n)[:, None]) // n
    y = np.arange(height) - rng.integers(height - tall + 1, size=(n, 1))
    x = np.arange(width) - rng.integers(width - wide + 1)
    return ((y >= 0) & (y < tall))[:, :, None] & ((x >= 0) & (x < wide))[:, None, :]


def _at_least(count: float) -> int:
    """Round up, but not for the error of floating point: 0.07 * 100 is 7."""
    return int(np.ceil(round(count, 6)))


@kernel
def _punch(missing: Array, draws: Array, max_side: int, wanted: int) -> int:
    """A draw picks an image, a side and a place inside it. Return the pixels still wanted."""
    n, height, width = missing.shape
    for t in range(len(draws)):
        image, side = int(draws[t, 0] * n), 1 + int(draws[t, 1] * min(max_side, height, width))
        top, left = int(draws[t, 2] * (height - side + 1)), int(draws[t, 3] * (width - side + 1))
        for y in range(top, top + side):
            for x in range(left, left + side):
                wanted -= not missing[image, y, x]
                missing[image, y, x] = True
        if wanted <= 0:
            break
    return wanted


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

    return np.asarray(Image.fromarray(astronaut()).reduce(_PHOTO_SHRINK), np.float32) / 255
