"""From coefficients to a similarity graph."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from ssctv_cli.core.rows import unit_rows
from ssctv_cli.core.types import Array, Matrix


def sparse_rows(columns: Array, values: Array) -> csr_array:
    """The square matrix with `values[i]` at `columns[i]` of row i."""
    n, width = columns.shape
    starts = np.arange(n + 1, dtype=np.int32) * width
    matrix = csr_array((values.flatten(), columns.astype(np.int32).ravel(), starts), shape=(n, n))
    matrix.eliminate_zeros()
    return matrix


def largest(scores: Array, count: int) -> tuple[Array, Array]:
    """The columns and values of each row's `count` largest scores, in order. All are finite."""
    count, low = min(count, scores.shape[1]), 2 ** scores.shape[1].bit_length() - 1
    # Each score carries its column in its last bits, since sorting is quicker than argsorting.
    keys = scores.astype(float, order="C")
    bits = keys.view(np.int64)
    if scores.dtype != np.float32:  # or they are zero already
        bits &= ~low
    bits |= np.arange(scores.shape[1])
    keys.partition(-count)
    bits = np.sort(keys[:, -count:])[:, ::-1].view(np.int64)
    return bits & low, (bits & ~low).view(float).astype(scores.dtype)


def symmetric_graph(columns: Array, weights: Array, strength: Array | float = 1) -> csr_array:
    """Link each sample to its `columns`, its strongest link at `strength`; add the transpose."""
    strongest = weights.max(axis=1)
    links = sparse_rows(
        columns, weights * (strength / np.where(strongest > 0, strongest, 1))[:, None]
    )
    return links + links.T


def strongest_links(coefficients: Array, count: int) -> csr_array:
    """The graph of each sample's `count` largest coefficients in magnitude; 0 keeps them all."""
    return symmetric_graph(*largest(np.abs(coefficients), count or len(coefficients)))


def heaviest_links(coefficients: Array, share: float) -> csr_array:
    """The graph of each sample's largest coefficients, up to `share` of their summed magnitude."""
    most = max(np.count_nonzero(coefficients, axis=1).max(), 1)
    columns, weights = largest(np.abs(coefficients), most)
    before = weights.cumsum(axis=1) - weights
    return symmetric_graph(columns, weights * (before < share * weights.sum(axis=1, keepdims=True)))


def interaction_graph(coefficients: Array, power: float) -> Array:
    """For C = F F', the |cosines| between the rows of F, to the given power."""
    scale = np.maximum(np.diag(coefficients), 1e-30) ** -0.5
    cosines = np.abs(coefficients * scale * scale[:, None], dtype=np.float32)
    # The floor keeps the power clear of denormal numbers, which are slow.
    return np.maximum(cosines, 1e-20 ** (1 / max(power, 1))) ** np.float32(power)


def components(graph: Matrix) -> tuple[int, Array]:
    """The number of connected parts, and each sample's part."""
    if isinstance(graph, np.ndarray) and graph.all():
        return 1, np.zeros(len(graph), int)
    return connected_components(csr_array(graph), directed=False)


def join_components(component: Array, features: Array, count: int) -> Array:
    """Merge the smallest component into its nearest sample's, until `count` are left."""
    labels, features = component.copy(), unit_rows(features)
    for _ in range(labels.max() + 1 - count):
        names, sizes = np.unique(labels, return_counts=True)
        inside = labels == names[sizes.argmin()]
        members = features[inside][:: inside.sum() // 256 + 1]
        closeness = np.abs(features @ members.T).max(axis=1)
        labels[inside] = labels[np.where(inside, -1, closeness).argmax()]
    return np.unique(labels, return_inverse=True)[1]


def indicators(labels: Array) -> csr_array:
    """The matrix of samples by clusters with a 1 for each member."""
    return csr_array((np.ones(len(labels), np.float32), labels, np.arange(len(labels) + 1)))


def margins(votes: Matrix, labels: Array) -> Array:
    """From 0 to 1: how far each sample's own cluster leads the next one in its row of `votes`."""
    votes = csr_array(votes)
    own = votes * indicators(labels)
    lead = own.sum(axis=1) - (votes - own).max(axis=1).toarray().ravel()
    return np.clip(lead / np.maximum(votes.sum(axis=1), 1e-30), 0, 1)
