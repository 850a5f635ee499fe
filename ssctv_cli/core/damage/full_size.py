"""Find the unmarked damage of large images, with only a few of them in memory at a time.

Small copies are searched as a set. Each image is then judged at its own size, against the
enlarged prediction of its copy or, if one camera shows one scene, against that at full size.
"""

from collections.abc import Callable

import numpy as np
from PIL import Image
from scipy.ndimage import label, maximum_filter, minimum_filter

from ssctv_cli.core.damage.comparison import HEAVY, compare, distinct
from ssctv_cli.core.damage.panorama import Load
from ssctv_cli.core.damage.predictors import Prediction, slopes
from ssctv_cli.core.damage.scene import MOST_FRAMES, MOST_VALUES, Scene
from ssctv_cli.core.damage.search import GAP, Plan, Verdict, search, with_specks
from ssctv_cli.core.damage.tones import seen_median
from ssctv_cli.core.registration import LEAST_SIDE, dense_flow, grey_bytes, warped
from ssctv_cli.core.rows import evenly
from ssctv_cli.core.types import Array, Shape

# From an image's index and tones to its damaged pixels, or None if it cannot be judged.
Blots = Callable[[int, Array], Array | None]

_POINTS = 3  # a cell of a small copy is the median of this many pixels, squared
_MOST_PIXELS = 2**20  # in larger images, blots are sought on a coarser grid and specks in strips
_FINE = Plan((1.2, 1.4), GAP)
_SHIFTED = 0.3  # optical flow leaves at most this share of the squared error of a shifted part
_EDGE_EXCESS = 0.2  # the most by which the marked share of a scene's edges exceeds that of its area
_SOLID = 0.9  # pixels this likely damaged, by their small copy, stay marked


def at_full_size(planes: Array, blots: Array | None) -> Array:
    """The (h, w) mask of one image's specks, and of its `blots` on the coarse grid."""
    tones = planes[None]
    blots = _nothing(tones) if blots is None else _from_coarse(blots, tones)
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


def fine_search(
    small: Array, tones_of: Load, known: Array | None, *, one_size: bool, is_footage: bool
) -> Blots:
    """Choose by the small copies what the images are judged against."""
    small, row = distinct(small)
    size = small.shape[2], small.shape[3]
    sound = None if known is None else np.stack([small_copy(image, size) for image in known])
    comparison = compare(small, sound)
    if comparison is None:
        return lambda index, tones: None
    verdict, alike, one_scene = comparison
    # In a set with little damage, a detail too fine for the small copies is likelier a glint.
    scene, anywhere = None, verdict.damaged.mean() > HEAVY
    if is_footage and not (one_scene or anywhere):  # light marks are then things that move
        return lambda index, tones: None
    frames = [i for i in np.sort(np.unique(row, return_index=True)[1]) if alike[row[i]]]
    if one_scene and known is not None:
        scene = Scene.of(coarse(known))
    elif one_scene and frames and one_size:
        most = min(MOST_VALUES // tones_of(0).size, MOST_FRAMES)
        scene = Scene.of(np.stack([tones_of(int(frames[i])) for i in evenly(len(frames), most)]))

    def blots(index: int, tones: Array) -> Array | None:
        if not alike[row[index]]:
            return None
        if scene:
            return passers_by(scene, tones)
        return _refine(tones, verdict, row[index], anywhere)

    return blots


def passers_by(scene: Scene, tones: Array) -> Array | None:
    """The blots that are not just a part of the scene that has shifted, as by parallax.

    None if they follow the scene's own edges, which shows that all of it is out of place.
    """
    verdict = scene.search(tones)
    marks, shown, expected = verdict.damaged[0, 0], tones[0], verdict.prediction.expected[0]
    if marks.any() and min(marks.shape) >= LEAST_SIDE:
        flow, blots = dense_flow(grey_bytes(shown), grey_bytes(expected)), label(marks)[0]
        before, after = (
            np.bincount(blots[marks], np.nansum((shown - planes)[:, marks] ** 2, axis=0))
            for planes in (expected, np.array([warped(plane, flow) for plane in expected]))
        )
        marks = (after > _SHIFTED * before)[blots]
    edges = np.nan_to_num(slopes(scene.median)).sum(axis=0)
    on_edges = edges[marks].sum() / (edges.sum() + 1e-9)
    return None if on_edges > marks.mean() + _EDGE_EXCESS else marks[None, None]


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
    start = verdict._replace(odds=chance / (1.001 - chance), prediction=prediction)
    found = search(tones, lambda trusted, filled: prediction, _FINE, start).damaged
    return found & (_enlarge(near.astype(np.float32), size) > 0.5) | (chance.max(axis=1) > _SOLID)


def _enlarge(planes: Array, size: list[int]) -> Array:
    """Small planes as one image (1, bands, h, w)."""
    pictures = (Image.fromarray(plane) for plane in planes)
    return np.stack(
        [np.asarray(p.resize((size[1], size[0]), Image.Resampling.BILINEAR)) for p in pictures]
    )[None]
