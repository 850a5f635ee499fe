"""How a sound pixel strays from its prediction, and what damage looks like, learnt from the data.

A sound tone x is Student-t about the expected one, with a scale of its own. A damaged tone has
nothing to do with the prediction: it follows one histogram, wherever it lies.
"""

from dataclasses import dataclass

import numpy as np

from ssctv_cli.core.damage.predictors import Prediction, slopes
from ssctv_cli.core.damage.tones import spread_places
from ssctv_cli.core.jit import kernel
from ssctv_cli.core.types import Array, Single

LEVELS = 128
FREEDOM = 4  # of the Student-t; fewer degrees would excuse faint damage
_PEAK = 0.375  # that Student-t's density at 0
_LEAST_SCALE = _PEAK / LEVELS
# The first and last level take in the tail beyond them, as if they were this many scales wide.
_CLIPPED_WIDTH = 2
_CLIPPED_WEIGHT = 0.01  # theirs in fitting the scale, which a blank background would drive to 0
_FAR = 4  # scales; a tone that is off by this and a gap besides is outlying
_CONTEXTS = 32  # the steps in which expected tones are told apart
_ANY_TONE = 0.05  # the share of damage that may have any tone
_MOST_DAMAGE = 0.5
_BACKGROUND = 0.6  # a colour that this share of the images has at one place belongs there
_COLOUR = 0.15  # the least of both shares that make a level a colour of the damage
_SCALE_SAMPLE, _GAIN_SAMPLE, _DAMAGE_SAMPLE = 12_000, 256, 50_000  # pixels to learn from


@dataclass(frozen=True)
class Evidence:
    """What each pixel says for itself. All but `rates` have the tones' shape."""

    levels: Array  # the tones, in LEVELS steps
    misfit: Array  # (tone - expected) / scale; NaN where the tone is missing
    width: Array  # of the pixel's level, in scales
    sound: Array  # the chance of its level, if it is sound
    outlying: Array  # too far off to be sound
    rates: Array  # for each level, the chance that a pixel is damaged and shows it

    def odds(self) -> Array:
        """The odds that each pixel is damaged, taken on its own; 0 where it is missing."""
        return np.fmax((self.rates / (1 - self.rates.sum())).take(self.levels) / self.sound, 0)

    def has_damage_colour(self) -> Array:
        """Whether a pixel's level is much of the damage, and often damage wherever it is shown."""
        shown = np.bincount(self.levels[self.misfit == self.misfit], minlength=LEVELS)
        common = self.rates > _COLOUR * self.rates.sum()
        coloured = (common & (self.rates * shown.sum() > _COLOUR * shown)).take(self.levels)
        return coloured & (coloured.mean(axis=0) < _BACKGROUND)


def weigh(
    tones: Array, prediction: Prediction, trust: Array, caution: float, gap: float
) -> Evidence:
    """Learn both models. `trust` is each tone's chance to be sound; `caution` widens its scale."""
    expected = prediction.expected
    levels = (np.fmax(tones, 0) * (LEVELS - 1) + 0.5).astype(np.uint8)
    places = spread_places(tones.size, _DAMAGE_SAMPLE)
    places = places[~np.isnan(tones.take(places))]
    some_levels, some_expected = levels.take(places), expected.take(places)
    # Data with few levels has wide ones, and a scale below that makes the expected level certain.
    step = 1 / max(int(np.count_nonzero(np.bincount(some_levels))) - 1, 1)
    scale = _scale(tones, levels, prediction, trust, caution)
    np.maximum(scale, _PEAK * step, out=scale)

    usual = _usual(some_levels, some_expected)
    misfit, width, sound = np.empty((3, *tones.shape), np.float32)
    flat = (a.ravel() for a in (tones, levels, expected, scale, misfit, width, sound))
    _judge(usual, np.float32(step), *flat)
    outlying = np.abs(tones - expected) > _FAR * scale + np.float32(gap)
    reach = _FAR * scale.take(places) + gap
    rates = _damage_rates(some_levels, outlying.take(places), some_expected, reach)
    return Evidence(levels, misfit, width, sound, outlying, rates)


