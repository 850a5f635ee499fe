"""The image files of a folder or a zip."""

import logging
import os
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import lru_cache, partial
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

from natsort import natsort_keygen, ns

from ssctv_cli.errors import InputError, listing
from ssctv_cli.files.archives import open_zip
from ssctv_cli.files.output import results_in

TIFF_SUFFIXES = {".tif", ".tiff"}
NETPBM_SUFFIXES = {".pgm", ".ppm", ".pnm"}
IMAGE_SUFFIXES = {".png", ".jpg", ".jpeg", ".jfif", ".bmp", ".gif", ".webp", ".pbm"}
_UNSUPPORTED = {".heic", ".heif", ".avif", ".jxl", ".jp2", ".dng", ".cr2", ".cr3", ".nef", ".arw"}
IMAGE_SUFFIXES |= TIFF_SUFFIXES | NETPBM_SUFFIXES | _UNSUPPORTED
NOT_SUPPORTED = "is not a supported format; convert it to PNG, JPEG or TIFF"
_CUBES: dict[str | tuple[str, ...], str] = {
    ".nc": "; give one NetCDF file, after joining any others to it with xarray.open_mfdataset",
    (".zarray", "zarr.json"): "; give a Zarr store as its own top folder, unpacked",
}
_SIDECARS = (".msk", ".aux.xml")  # where GDAL may keep a TIFF's mask and its no-data value
_natural = natsort_keygen(alg=ns.IGNORECASE)
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Entry:
    """A file on disk or in a zip."""

    name: str  # relative to the folder, with forward slashes
    open: Callable[[], BinaryIO]
    sidecars: dict[str, "Entry"] = field(default_factory=dict)  # by what they add to the name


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
    if is_listing(path):
        entries = _walk(path, leave_out) if path.is_dir() else _members(path)
    else:
        paths = [path, *filter(Path.exists, (Path(f"{path}{end}") for end in _SIDECARS))]
        entries = [file_entry(each, each.name) for each in paths]
    by_name = {entry.name: entry for entry in entries}
    images, skipped = [], []
    for entry in sorted(entries, key=lambda entry: _natural_order(entry.name)):
        end = next((end for end in _SIDECARS if entry.name.endswith(end)), "")
        owner = entry.name.removesuffix(end)
        if end and owner in by_name and suffix(owner) in TIFF_SUFFIXES:
            by_name[owner].sidecars[end] = entry
        elif (entry.name == path.name or _is_image(entry.name)) and suffix(
            entry.name
        ) not in _UNSUPPORTED:
            images.append(entry)
        else:
            skipped.append(entry.name)
    if unread := [name for name in skipped if _is_image(name)]:
        problem = f"{listing(unread, 3)}: {suffix(unread[0])[1:].upper()} {NOT_SUPPORTED}"
        if not images:
            raise InputError(problem)
        log.warning("Skipped %s", problem)
    if not images:
        hints = (hint for mark, hint in _CUBES.items() if any(n.endswith(mark) for n in skipped))
        raise InputError(
            f"{path} holds no images (PNG, JPEG, TIFF, BMP, PGM, GIF or WebP){next(hints, '')}"
        )
    return images, skipped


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
