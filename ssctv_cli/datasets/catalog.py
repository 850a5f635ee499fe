"""The benchmark data sets by name, and their prepared copies in the data folder."""

import re
from dataclasses import dataclass
from pathlib import Path

from ssctv_cli.core.types import Array
from ssctv_cli.datasets import coil20, hopkins155, usps, yaleb
from ssctv_cli.datasets.source import Content
from ssctv_cli.errors import InputError, unknown
from ssctv_cli.files.saved_arrays import load_arrays

SOURCES = {
    "yaleb": yaleb.SOURCE,
    "usps": usps.SOURCE,
    "coil20": coil20.SOURCE,
    "hopkins155": hopkins155.SOURCE,
}
TABLE1 = ("yaleb", "usps", "coil20")


@dataclass(frozen=True)
class ImageSet:
    name: str
    images: Array
    labels: Array
    groups: tuple[int, ...] = ()
    per_class: int | None = None


def _spelled(text: str) -> str:
    return re.sub(r"[\s_-]", "", text.lower())


def dataset_name(text: str) -> str:
    """The data set's name, however it was typed: "Yale B", "COIL-20"."""
    if _spelled(text) not in SOURCES:
        raise unknown("data set", text, SOURCES)
    return _spelled(text)


def own_data(text: str, base: Path) -> Path | None:
    """The user's file or folder, if `text` means one and not a benchmark."""
    path = base / Path(text.replace("\\", "/")).expanduser()
    if _spelled(text) in SOURCES or not (path.exists() or re.search(r"[./\\]", text)):
        return None
    if not path.exists():
        raise InputError(f"no such file or folder: {path}")
    return path


def prepared_path(name: str, data_dir: Path) -> Path:
    return data_dir / f"{name}.npz"


def load_prepared(name: str, data_dir: Path, *arrays: str) -> Content:
    return load_arrays(prepared_path(name, data_dir), arrays, f"run `ssctv fetch {name}`")


def load_images(name: str, data_dir: Path) -> ImageSet:
    if name == "hopkins155":
        raise InputError("hopkins155 holds tracks, not images; its configs say how to damage them")
    content, source = load_prepared(name, data_dir, "images", "labels"), SOURCES[name]
    return ImageSet(name, content["images"], content["labels"], source.groups, source.per_class)
