"""Three ways to say what a pixel should show: from similar images, the scene, or its neighbours.

Each takes tones (n, bands, h, w) twice: `trusted` has NaN where they are missing or doubted, and
`filled` has the latest prediction there.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ssctv_cli.core.graphs.neighbours import nearest
from ssctv_cli.core.lengths import norms, unit_rows
from ssctv_cli.core.solvers.ridge import NO_PLANE, combine, local_ridge
from ssctv_cli.core.types import Array

_DONORS = 24
_VALUES_A_DONOR = 4  # with more donors than that allows, a short vector's damage is fitted too
_WITNESSES = 6  # the closest donors, whose disagreement is the spread
_STILL = 0.12  # a fixed camera's frames stray from their median by less of its contrast than this
SCENE_FRAMES = 41


class Prediction(NamedTuple):
    """The expected tones, and by how much their sources disagree."""

    expected: Array
    spread: Array


Predictor = Callable[[Array, Array], Prediction]


@dataclass(frozen=True)
class Similar:
    """Ridge regression of each sample's trusted entries on the samples most like it."""

    known: Array | None = None  # sound tones to draw on, in place of the other samples
    zero: float = 0  # the tone of the value 0, through which the subspaces pass

    def __call__(self, trusted: Array, filled: Array) -> Prediction:
        """Predict each sample with no help from itself."""
        targets = self._rows(trusted)
        guides = unit_rows(self._rows(filled))
        atoms = guides if self.known is None else unit_rows(self._rows(self.known))
        count = min(_DONORS, max(targets.shape[1] // _VALUES_A_DONOR, 1))
        columns, cosines = nearest(
            targets, guides, atoms, count, same=self.known is None, mirrored=self.zero > 0
        )
        penalties = 2 * np.maximum(1 - cosines, 0) ** 1.5 + 1e-4
        (weights,) = local_ridge(targets, atoms, columns, penalties[None], NO_PLANE)
        expected = combine(atoms, columns, weights, NO_PLANE)

        spread, lengths, witnesses = (
            np.zeros_like(expected),
            norms(expected),
            columns.T[:_WITNESSES],
        )
        for witness in witnesses:
            shown = atoms[witness]
            shown *= np.copysign(lengths, np.einsum("ij,ij->i", shown, expected)[:, None])
            shown -= expected
            spread += np.abs(shown, out=shown)
        expected = (expected + self.zero).clip(0, 1)
        return Prediction(
            expected.reshape(filled.shape), spread.reshape(filled.shape) / len(witnesses)
        )

    def _rows(self, tones: Array) -> Array:
        rows = tones.reshape(len(tones), -1)
        return rows - np.float32(self.zero) if self.zero else rows


class Scene:
    """The median of a fixed camera's frames, at each frame's own exposure.

    Similar frames would not do: they are close in time, and show the same passers-by.
    """

    def __init__(self, tones: Array) -> None:
        frames = tones[evenly(len(tones), SCENE_FRAMES)]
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


def adjacent(trusted: Array, filled: Array) -> Prediction:
    """The median of the four adjacent pixels. The spread is that of all eight around it."""
    height, width = filled.shape[2:]
    padded = np.pad(filled, [(0, 0), (0, 0), (1, 1), (1, 1)], "reflect")
    a, b, c, d, *corners = (
        padded[..., y : y + height, x : x + width]
        for y, x in [(0, 1), (2, 1), (1, 0), (1, 2), (0, 0), (0, 2), (2, 0), (2, 2)]
    )
    expected = np.maximum(np.minimum(a, b), np.minimum(c, d))
    expected += np.minimum(np.maximum(a, b), np.maximum(c, d))
    expected /= 2
    spread = np.zeros_like(expected)
    for around in (a, b, c, d, *corners):
        spread += np.abs(around - expected)
    return Prediction(expected, spread / 8)


def slopes(planes: Array) -> Array:
    """Each pixel's summed absolute differences from the four adjacent ones."""
    total = np.zeros_like(planes)
    for first, second in (np.s_[..., 1:, :], np.s_[..., :-1, :]), (np.s_[..., 1:], np.s_[..., :-1]):
        step = np.abs(planes[first] - planes[second])
        total[first] += step
        total[second] += step
    return total


def seen_median(stack: Array) -> Array:
    """The median along the first axis, without the NaN; NaN where all are. Beats np.nanmedian."""
    middle = np.count_nonzero(stack == stack, axis=0, keepdims=True) // 2
    return np.take_along_axis(np.sort(stack, axis=0), middle, axis=0)[0]


def evenly(count: int, most: int) -> Array:
    """At most `most` indices below `count`, evenly spaced."""
    return np.linspace(0, count - 1, min(count, most)).astype(np.intp)
