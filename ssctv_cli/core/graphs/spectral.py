"""Cut a graph into clusters (Ng, Jordan and Weiss 2002)."""

import warnings
from dataclasses import dataclass, field

import numpy as np
import scipy.linalg
from scipy.sparse import csr_array, issparse
from scipy.sparse.linalg import lobpcg

from ssctv_cli.core.graphs.links import components, join_components
from ssctv_cli.core.rows import unit_rows
from ssctv_cli.core.types import Array, Matrix

_MAX_DENSE = 1500  # samples; LAPACK's time grows with the cube of their number
_SPARE_VECTORS = 4  # in LOBPCG's block, since its last vectors converge slowly


@dataclass
class Cut:
    """A graph, its clusters and, where their number was estimated, the score of each number."""

    graph: Matrix
    labels: Array
    scores: dict[int, float] = field(default_factory=dict)


def cut_graph(graph: Matrix, count: int, features: Array, seed: int) -> Cut:
    """Cut into `count` clusters. `features` decide which components to join, if there are more."""
    from sklearn.cluster import KMeans  # slow to import, and SSC-Auto needs only `Cut`

    n_components, component = components(graph)
    if count == 1:
        labels = np.zeros_like(component)
    elif n_components >= count and np.bincount(component).min() > 1:
        labels = join_components(component, features, count)
    else:
        embedding = unit_rows(leading_eigenpairs(graph, count)[1])
        labels = by_first_appearance(
            KMeans(count, n_init=10, random_state=seed).fit_predict(embedding)
        )
    return Cut(graph, labels)


def leading_eigenpairs(graph: Matrix, count: int) -> tuple[Array, Array]:
    """The `count` largest eigenvalues of D^-1/2 W D^-1/2, descending, and their vectors.

    `eigsh` is not used, because it can miss the repeated eigenvalues of a disconnected graph.
    """
    n = graph.shape[0]
    degrees = np.asarray(graph.sum(axis=1), dtype=float)
    scale = 1 / np.sqrt(np.where(degrees > 0, degrees, 1))
    normalised = graph * scale * scale[:, None]
    if issparse(graph) and n > max(_MAX_DENSE, 10 * count):
        start = np.random.default_rng(0).standard_normal((n, count + _SPARE_VECTORS))
        with warnings.catch_warnings(action="ignore"):  # that the spare vectors did not converge
            values, vectors = lobpcg(csr_array(normalised), start, tol=1e-4, maxiter=500)
        return values[:count], vectors[:, :count]
    dense = normalised if isinstance(normalised, np.ndarray) else normalised.toarray()
    values, vectors = scipy.linalg.eigh(dense, subset_by_index=(n - count, n - 1), driver="evx")
    return values[::-1], vectors[:, ::-1]


def by_first_appearance(labels: Array) -> Array:
    """The same clusters, numbered from 0 in the order in which they first appear."""
    _, first, inverse = np.unique(labels, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[inverse]
