"""The graphs that SSC-Auto chooses from: local self-expression in a view, at a scale."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from ssctv_cli.core.auto.views import view
from ssctv_cli.core.graphs.links import (
    largest,
    sparse_rows,
    symmetric_graph,
)
from ssctv_cli.core.graphs.neighbours import nearest
from ssctv_cli.core.repair.completion import Donors
from ssctv_cli.core.solvers.ridge import NO_PLANE, local_ridge
from ssctv_cli.core.subspaces import principal_axes
from ssctv_cli.core.types import Array

_NEIGHBOURS = 32
_CODING_DIMENSIONS = 48


@dataclass(frozen=True)
class Scale:
    name: str
    n_links: int
    ridge: float  # times the mean distance to a neighbour
    discount: float  # a sample's links weigh its observed share to this power


BROAD = Scale("broad", n_links=13, ridge=4, discount=2)  # for clusters that fill a subspace
FINE = Scale("fine", n_links=3, ridge=2, discount=0)  # for clusters that are curves


class View:
    """The samples in one feature space, each expressed by its neighbours there."""

    def __init__(
        self, name: str, scales: tuple[Scale, ...], filled: Array, donors: Donors, most_links: int
    ) -> None:
        self.name, self.scales, self.donors = name, scales, donors
        self.most_links = most_links
        self.features = view(name, filled, donors.shape)
        self.columns, cosines = self._nearest(self.features, same=True)
        self.distance = float(np.maximum(1 - cosines, 0).mean()) + 1e-5
        self.coefficients = self._regress(self.features, self.columns)
        self.graphs = {
            scale: symmetric_graph(
                *self._links(self.columns, self.coefficients[scale], scale),
                strength=donors.observed**scale.discount,
            )
            for scale in scales
        }

    def _nearest(self, features: Array, *, same: bool) -> tuple[Array, Array]:
        mirrored = self.donors.mirrored
        return nearest(features, features, self.features, _NEIGHBOURS, same=same, mirrored=mirrored)

    def _regress(self, features: Array, columns: Array) -> dict[Scale, Array]:
        ridges = [np.full(columns.shape, s.ridge * self.distance, np.float32) for s in self.scales]
        solutions = local_ridge(features, self.features, columns, np.stack(ridges), NO_PLANE)
        return dict(zip(self.scales, solutions, strict=True))

    def _links(self, columns: Array, coefficients: Array, scale: Scale) -> tuple[Array, Array]:
        weights = np.abs(coefficients) if self.donors.mirrored else np.maximum(coefficients, 0)
        weights[:, 0] += 1e-9  # no sample is left without a link
        best, weights = largest(
            weights * self.donors.observed[columns] ** scale.discount,
            min(scale.n_links, self.most_links),
        )
        return np.take_along_axis(columns, best, axis=1), weights

    def representation(self, scale: Scale) -> csr_array:
        return sparse_rows(self.columns, self.coefficients[scale])

    def assign(self, filled: Array, scale: Scale, labels: Array) -> Array:
        """For new samples, the cluster that their links would lead to."""
        features = view(self.name, filled, self.donors.shape)
        columns, cosines = self._nearest(features, same=False)
        linked, weights = self._links(columns, self._regress(features, columns)[scale], scale)
        votes = np.zeros((len(filled), labels.max() + 1))
        np.add.at(votes, (np.arange(len(filled))[:, None], labels[linked]), weights)
        seen_before = 1 - cosines[:, 0] < 0.02 * self.distance
        return np.where(seen_before, labels[columns[:, 0]], votes.argmax(axis=1))

    @cached_property
    def points(self) -> Array:
        mean, axes = principal_axes(self.features, _CODING_DIMENSIONS)
        return self.features @ axes - mean @ axes
