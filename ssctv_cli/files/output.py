"""Write a command's results all at once, and never over a file of the user's."""

import hashlib
import json
import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ssctv_cli.errors import InputError
from ssctv_cli.files.atomic import atomic_file, write_text

MANIFEST = ".ssctv-output.json"
FORMAT = 1
log = logging.getLogger(__name__)


@contextmanager
def output_folder(
    out: Path, command: str, names: Iterable[str], inputs: Iterable[Path | None] = ()
) -> Iterator[Path]:
    """Yield a staging folder for the files `names`, and move them to `out` if all goes well.

    They replace the same command's earlier results, but only those that nobody has edited.
    """
    manifest = _read_manifest(out)
    ours = {
        name for name, stamp in manifest.get(command, {}).items() if _stamp(out / name) == stamp
    }
    names, real = list(names), out.resolve()
    for source in (path.resolve() for path in inputs if path):
        inside = source.relative_to(real).parts[:1] if source.is_relative_to(real) else None
        if inside == () or inside in {Path(name).parts[:1] for name in [*names, *ours]}:
            raise InputError(f"writing to {out} would overwrite the input; choose another --out")
    for name in names:
        blocked = any((out / parent).is_file() for parent in Path(name).parents)
        if blocked or (name not in ours and _stamp(out / name)):
            raise InputError(
                f"{out / name} is in the way, and is not an unedited result of `ssctv {command}`; "
                "move it, or choose another --out"
            )

    created = [folder for folder in (out, *out.parents) if not folder.exists()]
    out.mkdir(parents=True, exist_ok=True)
    try:
        with TemporaryDirectory(prefix=".staging-", dir=out) as staging:
            yield Path(staging)
            for name in names:
                (out / name).parent.mkdir(parents=True, exist_ok=True)
                Path(staging, name).replace(out / name)
            for name in ours - set(names):
                (out / name).unlink()
            _update_manifest(out, command, {name: _stamp(out / name) for name in names})
    finally:
        for folder in created:
            with suppress(OSError):  # only an empty one goes
                folder.rmdir()


@contextmanager
def regenerated(folder: Path) -> Iterator[Path]:
    """Yield a staging folder for tables or figures, which then replace their earlier versions.

    These are known by their content, since they are committed and cloned. A file that the user
    made or edited stays, with a warning, so that a long run does not fail at its very end.
    """
    record = _read_manifest(folder).get("regenerated", {})
    with TemporaryDirectory() as staging:
        yield Path(staging)
        for new in sorted(Path(staging).iterdir()):
            target, digest = folder / new.name, _digest(new)
            if target.exists() and _digest(target) not in (digest, record.get(new.name)):
                log.warning("Kept your %s; delete it to have it written again", target)
                continue
            with atomic_file(target) as file:
                file.write(new.read_bytes())
            record[new.name] = digest
            _update_manifest(folder, "regenerated", record)


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes().replace(b"\r\n", b"\n")).hexdigest()


def _update_manifest(out: Path, writer: str, stamps: dict[str, Any]) -> None:
    files = _read_manifest(out) | {writer: stamps}
    write_text(out / MANIFEST, json.dumps({"format": FORMAT, "files": files}, sort_keys=True))


def _stamp(path: Path) -> list[int]:
    if not (path.exists() or path.is_symlink()):
        return []
    return [path.lstat().st_size, path.lstat().st_mtime_ns]


def _read_manifest(out: Path) -> dict[str, dict[str, Any]]:
    try:
        return json.loads((out / MANIFEST).read_bytes())["files"]
    except (FileNotFoundError, ValueError, KeyError):
        return {}
