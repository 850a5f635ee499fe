"""The benchmark data sets by name, and their prepared copies in the data folder."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ssctv_cli.core.types import Array
from ssctv_cli.datasets.sources import faces, motion, objects
from ssctv_cli.datasets.sources.source import Content
from ssctv_cli.errors import InputError, unknown
from ssctv_cli.files.images.listing import list_images
from ssctv_cli.files.saved_arrays import load_arrays

SOURCES = {
    "yaleb": faces.YALE_B,
    "usps": objects.USPS,
    "coil20": objects.COIL20,
    "orl": faces.ORL,
    "umist": faces.UMIST,
    "pie": faces.PIE,
    "ar": faces.AR,
    "ar-sunglasses": faces.AR_SUNGLASSES,
    "ar-scarf": faces.AR_SCARF,
    "mnist": objects.MNIST,
    "fashion": objects.FASHION,
    "yalea": faces.YALE_A,
    "jaffe": faces.JAFFE,
    "georgia-tech": faces.GEORGIA_TECH,
    "alphadigits": objects.ALPHADIGITS,
    "hopkins155": motion.HOPKINS155,
    "kt3dmoseg": motion.KT3DMOSEG,
}
TABLE1 = ("yaleb", "usps", "coil20")
HELD_OUT = ("yalea", "jaffe", "georgia-tech", "alphadigits")  # no constant is chosen by these
UNION = "union"  # drawn, not fetched
MOTION_SETS = ("hopkins155", "kt3dmoseg")
IMAGE_SETS = tuple(name for name in SOURCES if name not in MOTION_SETS + HELD_OUT)


@dataclass(frozen=True)
class ImageSet:
    """Labelled samples, with the set's rules for drawing a trial (see `Source`)."""

    name: str
    images: Array  # (n, h, w), (n, h, w, channels), or (n, d) for plain vectors
    labels: Array
    groups: tuple[int, ...] = ()
    per_class: int | None = None
    files: tuple[str, ...] = ()  # the images' names, if they came as files

    @property
    def n_classes(self) -> int:
        """How many different labels there are."""
        return len(np.unique(self.labels))


def _spelled(text: str) -> str:
    return re.sub(r"[\s_-]", "", text.lower())


_BY_SPELLING = {
    _spelled(text): name for name, source in SOURCES.items() for text in (name, source.title)
}


def dataset_name(text: str) -> str:
    """The data set's name, however it was typed: "Yale B", "COIL-20"."""
    if _spelled(text) == UNION:
        raise InputError("a union is drawn in each trial of a config; `ssctv export` writes those")
    if _spelled(text) not in _BY_SPELLING:
        raise unknown("data set", text, SOURCES)
    return _BY_SPELLING[_spelled(text)]


def own_data(text: str, base: Path) -> Path | None:
    """The user's file or folder, if `text` means one and not a benchmark.

    The paper's sets always mean the benchmark, so that its configs work beside their unpacked
    downloads. Other names, such as `fashion`, give way to a folder of images.
    """
    path = base / Path(text.replace("\\", "/")).expanduser()
    if _spelled(text) in (*_BY_SPELLING, UNION):
        return (
            path if _BY_SPELLING.get(_spelled(text)) not in TABLE1 and _holds_images(path) else None
        )
    if path.exists():
        return path
    if re.search(r"[./\\]", text):
        raise InputError(f"no such file or folder: {path}")
    return None


def _holds_images(path: Path) -> bool:
    try:
        return path.is_dir() and bool(list_images(path))
    except InputError:
        return False


def prepared_path(name: str, data_dir: Path) -> Path:
    """Where `fetch` puts a benchmark."""
    return data_dir / f"{name}.npz"


def load_prepared(name: str, data_dir: Path, *arrays: str) -> Content:
    """The named arrays of a fetched benchmark."""
    return load_arrays(prepared_path(name, data_dir), arrays, f"run `ssctv fetch {name}`")


def load_images(name: str, data_dir: Path) -> ImageSet:
    """A fetched image benchmark."""
    if name in MOTION_SETS:
        raise InputError(f"{name} holds tracks, not images; its configs say how to damage them")
    content, source = load_prepared(name, data_dir, "images", "labels"), SOURCES[name]
    return ImageSet(name, content["images"], content["labels"], source.groups, source.per_class)
