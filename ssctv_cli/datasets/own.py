"""A user's images, vectors and masks in an experiment."""

from collections.abc import Sequence
from math import prod
from pathlib import Path

import numpy as np
from numpy.random import Generator

from ssctv_cli.core.types import Array
from ssctv_cli.datasets.catalog import SOURCES, UNION, ImageSet
from ssctv_cli.errors import InputError
from ssctv_cli.files.images.listing import is_listing
from ssctv_cli.inputs.collection import Collection
from ssctv_cli.inputs.holes import Holes, resampled
from ssctv_cli.notation import dimensions


def as_image_set(path: Path, collection: Collection, name: str | None = None) -> ImageSet:
    """The samples read from `path`, all in one class until the caller gives them labels."""
    name = name or (path.resolve().name if path.is_dir() else path.stem)
    name = name.lstrip("=+-@") or "own"  # it goes into trials.csv
    name = f"own-{name}" if name.lower() in (*SOURCES, UNION) else name  # not a benchmark
    labels = np.zeros(len(collection.samples), int)
    files = tuple(collection.names) if is_listing(path) else ()
    return ImageSet(name, collection.samples, labels, files=files)


class OwnMasks:
    """Whatever `--mask` accepts, resized to samples of `shape`, which `files` may name."""

    def __init__(self, path: Path, shape: tuple[int, ...], files: Sequence[str]) -> None:
        holes, self.count, size = Holes(path), shape[0], shape[1:3]
        has_names = bool(files) and is_listing(path)
        named = _by_name(holes, list(files)) if has_names else []
        masks = named or _in_order(holes, size)
        self.masks = np.stack([m if m.shape == size else resampled(m, size) for m in masks])
        self.is_paired = bool(named) or (not has_names and len(masks) == self.count)

    def deal(self, rng: Generator) -> Array:
        """Each sample's own mask or, where they have none, the masks dealt evenly at random."""
        if self.is_paired:
            return self.masks
        hand = np.resize(rng.permutation(len(self.masks)), self.count)
        return self.masks[rng.permutation(hand)]


def _by_name(holes: Holes, files: list[str]) -> list[Array]:
    """The mask of each file, or nothing if no file has one. Only some having one is an error."""
    masks, errors = [], []
    for index in range(len(files)):
        try:
            masks.append(holes.for_image(files, index, None))
        except InputError as error:
            errors.append(error)
    if masks and errors:
        raise errors[0]
    return [mask for mask in masks if mask is not None]


def _in_order(holes: Holes, size: tuple[int, ...]) -> list[Array]:
    """A stack of masks, a table with a flat mask in each row, or a single mask."""
    masks = holes.marked(holes.array)
    if masks.ndim == 4:  # with channels
        masks = masks.max(axis=3)
    if masks.ndim == 2 and masks.shape != size and masks.shape[1] == prod(size):
        return list(masks.reshape(-1, *size))
    if len(size) == 1:
        raise InputError(
            f"{holes.mask} holds masks of {dimensions(masks.shape)}, "
            f"but these vectors need rows of {size[0]} values"
        )
    return list(masks.reshape(-1, *masks.shape[-2:]))
