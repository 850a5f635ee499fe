"""How large an array file may be. Sizes are checked from headers, before anything is unpacked."""

from collections.abc import Iterable
from math import prod
from pathlib import Path

from ssctv_cli.errors import InputError

MAX_VALUES = 2**30  # in one array: as many as any method takes
MAX_BYTES = 2**33  # of a whole file, unpacked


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
