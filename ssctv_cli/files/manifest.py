"""The record that tells ssctv's results from the user's files in one folder."""

import hashlib
import json
from dataclasses import dataclass, field
from functools import lru_cache, partial
from pathlib import Path

from ssctv_cli.errors import InputError
from ssctv_cli.files.archives import stays_inside

MANIFEST = ".ssctv-output.json"
FORMAT = 2
# A file's SHA-256. Format 1 had the size and modification time for all but tables and figures.
Stamp = str | list[int]
_CHUNK_BYTES = 2**26


@dataclass
class Manifest:
    """By command: the files that it wrote, its input, and the files that it is now moving in."""

    folder: Path
    files: dict[str, dict[str, Stamp]] = field(default_factory=dict)
    inputs: dict[str, str | None] = field(default_factory=dict)
    incoming: dict[str, dict[str, Stamp]] = field(default_factory=dict)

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
        stamps = self._stamps(command)
        return {name: stamp for name, stamp in stamps if _fits(self.folder / name, stamp)}

    def forget(self, command: str) -> None:
        """Drop the record of `command`."""
        for part in (self.files, self.inputs, self.incoming):
            part.pop(command, None)

    def _stamps(self, command: str) -> list[tuple[str, Stamp]]:
        return [*self.files.get(command, {}).items(), *self.incoming.get(command, {}).items()]


def digest(path: Path) -> str:
    """The SHA-256 of a file, whichever line endings Git has given it."""
    status = path.stat()
    return _digest(path, (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))


@lru_cache(maxsize=2**20)
def _digest(path: Path, version: tuple[int, ...]) -> str:
    """Cached by `version`, so that the last check before a swap reads only what has changed."""
    total = hashlib.sha256()
    with path.open("rb") as file:
        for chunk in iter(partial(file.read, min(version[1] + 1, _CHUNK_BYTES)), b""):
            total.update(chunk.replace(b"\r\n", b"\n"))
    return total.hexdigest()


def _fits(path: Path, stamp: Stamp) -> bool:
    if path.is_symlink() or not path.is_file():
        return False
    if isinstance(stamp, list):
        return stamp == [path.stat().st_size, path.stat().st_mtime_ns]
    return stamp == digest(path)


def _inside(files: dict[str, dict[str, Stamp]]) -> dict[str, dict[str, Stamp]]:
    """A record may come from anywhere, so it has no say over files outside its folder."""
    return {
        command: {name: stamp for name, stamp in stamps.items() if stays_inside(name)}
        for command, stamps in files.items()
    }
