"""A quick look for heavy damage that nothing marks: a short search in a small part of the data."""

import numpy as np

from ssctv_cli.core.damage.search import GAP, Plan, search
from ssctv_cli.core.damage.similar import Similar
from ssctv_cli.core.damage.tones import Tones, spread_places
from ssctv_cli.core.rows import evenly
from ssctv_cli.core.types import Array, Shape

_SAMPLES, _VALUES = 160, 320
_FEWEST = 20  # samples and values; among fewer, everything looks unforeseen
_PLAN = Plan((0.6, 0.8, 1.0, 1.4), GAP, joint=False)
_HEAVY = 0.04  # clean digits reach 0.03 in so short a search
_UNEXPLAINED = 0.4  # of the unmarked values' variance; unrelated photos leave more


def looks_damaged(samples: Array, shape: Shape | None) -> bool:
    """Whether rows with NaN where missing seem heavily damaged. The cost is bounded."""
    if min(samples.shape) < _FEWEST:
        return False
    part = samples[np.ix_(evenly(len(samples), _SAMPLES), spread_places(samples.shape[1], _VALUES))]
    to_tones = Tones.of(part, images=shape is not None)
    tones = to_tones(part)[:, None, None]
    verdict = search(tones, Similar(tones, zero=to_tones.zero), _PLAN)
    if verdict.damaged.mean() < _HEAVY:
        return False
    kept = np.ma.masked_array(tones, verdict.damaged | np.isnan(tones))
    unexplained = ((kept - verdict.prediction.expected) ** 2).mean(axis=3) / kept.var(axis=3)
    return bool(np.ma.median(unexplained) < _UNEXPLAINED)
