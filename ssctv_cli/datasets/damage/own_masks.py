"""Masks that the user brings as the damage of an experiment."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.random import Generator
from PIL import Image

from ssctv_cli.core.types import Array
from ssctv_cli.errors import InputError
from ssctv_cli.files.images.listing import is_listing, list_images
from ssctv_cli.inputs.holes import Holes, _mask_values, stem
from ssctv_cli.notation import dimensions


class OwnMasks:
    """A folder of mask images, one image, or an array; what is not zero is missing."""

    def __init__(self, path: Path) -> None:
        self.path, self.names = path, []
        if is_listing(path):
            entries = list_images(path)[0]
            self.names = [stem(entry.name) for entry in entries]
            self.masks = [_mask_values(entry) != 0 for entry in entries]
        else:
            array = Holes(path).array != 0
            self.masks = list(array) if array.ndim == 3 else [array]

    def deal(self, shape: tuple[int, ...], files: Sequence[str], rng: Generator) -> Array:
        """A mask for each sample: its own where it has one, and otherwise one at random.

        Samples have their own if the masks bear their file names or, lacking names to go by, are
        just as many.
        """
        masks, by_name = self._sized(shape[1:]), {name: i for i, name in enumerate(self.names)}
        if files and by_name:
            unmatched = [file for file in files if stem(file) not in by_name]
            if not unmatched:
                return masks[[by_name[stem(file)] for file in files]]
            if len(unmatched) < len(files):
                raise InputError(f"{self.path} has masks for some images, but not {unmatched[0]}")
        elif len(masks) == shape[0]:
            return masks
        return masks[rng.permutation(np.resize(rng.permutation(len(masks)), shape[0]))]

    def _sized(self, size: tuple[int, ...]) -> Array:
        """The masks at the samples' size. A table with a row for each mask is folded."""
        first = self.masks[0]
        if len(self.masks) == 1 and first.shape != size and first.shape[1] == np.prod(size):
            return first.reshape(-1, *size)
        if len(size) == 1:
            raise InputError(
                f"{self.path} holds masks of {dimensions(first.shape)}, but these vectors "
                f"need rows of {size[0]} values"
            )
        pictures = (Image.fromarray(mask) for mask in self.masks)
        return np.stack(
            [np.asarray(p.resize(size[::-1], Image.Resampling.NEAREST)) for p in pictures]
        )
