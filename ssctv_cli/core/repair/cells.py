"""Small images cut into 4 x 4 cells, the layout in which `windows.fit_moved` reads them."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ssctv_cli.core.solvers.lanes import LANES, aligned
from ssctv_cli.core.solvers.windows import SIDE, shares
from ssctv_cli.core.types import Array, Shape


class Cells(NamedTuple):
    """Indices between a sample's entries and (slots, LANES), with a cell in each lane."""

    inner: Array  # the entry in each slot
    real: Array  # False where a cell reaches past the image's edge
    bordered: Array  # like `inner`, with a pixel more on every side of each cell
    slots: Array  # the rows of `bordered` that make `inner`
    moves: tuple[int, ...]  # the steps between its rows that shift by nothing, or a pixel each way
    places: Array  # each entry's place in `inner`, flat
    blending: Array  # (slots, 9, LANES): the shares of the windows at the 3 x 3 cells around


@lru_cache(8)
def cells(shape: Shape, entries: int) -> Cells:
    """The cells of samples whose `entries` are whole planes of `shape`."""
    bands = entries // (shape[0] * shape[1])
    tall, wide = (-(-side // SIDE) for side in shape)
    band, y, x, down, across = np.indices((bands, tall + 2, wide + 2, SIDE, SIDE))
    inside = (y > 0) & (y <= tall) & (x > 0) & (x <= wide)
    y, x = down * tall + y - 1, across * wide + x - 1
    bordered = np.ravel_multi_index((band, y, x), (bands, *shape), mode="clip").reshape(-1, LANES)
    slots = np.flatnonzero(inside[..., 0, 0])
    y, x, down, across = (a.reshape(-1, LANES)[slots] for a in (y, x, down, across))
    inner, real = bordered[slots], (y < shape[0]) & (x < shape[1])
    places = np.flatnonzero(real)[np.argsort(inner[real])]

    rows, columns = (np.pad(shares(SIDE * side, SIDE), ((1, 1), (0, 0))) for side in (tall, wide))
    blending = np.stack(
        [rows[down + a, y] * columns[across + b, x] for a, b in np.ndindex(3, 3)], axis=1
    )
    blending /= blending.sum(axis=1, keepdims=True)
    moves = (0, 1, -1, wide + 2, -wide - 2)
    return Cells(inner, real, bordered, slots, moves, places, blending)


def laid_out(samples: Array, entries: Array) -> Array:
    """Each sample's `entries`, such as those of `Cells.inner`, for the kernels to read."""
    out = aligned(len(samples), *entries.shape)
    return samples.take(entries, axis=1, out=out, mode="clip")
