"""Open zip files without trusting them."""

import zipfile
import zlib
from pathlib import Path, PureWindowsPath

from ssctv_cli.errors import InputError

DAMAGED_ARCHIVE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError)
_HARMLESS_BYTES = 2**28
_MAX_RATIO = 200


def open_zip(path: Path) -> zipfile.ZipFile:
    try:
        archive = zipfile.ZipFile(path)
    except DAMAGED_ARCHIVE as error:
        raise InputError(f"{path} is damaged or cut off: {error}") from error
    unpacked = sum(member.file_size for member in archive.infolist())
    if unpacked > max(_HARMLESS_BYTES, _MAX_RATIO * path.stat().st_size):
        raise InputError(f"{path} unpacks to {unpacked / 2**20:,.0f} MiB: a decompression bomb?")
    for member in archive.infolist():
        name = PureWindowsPath(member.filename)  # which knows both kinds of slash
        if ".." in name.parts or name.anchor:
            raise InputError(f"{path}: the member {member.filename!r} points outside the archive")
        if member.flag_bits & 1:
            raise InputError(f"{path} is encrypted; unpack it first")
    return archive
