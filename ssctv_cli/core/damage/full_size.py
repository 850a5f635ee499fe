"""Find the unmarked damage of large images, with only a few of them in memory at a time.

Small copies are searched as a set. Each image is then judged at its own size, against the
enlarged prediction of its copy or, for a fixed camera, against the scene at full size.
"""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
from PIL import Image
from scipy.ndimage import maximum_filter, minimum_filter

from ssctv_cli.core.damage.finding import HEAVY, compare, count_parts, distinct, find_damage
from ssctv_cli.core.damage.predictors import Prediction
from ssctv_cli.core.damage.scene import MOST_FRAMES, Scene
from ssctv_cli.core.damage.search import GAP, Plan, Verdict, search, with_specks
from ssctv_cli.core.damage.tones import Tones, searched_bands, seen_median
from ssctv_cli.core.rows import evenly
from ssctv_cli.core.types import Array, Shape

Load = Callable[[int], Array]
Each = Callable[[Callable[[int], Any], range], Iterable[Any]]
Blots = Callable[[int, Array], Array]  # from an image's index and tones to its damaged pixels

_POINTS = 3  # a cell of a small copy is the median of this many pixels, squared
_MOST_PIXELS = 2**20  # in larger images, blots are sought on a coarser grid and specks in strips
_SCENE_VALUES = 2**26  # of the frames that are held to make the scene
_FINE = Plan((1.2, 1.4), GAP)
_SOLID = 0.9  # pixels this likely damaged, by their small copy, stay marked


class Masks:
    """One (h, w) mask an image, kept at a bit a pixel."""

    def __init__(self, masks: Iterable[Array]) -> None:
        self._packed = [(np.packbits(mask, axis=1), mask.shape[1]) for mask in masks]

    def __len__(self) -> int:
        return len(self._packed)

    def __getitem__(self, index: int) -> Array:
        bits, width = self._packed[index]
        return np.unpackbits(bits, axis=1, count=width).view(bool)


class _Survey(NamedTuple):
    shape: tuple[int, ...]
    small: Array
    extremes: tuple[float, float]


def find_at_full_size(load: Load, count: int, size: Shape, each: Each = map) -> Masks:
    """The damaged pixels of `count` images, which are compared at the working `size`.

    `load(i)` gives (bands, h, w) planes with NaN where missing, in units common to all images.
    `each` maps a function over the indices, in order; it may use threads, and is called twice.
    """

    def searched(index: int) -> Array:
        planes = load(index)
        return planes[searched_bands(len(planes))]

    surveys = each(lambda index: _survey(searched(index), size), range(count))
    shapes, copies, extremes = zip(*surveys, strict=True)
    small = np.stack(np.broadcast_arrays(*copies))  # grey images may be among coloured ones
    if all(shape[1:] == size for shape in shapes):
        marks = find_damage(small.reshape(count, -1), size).reshape(small.shape)
        return Masks(marks.max(axis=1))

    to_tones = Tones.of(np.append(small, extremes), images=True)
    parts = count_parts(small)

    def searcher(part: int) -> Blots:
        def tones_of(member: int) -> Array:
            return to_tones(_coarse(searched(part + parts * member)))

        return _blots(to_tones(small[part::parts]), len(set(shapes)) == 1, tones_of)

    searchers = [searcher(part) for part in range(parts)]

    def find(index: int) -> Array:
        tones = to_tones(searched(index))[None]
        member, part = divmod(index, parts)
        blots = _from_coarse(searchers[part](member, _coarse(tones)), tones)
        strips = (np.array_split(a, _step(tones) ** 2, axis=2) for a in (tones, blots))
        found = np.concatenate(list(map(with_specks, *strips)), axis=2)
        return found[0, 0] & ~np.isnan(tones[0]).all(axis=0)

    return Masks(each(find, range(count)))


def _step(planes: Array) -> int:
    return int(np.ceil(np.sqrt(planes.shape[-2] * planes.shape[-1] / _MOST_PIXELS)))


def _coarse(planes: Array) -> Array:
    return np.ascontiguousarray(planes[..., :: _step(planes), :: _step(planes)])


def _from_coarse(found: Array, tones: Array) -> Array:
    """The blots of the coarse grid, a step wider. Its specks say nothing of the pixels between."""
    step, (height, width) = _step(tones), tones.shape[2:]
    if step == 1:
        return found
    blots = maximum_filter(minimum_filter(found, 3), 5)
    return blots.repeat(step, axis=2).repeat(step, axis=3)[..., :height, :width]


def _survey(planes: Array, size: Shape) -> _Survey:
    """The small copy is made by medians, since a mean would smear specks over every cell."""
    extremes = np.fmin.reduce(planes, None), np.fmax.reduce(planes, None)
    if planes.shape[1:] == size:
        return _Survey(planes.shape, planes, extremes)
    rows, columns = (
        (2 * np.arange(_POINTS * cells) + 1) * side // (2 * _POINTS * cells)
        for cells, side in zip(size, planes.shape[1:], strict=True)
    )
    points = planes[:, rows[:, None], columns].reshape(-1, size[0], _POINTS, size[1], _POINTS)
    cells = points.transpose(2, 4, 0, 1, 3).reshape(_POINTS**2, -1, *size)
    return _Survey(planes.shape, seen_median(cells), extremes)


def _blots(small: Array, one_size: bool, tones_of: Load) -> Blots:
    """Choose by the small copies what the images are judged against."""
    small, row = distinct(small)
    comparison = compare(small)
    if comparison is None:
        return lambda index, tones: _nothing(tones)
    verdict, alike, one_scene = comparison
    # In a set with little damage, a detail too fine for the small copies is likelier a glint.
    scene, anywhere = None, verdict.damaged.mean() > HEAVY
    frames = [i for i in np.sort(np.unique(row, return_index=True)[1]) if alike[row[i]]]
    if one_scene and frames and one_size:
        most = min(_SCENE_VALUES // tones_of(0).size, MOST_FRAMES)
        scene = Scene(np.stack([tones_of(int(frames[i])) for i in evenly(len(frames), most)]))

    def blots(index: int, tones: Array) -> Array:
        if not alike[row[index]]:
            return _nothing(tones)
        if scene:
            return scene.search(tones).damaged
        return _refine(tones, verdict, row[index], anywhere)

    return blots


def _nothing(tones: Array) -> Array:
    return np.zeros((1, 1, *tones.shape[2:]), bool)


def _refine(tones: Array, verdict: Verdict, row: int, anywhere: bool) -> Array:
    """Trace the outlines of the blots that `row` of the small copies has."""
    bands, *size = tones.shape[1:]
    odds = verdict.odds[row]
    near = maximum_filter(odds.max(axis=0, keepdims=True) > 1, 3) | anywhere
    if not near.any():
        return _nothing(tones)
    prediction = Prediction(*(_enlarge(part[row, :bands], size) for part in verdict.prediction))
    chance = _enlarge(1 - 1 / (1 + odds[:bands]), size)
    start = Verdict(chance / (1.001 - chance), prediction, verdict.rates)
    found = search(tones, lambda trusted, filled: prediction, _FINE, start).damaged
    return found & (_enlarge(near.astype(np.float32), size) > 0.5) | (chance.max(axis=1) > _SOLID)


def _enlarge(planes: Array, size: list[int]) -> Array:
    """Small planes as one image (1, bands, h, w)."""
    pictures = (Image.fromarray(plane) for plane in planes)
    return np.stack(
        [np.asarray(p.resize((size[1], size[0]), Image.Resampling.BILINEAR)) for p in pictures]
    )[None]
