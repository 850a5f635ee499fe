"""Cover an area with tiles that fade into each other, so that no seam shows."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from ssctv_cli.core.types import Array

_OVERLAP = 1 / 8  # of a tile's side


class Tile(NamedTuple):
    """An area, with its weights along each side. Those of all tiles add up to 1 at each pixel."""

    box: tuple[slice, slice]
    down: Array
    across: Array


def cut_tiles(height: int, width: int, side: int) -> list[Tile]:
    """Tiles of at most `side` pixels, whose weights fall linearly across each overlap."""

    def spans(length: int) -> Iterator[tuple[slice, Array]]:
        overlap = round(_OVERLAP * side)
        count = max(-(-(length - overlap) // (side - overlap)), 1)
        starts = np.arange(count + 1) * (length - overlap) // count
        rising = (np.arange(overlap) + 0.5) / overlap
        for at in range(count):
            weights = np.ones(starts[at + 1] - starts[at] + overlap, np.float32)
            if at > 0:
                weights[:overlap] = rising
            if at < count - 1:
                weights[-overlap:] = 1 - rising
            yield slice(starts[at], starts[at] + len(weights)), weights

    return [
        Tile((rows, columns), down, across)
        for (rows, down), (columns, across) in product(spans(height), spans(width))
    ]
