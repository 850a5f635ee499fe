"""Arrays that may be larger than memory."""

from math import prod
from tempfile import TemporaryFile
from typing import Any
from weakref import finalize

import numpy as np
from numpy.typing import DTypeLike

_IN_MEMORY = 2**24  # values
_CHUNK_SIDE = 64


def scratch_array(shape: tuple[int, ...], dtype: DTypeLike) -> Any:
    """Zeros that take slices. Many are kept in a temporary file, which goes even after a kill.

    The file is chunked, so that one sample and one tile of all samples are both quick to reach.
    """
    if prod(shape) <= _IN_MEMORY:
        return np.zeros(shape, dtype)
    import h5py

    file = h5py.File(TemporaryFile(), "w")  # noqa: SIM115 (it lives as long as the array)
    chunks = (1, *(min(side, _CHUNK_SIDE) for side in shape[1:]))
    array = file.create_dataset("values", shape, dtype, chunks=chunks)
    finalize(array, file.close)
    return array
