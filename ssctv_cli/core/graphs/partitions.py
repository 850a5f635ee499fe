"""Several ways to cut one graph, and label-free measures of how good a cut is."""

import numpy as np

from ssctv_cli.core.graphs.links import cluster_weights
from ssctv_cli.core.graphs.spectral import by_first_appearance, embedding_labels
from ssctv_cli.core.types import Array, Matrix

_EXTRA_VECTORS = (0, 1, 2, 4)
_RESTARTS = 4


def vectors_needed(count: int) -> int:
    return count + max(_EXTRA_VECTORS)


def candidate_partitions(graph: Matrix, vectors: Array, count: int, seed: int) -> list[Array]:
    """The distinct results of plain spectral clustering and of two remedies for its faults.

    It wastes eigenvectors on splitting long or large clusters. So also cluster with a few more
    eigenvectors, which favours even sizes, and split too finely and merge, which does not.
    """
    found = [
        embedding_labels(vectors[:, : count + extra], count, seed, _RESTARTS)
        for extra in _EXTRA_VECTORS
    ]
    for pieces in {min(count + extra, vectors.shape[1]) for extra in (1, 3)}:
        labels = embedding_labels(vectors[:, :pieces], pieces, seed, _RESTARTS)
        found += [merge_clusters(graph, labels, count, power) for power in (1, 0.5)]
    settled = [follow_neighbours(graph, labels) for labels in _distinct(found)]
    return _distinct(settled)


def _distinct(partitions: list[Array]) -> list[Array]:
    return list(
        {labels.tobytes(): labels for labels in map(by_first_appearance, partitions)}.values()
    )


def links_between(graph: Matrix, labels: Array) -> Array:
    """The total weight between each two clusters."""
    return np.eye(labels.max() + 1, dtype=np.float32)[labels].T @ cluster_weights(graph, labels)


def merge_clusters(graph: Matrix, labels: Array, count: int, power: float) -> Array:
    """Merge the two clusters with the most weight over (volume x volume)^power, down to `count`."""
    while labels.max() >= count:
        links = links_between(graph, labels)
        volumes = links.sum(axis=1) + 1e-12
        closeness = links / np.outer(volumes, volumes) ** power
        np.fill_diagonal(closeness, -1)
        keep, drop = sorted(divmod(int(closeness.argmax()), len(links)))
        labels = np.where(labels == drop, keep, labels - (labels > drop))
    return labels


def follow_neighbours(graph: Matrix, labels: Array, rounds: int = 3) -> Array:
    """Move each sample to the cluster that it is most linked to, while none becomes empty."""
    for _ in range(rounds):
        moved = cluster_weights(graph, labels).argmax(axis=1)
        if (moved == labels).all() or not np.bincount(moved, minlength=labels.max() + 1).all():
            break
        labels = moved
    return labels


def leaks(graph: Matrix, labels: Array) -> Array:
    """The share of each cluster's weight that leaves it: the terms of the normalised cut."""
    links = links_between(graph, labels)
    return np.maximum(1 - np.diag(links) / (links.sum(axis=1) + 1e-12), 0)


def coding_length(points: Array, weights: Array, labels: Array) -> float:
    """Nats a point to name its cluster and code it by that cluster's Gaussian (Ma et al. 2007).

    Low-dimensional clusters code cheaply, so this prefers parting two subspaces to halving one.
    """
    distortion = 0.3 * points.var(axis=0).mean() + 1e-12
    length = 0.0
    for label, share in enumerate(np.bincount(labels) / len(labels)):
        members, mass = points[labels == label], weights[labels == label, None]
        centred = (members - (mass * members).sum(axis=0) / mass.sum()) * np.sqrt(mass / mass.sum())
        spread = np.eye(points.shape[1]) + centred.T @ centred / distortion
        length += share * (np.linalg.slogdet(spread)[1] / 2 - np.log(share))
    return length
