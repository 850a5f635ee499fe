"""Predict and judge by turns: each round's marks are left out of the next prediction."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ssctv_cli.core.damage.evidence import weigh
from ssctv_cli.core.damage.field import clumps, joint_odds
from ssctv_cli.core.damage.predictors import Prediction, Predictor, adjacent
from ssctv_cli.core.types import Array

GAP = 0.12
_MARGIN_FROM = 3  # the round; before it, even real damage has ragged marks
_SHARP, _SOFT = 0.85, 0.65  # the share of an outline that is a jump: for stickers, for misfit
_SHARPEST = 0.15  # the least softness: an object that few images show has a sharp outline too
_BLOTTED = 0.25  # the correlation of adjacent marks, above which they are blots
_SETTLED = 1e-3  # once fewer tones change sides at full caution, more rounds are idle


class Plan(NamedTuple):
    """How to search."""

    # One a round; it widens the scale of sound tones. At first the damage itself does that.
    cautions: tuple[float, ...]
    gap: float  # damage is learnt from tones that are off by more; less finds fainter damage
    joint: bool = True  # whether adjacent pixels decide together
    distrust: float = 1  # the odds at which a pixel no longer helps to predict
    soft_margin: float = 0  # the share by which caution grows if the marks have soft outlines
    colour_blind: int = 0  # the first rounds, in which no pixel of the damage's colour is trusted


_SPECKS = Plan((1.5, 2, 2, 2), gap=0.25, joint=False, distrust=0.4)


class Verdict(NamedTuple):
    """Each tone's odds of being damaged, and what it was judged by."""

    odds: Array
    prediction: Prediction
    rates: Array  # this and the rest as in `Evidence`
    misfit: Array
    outlying: Array

    @property
    def damaged(self) -> Array:
        """The pixels (n, 1, h, w) that are damaged in any band."""
        return self.odds.max(axis=1, keepdims=True) > 1


def search(tones: Array, predict: Predictor, plan: Plan, start: Verdict | None = None) -> Verdict:
    """Judge tones (n, bands, h, w), afresh or from the `start` that their small copies gave."""
    seen, joint = tones == tones, plan.joint and min(tones.shape[2:]) > 1
    counts = seen.sum(axis=(2, 3), keepdims=True, dtype=np.float32)
    guess = tones.sum(axis=(2, 3), where=seen, keepdims=True) / np.maximum(counts, 1)
    trust, odds = seen, np.zeros_like(tones) if start is None else start.odds
    for turn, caution in enumerate(plan.cautions):
        prediction = predict(np.where(trust, tones, np.nan), np.where(trust, tones, guess))
        guess, marks = prediction.expected, odds > 1
        margin = (
            plan.soft_margin * _softness(tones, guess, marks)
            if joint and turn >= _MARGIN_FROM
            else 0
        )
        evidence = weigh(tones, prediction, seen / (1 + odds), caution * (1 + margin), plan.gap)
        if start is not None:
            evidence = replace(evidence, rates=start.rates)
        if turn == 0:
            marks |= evidence.outlying
        odds = joint_odds(evidence, marks) if joint else evidence.odds()

        distrusted = odds > plan.distrust
        # Images with a black blot at one place would predict each other's, unless black is hidden.
        if joint and turn < plan.colour_blind and clumps(marks)[1] > _BLOTTED:
            distrusted |= evidence.has_damage_colour()
        before, trust = trust, seen & ~distrusted.any(axis=1, keepdims=True)
        if caution == plan.cautions[-1] and np.count_nonzero(trust ^ before) < _SETTLED * odds.size:
            break
    return Verdict(odds, prediction, evidence.rates, evidence.misfit, evidence.outlying)


def with_specks(tones: Array, found: Array) -> Array:
    """Add the pixels that their own image gives away, as it does even if all images share them."""
    return found | search(np.where(found, np.nan, tones), adjacent, _SPECKS).damaged


def _softness(tones: Array, expected: Array, marks: Array) -> float:
    """Least if the marks begin with a jump in tone and error, and 1 if they fade in."""
    outline = np.flatnonzero(np.diff(marks, append=marks[..., -1:]))
    left, right = tones.take(outline), tones.take(outline + 1)
    before, after = left - expected.take(outline), right - expected.take(outline + 1)
    jumps = np.minimum(abs(right - left), abs(after - before))
    errors = np.maximum(abs(before), abs(after))
    plain = errors > GAP  # black on black has no outline to judge
    share = np.count_nonzero(plain & (2 * jumps > errors)) / (np.count_nonzero(plain) + 1)
    return float(np.clip((_SHARP - share) / (_SHARP - _SOFT), _SHARPEST, 1))