@kernel
def _judge(
    usual: Array,
    step: Single,
    tones: Array,
    levels: Array,
    expected: Array,
    scale: Array,
    misfit: Array,
    width: Array,
    sound: Array,
) -> None:
    """Fill in the `misfit`, `width` and `sound` of `Evidence`."""
    one = np.float32(1)
    for p in range(len(tones)):
        sound[p] = usual[np.uint32(expected[p] * np.float32(_CONTEXTS - 1)), levels[p]]
    for p in range(len(tones)):
        u = misfit[p] = (tones[p] - expected[p]) / scale[p]
        base = one + u * u / np.float32(FREEDOM)
        density = np.float32(_PEAK) / (base * base * np.sqrt(base))
        clipped = (levels[p] == 0) | (levels[p] == LEVELS - 1)
        wide = step / scale[p] + np.float32(_CLIPPED_WIDTH * clipped)
        chance = min(max(wide * density, sound[p]), one)
        sound[p], width[p] = chance if u == u else u, max(wide, chance / density)


def _scale(
    tones: Array, levels: Array, prediction: Prediction, trust: Array, caution: float
) -> Array:
    """s = a + b expected + c slope + d spread, by maximum likelihood, times a gain a sample."""
    expected = prediction.expected
    cues = [expected, slopes(expected), np.ascontiguousarray(prediction.spread)]

    def errors_and_shares(places: Array) -> tuple[Array, Array]:
        clipped = levels.take(places) % (LEVELS - 1) == 0
        errors = np.fmax(np.abs(tones.take(places) - expected.take(places)), 0)
        return errors, trust.take(places) * np.where(clipped, np.float32(_CLIPPED_WEIGHT), 1)

    places = spread_places(tones.size, _SCALE_SAMPLE)
    errors, shares = errors_and_shares(places)
    table = np.stack([np.ones_like(errors), *(cue.take(places) for cue in cues)])
    weights = errors.mean() / (len(table) * table.mean(axis=1) + 1e-6)
    for _ in range(10):  # multiplicative steps, which keep the weights positive
        inverse = 1 / (weights @ table + _LEAST_SCALE)
        wanted, given = shares * inverse * _pull(errors * inverse), shares * inverse
        weights *= table @ wanted / (table @ given + 1e-9)
    scale = np.full_like(tones, weights[0] + _LEAST_SCALE)
    for weight, cue in zip(weights[1:], cues, strict=True):
        scale += weight * cue

    size = tones[0].size
    places = size * np.arange(len(tones))[:, None] + spread_places(size, _GAIN_SAMPLE)
    errors, shares = errors_and_shares(places)
    pulls = shares * _pull(errors / scale.take(places))
    gains = (pulls.sum(axis=1) + 3) / (shares.sum(axis=1) + 3)
    scale *= (caution * gains)[:, None, None, None]
    return scale


def _pull(misfit: Array) -> Array:
    """Averages 1 at the best scale of a Student-t of two degrees, which outliers barely move."""
    return 3 - 6 / (2 + misfit * misfit)


def _damage_rates(levels: Array, outlying: Array, expected: Array, reach: Array) -> Array:
    """For each level, the chance that a pixel is damaged and shows it.

    It is counted only among the pixels at which that level would be outlying. So a black
    background is no evidence of black damage, and a clean set gives rates near 0.
    """
    first = np.ceil((expected - reach) * (LEVELS - 1)).clip(0, LEVELS).astype(np.intp)
    past = np.floor((expected + reach) * (LEVELS - 1) + 1).clip(0, LEVELS).astype(np.intp)
    changes = np.bincount(first, minlength=LEVELS + 1) - np.bincount(past, minlength=LEVELS + 1)
    exposed = len(levels) - changes.cumsum()[:LEVELS]
    rates = (np.bincount(levels[outlying], minlength=LEVELS) + 0.01) / (exposed + 100)
    rates = (1 - _ANY_TONE) * rates + _ANY_TONE * rates.mean()
    return (rates * min(_MOST_DAMAGE / rates.sum(), 1)).astype(np.float32)


def _usual(levels: Array, expected: Array) -> Array:
    """By expected tone and level, a floor under the chance of being sound.

    It is twice the share of the pixels so predicted that show the level, less 1. It keeps a blank
    background from being marked for want of an exact prediction.
    """
    pairs = (expected * (_CONTEXTS - 1)).astype(np.intp) * LEVELS + levels
    counts = np.bincount(pairs, minlength=_CONTEXTS * LEVELS).reshape(-1, LEVELS)
    return (2 * counts / (counts.sum(axis=1, keepdims=True) + 10) - 1).astype(np.float32)
