"""Repair a series that is larger than memory, in overlapping tiles that go through Dask.

Each tile holds all dates of one area, and goes through `repair`. Across an overlap one tile fades
into the next. A tile inside a large cloud would know nothing of that date, so every tile has a
strip of pixels from all over the scene below it, from which `repair` learns how the dates relate.
"""

import warnings
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import nullcontext
from dataclasses import replace
from importlib.util import find_spec
from math import isqrt
from typing import Any

import numpy as np

from ssctv_cli.core.dask_client import connect, local_cluster
from ssctv_cli.core.repair.full_size.images import Progress
from ssctv_cli.core.repair.overlaps import Tile, cut_tiles
from ssctv_cli.core.repair.quality import Quality
from ssctv_cli.core.repair.whole import Repair, repair_whole
from ssctv_cli.core.samples import SampleSet
from ssctv_cli.core.scratch import scratch_array
from ssctv_cli.core.types import Array
from ssctv_cli.core.units import Units, as_images
from ssctv_cli.errors import InputError

TILE_VALUES = 2**23  # sets a worker's memory
_WHOLE_TILES = 4  # a series that would fill no more tiles than this is repaired whole
_LEAST_SIDE = 64  # pixels; a smaller tile shows too little of a date, however many there are
_STRIP_ROWS = 24
_GAP_ROWS = 12  # empty, so that the strip is not taken for the tile's surroundings
_LOCAL_WORKERS = 4  # which stay within 4 GiB together
_READING = 0.05  # its share of the progress


def needs_tiles(given: SampleSet) -> bool:
    """Whether a series is too large to be repaired whole."""
    return len(given.samples) * given.damaged(0).pixels.size > _WHOLE_TILES * TILE_VALUES


def repair_in_tiles(
    given: SampleSet, progress: Progress, scheduler: str | None = None, cores: int = 1
) -> Repair:
    """As `repair`, for images of one size. Only a few tiles or one date are in memory at a time."""
    if scheduler:
        cluster = connect(scheduler)
    elif cores > 1 and find_spec("distributed"):
        cluster = local_cluster(min(cores, _LOCAL_WORKERS), cores)
    else:
        cluster = nullcontext()
    with cluster as client:
        mosaic = _Mosaic(given, lambda share: progress(_READING * share))
        tiles = [tile for tile in mosaic.tiles if mosaic.has_holes[tile.box].any()]
        tasks = map(mosaic.cut, tiles)
        results = _on_cluster(client, tasks) if client else map(_repair_tile, tasks)
        for done, (tile, result) in enumerate(zip(tiles, results, strict=True), 1):
            mosaic.add(tile, *result)
            progress(_READING + (1 - _READING) * done / len(tiles))
    return mosaic.result()


