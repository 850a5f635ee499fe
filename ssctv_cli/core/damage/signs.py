"""A quick look for heavy damage that nothing marks."""

import numpy as np

from ssctv_cli.core.damage.predictors import Similar, evenly
from ssctv_cli.core.damage.search import ENTRIES, search
from ssctv_cli.core.damage.tones import Tones, spread_places
from ssctv_cli.core.types import Array, Shape

_SAMPLES, _VALUES = 160, 320
_FEWEST = 10
_PLAN = ENTRIES._replace(cautions=(0.6, 0.8, 1.0, 1.4))
_HEAVY = 0.03


def glimpsed_share(samples: Array, shape: Shape | None) -> float:
    """The share of entries that a short search marks, in a small part of the samples."""
    part = samples[np.ix_(evenly(len(samples), _SAMPLES), spread_places(samples.shape[1], _VALUES))]
    to_tones = Tones.of(part, images=shape is not None)
    predict = Similar(zero=0 if shape else -to_tones.low / to_tones.span)
    return float(search(to_tones(part)[:, None, None], predict, _PLAN).damaged.mean())


def looks_damaged(samples: Array, shape: Shape | None) -> bool:
    """Whether rows with NaN where missing seem heavily damaged. The cost is bounded."""
    return min(samples.shape) >= _FEWEST and glimpsed_share(samples, shape) > _HEAVY
