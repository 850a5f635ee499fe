"""Find the unmarked damage of a set that is held in memory."""

from typing import NamedTuple

import numpy as np

from ssctv_cli.core.copies import merge_copies
from ssctv_cli.core.damage.scene import Scene
from ssctv_cli.core.damage.search import GAP, Plan, Verdict, search, with_specks
from ssctv_cli.core.damage.similar import Similar
from ssctv_cli.core.damage.tones import Tones, searched_bands
from ssctv_cli.core.rows import unit_rows
from ssctv_cli.core.types import Array, Shape
from ssctv_cli.errors import InputError

MIN_IMAGES = 3  # of two that differ, either may be the damaged one
MIN_VECTORS, MIN_VALUES = 10, 10
# The least `_likeness` of an image, and of a set's median image. Unrelated photos reach 0.1 to 0.2.
_LIKE_IMAGE, _LIKE_SET = 0.2, 0.3
# More marks than this mean that the search has taken the subject for damage, as few images allow.
_MARKED_A_WITNESS, _MOST_MARKED = 0.01, 0.7
HEAVY = 0.02  # a marked share that clean sets do not reach
_PLAN = Plan((0.7, 0.85, 1.0, 1.15, 1.3, 1.4), GAP, colour_blind=2)
_WARINESS = 100  # over the number of images: the fewer, the more of each is unforeseen
_PART_VALUES = 2**23  # a search takes about 80 bytes a value
_PART_SAMPLES = 500  # fewer would leave too few donors


class Comparison(NamedTuple):
    """What comparing images with each other shows."""

    verdict: Verdict
    alike: Array  # the images that the others predict; the verdict says nothing about the rest
    one_scene: bool


def find_damage(samples: Array, shape: Shape | None, known: Array | None = None) -> Array:
    """Mark the damaged entries of `samples`: rows of planes of `shape`, with NaN where missing.

    A pixel is marked in all of its bands, and a missing entry never. Samples are judged against
    each other or, if given, against the sound and complete rows `known`.
    """
    found, parts = np.empty(samples.shape, bool), count_parts(samples)
    for part in range(parts):
        rows = samples[part::parts]
        found[part::parts] = _in_images(rows, shape, known) if shape else _in_vectors(rows, known)
    return found & ~np.isnan(samples)


def count_parts(samples: Array) -> int:
    """Into how many interleaved parts a set is dealt, so that the search's memory is bounded."""
    return max(min(-(-samples.size // _PART_VALUES), len(samples) // _PART_SAMPLES), 1)


def compare(tones: Array, known: Array | None = None) -> Comparison | None:
    """Judge distinct images by each other, or by those `known`. None if there are too few."""
    witnesses = tones if known is None else known
    if len(witnesses) < MIN_IMAGES:
        return None
    scene = Scene(witnesses)
    one_scene = scene.is_still()
    if one_scene:
        verdict = scene.search(tones)
    else:
        plan = _PLAN._replace(wariness=_WARINESS / len(witnesses))
        verdict = search(tones, Similar(tones, known), plan)
    shares, likeness = verdict.damaged.mean(axis=(1, 2, 3)), _likeness(tones, verdict)
    most = _MOST_MARKED if one_scene else min(_MARKED_A_WITNESS * len(witnesses), _MOST_MARKED)
    credible = np.median(likeness) > _LIKE_SET and shares.mean() < most
    # Where most images are heavily damaged, damage is the likelier cause of a poor likeness.
    excused = np.median(shares) > HEAVY and not one_scene
    return Comparison(verdict, ((likeness > _LIKE_IMAGE) | excused) & credible, one_scene)


def distinct(tones: Array) -> tuple[Array, Array]:
    """The samples without their copies, which would vouch for their damage, and each one's row."""
    rows, row = merge_copies(tones.reshape(len(tones), -1))
    return rows.reshape(-1, *tones.shape[1:]), row


def _in_images(samples: Array, shape: Shape, known: Array | None) -> Array:
    bands = samples.shape[1] // (shape[0] * shape[1])
    to_tones = Tones.of(samples if known is None else known, images=True)

    def planes(rows: Array) -> Array:
        return to_tones(rows.reshape(len(rows), bands, *shape)[:, searched_bands(bands)])

    tones, row = distinct(planes(samples))
    found = np.zeros((len(tones), 1, *shape), bool)
    if comparison := compare(tones, None if known is None else planes(known)):
        found[comparison.alike] = comparison.verdict.damaged[comparison.alike]
    return np.tile(with_specks(tones, found).reshape(len(found), -1)[row], bands)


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
    return search(tones, Similar(tones, sound, to_tones.zero), _PLAN).damaged[row, 0, 0]


def _likeness(tones: Array, verdict: Verdict) -> Array:
    """The cosine between each image's gradients and its prediction's, over the unmarked pixels."""
    kept = np.where(verdict.damaged, np.nan, tones)
    shown, expected = (
        np.hstack([np.diff(planes, axis=axis).reshape(len(planes), -1) for axis in (2, 3)])
        for planes in (kept, verdict.prediction.expected)
    )
    gaps = np.isnan(shown)
    shown[gaps] = expected[gaps] = 0
    return np.einsum("ij,ij->i", unit_rows(shown), unit_rows(expected))
