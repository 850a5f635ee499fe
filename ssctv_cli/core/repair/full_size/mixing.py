"""Let validation choose how images are repaired.

A candidate fills an image x with a prediction p, plus the misfit x - p on the seen pixels, spread
into the holes: p + S(x - p). With p = 0 that is inpainting. A mix is a weighted mean of
candidates, chosen by how well it restores pixels that were hidden for the purpose.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple, TypeAlias

import cv2
import numpy as np

from ssctv_cli.core.repair.inpaint import blend, spline
from ssctv_cli.core.types import Array

_TENSION = 0.2  # more overshoots less in large holes, and blurs small ones
_RIM = 9  # the side of a square that reaches past all pixels that a spline depends on
_LEAST_AREA = 15_000  # pixels that cost as much time as one more call of `spline`
_COMPONENTS = 8
_PARTS = 6  # a mix's weights are multiples of one over this
_WORTH_A_PART = 0.015  # a new candidate costs time, so it must lower the error by this share


class Candidate(NamedTuple):
    """The names of a prediction and of one of `SPREADS`."""

    prediction: str
    spread: str


Mix: TypeAlias = dict[Candidate, float]

# Each takes a plane of misfits with NaN in the holes, and the screen of `spline`.
SPREADS: dict[str, Callable[[Array, float], Array]] = {
    "none": lambda misfit, _: np.nan_to_num(misfit),
    "near": lambda misfit, _: blend(misfit, np.zeros_like(misfit), misfit.shape, 12),
    "tension": lambda misfit, screen: _spline(misfit, _TENSION, _TENSION * screen, steps=12),
    "biharmonic": lambda misfit, screen: _spline(misfit, 0, screen**2, steps=30),
}


def _spline(plane: Array, tension: float, screen: float, steps: int) -> Array:
    """A spline depends only on the rim of its hole, so a few small holes are solved apart."""
    near = cv2.dilate(np.isnan(plane).view(np.uint8), np.ones((_RIM, _RIM), np.uint8))
    count, labels, stats, _ = cv2.connectedComponentsWithStats(near)
    if count * _LEAST_AREA + (stats[1:, 2] * stats[1:, 3]).sum() > plane.size:
        return spline(plane, tension, screen, steps)
    filled = plane.copy()
    for label, (x, y, width, height, _) in enumerate(stats[1:], 1):
        box = np.s_[y : y + height, x : x + width]
        part = spline(np.ascontiguousarray(plane[box]), tension, screen, steps)
        np.copyto(filled[box], part, where=labels[box] == label)
    return filled


def _spread(misfits: Array, spread: str, screen: float) -> Array:
    """Of many bands with the same holes, only the main components are spread; the rest is noise."""
    holes = np.isnan(misfits)
    if len(misfits) <= _COMPONENTS or (holes != holes[0]).any():
        return np.array([SPREADS[spread](plane, screen) for plane in misfits])
    seen = misfits[:, ~holes[0]]
    axes = np.linalg.eigh(seen @ seen.T)[1][:, -_COMPONENTS:]
    return np.tensordot(axes, _spread(np.tensordot(axes.T, misfits, 1), spread, screen), 1)


@dataclass
class Target:
    """An image, or a part of one, with the ways to predict it. Each is computed once, if at all."""

    planes: Array  # (bands, h, w), NaN in the holes
    predictors: dict[str, Callable[[], Array]]
    screen: float = 0  # one over the square of the distance within which a spread misfit fades
    predict: Callable[[str], Array] = field(init=False)

    def __post_init__(self) -> None:
        predictors = self.predictors
        self.predict = cache(lambda name: predictors[name]())

    def prediction(self, mix: Mix) -> Array:
        """The weighted mean of the mix's predictions."""
        parts = [self.predict(c.prediction) * np.float32(weight) for c, weight in mix.items()]
        return sum(parts[1:], parts[0]) / np.float32(sum(mix.values()))

    def fill(self, mix: Mix) -> Array:
        """The planes with their holes filled. Spreading is linear, so each kind is done once."""
        filled = self.prediction(mix)
        for spread in sorted({candidate.spread for candidate in mix} - {"none"}):
            part = {c: weight for c, weight in mix.items() if c.spread == spread}
            misfits = self.planes - self.prediction(part)
            filled += sum(part.values()) * _spread(misfits, spread, self.screen)
        return np.where(np.isnan(self.planes), filled.clip(0, 1), self.planes)

    def errors(self, candidates: Sequence[Candidate], truth: Array) -> Array:
        """(candidates, values): the errors where `truth` is known and the planes are not."""
        hidden = np.isnan(self.planes) & ~np.isnan(truth)
        return np.array([self.fill({c: 1})[hidden] for c in candidates]) - truth[hidden]


def choose(candidates: Sequence[Candidate], errors: Iterable[Array]) -> Mix:
    """The mix with a small sum of squared errors, given the candidates' `errors` on some images.

    Parts are added greedily, so few candidates get any. Ties go to the earlier candidate.
    """
    products = np.zeros((len(candidates), len(candidates)))
    for each in errors:
        own = each.astype(float) @ each.T
        # As in a mean of the images' RMSE, or one hopeless image would choose for all.
        products += own / np.sqrt(np.diag(own).min() / max(each.shape[1], 1) + 1e-12)
    parts = np.zeros(len(candidates))
    for _ in range(_PARTS):
        trials = parts + np.eye(len(candidates))
        costs = np.einsum("ij,jk,ik->i", trials, products, trials)
        parts = trials[np.argmin(costs * (1 + _WORTH_A_PART * (parts == 0)))]
    return {c: part / _PARTS for c, part in zip(candidates, parts, strict=True) if part}
