"""A user's images or vectors as a data set for experiments."""

from pathlib import Path

import numpy as np

from ssctv_cli.datasets.catalog import SOURCES, ImageSet
from ssctv_cli.files.images.listing import is_listing
from ssctv_cli.inputs.collection import Collection


def as_image_set(path: Path, collection: Collection, name: str | None = None) -> ImageSet:
    """The samples read from `path`, all in one class until the caller gives them labels."""
    name = name or (path.resolve().name if path.is_dir() else path.stem)
    name = name.lstrip("=+-@") or "own"  # it goes into trials.csv
    name = f"own-{name}" if name.lower() in SOURCES else name  # it must not pass for a benchmark
    labels = np.zeros(len(collection.samples), int)
    files = tuple(collection.names) if is_listing(path) else ()
    return ImageSet(name, collection.samples, labels, files=files)
