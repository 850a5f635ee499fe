"""How a sound pixel strays from its prediction, and what damage looks like, learnt from the data.

A sound tone x is Student-t about the expected one, with a scale of its own. A damaged tone has
nothing to do with the prediction: it follows one histogram, wherever it lies.
"""

from dataclasses import dataclass

import numpy as np

from ssctv_cli.core.damage.predictors import Prediction, slopes
from ssctv_cli.core.damage.tones import spread_places
from ssctv_cli.core.types import Array

LEVELS = 128
FREEDOM = 4  # of the Student-t; fewer degrees would excuse faint damage
_PEAK = 0.375  # that Student-t's density at 0
_LEAST_SCALE = _PEAK / LEVELS
# The first and last level take in the tail beyond them, as if they were this many scales wide.
_CLIPPED_WIDTH = 2
_CLIPPED_SAY = 0.01  # their weight in fitting the scale, which a blank background would drive to 0
_FAR = 4  # scales; a tone that is off by this and a gap besides is glaring
_CONTEXTS = 32  # the steps in which expected tones are told apart
_UNFORESEEN = 0.05  # the share of damage that may have any tone
_MOST_DAMAGE = 0.5
_BACKGROUND = 0.6  # a colour that this share of the images has at one place belongs there
_COLOUR = 0.15  # the least of both shares that make a level a colour of the damage
_SCALE_GLIMPSE, _DAMAGE_GLIMPSE = 12_000, 100_000


@dataclass(frozen=True)
class Evidence:
    """What each pixel says for itself. All but `rates` have the tones' shape."""

    levels: Array  # the tones, in LEVELS steps
    misfit: Array  # (tone - expected) / scale; NaN where the tone is missing
    width: Array  # of the pixel's level, in scales
    sound: Array  # the chance of its level, if it is sound
    glaring: Array  # too far off to be sound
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
    residuals = tones - prediction.expected
    levels = (np.fmax(tones, 0) * (LEVELS - 1) + 0.5).astype(np.uint8)
    clipped = (levels == 0) | (levels == LEVELS - 1)
    scale = _scale(residuals, prediction, trust * (1 - np.float32(1 - _CLIPPED_SAY) * clipped))
    places = spread_places(tones.size, _DAMAGE_GLIMPSE)
    places = places[~np.isnan(tones.ravel()[places])]
    # Data with few levels has wide ones, and a scale below that makes the expected level certain.
    step = 1 / max(int(np.count_nonzero(np.bincount(levels.ravel()[places]))) - 1, 1)
    scale = np.maximum(scale * np.float32(caution), _PEAK * step)

    reach = _FAR * scale + gap
    glaring = np.abs(residuals) > reach
    rates = _damage_rates(
        *(a.ravel()[places] for a in (levels, glaring, prediction.expected, reach))
    )

    misfit = residuals / scale
    base = 1 + misfit * misfit / FREEDOM
    density = _PEAK / (base * base * np.sqrt(base))
    width = step / scale + np.float32(_CLIPPED_WIDTH) * clipped
    sound = np.minimum(np.maximum(width * density, _usual(levels, prediction.expected, places)), 1)
    return Evidence(levels, misfit, np.maximum(width, sound / density), sound, glaring, rates)


def _scale(residuals: Array, prediction: Prediction, trust: Array) -> Array:
    """s = a + b expected + c slope + d spread, by maximum likelihood, times a gain a sample."""
    cues = [prediction.expected, slopes(prediction.expected), np.asarray(prediction.spread)]
    places = spread_places(trust.size, _SCALE_GLIMPSE)
    places = places[trust.ravel()[places] > 0]
    counted = trust.ravel()[places]
    if not len(places):
        return np.ones_like(residuals)
    table = np.stack([np.ones(len(places), np.float32), *(cue.ravel()[places] for cue in cues)])
    errors = np.abs(residuals.ravel()[places])
    weights = errors.mean() / (len(table) * table.mean(axis=1) + 1e-6)
    for _ in range(10):  # multiplicative steps, which keep the weights positive
        inverse = 1 / (weights @ table + _LEAST_SCALE)
        weights *= (
            table
            @ (_pull(errors * inverse) * inverse * counted)
            / (table @ (inverse * counted) + 1e-9)
        )
    scale = (
        weights[0] + _LEAST_SCALE + sum(w * cue for w, cue in zip(weights[1:], cues, strict=True))
    )

    own = spread_places(trust[0].size, 500)
    errors, scales, counted = (a.reshape(len(a), -1)[:, own] for a in (residuals, scale, trust))
    gains = (np.nansum(_pull(errors / scales) * counted, axis=1) + 5) / (counted.sum(axis=1) + 5)
    scale *= gains.astype(np.float32)[:, None, None, None]
    return scale


def _pull(misfit: Array) -> Array:
    """Averages 1 at the best scale of a Student-t of two degrees, which outliers barely move."""
    return 3 - 6 / (2 + misfit * misfit)


def _damage_rates(levels: Array, glaring: Array, expected: Array, reach: Array) -> Array:
    """For each level, the chance that a pixel is damaged and shows it.

    It is counted only among the pixels at which that level would be glaring. So a black
    background is no evidence of black damage, and a clean set gives rates near 0.
    """
    first = np.ceil((expected - reach) * (LEVELS - 1)).clip(0, LEVELS).astype(np.intp)
    past = np.floor((expected + reach) * (LEVELS - 1) + 1).clip(0, LEVELS).astype(np.intp)
    changes = np.bincount(first, minlength=LEVELS + 1) - np.bincount(past, minlength=LEVELS + 1)
    exposed = len(levels) - changes.cumsum()[:LEVELS]
    rates = (np.bincount(levels[glaring], minlength=LEVELS) + 0.01) / (exposed + 100)
    rates = (1 - _UNFORESEEN) * rates + _UNFORESEEN * rates.mean()
    return (rates * min(_MOST_DAMAGE / rates.sum(), 1)).astype(np.float32)


def _usual(levels: Array, expected: Array, places: Array) -> Array:
    """A floor under the chance of being sound, for a level that most pixels so predicted show.

    It is twice their share less 1. It keeps a blank background from being marked for want of
    an exact prediction.
    """
    pairs = (expected * (_CONTEXTS - 1)).astype(np.uint16) * LEVELS + levels
    counts = np.bincount(pairs.ravel()[places], minlength=_CONTEXTS * LEVELS).reshape(-1, LEVELS)
    shares = counts / (counts.sum(axis=1, keepdims=True) + 10)
    return (2 * shares - 1).astype(np.float32).take(pairs)
