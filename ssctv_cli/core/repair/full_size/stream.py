"""Read a set of images that need not fit in memory: all as small drafts, a few at full size."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from typing import NamedTuple, TypeVar

import cv2
import numpy as np

from ssctv_cli.core.repair.pyramid import shrink, to_planes, with_bands
from ssctv_cli.core.types import Array, Shape
from ssctv_cli.errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")
_DRAFT_VALUES = 2**25  # of all drafts together, unless each would have fewer than the least
_LEAST_DRAFT, _MOST_DRAFT = 2**15, 3 * 2**17  # values; time and the precision of flow rise with it
_CACHE_BYTES = 400 * 2**20  # of images kept at full size, as donors
_BYTES_IN_FLIGHT = 2**26  # of those being worked on; decoding and encoding take several times this
_MOST_DONORS = 16  # at full size
_WORTH_A_THREAD = 5000  # pixels; on smaller images, threads only compete for the interpreter
_GLIMPSES = 9


class Damaged(NamedTuple):
    """An image as it was read. Images of one set may differ in size, bands and type."""

    pixels: Array  # (h, w, bands) of any type of number; what lies in the holes is never used
    holes: Array  # (h, w), or (h, w, bands) where the bands differ; True is missing
    white: float  # the full scale: it makes depths comparable, and is the peak of the PSNR


class Scaled(NamedTuple):
    """An image as it was read, and how to bring it within 0..1."""

    pixels: Array
    holes: Array  # (h, w, 1) or (h, w, bands)
    origin: float
    scale: float

    def planes(self, where: tuple[slice | Array, ...] = ()) -> Array:
        """(pixels[where] - origin) / scale, as planes with NaN in the holes."""
        planes = to_planes(self.pixels[where], self.holes[where])
        planes -= self.origin
        planes /= self.scale
        return planes

    def put(self, planes: Array, pixels: Array, holes: Array) -> None:
        """Undo `planes`, and write the result into the holes of `pixels`."""
        values = np.moveaxis(planes, 0, 2) * np.float64(self.scale) + self.origin
        if pixels.dtype.kind != "f":
            top = 1 if pixels.dtype == bool else np.iinfo(pixels.dtype).max
            values = np.rint(values).clip(0 if top == 1 else np.iinfo(pixels.dtype).min, top)
        np.copyto(pixels, values, casting="unsafe", where=holes)


class Stream:
    """Images 0 to `count` - 1. Making one reads each of them once."""

    def __init__(
        self, load: Callable[[int], Damaged], count: int, tick: Callable[[], None]
    ) -> None:
        self.count, self._load = count, load
        glimpses = (load(i).pixels for i in range(0, count, count // _GLIMPSES + 1))
        sizes = [(*pixels.shape, pixels.nbytes) for pixels in glimpses]
        height, width, self.bands, largest = _typical(sizes)
        self.shape = _draft_shape(height, width, self.bands, count)
        self.cores = cv2.getNumThreads() if height * width > _WORTH_A_THREAD else 1
        self.threads = min(max(_BYTES_IN_FLIGHT // largest, 1), self.cores)

        self.planes = np.empty((count, self.bands, *self.shape), np.float32)  # NaN in the holes
        self.lost = np.empty((count, *self.shape), np.float16)  # each draft pixel's missing share
        self.sizes = np.empty((count, 3), int)
        self.missing = np.empty(count)  # pixels; one that lacks some bands counts in part
        never, ends = np.full((height, width), count > 1), np.empty((count, 2))
        touched = 0
        for index, (holes, extremes, size) in enumerate(self.map(self._read, range(count))):
            ends[index] = extremes
            never &= holes.shape[:2] == never.shape and holes.all(axis=2)
            touched += int(np.count_nonzero(holes.any(axis=2)))
            largest = max(largest, size + holes.nbytes)
            tick()
        self.bands_differ = touched > 1.5 * self.missing.sum()  # in which pixels they lack
        self.never = shrink(never[None].astype(np.float32), self.shape)[0]  # as `lost`, in all
        if np.isnan(ends).all():
            raise InputError("every value is missing")
        self.low = float(np.nanmin(ends))
        self.span = float(np.nanmax(ends)) - self.low or 1.0
        self.planes -= self.low
        self.planes /= self.span

        kept = max(_CACHE_BYTES // largest, 2)
        self.threads = min(max(_BYTES_IN_FLIGHT // largest, 1), self.cores)
        self.most_donors = min(max(kept // self.threads, 2), _MOST_DONORS)
        self._load = lru_cache(kept)(load)

    def map(self, work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """The results of work on images at full size, in order, on the cores that memory allows."""
        return _map(work, items, self.threads)

    def map_drafts(self, work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """The results of work on drafts, in order, on all cores."""
        return _map(work, items, self.cores)

    def scaled(self, index: int) -> Scaled:
        """The image at its own size, on the scale of the drafts."""
        pixels, holes, white = self._load(int(index))
        return Scaled(pixels, np.atleast_3d(holes), self.low * white, self.span * white)

    def is_draft(self, index: int) -> bool:
        """Whether the image's draft is the image itself."""
        return tuple(self.sizes[index]) == (*self.shape, self.bands)

    def draft(self, image: Scaled) -> tuple[Array, float, float]:
        """The image's planes at the size of the drafts, and its least and greatest value."""
        holes, smalls, ends = np.broadcast_to(image.holes, image.pixels.shape), [], []
        for band in range(image.pixels.shape[2]):  # one at a time, to save memory
            plane = image._replace(holes=holes).planes(np.s_[:, :, band : band + 1])
            smalls.append(shrink(plane, self.shape)[0])
            ends += [np.fmin.reduce(plane, None), np.fmax.reduce(plane, None)]
        return with_bands(np.array(smalls), self.bands), np.fmin.reduce(ends), np.fmax.reduce(ends)

    def _read(self, index: int) -> tuple[Array, tuple[float, float], int]:
        pixels, holes, white = self._load(index)
        holes, self.sizes[index] = np.atleast_3d(holes), pixels.shape
        self.planes[index], low, high = self.draft(Scaled(pixels, holes, 0, white))
        lost = holes.mean(axis=2, dtype=np.float32) if holes.shape[2] > 1 else holes[..., 0]
        self.lost[index] = shrink(lost[None].astype(np.float32), self.shape)[0]
        self.missing[index] = np.count_nonzero(holes) / holes.shape[2]
        return holes, (low, high), pixels.nbytes


def _typical(sizes: list[tuple[int, ...]]) -> tuple[int, int, int, int]:
    """Of (h, w, bands, bytes): the median image's height and width, the most bands and bytes."""
    height, width, *_ = sorted(sizes, key=lambda size: size[0] * size[1])[len(sizes) // 2]
    return height, width, max(size[2] for size in sizes), max(size[3] for size in sizes)


def _draft_shape(height: int, width: int, bands: int, count: int) -> Shape:
    """The images' own size if they can afford it, or a smaller one of the same proportions."""
    values = np.clip(_DRAFT_VALUES / count, _LEAST_DRAFT, _MOST_DRAFT)
    zoom = np.sqrt(max(values / bands, 64 * 64) / (height * width))
    zoom = 1 if zoom > 0.8 else zoom  # shrinking a little would cost more than it saves
    return max(round(height * zoom), 1), max(round(width * zoom), 1)


def _map(work: Callable[[Item], Result], items: Iterable[Item], threads: int) -> Iterator[Result]:
    with ThreadPoolExecutor(threads) as pool:
        yield from (pool.map if threads > 1 else map)(work, items)
