"""Predict a frame's holes by following the motion to the frames that show them.

Each hole pixel is traced forwards and backwards until it is seen, so it is interpolated only once.
That is done under three motions: the dense optical flow, the camera's homography, and none. The
six sources are then averaged, each weighted by its expected precision.
"""

from collections.abc import Callable, Iterable
from math import prod
from typing import NamedTuple

import cv2
import numpy as np

from ssctv_cli.core.jit import kernel
from ssctv_cli.core.registration import LEAST_SIDE, dense_flow, homography, pixel_grid
from ssctv_cli.core.repair.inpaint import local_mean
from ssctv_cli.core.shifts import Box
from ssctv_cli.core.types import Array, Shape

Read = Callable[[int, Box], Array]  # a part of a frame, as planes with NaN in the holes

_RIM = 3  # pixels around a hole that are predicted too, to measure each source's misfit
_FLOW, _CAMERA, _STILL = range(3)
# A source's precision is prior / (age^a misfit^b change^c). Its age is in frames, its misfit is the
# mean square on the rim, and its change is that from its own frame to the next along its path.
_PRIORS, _AGE_POWER, _MISFIT_POWER, _CHANGE_POWER = (1, 1, 2.5), 1.3, 1.3, 0.6
_DETAIL_POWER = 1.6  # smooth filling has the precision 1 / detail^this
_USUAL, _NOISE = 2.5e-3, 1e-4  # the unit of those mean squares, and their floor
_FIRM_EDGE = 8  # grey levels; the flow at fainter edges gives way to that around it
_NEGLIGIBLE = 0.02  # a share of the weight that is not worth reading a frame for


class Sources(NamedTuple):
    """Where the pixels in and around a frame's holes are seen. Point 0 stands for all others."""

    points: Array  # (h, w): each pixel's number in the arrays below
    frames: Array  # (6, points)
    offsets: Array  # (6, points, 2): to the place (x, y) in that frame
    weights: Array  # (6, points); 0 where there is no source
    precisions: Array  # (points,): their sum, and that of smooth filling
    trust: Array  # (points,): from 0 to 1, how far they are to be preferred to smooth filling

    @property
    def reached(self) -> Array:
        """The (h, w) pixels that have a source."""
        return (self.trust > 0)[self.points]

    @property
    def variance(self) -> Array:
        """The (h, w) expected squared errors, up to a factor."""
        return (_USUAL / self.precisions).astype(np.float32)[self.points]

    def prediction(self, planes: Array, read: Read, size: Shape, corner: Shape = (0, 0)) -> Array:
        """Predict `planes`, the part from `corner` on of a frame of any `size`, around their holes.

        Where the sources are doubtful or lacking, it is filled smoothly from where they are not.
        """
        holes, zoom = np.isnan(planes).max(axis=0), np.divide(size, self.points.shape)
        y, x = np.nonzero(_grown(holes, 1))
        places = np.c_[y, x] + corner
        points = self.points[*((places + 0.5) / zoom).astype(int).T]
        layer, pixel = np.nonzero(self.weights[:, points])
        taken = layer, points[pixel]
        sources = (places[pixel] + self.offsets[taken][:, ::-1] * zoom).clip(0, np.add(size, -1))
        values = _gathered(read, self.frames[taken], sources, len(planes))
        weights = self.weights[taken] * ~np.isnan(values).any(axis=0)
        totals = np.bincount(pixel, weights, len(y))

        trust, prediction = (~holes).astype(np.float32), np.where(holes, np.float32(0), planes)
        trust[y, x] = np.where(holes[y, x], self.trust[points] * (totals > 0), 1)
        for plane, band in zip(prediction, np.nan_to_num(values), strict=True):
            mean = np.bincount(pixel, weights * band, len(y)) / np.maximum(totals, 1e-30)
            plane[y, x] = np.where(totals > 0, mean, plane[y, x])
            plane[:] = local_mean(plane * trust, trust)
        return prediction


