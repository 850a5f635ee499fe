"""Images with holes, and their copies at the working size, stacked into one array."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ssctv_cli.core.repair.pyramid import shrink, to_planes, working_size
from ssctv_cli.core.types import Array, Shape
from ssctv_cli.errors import InputError
from ssctv_cli.files.images.picture import Picture
from ssctv_cli.files.images.tiff import grid
from ssctv_cli.inputs.holes import resampled
from ssctv_cli.inputs.marking import NAN, ClassBand

_BEYOND_WHITE = 2  # no image that runs from 0 to 1 overshoots so far
_DEEPEST_WHITE = 2**16 - 1  # wider types hold counts, which come nowhere near their full scale


class SmallCopy(NamedTuple):
    """All that stays in memory of a large image."""

    means: Array  # (h, w, bands) at the working size, with NaN in the holes
    points: Array  # the same, but of single pixels
    size: Shape  # of the image
    white: float
    is_lossy: bool
    missing: float  # how many pixels
    masked: int
    wild: float | None  # an example
    grid: tuple[float, ...]


class HoledImage(NamedTuple):
    """A decoded file, with its holes."""

    picture: Picture
    given: Array  # by the file itself, by its mask or by a stated value
    masked: int  # how many pixels its mask marks
    wild: Array | None  # values far from all others
    classes: ClassBand | None
    found: Array | None = None  # (h, w) unmarked damage, if that was searched for
    left: Array | None = None  # holes that stay empty

    @property
    def holes(self) -> Array:
        """The values to replace. Wild ones are among them only if damage was searched for."""
        holes = self.given if self.found is None else self.untrusted
        return holes if self.left is None else holes & ~self.left

    @property
    def untrusted(self) -> Array:
        """The values that nothing is learnt from."""
        holes = self.given if self.found is None else self.given | self.found[..., None]
        return holes if self.wild is None else holes | self.wild

    def small_copy(self, size: Shape) -> SmallCopy:
        """The image at the working `size`."""
        pixels, gaps = self.picture.pixels, self.untrusted
        if pixels.shape[:2] == size:
            means = points = np.where(gaps, NAN, pixels)
        else:
            means = np.moveaxis(shrink(to_planes(pixels, gaps), size), 0, 2)
            points = np.where(resampled(gaps, size), NAN, resampled(pixels, size))
        missing = np.count_nonzero(holes := self.holes) / holes.shape[2]
        wild = None if self.wild is None else pixels[self.wild][0]
        declared = pixels.shape[:2], self.picture.white, self.picture.is_lossy
        return SmallCopy(means, points, *declared, missing, self.masked, wild, grid(self.picture))


class Stack(NamedTuple):
    """A set's small copies. Mixed depths share the deepest one's range."""

    samples: Array  # (n, h, w) if all are grey, or else (n, h, w, bands)
    points: Array
    white: float | None  # their full scale, if their type has one
    gains: Array  # take each image's own values to those of the samples


def stacked(copies: list[SmallCopy], names: list[str]) -> Stack:
    """The copies in common bands and units."""
    whites, bands = np.array([(copy.white, copy.means.shape[2]) for copy in copies]).T
    if len(set(bands)) > 1 and set(bands) != {1, 3}:
        few, many = bands.argmin(), bands.argmax()
        raise InputError(
            f"{names[few]} has {bands[few]:g} band(s), but {names[many]} has "
            f"{bands[many]:g}; only grey and RGB images can be mixed"
        )
    # A type without a white runs from 0 to 1, or else is in the units of the other images.
    whites[whites > _DEEPEST_WHITE] = 1
    in_units = (whites == 1) & [(copy.means > _BEYOND_WHITE).any() for copy in copies]
    gains = np.where(in_units, 1, whites.max() / whites)

    kind = np.result_type(*{copy.means.dtype for copy in copies})

    def scaled(images: list[Array]) -> Array:
        stack = np.empty((len(images), *images[0].shape[:2], int(bands.max())), kind)
        for index, image in enumerate(images):
            stack[index] = image
        stack *= gains[:, None, None, None].astype(np.float32)
        return stack

    samples = points = scaled([copy.means for copy in copies])
    if any(copy.points is not copy.means for copy in copies):
        points = scaled([copy.points for copy in copies])
    is_grey = samples.shape[3] in (1, 3) and all(
        np.array_equal(samples[..., 0], samples[..., band], equal_nan=True)
        for band in range(1, samples.shape[3])
    )
    white = float(whites.max()) if whites.max() > 1 else None
    samples = np.ascontiguousarray(samples[..., 0]) if is_grey else samples
    return Stack(samples, points, white, gains)


def typical_size(sizes: Iterable[tuple[int, ...]]) -> Shape:
    """The working size of the median image."""
    return working_size(*np.quantile(list(sizes), 0.5, axis=0, method="higher").tolist())
