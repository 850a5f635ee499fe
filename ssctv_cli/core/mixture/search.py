"""Search for the mixture with the highest evidence, over its components and their dimensions.

EM finds a local optimum, so it starts again from its best partition, with components merged or
split (Ueda, Nakano, Ghahramani and Hinton 2000) or with a higher rank, until none of these helps.
"""

import numpy as np
from numpy.random import Generator

from ssctv_cli.core.graphs.links import components
from ssctv_cli.core.mixture.fitting import FIRST_NOISE, Fit, annealed, overlaps, pruned, started
from ssctv_cli.core.rows import unit_rows
from ssctv_cli.core.types import Array

FIRST_RANK, _MOST_RANK = 8, 32  # a round's time grows with the square of the rank
_WORTHWHILE = 0.5  # the gain in the bound, for each sample, that counts as an improvement
_GOOD, _PATIENCE = 0.06, 4  # above this noise, so many rounds of attempts may fail in a row
# Entries x components x rank^2 over all attempts, which take about a second. Most data is no
# union, and would improve a little at every attempt.
_BUDGET = 3.5e7
_LOW_NOISE = 0.02  # for a restart: subspaces that fill most of the space merge at the usual one
_SMALL = 0.02  # of the budget; below it, attempts cost next to nothing
_HELD_COST = 0.35  # of an attempt without annealing
_PROGRESS = 0.6  # an attempt that leaves this share of the noise renews the budget
_DISCOUNT = 0.2  # more lets small components fit a few samples each
_TWINS = 0.7  # of the largest overlap between two components; such pairs are merged
_APART = 0.1  # an overlap below which they never are
_SPLIT = 1 / 3  # of the components, at a time


def best_fit(rows: Array, labels: Array, pieces: Array, count: int | None) -> Fit:
    """The best mixture, with `count` components if that is given.

    It starts from the rough partition `labels`, and from the finer one `pieces`.
    """
    search, rng = _Search(rows, labels, count), np.random.default_rng(0)
    if not search.is_exact:
        first, fine = search.best, search.attempt(pieces, FIRST_RANK, anneal=False)
        for fit in sorted((fine, first), key=lambda each: len(each.mixture.costs)):
            search.widen(fit)
    if not (search.is_exact or count):
        search.widen(search.attempt(np.zeros_like(labels), FIRST_RANK, anneal=False))
    failures = 0
    while failures < search.patience and search.has_budget:
        best = search.best
        goal = _merit(best) + _WORTHWHILE * len(rows)
        rank = max(FIRST_RANK, best.mixture.dimensions.max() + 1)
        if not count and (merged := _merged(rows, best, _TWINS ** (failures + 1))) is not None:
            search.attempt(merged, rank, anneal=True)
        if _merit(search.best) < goal:
            fresh, noise = _restart(rows, best, labels, failures, rng)
            search.attempt(fresh, rank, anneal=True, noise=noise)
        failures = failures + 1 if _merit(search.best) < goal else 0
    return search.best


class _Search:
    """The best fit so far, and the work done since the last clear progress."""

    def __init__(self, rows: Array, labels: Array, count: int | None) -> None:
        self.rows, self.count, self.work = rows, count, 0.0
        self.best = self._fit(labels, FIRST_RANK, anneal=True)

    @property
    def has_budget(self) -> bool:
        """The more is missing, the harder the search, and the more it may take."""
        return bool(self.work * np.mean(self.rows == self.rows) < _BUDGET)

    @property
    def patience(self) -> int:
        """How many rounds of attempts may fail in a row."""
        if self.is_exact:  # but the widest component may be the sum of two
            return 2 if np.ptp(self.best.mixture.dimensions) else 1
        if self.work < _SMALL * _BUDGET:
            return 3 * _PATIENCE
        return 1 if self.best.mixture.noise.mean() < _GOOD else _PATIENCE

    @property
    def is_exact(self) -> bool:
        return self.best.mixture.is_exact

    def attempt(self, labels: Array, rank: int, *, anneal: bool, noise: float = FIRST_NOISE) -> Fit:
        """Fit afresh, and keep the result if it is the best. Sound labels need no annealing."""
        fit = self._fit(labels, rank, anneal=anneal, noise=noise)
        if _merit(fit) > _merit(self.best):
            if fit.mixture.noise.mean() < _PROGRESS * self.best.mixture.noise.mean():
                self.work = 0
            self.best = fit
        return fit

    def widen(self, fit: Fit) -> None:
        """Double the rank of `fit` while a component uses all of it."""
        rank = FIRST_RANK
        while fit.mixture.dimensions.max() == rank < _MOST_RANK and self.has_budget:
            if self.is_exact:
                return
            rank = min(2 * rank, _MOST_RANK)
            fit = self.attempt(fit.labels, rank, anneal=False)

    def _fit(self, labels: Array, rank: int, *, anneal: bool, noise: float = FIRST_NOISE) -> Fit:
        rows, mixture = self.rows, started(self.rows, labels, rank, noise, offsets=not anneal)
        work = np.count_nonzero(rows == rows) * mixture.squares[:, 0].size
        self.work += work if anneal else _HELD_COST * work
        if anneal:
            return pruned(rows, annealed(rows, mixture), self.count)
        return pruned(rows, mixture, self.count, held=labels)


def _merit(fit: Fit) -> float:
    """The bound, but exact loadings cost less.

    Two subspaces that share most directions take about as much to describe as their sum does.
    """
    return fit.bound + (_DISCOUNT * fit.mixture.costs.sum() if fit.mixture.is_exact else 0)


def _restart(
    rows: Array, best: Fit, first: Array, failures: int, rng: Generator
) -> tuple[Array, float]:
    """The labels and the noise to start from. Each failure brings the next kind of start."""
    match failures % 4:
        case 0:
            return _split(rows, best, rng), FIRST_NOISE
        case 1:
            return rng.permutation(first), _LOW_NOISE
        case 2:  # the first labels again, with a spare component
            spare = first.max() + 1
            return np.where(rng.random(len(first)) < 1 / (spare + 1), spare, first), FIRST_NOISE
        case _:
            return _split(rows, best, rng), _LOW_NOISE


def _merged(rows: Array, fit: Fit, share: float) -> Array | None:
    """The labels with the most similar components joined, and small ones joined to their nearest.

    None if that changes nothing.
    """
    similar = overlaps(rows, fit.mixture)
    np.fill_diagonal(similar, 0)
    sizes = np.bincount(fit.labels, minlength=len(similar))
    is_small = sizes < sizes.max() / 3
    joined = similar > max(share * similar.max(), _APART)
    joined[is_small, np.argmax(similar * ~is_small, axis=1)[is_small]] = True
    return components(joined)[1][fit.labels] if joined.any() else None


def _split(rows: Array, fit: Fit, rng: Generator) -> Array:
    """The labels with the largest components halved, by closeness to a random member."""
    labels, dimensions = fit.labels, fit.mixture.dimensions
    points = unit_rows(fit.mixture.predict(rows)[0])
    sizes, halves = np.bincount(labels, minlength=len(dimensions)), 2 * labels
    largest = np.argsort(-sizes * (dimensions + 1))
    for k in largest[: int(np.ceil(_SPLIT * np.count_nonzero(sizes)))]:
        closeness = np.abs(points[labels == k] @ rng.choice(points[labels == k]))
        halves[labels == k] += closeness > closeness.mean()
    return halves
