"""A fixed camera: the scene that its frames share, and what passes through it."""

import numpy as np
from scipy.ndimage import maximum_filter, minimum_filter, uniform_filter

from ssctv_cli.core.damage.evidence import LEVELS
from ssctv_cli.core.damage.predictors import Prediction, slopes
from ssctv_cli.core.damage.search import GAP, Plan, Verdict, search
from ssctv_cli.core.damage.tones import seen_median
from ssctv_cli.core.rows import evenly
from ssctv_cli.core.types import Array

MOST_FRAMES = 41
# How far edges may stray, as a share of their height. Videos have 0.05; a turning cup has 0.1.
_STILL = 0.09
_PLAN = Plan((0.8, 1.2, 1.4), GAP)  # short, since marks hardly change the prediction
_RIM, _SHADOW = 0.016, 0.08  # how far each reaches, as a share of the frame's side
_FAINT = 1.5  # times the usual error; next to a blot, that is enough to belong to it
_PLANE = (2, 3)


class Scene:
    """A predictor: the median of the frames, at each frame's own exposure.

    Similar frames would not do: they are close in time, and show the same passers-by.
    """

    def __init__(self, tones: Array) -> None:
        frames = tones[evenly(len(tones), MOST_FRAMES)]
        median = seen_median(frames)
        self.spread = np.nan_to_num(seen_median(np.abs(frames - median)), nan=1)
        self.median = np.nan_to_num(median, nan=0.5)

    def is_still(self) -> bool:
        """Whether the frames show one scene: its edges stay where they are."""
        edges = slopes(self.median)
        return bool((edges * self.spread).sum() < _STILL * (edges * edges).sum())

    def __call__(self, trusted: Array, filled: Array) -> Prediction:
        """Scale each band by the median ratio of its trusted tones to the scene's."""
        step = max(int(np.sqrt(self.median[0].size)) // 32, 1)
        ratios = (trusted[..., ::step, ::step] + 0.01) / (self.median[:, ::step, ::step] + 0.01)
        gains = seen_median(np.moveaxis(ratios.reshape(*trusted.shape[:2], -1), 2, 0))
        expected = np.nan_to_num(gains, nan=1)[..., None, None] * self.median
        return Prediction(expected.clip(0, 1), np.broadcast_to(self.spread, filled.shape))

    def search(self, tones: Array) -> Verdict:
        """Judge frames. Blots then take in their faint parts and shadows, each with a rim.

        What is left of a passer-by shows as a ghost, while a sound pixel is easily replaced.
        """
        verdict = search(tones, self, _PLAN)
        blots = minimum_filter(verdict.damaged, 3, axes=_PLANE)  # specks have no shadow
        if not blots.any():
            return verdict
        side = np.sqrt(self.median[0].size)
        rim, shadow = (2 * round(share * side) + 3 for share in (_RIM, _SHADOW))
        errors = np.fmax(np.abs(tones - verdict.prediction.expected), 0) * ~verdict.damaged
        usual = self.spread + errors.mean(axis=_PLANE, keepdims=True)
        faint = uniform_filter(errors - _FAINT * usual, 3, axes=_PLANE) > 1 / LEVELS
        faint = faint.any(axis=1, keepdims=True) & maximum_filter(blots, shadow, axes=_PLANE)
        grown = maximum_filter(faint, rim, axes=_PLANE)
        return verdict._replace(odds=np.where(grown, np.inf, verdict.odds))
