"""Predict an image from the others by their times alone: a Gaussian process over the dates.

All pixels share one kernel, exp(-lag / memory) plus a yearly term. Each date has its own noise,
so that haze, snow or a large filled share misleads no other. Both are fitted to the errors of
leaving each date out, which need only the dates' Gram matrix.
"""

from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np

from ssctv_cli.core.repair.pyramid import working_samples
from ssctv_cli.core.rows import evenly
from ssctv_cli.core.samples import SampleSet
from ssctv_cli.core.types import Array
from ssctv_cli.core.units import Units

_YEAR = 365.25
_STRETCH = 600  # dates that are modelled together; the time grows with the cube of this
_ORDER_HELPS = 0.8  # of the mean's error, which the order must beat to be believed
_MEMORIES = (1, 3, 10, 30, 100)  # in median steps between dates
_YEARLY = (0, 0.3, 1, 3, 10)  # weights of the yearly term
_SEASONS = (0.3, 0.6, 1.2)  # its widths, in radians of the year
_NOISES = (0.003, 0.03, 0.1, 0.3, 1)
_LEVEL = 10  # the variance of a pixel's mean, which is thus left to the data
_REWEIGHTINGS = 4  # of the dates' noises; more fit them to chance
_SAME_SCENE = 0.3  # the correlation of successive dates; that of unrelated photos is about 0.1
_PAIRS = 64  # on which it is measured


class Kernel(NamedTuple):
    """The covariance of a pixel's values on two dates."""

    memory: float
    yearly: float
    season: float
    noise: float

    def __call__(self, first: Array, second: Array) -> Array:
        """Without the noise."""
        lags = np.abs(np.subtract.outer(first, second))
        seasonal = np.exp(-2 * (np.sin(np.pi * lags / _YEAR) / self.season) ** 2)
        return np.exp(-lags / self.memory) + self.yearly * seasonal


class Stretch:
    """The process, fitted to the samples `known` of `filled`. `lost` is the share that each lacks.

    Without `times`, the order of the samples stands in for them.
    """

    def __init__(self, filled: Array, known: Array, lost: Array, times: Array | None) -> None:
        self.known, self.lost = known, lost[known]
        self.times = np.arange(len(filled), dtype=float) if times is None else times
        dates, centred = self.times[known], filled[known].reshape(len(known), -1)
        centred -= centred.mean(axis=0)
        self._gram, self._factors = (centred @ centred.T).astype(float), np.ones(len(known))
        step = float(np.median(np.diff(np.unique(dates)))) if np.ptp(dates) else 1.0
        has_years = times is not None and np.ptp(dates) > _YEAR
        self._grids = (
            np.multiply(_MEMORIES, step),
            _YEARLY if has_years else (0,),
            _SEASONS,
            _NOISES,
        )

        self.kernel = self._best(Kernel(10 * step, 0, _SEASONS[1], 0.1))
        mean_errors = np.diag(self._gram) * (len(known) / max(len(known) - 1, 1)) ** 2
        share = (self._loss(self._left_out(self.kernel)[1]) / self._loss(mean_errors)) ** 2
        self.helps = len(known) > 2 and share < (_ORDER_HELPS if times is None else 1)
        for _ in range(_REWEIGHTINGS):
            precision, errors = self._left_out(self.kernel)
            surprises = errors * np.diag(precision)
            self._factors *= (1 + surprises / np.median(surprises)) / 2
        self.kernel = self._best(self.kernel)
        self.precision = self._left_out(self.kernel)[0]

    def weights(self, index: int) -> Array:
        """Of the `known` samples in the prediction of any other. They add up to 1."""
        is_other = self.known != index
        if is_other.all():
            weights = self._links(index) @ self.precision
        else:
            row = self.precision[~is_other][0]
            weights = -row / row[~is_other] * is_other
        return weights + (1 - weights.sum()) * is_other / is_other.sum()

    def nearness(self, index: int) -> Array:
        """The correlation that time gives a sample with each of the `known` ones."""
        return (self._links(index) - _LEVEL) / (1 + self.kernel.yearly)

    def variances(self, filled: Array, holes: Array, blanks: Array) -> Array:
        """Each value's error when dates are left out, scaled to the gap around each blank."""
        weights = self.precision / np.diag(self.precision)[:, None]
        centred = filled[self.known] - filled[self.known].mean(axis=0)
        errors = np.tensordot(weights.astype(np.float32), centred, 1)
        # What is left of a cloudy date is often haze, which a blank need not foresee.
        squares = _mean_square(errors, holes[self.known], (1 - self.lost) ** 3)
        noises = self._noises(self.kernel)
        usual = np.average(1 / np.diag(self.precision) - noises, weights=1 - self.lost)
        links = np.array([self._links(index) for index in blanks])
        own = 1 + self.kernel.yearly + _LEVEL - np.vecdot(links @ self.precision, links)
        noise = np.average(noises, weights=(1 - self.lost) / noises)
        return np.multiply.outer(((own + noise) / (usual + noise)).astype(np.float32), squares)

    def _links(self, index: int) -> Array:
        return self.kernel(self.times[index], self.times[self.known]) + _LEVEL

    def _noises(self, kernel: Kernel) -> Array:
        return (kernel.noise + _LEVEL * self.lost**4) * self._factors

    def _left_out(self, kernel: Kernel) -> tuple[Array, Array]:
        """The inverse covariance of the dates, and each one's squared error without itself."""
        dates = self.times[self.known]
        precision = np.linalg.inv(kernel(dates, dates) + _LEVEL + np.diag(self._noises(kernel)))
        errors = np.vecdot(precision @ self._gram, precision) / np.diag(precision) ** 2
        return precision, errors.clip(1e-30)

    def _loss(self, errors: Array) -> float:
        return float((1 - self.lost) ** 2 @ np.sqrt(errors + 1e-30))

    def _best(self, kernel: Kernel) -> Kernel:
        """By coordinate descent."""
        loss = cache(lambda kernel: self._loss(self._left_out(kernel)[1]))
        for _, (name, grid) in product(range(2), zip(Kernel._fields, self._grids, strict=True)):
            if name != "season" or kernel.yearly:
                kernel = min((kernel._replace(**{name: value}) for value in grid), key=loss)
        return kernel


