"""A camera that shakes or pans: register its images, so that they can be judged as a fixed one's.

Homographies between adjacent images are chained, and the median of the images on one canvas is the
scene. A smooth optical flow takes up what is left, such as drift and slight parallax.
"""

from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import pairwise
from threading import Lock

import cv2
import numpy as np

from ssctv_cli.core.damage.comparison import MIN_IMAGES, distinct
from ssctv_cli.core.damage.scene import MOST_FRAMES, MOST_VALUES, Scene
from ssctv_cli.core.registration import (
    LEAST_SIDE,
    dense_flow,
    grey_bytes,
    homography,
    pixel_grid,
    warped,
)
from ssctv_cli.core.repair.inpaint import local_mean
from ssctv_cli.core.rows import evenly
from ssctv_cli.core.samples import depths
from ssctv_cli.core.types import Array, Shape

Load = Callable[[int], Array]

_PROBES, _LAG = 8, 4  # pairs of images that tell whether the camera moves; how far apart they are
_LEAST_MOVE = 0.5  # pixels
_TRAVEL = 1  # of the view within one panorama, in sides of the frame
# A panorama is used if its jitter is below this, and below this share of the unregistered images'.
_MOST_JITTER, _JITTER_LEFT = 0.12, 0.7
_SMOOTHING = 0.03  # of the flow, as a share of the frame's side; less bends it round passers-by
_WINDOW = (9, 9)  # pixels over which the flow's misfit is judged


class Panorama:
    """The scene that the (n, bands, h, w) `keys` show. `maps` take their pixels to one plane."""

    def __init__(self, keys: Array, maps: Array) -> None:
        size = keys.shape[2:]
        corners = np.concatenate([_corners(size, each) for each in maps]).clip(
            -_TRAVEL, 1 + _TRAVEL
        )
        low, high = (np.rint(end * size[::-1]).astype(int) for end in np.sort(corners, 0)[[0, -1]])
        self._to_canvas = np.array([[1, 0, -low[0]], [0, 1, -low[1]], [0, 0, 1]])
        grid = pixel_grid((high[1] - low[1] + 1, high[0] - low[0] + 1))
        pairs = list(zip(keys, np.linalg.pinv(self._to_canvas @ maps), strict=True))
        views = np.array([_seen_at(key, grid, to_key) for key, to_key in pairs])
        rough = Scene.of(views)
        for view, (key, to_key) in zip(views, pairs, strict=True):
            view[:] = _seen_at(key, grid + _smooth_flow(rough.median, view), to_key)
            view /= rough.gains(view[None])[0]
        self.scene = Scene.of(views, MIN_IMAGES)

    def view(self, tones: Array, to_plane: Array) -> Scene:
        """The scene as this image would show it."""
        grid, to_canvas = pixel_grid(tones.shape[1:]), self._to_canvas @ to_plane
        grid += _smooth_flow(tones, _seen_at(self.scene.median, grid, to_canvas))
        parts = self.scene.median, self.scene.spread
        return Scene(*(_seen_at(planes, grid, to_canvas).clip(0, 1) for planes in parts))


