"""Filters for stacks of small images, as matrix products. Images are (n, bands, height, width)."""

from functools import lru_cache

import numpy as np

from ssctv_cli.core.types import Array

_DETAIL = 1 / 48  # of the side, and at least 0.7 pixels: what is finer than this is not lighting


def contrast(images: Array) -> Array:
    """d / sqrt(blur(d^2)) for the detail d = sqrt(x) - blur(sqrt(x)), which ignores lighting.

    A hundredth of the image's mean energy is added below, so that flat parts stay flat.
    """
    roots, width = np.sqrt(np.maximum(images, 0)), max(side_of(images) * _DETAIL, 0.7)
    detail = roots - blur(roots, width)
    energy = blur(detail * detail, 2 * width)
    return detail / np.sqrt(energy + 0.01 * energy.mean(axis=(1, 2, 3), keepdims=True) + 1e-12)


def blur(planes: Array, sigma: float, step: float = 1) -> Array:
    """Blur the last two axes with a Gaussian, and read them about every `step` pixels."""
    height, width = planes.shape[-2:]
    down, across = _gaussian(height, sigma, step), _gaussian(width, sigma, step)
    return down.T @ np.ascontiguousarray(planes) @ across


def pooled(planes: Array, cells: int, sigma: float) -> Array:
    """Local means in about `cells` x `cells` cells, or in every pixel. `sigma` is in cells."""
    step = max(side_of(planes) / cells, 1)
    return blur(planes, sigma * step, step)


@lru_cache(32)
def _gaussian(size: int, sigma: float, step: float) -> Array:
    """The matrix that blurs a line of `size` pixels and reads it at even places."""
    samples = max(round(size / step), 1)
    places = (np.arange(samples) + 0.5) * size / samples - 0.5
    weights = np.exp(-0.5 * ((np.arange(size)[:, None] - places) / sigma) ** 2)
    weights[weights < 1e-6] = 0  # denormal numbers are slow
    return (weights / weights.sum(axis=0)).astype(np.float32)


def side_of(images: Array) -> float:
    """The side of a square of the images' area."""
    return float(np.sqrt(images.shape[-2] * images.shape[-1]))
