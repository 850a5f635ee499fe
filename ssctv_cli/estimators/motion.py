"""Motion segmentation of point tracks."""

import warnings
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ssctv_cli.core.graphs.spectral import Cut
from ssctv_cli.core.motion.gaps import placeholders
from ssctv_cli.core.motion.segmentation import background_label, segment_motions
from ssctv_cli.core.types import Array, Expression, Shape
from ssctv_cli.errors import InputError
from ssctv_cli.estimators.base import MAX_DENSE_SAMPLES, SubspaceClustering
from ssctv_cli.estimators.checks import warn
from ssctv_cli.estimators.reading import read_samples

MAX_FRAMES = 2000
# How the general methods are applied to tracks, whose motions lie in affine subspaces.
TRACK_SETTINGS: dict[str, dict[str, Any]] = {
    "ssc": {"affine": True, "alpha": 800, "link_mass": 0.7, "fill": "observed"},
    "lrsc": {"affine": True, "error": "none", "tau": 200},
}


def check_tracks(n_tracks: int, n_frames: int) -> None:
    """Refuse more than any method for tracks takes."""
    if n_tracks > MAX_DENSE_SAMPLES:
        raise InputError(
            f"there are {n_tracks:,} tracks, and at most {MAX_DENSE_SAMPLES:,} can be grouped; "
            "keep the longest ones"
        )
    if n_frames > MAX_FRAMES:
        raise InputError(
            f"the tracks have {n_frames:,} frames, and at most {MAX_FRAMES:,} can be taken; "
            "split the clip, or keep every few frames"
        )


@dataclass(kw_only=True)
class _JudgedCut(Cut):
    confidence: Array


class MotionClustering(SubspaceClustering):
    """Group point tracks by rigid motion; `core.motion.segmentation` describes the method.

    Tracks are (points, frames, 2) or (points, 2 frames), in any unit, with NaN in their gaps.
    Beside the usual attributes, `background_` is the label of the most widely spread group.

    Parameters
    ----------
    n_clusters : the number of motions, the background included, or None to estimate it.
    """

    image_shape = None

    def __init__(self, n_clusters: int | None = None, *, random_state: Any = 0) -> None:
        self.n_clusters = n_clusters
        self.random_state = random_state

    def fit(self, X: Any, y: None = None) -> Self:  # type: ignore[override]
        """Group the tracks `X`, and fill their gaps."""
        rows, given, _ = read_samples(self, X, None, reset=True)
        if rows.shape[1] % 2 or given[2:] not in ((), (2,)):
            raise InputError(
                f"expected tracks with an x and a y in each frame, not {rows.shape[1]} feature(s)"
            )
        check_tracks(len(rows), rows.shape[1] // 2)
        tracks = rows.reshape(len(rows), -1, 2)
        if (unreal := placeholders(tracks)).sum() > 1:
            warn(f"{unreal.sum():,} positions at {tracks[unreal][0].tolist()} were taken for gaps")
        gaps = (unreal | np.isnan(tracks).any(axis=2))[..., None]
        # As plain vectors clear of zero, so that a point that never moves is no blank sample.
        known = np.where(gaps, np.nan, tracks)
        origin = np.fmin.reduce(known, (0, 1))
        origin -= np.fmax.reduce(known - origin, None) or 1
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".* share no observed value")  # as in two shots
            super().fit((known - origin).reshape(rows.shape))
        filled = self.restored_.reshape(tracks.shape) + origin
        self._filled = np.where(gaps, filled, tracks)
        self.holes_ = self.holes_.reshape(given)
        self.background_ = background_label(known, self.labels_)
        return self

    def _cluster(self, samples: Array, shape: Shape | None) -> tuple[Expression, Cut]:
        found = segment_motions(samples.reshape(len(samples), -1, 2), self.n_clusters, self._seed)
        cut = _JudgedCut(found.graph, found.labels, found.count_scores, confidence=found.confidence)
        filled = found.filled.reshape(samples.shape)
        return Expression(found.coefficients, filled), cut

    def _confidence(self, cut: Cut) -> Array:
        return cut.confidence if isinstance(cut, _JudgedCut) else super()._confidence(cut)
