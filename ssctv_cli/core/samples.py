"""Samples with holes: all in memory, or large images that are read when they are needed."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from ssctv_cli.core.types import Array
from ssctv_cli.core.units import as_images
from ssctv_cli.core.wild import wild_values

_FRAME_STEP = 2 / 86_400  # in days; samples that are closer in time are a clip's frames


class Damaged(NamedTuple):
    """An image as it was read. Images of one set may differ in size, bands and type."""

    pixels: Array  # (h, w, bands) of any type of number; what lies in the holes is never used
    holes: Array  # (h, w, 1), or (h, w, bands) where the bands differ; True is missing
    gain: float = 1.0  # takes its values to the units of the set, where depths are mixed
    wanted: Array | None = None  # the holes to fill, if the others are merely not to be trusted

    @property
    def to_fill(self) -> Array:
        """The holes whose values the user is waiting for."""
        return self.holes if self.wanted is None else self.wanted

    def with_zeros(self, bands: Array) -> "Damaged":
        """The image with zeros, which count as seen, in the bands that this mask picks."""
        pixels = np.where(bands, np.zeros(1, self.pixels.dtype), self.pixels)
        return Damaged(pixels, self.holes & ~bands, self.gain, self.to_fill & ~bands)

    def floats(self) -> Array:
        """(h, w, bands) in the units of the set, with NaN in the holes."""
        values = np.where(self.holes, np.float32("nan"), self.pixels)
        return values if self.gain == 1 else values * float(self.gain)


@dataclass(eq=False)
class SampleSet:
    """What `repair` takes."""

    samples: Array  # (n, d), (n, h, w) or (n, h, w, bands) floats, with NaN where missing
    times: Array | None = None  # of each sample, in days if they are dates
    white: float | None = None  # the full scale, if the type has one
    load: Callable[[int], Damaged] | None = None  # if given, `samples` are only small copies
    wanted: Array | None = None  # as in `Damaged`, in the shape of `samples`
    is_lossy: bool = False  # whether they were stored as JPEG or the like
    draft_zoom: float = 1  # the largest scale at which the images are worth drafting

    @property
    def has_frame_times(self) -> bool:
        """Whether the times are those of a clip."""
        steps = np.diff(self.times) if self.times is not None else np.empty(0)
        return bool(len(steps) and steps.min() >= 0 and 0 < np.median(steps) < _FRAME_STEP)

    @cached_property
    def is_series(self) -> bool:
        """Whether the samples are given as images of one place on several dates."""
        are_dated = self.times is not None and not self.has_frame_times
        return are_dated and self.samples.ndim > 2 and len(self.samples) > 1

    @property
    def empty_bands(self) -> Array:
        """For each band or column, whether it has no value at all."""
        return np.isnan(as_images(self.samples)).min(axis=(0, 1, 2))

    @property
    def peak(self) -> float:
        """The PSNR's peak. Deeper types than bytes seldom use their range, so the values set it."""
        if self.white == 255:
            return 255.0
        if self.load:  # small copies do not show the range, so the engine finds it
            return 0.0
        return float(np.nanmax(self.samples)) - float(np.nanmin(self.samples)) or 1.0

    def damaged(self, index: int) -> Damaged:
        """A sample at its own size."""
        if self.load:
            return self.load(index)
        pixels = as_images(self.samples)[index]
        wanted = None if self.wanted is None else as_images(self.wanted)[index]
        return Damaged(pixels, np.isnan(pixels), wanted=wanted)

    def planes(self, index: int) -> Array:
        """An image as (bands, h, w), or a vector as it is, in float32 with NaN in its holes."""
        if self.samples.ndim == 2:
            return self.samples[index].astype(np.float32)
        return np.moveaxis(self.damaged(index).floats(), 2, 0).astype(np.float32, order="C")

    def wild(self) -> Array:
        """Which of the `samples`' values lie far from all others."""
        return wild_values(self.samples, are_images=self.samples.ndim > 2)

    def tame(self) -> "SampleSet":
        """The set with its wild values as holes that are not to be filled."""
        if not (wild := self.wild()).any():
            return self._copy()
        wanted = np.isnan(self.samples) if self.wanted is None else self.wanted
        return replace(self._copy(), samples=np.where(wild, np.nan, self.samples), wanted=wanted)

    def subset(self, indices: Array) -> "SampleSet":
        """Some of the samples."""
        times, wanted = (None if a is None else a[indices] for a in (self.times, self.wanted))
        load = self.load
        some = (lambda index: load(int(indices[index]))) if load else None
        samples = self.samples[indices]
        return replace(self._copy(), samples=samples, times=times, load=some, wanted=wanted)

    def changed(self, change: Callable[[Damaged], Damaged]) -> "SampleSet":
        """The set with `change` made to every sample: at once, or whenever it is loaded."""
        if load := self.load:
            return replace(self._copy(), load=lambda index: change(load(index)))
        samples, wanted = np.empty_like(self.samples), np.empty(self.samples.shape, bool)
        for index in range(len(samples)):
            image = change(self.damaged(index))
            as_images(samples)[index], as_images(wanted)[index] = image.floats(), image.to_fill
        return replace(self._copy(), samples=samples, wanted=wanted)

    def _copy(self) -> "SampleSet":
        """A plain set, whatever else a subclass holds."""
        return SampleSet(*(getattr(self, each.name) for each in fields(SampleSet)))


def depths(holes: Array) -> Array:
    """For each pixel of an (h, w) mask, its distance from the nearest that is not marked."""
    distances = cv2.distanceTransform(holes.astype(np.uint8), cv2.DIST_L2, 5)
    return np.minimum(distances, max(holes.shape))


def grown(holes: Array, width: float) -> Array:
    """(h, w, bands) holes, with the pixels that lie within `width` of them."""
    if not width:
        return holes
    bands = np.moveaxis(holes, 2, 0)
    return np.dstack([(depths(~band) < width + 0.5) & band.any() for band in bands])
