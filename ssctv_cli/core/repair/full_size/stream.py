"""Read a set of images that need not fit in memory: all as small drafts, a few at full size."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from typing import NamedTuple, TypeVar

import cv2
import numpy as np

from ssctv_cli.core.repair.pyramid import shrink, to_planes, with_bands
from ssctv_cli.core.samples import SampleSet
from ssctv_cli.core.types import Array, Shape
from ssctv_cli.core.units import Units

Item = TypeVar("Item")
Result = TypeVar("Result")
_DRAFT_VALUES = 2**25  # of all drafts together, unless each would have fewer than the least
_LEAST_DRAFT, _MOST_DRAFT = 2**15, 3 * 2**17  # values; time and the precision of flow rise with it
_CACHE_BYTES = 400 * 2**20  # of images kept at full size, as donors
_BYTES_IN_FLIGHT = 2**26  # of those being worked on; decoding and encoding take several times this
_MOST_DONORS = 16  # at full size
_WORTH_A_THREAD = 5000  # pixels; on smaller images, threads only compete for the interpreter
_GLIMPSES = 9  # images from which the usual size is guessed


class FullImage(NamedTuple):
    """An image as it was read, with the units that bring it within 0..1."""

    pixels: Array
    holes: Array  # (h, w, 1) or (h, w, bands)
    wanted: Array  # those of them that are to be filled
    units: Units

    def planes(self, where: tuple[slice | Array, ...] = ()) -> Array:
        """pixels[where] as scaled planes, with NaN in the holes."""
        return to_planes(self.units.scaled(self.pixels[where]), self.holes[where])

    def put(self, planes: Array, pixels: Array, holes: Array) -> None:
        """Undo `planes`, and write the result into the holes of `pixels`."""
        values = self.units.unscaled(np.moveaxis(planes, 0, 2), pixels.dtype)
        np.copyto(pixels, values, where=holes)


class Stream:
    """The images of a set. Making one reads each of them once."""

    def __init__(self, given: SampleSet, tick: Callable[[], None]) -> None:
        count, load = len(given.samples), given.damaged
        self.count, self._load = count, load
        glimpses = (load(i).pixels for i in range(0, count, count // _GLIMPSES + 1))
        sizes = [(*pixels.shape, pixels.nbytes) for pixels in glimpses]
        height, width, self.bands, largest = _typical(sizes)
        self.shape = _draft_shape(height, width, self.bands, count, given.draft_zoom)
        self.cores = cv2.getNumThreads() if height * width > _WORTH_A_THREAD else 1
        self.threads = min(max(_BYTES_IN_FLIGHT // largest, 1), self.cores)

        self.planes = np.empty((count, self.bands, *self.shape), np.float32)  # NaN in the holes
        self.lost = np.empty((count, *self.shape), np.float16)  # each draft pixel's share to fill
        self.sizes = np.empty((count, 3), int)
        self.missing = np.empty((count, self.bands))  # how many values are to be filled
        self.hole_shares = np.empty(count)
        self._ends = np.empty((2, count, self.bands))
        never, touched = np.full((height, width), count > 1), 0.0
        for holes, size in self.map(self._read, range(count)):
            never &= holes.shape[:2] == never.shape and holes.all(axis=2)
            touched += holes.any(axis=2).mean()
            largest = max(largest, size + holes.nbytes)
            tick()
        self.bands_differ = touched > 1.5 * self.hole_shares.sum()  # in which pixels they lack
        self.never = shrink(never[None].astype(np.float32), self.shape)[0]  # as `lost`, in all
        self.value_range = float(np.nanmax(self._ends) - np.nanmin(self._ends)) or 1.0
        self.units = self._into_common_units()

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

    def image(self, index: int) -> FullImage:
        """The image at its own size, on the scale of the drafts."""
        image = self._load(int(index))
        bands = np.arange(image.pixels.shape[2]) % self.bands
        units = Units(self.units.origin[bands] / image.gain, self.units.scale[bands] / image.gain)
        return FullImage(image.pixels, image.holes, image.to_fill, units)

    def is_draft(self, index: int) -> bool:
        """Whether the image's draft is the image itself."""
        return tuple(self.sizes[index]) == (*self.shape, self.bands)

    def draft(self, image: FullImage) -> Array:
        """The image's planes at the size of the drafts."""
        holes, smalls = np.broadcast_to(image.holes, image.pixels.shape), []
        for band in np.arange(holes.shape[2])[:, None]:  # one at a time, to save memory
            units = Units(image.units.origin[band], image.units.scale[band])
            plane = to_planes(units.scaled(image.pixels[..., band]), holes[..., band])
            smalls.append(shrink(plane, self.shape)[0])
        return with_bands(np.array(smalls), self.bands)

    def _read(self, index: int) -> tuple[Array, int]:
        """Draft an image in units of its own range, since the set's is not known yet."""
        image = self._load(index)
        pixels, holes, wanted = image.pixels, image.holes, image.to_fill
        seen = np.moveaxis(np.broadcast_to(~holes, pixels.shape), 2, 0)
        bands = (band[shown] for band, shown in zip(np.moveaxis(pixels, 2, 0), seen, strict=True))
        ends = np.transpose([(b.min(), b.max()) if len(b) else (np.nan,) * 2 for b in bands])
        if len(seen) != self.bands:
            ends[:] = [[np.fmin.reduce(ends[0])], [np.fmax.reduce(ends[1])]]
        self.planes[index] = self.draft(FullImage(pixels, holes, wanted, Units.spanning(*ends)))
        self._ends[:, index] = ends[:, np.arange(self.bands) % len(seen)] * float(image.gain)
        lost = wanted.mean(axis=2, dtype=np.float32) if wanted.shape[2] > 1 else wanted[..., 0]
        self.lost[index] = shrink(lost[None].astype(np.float32), self.shape)[0]
        counts = np.array([np.count_nonzero(band) for band in np.moveaxis(wanted, 2, 0)])
        self.missing[index] = counts if len(counts) == self.bands else counts.mean()
        self.sizes[index], self.hole_shares[index] = (
            pixels.shape,
            np.count_nonzero(holes) / holes.size,
        )
        return holes, pixels.nbytes

    def _into_common_units(self) -> Units:
        """Each band gets a range of its own, unless grey and colour images are mixed."""
        lows, highs = self._ends
        low, high = np.fmin.reduce(lows), np.fmax.reduce(highs)
        if (self.sizes[:, 2] != self.bands).any():
            low[:], high[:] = np.fmin.reduce(low), np.fmax.reduce(high)
        units = Units.spanning(low, high)
        self.planes *= ((highs - lows) / units.scale)[..., None, None]
        self.planes += ((lows - units.origin) / units.scale)[..., None, None]
        return units


def _typical(sizes: list[tuple[int, ...]]) -> tuple[int, int, int, int]:
    """Of (h, w, bands, bytes): the median image's height and width, the most bands and bytes."""
    height, width, *_ = sorted(sizes, key=lambda size: size[0] * size[1])[len(sizes) // 2]
    return height, width, max(size[2] for size in sizes), max(size[3] for size in sizes)


def _draft_shape(height: int, width: int, bands: int, count: int, most: float) -> Shape:
    """The images' own size if they can afford it, or a smaller one of the same proportions."""
    values = np.clip(_DRAFT_VALUES / count, _LEAST_DRAFT, _MOST_DRAFT)
    pixels = max(min(values / bands, most**2 * height * width), 64 * 64)
    zoom = np.sqrt(pixels / (height * width))
    zoom = 1 if zoom > 0.8 else zoom  # shrinking a little would cost more than it saves
    return max(round(height * zoom), 1), max(round(width * zoom), 1)


def _map(work: Callable[[Item], Result], items: Iterable[Item], threads: int) -> Iterator[Result]:
    with ThreadPoolExecutor(threads) as pool:
        yield from (pool.map if threads > 1 else map)(work, items)
