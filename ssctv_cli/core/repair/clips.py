"""Cut a clip into pieces: overlapping runs of frames within a shot, cropped around their holes.

The pieces are repaired one by one. So memory does not grow with a clip's length, and a small hole
in a large frame costs little.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np
from scipy import ndimage

from ssctv_cli.core.registration import LEAST_SIDE, dense_flow, warped
from ssctv_cli.core.repair.inpaint import diffuse
from ssctv_cli.core.repair.pyramid import MAX_NATIVE_PIXELS, shrink, working_size
from ssctv_cli.core.repair.small_frames import SMALL_PIXELS, filled_bytes, size_within
from ssctv_cli.core.repair.spool import Spool
from ssctv_cli.core.rows import evenly
from ssctv_cli.core.samples import Damaged, SampleSet
from ssctv_cli.core.shifts import Box
from ssctv_cli.core.shots.splitting import find_shots
from ssctv_cli.core.types import Array, Shape
from ssctv_cli.core.units import as_images

_FEWEST_UNTIMED, _LAG = 8, 4  # frames
# Without times, a clip is known by two shares of the squared difference between adjacent frames:
_NEARER = 0.7  # of that between frames `_LAG` apart, it is at most this
_EXPLAINED = 0.25  # and optical flow removes at least this much of it
_RUN_VALUES, _LONGEST_RUN, _SHORTEST_RUN = 2**25, 200, 84  # as many frames as have full drafts
_MOTION_PIXELS = 2**19  # motion is followed as in frames of this size; the detail is their own
_OVERLAP = 12  # frames on each side of a run that only serve as donors
_CELLS = 64  # along a side of the grid on which the holes are noted
_MARGIN, _LEAST_MARGIN = 0.1, 96  # around the holes: a share of the shorter side, and in pixels
_CHUNK = 512  # thumbnails that are floats at a time


class Piece(NamedTuple):
    """The `box` of some `frames`. Its holes are filled in the `kept` ones."""

    frames: range
    kept: range
    box: Box

    def cut_from(self, clip: SampleSet) -> SampleSet:
        """The piece as a set of its own, which waits on disk."""
        images, smalls = Spool(), []
        for place, index in enumerate(self.frames):
            frame = clip.damaged(index)
            # An earlier frame is filled too, in case a kept one is its copy.
            wanted = frame.to_fill[self.box] & (index < self.kept.stop)
            image = Damaged(frame.pixels[self.box], frame.holes[self.box], frame.gain, wanted)
            images[place] = image
            planes = np.moveaxis(image.floats(), 2, 0)
            low = np.nan_to_num(np.fmin.reduce(planes, None))  # float32 would lose a large offset
            small = shrink(
                (planes - low).astype(np.float32, order="C"), working_size(*planes.shape[1:])
            )
            smalls.append(np.moveaxis(small, 0, 2).astype(planes.dtype) + low)
        times = None if clip.times is None else clip.times[self.frames]
        zoom = _draft_zoom(frame.pixels.shape)
        return SampleSet(
            np.array(smalls), times, clip.white, images.__getitem__, None, clip.is_lossy, zoom
        )


def clip_pieces(given: SampleSet) -> list[Piece] | None:
    """The pieces that have holes, or None if the samples are not the frames of a clip."""
    if given.samples.ndim == 2 or given.is_series or given.empty_bands.any():
        return None
    if not (_shows_motion(given) if given.times is None else given.has_frame_times):
        return None
    count, shape = len(given.samples), given.damaged(0).pixels.shape
    if shape[0] * shape[1] <= MAX_NATIVE_PIXELS or min(shape[:2]) < LEAST_SIDE:
        return None
    size = size_within(shape[0], shape[1], SMALL_PIXELS)
    thumbnails, shown, cells = [], [], np.zeros((count, _CELLS, _CELLS // 8), np.uint8)
    for first in range(0, count, _CHUNK):
        smalls = []
        for index in range(first, min(first + _CHUNK, count)):
            if (frame := given.damaged(index)).pixels.shape != shape:
                return None
            cells[index] = np.packbits(_pooled(frame.to_fill), axis=1)
            if not frame.holes.all():
                shown.append(index)
                smalls.append(_thumbnail(frame, size))
        thumbnails += list(filled_bytes(np.array(smalls), _ends(given))) if smalls else []
    if np.diff([-1, *shown, count]).max() > _SHORTEST_RUN // 2:  # a run might show nothing
        return None
    starts = [shown[start] for start in find_shots(np.array(thumbnails), None).starts[1:]]

    def boxes(frames: range) -> list[Box]:
        return _boxes(np.unpackbits(np.bitwise_or.reduce(cells[frames]), axis=1), shape[:2])

    pieces = []
    for start, end in pairwise([0, *starts, count]):
        areas = [(y.stop - y.start) * (x.stop - x.start) for y, x in boxes(range(start, end))]
        values = max(areas, default=1) * shape[2] * _draft_zoom(shape) ** 2
        length = int(np.clip(_RUN_VALUES / values, _SHORTEST_RUN, _LONGEST_RUN))
        for frames, kept in _runs(start, end, length):
            pieces += [Piece(frames, kept, box) for box in boxes(kept)]
    return pieces


def _draft_zoom(shape: tuple[int, ...]) -> float:
    return min((_MOTION_PIXELS / (shape[0] * shape[1])) ** 0.5, 1)


def _shows_motion(given: SampleSet) -> bool:
    """Whether each image is the one before it, moved. Changes of light or band do not count."""
    count, size = len(given.samples), given.samples.shape[1:3]
    if count < _FEWEST_UNTIMED or (not given.load and np.prod(size) <= MAX_NATIVE_PIXELS):
        return False
    size, (low, high) = size_within(size[0], size[1], 4 * MAX_NATIVE_PIXELS), _ends(given)
    size = max(size[0], LEAST_SIDE), max(size[1], LEAST_SIDE)
    ratios = []
    for index in evenly(count - _LAG, _FEWEST_UNTIMED):
        three = as_images(given.samples[[index, index + 1, index + _LAG]]).mean(axis=3)
        greys = shrink(((three - low) / (high - low or 1)).astype(np.float32), size)
        if not (seen := ~np.isnan(greys).any(axis=0)).any():
            continue
        own, after, later = (
            (255 * diffuse(np.where(seen, grey, np.nan)).clip(0, 1)).astype(np.uint8)
            for grey in greys
        )
        moved = warped(after, dense_flow(own, after, finest=0))
        near, far, left = (
            np.var(np.subtract(own, other, dtype=float)[seen]) + 0.1  # the rounding of bytes
            for other in (after, later, moved)
        )
        ratios.append((near / far, 1 - left / near))
    nearer, explained = np.median(ratios or [(1, 0)], axis=0)

    return bool(nearer < _NEARER and explained > _EXPLAINED)


def _ends(given: SampleSet) -> tuple[float, float]:
    """The range of the values, without the odd wild one."""
    some = given.samples[evenly(len(given.samples), _FEWEST_UNTIMED**2)]
    seen = some.ravel()[:: some.size // 2**16 | 1]
    seen = seen[~np.isnan(seen)]
    low, high = np.quantile(seen, [0.001, 0.999]) if len(seen) else (0, 1)
    return float(low), float(high)


def _thumbnail(frame: Damaged, size: Shape) -> Array:
    step = max(len(frame.pixels) // (4 * size[0]), 1)
    some = Damaged(frame.pixels[::step, ::step], frame.holes[::step, ::step], frame.gain)
    planes = np.moveaxis(some.floats(), 2, 0).astype(np.float32, order="C")
    return np.moveaxis(shrink(planes, size), 0, 2)


def _borders(side: int) -> Array:
    return np.arange(_CELLS + 1) * side // _CELLS


def _pooled(holes: Array) -> Array:
    """Which cells of the grid have any of the (h, w, bands) holes."""
    rows = [
        holes[top : max(end, top + 1)].any(axis=0) for top, end in pairwise(_borders(len(holes)))
    ]
    return np.logical_or.reduceat(np.any(rows, axis=2), _borders(holes.shape[1])[:-1], axis=1)


def _runs(start: int, end: int, length: int) -> Iterator[tuple[range, range]]:
    """A shot's runs of at most `length` frames, each with those of them that it repairs."""
    count = 1 if end - start <= length else -(-(end - start) // (length - 2 * _OVERLAP))
    for first, last in pairwise(start + (end - start) * k // count for k in range(count + 1)):
        yield range(max(first - _OVERLAP, start), min(last + _OVERLAP, end)), range(first, last)


def _boxes(cells: Array, size: Shape) -> list[Box]:
    """Disjoint boxes that hold the marked cells with a margin."""
    margin = max(_MARGIN * min(size), _LEAST_MARGIN)
    reach = np.ceil(margin * _CELLS / np.array(size)).astype(int)
    covered = cv2.dilate(cells, np.ones(2 * reach + 1, np.uint8))
    while True:
        boxes = ndimage.find_objects(ndimage.label(covered)[0])
        if all(covered[box].all() for box in boxes):
            break
        for box in boxes:
            covered[box] = 1
    down, across = (_borders(side).tolist() for side in size)
    return [np.s_[down[y.start] : down[y.stop], across[x.start] : across[x.stop]] for y, x in boxes]
