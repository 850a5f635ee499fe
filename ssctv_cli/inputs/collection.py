"""What a user brings, in the one form that commands work on."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ssctv_cli.core.repair.whole import Repair
from ssctv_cli.core.samples import SampleSet
from ssctv_cli.core.types import Array, Shape
from ssctv_cli.core.units import as_images
from ssctv_cli.errors import InputError
from ssctv_cli.inputs.holes import Holes
from ssctv_cli.inputs.progress import CORES
from ssctv_cli.inputs.times import as_days, as_text
from ssctv_cli.notation import Classes


@dataclass(frozen=True)
class Reading:
    """What the user said about the input; None lets the data decide."""

    shape: Shape | None = None
    holes: Holes = field(default_factory=Holes)
    variable: str | tuple[str, ...] | None = None
    samples: str | None = None  # "rows" or "columns"
    pixel_order: str | None = None  # "rows" or "columns"
    label_column: str | None = None
    alpha: bool | None = None  # whether an array's fourth band is transparency
    header: bool | None = None  # whether a table's first row names its columns
    totals: str | None = None  # "keep" or "skip" the rows that may sum up the others
    times: Path | None = None
    clear: Classes | None = None  # all other values of that layer are holes
    unseen: str | None = None  # "fill" or "leave" the pixels that no image shows

    @property
    def variables(self) -> tuple[str, ...]:
        """The chosen arrays, of which only a cube may have several."""
        return (self.variable,) if isinstance(self.variable, str) else self.variable or ()


class Comparison(NamedTuple):
    """Samples `first` and up, before and after their repair. The arrays are stacks of them."""

    first: int
    before: Array
    after: Array
    given: Array  # the holes that were marked, in which `before` means nothing
    holes: Array  # those, and the ones that were found
    gain: float = 1.0  # takes the values to the units of the collection's samples


class Collection(SampleSet, ABC):
    """Named samples with holes, which can be written back in their own form."""

    names: list[str]
    holes: Holes  # what the user said about them
    labels: Array | None  # its own truth: subfolder names, or a variable of the file
    missing_share: float
    notes: list[str]  # how it was read
    skipped: list[str]
    band_names: list[str] | None = None  # of a table's columns, or of bands that have names
    dates: list[str] | None = None  # the times as the user wrote them, if the names do not tell
    threads: int = CORES  # that may work on its images at once
    left: Array | None = None  # (h, w, 1 or bands) holes of all images that stay empty: land
    _as_read: Array | None = None  # the samples, before holes were added

    @abstractmethod
    def write(self, result: Repair, folder: Path, *, uncertainty: bool = False) -> None:
        """Write the repaired samples in the input's own format, and their uncertainty if asked."""

    @abstractmethod
    def write_clusters(self, labels: Array, result: Repair | None, folder: Path) -> None:
        """Write the samples into a subfolder for each label: repaired, or else as they came."""

    @abstractmethod
    def write_damaged(self, missing: Array, folder: Path, paint: Array | None = None) -> None:
        """Write copies in which the `missing` pixels of the samples are holes, or take `paint`."""

    @abstractmethod
    def write_holes(self, folder: Path) -> None:
        """Write the holes, given and found, in a form that `--mask` accepts."""

    @abstractmethod
    def no_data(self, index: int) -> Array:
        """The (h, w, 1 or bands) holes that are NaN or no-data in the file itself."""

    def take_times(self, given: Array) -> None:
        """A date or a number of days for each sample."""
        self.times, self.dates = as_days(given, len(self.names)), as_text(given)

    def leave_unseen(self, *, only_no_data: bool) -> None:
        """Leave the holes that all images share empty, and do not count them as missing."""
        if self.samples.ndim == 2:  # a column with no value stays empty anyway
            return
        marks = self.no_data if only_no_data else lambda index: self.damaged(index).holes
        left = marks(0)
        for index in range(1, len(self.names)):
            if not left.any():
                return
            if (own := marks(index)).shape[:2] != left.shape[:2]:
                if only_no_data:
                    return
                raise InputError(
                    f"--unseen leave needs images of one size, unlike {self.names[index]}"
                )
            left = left & own
        if left.any() and not left.all():
            self.left = left[..., :1] if (left == left[..., :1]).all() else left
            self.missing_share = max(self.missing_share - left.mean(), 0) / (1 - left.mean())
            self.notes.append(
                f"No image shows {left.mean():.1%} of the pixels. They stay empty, and do not "
                "count as missing; to fill them, give --unseen fill"
            )
            self._mark_wanted()

    def restored(self, result: Repair) -> Array:
        """The repair of samples that are in memory, with NaN in the pixels that are left."""
        return np.where(self._is_left(), np.nan, np.asarray(result.restored))

    @cached_property
    def wild_examples(self) -> dict[str, float]:
        """For each sample that has values far from all others, one of them."""
        wild = self.wild()
        holders = np.flatnonzero(wild.reshape(len(wild), -1).any(axis=1))
        return {self.names[i]: self.samples[i][wild[i]][0] for i in holders}

    def points(self) -> Array:
        """Single pixels of every image, at the same places. Averages would hide specks."""
        return self.samples

    def add_holes(self, mask_of: Callable[[int], Array]) -> float:
        """Make holes of each sample's mask, and return the share of the values that this adds."""
        before = np.isnan(self.samples).mean()
        if self._as_read is None:
            self._as_read = self.samples.copy()
        for index, sample in enumerate(self.samples):
            values, mask = np.atleast_3d(sample), np.atleast_3d(mask_of(index))
            np.copyto(values, np.nan, where=mask)
        self._mark_wanted()
        return float(np.isnan(self.samples).mean() - before)

    def compare(self, result: Repair | None, show: Callable[[Comparison], None]) -> None:
        """Hand every sample to `show`, before and after any repair, from any thread."""
        before = self.samples if self._as_read is None else self._as_read
        given, holes = (np.isnan(each) & ~self._is_left() for each in (before, self.samples))
        show(Comparison(0, before, self.restored(result) if result else before, given, holes))

    def _is_left(self) -> Array:
        if self.left is None:
            return np.zeros(1, bool)
        return np.broadcast_to(self.left, as_images(self.samples).shape).reshape(self.samples.shape)

    def _mark_wanted(self) -> None:
        if self.left is not None and not self.load:
            self.wanted = np.isnan(self.samples) & ~self._is_left()
