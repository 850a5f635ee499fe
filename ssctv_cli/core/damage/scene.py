"""A fixed camera: the scene that its frames share, and what passes through it."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import binary_propagation, maximum_filter, minimum_filter, uniform_filter

from ssctv_cli.core.damage.predictors import Prediction, slopes
from ssctv_cli.core.damage.search import GAP, Plan, Verdict, search
from ssctv_cli.core.damage.tones import seen_median
from ssctv_cli.core.rows import evenly
from ssctv_cli.core.types import Array

MOST_FRAMES, MOST_VALUES = 41, 2**26  # that are held to make a scene
_PLAN = Plan((0.8, 1.2, 1.4), GAP)  # short, since marks hardly change the prediction
_RIM, _SHADOW = 0.006, 0.08  # how far each reaches, as a share of the frame's side
_FAINT = 1.8  # the misfit, in scales, that joins a pixel to a blot beside it
_VISIBLE = 0.02  # the least error that does so
_PLANE = (2, 3)


@dataclass(frozen=True)
class Scene:
    """A predictor: the median of the frames, at each frame's own exposure.

    Similar frames would not do: they are close in time, and show the same passers-by.
    """

    median: Array  # (bands, h, w), with NaN where too few frames show the pixel
    spread: Array

    @classmethod
    def of(cls, tones: Array, fewest: int = 1) -> "Scene":
        """Of frames that lie on each other, where at least the `fewest` of them are seen."""
        frames = tones[evenly(len(tones), MOST_FRAMES)]
        median = seen_median(frames)
        median[np.count_nonzero(frames == frames, axis=0) < fewest] = np.nan
        return cls(median, seen_median(np.abs(frames - median)))

    def jitter(self) -> float:
        """How far the frames' edges stray from the median's, as a share of their height."""
        edges = slopes(self.median)
        energy = np.nansum(edges * edges)
        return float(np.nansum(edges * self.spread) / energy) if energy else np.inf

    def gains(self, tones: Array) -> Array:
        """(n, bands, 1, 1): the median ratios of the frames' tones to the scene's."""
        step = max(int(np.sqrt(self.median[0].size)) // 32, 1)
        ratios = (tones[..., ::step, ::step] + 0.01) / (self.median[:, ::step, ::step] + 0.01)
        gains = seen_median(np.moveaxis(ratios.reshape(*tones.shape[:2], -1), 2, 0))
        return np.nan_to_num(gains, nan=1)[..., None, None]

    def __call__(self, trusted: Array, filled: Array) -> Prediction:
        """The scene at the exposure of the trusted tones."""
        expected = np.where(np.isnan(self.median), filled, self.gains(trusted) * self.median)
        spread = np.broadcast_to(np.nan_to_num(self.spread), filled.shape)
        return Prediction(expected.clip(0, 1), spread)

    def search(self, tones: Array) -> Verdict:
        """Judge frames. Blots then take in their faint parts and shadows, and a rim.

        What is left of a passer-by shows as a ghost, while a sound pixel is easily replaced.
        """
        tones = np.where(np.isnan(self.median), np.nan, tones)
        verdict = search(tones, self, _PLAN)
        # The search excuses what fades in, as it might be shading. A scene's shading is known.
        marks = verdict.damaged | verdict.outlying.any(axis=1, keepdims=True)
        blots = minimum_filter(marks, 3, axes=_PLANE)  # specks have no shadow
        if not blots.any():
            return verdict
        side = np.sqrt(self.median[0].size)
        rim, shadow = (2 * round(share * side) + 3 for share in (_RIM, _SHADOW))
        is_visible = np.abs(tones - verdict.prediction.expected) > _VISIBLE
        misfit = np.where(is_visible, np.abs(verdict.misfit), 0).clip(0, 2.5 * _FAINT)
        faint = uniform_filter(misfit.mean(axis=1, keepdims=True), 3, axes=_PLANE) > _FAINT
        faint &= maximum_filter(blots, shadow, axes=_PLANE)
        joined = binary_propagation(blots, np.ones((1, 1, 3, 3)), faint | blots)
        grown = maximum_filter(joined, rim, axes=_PLANE)
        return verdict._replace(odds=np.where(grown, np.inf, verdict.odds))
