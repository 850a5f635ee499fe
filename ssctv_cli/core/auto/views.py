"""Features under which images of one thing are close, although their pixels are not.

Images are (n, bands, height, width).
"""

from collections.abc import Callable

import numpy as np

from ssctv_cli.core.filters import contrast, pooled
from ssctv_cli.core.jit import kernel
from ssctv_cli.core.rows import unit_rows
from ssctv_cli.core.threads import in_threads
from ssctv_cli.core.types import Array, Shape

_COARSE, _FINE = 10, 16  # cells a side; fewer forgive more distortion, and tell less apart
_POOLING = 0.6  # the blur before sampling, in cells; less makes features jump under small shifts
_CHUNK = 64  # images at a time, to stay in the cache


def outline(images: Array) -> Array:
    """(pooled edge strengths in eight directions)^1/4, which change little under distortion."""
    return np.sqrt(np.sqrt(pooled(_edges(images), _COARSE, _POOLING)))


def texture(images: Array) -> Array:
    """(pooled edge strengths of the contrast)^1/2, which bear some lighting and some distortion."""
    return np.sqrt(pooled(_edges(contrast(images)), _FINE, _POOLING))


def pixels(images: Array) -> Array:
    """Coarse brightness and colour, which the other views discard."""
    return pooled(images, _FINE, _POOLING)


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

    def of_chunk(start: int) -> Array:
        rows = samples[start : start + _CHUNK]
        return unit_rows(VIEWS[view](rows.reshape(len(rows), -1, *shape)).reshape(len(rows), -1))

    return np.concatenate(in_threads(of_chunk, range(0, len(samples), _CHUNK)))


def _edges(images: Array) -> Array:
    """The strength of the gradient in each of eight directions. Bands add up."""
    n, bands, height, width = images.shape
    padded = np.pad(images, [(0, 0), (0, 0), (1, 1), (1, 1)], "edge")
    across = padded[..., 1:-1, 2:] - padded[..., 1:-1, :-2]
    down = padded[..., 2:, 1:-1] - padded[..., :-2, 1:-1]
    edges = np.zeros((n, 8, height * width), np.float32)
    _share_out(across.reshape(n, bands, -1), down.reshape(n, bands, -1), edges)
    return edges.reshape(n, 8, height, width)


@kernel
def _share_out(across: Array, down: Array, edges: Array) -> None:
    """Split each gradient between the two nearest directions, a quarter turn at a time."""
    zero, root2 = np.float32(0), np.float32(2**0.5)
    for i in range(len(edges)):
        for band in range(across.shape[1]):
            for direction in range(0, edges.shape[1], 2):
                for p in range(edges.shape[2]):
                    a, b = across[i, band, p], down[i, band, p]
                    edges[i, direction, p] += max(a - abs(b), zero)
                    edges[i, direction + 1, p] += root2 * max(min(a, b), zero)
                    across[i, band, p], down[i, band, p] = b, -a
