"""Write a command's results all at once, and never over a file of the user's."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from ssctv_cli.errors import InputError
from ssctv_cli.files.atomic import write_text

MANIFEST = ".ssctv-output.json"
FORMAT = 1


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
            manifest[command] = {name: _stamp(out / name) for name in names}
            write_text(out / MANIFEST, json.dumps({"format": FORMAT, "files": manifest}))
    finally:
        for folder in created:
            with suppress(OSError):  # only an empty one goes
                folder.rmdir()


def _stamp(path: Path) -> list[int]:
    if not (path.exists() or path.is_symlink()):
        return []
    return [path.lstat().st_size, path.lstat().st_mtime_ns]


def _read_manifest(out: Path) -> dict[str, dict[str, list[int]]]:
    try:
        return json.loads((out / MANIFEST).read_bytes())["files"]
    except (FileNotFoundError, ValueError, KeyError):
        return {}
