"""Find the damage that nothing marks, in vectors and in images of any size."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from ssctv_cli.core.damage.comparison import compare, distinct
from ssctv_cli.core.damage.full_size import (
    at_full_size,
    coarse,
    fine_search,
    passers_by,
    small_copy,
)
from ssctv_cli.core.damage.panorama import Camera, Load
from ssctv_cli.core.damage.search import GAP, Plan, search, with_specks
from ssctv_cli.core.damage.similar import PLAN, Similar
from ssctv_cli.core.damage.tones import Tones, searched_bands, spread_places
from ssctv_cli.core.repair.pyramid import working_size
from ssctv_cli.core.rows import evenly
from ssctv_cli.core.types import Array, Shape
from ssctv_cli.errors import InputError

Each = Callable[[Callable[[int], Any], range], Iterable[Any]]

MIN_VECTORS, MIN_VALUES = 10, 10
_PART_VALUES = 2**23  # a search takes about 80 bytes a value
_PART_SAMPLES = 500  # fewer would leave too few donors

_QUICK_SAMPLES, _QUICK_VALUES = 160, 320
_QUICK_FEWEST = 20  # samples and values; among fewer, nothing is predicted well
_QUICK_PLAN = Plan((0.6, 0.8, 1.0, 1.4), GAP, joint=False)
_QUICK_MARKED = 0.04  # the share that counts as heavy damage; clean sets reach 0.03
_QUICK_UNEXPLAINED = 0.4  # of the unmarked values' variance; unrelated photos leave more


class Masks:
    """One mask a sample, (h, w) or (d,), stored at a bit a pixel.

    `notes` tell the user where the search failed and so marked nothing.
    """

    def __init__(self, masks: Iterable[Array] = ()) -> None:
        self._packed: list[tuple[Array, int]] = []
        self.notes: list[str] = []
        for mask in masks:
            self.append(mask)

    def append(self, mask: Array) -> None:
        """Add the next sample's."""
        self._packed.append((np.packbits(mask, axis=-1), mask.shape[-1]))

    def __len__(self) -> int:
        return len(self._packed)

    def __getitem__(self, index: int) -> Array:
        bits, width = self._packed[index]
        return np.unpackbits(bits, axis=-1, count=width).view(bool)


def find_damage(load: Load, count: int, known: Array | None = None, each: Each = map) -> Masks:
    """Mark the damaged pixels of `count` samples. A missing pixel is never marked.

    `load(i)` gives a (d,) vector or (bands, h, w) planes, with NaN where missing, in units common
    to all samples. They are judged against each other or, if given, against the stack `known` of
    sound and complete samples. `each` maps a function over the indices, in order; it may use
    threads.
    """
    if load(0).ndim == 1:
        vectors = np.array([load(index) for index in range(count)])
        return Masks(_in_parts(vectors, lambda part: _in_vectors(part, known)))
    return _in_images(load, count, known, each)


def looks_damaged(samples: Array, shape: Shape | None) -> bool:
    """Whether rows with NaN where missing seem heavily damaged, by a short search in a part."""
    if min(samples.shape) < _QUICK_FEWEST:
        return False
    rows = evenly(len(samples), _QUICK_SAMPLES)
    part = samples[np.ix_(rows, spread_places(samples.shape[1], _QUICK_VALUES))]
    to_tones = Tones.of(part, images=shape is not None)
    tones = to_tones(part)[:, None, None]
    verdict = search(tones, Similar(tones, zero=to_tones.zero), _QUICK_PLAN)
    if verdict.damaged.mean() < _QUICK_MARKED:
        return False
    kept = np.ma.masked_array(tones, verdict.damaged | np.isnan(tones))
    unexplained = ((kept - verdict.prediction.expected) ** 2).mean(axis=3) / kept.var(axis=3)
    return bool(np.ma.median(unexplained) < _QUICK_UNEXPLAINED)