class Camera:
    """Its path through `count` images of one size, cut into stretches with a panorama each.

    `is_footage` says that the view moves, and that most images follow from those before them.
    """

    def __init__(self, load: Load, count: int) -> None:
        self._load, self._lock = load, Lock()
        self._panorama = lru_cache(2)(self._make_panorama)  # images are asked for in order
        self._stretches: dict[int, range] = {}
        self._maps = np.tile(np.eye(3), (count, 1, 1))  # to the middle image of the stretch
        shifts = _probed_shifts(load, count)
        moves = np.mean(shifts > _LEAST_MOVE) > 1 / 4
        self.is_footage = bool(moves and np.isnan(shifts).mean() <= 1 / 4)
        if not moves:
            return
        steps = [_step(*pair) for pair in pairwise(map(load, range(count)))]
        for stretch in _stretches(steps, load(0).shape[1:]):
            for index in stretch[1:]:
                self._maps[index] = self._maps[index - 1] @ steps[index - 1]
            to_middle = np.linalg.pinv(self._maps[stretch[len(stretch) // 2]])
            self._maps[stretch] = to_middle @ self._maps[stretch]
            self._stretches.update(dict.fromkeys(stretch, stretch))

    def scene(self, index: int, tones: Array) -> Scene | None:
        """What the image would show without its passers-by; None if registration cannot tell."""
        if index not in self._stretches:
            return None
        with self._lock:
            panorama = self._panorama(self._stretches[index])
        return panorama.view(tones, self._maps[index]) if panorama else None

    def _make_panorama(self, stretch: range) -> Panorama | None:
        most = MOST_VALUES // (2 * self._load(stretch.start).size)  # the canvas is the larger
        chosen = stretch.start + evenly(len(stretch), min(most, MOST_FRAMES))
        keys = np.array([self._load(index) for index in chosen.tolist()])
        kept = np.unique(distinct(keys)[1], return_index=True)[1]
        if len(kept) < MIN_IMAGES:
            return None
        panorama = Panorama(keys[kept], self._maps[chosen[kept]])
        limit = min(_MOST_JITTER, _JITTER_LEFT * Scene.of(keys[kept]).jitter())
        return panorama if panorama.scene.jitter() < limit else None


def _probed_shifts(load: Load, count: int) -> Array:
    """By how many pixels the view shifts in a few pairs of images; NaN where none is found."""
    if count < MIN_IMAGES or min(size := load(0).shape[1:]) < LEAST_SIDE:
        return np.array([np.nan])
    lag = min(max(count // _PROBES, 1), _LAG)
    steps = [_step(load(i), load(i + lag)) for i in evenly(count - lag, _PROBES).tolist()]
    return np.array(
        [np.nan if s is None else abs(_shifts(size, s) * size[::-1]).mean() for s in steps]
    )


def _stretches(steps: list[Array | None], size: Shape) -> Iterator[range]:
    """The runs of images that `steps` link, halved until the view stays within `_TRAVEL`."""

    def halves(start: int, path: Array) -> Iterator[range]:
        if np.ptp(path, axis=0).max() > _TRAVEL:
            yield from halves(start, path[: len(path) // 2])
            yield from halves(start + len(path) // 2, path[len(path) // 2 :])
        else:
            yield range(start, start + len(path))

    moves = [_shifts(size, np.eye(3) if step is None else step) for step in [None, *steps]]
    breaks = [index for index, step in enumerate(steps, 1) if step is None]
    for start, stop in pairwise([0, *breaks, len(moves)]):
        yield from halves(start, np.cumsum(moves[start:stop], axis=0))


def _step(first: Array, second: Array) -> Array | None:
    """The homography from the second image to the first."""
    return homography(grey_bytes(second), grey_bytes(first), np.isnan(first[0] + second[0]))


def _corners(size: Shape, mapping: Array) -> Array:
    """Where the four corners of an image land, as (x, y) in sides of the image."""
    corners = np.array([[[0, 0], [1, 0], [0, 1], [1, 1]]], float) * size[::-1]
    return cv2.perspectiveTransform(corners, mapping)[0] / size[::-1]


def _shifts(size: Shape, mapping: Array) -> Array:
    return _corners(size, mapping) - _corners(size, np.eye(3))


def _smooth_flow(target: Array, source: Array) -> Array:
    """From each pixel of `target` to its place in `source`, by the edges that both show."""
    unknown = np.isnan(target + source).any(axis=0)
    first, second = (grey_bytes(np.where(unknown, np.nan, planes)) for planes in (target, source))
    if min(first.shape) < LEAST_SIDE:
        return np.zeros((*first.shape, 2), np.float32)
    flow, reach = dense_flow(first, second, finest=2), _SMOOTHING * np.sqrt(first.size)
    edges = cv2.blur(np.abs(cv2.Laplacian(first, cv2.CV_32F)), _WINDOW)
    misfit = cv2.blur(cv2.absdiff(first, warped(second, flow)).astype(np.float32), _WINDOW)
    is_shared = (misfit <= 2 * np.median(misfit) + edges / 2) & ~unknown
    weights = edges * (depths(is_shared) > reach)
    weights *= 4 / (weights.mean() + 1e-6)  # `local_mean` looks further where they are below 1
    *sums, total = (
        cv2.GaussianBlur(weights * part, (0, 0), reach) for part in (flow[..., 0], flow[..., 1], 1)
    )
    return np.dstack([local_mean(part, total) for part in sums])


def _seen_at(planes: Array, grid: Array, mapping: Array) -> Array:
    """The planes at the mapped places of the `grid`, and NaN beyond their border."""
    places, border = cv2.perspectiveTransform(grid, mapping), cv2.BORDER_REPLICATE
    seen = np.array(
        [cv2.remap(p, places, None, cv2.INTER_CUBIC, borderMode=border) for p in planes]
    )
    (x, y), (height, width) = np.moveaxis(places, 2, 0) + 0.5, planes.shape[1:]
    return np.where((x > 0) & (x < width) & (y > 0) & (y < height), seen, np.nan)