def fit_stretches(filled: Array, holes: Array, times: Array | None) -> list[Stretch]:
    """For each sample, the process of the dates around it. Arrays have a sample in each row."""
    ever = ~holes.all(axis=0)  # land is no loss
    lost = np.array([np.count_nonzero(each & ever) for each in holes]) / ever.sum()
    dates, known = np.arange(len(filled)) if times is None else times, np.flatnonzero(lost < 1)
    parts = np.array_split(known[dates[known].argsort(kind="stable")], -(-len(known) // _STRETCH))
    stretches = [Stretch(filled, part, lost, times) for part in parts]
    return [stretches[k] for k in np.searchsorted([dates[part[0]] for part in parts[1:]], dates)]


def fill_blanks(filled: Array, holes: Array, times: Array | None) -> tuple[Array, Array]:
    """In place: predict the samples that show nothing.

    Returns their values' variances, and for each sample whether it became the mere mean.
    """
    blank = holes.reshape(len(holes), -1).min(axis=1)
    variances, averaged = np.empty((blank.sum(), *filled.shape[1:]), np.float32), blank.copy()
    if not blank.any():
        return variances, averaged
    known, blanks = np.flatnonzero(~blank), np.flatnonzero(blank)
    filled[blank] = mean = filled[known].mean(axis=0)
    spread = _mean_square(filled[known] - mean, holes[known], np.ones(len(known)))
    variances[:] = spread if len(known) > 1 else np.nan
    owners = np.array(fit_stretches(filled, holes, times))[blanks]
    for stretch in dict.fromkeys(owners):
        if stretch.helps:
            wanted = blanks[owners == stretch]
            weights = np.array([stretch.weights(index) for index in wanted], np.float32)
            filled[wanted] = np.tensordot(weights, filled[stretch.known], 1)
            variances[owners == stretch] = stretch.variances(filled, holes, wanted)
            averaged[wanted] = False
    return variances, averaged


def series_dates(given: SampleSet) -> Array | None:
    """The times, if each image resembles the next. Dated photos of different things do not."""
    samples, times = given.samples, given.times
    if times is None or samples.ndim == 2:
        return None
    shown = np.array([np.count_nonzero(image == image) for image in samples])
    order = [i for i in times.argsort(kind="stable") if shown[i] >= np.median(shown[shown > 0])]
    correlations = []
    for place in evenly(len(order) - 1, _PAIRS):
        pair = working_samples(samples[order[place : place + 2]])
        pair = Units.of_each(pair).planes(pair)
        if (both := ~np.isnan(pair).any(axis=(0, 1))).any():
            first, second = pair[..., both] - pair[..., both].mean(axis=2, keepdims=True)
            lengths = np.linalg.norm(first) * np.linalg.norm(second)
            correlations.append(np.vdot(first, second) / (lengths or 1))
    return times if correlations and np.median(correlations) > _SAME_SCENE else None


def _mean_square(errors: Array, holes: Array, weights: Array) -> Array:
    """Each value's, over the samples that show it and one more that has the overall mean."""
    weights = (weights / weights.max()).astype(np.float32)
    sums, counts = (np.tensordot(weights, a, 1) for a in (np.where(holes, 0, errors**2), ~holes))
    return (sums + sums.sum() / counts.sum()) / (counts + 1)
