"""What a user brings, in the one form that commands work on."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ssctv_cli.core.damage.finding import Masks, find_damage, looks_damaged
from ssctv_cli.core.repair.full_size import Quality, repair_array
from ssctv_cli.core.repair.pyramid import shrink, working_size
from ssctv_cli.core.types import Array, Shape
from ssctv_cli.core.wild import wild_values
from ssctv_cli.inputs.holes import Holes
from ssctv_cli.inputs.progress import CORES, each, progress_bar


@dataclass(frozen=True)
class Reading:
    """What the user said about the input; None lets the data decide."""

    shape: Shape | None = None
    holes: Holes = field(default_factory=Holes)
    variable: str | None = None
    samples: str | None = None  # "rows" or "columns"
    pixel_order: str | None = None  # "rows" or "columns"
    label_column: str | None = None
    alpha: bool | None = None  # whether an array's fourth band is transparency
    header: bool | None = None  # whether a table's first row names its columns
    totals: str | None = None  # "keep" or "skip" the rows that may sum up the others


class Comparison(NamedTuple):
    """Samples `first` and up, before and after their repair. The arrays are stacks of them."""

    first: int
    before: Array
    after: Array
    given: Array  # the holes that were marked, in which `before` means nothing
    holes: Array  # those, and the ones that were found
    gain: float = 1.0  # takes the values to the units of the collection's samples


class Collection(ABC):
    """Named samples with holes, which can be repaired and written back in their own form."""

    names: list[str]
    samples: Array  # (n, h, w), (n, h, w, bands) or (n, d), with NaN where missing
    white: float | None = None  # their full scale, if their type has one
    labels: Array | None  # its own truth: subfolder names, or a variable of the file
    missing_share: float
    notes: list[str]  # how it was read
    skipped: list[str]
    _as_read: Array | None = None  # the samples, before found holes were cut into them

    @abstractmethod
    def write_restored(self, restored: Array, folder: Path) -> None:
        """Write the repaired `samples`."""

    @abstractmethod
    def write_damaged(self, missing: Array, folder: Path, paint: Array | None = None) -> None:
        """Write copies in which the `missing` pixels of the samples are holes, or take `paint`."""

    @abstractmethod
    def write_holes(self, folder: Path) -> None:
        """Write the holes, given and found, in a form that `--mask` accepts."""

    @property
    def is_small(self) -> bool:
        """Whether the samples are clustered just as they are repaired."""
        size = self.samples.shape[1:3]
        return self.samples.ndim == 2 or size == working_size(*size)

    def wild_examples(self) -> dict[str, float]:
        """For each sample that has values far from all others, one of them."""
        wild = self._tame()[1]
        holders = np.flatnonzero(wild.reshape(len(wild), -1).any(axis=1))
        return {self.names[i]: self.samples[i][wild[i]][0] for i in holders}

    def small_copies(self) -> Array:
        """The samples at the size at which they are clustered, with wild values as holes."""
        samples = self._tame()[0]
        if self.is_small:
            return samples
        size = working_size(*samples.shape[1:3])
        smalls = np.stack([shrink(_as_planes(image), size) for image in samples])
        return np.moveaxis(smalls, 1, 3) if samples.ndim == 4 else smalls[:, 0]

    def seems_damaged(self) -> bool:
        """Whether a quick look shows much damage that nothing marks."""
        glimpse = self._glimpse()
        size = None if glimpse.ndim == 2 else (glimpse.shape[1], glimpse.shape[2])
        return looks_damaged(glimpse.reshape(len(glimpse), -1), size)

    def find_holes(self, folder: Path) -> float:
        """Make holes of the damage that nothing marks, write all holes, and return its share."""
        self._as_read = self.samples.copy()
        found = self._search(CORES)
        for index, sample in enumerate(self.samples):
            sample[found[index]] = np.nan
        self.write_holes(folder)
        return float(np.isnan(self.samples).mean() - np.isnan(self._as_read).mean())

    def repair(
        self, folder: Path, show: Callable[[Comparison], None], restored: Array | None = None
    ) -> Quality:
        """Repair, write and `show` every sample. `restored` is their repair, if that is known."""
        with progress_bar("Repairing") as progress:
            restored, quality = repair_array(self.samples, self.white, progress, restored)
        self.write_restored(restored, folder)
        before = self.samples if self._as_read is None else self._as_read
        show(Comparison(0, before, restored, np.isnan(before), np.isnan(self.samples)))
        return quality

    def _tame(self) -> tuple[Array, Array]:
        """The samples with their wild values as holes, and where those are."""
        wild = wild_values(self.samples, are_images=self.samples.ndim > 2)
        return np.where(wild, np.nan, self.samples) if wild.any() else self.samples, wild

    def _glimpse(self) -> Array:
        """Single pixels of every image, at the same places. Averages would hide specks."""
        return self.samples

    def _planes(self, index: int) -> Array:
        """An image at its own size, as (bands, h, w) floats with NaN in its holes."""
        sample = self.samples[index]
        return sample if sample.ndim == 1 else _as_planes(sample)

    def _search(self, threads: int) -> Masks:
        """For each image, the (h, w) mask of its unmarked damage."""
        searching = partial(each, doing="Finding holes", threads=threads)
        return find_damage(self._planes, len(self.names), each=searching)


def _as_planes(image: Array) -> Array:
    return np.moveaxis(np.atleast_3d(image), 2, 0).astype(np.float32, order="C")
