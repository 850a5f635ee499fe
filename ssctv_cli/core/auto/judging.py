"""How good a partition is, judged without the true labels."""

import numpy as np

from ssctv_cli.core.graphs.links import indicators
from ssctv_cli.core.graphs.merging import Links, totals
from ssctv_cli.core.subspaces import inverse_root
from ssctv_cli.core.types import Array

_RIDGE = 0.3  # more favours views whose variance lies in few directions
_BORDERS = 0.5  # how much clean borders count against even sizes; more splits off tight subgroups
_CLEAN = 0.01  # leaks below this are all equally good
_DOUBT = 2  # samples of each cluster that are taken to leak, since a few can close by chance


def unexplained(points: Array, labels: Array) -> float:
    """The share of the labels' variance that a linear rule, fitted to the other samples, misses.

    This is the leave-one-out error of ridge regression from the points to the clusters' indicators
    Y, each of unit length. With the hat matrix R R', sample i misses by
    |y_i - r_i R'Y|^2 / (1 - |r_i|^2)^2, which is expanded so that Y is never dense.
    """
    points = np.column_stack([points, np.ones(len(labels), np.float32)])
    gram = points.T @ points + _RIDGE * np.eye(points.shape[1], dtype=np.float32)
    root = points @ inverse_root(gram)
    heights = (np.bincount(labels)[labels, None] ** -0.5).astype(np.float32)
    rules = (indicators(labels) * heights).T @ root
    errors = np.vecdot(root @ (rules.T @ rules), root) + heights[:, 0] ** 2
    errors -= 2 * heights[:, 0] * np.vecdot(rules[labels], root)
    errors /= (1 - np.vecdot(root, root)) ** 2
    return float(errors.sum() / max(labels.max(), 1))


def mean_leak(links: Links, labels: Array) -> float:
    """The share of a cluster's link weight that leaves it, on average, and never quite zero."""
    inner, volume = totals(links, labels)
    return float(1 - np.mean(inner / volume) + _CLEAN)


def cut_cost(links: Links, labels: Array) -> float:
    """The sum over the clusters of v (log v + c log leak), with v a cluster's share of the links.

    The first term prefers even sizes. The second outweighs it where a border is nearly closed, so
    clusters of unequal size are left as they are.
    """
    inner, volume = totals(links, labels)
    leaks = 1 - inner / volume + _CLEAN + _DOUBT / (volume * len(labels))
    return float(volume @ (np.log(volume) + _BORDERS * np.log(leaks)))
