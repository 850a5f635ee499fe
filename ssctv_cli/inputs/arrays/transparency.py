"""Whether the fourth band of an array is transparency, which no array file can declare."""

import numpy as np

from ssctv_cli.core.types import Array
from ssctv_cli.inputs.arrays.orientation import few

_OPAQUE = (1, 255, 65535)
_FLATTER = 1 / 3  # soft edges leave alpha well below this; a band that saturates stays above


def is_transparency(images: Array) -> bool:
    """Alpha reaches full opacity and keeps to two levels, far more than any of the colours does."""
    bands = few(images).reshape(-1, 4).T
    if np.fmax.reduce(images[..., 3], axis=None) not in _OPAQUE:
        return False
    *colours, alpha = map(_share_beyond_two_levels, bands)
    return alpha <= _FLATTER * max(colours)


def _share_beyond_two_levels(band: Array) -> float:
    counts = np.sort(np.unique(band[~np.isnan(band)], return_counts=True)[1])
    return counts[:-2].sum() / max(counts.sum(), 1)
