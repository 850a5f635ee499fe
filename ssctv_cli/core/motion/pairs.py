"""Pairs of frames, and the points that both frames show."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ssctv_cli.core.types import Array

FEWEST_POINTS = 10  # to test an epipolar constraint, which any eight points satisfy
_PAIRS_A_LIFE = 8  # pairs within the length of a typical track


@dataclass(frozen=True)
class FramePair:
    """The tracks `points` are at `before` in one frame and `after` in a later one, as (x, y, 1)."""

    points: Array
    before: Array
    after: Array

    @cached_property
    def products(self) -> Array:
        """The rows after (x) before, whose product with a fundamental matrix's entries is 0."""
        return (self.after[:, :, None] * self.before[:, None]).reshape(-1, 9)


def frame_pairs(tracks: Array, seen: Array, baseline: float) -> list[FramePair]:
    """Pairs spread over the clip, the share `baseline` of a typical track's length apart.

    Tracks too short for those get closer pairs of their own, so that an object which passes
    quickly through a long clip is not missed.
    """
    frames, lives = seen.shape[1], seen.sum(axis=1)
    pairs, wanting, step = [], lives > 1, frames
    while step > 1 and wanting.sum() >= FEWEST_POINTS:
        life = np.median(lives[wanting])
        step = int(np.clip(round(baseline * life), 1, max(step // 2, 1)))
        starts = np.linspace(0, frames - 1 - step, round(_PAIRS_A_LIFE * frames / life))
        served = np.zeros(len(seen), bool)
        for start in np.unique(starts.round().astype(int)):
            points = np.flatnonzero(seen[:, start] & seen[:, start + step])
            if wanting[points].sum() >= FEWEST_POINTS:
                ends = np.dstack(
                    [tracks[points[:, None], [start, start + step]], np.ones((len(points), 2))]
                )
                pairs.append(FramePair(points, ends[:, 0], ends[:, 1]))
                served[points] = True
        wanting &= ~served
    return pairs


def thinned(pairs: list[FramePair]) -> list[FramePair]:
    """Every other pair, unless that would leave a point in fewer than two of them."""
    if not pairs:
        return pairs
    everyone = np.unique(np.concatenate([pair.points for pair in pairs]))
    kept = np.concatenate([pair.points for pair in pairs[::2]])
    return (
        pairs[::2] if np.bincount(kept, minlength=everyone[-1] + 1)[everyone].min() > 1 else pairs
    )


def sampson_squares(pair: FramePair, models: Array) -> Array:
    """For each point and each row F of `models`: (x2' F x1)^2 / |its gradient in x1 and x2|^2."""
    before, after, products = (
        part.astype(models.dtype) for part in (pair.before, pair.after, pair.products)
    )
    f = models.T.reshape(3, 3, -1)
    slope = sum((before @ f[i]) ** 2 + (after @ f[:, i]) ** 2 for i in (0, 1))
    return (products @ models.T) ** 2 / (slope + 1e-20)


def homography_equations(before: Array, after: Array) -> Array:
    """(2, ..., 9): the two rows whose products with H's entries are 0 if H maps before to after."""
    zero = np.zeros_like(before)
    across, down = -after[..., :1] * before, -after[..., 1:2] * before
    return np.stack([np.block([before, zero, across]), np.block([zero, before, down])])
