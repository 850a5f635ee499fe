"""The image files of a folder or a zip."""

import os
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache, partial
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

from natsort import natsort_keygen, ns

from ssctv_cli.errors import InputError
from ssctv_cli.files.archives import open_zip
from ssctv_cli.files.output import results_in

TIFF_SUFFIXES = {".tif", ".tiff"}
NETPBM_SUFFIXES = {".pgm", ".ppm", ".pnm"}
IMAGE_SUFFIXES = {".png", ".jpg", ".jpeg", ".jfif", ".bmp", ".gif", ".webp", ".pbm"}
IMAGE_SUFFIXES |= TIFF_SUFFIXES | NETPBM_SUFFIXES
_natural = natsort_keygen(alg=ns.IGNORECASE)


@dataclass(frozen=True)
class Entry:
    """A file on disk or in a zip."""

    name: str  # relative to the folder, with forward slashes
    open: Callable[[], BinaryIO]


def file_entry(path: str | Path, name: str) -> Entry:
    """The file at `path`, under the given name."""
    return Entry(name, lambda: open(path, "rb"))


def suffix(name: str) -> str:
    """The lower-case ending of a file's name, with its dot."""
    dot = name.rfind(".")
    return name[dot:].lower() if dot > name.rfind("/") else ""


def is_listing(path: Path) -> bool:
    """Whether `path` holds files."""
    return path.is_dir() or suffix(path.name) == ".zip"


def list_images(path: Path, leave_out: Iterable[Path] = ()) -> tuple[list[Entry], list[str]]:
    """The images in natural order (2 before 10), and the names of the other files.

    An image file is a list of one.
    """
    if not is_listing(path):
        return [file_entry(path, path.name)], []
    entries = _walk(path, leave_out) if path.is_dir() else _members(path)
    entries.sort(key=lambda entry: _natural_order(entry.name))
    images = [entry for entry in entries if _is_image(entry.name)]
    if not images:
        raise InputError(f"{path} holds no images (PNG, JPEG, TIFF, BMP, PGM, GIF or WebP)")
    return images, [entry.name for entry in entries if not _is_image(entry.name)]


def _natural_order(name: str) -> tuple[object, ...]:
    return [_natural(part) for part in os.path.splitext(name)[0].split("/")], name


def _is_image(name: str) -> bool:
    is_hidden = "/." in f"/{name}" or "/__MACOSX/" in f"/{name}"
    return suffix(name) in IMAGE_SUFFIXES and not is_hidden


def _members(path: Path) -> list[Entry]:
    archive = open_zip(path)
    if twice := [name for name, count in Counter(archive.namelist()).items() if count > 1]:
        raise InputError(f"{path} holds several files called {twice[0]}; unpack it first")
    unpack = lru_cache(2)(archive.read)  # a stack is opened once for each of its pages
    return [
        Entry(member.filename.replace("\\", "/"), partial(lambda m: BytesIO(unpack(m)), member))
        for member in archive.infolist()
        if not member.is_dir()
    ]


def _walk(root: Path, leave_out: Iterable[Path]) -> list[Entry]:
    """Follow links, but enter no folder twice. Results that ssctv put in a subfolder are no input.

    The results of `root` itself are read, since the user has asked for them.
    """
    entries, passed = [], {os.path.realpath(path) for path in leave_out}
    for folder, subfolders, files in os.walk(root, onerror=_raise, followlinks=True):
        real, inside = os.path.realpath(folder), Path(folder).relative_to(root).parts
        if inside and real in passed:
            subfolders.clear()
            continue
        passed |= {real, *map(str, results_in(Path(real)) if inside else ())}
        subfolders.sort()
        for name in files:
            if (path := os.path.join(real, name)) not in passed:
                entries.append(file_entry(path, "/".join([*inside, name])))
    return entries


def _raise(error: OSError) -> None:
    raise error
