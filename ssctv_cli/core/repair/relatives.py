"""Samples that resemble each other and have the same holes, and so cannot help each other.

A copy would be its twin's best donor, and confirm whatever was guessed first. So it is left out,
and takes its original's repair. Looser relatives, such as the frames through which a hole lasts,
stay in, and validation hides the same pixels in all of them.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from ssctv_cli.core.graphs.neighbours import nearest
from ssctv_cli.core.repair.pyramid import shrink
from ssctv_cli.core.rows import unit_rows
from ssctv_cli.core.samples import Damaged, SampleSet
from ssctv_cli.core.types import Array
from ssctv_cli.core.units import Units

_CELLS = 12  # a side of the thumbnails by which samples are compared
_NEIGHBOURS = 8
_SAME_HOLES = 0.7  # the correlation of two masks; lower links samples by chance
_COPY_HOLES, _COPY_COSINE = 0.9, 0.99  # what makes a pair worth comparing at full size
# A copy differs nowhere by more than this share of the squared step between adjacent pixels.
# Noise and lossy coding stay below it, and a shift of one pixel is far above.
_COPY_DIFFERENCE = 0.25
_COPY_PATCH = 8  # pixels a side, over which that difference is averaged
_COPY_VECTOR = 1e-3  # the same for vectors, as a share of their variance


class Relatives(NamedTuple):
    """For each sample. A copy is `gain` times its original plus `offset`, in its own units."""

    original: Array  # the sample itself, if it is no copy
    gain: Array
    offset: Array
    family: Array  # a label that it shares with all its relatives


def find_relatives(given: SampleSet) -> Relatives:
    """Link each sample to those of its neighbours that lack the same pixels."""
    count = len(given.samples)
    found = Relatives(np.arange(count), np.ones(count), np.zeros(count), np.arange(count))
    if count == 1:
        return found
    units = Units.of_each(given.samples)
    neighbours, cosines, overlaps = _compared(units.planes(given.samples))
    candidates = _components(neighbours, (cosines > _COPY_COSINE) & (overlaps > _COPY_HOLES))
    latest: dict[int, int] = {}  # the last original among each group of candidates
    for index in np.flatnonzero(np.bincount(candidates)[candidates] > 1).tolist():
        other = latest.setdefault(candidates[index], index)
        if other != index and (fit := _as_copy(given.damaged(index), given.damaged(other), units)):
            found.original[index], (found.gain[index], found.offset[index]) = other, fit
        else:
            latest[candidates[index]] = index
    return found._replace(family=_components(neighbours, overlaps > _SAME_HOLES))


def _compared(planes: Array) -> tuple[Array, Array, Array]:
    """Each sample's neighbours, with the correlations of their values and of their holes."""
    count, _, height, width = planes.shape
    size, flat = (min(height, _CELLS), min(width, _CELLS)), planes.reshape(-1, height, width)
    values = shrink(flat, size).reshape(count, -1)
    lost = shrink(np.isnan(flat).astype(np.float32), size).reshape(count, -1)
    lost -= lost.mean(axis=1, keepdims=True)
    if height * width > 1:  # brightness and contrast make no other image
        seen = np.maximum((values == values).sum(axis=1, keepdims=True), 1)
        values -= np.nansum(values, axis=1, keepdims=True) / seen
    atoms, masks = unit_rows(np.nan_to_num(values)), unit_rows(lost)
    neighbours, cosines = nearest(atoms, atoms, atoms, _NEIGHBOURS, same=True, mirrored=False)
    overlaps = np.transpose([np.vecdot(masks, masks[column]) for column in neighbours.T])
    return neighbours, cosines, overlaps


def _components(neighbours: Array, linked: Array) -> Array:
    rows, places = np.nonzero(linked)
    links = csr_array((np.ones(len(rows)), (rows, neighbours[rows, places])), (len(linked),) * 2)
    return connected_components(links, directed=False)[1]


def _as_copy(image: Damaged, other: Damaged, units: Units) -> tuple[float, float] | None:
    """The gain and offset that turn `other` into `image`, if it is a copy."""
    if (image.pixels.shape, image.pixels.dtype) != (other.pixels.shape, other.pixels.dtype):
        return None
    holes = image.holes | other.holes
    if (image.holes & other.holes).sum() < _COPY_HOLES * holes.sum():
        return None
    if np.all((image.pixels == other.pixels) | holes):
        return 1.0, 0.0
    y, x = (units.scaled(each._replace(holes=holes).floats()) for each in (image, other))
    if y.shape[:2] == (1, 1):
        return (1.0, 0.0) if np.nanmean((y - x) ** 2) < _COPY_VECTOR * np.nanmean(x**2) else None
    seen = y == y
    gain = np.std(y[seen]) / (np.std(x[seen]) or 1)
    squares = ((y - y[seen].mean() - gain * (x - x[seen].mean())) ** 2).mean(axis=2)
    patches = (max(len(y) // _COPY_PATCH, 1), max(y.shape[1] // _COPY_PATCH, 1))
    steps = np.concatenate([np.diff(y, axis=axis).ravel() for axis in (0, 1)])
    limit = _COPY_DIFFERENCE * np.nansum(steps**2) / max(np.count_nonzero(steps == steps), 1)
    if np.fmax.reduce(shrink(squares[None], patches), None) > limit:
        return None
    means = [each.pixels[seen].mean(dtype=float) for each in (image, other)]
    return float(gain), float(means[0] - float(gain) * means[1])
