"""Get a data set from the first source that has the right content, and prepare it."""

import logging
import re
import zipfile
from collections.abc import Callable, Iterable
from functools import partial
from io import BytesIO
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit
from urllib.request import url2pathname

import numpy as np
import requests
from PIL import Image
from tqdm import tqdm

from ssctv_cli.datasets.catalog import SOURCES, load_prepared, prepared_path
from ssctv_cli.datasets.source import Content, Source
from ssctv_cli.errors import InputError
from ssctv_cli.files.archives import DAMAGED_ARCHIVE
from ssctv_cli.files.saved_arrays import content_digest, save_arrays

TIMEOUT_SECONDS = 30
MAX_DOWNLOAD_BYTES = 2**31
MAX_MEMBER_BYTES = 2**25
log = logging.getLogger(__name__)


def fetch(name: str, data_dir: Path, mirror: str | None = None) -> Path:
    """Return the prepared file, keeping a sound one. A mirror replaces every other source."""
    source, path = SOURCES[name], prepared_path(name, data_dir)
    if _is_prepared(name, data_dir):
        return path
    failures = []
    for place in _places(source, mirror):
        try:
            content = _verified(source, _members(source, place))
        except (OSError, ValueError, *DAMAGED_ARCHIVE) as error:
            failures.append(f"{place} ({_reason(error)})")
            continue
        log.info("%s: verified %s", name, place)
        save_arrays(path, digest=source.digest, **_resized(source, content))
        return path
    raise InputError(
        f"could not fetch {name}. Tried {'; '.join(failures)}. To supply it by hand, put "
        f"{source.archive} or its unpacked files in a folder and run "
        f"`ssctv fetch {name} --from FOLDER`"
    )


def _is_prepared(name: str, data_dir: Path) -> bool:
    try:
        stored = load_prepared(name, data_dir, "digest")
        with zipfile.ZipFile(prepared_path(name, data_dir)) as archive:
            return archive.testzip() is None and stored["digest"] == SOURCES[name].digest
    except (InputError, *DAMAGED_ARCHIVE):
        return False


def _places(source: Source, mirror: str | None) -> Iterable[str | Path]:
    if not mirror:
        return source.urls
    address = urlsplit(mirror)
    if address.scheme in ("http", "https"):
        is_file = address.path.endswith((".zip", ".gz"))
        return [mirror if is_file else f"{mirror.rstrip('/')}/{source.archive}"]
    path = Path(url2pathname(address.path) if address.scheme == "file" else mirror).expanduser()
    return [path / source.archive] if (path / source.archive).is_file() else [path]


def _members(source: Source, place: str | Path) -> dict[str, bytes]:
    """The wanted files of a URL, an archive or a folder, found by name at any depth."""
    readers: dict[str, Callable[[], bytes]]
    if isinstance(place, Path) and place.is_dir():
        readers = {path.name: path.read_bytes for path in place.rglob("*") if path.is_file()}
    else:
        raw = place.read_bytes() if isinstance(place, Path) else _download(place, source.archive)
        if not source.archive.endswith(".zip"):
            return {source.archive: raw}
        archive = zipfile.ZipFile(BytesIO(raw))
        readers = {
            PurePosixPath(member.filename).name: partial(archive.read, member)
            for member in archive.infolist()
            if member.file_size <= MAX_MEMBER_BYTES
        }
    names = sorted(name for name in readers if re.fullmatch(source.members, name))
    return {name: readers[name]() for name in names}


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


def _verified(source: Source, files: dict[str, bytes]) -> Content:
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
