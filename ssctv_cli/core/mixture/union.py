"""Fit a union of subspaces to vectors with holes, and test it on held-out entries."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ssctv_cli.core.graphs.count import count_scores
from ssctv_cli.core.graphs.links import symmetric_graph
from ssctv_cli.core.graphs.merging import Links, partitions
from ssctv_cli.core.graphs.neighbours import nearest
from ssctv_cli.core.mixture.fitting import refined
from ssctv_cli.core.mixture.model import Mixture
from ssctv_cli.core.mixture.search import FIRST_RANK, best_fit
from ssctv_cli.core.rows import unit_rows
from ssctv_cli.core.types import Array

MOST_COMPONENTS = 32  # the search's time grows with the square of their number
# The search sees a part of a large set, with so many entries in each row, and in each column of
# each component. That keeps its time constant.
_ENTRIES = 6 * FIRST_RANK
# Without a count, a first component has at least so many samples, and entries in each column.
_GUESSED_SIZE, _GUESSED_ENTRIES = 55, 18
_GUESSED_COUNT = 10  # first components, at most
_LINKS = 8
_FINER = 3  # pieces for each cluster, in the second start
_TESTED = 300  # entries that are held out
_HELD_OUT = (0.05, 0.2)  # their share, at least and at most; more makes the test too hard
_ON_ORIGIN = 1e-4  # of the variance: the squared distance of a subspace that passes through it
_ROUNDS = 10  # of EM, to adapt to other entries
_WORTHWHILE = 0.05  # of the rival's squared error: a gain that pays for fitting all other columns


@dataclass(frozen=True)
class Subspaces:
    """A mixture of the standardised columns, and how it did against a rival's predictions."""

    mixture: Mixture
    mean: Array
    scale: Array
    weight: float  # its share of the best mix of the two
    error_ratio: float  # its squared error on the held-out entries, over the rival's

    @property
    def count(self) -> int:
        """How many subspaces there are."""
        return len(self.mixture.loadings)

    def shares(self, samples: Array) -> Array:
        """How likely each sample is to lie in each subspace."""
        return self.mixture.infer(self._rows(samples)).shares

    def predict(self, samples: Array) -> tuple[Array, Array]:
        """The mean and the variance of every entry."""
        means, variances = self.mixture.predict(self._rows(samples))
        return self.mean + self.scale * means, self.scale**2 * variances

    def spans(self, zero: Array) -> list[Array]:
        """For each subspace, rows that span it, where the samples' true origin lies at `zero`.

        One that misses the origin by more than the noise needs a row more than its dimension.
        """
        origin, found = np.where(self.scale, self._rows(zero), 0), []
        for loadings, dimension in zip(self.mixture.loadings, self.mixture.dimensions, strict=True):
            offset, directions = loadings[:, 0] - origin, loadings[:, 1 : dimension + 1]
            offset = offset - directions @ np.linalg.lstsq(directions, offset)[0]
            constants = np.where(self.scale, 0, self.mean - zero)
            rows = list(directions.T * self.scale)
            if np.mean(offset**2) > max(self.mixture.noise.mean(), _ON_ORIGIN) or constants.any():
                rows.append(offset * self.scale + constants)
            found.append(np.reshape(rows, (-1, len(zero))))
        return found

    def refitted(self, samples: Array) -> Self:
        """Adapted to other samples, or to the same ones with other holes."""
        return replace(self, mixture=refined(self._rows(samples), self.mixture, _ROUNDS).mixture)

    def _rows(self, samples: Array) -> Array:
        return np.ascontiguousarray((samples - self.mean) / np.where(self.scale, self.scale, 1))


def fit_subspaces(
    samples: Array, filled: Array, rival: Callable[[Array], Array], count: int | None = None
) -> Subspaces | None:
    """None if they add nothing to the `rival`, which fills holes. `filled` is a first guess."""
    seen = samples == samples
    if (count or 0) > MOST_COMPONENTS:
        return None
    known = np.where(seen.any(axis=0), samples, 0).astype(float)
    mean, scale = np.nanmean(known, axis=0), np.nanstd(known, axis=0)
    rng, enough = np.random.default_rng(0), int(_ENTRIES / seen.mean())
    varied = np.flatnonzero(scale)
    columns = np.sort(rng.permutation(varied)[:enough])
    if len(columns) < 2:
        return None
    labels, pieces = _first_labels((filled - mean)[:, varied] / scale[varied], count, seen.mean())
    part = np.sort(rng.permutation(len(samples))[: enough * max(labels.max() + 3, _GUESSED_COUNT)])
    block = np.ix_(part, columns)
    rows = (samples[block] - mean[columns]) / scale[columns]
    mixture = best_fit(rows, labels[part], pieces[part], count).mixture

    hidden = np.zeros_like(seen)
    share = np.clip(_TESTED / seen[block].sum(), *_HELD_OUT)
    hidden[block] = held = seen[block] & (rng.random(rows.shape) < share)
    rest = np.where(held, np.nan, rows)
    ours = (refined(rest, mixture, _ROUNDS).mixture.predict(rest)[0] - rows)[held]
    theirs = (rival(np.where(hidden, np.nan, samples))[block] - samples[block]) / scale[columns]
    weight, ratio, left = _compare(ours, theirs[held])
    if not (1 - left > _WORTHWHILE * (1 - len(columns) / len(varied)) or mixture.is_exact):
        return None
    found = Subspaces(mixture.widened(columns, len(mean)), mean, scale, weight, ratio)
    return found.refitted(samples)


def _first_labels(points: Array, count: int | None, seen: float) -> tuple[Array, Array]:
    """Two cuts of the graph of nearest neighbours to start from: a rough one, and a finer one."""
    atoms = unit_rows(points).astype(np.float32)
    columns, cosines = nearest(atoms, atoms, atoms, _LINKS, same=True, mirrored=True)
    graph = symmetric_graph(columns, cosines**2 + 1e-6)
    if count:
        counts = (count, _FINER * count)
    else:  # too many components overfit, so the graph's own count is only the second start
        guess = int(len(points) / max(_GUESSED_SIZE, _GUESSED_ENTRIES / seen)) + 1
        counts = (min(guess, _GUESSED_COUNT), next(iter(count_scores(graph))))
    rough, fine = (partitions(Links.of(graph), min(k, MOST_COMPONENTS), (0.6,))[0] for k in counts)
    return rough % MOST_COMPONENTS, fine % MOST_COMPONENTS  # a graph may fall into more parts


def _compare(ours: Array, theirs: Array) -> tuple[float, float, float]:
    """From two predictors' errors: our weight in their best mix, and our and its relative error."""
    gap, total = theirs - ours, theirs @ theirs + 1e-30
    weight = float(np.clip(theirs @ gap / (gap @ gap + 1e-30), 0, 1))
    return weight, ours @ ours / total, np.sum((theirs - weight * gap) ** 2) / total
