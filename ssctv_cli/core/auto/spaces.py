"""The samples in one view: where they lie, who their neighbours are, and how they are linked."""

from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from ssctv_cli.core.auto.metric import first_metric, learned_metric
from ssctv_cli.core.auto.straightening import straightened
from ssctv_cli.core.auto.views import features
from ssctv_cli.core.graphs.links import largest, sparse_rows, symmetric_graph
from ssctv_cli.core.graphs.neighbours import nearest
from ssctv_cli.core.repair.completion import Donors
from ssctv_cli.core.rows import unit_rows
from ssctv_cli.core.solvers.ridge import local_ridge
from ssctv_cli.core.subspaces import principal_axes
from ssctv_cli.core.types import Array

_NEIGHBOURS = 32  # that express a sample
_RIDGE = 5  # times the mean distance to a neighbour; less makes the links noisy
_DIMENSIONS = (4, 300)  # at least and at most; more tell more classes apart, and cost more
_SAMPLE = 3000  # the principal axes are those of at most this many samples


class Space:
    """The samples in a view, each expressed by its neighbours there.

    With `learns`, the neighbours are those under a metric learned from the samples. With
    `straightens`, the donors were straightened, and new samples will be.
    """

    def __init__(
        self, view: str, donors: Donors, *, learns: bool, straightens: bool = False
    ) -> None:
        self.view, self.donors, self.learns, self.straightens = view, donors, learns, straightens
        self.kind = "learned" if learns else "plain"
        # A damaged sample is partly a guess, so its links count for less.
        self.trust = donors.observed**2
        self._fitted_on: Space | None = None

    def extended(self, donors: Donors) -> "Space":
        """The space of more samples, with the axes and the metric that these few gave."""
        space = Space(self.view, donors, learns=self.learns)
        space._fitted_on, space.atoms = self, self._placed(donors.atoms)
        return space

    def _placed(self, filled: Array) -> Array:
        """Other samples as they compare with the `atoms`."""
        if self._fitted_on:
            return self._fitted_on._placed(filled)
        if self.straightens and self.donors.shape:
            filled = straightened(filled, self.donors.shape, self.donors.atoms)
        if self.learns:
            return unit_rows(self._project(filled, *self._projection[:2]) @ self._metric)
        return features(self.view, filled, self.donors.shape)

    @cached_property
    def _projection(self) -> tuple[Array, Array, Array]:
        """The features' mean and principal axes, and each sample's place on those."""
        n, size = self.donors.atoms.shape
        step = n // _SAMPLE + 1
        if self.learns:
            rows = features(self.view, self.donors.atoms[::step], self.donors.shape)
        else:
            rows = self.atoms[::step]
        # With too many dimensions for the samples or the pixels, a metric fits their noise.
        count = int(np.clip(min(n // 3, max(size // 2, _NEIGHBOURS)), *_DIMENSIONS))
        mean, axes = principal_axes(rows, min(count, *rows.shape))
        if self.learns and step > 1:  # the features of all would take much memory
            return mean, axes, self._project(self.donors.atoms, mean, axes)
        return mean, axes, unit_rows((rows if self.learns else self.atoms) @ axes - mean @ axes)

    def _project(self, filled: Array, mean: Array, axes: Array) -> Array:
        chunks = np.array_split(filled, len(filled) // _SAMPLE + 1)
        places = [features(self.view, chunk, self.donors.shape) @ axes for chunk in chunks]
        return unit_rows(np.concatenate(places) - mean @ axes)

    @property
    def points(self) -> Array:
        """The samples' centred features on their principal axes, at unit length."""
        return self._projection[2]

    @cached_property
    def _first_neighbours(self) -> tuple[Array, Array]:
        if not self.learns:
            return self._neighbours
        moved = unit_rows(self.points @ first_metric(self.points))
        return nearest(moved, moved, moved, _NEIGHBOURS // 2, same=True, mirrored=False)

    @cached_property
    def _metric(self) -> Array:
        return learned_metric(self.points, self._first_neighbours[0])

    @cached_property
    def atoms(self) -> Array:
        """The rows, of unit length, that express each other."""
        if self.learns:
            return unit_rows(self.points @ self._metric)
        return features(self.view, self.donors.atoms, self.donors.shape)

    @cached_property
    def _neighbours(self) -> tuple[Array, Array]:
        return self._nearest(self.atoms, same=True)

    @cached_property
    def _distance(self) -> float:
        return float(np.maximum(1 - self._neighbours[1], 0).mean()) + 1e-5

    @cached_property
    def _coefficients(self) -> Array:
        return self._regress(self.atoms, self._neighbours[0])

    def _nearest(self, rows: Array, *, same: bool) -> tuple[Array, Array]:
        return nearest(
            rows, rows, self.atoms, _NEIGHBOURS, same=same, mirrored=self.donors.mirrored
        )

    def _regress(self, rows: Array, columns: Array) -> Array:
        ridges = np.full(columns.shape, _RIDGE * self._distance, np.float32)
        return local_ridge(rows, self.atoms, columns, ridges)

    def _links(self, columns: Array, strengths: Array, count: int) -> tuple[Array, Array]:
        weights = np.abs(strengths) if self.donors.mirrored else np.maximum(strengths, 0)
        weights[:, 0] += 1e-9  # no sample is left without a link
        count = min(count, max(len(self.trust) // 4, 2))  # in a tiny set, more would join all
        best, weights = largest(weights * self.trust[columns], count)
        return np.take_along_axis(columns, best, axis=1), weights

    def sketch(self) -> csr_array:
        """A quick graph to judge the view by: the nearest neighbours, before any learning."""
        columns, cosines = self._first_neighbours
        closeness = cosines - cosines[:, -1:]
        return symmetric_graph(*self._links(columns, closeness, _NEIGHBOURS // 4), self.trust)

    def graph(self, n_links: int) -> csr_array:
        """Link each sample to the neighbours with its largest coefficients."""
        links = self._links(self._neighbours[0], self._coefficients, n_links)
        return symmetric_graph(*links, self.trust)

    def gaps(self) -> Array:
        """Each sample's distance, 1 - cosine, from its nearest neighbour, and never quite zero."""
        return np.maximum(1 - self._neighbours[1][:, 0], 0.02)

    def representation(self) -> csr_array:
        """Row i holds the c that minimises |x_i - c X|^2 + ridge |c|^2 over i's neighbours."""
        return sparse_rows(self._neighbours[0], self._coefficients)

    def assign(self, filled: Array, labels: Array, n_links: int) -> Array:
        """For new samples, the cluster that their links would lead to."""
        rows = self._placed(filled)
        columns, cosines = self._nearest(rows, same=False)
        linked, weights = self._links(columns, self._regress(rows, columns), n_links)
        votes = csr_array(
            (weights.ravel(), (np.indices(linked.shape)[0].ravel(), labels[linked].ravel()))
        )
        seen_before = 1 - cosines[:, 0] < 0.02 * self._distance
        return np.where(seen_before, labels[columns[:, 0]], np.ravel(votes.argmax(axis=1)))