class _Mosaic:
    """The series and its growing repair, as (dates, h, w, bands) scratch arrays."""

    def __init__(self, given: SampleSet, progress: Progress) -> None:
        shape, dtype = (len(given.samples), *given.damaged(0).pixels.shape), given.samples.dtype
        count, height, width, bands = shape
        side = max(isqrt(TILE_VALUES // (count * bands)), _LEAST_SIDE)
        self.given, self.tiles = given, cut_tiles(height, width, side)
        self.values, self.filled = scratch_array(shape, dtype), scratch_array(shape, dtype)
        self.wanted = scratch_array(shape, bool)
        self.variances = scratch_array((count, bands, height, width), np.float32)
        self.missing, self.errors = np.zeros((2, count, bands))
        self.gains, self.rim = np.ones(count), 0
        self.has_holes = np.zeros((height, width), bool)
        self.parts: list[Quality] = []

        places = np.ix_(_spread(_STRIP_ROWS, height), _spread(side, width))
        self.strip = np.empty((count, _STRIP_ROWS, side, bands), dtype)
        self.ends = np.full((2, bands), np.nan)
        for index in range(count):
            image = given.damaged(index)
            if image.pixels.shape != shape[1:]:
                raise InputError("only images of one size can be repaired in tiles")
            values, wanted = image.floats(), np.broadcast_to(image.to_fill, shape[1:])
            self.values[index], self.wanted[index], self.strip[index] = (
                values,
                wanted,
                values[places],
            )
            self.missing[index], self.gains[index] = wanted.sum(axis=(0, 1)), image.gain
            self.has_holes |= image.to_fill.any(axis=2)
            for at, end in enumerate((np.fmin, np.fmax)):
                self.ends[at] = end(self.ends[at], end.reduce(values, axis=(0, 1)))
            progress((index + 1) / count)
        self.scales = Units.spanning(*self.ends).scale

    def cut(self, tile: Tile) -> SampleSet:
        """All dates of the tile, above the strip."""
        values, wanted = self.values[:, *tile.box], self.wanted[:, *tile.box]
        if len(self.tiles) > 1:
            strip = self.strip[:, :, _spread(len(tile.across), self.strip.shape[2])]
            values = np.concatenate([values, np.full_like(strip[:, :_GAP_ROWS], np.nan), strip], 1)
            wanted = np.pad(wanted, [(0, 0), (0, _GAP_ROWS + _STRIP_ROWS), (0, 0), (0, 0)])
        return SampleSet(values, self.given.times, self.given.white, wanted=wanted)

    def add(self, tile: Tile, filled: Array, deviations: Array, part: Quality, rim: int) -> None:
        """Blend a repaired tile in."""
        weights, rows = np.outer(tile.down, tile.across), slice(len(tile.down))
        self.filled[:, *tile.box] += filled[:, rows] * weights[..., None]
        shares = np.moveaxis(deviations[:, rows] / self.scales.astype(np.float32), 3, 1)
        self.variances[:, :, *tile.box] += (variances := shares**2 * weights)
        self.errors += variances.sum(axis=(2, 3), dtype=float)
        self.parts.append(replace(part, unseen=part.unseen * weights.mean()))
        self.rim = max(self.rim, rim)

    def result(self) -> Repair:
        """As `repair` returns it, but large images and their variances stay in scratch arrays."""
        given, count = self.given, len(self.gains)
        restored = self.filled if given.load else given.samples.copy()
        for index in range(count):
            if not given.load:
                np.copyto(as_images(restored)[index], self.filled[index], where=self.wanted[index])
            elif self.gains[index] != 1:
                restored[index] /= self.gains[index]
        parts = self.parts or [Quality.of_whole(count)]
        is_helped = np.any([part.missing.any(axis=1) & ~part.no_donor for part in parts], axis=0)
        blank = np.all([part.blank for part in parts], axis=0)
        peak = 255.0 if given.white == 255 else float(np.nanmax(self.ends) - np.nanmin(self.ends))
        quality = replace(
            parts[0],
            variances=self.variances,
            errors=self.errors,
            missing=self.missing,
            no_donor=~is_helped & self.missing.any(axis=1),
            unseen=np.rint(sum(part.unseen for part in parts)).astype(int),
            blank=blank,
            averaged=blank & np.any([part.averaged for part in parts], axis=0),
            scales=self.scales,
            peak=peak or 1.0,
        )
        return Repair(restored, self.rim, np.isnan(self.ends[0]), quality)


def _repair_tile(tile: SampleSet) -> tuple[Array, Array, Quality, int]:
    """A worker's task: the values, their expected errors, the rest of their quality, the rim."""
    assert tile.wanted is not None
    result = repair_whole(tile, validate=True)
    deviations = result.quality.uncertainty(tile.wanted).astype(np.float32)
    quality = replace(result.quality, variances=np.empty(0))
    return np.asarray(result.restored), deviations, quality, result.rim


def _on_cluster(client: Any, tiles: Iterable[SampleSet]) -> Iterator[Any]:
    """In order, so that the sums do not depend on the workers' speed. Few tiles wait at a time."""
    from distributed import KilledWorker

    running: deque[Any] = deque()
    try:
        for tile in tiles:
            # As part of its task, a tile is sent again if its worker dies.
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Sending large graph")
                running.append(client.submit(_repair_tile, tile, pure=False))
            while len(running) > sum(client.nthreads().values()):
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    except KilledWorker as error:
        raise InputError("a tile kept killing Dask workers; give each thread 1 GiB") from error
    except (CancelledError, ConnectionError, ImportError, RuntimeError) as error:
        raise InputError(f"the Dask cluster was lost, or cannot run ssctv: {error!r}") from error


def _spread(count: int, length: int) -> Array:
    """The middles of `count` equal parts of an axis."""
    return (2 * np.arange(count) + 1) * length // (2 * count)
