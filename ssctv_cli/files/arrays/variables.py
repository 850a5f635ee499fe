"""The named arrays of a .npy, .npz, .mat or CSV file."""

import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd
from natsort import natsorted

from ssctv_cli.core.types import Array
from ssctv_cli.errors import InputError
from ssctv_cli.files.archives import DAMAGED_ARCHIVE, open_zip
from ssctv_cli.files.arrays.tabular import TABLE_SUFFIXES, numeric, read_numbers

LABEL_NAMES = ("labels", "label", "gnd", "truth", "target", "class", "classes", "y", "s")
ARRAY_SUFFIXES = {".npy", ".npz", ".mat"}
MAX_BYTES = 2**33
_ID_COLUMNS = ("", "id", "index", "name", "file", "filename", "unnamed: 0")


def read_variables(path: Path, label_column: str | None = None) -> dict[str, Array]:
    suffix = path.suffix.lower()
    if suffix in TABLE_SUFFIXES:
        return _table(path, label_column)
    if suffix not in ARRAY_SUFFIXES:
        raise InputError(f"cannot read {path}: give a folder, or a .zip, .npy, .npz, .mat or .csv")
    try:
        return {".npy": _npy, ".npz": _npz, ".mat": _mat}[suffix](path)
    except InputError:
        raise
    except (*DAMAGED_ARCHIVE, OSError, ValueError, TypeError, IndexError) as error:
        if "pickle" in str(error) or "Python objects" in str(error):
            raise InputError(
                f"{path} holds pickled objects, which are not safe to load, or is no NumPy file; "
                "save a plain numeric array, with NaN in its holes"
            ) from error
        raise InputError(f"{path} is damaged or cut off: {error}") from error


def named(
    variables: dict[str, Array], names: Iterable[str], *, or_only: bool = False
) -> str | None:
    """The variable with the first of `names`, in any letter case, or else the only one."""
    only = next(iter(variables)) if or_only and len(variables) == 1 else None
    return next((key for name in names for key in variables if key.lower() == name), only)


def is_vector(array: Array) -> bool:
    return array.size == max(array.shape, default=0)


def _npy(path: Path) -> dict[str, Array]:
    return {"array": np.asarray(np.lib.format.open_memmap(path, mode="r"))}


def _npz(path: Path) -> dict[str, Array]:
    with open_zip(path) as archive:
        _check_bytes(path, sum(member.file_size for member in archive.infolist()))
        names = [name for name in archive.namelist() if name.endswith(".npy")]
        return {name[:-4]: np.lib.format.read_array(archive.open(name)) for name in names}


def _mat(path: Path) -> dict[str, Array]:
    import h5py
    from scipy.io.matlab import MatReadError, loadmat, whosmat
    from scipy.sparse import issparse

    if h5py.is_hdf5(path):  # version 7.3, whose axes are stored in reverse
        with h5py.File(path) as file:
            stored = {k: v for k, v in file.items() if isinstance(v, h5py.Dataset) and v.ndim}
            _check_bytes(path, sum(value.nbytes for value in stored.values()))
            return {k: value[()].T for k, value in stored.items() if value.dtype.kind in "buif"}
    try:
        _check_bytes(path, sum(8 * np.prod(shape, dtype=float) for _, shape, _ in whosmat(path)))
        loaded = {k: v.toarray() if issparse(v) else v for k, v in loadmat(path).items()}
    except MatReadError as error:
        raise ValueError(error) from error
    return {
        k: v for k, v in loaded.items() if isinstance(v, np.ndarray) and v.dtype.kind in "buifU"
    }


def _table(path: Path, label_column: str | None) -> dict[str, Array]:
    table = read_numbers(path)
    columns = list(table.columns)
    if label_column is None:
        labelled = [i for i, column in enumerate(columns) if column in LABEL_NAMES[:-2]][:1]
    elif label_column.lower() in columns and not label_column.isdigit():
        labelled = [columns.index(label_column.lower())]
    elif label_column.isdigit() and 1 <= int(label_column) <= len(columns):
        labelled = [int(label_column) - 1]
    else:
        raise InputError(f"{path} has no column {label_column!r}; give a name, or a number from 1")
    kept = [
        i
        for i, (column, values) in enumerate(table.items())
        if i not in labelled and column not in _ID_COLUMNS and not _is_prose(values)
    ]
    if len({re.sub(r"\d+", "#", str(columns[i])) for i in kept}) == 1:  # pixel1, pixel2, ...
        kept = natsorted(kept, key=columns.__getitem__)
    labels = {"labels": table.iloc[:, labelled[0]].astype(str).to_numpy(str)} if labelled else {}
    return {"table": numeric(table.iloc[:, kept], path).to_numpy()} | labels


def _is_prose(column: pd.Series) -> bool:
    """Names or remarks: text, with no number among it."""
    is_text = not pd.api.types.is_numeric_dtype(column)
    return is_text and bool(pd.to_numeric(column, errors="coerce").isna().all())


def _check_bytes(path: Path, size: float) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"{path} unpacks to {size / 2**30:.0f} GiB; the limit is {MAX_BYTES >> 30}"
        )
