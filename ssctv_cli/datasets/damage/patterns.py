"""Where damage falls. A pattern returns a mask of `shape` in which a share `spa` is True."""

from math import prod

import numpy as np
from numpy.random import Generator

from ssctv_cli.core.jit import kernel
from ssctv_cli.core.types import Array

PAPER_MAX_SIDE = 10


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
