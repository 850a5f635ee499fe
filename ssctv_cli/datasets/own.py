"""A user's images as a data set for the Table 1 protocol."""

from pathlib import Path

import numpy as np

from ssctv_cli.datasets.catalog import SOURCES, ImageSet
from ssctv_cli.errors import InputError
from ssctv_cli.inputs.collection import Collection


def as_image_set(path: Path, collection: Collection, name: str | None = None) -> ImageSet:
    """Its classes are still to be given."""
    if collection.samples.ndim == 2:
        raise InputError(f"square holes need images, but {path} holds vectors: give their shape")
    name = name or (path.resolve().name if path.is_dir() else path.stem)
    name = name.lstrip("=+-@") or "own"  # it goes into trials.csv
    name = f"own-{name}" if name.lower() in SOURCES else name  # it must not pass for a benchmark
    return ImageSet(name, collection.samples, np.zeros(len(collection.samples), int))
