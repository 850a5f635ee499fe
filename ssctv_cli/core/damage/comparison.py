"""Judge small images by each other, and tell whether that judgement can be believed."""

from typing import NamedTuple

import numpy as np

from ssctv_cli.core.copies import merge_copies
from ssctv_cli.core.damage.scene import Scene
from ssctv_cli.core.damage.search import Verdict, search
from ssctv_cli.core.damage.similar import PLAN, Similar
from ssctv_cli.core.rows import unit_rows
from ssctv_cli.core.types import Array

MIN_IMAGES = 3  # of two that differ, either may be the damaged one
HEAVY = 0.02  # a marked share that clean sets do not reach
# The least `_likeness` of an image, and of a set's median image. Unrelated photos reach 0.1 to 0.2.
_LIKE_IMAGE, _LIKE_SET = 0.2, 0.3
# A larger marked share means that the search has taken the subject for damage.
_MARKED_PER_IMAGE, _MOST_MARKED = 0.01, 0.7
_STILL = 0.09  # the jitter of a fixed camera's small frames; more takes in objects that turn
_SMALL_SET = 100  # n images get a `soft_margin` of this over n, since few predict each other badly


class Comparison(NamedTuple):
    """What comparing images with each other shows."""

    verdict: Verdict
    alike: Array  # the images that the others predict; the verdict says nothing about the rest
    one_scene: bool


def compare(tones: Array, known: Array | None = None) -> Comparison | None:
    """Judge distinct images by each other, or by those `known`. None if there are too few."""
    donors = tones if known is None else known
    if len(donors) < MIN_IMAGES:
        return None
    scene = Scene.of(donors)
    one_scene = scene.jitter() < _STILL
    if one_scene:
        verdict = scene.search(tones)
    else:
        plan = PLAN._replace(soft_margin=_SMALL_SET / len(donors))
        verdict = search(tones, Similar(tones, known), plan)
    shares, likeness = verdict.damaged.mean(axis=(1, 2, 3)), _likeness(tones, verdict)
    most = _MOST_MARKED if one_scene else min(_MARKED_PER_IMAGE * len(donors), _MOST_MARKED)
    credible = np.median(likeness) > _LIKE_SET and shares.mean() < most
    # Where most images are heavily damaged, damage is the likelier cause of a poor likeness.
    excused = np.median(shares) > HEAVY and not one_scene
    return Comparison(verdict, ((likeness > _LIKE_IMAGE) | excused) & credible, one_scene)


def distinct(tones: Array) -> tuple[Array, Array]:
    """The samples without their copies, which would predict their damage, and each one's row."""
    rows, row = merge_copies(tones.reshape(len(tones), -1))
    return rows.reshape(-1, *tones.shape[1:]), row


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
