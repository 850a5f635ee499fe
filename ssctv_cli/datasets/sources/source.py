"""What a benchmark data set has to declare, and the helpers that the declarations share."""

import gzip
from collections.abc import Callable
from dataclasses import dataclass
from io import BytesIO
from typing import Any, TypeAlias

import numpy as np
from PIL import Image

from ssctv_cli.core.types import Array

Content: TypeAlias = dict[str, Array]
Files: TypeAlias = dict[str, bytes]  # by file name, in sorted order


@dataclass(frozen=True)
class Source:
    """A public data set: where to get it, how to read it, and how the experiments use it."""

    title: str
    contents: str  # for `fetch --list`
    megabytes: float  # to download
    credit: str
    # Each file to download, by its name in a mirror, with its addresses in the order to try.
    downloads: dict[str, list[str]]
    # From the files that matter to the content that `digest` covers. One digest thus accepts
    # every packing of the same content.
    decode: Callable[[Files], Content]
    digest: str
    # The files that matter, in an archive or an unpacked folder: a regular expression for their
    # names, and their number. By default they are the downloads themselves.
    members: str = ""
    n_members: int = 1
    image_size: tuple[int, int] | None = None  # (height, width) in the experiments
    groups: tuple[int, ...] = ()  # a trial's classes lie within one run of these lengths
    per_class: int | None = None  # a trial draws this many images of a class
    half_frame: float = 1  # for tracks: half the frame's width, in their units


def github(repository: str, commit: str, path: str | None = None) -> str:
    """The address of one file at a commit, or of the whole repository as a zip."""
    if path:
        return f"https://raw.githubusercontent.com/{repository}/{commit}/{path}"
    return f"https://github.com/{repository}/archive/{commit}.zip"


def from_github(repository: str, commit: str, path: str) -> dict[str, list[str]]:
    """The `downloads` of a set that is one file of a repository."""
    return {path.rpartition("/")[2]: [github(repository, commit, path)]}


def unpacked(raw: bytes) -> bytes:
    """A file's bytes, whether or not a browser or the user has already undone its gzip."""
    return gzip.decompress(raw) if raw.startswith(b"\x1f\x8b") else raw


def grey_images(files: Files) -> Array:
    """Image files of one size, as (n, h, w) bytes."""
    return np.stack([np.asarray(Image.open(BytesIO(raw)).convert("L")) for raw in files.values()])


def matlab(raw: bytes, *variables: str) -> list[Any]:
    """Variables of a MAT file, with structs as dicts."""
    from scipy.io import loadmat  # slow to import, and only `fetch` gets here

    try:
        found = loadmat(BytesIO(raw), variable_names=variables, simplify_cells=True)
        return [found[name] for name in variables]
    except Exception as error:  # SciPy's reader raises all sorts on a file that is cut off
        raise ValueError("a MAT file is damaged, or is another one") from error


def flat_images(
    height: int, width: int, by_rows: bool = False, **labels_of: str
) -> Callable[[Files], Content]:
    """The decoder of a MAT file of flattened images; keywords pair images with their labels."""

    def decode(files: Files) -> Content:
        (raw,) = files.values()
        flat = [
            m if np.shape(m)[1:] == (height * width,) else np.transpose(m)
            for m in matlab(raw, *labels_of)
        ]
        images = np.concatenate(flat).reshape(-1, height, width, order="C" if by_rows else "F")
        labels = np.concatenate(matlab(raw, *labels_of.values()))
        return {"images": images.astype(np.uint8, order="C"), "labels": labels.astype(np.uint8)}

    return decode
