"""Find the unmarked damage of large images, with only a few of them in memory at a time.

Small copies are searched as a set. Each image is then judged at its own size, against the
enlarged prediction of its copy or, for a fixed camera, against the scene at full size.
"""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from PIL import Image

from ssctv_cli.core.damage.finding import MIN_IMAGES, distinct, find_damage
from ssctv_cli.core.damage.predictors import (
    SCENE_FRAMES,
    Prediction,
    Predictor,
    Scene,
    Similar,
    evenly,
    seen_median,
)
from ssctv_cli.core.damage.search import BLOTS, BRIEF, search, with_specks
from ssctv_cli.core.damage.tones import Tones, searched_bands
from ssctv_cli.core.types import Array, Shape

Load = Callable[[int], Array]
Each = Callable[[Callable[[int], Any], range], Iterable[Any]]

_POINTS = 3  # a cell of a small copy is the median of this many pixels, squared
_SCENE_VALUES = 2**26  # the frames that are held to make the scene; at least _FEWEST_FRAMES
_FEWEST_FRAMES = 5


class Masks:
    """One (h, w) mask an image, kept at a bit a pixel."""

    def __init__(self, masks: Iterable[Array]) -> None:
        self._packed = [(np.packbits(mask, axis=1), mask.shape[1]) for mask in masks]

    def __len__(self) -> int:
        return len(self._packed)

    def __getitem__(self, index: int) -> Array:
        bits, width = self._packed[index]
        return np.unpackbits(bits, axis=1, count=width).view(bool)


def find_at_full_size(load: Load, count: int, size: Shape, each: Each = map) -> Masks:
    """The damaged pixels of `count` images, which are compared at the working `size`.

    `load(i)` gives (bands, h, w) planes with NaN where missing, in units common to all images.
    `each` maps a function over the indices, in order; it may use threads.
    """

    def searched(index: int) -> Array:
        planes = load(index)
        return planes[searched_bands(len(planes))]

    shapes, copies, extremes = zip(
        *each(lambda i: _survey(searched(i), size), range(count)), strict=True
    )
    bands = max(shape[0] for shape in shapes)
    small = np.stack([np.broadcast_to(copy, (bands, *size)) for copy in copies])
    if all(shape[1:] == size for shape in shapes):
        found = find_damage(small.reshape(count, -1), size)
        return Masks(found.reshape(small.shape).any(axis=1))

    to_tones = Tones.of(np.append(small, extremes), images=True)

    def tones_of(index: int) -> Array:
        return to_tones(searched(index))

    predictors = _predictors(to_tones(small), shapes, tones_of)

    def find(index: int) -> Array:
        tones = tones_of(index)[None]
        found = np.zeros_like(tones[:, :1], bool)
        if predictors:
            found = search(tones, predictors(index), BRIEF).damaged
        return with_specks(tones, found)[0, 0]

    return Masks(each(find, range(count)))


def _survey(planes: Array, size: Shape) -> tuple[tuple[int, ...], Array, list[float]]:
    """An image's shape, its small copy, and its least and greatest value.

    The copy is made by medians, since a mean would smear specks over every cell.
    """
    extremes = [np.fmin.reduce(planes, None), np.fmax.reduce(planes, None)]
    if planes.shape[1:] == size:
        return planes.shape, planes, extremes
    rows, columns = (
        (2 * np.arange(_POINTS * cells) + 1) * side // (2 * _POINTS * cells)
        for cells, side in zip(size, planes.shape[1:], strict=True)
    )
    points = planes[:, rows[:, None], columns].reshape(-1, size[0], _POINTS, size[1], _POINTS)
    cells = points.transpose(2, 4, 0, 1, 3).reshape(_POINTS**2, -1, *size)
    return planes.shape, seen_median(cells), extremes


def _predictors(
    small: Array, shapes: tuple[tuple[int, ...], ...], tones_of: Load
) -> Callable[[int], Predictor] | None:
    """What gives each image its predictor at full size; None if there are too few images."""
    small, row = distinct(small)
    if len(small) < MIN_IMAGES:
        return None
    if len(set(shapes)) == 1 and Scene(small).is_still():
        originals = np.sort(np.unique(row, return_index=True)[1])
        most = np.clip(_SCENE_VALUES // np.prod(shapes[0]), _FEWEST_FRAMES, SCENE_FRAMES)
        scene = Scene(np.stack([tones_of(int(i)) for i in originals[evenly(len(originals), most)]]))
        return lambda index: scene
    prediction = search(small, Similar(), BLOTS).prediction

    def enlarged(index: int) -> Predictor:
        fixed = Prediction(*(_enlarge(part[row[index]], shapes[index]) for part in prediction))
        return lambda trusted, filled: fixed

    return enlarged


def _enlarge(planes: Array, shape: tuple[int, ...]) -> Array:
    """Small planes as one image (1, bands, h, w)."""
    bands, height, width = shape
    pictures = map(Image.fromarray, planes[:bands])
    return np.stack(
        [np.asarray(p.resize((width, height), Image.Resampling.BILINEAR)) for p in pictures]
    )[None]
