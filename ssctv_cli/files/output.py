"""Write a command's results all at once, and never over a file of the user's.

A command locks its output folder and writes into a hidden folder inside it. The output folder is
checked before and after that, and then the new results take the place of the old.
"""

import errno
import logging
import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from ssctv_cli.errors import InputError
from ssctv_cli.files.atomic import exchange, naming_full_disk
from ssctv_cli.files.manifest import MANIFEST, Manifest, Stamp, Stamps, has_stamp, stamps_of

LOCK, STAGING = ".ssctv-lock", ".ssctv-staging"
EARLIER = "earlier"  # the subfolder that takes the results of other inputs
_NO_LOCKS = {errno.ENOSYS, errno.ENOLCK, errno.ENOTSUP, errno.EOPNOTSUPP, errno.EINVAL}
log = logging.getLogger(__name__)


@contextmanager
def staged_results(
    out: Path,
    command: str,
    inputs: Sequence[Path | None] = (),
    *,
    names: Iterable[str] = (),
    keep_edits: bool = False,
) -> Iterator[Path]:
    """Yield an empty folder, whose files replace `command`'s results in `out` if all goes well.

    `inputs` are never overwritten, and the first says whose results these are. A file that the
    user made or edited and that is in the way stops the command, or with `keep_edits` stays with
    a warning. Any `names` that are known in advance are checked before the work begins.
    """
    results = _Results(out, command, [path.resolve() for path in inputs if path], keep_edits)
    with _locked(out):
        results.clear_up()  # after a run that was killed
        try:
            results.check(Manifest.read(out), {*names})
            results.new.mkdir(parents=True)
            with naming_full_disk(out):
                yield results.new
                with ThreadPoolExecutor(1) as thread:  # Ctrl-C reaches only the main thread
                    thread.submit(results.publish).result()
        finally:
            results.clear_up()


def results_in(folder: Path) -> set[Path]:
    """The paths under `folder` that ssctv wrote while it was an output folder."""
    manifest = Manifest.read(folder)
    names = [name for command in manifest.commands for name in manifest.names(command)]
    return {folder / name for name in (*names, MANIFEST, LOCK, STAGING)}


@contextmanager
def _locked(out: Path) -> Iterator[None]:
    """Hold `out` against other runs. If it is made for this and stays empty, it goes again."""
    from filelock import FileLock, Timeout

    created = [folder for folder in (out, *out.parents) if not folder.exists()]
    out.mkdir(parents=True, exist_ok=True)
    lock = FileLock(out / LOCK, fallback_to_soft=False)  # a soft lock would outlive a kill
    try:
        lock.acquire(blocking=False)
    except Timeout:
        log.warning("Waiting for another run that writes to %s", out)
        lock.acquire()
    except OSError as error:
        if error.errno not in _NO_LOCKS:
            raise
        log.warning("%s cannot be locked, so let no other run write there meanwhile", out)
    try:
        yield
    finally:
        with suppress(OSError):  # Windows refuses, and filelock removes it there
            (out / LOCK).unlink()
        lock.release()
        for folder in created:
            with suppress(OSError):
                folder.rmdir()


