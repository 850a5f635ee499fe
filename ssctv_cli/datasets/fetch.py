"""Get a data set from the first source that has the right content, and prepare it.

pooch would not do: it checks a file's bytes, where we accept any packing of the right content, and
it has neither mirrors nor folders as sources.
"""

import logging
import re
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from io import BytesIO
from pathlib import Path, PurePath, PurePosixPath
from typing import TypeAlias, TypeVar
from urllib.parse import urlsplit
from urllib.request import url2pathname

import numpy as np
import requests
from PIL import Image
from tqdm import tqdm

from ssctv_cli.datasets.catalog import SOURCES, load_prepared, prepared_path
from ssctv_cli.datasets.sources.source import Content, Files, Source
from ssctv_cli.errors import InputError
from ssctv_cli.files.archives import DAMAGED_ARCHIVE
from ssctv_cli.files.saved_arrays import content_digest, save_arrays

Place: TypeAlias = Sequence[str | Path]  # an address or a file for each download, or one folder
Named = TypeVar("Named", bound=PurePath)
TIMEOUT_SECONDS = 30
MAX_DOWNLOAD_BYTES = 2**31
MAX_MEMBER_BYTES = 2**25
log = logging.getLogger(__name__)


def fetch(name: str, data_dir: Path, mirror: str | None = None) -> Path:
    """Return the prepared file, keeping a sound one. A mirror replaces every other source."""
    source, path = SOURCES[name], prepared_path(name, data_dir)
    if is_prepared(name, data_dir):
        return path
    failures = []
    for place in _places(source, mirror):
        shown = " and ".join(map(str, place))
        try:
            content = _verified(source, _members(source, place))
        except (OSError, ValueError, LookupError, *DAMAGED_ARCHIVE) as error:
            failures.append(f"{shown} ({_reason(error)})")
            continue
        log.info("%s: verified %s", name, shown)
        save_arrays(path, digest=source.digest, **_resized(source, content))
        return path
    raise InputError(
        f"could not fetch {name}. Tried {'; '.join(failures)}. To supply it by hand, put "
        f"{' and '.join(source.downloads)}, packed or unpacked, in a folder and run "
        f"`ssctv fetch {name} --from FOLDER`"
    )


def is_prepared(name: str, data_dir: Path) -> bool:
    """Whether the data folder has a sound copy of the benchmark."""
    try:
        stored = load_prepared(name, data_dir, "digest")
        with zipfile.ZipFile(prepared_path(name, data_dir)) as archive:
            return archive.testzip() is None and str(stored["digest"]) == SOURCES[name].digest
    except (InputError, *DAMAGED_ARCHIVE):
        return False


def _places(source: Source, mirror: str | None) -> Iterator[Place]:
    """Where to look, in order."""
    address = urlsplit(mirror or "")
    if not mirror:
        yield from zip(*source.downloads.values(), strict=True)
    elif address.scheme in ("http", "https"):
        is_file = address.path.endswith((".zip", ".gz", ".mat"))
        yield [mirror] if is_file else [f"{mirror.rstrip('/')}/{name}" for name in source.downloads]
    else:
        path = Path(url2pathname(address.path) if address.scheme == "file" else mirror).expanduser()
        packed = [path / name for name in source.downloads]
        yield packed if all(map(Path.is_file, packed)) else [path]
        if len(source.downloads) > 1:
            yield from _runs_of_files(source, path)


def _runs_of_files(source: Source, folder: Path) -> Iterator[Place]:
    """MNIST and Fashion-MNIST share their file names, so a folder may hold several candidates.

    In sorted order, the files of one candidate follow each other.
    """
    found = sorted(filter(Path.is_file, _wanted(source, folder.rglob("*"))))
    once = list({str(path).removesuffix(".gz"): path for path in found}.values())
    count = len(source.downloads)
    if len(once) > count:
        yield from (once[start : start + count] for start in range(len(once) - count + 1))


def _wanted(source: Source, paths: Iterable[Named]) -> list[Named]:
    pattern = re.compile(source.members or "|".join(map(re.escape, source.downloads)))
    return [path for path in paths if pattern.fullmatch(path.name)]


def _members(source: Source, place: Place) -> Files:
    """The files that matter, found by name at any depth of an archive or a folder."""
    files: Files = {}
    for name, where in zip(source.downloads, place, strict=False):  # one folder may hold them all
        if isinstance(where, Path) and where.is_dir():
            found = filter(Path.is_file, _wanted(source, where.rglob("*")))
            # A file and its unpacked copy count once.
            once = {path.name.removesuffix(".gz"): path for path in found}
            files |= {path.name: path.read_bytes() for path in once.values()}
            continue
        raw = where.read_bytes() if isinstance(where, Path) else _download(where, name)
        if not name.endswith(".zip"):
            files[name] = raw
            continue
        archive = zipfile.ZipFile(BytesIO(raw))
        small = (member for member in archive.infolist() if member.file_size <= MAX_MEMBER_BYTES)
        members = {PurePosixPath(member.filename): member for member in small}
        files |= {path.name: archive.read(members[path]) for path in _wanted(source, members)}
    return dict(sorted(files.items()))


def _download(url: str, label: str) -> bytes:
    with requests.get(url, stream=True, timeout=TIMEOUT_SECONDS) as response:
        response.raise_for_status()
        size, body = int(response.headers.get("Content-Length", 0)) or None, BytesIO()
        with tqdm(desc=label, total=size, unit="B", unit_scale=True, leave=False) as progress:
            for chunk in response.iter_content(2**16):
                progress.update(body.write(chunk))
                if body.tell() > MAX_DOWNLOAD_BYTES:
                    raise ValueError("far larger than the data set")
    return body.getvalue()


def _verified(source: Source, files: Files) -> Content:
    if len(files) != source.n_members:
        raise ValueError(f"holds {len(files)} of the {source.n_members} files")
    content = source.decode(files)
    if content_digest(content.values()) != source.digest:
        raise ValueError("its content differs from the published data set")
    return content


def _resized(source: Source, content: Content) -> Content:
    if not source.image_size:
        return content
    size = source.image_size[::-1]
    images = [Image.fromarray(i).resize(size, Image.Resampling.BICUBIC) for i in content["images"]]
    return content | {"images": np.stack([np.asarray(image) for image in images])}


def _reason(error: Exception) -> str:
    match error:
        case requests.HTTPError(response=requests.Response(status_code=status)):
            return f"HTTP {status}"
        case requests.Timeout():
            return "timed out"
        case requests.RequestException():
            return "no connection, or cut off"
        case FileNotFoundError():
            return "not found"
    return str(error)
