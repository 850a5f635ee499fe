"""Partition a sparse graph by merging clusters and moving samples between them.

A cluster's volume is the weight of its samples' links, and `inner` is the part that stays inside.
Both steps raise the association

    sum over clusters of  inner / volume^power

Power 1 gives the normalised cut, which seeks clean borders whatever the sizes. A lower power asks
for more even sizes, until below about 0.3 one cluster takes all of a leaky graph.
Time grows with the number of links and not with that of the clusters.
"""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from ssctv_cli.core.jit import kernel
from ssctv_cli.core.types import Array

# The share of the clusters that a round of merging leaves. Nearer to 1 is slower and more careful.
_STRIDE, _STEP = 0.7, 0.9
_PIECE = 4  # samples in a piece, and pieces in a cluster at least; larger pieces mix classes
_REVISIT = 4  # rounds between those whose clusters may move again at the end
_JUMP = 0.1  # a round ends where merging gets this much dearer, so that no natural count is skipped
_SWEEPS = 10  # over the samples after each round, at most


class Links(NamedTuple):
    """A symmetric graph as the kernels take it: in CSR form, with weights that sum to 1."""

    starts: Array
    columns: Array
    weights: Array

    @classmethod
    def of(cls, graph: csr_array) -> "Links":
        """The links of `graph`."""
        weights = graph.data.astype(float) / (graph.data.sum(dtype=float) or 1)
        return cls(graph.indptr.astype(np.int32), graph.indices.astype(np.int32), weights)


def coarsenings(links: Links, fewest: int, power: float, finely_below: int) -> Iterator[Array]:
    """Ever coarser partitions, down to `fewest` clusters or to the graph's components."""
    labels = np.arange(len(links.starts) - 1)
    while (count := labels.max() + 1) > fewest:
        wanted = max(int(count * (_STRIDE if count > finely_below else _STEP)), fewest)
        merged = _merge(*_contract(*links, labels), wanted, power)
        if merged.max() + 1 == count:
            return
        labels = merged[labels]
        _move(*links, labels, power)
        yield labels