class Propagation:
    """The motion through consecutive (n, bands, h, w) `frames` within 0..1.

    Their `holes` hold a rough fill. The frames are not copied, and must outlive this.
    Paths end at least `clearance` pixels outside the holes.
    """

    def __init__(
        self, frames: Array, holes: Array, each: Callable[..., Iterable[None]], clearance: int
    ) -> None:
        self.frames, self.holes = frames, holes.max(axis=1)
        self._clearance = clearance
        self._near_holes = np.array([_grown(mask, clearance) for mask in self.holes])
        # For each direction and frame: the homography to the next frame, and the flow beside it.
        self.cameras = np.tile(np.eye(3), (2, len(frames), 1, 1))
        self.flows = np.zeros((2, *self.holes.shape, 2), np.float32)
        self.grey = np.array([cv2.convertScaleAbs(f.mean(axis=0), alpha=255) for f in frames])
        if min(frames.shape[2:]) >= LEAST_SIDE:  # the drafts of a long strip may be thinner
            list(each(self._find_motion, range(len(frames) - 1)))

    def set_holes(self, index: int, holes: Array) -> None:
        """Replace a frame's (h, w) holes, and keep the motion."""
        self.holes[index], self._near_holes[index] = holes, _grown(holes, self._clearance)

    def sources(self, index: int) -> Sources:
        """Trace the frame's holes and their rim."""
        holes = self.holes[index]
        y, x = np.nonzero(_grown(holes, _RIM))
        points = np.zeros(holes.shape, np.int32)
        points[y, x] = 1 + np.arange(len(y))
        frames = np.zeros((6, len(y) + 1), np.int32)
        offsets, weights = np.zeros((*frames.shape, 2), np.float32), np.zeros(frames.shape)
        nearby = _Neighbourhoods(y, x, holes.shape)
        for layer, (motion, way) in enumerate(np.ndindex(3, 2)):
            step = 1 - 2 * way
            path = self.cameras[way], self.flows[way], motion, index, step
            ages, offsets[layer, 1:], misfits, changes = _trace(
                self.frames, self._near_holes, *path, y, x
            )
            frames[layer, 1:] = index + step * ages
            error = nearby.mean(np.where(holes[y, x], np.nan, misfits), _MISFIT_POWER)
            error *= nearby.mean(changes, _CHANGE_POWER) * np.maximum(ages, 1) ** _AGE_POWER
            weights[layer, 1:] = (ages > 0) * _PRIORS[motion] / error
        grey = self.grey[index]
        detail = (cv2.absdiff(grey, cv2.blur(grey, (9, 9)))[y, x] / 255) ** 2
        smooth = np.r_[1, 1 / nearby.mean(np.where(holes[y, x], np.nan, detail), _DETAIL_POWER)]
        total = weights.sum(axis=0)
        weights[weights < _NEGLIGIBLE * total] = 0
        return Sources(points, frames, offsets, weights, total + smooth, total / (total + smooth))

    def _find_motion(self, t: int) -> None:
        camera = homography(self.grey[t], self.grey[t + 1], self.holes[t] | self.holes[t + 1])
        if camera is not None:
            self.cameras[0, t], self.cameras[1, t + 1] = camera, np.linalg.inv(camera)
        for way, pair in enumerate(([t, t + 1], [t + 1, t])):
            at = way, pair[0]
            self.flows[at] = _residual_flow(self.grey[pair], self.holes[pair], self.cameras[at])


class _Neighbourhoods:
    """Local means of values at scattered pixels, taken on a grid of cells."""

    SIDE, COUNT = 3, 32  # of a cell; of the values that a mean rests on, at least

    def __init__(self, y: Array, x: Array, shape: Shape) -> None:
        self.shape = shape[0] // self.SIDE + 1, shape[1] // self.SIDE + 1
        self.cells = y // self.SIDE * self.shape[1] + x // self.SIDE

    def mean(self, squares: Array, power: float) -> Array:
        """Of the `squares` that are not NaN, in units of the usual one, to the `power`."""
        known = ~np.isnan(squares)
        if not known.any():
            return np.ones(len(squares))
        sums, counts = (
            np.bincount(self.cells[known], values, prod(self.shape)).reshape(self.shape)
            for values in (squares[known], None)
        )
        means = local_mean(*((a / self.COUNT).astype(np.float32) for a in (sums, counts)))
        return (((means + _NOISE) / _USUAL) ** power).take(self.cells)


def _gathered(read: Read, frames: Array, places: Array, bands: int) -> Array:
    """(bands, points): the values at the places (y, x) of those frames, each read once."""
    values = np.empty((bands, len(frames)), np.float32)
    for frame in np.unique(frames).tolist():
        at = places[points := np.flatnonzero(frames == frame)]
        low, high = np.maximum(at.min(axis=0) - 1, 0).astype(int), at.max(axis=0).astype(int) + 3
        part = read(frame, np.s_[low[0] : high[0], low[1] : high[1]])
        values[:, points] = _interpolated(np.ascontiguousarray(part), at - low)
    return values