@dataclass
class _Results:
    """One command's results, on their way into a locked folder."""

    out: Path
    command: str
    inputs: list[Path]
    keep_edits: bool

    def __post_init__(self) -> None:
        self.real = self.out.resolve()
        self.new = self.out / STAGING / "new"
        self.beside = self.real.parent / f".{self.real.name}{STAGING}"
        # Relative, so that a project can be moved or shared whole.
        self.source = _relative(self.inputs[0], self.real) if self.inputs else None

    def clear_up(self) -> None:
        """Remove the hidden folders. They only ever hold unfinished or replaced results."""
        for folder in (self.out / STAGING, self.beside):
            shutil.rmtree(folder, ignore_errors=True)

    def check(self, manifest: Manifest, names: set[str]) -> tuple[Stamps, set[str]]:
        """The results that the files `names` replace, and the user's files that are in the way."""
        tops = _tops(names)
        others = [other for other in manifest.commands if _tops(manifest.names(other)) & tops]
        old = {command: manifest.unedited(command) for command in {self.command, *others}}
        names = names.union(*map(manifest.names, old))
        tops = {top for top in _tops(names) if os.path.lexists(self.out / top)}
        for path in self.inputs:
            if path == self.real or any(path.is_relative_to(self.real / top) for top in tops):
                raise InputError(
                    f"writing to {self.out} would overwrite the input; choose another --out"
                )
        unknown = (name for name in names.difference(*old.values()) if _top(name) in tops)
        in_the_way = set(filter(self._is_taken, unknown))
        if in_the_way and not self.keep_edits:
            raise InputError(
                f"{self.out / min(in_the_way)} is in the way, and is not an unedited result of "
                f"`ssctv {self.command}`; move it, or choose another --out"
            )
        return old, in_the_way

    def publish(self) -> None:
        """Check once more, and put the staged files in the place of the old results."""
        stamps, before = stamps_of(self.new), Manifest.read(self.out)
        old, in_the_way = self.check(before, set(stamps))
        for name in sorted(in_the_way & set(stamps)):
            if not has_stamp(self.out / name, stamps[name]):
                log.warning("Kept your %s; delete it to have it written again", self.out / name)
            (self.new / name).unlink()
        for command, files in old.items():
            if files and (command, before.inputs.get(command)) != (self.command, self.source):
                self._set_aside(command, before.inputs.get(command), files)

        after = before.without(old)
        after.files[self.command], after.inputs[self.command] = stamps, self.source
        leaving = {name for files in old.values() for name in files}
        if not self._swap_whole(after, leaving):
            # Until the move is over, the record knows both the old files and the new.
            before.files |= old
            before.incoming[self.command] = stamps
            before.write(self.new.parent).replace(self.out / MANIFEST)
            _move_in(self.new, self.out, leaving)
            after.write(self.new.parent).replace(self.out / MANIFEST)

    def _is_taken(self, name: str) -> bool:
        """Whether something stands where the file `name`, or a folder above it, would go."""
        above = (self.out / parent for parent in Path(name).parents[:-1])
        return os.path.lexists(self.out / name) or any(path.is_file() for path in above)

    def _set_aside(self, command: str, source: str | None, files: dict[str, Stamp]) -> None:
        """Copy the results of another input or command to a folder of their own."""
        label = Path(source or command).name.strip(".") or command
        places = (self.out / EARLIER / (f"{label}-{n}" if n > 1 else label) for n in count(1))
        place = next(place for place in places if not os.path.lexists(place))
        copy = self.new.with_name(f"{command} aside")
        for name in files:
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(self.out / name, copy / name)
        Manifest(copy, {command: files}).write(copy)
        place.parent.mkdir(exist_ok=True)
        copy.rename(place)
        log.warning("The earlier results of `ssctv %s` are now in %s", command, place)

    def _swap_whole(self, manifest: Manifest, old: set[str]) -> bool:
        """Replace the output folder itself, in one step, if it holds nothing but `old` results."""
        ours = old | {MANIFEST, LOCK, STAGING}
        if Path.cwd().is_relative_to(self.real) or not _holds_only(self.out, ours):
            return False
        try:
            self.new.rename(self.beside)
        except OSError:  # the folder is a mount point, or the one above it is not ours
            return False
        with suppress(OSError):
            manifest.write(self.beside)
            shutil.copymode(self.real, self.beside)
            os.link(self.real / LOCK, self.beside / LOCK)  # so that it stays locked
            if exchange(self.beside, self.real):
                return True
        for name in (MANIFEST, LOCK):
            (self.beside / name).unlink(missing_ok=True)
        self.beside.rename(self.new)
        return False


def _move_in(new: Path, folder: Path, old: set[str]) -> None:
    """Move what `new` holds into `folder`, in the place of the files `old`; leave all else alone.

    A subfolder with nothing but old results is replaced or removed whole.
    """
    new.mkdir(exist_ok=True)
    names = set(os.listdir(new))
    for name in sorted(names | _tops(old)):
        source, target = new / name, folder / name
        if not target.is_dir():
            if name in names:
                source.replace(target)
            else:
                target.unlink()
            continue
        inner = {path.partition("/")[2] for path in old if _top(path) == name}
        if target.is_symlink() or not _holds_only(target, inner):
            _move_in(source, target, inner)
        elif not (name in names and exchange(source, target)):
            target.rename(new / f".{name}{STAGING}")
            if name in names:
                source.rename(target)


def _holds_only(folder: str | Path, names: set[str], prefix: str = "") -> bool:
    """Whether everything in `folder` is one of `names`, or a subfolder that leads to some."""

    def is_covered(entry: os.DirEntry[str]) -> bool:
        is_branch = entry.is_dir(follow_symlinks=False) and bool(os.listdir(entry))
        return is_branch and _holds_only(entry.path, names, f"{prefix}{entry.name}/")

    with os.scandir(folder) as entries:
        return all(prefix + entry.name in names or is_covered(entry) for entry in entries)


def _top(name: str) -> str:
    return name.partition("/")[0]


def _tops(names: Iterable[str]) -> set[str]:
    return set(map(_top, names))


def _relative(path: Path, start: Path) -> str:
    is_same_drive = path.drive == start.drive
    return Path(os.path.relpath(path, start) if is_same_drive else path).as_posix()