def partitions(links: Links, count: int, powers: tuple[float, ...]) -> list[Array]:
    """For each power, a partition into `count` clusters.

    The first merges hardly depend on the power, so they are made once, and the rest on the small
    graph of the resulting pieces. A wrong merge is hard to undo, but the powers seldom make the
    same one. So each gets a second try, from the groups that all of them left whole.
    """

    def association(labels: Array, power: float) -> float:
        inner, volume = totals(*links, labels)
        return float(np.sum(inner / volume**power))

    def cut(pieces: Array, power: float) -> Array:
        labels = _coarsest(Links(*_contract(*links, pieces)), count, power)[pieces]
        _move(*links, labels, power)
        return labels

    pieces = np.arange(len(links.starts) - 1)
    fewest = max(_PIECE * count, len(pieces) // _PIECE)
    pieces = [pieces, *coarsenings(links, fewest, powers[0], finely_below=0)][-1]
    first = [cut(pieces, power) for power in powers]
    agreed = _common_pieces(first)
    return [max([*first, cut(agreed, p)], key=partial(association, power=p)) for p in powers]


def _coarsest(links: Links, count: int, power: float) -> Array:
    """The last of the `coarsenings`, after the clusters of earlier ones could move as a whole."""
    steps = [np.arange(len(links.starts) - 1), *coarsenings(links, count, power, 4 * count)]
    labels = steps[-1]
    for earlier in steps[-2:0:-_REVISIT]:
        pieces = _common_pieces([earlier, labels])
        coarse = np.empty(pieces.max() + 1, labels.dtype)
        coarse[pieces] = labels
        _move(*_contract(*links, pieces), coarse, power)
        labels = coarse[pieces]
    return labels


def _common_pieces(partitions: list[Array]) -> Array:
    """The groups of samples that all of the partitions keep together."""
    pieces = partitions[0]
    for labels in partitions[1:]:
        pieces = np.unique(pieces * (labels.max() + 1) + labels, return_inverse=True)[1]
    return pieces


@kernel
def totals(starts: Array, columns: Array, weights: Array, labels: Array) -> tuple[Array, Array]:
    """Each cluster's inner weight and its volume."""
    inner, volume = np.zeros(labels.max() + 1), np.zeros(labels.max() + 1)
    for i in range(len(labels)):
        for e in range(starts[i], starts[i + 1]):
            volume[labels[i]] += weights[e]
            inner[labels[i]] += weights[e] * (labels[columns[e]] == labels[i])
    return inner, volume


@kernel
def _worth(inner: float, volume: float, power: float) -> float:
    return inner / np.float32(max(volume, 1e-30)) ** np.float32(power)  # twice as quick as float64


@kernel
def _move(starts: Array, columns: Array, weights: Array, labels: Array, power: float) -> None:
    """Move each node to the linked cluster that raises the association most, in place."""
    inner, volume = totals(starts, columns, weights, labels)
    sizes, towards = np.bincount(labels), np.zeros(len(inner))
    due = np.ones(len(labels), np.bool_)  # at first all, then the neighbours of those that moved
    for _ in range(_SWEEPS):
        for i in np.flatnonzero(due):
            home, degree, loop, due[i] = labels[i], 0.0, 0.0, False
            for e in range(starts[i], starts[i + 1]):
                degree += weights[e]
                loop += weights[e] * (columns[e] == i)
                towards[labels[columns[e]]] += weights[e]
            own, towards[home] = towards[home] - loop, 0
            left = (inner[home] - 2 * own - loop, volume[home] - degree)
            best, best_gain, joined = home, 1e-12, left
            for e in range(starts[i], starts[i + 1]):
                c = labels[columns[e]]
                if 4 * towards[c] > own and sizes[home] > 1:  # a much weaker tie seldom wins
                    grown = (inner[c] + 2 * towards[c] + loop, volume[c] + degree)
                    gain = _worth(*grown, power) - _worth(inner[c], volume[c], power)
                    gain += _worth(*left, power) - _worth(inner[home], volume[home], power)
                    if gain > best_gain:
                        best, best_gain, joined = c, gain, grown
                towards[c] = 0
            if best != home:
                (inner[home], volume[home]), (inner[best], volume[best]) = left, joined
                sizes[home], sizes[best], labels[i] = sizes[home] - 1, sizes[best] + 1, best
                for e in range(starts[i], starts[i + 1]):
                    due[columns[e]] = True


@kernel
def _contract(
    starts: Array, columns: Array, weights: Array, labels: Array
) -> tuple[Array, Array, Array]:
    """The graph whose nodes are the clusters."""
    count = labels.max() + 1
    new_starts = np.zeros(count + 1, np.int32)
    new_columns, new_weights = np.empty_like(columns), np.zeros_like(weights)
    place, size = np.full(count, -1), 0
    for i in _by_label(labels):
        for e in range(starts[i], starts[i + 1]):
            other = labels[columns[e]]
            if place[other] < new_starts[labels[i]]:
                place[other], new_columns[size] = size, other
                size += 1
            new_weights[place[other]] += weights[e]
        new_starts[labels[i] + 1] = size
    return new_starts, new_columns[:size], new_weights[:size]


@kernel
def _by_label(labels: Array) -> Array:
    """`argsort` by counting, which compiles and runs several times faster."""
    ends, order = np.cumsum(np.bincount(labels)), np.empty_like(labels)
    for i in range(len(labels)):
        ends[labels[i]] -= 1
        order[ends[labels[i]]] = i
    return order


@kernel
def _merge(starts: Array, columns: Array, weights: Array, wanted: int, power: float) -> Array:
    """New labels for the nodes: those with the best mates pair up, until `wanted` are left."""
    count = len(starts) - 1
    names = np.arange(count)
    inner, volume = totals(starts, columns, weights, names)
    worth = np.array([_worth(inner[a], volume[a], power) for a in range(count)])
    mates, losses = names.copy(), np.full(count, 1e30)
    for a in range(count):
        for e in range(starts[a], starts[a + 1]):
            b = columns[e]
            joined = _worth(inner[a] + inner[b] + 2 * weights[e], volume[a] + volume[b], power)
            if b != a and worth[a] + worth[b] - joined < losses[a]:
                mates[a], losses[a] = b, worth[a] + worth[b] - joined
    taken, left, last = np.zeros(count, np.bool_), count, np.inf
    for a in np.argsort(losses)[: 2 * (count - wanted)]:
        b = mates[a]
        if losses[a] - last > _JUMP * max(worth[a], abs(losses[a])):
            break
        last = losses[a]
        # A small node hardly changes its mate, so it need not wait a round for its turn.
        is_free = not taken[b] or 4 * volume[a] < volume[b]
        if left > wanted and b != a and not taken[a] and is_free:
            taken[a] = taken[b] = True
            names[a] = names[b]
            left -= 1
    return (np.cumsum(names == np.arange(count)) - 1)[names]
