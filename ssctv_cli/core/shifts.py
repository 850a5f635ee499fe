"""The whole-pixel shift under which two images match best."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from ssctv_cli.core.types import Array, Shape

Box = tuple[slice, slice]
_BLOCK = 2**18  # shifts x pairs of images that are compared at a time, to stay in the cache


def best_shifts(images: Array, references: Array, reach: Shape) -> tuple[Array, Array]:
    """For each pair (i, j): the largest sum over p of images[i, p + s] references[j, p], and its s.

    Both are float32 (n, height, width), with zero in their holes. A shift s is (down, across), and
    at most `reach`. Shifts across are taken by Fourier transform and shifts down by a matrix
    product, which is quick both for many pairs and for a long reach.
    """
    (height, width), sides = images.shape[1:], 2 * np.array(reach) + 1
    length = width + reach[1]
    spectra = np.ascontiguousarray(fft.rfft(references, length).conj().T)
    inverse = _inverse_transform(length, reach[1])
    step, scores, places = _BLOCK // (sides.prod() * len(references) + 1) + 1, [], []
    for start in range(0, len(images), step):
        padded = np.pad(images[start : start + step], [(0, 0), (reach[0], reach[0]), (0, 0)])
        rows = sliding_window_view(fft.rfft(padded, length).T, height, axis=1)
        products = rows.reshape(len(spectra), -1, height) @ spectra
        sums = (inverse @ products.reshape(len(spectra), -1)).real
        sums = sums.reshape(sides.prod(), len(padded), len(references))
        scores.append(sums.max(axis=0))
        places.append(sums.argmax(axis=0))
    across, down = np.divmod(np.concatenate(places), sides[0])
    return np.concatenate(scores), np.stack([down, across], axis=2) - reach


def _inverse_transform(length: int, reach: int) -> Array:
    """The matrix M for which (M @ spectrum).real is `irfft(spectrum)` at -reach..reach."""
    basis = np.eye(length // 2 + 1, dtype=np.complex64)
    whole = fft.irfft(basis, length, axis=0) - 1j * fft.irfft(1j * basis, length, axis=0)
    return whole[np.arange(-reach, reach + 1)]


def overlap(size: Shape, shift: Array) -> tuple[Box, Box]:
    """The part of an image that stays within `size` under a (y, x) shift, and where it lands."""

    def box(y: int, x: int) -> Box:
        return slice(max(y, 0), max(size[0] + y, 0)), slice(max(x, 0), max(size[1] + x, 0))

    return box(*-shift), box(*shift)
