"""A quick look for heavy damage that nothing marks."""

import numpy as np

from ssctv_cli.core.damage.search import GAP, Plan, search
from ssctv_cli.core.damage.similar import Similar
from ssctv_cli.core.damage.tones import Tones, evenly, spread_places
from ssctv_cli.core.types import Array, Shape

_SAMPLES, _VALUES = 160, 320
_FEWEST = 20  # samples and values; among fewer, everything looks unforeseen
_PLAN = Plan((0.6, 0.8, 1.0, 1.4), GAP, joint=False)
_HEAVY = 0.045  # clean digits reach 0.03 in so short a search


def glimpsed_share(samples: Array, shape: Shape | None) -> float:
    """The share of entries that a short search marks, in a small part of the samples."""
    part = samples[np.ix_(evenly(len(samples), _SAMPLES), spread_places(samples.shape[1], _VALUES))]
    to_tones = Tones.of(part, images=shape is not None)
    tones = to_tones(part)[:, None, None]
    return float(search(tones, Similar(tones, zero=to_tones.zero), _PLAN).damaged.mean())


def looks_damaged(samples: Array, shape: Shape | None) -> bool:
    """Whether rows with NaN where missing seem heavily damaged. The cost is bounded."""
    return min(samples.shape) >= _FEWEST and glimpsed_share(samples, shape) > _HEAVY
