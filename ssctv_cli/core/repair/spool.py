"""Results that wait on disk, so that memory does not grow with their number."""

import pickle
from collections import defaultdict
from tempfile import TemporaryFile
from threading import Lock
from typing import Any
from weakref import finalize

import numpy as np

from ssctv_cli.core.shifts import Box
from ssctv_cli.core.types import Array


class Spool:
    """Arrays by index, kept in a temporary file."""

    def __init__(self) -> None:
        self._file, self._lock = TemporaryFile(), Lock()  # noqa: SIM115 (it lives as long as we do)
        self._places: dict[int, int] = {}
        finalize(self, self._file.close)

    def __setitem__(self, index: int, values: Any) -> None:
        with self._lock:
            self._places[index] = self._file.seek(0, 2)
            pickle.dump(values, self._file, protocol=5)

    def __getitem__(self, index: int) -> Any:
        with self._lock:
            self._file.seek(self._places[index])
            return pickle.load(self._file)


class Patches(Spool):
    """Images of one (h, w, bands) shape that are 0 but in some pixels, which alone are stored."""

    def __init__(self, shape: tuple[int, ...], *, as_planes: bool = False) -> None:
        super().__init__()
        self._shape, self._as_planes = shape, as_planes
        self._parts: dict[int, list[int]] = defaultdict(list)

    def add(self, index: int, box: Box, where: Array, values: Array) -> None:
        """Set the pixels of the (h, w) mask `where`, within `box`, to those of `values`."""
        self._parts[index].append(len(self._places))
        self[len(self._places)] = box, np.packbits(where), values[where]

    def __getitem__(self, index: int) -> Array:
        parts = list(map(super().__getitem__, self._parts.get(index, ())))
        image = np.zeros(self._shape, parts[0][2].dtype if parts else np.uint8)
        for box, bits, values in parts:
            size = image[box].shape[:2]
            image[box][np.unpackbits(bits, count=size[0] * size[1]).view(bool).reshape(size)] = (
                values
            )
        return np.moveaxis(image, 2, 0).astype(np.float32) if self._as_planes else image
