"""From a rough partition to a fitted mixture: anneal it, and then prune it."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ssctv_cli.core.mixture.model import Mixture, Posterior
from ssctv_cli.core.rows import unit_rows
from ssctv_cli.core.types import Array

# Noise levels are variances, as shares of the data's.
FIRST_NOISE = 0.25  # more merges the components, and less keeps the first errors
_ANNEALED = 1e-3  # at this noise, the samples have found their components
_COOLING = 0.6  # the noise falls to no less than this share of itself in a round
_WARM_UP = 3  # rounds in which every sample stays in its first component
_REFRESH = 5  # every so many rounds, a sample is compared with the unlikely components too
_UNLIKELY = 6  # the tempered log odds against such a component

_ANNEALING = 50  # rounds at most, over the share of the entries that is seen
_STILL = 0.01  # it ends sooner if fewer of the samples change their component in ten rounds
_CERTAINTY = 0.65  # the mean of each sample's largest responsibility, while annealing
_SHARPNESS = (0.15, 1.0)  # the range of the power that keeps it there
_NOISE_MARGIN = 1.5  # over the fitted noise, which is too low while spare directions overfit
_WIDE_PRIOR, _NO_OFFSET = 0.2, 1e-4  # variances of a loading, before any is pruned

_PRUNING = 16  # times `_REFRESH` rounds, at most
_RAMP = 8  # rounds over which the loadings become uncertain; at once, that prunes too much
_SETTLED = 0.05  # the gain in the bound, for each sample, at which pruning ends
_LEAST_GAIN = 10  # in the bound, by a component; chance gives an idle one a little
_SURVIVORS = 0.7  # the least share of the components that one step of pruning leaves


class Fit(NamedTuple):
    """A mixture, what it makes of its samples, and the bound on their log evidence."""

    mixture: Mixture
    posterior: Posterior
    bound: float

    @property
    def labels(self) -> Array:
        """Each sample's likeliest component."""
        return self.posterior.shares.argmax(axis=1)


def started(rows: Array, labels: Array, rank: int, noise: float, *, offsets: bool) -> Mixture:
    """A component for each label, roughly fitted to its samples as if they had this `noise`."""
    members, rank = labels[:, None] == np.unique(labels), min(rank, rows.shape[1] - 1)
    mixture = Mixture.random(members.shape[1], rows.shape[1], rank, noise)
    for _ in range(_WARM_UP):
        mixture = _loosened(mixture, noise, offsets)
        mixture = mixture.updated(rows, mixture.infer(rows, members), doubt=0)
    return _loosened(mixture, noise, offsets)


def annealed(rows: Array, mixture: Mixture) -> Mixture:
    """EM with soft responsibilities, so that samples can leave a component that has fitted them.

    Weights stay equal and offsets zero, since both would let the first errors confirm themselves.
    """
    sharpness, allowed, labels = 0.4, None, np.zeros(len(rows), int)
    for turn in range(1, int(_ANNEALING / np.mean(rows == rows)) + 1):
        found, noise = mixture.infer(rows, allowed, sharpness), mixture.noise[0]
        mixture = mixture.updated(rows, found, doubt=0)
        noise = np.clip(_NOISE_MARGIN * mixture.noise.mean(), _COOLING * noise, noise)
        mixture = _loosened(mixture, noise, offsets=False)
        if noise < _ANNEALED:
            break
        if turn % (2 * _REFRESH) == 1:
            before, labels = labels, found.shares.argmax(axis=1)
            if turn > 1 and np.mean(before != labels) < _STILL:
                break
        certainty = found.shares.max(axis=1).mean()
        sharpness = float(np.clip(sharpness * np.exp(_CERTAINTY - certainty), *_SHARPNESS))
        allowed = _likely(found.scores, sharpness) if turn % _REFRESH else None
    return mixture


def pruned(rows: Array, mixture: Mixture, count: int | None, held: Array | None = None) -> Fit:
    """Variational EM, which drops the directions and the components that do not pay their cost.

    With a `count`, that many components are left. Samples stay with the labels `held` at first.
    """
    members = None if held is None else held[:, None] == np.unique(held)
    mixture = replace(mixture, priors=np.maximum(mixture.priors, _WIDE_PRIOR))
    fit = refined(rows, mixture, _RAMP, members, ramp=_RAMP)
    is_settled = False
    for step in range(_PRUNING):
        mixture, before = fit.mixture, fit.bound
        kept = _worth_keeping(fit, count, force=is_settled or step >= _PRUNING - 3)
        if is_settled and kept.all():
            break
        mixture = mixture.only(kept, max(mixture.dimensions[kept].max(), 1))
        fit = refined(rows, mixture, _REFRESH, _likely(fit.posterior.scores[:, kept]))
        is_settled = bool(kept.all()) and fit.bound - before < _SETTLED * len(rows)
    return fit


def refined(
    rows: Array, mixture: Mixture, rounds: int, allowed: Array | None = None, ramp: int = 1
) -> Fit:
    """Variational EM over the `allowed` pairs, or the likely ones. The last E-step has all.

    The loadings take `ramp` rounds to become as uncertain as they are.
    """
    found = mixture.infer(rows, allowed)
    for turn in range(1, rounds + 1):
        least = _COOLING * mixture.noise.mean()
        mixture = mixture.updated(rows, found, doubt=min(turn / ramp, 1))
        mixture = replace(mixture, noise=mixture.noise * max(least / mixture.noise.mean(), 1))
        pairs = _likely(found.scores) if allowed is None else allowed
        found = mixture.infer(rows, pairs if turn < rounds else None)
    return Fit(mixture, found, mixture.bound(rows, found))


def overlaps(rows: Array, mixture: Mixture) -> Array:
    """The cosines between the components' responsibilities, if the samples were noisy."""
    shares = _loosened(mixture, FIRST_NOISE, offsets=True).infer(rows, None, 0.4).shares
    return unit_rows(shares.T) @ unit_rows(shares.T).T


def _worth_keeping(fit: Fit, count: int | None, *, force: bool) -> Array:
    """Drop components one by one, while the others explain their samples for less.

    With `force`, go on until `count` are left.
    """
    costs = fit.mixture.costs
    kept = np.ones(len(costs), bool)
    while kept.sum() > max(count or 1, 0 if force else _SURVIVORS * len(kept)):
        scores = np.where(kept, fit.posterior.scores, -np.inf)
        second, best = np.partition(scores, -2, axis=1)[:, -2:].T
        gains = np.bincount(scores.argmax(axis=1), best - second, len(kept)) - costs
        weakest = np.where(kept, gains, np.inf).argmin()
        if gains[weakest] > _LEAST_GAIN and not (force and count):
            break
        kept[weakest] = False
    return kept


def _loosened(mixture: Mixture, noise: float, offsets: bool) -> Mixture:
    """With one noise level, equal weights, and priors that prune nothing."""
    priors = np.full(mixture.priors.shape, _WIDE_PRIOR)
    priors[:, 0] = 1 if offsets else _NO_OFFSET
    noises, equal = np.full(len(mixture.noise), noise), np.zeros(len(priors))
    return replace(mixture, priors=priors, noise=noises, log_weights=equal)


def _likely(scores: Array, sharpness: float = 0.3) -> Array:
    return scores > scores.max(axis=1, keepdims=True) - _UNLIKELY / sharpness