def _residual_flow(pair: Array, holes: Array, camera: Array) -> Array:
    """The flow that the camera leaves, continued smoothly into holes."""
    grid = pixel_grid(holes[0].shape)
    at = cv2.perspectiveTransform(grid, camera)
    second = cv2.remap(pair[1], at, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    hidden = cv2.remap(np.uint8(255) * holes[1], at, None, cv2.INTER_LINEAR, borderValue=255) > 0
    # Both frames get the same content where either has a hole, lest the flow follow its outline.
    first = np.where(holes[0] & ~hidden, second, pair[0])
    hidden |= holes[0]
    flow = dense_flow(first, np.where(hidden, first, second))
    edges = cv2.blur(np.abs(cv2.Laplacian(first, cv2.CV_32F)), (3, 3))
    weights = np.minimum(edges / _FIRM_EDGE, 1) * ~_grown(hidden, 2)
    return np.dstack([local_mean(flow[..., axis] * weights, weights) for axis in (0, 1)])


def _grown(mask: Array, by: int) -> Array:
    return cv2.dilate(mask.view(np.uint8), np.ones((2 * by + 1,) * 2, np.uint8)).view(bool)


@kernel
def _trace(
    frames: Array,
    holes: Array,
    cameras: Array,
    flows: Array,
    motion: int,
    start: int,
    step: int,
    rows: Array,
    columns: Array,
) -> tuple[Array, Array, Array, Array]:
    """Follow these pixels of frame `start` until they are seen.

    Returns the frames that this took (0 if they never are), the offsets (x, y), the squared
    difference from the pixel itself, and that from the frame after the source (NaN if unknown).
    """
    count, bands, height, width = frames.shape
    ages, offsets = np.zeros(len(rows), np.int32), np.zeros((len(rows), 2), np.float32)
    misfits, changes = np.full(len(rows), np.nan), np.full(len(rows), np.nan)
    for p in range(len(rows)):
        row, column = rows[p], columns[p]
        x, y, t = float(column), float(row), start
        while 0 <= t + step < count:
            dx = dy = 0.0
            if motion != _STILL:
                h = cameras[t]
                depth = h[2, 0] * x + h[2, 1] * y + h[2, 2]
                dx = (h[0, 0] * x + h[0, 1] * y + h[0, 2]) / depth - x
                dy = (h[1, 0] * x + h[1, 1] * y + h[1, 2]) / depth - y
            if motion == _FLOW:
                dx += flows[t, int(y + 0.5), int(x + 0.5), 0]
                dy += flows[t, int(y + 0.5), int(x + 0.5), 1]
            x, y, t = x + dx, y + dy, t + step
            if not (-0.5 < x < width - 0.5 and -0.5 < y < height - 0.5):
                break
            if holes[t, int(y + 0.5), int(x + 0.5)]:
                continue
            ages[p] = abs(t - start)
            offsets[p, 0], offsets[p, 1] = x - column, y - row
            goes_on = (
                0 <= t + step < count
                and -0.5 < x + dx < width - 0.5
                and -0.5 < y + dy < height - 0.5
                and not holes[t + step, int(y + dy + 0.5), int(x + dx + 0.5)]
            )
            misfit = change = 0.0
            for band in range(bands):
                value = _linear(frames[t, band], x, y)
                misfit += (value - frames[start, band, row, column]) ** 2
                if goes_on:
                    change += (value - _linear(frames[t + step, band], x + dx, y + dy)) ** 2
            misfits[p] = misfit / bands
            changes[p] = change / bands if goes_on else np.nan
            break
    return ages, offsets, misfits, changes


@kernel
def _interpolated(planes: Array, places: Array) -> Array:
    """(bands, points): the planes at the places (y, x)."""
    values = np.empty((len(planes), len(places)), np.float32)
    for band in range(len(planes)):
        for point in range(len(places)):
            values[band, point] = _cubic(planes[band], places[point, 1], places[point, 0])
    return values


@kernel
def _cubic(plane: Array, x: float, y: float) -> float:
    """Catmull-Rom interpolation. Unlike in OpenCV's, the nearest pixel stands in for a NaN."""
    height, width = plane.shape
    x, y = min(max(x, 0.0), width - 1.0), min(max(y, 0.0), height - 1.0)
    nearest, total = plane[int(y + 0.5), int(x + 0.5)], 0.0
    down, across = _taps(y - int(y)), _taps(x - int(x))
    for i in range(4):
        for j in range(4):
            row, column = int(y) + i - 1, int(x) + j - 1
            value = plane[min(max(row, 0), height - 1), min(max(column, 0), width - 1)]
            total += down[i] * across[j] * (value if value == value else nearest)
    return total


@kernel
def _taps(s: float) -> tuple[float, float, float, float]:
    r = 1 - s
    return -s * r * r / 2, 1 + s * s * (1.5 * s - 2.5), 1 + r * r * (1.5 * r - 2.5), -r * s * s / 2


@kernel
def _linear(plane: Array, x: float, y: float) -> float:
    """Bilinear interpolation, at most half a pixel outside the plane."""
    i, j = min(int(y), plane.shape[0] - 2), min(int(x), plane.shape[1] - 2)
    upper = plane[i, j] + (x - j) * (plane[i, j + 1] - plane[i, j])
    lower = plane[i + 1, j] + (x - j) * (plane[i + 1, j + 1] - plane[i + 1, j])
    return upper + (y - i) * (lower - upper)
