"""Features under which images of one thing are close, although their pixels are not.

Images are (n, bands, height, width).
"""

from collections.abc import Callable

import numpy as np

from ssctv_cli.core.filters import blur, contrast, side_of
from ssctv_cli.core.jit import kernel
from ssctv_cli.core.lengths import unit_rows
from ssctv_cli.core.types import Array, Shape

_COARSE, _FINE = 10, 16  # cells a side; fewer forgive more distortion, and tell less apart
_POOLING = 0.6  # the blur before sampling, in cells; less makes features jump under small shifts
_CHUNK = 64  # images at a time, to stay in the cache


def outline(images: Array) -> Array:
    """(pooled edge strengths in eight directions)^1/4, which change little under distortion."""
    return np.sqrt(np.sqrt(_pooled(_edges(images), _COARSE)))


def texture(images: Array) -> Array:
    """(pooled edge strengths of the contrast)^1/2, which bear some lighting and some distortion."""
    return np.sqrt(_pooled(_edges(contrast(images)), _FINE))


def pixels(images: Array) -> Array:
    """Coarse brightness and colour, which the other views discard."""
    return _pooled(images, _FINE)


VIEWS: dict[str, Callable[[Array], Array]] = {
    "shape": outline,
    "texture": texture,
    "contrast": contrast,
    "pixels": pixels,
}


def features(view: str, samples: Array, shape: Shape | None) -> Array:
    """The samples in a view, as rows of unit length. Plain vectors are their own only view."""
    if shape is None:
        return unit_rows(samples)
    chunks = []
    for start in range(0, len(samples), _CHUNK):
        rows = samples[start : start + _CHUNK]
        images = VIEWS[view](rows.reshape(len(rows), -1, *shape))
        chunks.append(unit_rows(images.reshape(len(rows), -1)))
    return np.concatenate(chunks)


def _pooled(images: Array, side: float) -> Array:
    """Local means in about `side` x `side` cells, but in no more cells than there are pixels."""
    step = max(side_of(images) / side, 1)
    height, width = (max(round(length / step), 1) for length in images.shape[-2:])
    return blur(images, _POOLING * step, (height, width))


@kernel
def _edges(images: Array) -> Array:
    """Split each gradient between the two nearest of eight directions. Bands add up."""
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
