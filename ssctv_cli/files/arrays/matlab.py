"""MATLAB files of versions 4 to 7.3, with their structs, cells and sparse matrices.

Both formats are first read into a tree of dicts (structs), lists (cells) and arrays.
"""

import warnings
from collections.abc import Iterator
from contextlib import suppress
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from ssctv_cli.core.types import Array
from ssctv_cli.errors import InputError
from ssctv_cli.files.archives import MAX_VALUES, check_arrays
from ssctv_cli.files.arrays.names import Variables, is_vector, unreadable

_OBJECT = "a MATLAB object, such as a table or a string; convert it with table2array or cellstr"


def read_matlab(path: Path) -> Variables:
    """Fields are named `Data.X` and cells `X{1}`. Cells of one shape are also stacked as `X{:}`."""
    with path.open("rb") as file:
        start = file.read(19)
    if start == b"# Created by Octave":
        raise InputError(f"{path} is in Octave's text format; write it with `save -v7`")
    import h5py

    tree = _read_hdf5(path) if h5py.is_hdf5(path) else _read_v5(path)
    return dict(item for name, node in tree.items() for item in _flattened(name, node))


def _flattened(name: str, node: Any) -> Iterator[tuple[str, Array]]:
    if isinstance(node, dict):
        for field, child in node.items():
            yield from _flattened(f"{name}.{field}", child)
    elif isinstance(node, list):
        if (stack := _stacked(node)) is not None:
            yield f"{name}{{:}}", stack
            if is_vector(stack):  # single words or numbers, which are of no use one by one
                return
        for number, child in enumerate(node, start=1):
            yield from _flattened(f"{name}{{{number}}}", child)
    else:
        yield name, node


def _stacked(cells: list[Any]) -> Array | None:
    if len(cells) < 2 or not all(isinstance(c, np.ndarray) and c.dtype != object for c in cells):
        return None
    if len({(cell.shape, cell.dtype.kind == "U") for cell in cells}) > 1:
        return None
    return np.stack([cell.ravel() if is_vector(cell) else cell for cell in cells])


def _dense(matrix: Any) -> Array:
    if prod(matrix.shape) > MAX_VALUES:
        return unreadable(f"a sparse matrix with more than the limit of {MAX_VALUES:,} values")
    matrix.tocsc().check_format()  # or a damaged index would be followed out of the array
    return matrix.toarray()


def _read_v5(path: Path) -> dict[str, Any]:
    from scipy.io.matlab import MatReadError, loadmat, whosmat

    try:
        with suppress(TypeError):  # which whosmat raises at an object
            listed = whosmat(path)
            check_arrays(path, [(shape, 8) for _, shape, kind in listed if kind != "sparse"])
        with warnings.catch_warnings(action="ignore"):  # about objects, which have no name
            loaded = loadmat(path)
    except MatReadError as error:
        raise ValueError(error) from error
    if "None" in loaded:
        loaded["an object"] = loaded.pop("None")
    return {name: _v5_node(value) for name, value in loaded.items() if not name.startswith("__")}


def _v5_node(value: Any) -> Any:
    if hasattr(value, "toarray"):
        return _dense(value)
    if type(value) is not np.ndarray:
        return unreadable(_OBJECT)
    if value.dtype == object and value.size == 1 and value.item() is None:  # a struct of no fields
        return {}
    if fields := value.dtype.names:
        if value.size == 1:
            return {field: _v5_node(value[field].item()) for field in fields}
        return {field: _v5_node(value[field]) for field in fields}
    return [_v5_node(cell) for cell in value.ravel("F")] if value.dtype == object else value


def _read_hdf5(path: Path) -> dict[str, Any]:
    import h5py

    with h5py.File(path) as file:
        items: list[Any] = []
        file.visititems(lambda _, item: items.append(item))
        arrays = [item for item in items if isinstance(item, h5py.Dataset)]
        check_arrays(path, [(array.shape, array.dtype.itemsize) for array in arrays])
        return {name: _hdf5_node(file[name]) for name in file if not name.startswith("#")}


def _hdf5_node(item: Any) -> Any:
    """Version 7.3 stores axes in reverse, text as UTF-16 codes, and cells as references."""
    import h5py
    from scipy.sparse import csc_array

    notes = dict(item.attrs)
    if "MATLAB_object_decode" in notes:
        return unreadable(_OBJECT)
    if "MATLAB_sparse" in notes:
        values, rows, starts = (np.asarray(item.get(part, [])) for part in ("data", "ir", "jc"))
        shape = int(notes["MATLAB_sparse"]), len(starts) - 1
        return _dense(csc_array((values, rows.astype(int), starts.astype(int)), shape))
    if isinstance(item, h5py.Group):
        return {field: _hdf5_node(child) for field, child in item.items()}
    if notes.get("MATLAB_empty"):
        return np.empty((0, 0))
    values = np.asarray(item[()])
    if h5py.check_ref_dtype(item.dtype):
        return [_hdf5_node(item.file[reference]) for reference in values.flat]
    if notes.get("MATLAB_class") in ("char", b"char"):
        return np.array(["".join(map(chr, codes.flat)) for codes in values.T])
    return unreadable(_OBJECT) if values.dtype == object else values.T
