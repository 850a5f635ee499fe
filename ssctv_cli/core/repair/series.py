"""Predict an image from the others by their times alone: a Gaussian process over the dates.

All pixels share one kernel, exp(-lag / memory) plus a yearly term, and a date's noise grows with
the share of it that was filled. The kernel is chosen by the error of leaving each date out, which
needs only the dates' Gram matrix. Without times, the order of the samples stands in for them.
"""

from itertools import product
from typing import NamedTuple

import numpy as np

from ssctv_cli.core.types import Array

_YEAR = 365.25
_STRETCH = 600  # dates that are modelled together; the time grows with the cube of this
_ORDER_HELPS = 0.8  # of the mean's error, which the order must beat to be believed
_MEMORIES = (1, 3, 10, 30, 100)  # in median steps between dates
_YEARLY = (0, 0.3, 1, 3)  # weights of the yearly term
_SEASONS = (0.3, 0.6, 1.2)  # its widths, in radians of the year
_NOISES = (0.003, 0.03, 0.1, 0.3, 1)


class Kernel(NamedTuple):
    """The covariance of a pixel's values on two dates."""

    memory: float
    yearly: float
    season: float
    noise: float

    def __call__(self, first: Array, second: Array) -> Array:
        """Without the noise. The constant leaves the mean to be estimated."""
        lags = np.abs(first[:, None] - second)
        seasonal = np.exp(-2 * (np.sin(np.pi * lags / _YEAR) / self.season) ** 2)
        return np.exp(-lags / self.memory) + self.yearly * seasonal + 10

    def precision(self, times: Array, lost: Array) -> Array:
        """The inverse covariance of dates of which the shares `lost` were filled."""
        noises = self.noise + lost**4
        return np.linalg.inv(self(times, times) + np.diag(noises))


def fill_blanks(filled: Array, holes: Array, times: Array | None) -> tuple[Array, Array]:
    """In place: predict the samples that show nothing. Arrays have a sample in each row.

    Returns their values' variances, and for each sample whether it became the mere mean.
    """
    count = len(filled)
    lost = holes.reshape(count, -1).mean(axis=1)
    blank = lost == 1
    variances, averaged = np.empty((blank.sum(), *filled.shape[1:]), np.float32), blank.copy()
    if not blank.any():
        return variances, averaged
    known = np.flatnonzero(~blank)
    filled[blank] = mean = filled[known].mean(axis=0)
    variances[:] = _mean_square(filled[known] - mean, holes[known]) if len(known) > 1 else np.nan
    dates = np.arange(count, dtype=float) if times is None else times
    known = known[np.argsort(dates[known], kind="stable")]
    stretches = np.array_split(known, -(-len(known) // _STRETCH))
    owners = np.searchsorted([dates[each[0]] for each in stretches[1:]], dates[blank])
    for owner in np.unique(owners) if len(known) > 2 else ():
        near, wanted = stretches[owner], np.flatnonzero(blank)[owners == owner]
        centred = filled[near].reshape(len(near), -1) - mean.ravel()
        kernel, share = choose_kernel(centred, dates[near], lost[near], times is not None)
        if share < (_ORDER_HELPS if times is None else 1):
            precision, links = (
                kernel.precision(dates[near], lost[near]),
                kernel(dates[wanted], dates[near]),
            )
            weights = links @ precision
            filled[wanted] = mean + (weights.astype(np.float32) @ centred).reshape(-1, *mean.shape)
            # Each pixel's error when dates are left out, scaled to the gap around each blank.
            left_out = (precision / np.diag(precision)[:, None]).astype(np.float32) @ centred
            squares = _mean_square(left_out.reshape(-1, *mean.shape), holes[near])
            usual = np.average(1 / np.diag(precision) - lost[near] ** 4, weights=1 - lost[near])
            own = kernel(dates[:1], dates[:1]).item() + kernel.noise - np.vecdot(weights, links)
            variances[owners == owner] = np.multiply.outer(own / usual, squares)
            averaged[wanted] = False
    return variances, averaged


def choose_kernel(
    centred: Array, times: Array, lost: Array, are_dates: bool
) -> tuple[Kernel, float]:
    """The kernel with the least leave-one-out error, and that error over the mean's."""
    gram, weights = (centred @ centred.T).astype(float), (1 - lost) ** 2
    step = float(np.median(np.diff(np.unique(times)))) if np.ptp(times) else 1.0
    has_years = are_dates and np.ptp(times) > _YEAR
    grids = (np.multiply(_MEMORIES, step), _YEARLY if has_years else (0,), _SEASONS, _NOISES)
    errors: dict[Kernel, float] = {}

    def error(kernel: Kernel) -> float:
        if kernel not in errors:
            precision = kernel.precision(times, lost)
            errors[kernel] = weights @ (
                np.vecdot(precision @ gram, precision) / np.diag(precision) ** 2
            )
        return errors[kernel]

    best = Kernel(10 * step, 0, _SEASONS[1], 0.1)
    for _, (name, grid) in product(range(2), zip(Kernel._fields, grids, strict=True)):
        if name != "season" or best.yearly:
            best = min((best._replace(**{name: value}) for value in grid), key=error)
    of_mean = weights @ np.diag(gram) * (len(times) / (len(times) - 1)) ** 2
    return best, error(best) / (of_mean + 1e-30)


def _mean_square(errors: Array, holes: Array) -> Array:
    """Each value's, over the samples that show it and one more that has the overall mean."""
    squares = np.where(holes, 0, errors**2)
    return (squares.sum(axis=0) + squares.sum() / (~holes).sum()) / ((~holes).sum(axis=0) + 1)
