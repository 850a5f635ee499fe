"""Hide pixels that are seen, to measure how well holes like the real ones are repaired."""

import cv2
import numpy as np

from ssctv_cli.core.repair.inpaint import local_mean
from ssctv_cli.core.types import Array

_HIDDEN = 0.1  # of an image's seen pixels; more would make its repair harder than the real one
_MOST_COPIES = 8  # of a sparse pattern of holes, to have enough to measure
_BLUR = 2  # pixels
_TINY = 1e-6  # a square below the rounding of 8 bits


def probe(holes: Array, rng: np.random.Generator) -> Array:
    """Seen pixels to hide: some pieces of the (bands, h, w) `holes`, moved at random."""
    missing = int(np.count_nonzero(holes))
    wanted = _HIDDEN * (holes.size - missing)
    copies = min(wanted // max(missing, 1), _MOST_COPIES)
    moved = np.zeros_like(holes)
    for attempt in range(4 * _MOST_COPIES):
        more = np.roll(holes, rng.integers(holes.shape[1:]), axis=(1, 2)) & ~holes
        moved |= more
        if attempt + 1 >= copies and moved.any():
            break
    anywhere = moved.max(axis=0)
    count, labels = cv2.connectedComponents(anywhere.view(np.uint8), connectivity=4)
    pieces = np.asarray(labels, np.int32)[anywhere]
    order = 1 + rng.permutation(count - 1)
    sizes = np.bincount(pieces)[order] * len(holes)
    kept = np.zeros(count, bool)
    kept[order[sizes.cumsum() - sizes < wanted]] = True
    anywhere[anywhere.copy()] = kept[pieces]
    hidden = moved & anywhere
    if np.count_nonzero(hidden) > 5 * wanted:  # one piece as large as what is seen: take a part
        hidden.flat[np.flatnonzero(hidden)[max(int(3 * wanted), 1) :]] = False
    return hidden


def doubt_with_donors(misfit: Array, holes: Array, disagreement: Array) -> Array:
    """For each pixel, a number to which its squared error should be roughly proportional.

    It is m^0.45 d^0.6 (1 + depth)^0.65: m is the mean square of the `misfit` on the seen pixels
    nearby, d that of the donors' `disagreement` with the repair, and the depth is in `holes`.
    The powers were fitted to the real errors on faces, turning objects and footage.
    """
    seen = (misfit == misfit).mean(axis=0, dtype=np.float32)
    nearby = _nearby((np.nan_to_num(misfit) ** 2).mean(axis=0), seen)
    spread = cv2.GaussianBlur(disagreement, (0, 0), _BLUR) + _TINY
    return nearby**0.45 * spread**0.6 * _depth(holes) ** 0.65


def doubt_alone(planes: Array, holes: Array) -> Array:
    """The same without donors: r^0.95 (1 + depth)^0.65, where r is the detail's mean square."""
    seen = (planes == planes).mean(axis=0, dtype=np.float32)
    sums = np.nan_to_num(planes).mean(axis=0)
    smooth = cv2.GaussianBlur(sums, (0, 0), _BLUR) / (cv2.GaussianBlur(seen, (0, 0), _BLUR) + 1e-9)
    return _nearby((sums - smooth * seen) ** 2, seen) ** 0.95 * _depth(holes) ** 0.65


def _nearby(squares: Array, seen: Array) -> Array:
    return np.maximum(local_mean(squares / 16, seen / 16), 0) + _TINY  # over some 16 seen pixels


def _depth(holes: Array) -> Array:
    distances = cv2.distanceTransform(holes.view(np.uint8), cv2.DIST_L2, 3)
    return 1 + np.minimum(distances, max(holes.shape))
