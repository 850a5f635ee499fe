"""Features under which similar images are close, although their pixels are not."""

from collections.abc import Callable

import numpy as np

from ssctv_cli.core.jit import kernel
from ssctv_cli.core.lengths import unit_rows
from ssctv_cli.core.types import Array, Shape

_MAX_SIDE = 48  # larger images are shrunk to about this, so that filters scale with the image
_GRID = 8
_CHUNK = 64  # images at a time, to stay in the cache


def gaussian(size: int, samples: int, sigma: float) -> Array:
    """The matrix that blurs a line of `size` pixels and reads it at `samples` even places."""
    places = (np.arange(samples) + 0.5) * size / samples - 0.5
    weights = np.exp(-0.5 * ((np.arange(size) - places[:, None]) / max(sigma, 0.2)) ** 2)
    weights[weights < 1e-6] = 0  # denormal numbers are slow
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


def blur(planes: Array, sigma: float, size: Shape | None = None) -> Array:
    """Blur the last two axes and, with a `size`, resample them."""
    height, width = planes.shape[-2:]
    rows, columns = size or (height, width)
    across = planes.reshape(-1, width) @ gaussian(width, columns, sigma).T
    return gaussian(height, rows, sigma) @ across.reshape(*planes.shape[:-1], columns)


def _side(images: Array) -> float:
    return float(np.sqrt(images.shape[-2] * images.shape[-1]))


def _resampled(images: Array, side: float, smoothing: float) -> Array:
    step = max(_side(images) / side, 1)
    height, width = (max(round(length / step), 1) for length in images.shape[-2:])
    return blur(images, smoothing * step, (height, width))


def contrast(images: Array) -> Array:
    """Fine detail over its local strength, which changes little with the light."""
    roots, side = np.sqrt(np.maximum(images, 0)), _side(images)
    detail = roots - blur(roots, max(side / 56, 0.7))
    energy = blur(detail * detail, max(side / 28, 1.4))
    return detail / np.sqrt(energy + 0.01 * energy.mean(axis=(1, 2, 3), keepdims=True) + 1e-12)


def shape(images: Array) -> Array:
    """Pooled strengths of edges in eight directions, which change little with small shifts."""
    return _resampled(_edges(images), _GRID, 0.6) ** 0.4


def pixels(images: Array) -> Array:
    """Coarse brightness and colour, which the other two views discard."""
    return _resampled(images, 2 * _GRID, 0.4)


VIEWS: dict[str, Callable[[Array], Array]] = {
    "contrast": contrast,
    "shape": shape,
    "pixels": pixels,
}


def view(name: str, samples: Array, plane: Shape | None) -> Array:
    """The samples' features, as rows of unit length."""
    if plane is None:
        return unit_rows(samples)
    chunks = []
    for start in range(0, len(samples), _CHUNK):
        rows = samples[start : start + _CHUNK]
        images = rows.reshape(len(rows), -1, *plane)
        if _side(images) > _MAX_SIDE:
            images = _resampled(images, _MAX_SIDE, 0.4)
        chunks.append(unit_rows(VIEWS[name](images).reshape(len(rows), -1)))
    return np.concatenate(chunks)


@kernel
def _edges(images: Array) -> Array:
    """Split each gradient between the two nearest of eight directions; colours add up."""
    n, _, height, width = images.shape
    edges = np.zeros((n, 8, height * width), np.float32)
    across, down = np.empty(height * width, np.float32), np.empty(height * width, np.float32)
    zero, root2 = np.float32(0), np.float32(np.sqrt(2))
    for i in range(n):
        for image in images[i]:
            for y in range(height):
                line, above, below = image[y], image[max(y - 1, 0)], image[min(y + 1, height - 1)]
                for x in range(width):
                    across[y * width + x] = line[min(x + 1, width - 1)] - line[max(x - 1, 0)]
                    down[y * width + x] = below[x] - above[x]
            for quarter in range(4):
                straight, diagonal = edges[i, 2 * quarter], edges[i, 2 * quarter + 1]
                for p in range(height * width):
                    a, b = across[p], down[p]
                    straight[p] += max(a - abs(b), zero)
                    diagonal[p] += root2 * max(min(a, b), zero)
                    across[p], down[p] = b, -a
    return edges.reshape(n, 8, height, width)