def _count_parts(samples: Array) -> int:
    """Into how many interleaved parts a set is split, so that the search's memory is bounded."""
    return max(min(-(-samples.size // _PART_VALUES), len(samples) // _PART_SAMPLES), 1)


def _in_parts(samples: Array, find: Callable[[Array], Any]) -> list[Any]:
    parts = _count_parts(samples)
    found = [find(samples[part::parts]) for part in range(parts)]
    return [found[index % parts][index // parts] for index in range(len(samples))]


def _in_vectors(samples: Array, known: Array | None) -> Array:
    to_tones = Tones.of(samples if known is None else known, images=False)
    tones, row = distinct(to_tones(samples)[:, None, None])
    sound = None if known is None else to_tones(known)
    count = len(tones if sound is None else sound)
    if count < MIN_VECTORS or samples.shape[1] < MIN_VALUES:
        raise InputError(
            f"finding damage in vectors needs at least {MIN_VECTORS} distinct ones of "
            f"{MIN_VALUES} values, not {count} of {samples.shape[1]}"
        )
    verdict = search(tones, Similar(tones, sound, to_tones.zero), PLAN)
    return verdict.damaged[row, 0, 0] & ~np.isnan(samples)


def _in_images(load: Load, count: int, known: Array | None, each: Each) -> Masks:
    """Compare small copies of the images, and then trace what they show at full size."""

    def planes(index: int) -> Array:
        image = load(index)
        return image[searched_bands(len(image))]

    def survey(index: int) -> tuple[tuple[int, ...], Array, tuple[float, float]]:
        image = planes(index)
        extremes = np.fmin.reduce(image, None), np.fmax.reduce(image, None)
        return image.shape, small_copy(image, size), extremes

    size = working_size(*np.median([load(i).shape[1:] for i in evenly(count, 3)], axis=0))
    shapes, copies, extremes = zip(*each(survey, range(count)), strict=True)
    small = np.stack(np.broadcast_arrays(*copies))  # grey images may be among coloured ones
    to_tones = Tones.of(np.append(small, extremes) if known is None else known, images=True)
    sound = None if known is None else to_tones(known[:, searched_bands(known.shape[1])])
    if all(shape[1:] == size for shape in shapes):
        return _noted(_in_parts(to_tones(small), lambda part: _in_small_images(part, sound)))

    def coarse_tones(index: int) -> Array:
        return to_tones(coarse(planes(index)))

    parts, one_size = _count_parts(small), len(set(shapes)) == 1
    camera = Camera(coarse_tones, count) if one_size and known is None else None
    searches = [
        fine_search(
            to_tones(small[part::parts]),
            lambda member, part=part: coarse_tones(part + parts * member),  # type: ignore[misc]
            sound,
            one_size=one_size,
            is_footage=bool(camera and camera.is_footage),
        )
        for part in range(parts)
    ]

    def find(index: int) -> tuple[Array, bool]:
        member, part = divmod(index, parts)
        grid = coarse(tones := to_tones(planes(index)))
        scene = camera.scene(index, grid) if camera else None
        blots = passers_by(scene, grid[None]) if scene else searches[part](member, grid[None])
        return at_full_size(tones, blots), blots is not None

    return _noted(each(find, range(count)))


def _in_small_images(images: Array, known: Array | None) -> list[tuple[Array, bool]]:
    tones, row = distinct(images)
    found, alike = np.zeros((len(tones), 1, *tones.shape[2:]), bool), np.zeros(len(tones), bool)
    if comparison := compare(tones, known):
        alike = comparison.alike
        found[alike] = comparison.verdict.damaged[alike]
    masks = with_specks(tones, found)[row, 0] & ~np.isnan(images).all(axis=1)
    return list(zip(masks, alike[row], strict=True))


def _noted(found: Iterable[tuple[Array, bool]]) -> Masks:
    """From each image's mask, and whether the other images could judge it."""
    masks, unjudged = Masks(), 0
    for mask, is_judged in found:
        masks.append(mask)
        unjudged += not is_judged
    if unjudged:
        masks.notes.append(
            f"the search failed in {unjudged} of {len(masks)} image(s), which the others do not "
            "predict. Only single wrong pixels were sought there, and all else is unchanged"
        )
    return masks
