"""The numbers that the page shows: a table's cells, and each pixel's course through a series.

Both travel as the values and their expected errors, which are `_SEEN` outside the holes.
"""

import zlib
from base64 import b64encode
from math import ceil, sqrt
from typing import Any

import numpy as np

from ssctv_cli.core.repair.quality import Quality
from ssctv_cli.core.repair.whole import Repair
from ssctv_cli.core.types import Array
from ssctv_cli.inputs.collection import Collection, Comparison

_MOST_VALUES = 1_500_000  # which take up to 10 MB of the page
_MOST_COLUMNS = 100
_SEEN = -1


def table_values(collection: Collection, result: Repair | None, order: Array) -> dict[str, Any]:
    """Of a large table, only the columns with the most holes, and the first rows of `order`."""
    samples = collection.samples
    columns = np.sort(np.argsort(-np.isnan(samples).sum(axis=0), kind="stable")[:_MOST_COLUMNS])
    rows = np.sort(order[: _MOST_VALUES // len(columns)])
    values, holes = samples[rows], np.isnan(samples[rows])
    errors = np.full(values.shape, np.nan, np.float32)
    if result:
        values = np.asarray(result.restored)[rows]
        errors = result.quality.take(rows).uncertainty(holes)
    heads = collection.band_names or range(samples.shape[1])
    return {
        "rows": rows.tolist(),
        "heads": [str(heads[column]) for column in columns],
        "values": _packed(values[:, columns]),
        "errors": _packed(np.where(holes, errors, _SEEN)[:, columns].astype(np.float32)),
    }


class PixelSeries:
    """Collects comparisons, from any thread. Of a large scene it keeps a grid of pixels."""

    def __init__(self, collection: Collection, quality: Quality) -> None:
        self.collection, self.quality = collection, quality
        count, (height, width, bands) = len(collection.names), collection.damaged(0).pixels.shape
        self.size, self.step = (height, width), 1
        if (pixels := max(_MOST_VALUES // (count * bands), 1)) < height * width:
            self.step = ceil(sqrt(height * width / pixels))
        grid = ceil(height / self.step), ceil(width / self.step)
        self.values, self.errors = np.empty((2, *grid, bands, count), np.float32)

    def add(self, comparison: Comparison) -> None:
        """Keep the grid's pixels of these dates."""
        pairs = zip(comparison.after, comparison.holes, strict=True)
        for index, (after, holes) in enumerate(pairs, comparison.first):
            values = self._on_grid(after) * comparison.gain
            if (left := self.collection.left) is not None:
                values = np.where(self._on_grid(left), np.nan, values)
            errors = self._on_grid(self.quality.deviations(index, self.size))
            self.values[..., index] = values
            self.errors[..., index] = np.where(self._on_grid(holes), errors, _SEEN)

    def finish(self) -> dict[str, Any]:
        """The arrays are (rows, columns, bands, dates)."""
        bands = self.collection.band_names or range(1, self.values.shape[2] + 1)
        return {
            "step": self.step,
            "shape": self.values.shape,
            "bands": list(map(str, bands)),
            "values": _packed(self.values),
            "errors": _packed(self.errors),
        }

    def _on_grid(self, image: Array) -> Array:
        return np.atleast_3d(image)[:: self.step, :: self.step]


def _packed(values: Array) -> dict[str, Any]:
    floats = np.ascontiguousarray(values, "<f8" if values.dtype == np.float64 else "<f4")
    return {"bytes": floats.itemsize, "deflated": b64encode(zlib.compress(floats.data, 1)).decode()}
