"""The one model of expected error: what each filled value's surroundings say about it.

The squared error of a value is predicted from a few cues, as exp(weights . log cues). The weights
are fitted to the errors on the pixels that validation hid. Arrays are (n, bands, h, w).
"""

from collections.abc import Iterable
from typing import NamedTuple

import cv2
import numpy as np

from ssctv_cli.core.repair.inpaint import local_mean
from ssctv_cli.core.samples import depths
from ssctv_cli.core.types import Array

_BLUR = 1.5  # pixels
_NEARBY = 16  # seen pixels, over which a misfit is averaged
_COMPARED = 3  # donors that show a value, with which its fill is compared
_GUESSED = np.float32(0.02)  # what a donor counts for whose own value there was filled
_TINY = 1e-7  # a square below the rounding of 8 bits
# Where the fit starts, and what it leans on if validation has few pixels. In the order of `cues`.
WITH_DONORS = (0.25, 0.55, 0.15, 0.5)
ALONE = (0.65, 0.1, 0.3, 0.9)
_PRIOR = 200  # the ridge towards those, against one independent value
_CORRELATED = 20  # adjacent pixels that count as one such value
_BAND_PRIOR = 3  # the same for the assumption that all bands are alike
_FITTED = 20_000  # values; more only cost time
_POWER = 1.5  # of the Tweedie loss: 1 fits only the large errors well, and 2 the small ones


class Comparison:
    """How filled samples compare with their donors, which are added nearest first."""

    def __init__(self, residuals: Array) -> None:
        self.residuals = residuals  # the samples less their predictions, where they are seen
        self.squares, self.weights = np.zeros((2, *residuals.shape), np.float32)

    def add(self, differences: Array, holes: Array, where: tuple[slice, ...] = ()) -> None:
        """Count a donor for each value that the earlier ones have not shown often enough."""
        is_open = self.weights[..., *where] < _COMPARED
        weights = is_open * np.where(holes, _GUESSED, np.float32(1))
        self.squares[..., *where] += weights * differences**2
        self.weights[..., *where] += weights


class Errors(NamedTuple):
    """The hidden values of some samples."""

    squares: Array  # (m,) their errors
    cues: Array  # (cues, m)
    bands: Array  # (m,)

    @classmethod
    def at(cls, hidden: Array, errors: Array, cues: Array) -> "Errors":
        """Those that the mask `hidden` picks."""
        return cls(errors[hidden] ** 2, cues[:, hidden], np.nonzero(hidden)[-3])


def cues(filled: Array, holes: Array, comparison: Comparison | None = None) -> Array:
    """The logs of the cues, as (4, n, bands, h, w).

    They are the misfit on the seen pixels nearby, the donors' disagreement with the fill, the
    fill's own detail, and the depth in the hole. Without donors, detail stands for the first two.
    """
    residuals = filled - _blurred(filled)
    detail = disagreement = residuals**2
    if comparison:
        residuals = comparison.residuals
        disagreement = (comparison.squares + 1e-3 * filled.var()) / (comparison.weights + 1e-3)
    squares = np.where(holes, np.nan, residuals**2)
    seen, squares = (squares == squares).astype(np.float32), np.nan_to_num(squares)
    if filled[0, 0].size > 1:
        pairs = zip(_planes(squares / _NEARBY), _planes(seen / _NEARBY), strict=True)
        misfit = np.reshape([local_mean(*pair) for pair in pairs], filled.shape).clip(0)
        depth = np.reshape([depths(plane) for plane in _planes(holes)], filled.shape).clip(1)
    else:  # all of a vector's entries are near each other
        misfit = squares.sum(axis=1, keepdims=True) / seen.sum(axis=1, keepdims=True).clip(1)
        depth = np.ones_like(filled)
    found = np.broadcast_arrays(misfit, _blurred(disagreement), _blurred(detail), depth)
    return np.log(np.array(found, np.float32) + _TINY)


class ErrorModel(NamedTuple):
    """log variance = weights . cues + the band's level."""

    weights: Array
    levels: Array

    @classmethod
    def fit(
        cls,
        found: Iterable[Errors],
        prior: tuple[float, ...],
        bands: int,
        *,
        are_pixels: bool,
        are_frames: bool = False,
    ) -> "ErrorModel | None":
        """None if nothing was hidden.

        A clip's frames all hide nearly the same place, which tells the levels but not the weights.
        """
        if not (parts := [part for part in found if len(part.squares)]):
            return None
        squares, logs, band = (np.concatenate(each, axis=-1) for each in zip(*parts, strict=True))
        squares, worth = squares.astype(float) + 1e-16, 1 / _CORRELATED if are_pixels else 1
        step = len(squares) // _FITTED + 1
        weights = np.array(prior)
        if not are_frames:
            weights = _regress(squares[::step], logs[:, ::step].T, weights, worth * step)
        # The levels make the predicted errors add up to the real ones, which is what a PSNR needs.
        predicted = np.exp(weights @ logs)
        predicted *= (level := squares.sum() / predicted.sum())
        counts, real, expected = (np.bincount(band, a, bands) for a in (None, squares, predicted))
        trust = worth * counts / (worth * counts + _BAND_PRIOR)
        ratios = 1 + trust * (real / np.maximum(expected, 1e-300) - 1)
        return cls(weights.astype(np.float32), np.log(level * ratios).astype(np.float32))

    def variances(self, cues: Array) -> Array:
        """Each value's expected squared error, which is at most the whole range's."""
        logs = np.tensordot(self.weights, cues, 1) + self.levels[:, None, None]
        return np.exp(np.minimum(logs, 0))


def _regress(squares: Array, logs: Array, prior: Array, worth: float) -> Array:
    """Newton's method on the Tweedie loss with a log link, and a ridge towards `prior`."""
    design = np.column_stack([logs - logs.mean(axis=0), np.ones(len(logs))])
    start, ridge = np.append(prior, 0), np.append(np.full(len(prior), _PRIOR / worth), 1e-9)
    # Scaled so that the loss, which grows with the errors, weighs the same against the ridge.
    squares = squares / np.mean(np.sqrt(squares)) ** 2
    weights = np.append(prior, np.log(squares.sum() / np.exp(design @ start).sum()))
    for _ in range(12):
        means = np.exp((design @ weights).clip(-40, 40))
        real, predicted = squares * means ** (1 - _POWER), means ** (2 - _POWER)
        curvature = (_POWER - 1) * real + (2 - _POWER) * predicted
        gradient = (predicted - real) @ design + ridge * (weights - start)
        weights -= np.linalg.solve((design.T * curvature) @ design + np.diag(ridge), gradient)
    return weights[:-1]


def _planes(stack: Array) -> Array:
    return stack.reshape(-1, *stack.shape[-2:])


def _blurred(stack: Array) -> Array:
    if stack[0, 0].size == 1:
        return stack
    return np.reshape([cv2.GaussianBlur(p, (0, 0), _BLUR) for p in _planes(stack)], stack.shape)
