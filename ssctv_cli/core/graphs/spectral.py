"""Cut a graph into clusters (Ng, Jordan and Weiss 2002)."""

from dataclasses import dataclass, field

import numpy as np

from ssctv_cli.core.graphs.eigen import leading_eigenpairs
from ssctv_cli.core.graphs.kmeans import kmeans
from ssctv_cli.core.graphs.links import components, join_components
from ssctv_cli.core.rows import unit_rows
from ssctv_cli.core.types import Array, Matrix


@dataclass
class Cut:
    """A graph, its clusters and, where their number was estimated, the score of each number."""

    graph: Matrix
    labels: Array
    scores: dict[int, float] = field(default_factory=dict)


def cut_graph(graph: Matrix, count: int, features: Array, seed: int) -> Cut:
    """Cut into `count` clusters. `features` decide which components to join, if there are more."""
    n_components, component = components(graph)
    if count == 1:
        labels = np.zeros_like(component)
    elif n_components >= count and np.bincount(component).min() > 1:
        labels = join_components(component, features, count)
    else:
        embedding = unit_rows(leading_eigenpairs(graph, count)[1])
        labels = by_first_appearance(kmeans(embedding, count, seed))
    return Cut(graph, labels)


def by_first_appearance(labels: Array) -> Array:
    """The same clusters, numbered from 0 in the order in which they first appear."""
    _, first, inverse = np.unique(labels, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[inverse]
