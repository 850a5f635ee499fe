"""Open packed files without trusting them. Sizes are checked before anything is unpacked."""

import ntpath
import zipfile
import zlib
from collections.abc import Iterable
from math import prod
from pathlib import Path

from ssctv_cli.errors import InputError

DAMAGED_ARCHIVE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError)
MAX_VALUES = 2**30  # in one array: as many as any method takes
MAX_BYTES = 2**33  # of an array file, unpacked
_HARMLESS_BYTES = 2**28  # what any archive may unpack to
_MAX_RATIO = 200  # of unpacked to packed size, beyond that; images stay far below it


def open_zip(path: Path) -> zipfile.ZipFile:
    """Open an archive, unless it is damaged, encrypted, a bomb, or has members outside itself."""
    try:
        try:
            archive = zipfile.ZipFile(path, metadata_encoding="utf-8")  # macOS does not flag it
        except UnicodeDecodeError:
            archive = zipfile.ZipFile(path)
    except (*DAMAGED_ARCHIVE, UnicodeDecodeError) as error:
        raise InputError(f"{path} is damaged or cut off: {error}") from error
    unpacked = sum(member.file_size for member in archive.infolist())
    if unpacked > max(_HARMLESS_BYTES, _MAX_RATIO * path.stat().st_size):
        raise InputError(f"{path} unpacks to {unpacked / 2**20:,.0f} MiB: a decompression bomb?")
    for member in archive.infolist():
        if not stays_inside(member.filename):
            raise InputError(f"{path}: the member {member.filename!r} points outside the archive")
        if member.flag_bits & 1:
            raise InputError(f"{path} is encrypted; unpack it first")
    return archive


def stays_inside(name: str) -> bool:
    """Whether a relative name stays within its folder, on every system."""
    parts = name.replace("\\", "/").split("/")
    return bool(parts[0]) and ".." not in parts and not ntpath.splitdrive(name)[0]


def check_arrays(path: Path, arrays: Iterable[tuple[tuple[int, ...], int]]) -> None:
    """Refuse a file by the shape and item size of each of its arrays."""
    sizes = [(prod(map(int, shape)), item_bytes) for shape, item_bytes in arrays]
    if (values := max(sizes, default=(0, 0))[0]) > MAX_VALUES:
        raise InputError(f"{path} has an array of {values:,} values; the limit is {MAX_VALUES:,}")
    check_bytes(path, sum(map(prod, sizes)))


def check_bytes(path: Path, size: int) -> None:
    """Refuse a file that unpacks to `size` bytes, if that is too many."""
    if size > MAX_BYTES:
        raise InputError(f"{path} unpacks to more than the limit of {MAX_BYTES >> 30} GiB")
