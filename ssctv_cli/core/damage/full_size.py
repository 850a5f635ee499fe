"""Find the unmarked damage of large images, with only a few of them in memory at a time.

Small copies are searched as a set. Each image is then judged at its own size, against the
enlarged prediction of its copy or, for a fixed camera, against the scene at full size.
"""

from collections.abc import Callable

import numpy as np
from PIL import Image
from scipy.ndimage import maximum_filter, minimum_filter

from ssctv_cli.core.damage.comparison import HEAVY, compare, distinct
from ssctv_cli.core.damage.predictors import Prediction
from ssctv_cli.core.damage.scene import MOST_FRAMES, Scene
from ssctv_cli.core.damage.search import GAP, Plan, Verdict, search, with_specks
from ssctv_cli.core.damage.tones import seen_median
from ssctv_cli.core.rows import evenly
from ssctv_cli.core.types import Array, Shape

Load = Callable[[int], Array]
Blots = Callable[[int, Array], Array]  # from an image's index and tones to its damaged pixels

_POINTS = 3  # a cell of a small copy is the median of this many pixels, squared
_MOST_PIXELS = 2**20  # in larger images, blots are sought on a coarser grid and specks in strips
_SCENE_VALUES = 2**26  # of the frames that are held to make the scene
_FINE = Plan((1.2, 1.4), GAP)
_SOLID = 0.9  # pixels this likely damaged, by their small copy, stay marked


def find_at_full_size(planes: Array, index: int, blots_of: Blots) -> Array:
    """The (h, w) mask of one image's blots and specks."""
    tones = planes[None]
    blots = _from_coarse(blots_of(index, coarse(tones)), tones)
    strips = (np.array_split(a, _step(tones) ** 2, axis=2) for a in (tones, blots))
    found = np.concatenate(list(map(with_specks, *strips)), axis=2)
    return found[0, 0] & ~np.isnan(planes).all(axis=0)


def _step(planes: Array) -> int:
    return int(np.ceil(np.sqrt(planes.shape[-2] * planes.shape[-1] / _MOST_PIXELS)))


def coarse(planes: Array) -> Array:
    """The grid on which blots are sought."""
    return np.ascontiguousarray(planes[..., :: _step(planes), :: _step(planes)])


def _from_coarse(found: Array, tones: Array) -> Array:
    """The blots of the coarse grid, a step wider. Its specks say nothing of the pixels between."""
    step, (height, width) = _step(tones), tones.shape[2:]
    if step == 1:
        return found
    blots = maximum_filter(minimum_filter(found, 3), 5)
    return blots.repeat(step, axis=2).repeat(step, axis=3)[..., :height, :width]


def small_copy(planes: Array, size: Shape) -> Array:
    """Shrink by medians, since a mean would smear specks over every cell."""
    if planes.shape[1:] == size:
        return planes
    rows, columns = (
        (2 * np.arange(_POINTS * cells) + 1) * side // (2 * _POINTS * cells)
        for cells, side in zip(size, planes.shape[1:], strict=True)
    )
    points = planes[:, rows[:, None], columns].reshape(-1, size[0], _POINTS, size[1], _POINTS)
    cells = points.transpose(2, 4, 0, 1, 3).reshape(_POINTS**2, -1, *size)
    return seen_median(cells)


def fine_search(small: Array, tones_of: Load, known: Array | None, *, one_size: bool) -> Blots:
    """Choose by the small copies what the images are judged against."""
    small, row = distinct(small)
    size = small.shape[2], small.shape[3]
    sound = None if known is None else np.stack([small_copy(image, size) for image in known])
    comparison = compare(small, sound)
    if comparison is None:
        return lambda index, tones: _nothing(tones)
    verdict, alike, one_scene = comparison
    # In a set with little damage, a detail too fine for the small copies is likelier a glint.
    scene, anywhere = None, verdict.damaged.mean() > HEAVY
    frames = [i for i in np.sort(np.unique(row, return_index=True)[1]) if alike[row[i]]]
    if one_scene and known is not None:
        scene = Scene(coarse(known))
    elif one_scene and frames and one_size:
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
