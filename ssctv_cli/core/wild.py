"""Find the values that lie far outside all others, such as -9999 among 0..1."""

import numpy as np

from ssctv_cli.core.types import Array

_MOST_WILD = 0.01  # the share at each end. More would take thin bright strokes for wild values
_GAP = 10  # in widths of the tame range. Less would cut the tail off data with highlights
# Codes for "no data" are large, and may cover any share. Less would include plain white.
_LEAST_CODE = 999
_GLIMPSE = 20_000  # this many values place the quantiles well enough


def wild_values(values: Array, are_images: bool = True) -> Array:
    """A mask of the wild values.

    A band, a table's column or a whole vector may have a scale of its own.
    """
    wild = _beyond_a_gap(values)
    if not wild.any():
        return wild
    if not are_images:
        wild &= wild.mean(axis=1, keepdims=True) < 0.5
    if not are_images or values.ndim == 4:
        for band in np.flatnonzero(wild.reshape(-1, wild.shape[-1]).any(axis=0)):
            wild[..., band] &= _beyond_a_gap(values[..., band])
    return wild


def _beyond_a_gap(values: Array) -> Array:
    """A mask of the values that an empty gap, ten times as wide as all the rest, sets apart.

    The tame range starts between two quantiles, and grows over every value within ten of its
    widths until it meets no more. So a long tail, which has no such gap, is never wild.
    """
    wild = np.zeros(values.shape, bool)
    places = np.random.default_rng(0).integers(values.size, size=_GLIMPSE)
    glimpse = values.flat[places].astype(float)
    least, most = np.fmin.reduce(values, None), np.fmax.reduce(values, None)
    may_be_code = np.isin(glimpse, [least, most]) & (np.abs(glimpse) >= _LEAST_CODE)
    glimpse = glimpse[np.isfinite(glimpse) & ~may_be_code]
    if not len(glimpse):
        return wild
    low, high = np.quantile(glimpse, [_MOST_WILD, 1 - _MOST_WILD], method="nearest")
    while low < high:
        floor, ceiling = low - _GAP * (high - low), high + _GAP * (high - low)
        if floor <= least and most <= ceiling:
            break
        tame = values[(values >= floor) & (values <= ceiling)]
        if (tame.min(), tame.max()) == (low, high):
            return (values < floor) | (values > ceiling)
        low, high = np.float64(tame.min()), np.float64(tame.max())
    return wild
