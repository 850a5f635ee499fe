"""SSC-Auto's choice among graphs and their cuts. docs/ssc-auto.md gives the reasons."""

from dataclasses import dataclass

import numpy as np

from ssctv_cli.core.auto.count import count_scores
from ssctv_cli.core.auto.view_graphs import BROAD, FINE, Scale, View
from ssctv_cli.core.graphs.eigen import leading_eigenpairs
from ssctv_cli.core.graphs.links import (
    cluster_weights,
    components,
    join_components,
    margins,
)
from ssctv_cli.core.graphs.partitions import (
    candidate_partitions,
    coding_length,
    leaks,
    vectors_needed,
)
from ssctv_cli.core.graphs.spectral import Cut
from ssctv_cli.core.metrics import mistakes
from ssctv_cli.core.repair.completion import Donors
from ssctv_cli.core.types import Array

IMAGE_GRAPHS = {"shape": (BROAD, FINE), "contrast": (BROAD,), "pixels": (BROAD,)}
VECTOR_GRAPHS = {"pixels": (BROAD, FINE)}
_CLEAN_CUT = 0.0015  # leaks below this are all equally good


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
    # More links than a cluster has members would have to leave it. Unknown counts are taken as 3.
    most_links = max(len(filled) // (2 * (count or 3)), FINE.n_links)
    views = [View(name, scales, filled, donors, most_links) for name, scales in graphs.items()]
    evidence = {} if count else count_scores(views)
    count = count or max(evidence, key=evidence.__getitem__)

    options = [(v, scale, *_cuts(v, scale, count, seed)) for v in views for scale in v.scales]
    best, scale, partitions, _ = max(options, key=lambda option: option[3])
    graph = best.graphs[scale]

    def cost(labels: Array) -> float:
        leak = float(leaks(graph, labels) @ np.bincount(labels)) / len(labels)
        length = coding_length(best.points, donors.observed**2, labels)
        return length + 0.75 * np.log(leak + _CLEAN_CUT)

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
