"""The record that tells ssctv's results from the user's files in one folder."""

import hashlib
import json
import os
from collections.abc import Container
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from stat import S_ISREG
from typing import Any

from ssctv_cli.errors import InputError
from ssctv_cli.files.archives import stays_inside

MANIFEST = ".ssctv-output.json"
FORMAT = 2
# A file's SHA-256. Format 1 had the size and modification time for all but tables and figures.
Stamp = str | list[int]
Stamps = dict[str, dict[str, Stamp]]  # by command, then by file name
_CHUNK_BYTES = 2**16


@dataclass
class Manifest:
    """By command: the files that it wrote, its input, and the files that it is now moving in."""

    folder: Path
    files: Stamps = field(default_factory=dict)
    inputs: dict[str, str | None] = field(default_factory=dict)
    incoming: Stamps = field(default_factory=dict)

    @classmethod
    def read(cls, folder: Path) -> "Manifest":
        """Without a sound record, every file counts as the user's."""
        try:
            record = json.loads((folder / MANIFEST).read_bytes())
            version = int(record["format"])
            files, incoming = _inside(record["files"]), _inside(record.get("incoming", {}))
            manifest = cls(folder, files, dict(record.get("inputs", {})), incoming)
        except (FileNotFoundError, ValueError, KeyError, TypeError, AttributeError):
            return cls(folder)
        if version > FORMAT:
            raise InputError(f"{folder / MANIFEST} has format {version}, which needs a newer ssctv")
        for name, stamp in files.pop("regenerated", {}).items():  # format 1 had these two as one
            files.setdefault("figures" if name.startswith("figure") else "table", {})[name] = stamp
        return manifest

    def write(self, folder: Path) -> Path:
        """Write the record into `folder`, and return its path."""
        record = {"files": self.files, "inputs": self.inputs, "incoming": self.incoming}
        text = json.dumps({"format": FORMAT} | record, sort_keys=True)
        (folder / MANIFEST).write_text(text + "\n", encoding="ascii")
        return folder / MANIFEST

    @property
    def commands(self) -> list[str]:
        """The commands that have results here."""
        return sorted({*self.files, *self.incoming})

    def names(self, command: str) -> set[str]:
        """The files that `command` wrote, whatever has become of them."""
        return {name for name, _ in self._stamps(command)}

    def unedited(self, command: str) -> dict[str, Stamp]:
        """The files that are still as `command` wrote them."""
        stamps, folder = self._stamps(command), str(self.folder)
        return {name: stamp for name, stamp in stamps if has_stamp(f"{folder}/{name}", stamp)}

    def without(self, commands: Container[str]) -> "Manifest":
        """A copy that knows nothing of `commands`."""

        def rest(part: dict[str, Any]) -> dict[str, Any]:
            return {command: value for command, value in part.items() if command not in commands}

        return Manifest(self.folder, rest(self.files), rest(self.inputs), rest(self.incoming))

    def _stamps(self, command: str) -> list[tuple[str, Stamp]]:
        return [*self.files.get(command, {}).items(), *self.incoming.get(command, {}).items()]


def stamps_of(folder: Path) -> dict[str, Stamp]:
    """Every file under `folder`, by its relative name."""
    stamps: dict[str, Stamp] = {}
    for parent, _, files in os.walk(folder):
        prefix = "".join(f"{part}/" for part in Path(parent).relative_to(folder).parts)
        stamps |= {prefix + name: _digest(os.path.join(parent, name)) for name in files}
    return stamps


def has_stamp(path: str | Path, stamp: Stamp) -> bool:
    """Whether `path` is a plain file that is as `stamp` says."""
    try:
        status = os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return False
    if not S_ISREG(status.st_mode):
        return False
    if isinstance(stamp, list):
        return stamp == [status.st_size, status.st_mtime_ns]
    version = status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return stamp == _known_digest(path, version)


def _digest(path: str | Path) -> str:
    """The SHA-256 of a file, whichever line endings Git has given it."""
    total = hashlib.sha256()
    with open(path, "rb") as file:
        while chunk := file.read(_CHUNK_BYTES):
            while chunk.endswith(b"\r") and (following := file.read(1)):
                chunk += following
            total.update(chunk.replace(b"\r\n", b"\n"))
    return total.hexdigest()


@cache
def _known_digest(path: str | Path, version: tuple[int, ...]) -> str:
    """Cached by `version`, so that the last check before a swap reads only what has changed."""
    return _digest(path)


def _inside(files: Stamps) -> Stamps:
    """A record may come from anywhere, so it has no say over files outside its folder."""
    return {
        command: {name: stamp for name, stamp in stamps.items() if stays_inside(name)}
        for command, stamps in files.items()
    }
