"""The arrays that ssctv itself saves: prepared data sets and masks."""

import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from ssctv_cli.core.types import Array
from ssctv_cli.errors import InputError
from ssctv_cli.files.archives import DAMAGED_ARCHIVE
from ssctv_cli.files.atomic import atomic_file

FORMAT = 1


def save_arrays(path: Path, **arrays: Any) -> None:
    """Write a compressed .npz with the format's version, whole or not at all."""
    with atomic_file(path) as file:
        np.savez_compressed(file, format=FORMAT, **arrays)


def load_arrays(path: Path, names: Iterable[str], remedy: str) -> dict[str, Array]:
    """Read the arrays `names`. If the file is absent or damaged, the error ends with `remedy`."""
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file) as saved:
            version = int(saved.get("format", FORMAT))
            arrays = {name: saved[name] for name in names} if version <= FORMAT else {}
    except FileNotFoundError as error:
        raise InputError(f"{path} is missing; {remedy}") from error
    except (*DAMAGED_ARCHIVE, ValueError, KeyError) as error:
        raise InputError(f"{path} is damaged; {remedy}") from error
    if version > FORMAT:
        raise InputError(f"{path} has format {version}, which needs a newer ssctv")
    return arrays


def content_digest(arrays: Iterable[Array]) -> str:
    """The SHA-256 of the arrays' bytes, one after another."""
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()
