"""Values of any range and band count as a few planes from 0 to 1, and ways to sample those."""

from dataclasses import dataclass

import numpy as np

from ssctv_cli.core.types import Array

_MOST_BANDS = 4  # each band searched adds its own false alarms
_GAMMA = 0.6  # below 1, a sticker cannot outweigh all the rest of a dark image
_SAMPLE = 50_000  # values from which the range is taken
_FENCE = 5  # interquartile ranges, beyond which a value does not count towards the range


@dataclass(frozen=True)
class Tones:
    """The map v -> ((v - low) / span) ^ gamma, clipped to [0, 1]."""

    low: float
    span: float
    gamma: float

    @classmethod
    def of(cls, values: Array, *, images: bool) -> "Tones":
        """Cover the values, but let no wild ones, such as -9999, squeeze the others together."""
        levels = np.unique(values.ravel()[spread_places(values.size, _SAMPLE)]).astype(float)
        levels = levels[np.isfinite(levels)]
        if not len(levels):
            return cls(0, 1, 1)
        first, third = np.quantile(levels, [0.25, 0.75])
        reach = _FENCE * (third - first)
        tame = levels[(levels >= first - reach) & (levels <= third + reach)]
        margin = np.ptp(tame) / 2 or 1
        low = max(float(np.nanmin(values)), float(tame[0] - margin))
        high = min(float(np.nanmax(values)), float(tame[-1] + margin))
        return cls(low, high - low or 1, _GAMMA if images else 1)

    @property
    def zero(self) -> float:
        """The tone through which subspaces pass: an image's darkest, or that of the value 0."""
        return -self.low / self.span if self.gamma == 1 else 0

    def __call__(self, values: Array) -> Array:
        """The float32 tones; NaN stays NaN."""
        tones = ((values - self.low) / self.span).astype(np.float32, copy=False)
        return tones.clip(0, 1, out=tones) ** np.float32(self.gamma)


def searched_bands(count: int) -> Array:
    """All of a few bands, or a few of many, evenly spaced."""
    kept = min(count, _MOST_BANDS)
    return (2 * np.arange(kept) + 1) * count // (2 * kept)


def spread_places(size: int, count: int) -> Array:
    """Up to `count` places below `size`. Unlike a stride, they keep step with no row length."""
    if size <= count:
        return np.arange(size)
    turns = np.arange(count) * 0.6180339887
    return ((np.arange(count) + turns - np.floor(turns)) * (size / count)).astype(np.intp)


def seen_median(stack: Array) -> Array:
    """The median along the first axis, without the NaN; NaN where all are. Beats np.nanmedian."""
    middle = np.count_nonzero(stack == stack, axis=0, keepdims=True) // 2
    return np.take_along_axis(np.sort(stack, axis=0), middle, axis=0)[0]
