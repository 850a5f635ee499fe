"""Predict and judge by turns: each round's marks are left out of the next prediction."""

from typing import NamedTuple

import numpy as np

from ssctv_cli.core.damage.evidence import weigh
from ssctv_cli.core.damage.field import joint_odds
from ssctv_cli.core.damage.predictors import Prediction, Predictor, adjacent
from ssctv_cli.core.types import Array


class Plan(NamedTuple):
    """How to search. Caution starts low, since at first the damage itself inflates the scale."""

    cautions: tuple[float, ...]  # one a round; it widens the scale of sound pixels
    gap: float  # damage is learnt from tones that are off by more; less finds fainter damage
    doubt: float  # the odds at which a pixel no longer helps to predict
    joint: bool  # whether adjacent pixels decide together


BLOTS = Plan((0.7, 0.9, 1.1, 1.2, 1.3, 1.4, 1.4, 1.4), gap=0.12, doubt=1, joint=True)
BRIEF = BLOTS._replace(cautions=(0.8, 1.2, 1.4))  # for predictions that marks hardly change
ENTRIES = BLOTS._replace(joint=False)
SPECKS = Plan((1.5, 2, 2, 2), gap=0.25, doubt=0.4, joint=False)


class Verdict(NamedTuple):
    """The damaged pixels (n, 1, h, w), and the prediction that they were judged by."""

    damaged: Array
    prediction: Prediction


def search(tones: Array, predict: Predictor, plan: Plan) -> Verdict:
    """Judge tones (n, bands, h, w). A pixel is damaged if any of its bands is."""
    seen = tones == tones
    counts = seen.sum(axis=(2, 3), keepdims=True, dtype=np.float32)
    means = tones.sum(axis=(2, 3), where=seen, keepdims=True) / np.maximum(counts, 1)
    trusted, filled = tones, np.where(seen, tones, means)
    odds = np.zeros_like(tones)
    for turn, caution in enumerate(plan.cautions):
        prediction = predict(trusted, filled)
        evidence = weigh(tones, prediction, seen / (1 + odds), caution, plan.gap)
        if plan.joint and min(tones.shape[2:]) > 1:
            odds = joint_odds(evidence, odds > 1 if turn else evidence.glaring)
        else:
            odds = evidence.odds()
        trust = seen & (odds.max(axis=1, keepdims=True) < plan.doubt)
        trusted, filled = (
            np.where(trust, tones, np.nan),
            np.where(trust, tones, prediction.expected),
        )
    return Verdict(odds.max(axis=1, keepdims=True) > 1, prediction)


def with_specks(tones: Array, found: Array) -> Array:
    """Add the pixels that their own image gives away, as it does even if all images share them."""
    return found | search(np.where(found, np.nan, tones), adjacent, SPECKS).damaged
