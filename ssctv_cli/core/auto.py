"""SSC-Auto's choice among graphs and their cuts. docs/ssc-auto.md gives the reasons."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from ssctv_cli.core.completion import Donors
from ssctv_cli.core.eigen import leading_eigenpairs
from ssctv_cli.core.graph import (
    cluster_weights,
    components,
    join_components,
    largest,
    margins,
    sparse_rows,
    symmetric_graph,
)
from ssctv_cli.core.metrics import mistakes
from ssctv_cli.core.neighbours import nearest
from ssctv_cli.core.partitions import candidate_partitions, coding_length, leaks, vectors_needed
from ssctv_cli.core.ridge import NO_PLANE, local_ridge
from ssctv_cli.core.spectral import Cut, most_clusters
from ssctv_cli.core.subspaces import principal_axes
from ssctv_cli.core.types import Array
from ssctv_cli.core.views import view

_NEIGHBOURS = 32
_CODING_DIMENSIONS = 48
_CLEAN_CUT = 0.0015  # leaks below this are all equally good


@dataclass(frozen=True)
class Scale:
    name: str
    n_links: int
    ridge: float  # times the mean distance to a neighbour
    discount: float  # a sample's links weigh its observed share to this power


BROAD = Scale("broad", n_links=13, ridge=4, discount=2)  # for clusters that fill a subspace
FINE = Scale("fine", n_links=3, ridge=2, discount=0)  # for clusters that are curves
IMAGE_GRAPHS = {"shape": (BROAD, FINE), "contrast": (BROAD,), "pixels": (BROAD,)}
VECTOR_GRAPHS = {"pixels": (BROAD, FINE)}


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


@dataclass
class Choice:
    view: View
    scale: Scale
    cut: Cut
    graph_scores: dict[str, float]
    rivals: list[Array]  # the graph's candidate partitions, the chosen one among them

    def confidence(self) -> Array:
        """High where nearby votes are clear, rival partitions agree, and little was missing."""
        graph, labels = self.view.graphs[BROAD], self.cut.labels
        near = cluster_weights(graph, labels)
        votes = near + graph @ (near / near.sum(axis=1, keepdims=True))
        agreement = np.mean([~mistakes(labels, rival) for rival in self.rivals], axis=0)
        return margins(votes, labels) * np.sqrt(self.view.donors.observed) * agreement


def choose(
    filled: Array, donors: Donors, count: int | None, seed: int, only: str | None = None
) -> Choice:
    """Pick the graph that parts most clearly into `count` clusters, then its best cut."""
    graphs = IMAGE_GRAPHS if donors.shape else VECTOR_GRAPHS
    graphs = {only: (BROAD, FINE)} if only else graphs
    # More links than a cluster has members would have to leave it.
    most_links = max(len(filled) // (2 * (count or 3)), FINE.n_links)
    views = [View(name, scales, filled, donors, most_links) for name, scales in graphs.items()]
    evidence = {} if count else count_scores(views)
    count = count or max(evidence, key=evidence.__getitem__)

    options = [(v, scale, *_cuts(v, scale, count, seed)) for v in views for scale in v.scales]
    best, scale, partitions, _ = max(options, key=lambda option: option[3])
    graph = best.graphs[scale]

    def cost(labels: Array) -> float:
        leak = float(leaks(graph, labels) @ np.bincount(labels)) / len(labels)
        return (
            coding_length(best.points, donors.observed**2, labels) + np.log(leak + _CLEAN_CUT) / 2
        )

    labels = min(partitions, key=cost) if len(partitions) > 1 else partitions[0]
    scores = {f"{v.name}/{s.name}": score for v, s, _, score in options}
    return Choice(best, scale, Cut(graph, labels, evidence), scores, partitions)


def _cuts(v: View, scale: Scale, count: int, seed: int) -> tuple[list[Array], float]:
    """A graph's candidate partitions, and its score.

    A good graph has a partition that leaks little, also in the view's broad graph, which exposes
    a fine graph's loose fragments; and it offers no further cut, so its next eigenvalue is far.
    """
    graph = v.graphs[scale]
    values, vectors = leading_eigenpairs(graph, vectors_needed(count), tol=1e-3)
    n_components, component = components(graph)
    partitions = [join_components(component, v.features, count)] if n_components >= count else []
    if not (partitions and (scale == BROAD or count == 1)):
        partitions += candidate_partitions(graph, vectors, count, seed)
    partitions = [labels for labels in partitions if labels.max() + 1 == count] or partitions

    def leak(labels: Array) -> float:
        own, broad = (leaks(g, labels).mean() + _CLEAN_CUT for g in (graph, v.graphs[BROAD]))
        return float(own * broad)

    gap = max(1 - values[count], 0) + 1e-4 if count < len(values) else 1
    return partitions, float(np.log(gap**0.4 / min(map(leak, partitions))))


def count_scores(views: list[View]) -> dict[int, float]:
    """For each number of clusters k, how sharply a Laplacian's eigenvalues rise after the k-th."""
    most = most_clusters(len(views[0].features))

    def spectrum(graph: csr_array, tol: float) -> Array:
        return np.maximum(1 - leading_eigenpairs(graph, most + 1, tol)[0], 0)

    broad = {v: spectrum(v.graphs[BROAD], 3e-3) for v in views}
    rises = {v: np.diff(np.log(values + 0.15)) for v, values in broad.items()}
    for v, rise in rises.items():
        if v.name == "pixels" and len(views) > 1:
            rise *= 0.6  # its gaps often count kinds of lighting
        rise[0] /= 2  # the first eigenvalue is zero in any graph, so its rise proves less
    clearest = max(views, key=lambda v: rises[v].max())
    scores = np.max(list(rises.values()), axis=0)
    scores *= np.arange(1, len(scores) + 1) ** 0.35  # a spectrum flattens as it climbs
    if FINE in clearest.scales:
        # Curves part at far smaller eigenvalues. Trust that only where the broad graph agrees.
        rise = 0.3 * np.diff(np.log(spectrum(clearest.graphs[FINE], 3e-4) + 3e-4))
        scores[1:] = np.maximum(scores, rise * (broad[clearest][:-1] < 0.05))[1:]
    return dict(enumerate(map(float, scores), start=1))
