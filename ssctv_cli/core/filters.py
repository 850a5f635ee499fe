"""Filters for stacks of small images, as matrix products. Images are (n, bands, height, width)."""

from functools import lru_cache

import numpy as np

from ssctv_cli.core.types import Array, Shape

_DETAIL = 1 / 48  # of the side, and at least 0.7 pixels: what is finer than this is not lighting


def contrast(images: Array) -> Array:
    """d / sqrt(blur(d^2)) for the detail d = sqrt(x) - blur(sqrt(x)), which ignores lighting.

    A hundredth of the image's mean energy is added below, so that flat parts stay flat.
    """
    roots, width = np.sqrt(np.maximum(images, 0)), max(side_of(images) * _DETAIL, 0.7)
    detail = roots - blur(roots, width)
    energy = blur(detail * detail, 2 * width)
    return detail / np.sqrt(energy + 0.01 * energy.mean(axis=(1, 2, 3), keepdims=True) + 1e-12)


def blur(planes: Array, sigma: float, size: Shape | None = None) -> Array:
    """Blur the last two axes with a Gaussian and, given a `size`, resample them."""
    height, width = planes.shape[-2:]
    rows, columns = size or (height, width)
    return _gaussian(height, rows, sigma).T @ planes @ _gaussian(width, columns, sigma)


@lru_cache(32)
def _gaussian(size: int, samples: int, sigma: float) -> Array:
    """The matrix that blurs a line of `size` pixels and reads it at `samples` even places."""
    places = (np.arange(samples) + 0.5) * size / samples - 0.5
    weights = np.exp(-0.5 * ((np.arange(size)[:, None] - places) / sigma) ** 2)
    weights[weights < 1e-6] = 0  # denormal numbers are slow
    return (weights / weights.sum(axis=0)).astype(np.float32)


def side_of(images: Array) -> float:
    """The side of a square of the images' area."""
    return float(np.sqrt(images.shape[-2] * images.shape[-1]))
