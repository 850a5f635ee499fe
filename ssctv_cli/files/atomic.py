"""Write a file, or replace a folder, whole or not at all."""

import ctypes
import errno
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import gettempdir
from typing import BinaryIO
from uuid import uuid4

_AT_FDCWD, _RENAME_EXCHANGE = -100, 2  # of Linux's renameat2, which Python does not wrap
_FULL_BELOW = 2**20  # free bytes


@contextmanager
def naming_full_disk(folder: Path) -> Iterator[None]:
    """A failed write does not say where. Those of NumPy and HDF5 do not even say why."""
    try:
        yield
    except (OSError, RuntimeError) as error:
        is_over_limit = getattr(error, "errno", None) in (errno.EDQUOT, errno.EFBIG)
        if is_over_limit or shutil.disk_usage(folder).free < _FULL_BELOW:
            raise OSError(f"no space is left to write in {folder}: {error}") from error
        if getattr(error, "errno", None) == errno.ENOSPC:
            raise OSError(f"no space is left in {folder}, or in {gettempdir()}") from error
        raise


@contextmanager
def atomic_file(path: Path) -> Iterator[BinaryIO]:
    """Open a hidden file beside `path`, which takes its place once it is safely on disk."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid4().hex}.part")
    try:
        with naming_full_disk(path.parent), partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    """Write UTF-8 text through `atomic_file`."""
    with atomic_file(path) as file:
        file.write(text.encode(errors="backslashreplace"))  # file names need not be Unicode


def exchange(first: Path, second: Path) -> bool:
    """Let two folders trade places in one step. False where the system cannot do that."""
    rename = sys.platform == "linux" and getattr(ctypes.CDLL(None), "renameat2", None)
    return bool(
        rename and rename(_AT_FDCWD, bytes(first), _AT_FDCWD, bytes(second), _RENAME_EXCHANGE) == 0
    )
