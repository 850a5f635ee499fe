"""Open any array file into its named arrays."""

import gzip
import re
import struct
from collections.abc import Callable
from math import prod
from pathlib import Path
from typing import IO
from zipfile import ZipFile

import numpy as np
from numpy.lib import format as npy

from ssctv_cli.core.types import Array
from ssctv_cli.errors import InputError
from ssctv_cli.files.archives import DAMAGED_ARCHIVE, check_arrays, open_zip
from ssctv_cli.files.arrays.matlab import read_matlab
from ssctv_cli.files.arrays.names import Variables, unreadable
from ssctv_cli.files.arrays.rows import is_table

_PICKLED = "pickled objects, which are not safe to load; save plain numbers or strings"
_IDX_TYPES = {8: "u1", 9: "i1", 11: ">i2", 12: ">i4", 13: ">f4", 14: ">f8"}


def read_variables(path: Path) -> Variables:
    """The arrays of a .npy, .npz, .mat, idx or CSV file, by name.

    A file with no names gives `array` or `table`. Structs and cells give `Data.X` and `X{1}`. What
    cannot be read has the dtype `object`, and holds a few words on what it is.
    """
    read = _table if is_table(path) else _reader(path)
    if read is None:
        raise InputError(
            f"cannot read {path}: give a folder, or a .zip, .nc, .npy, .npz, .mat, .csv or idx file"
        )
    try:
        return read(path)
    except (InputError, PermissionError, FileNotFoundError):
        raise
    except (*DAMAGED_ARCHIVE, OSError, ValueError, TypeError, LookupError, struct.error) as error:
        raise InputError(f"{path} is damaged or cut off: {error}") from error


def is_array_file(path: Path) -> bool:
    """Whether `path` has the name of a binary array file."""
    return _reader(path) is not None


def _reader(path: Path) -> Callable[[Path], Variables] | None:
    if re.search(r"(idx\d?|ubyte)(\.gz)?$", path.name.lower()):
        return _idx
    return {".npy": _npy, ".npz": _npz, ".mat": read_matlab}.get(path.suffix.lower())


def _npy(path: Path) -> Variables:
    """Mapped into memory, so that its size can be refused before it is read."""
    with path.open("rb") as file:
        if file.read(1) == b"\x80":  # as a masked array's `dump` writes
            return {"array": unreadable(_PICKLED)}
        file.seek(0)
        if _npy_header(file)[1].hasobject:
            return {"array": unreadable(_PICKLED)}
    return {"array": np.asarray(npy.open_memmap(path, mode="r"))}


def _npz(path: Path) -> Variables:
    with open_zip(path) as archive:
        names = [name for name in archive.namelist() if name.endswith(".npy")]
        headers = {name: _npy_header(archive.open(name)) for name in names}
        check_arrays(path, [(shape, kind.itemsize) for shape, kind in headers.values()])
        variables = {name[:-4]: _member(archive, name, headers[name][1]) for name in names}
    if {"format", "shape", "data"} < set(variables):  # as scipy.sparse.save_npz writes
        from scipy.sparse import load_npz

        check_arrays(path, [(tuple(variables["shape"]), variables["data"].itemsize)])
        return {"array": load_npz(path).toarray()}
    return variables


def _member(archive: ZipFile, name: str, kind: np.dtype) -> Array:
    return unreadable(_PICKLED) if kind.hasobject else npy.read_array(archive.open(name))


def _npy_header(file: IO[bytes]) -> tuple[tuple[int, ...], np.dtype]:
    is_first = npy.read_magic(file) == (1, 0)
    shape, _, kind = (npy.read_array_header_1_0 if is_first else npy.read_array_header_2_0)(file)
    return shape, kind


def _idx(path: Path) -> Variables:
    """MNIST's format: two zero bytes, the type, the number of axes, their lengths, the values."""
    with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
        zero, code, n_axes = struct.unpack(">HBB", file.read(4))
        if zero or code not in _IDX_TYPES:
            raise ValueError("it does not begin as an idx file")
        shape, kind = (
            struct.unpack(f">{n_axes}I", file.read(4 * n_axes)),
            np.dtype(_IDX_TYPES[code]),
        )
        check_arrays(path, [(shape, kind.itemsize)])
        values = file.read(prod(shape) * kind.itemsize + 1)  # one more, to reach gzip's checksum
    return {"array": np.frombuffer(values, kind).reshape(shape)}


def _table(path: Path) -> Variables:
    """All the columns but that of the rows' names."""
    from ssctv_cli.files.arrays.tabular import numeric, read_numbers

    table = read_numbers(path)
    return {"table": numeric(table.loc[:, table.columns != ""], path).to_numpy()}
