"""SSC-Auto on plain vectors: explicit subspaces, round clusters, or a cut of the graph."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import softmax

from ssctv_cli.core.auto.choice import Choice, choose_among
from ssctv_cli.core.auto.judging import mean_leak
from ssctv_cli.core.auto.spaces import Space
from ssctv_cli.core.graphs.links import margins
from ssctv_cli.core.graphs.merging import Links
from ssctv_cli.core.graphs.neighbours import nearest
from ssctv_cli.core.graphs.spectral import Cut
from ssctv_cli.core.mixture.union import Subspaces
from ssctv_cli.core.repair.completion import Donors
from ssctv_cli.core.repair.vectors import VectorCompletion
from ssctv_cli.core.rows import evenly, unit_rows
from ssctv_cli.core.types import Array
from ssctv_cli.core.units import Units

_CLEARLY_BETTER = 0.8  # of the neighbours' squared error on held-out entries
_CERTAIN = 0.95  # the mean of each sample's largest responsibility
_FLAT = 0.005  # of the variance, at most, lies off the subspaces
_NOISY = (0.2, 0.25)  # or this much, if their dimension is at most this share of the space's
_CLEANER = 0.7  # of the k-means clusters' leak; a cut that leaks more is no better than they are
_SYMMETRIC = 1.2  # the distance from -x to the nearest sample, over that from x
_ENOUGH, _ENOUGH_A_CLUSTER = 3000, 10  # samples, for k-means and for the test of symmetry
_STARTS = (10, 200)  # of k-means: at most, and at most for all clusters together


class _KMeans:
    """k-means on the standardised columns."""

    def __init__(self, rows: Array, count: int) -> None:
        from sklearn.cluster import KMeans  # slow to import, and images do not need it

        self.scale = np.where(rows.std(axis=0) > 0, rows.std(axis=0), 1)
        some = rows[evenly(len(rows), max(_ENOUGH, _ENOUGH_A_CLUSTER * count))] / self.scale
        starts = int(np.clip(_STARTS[1] // count, 1, _STARTS[0]))
        self.model = KMeans(count, n_init=starts, random_state=0).fit(some)
        self.variance = self.model.inertia_ / some.size + 1e-12

    def shares(self, rows: Array) -> Array:
        """How likely each complete row is to lie in each cluster."""
        squares = self.model.transform((rows / self.scale).astype(self.scale.dtype)) ** 2
        return softmax(squares / (-2 * self.variance), axis=1)


class _Placing(NamedTuple):
    """How vectors become directions, which is what a graph compares."""

    origin: Array
    height: float  # above the origin; seen from there, the angles between vectors tell distances

    def points(self, rows: Array) -> Array:
        return np.insert(rows - self.origin, 0, self.height, axis=1)


class VectorChoice:
    """The clusters of vectors, whose columns may have any units.

    `kind` says what found them: "subspaces", "k-means", or the kind of graph that was cut.
    """

    def __init__(self, samples: Array, count: int | None) -> None:
        self.units = Units.of_each(samples)
        self._completion = completion = VectorCompletion(self.units.rows(samples), count)
        self.filled = self.units.restore(samples, completion.filled)
        self.model: Subspaces | _KMeans | None = None  # what assigns samples, if not the graph
        found = completion.subspaces
        if found and count in (None, found.count) and _is_union(found, completion.rows):
            self._from_subspaces(found, is_counted=not count)
        else:
            self._from_neighbours(count)
        self.cut, self.space = self._choice.cut, self._choice.space
        self.scores = {f"{self.space.view}/{self.kind}": 0.0}

    def bases(self) -> list[Array] | None:
        """Orthonormal rows that span each cluster, if the clusters are explicit subspaces."""
        if not isinstance(self.model, Subspaces):
            return None
        spans = self.model.spans(-self.units.origin / self.units.scale)
        return [np.linalg.qr((rows * self.units.scale).T)[0].T for rows in spans]

    def confidence(self) -> Array:
        """From 0 to 1, for each sample."""
        if not self.model:
            return self._choice.confidence()
        rows = self._completion.rows if self.kind == "subspaces" else self._completion.filled
        return margins(self.model.shares(rows), self.cut.labels)

    def assign(self, samples: Array, labels: Array) -> Array:
        """For new samples, their cluster among the fitted samples' `labels`."""
        rows = self.units.rows(samples)
        rows = rows if self.kind == "subspaces" else self._completion.fill(rows)
        if not self.model:
            return self.space.assign(self._placing.points(rows), labels, self._choice.n_links)
        first = np.unique(self.cut.labels, return_index=True)[1]
        return labels[first][self.model.shares(rows).argmax(axis=1)]

    def _from_subspaces(self, found: Subspaces, *, is_counted: bool) -> None:
        self.kind, self.model = "subspaces", found
        labels = found.shares(self._completion.rows).argmax(axis=1)
        # Each sample is expressed within its subspace, since long indicators keep the others away.
        points = np.hstack([unit_rows(self._completion.filled), 2 * np.eye(found.count)[labels]])
        choice = self._cut(points, found.count, learns=False)
        scores = {found.count: 0.0} if is_counted else {}
        self._choice = replace(choice, cut=Cut(choice.cut.graph, labels, scores))

    def _from_neighbours(self, count: int | None) -> None:
        rows = self._completion.filled
        self._placing = _Placing(rows.min(axis=0), float(np.linalg.norm(rows.std(axis=0))))
        self._choice = choice = self._cut(self._placing.points(rows), count, learns=True)
        self.kind, leak = choice.space.kind, _leak(choice.cut)

        zero = _Placing(self.units.rows(np.zeros_like(rows[:1])), 0)
        if _is_symmetric(rows - zero.origin):
            mirrored = self._cut(zero.points(rows), count, learns=False, mirrored=True)
            if _leak(mirrored.cut) < leak:
                self.kind, self._choice, self._placing = mirrored.space.kind, mirrored, zero
                return

        model = _KMeans(rows, choice.cut.labels.max() + 1)
        cut = replace(choice.cut, labels=model.shares(rows).argmax(axis=1))
        if len(set(cut.labels)) < len(set(choice.cut.labels)):
            return
        # In few dimensions, a cut can wind through gaps that are mere chance.
        if leak > _CLEANER * (1 - 1 / (rows.shape[1] + 1)) * _leak(cut):
            self.kind, self.model, self._choice = "k-means", model, replace(choice, cut=cut)

    def _cut(
        self, points: Array, count: int | None, *, learns: bool, mirrored: bool = False
    ) -> Choice:
        atoms = unit_rows(points).astype(np.float32)
        donors = Donors(atoms, self._completion.donors.observed, None, mirrored)
        return choose_among(lambda few: [Space("pixels", few, learns=learns)], donors, count)


