"""Find the unmarked damage of a set that is held in memory."""

import numpy as np

from ssctv_cli.core.copies import merge_copies
from ssctv_cli.core.damage.predictors import Scene, Similar
from ssctv_cli.core.damage.search import BLOTS, BRIEF, ENTRIES, search, with_specks
from ssctv_cli.core.damage.tones import Tones, searched_bands
from ssctv_cli.core.types import Array, Shape
from ssctv_cli.errors import InputError

MIN_IMAGES = 3  # of two that differ, either may be the damaged one
MIN_VECTORS, MIN_VALUES = 10, 10


def find_damage(samples: Array, shape: Shape | None, known: Array | None = None) -> Array:
    """Mark the damaged entries of `samples`: rows of planes of `shape`, with NaN where missing.

    A pixel is marked in all of its bands, and a missing entry never. Samples are judged against
    each other or, if given, against the sound and complete rows `known`.
    """
    found = _in_images(samples, shape, known) if shape else _in_vectors(samples, known)
    return found & ~np.isnan(samples)


def _in_images(samples: Array, shape: Shape, known: Array | None) -> Array:
    bands = samples.shape[1] // (shape[0] * shape[1])
    to_tones = Tones.of(samples if known is None else known, images=True)

    def planes(rows: Array) -> Array:
        return to_tones(rows.reshape(len(rows), bands, *shape)[:, searched_bands(bands)])

    tones, row = distinct(planes(samples))
    sound = None if known is None else planes(known)
    found = np.zeros((len(tones), 1, *shape), bool)
    if len(tones if sound is None else sound) >= MIN_IMAGES:
        scene = Scene(tones if sound is None else sound)
        verdict = (
            search(tones, scene, BRIEF)
            if scene.is_still()
            else search(tones, Similar(sound), BLOTS)
        )
        found = verdict.damaged
    found = with_specks(tones, found)
    return np.tile(found.reshape(len(found), -1)[row], bands)


def _in_vectors(samples: Array, known: Array | None) -> Array:
    to_tones = Tones.of(samples if known is None else known, images=False)
    tones, row = distinct(to_tones(samples)[:, None, None])
    sound = None if known is None else to_tones(known)
    count = len(tones if sound is None else sound)
    if count < MIN_VECTORS or samples.shape[1] < MIN_VALUES:
        raise InputError(
            f"finding damage in vectors needs at least {MIN_VECTORS} distinct ones of "
            f"{MIN_VALUES} values, not {count} of {samples.shape[1]}; "
            "if they are images, give their shape"
        )
    predict = Similar(sound, zero=-to_tones.low / to_tones.span)
    return search(tones, predict, ENTRIES).damaged[row, 0, 0]


def distinct(tones: Array) -> tuple[Array, Array]:
    """The samples without their copies, which would vouch for their damage, and each one's row."""
    rows, row = merge_copies(tones.reshape(len(tones), -1))
    return rows.reshape(-1, *tones.shape[1:]), row
