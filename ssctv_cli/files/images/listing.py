"""The image files of a folder or a zip."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath

from natsort import natsort_keygen, ns

from ssctv_cli.errors import InputError
from ssctv_cli.files.archives import open_zip
from ssctv_cli.files.output import MANIFEST

IMAGE_SUFFIXES = {".png", ".jpg", ".jpeg", ".jfif", ".tif", ".tiff", ".bmp", ".gif", ".webp"}
IMAGE_SUFFIXES |= {".pgm", ".ppm", ".pbm", ".pnm"}
_natural = natsort_keygen(alg=ns.IGNORECASE | ns.PATH)


@dataclass(frozen=True)
class Entry:
    name: str  # relative to the folder, with forward slashes
    read: Callable[[], bytes]


def is_listing(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() == ".zip"


def list_images(path: Path, leave_out: Iterable[Path] = ()) -> tuple[list[Entry], list[str]]:
    """The images in natural order (2 before 10), and the names of the other files."""
    if path.is_dir():
        entries = _walk(path, {other.resolve() for other in leave_out})
    else:
        archive = open_zip(path)
        members = [member for member in archive.infolist() if not member.is_dir()]
        entries = [Entry(m.filename.replace("\\", "/"), partial(archive.read, m)) for m in members]
    entries.sort(key=lambda entry: (_natural(entry.name), entry.name))
    images = [entry for entry in entries if _is_image(PurePosixPath(entry.name))]
    if not images:
        raise InputError(f"{path} holds no images (PNG, JPEG, TIFF, BMP, PGM, GIF or WebP)")
    return images, [entry.name for entry in entries if not _is_image(PurePosixPath(entry.name))]


def _is_image(name: PurePosixPath) -> bool:
    hidden = any(part.startswith(".") or part == "__MACOSX" for part in name.parts)
    return name.suffix.lower() in IMAGE_SUFFIXES and not hidden


def _walk(root: Path, leave_out: set[Path]) -> list[Entry]:
    """Follow links, but enter no folder twice, nor one that holds our own results."""
    entries = []
    for folder, subfolders, files in os.walk(root, onerror=_raise, followlinks=True):
        real = Path(folder).resolve()
        if Path(folder) != root and (real in leave_out or MANIFEST in files):
            subfolders.clear()
            continue
        leave_out.add(real)
        subfolders.sort()
        paths = [Path(folder, name) for name in files if real / name not in leave_out]
        entries += [Entry(path.relative_to(root).as_posix(), path.read_bytes) for path in paths]
    return entries


def _raise(error: OSError) -> None:
    raise error