def _leak(cut: Cut) -> float:
    return mean_leak(Links.of(csr_array(cut.graph)), cut.labels)


def _is_union(found: Subspaces, rows: Array) -> bool:
    """Whether the subspaces are the clusters. Those that merely predict well often are not."""
    shares, noise = found.shares(rows), found.mixture.noise.mean()
    is_thin = found.mixture.dimensions.mean() + 1 <= _NOISY[1] * rows.shape[1]
    return bool(
        (found.error_ratio < _CLEARLY_BETTER or found.mixture.is_exact)
        and noise < (_NOISY[0] if is_thin else _FLAT)
        and shares.max(axis=1).mean() > _CERTAIN
        and len(set(shares.argmax(axis=1))) == found.count
    )


def _is_symmetric(rows: Array) -> bool:
    """Whether -x lies among the samples as x does, as it would in subspaces through the origin."""
    some = rows[evenly(len(rows), _ENOUGH)]
    lifted = unit_rows(np.insert(some, 0, np.linalg.norm(some, axis=1).mean(), axis=1))
    negatives = np.column_stack([lifted[:, 0], -lifted[:, 1:]])
    own, opposite = (
        np.mean(1 - nearest(each, each, lifted, 1, same=True, mirrored=False)[1])
        for each in (lifted, negatives)
    )
    return bool(opposite < _SYMMETRIC * own)
