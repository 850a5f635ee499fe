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
        merged = _merge(_contract(links, labels), wanted, power)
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
        labels = _coarsest(_contract(links, pieces), count, power)[pieces]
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
        _move(*_contract(links, pieces), coarse, power)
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
    count = labels.max() + 1
    inner, volume = np.zeros(count), np.zeros(count)
    for i in range(len(labels)):
        for e in range(starts[i], starts[i + 1]):
            volume[labels[i]] += weights[e]
            inner[labels[i]] += weights[e] * (labels[columns[e]] == labels[i])
    return inner, volume


@kernel
def _worth(inner: float, volume: float, power: float) -> float:
    """A cluster's term of the association. The power is twice as quick in float32."""
    return inner / float(np.float32(max(volume, 1e-30)) ** np.float32(power))


@kernel
def _move(starts: Array, columns: Array, weights: Array, labels: Array, power: float) -> None:
    """Move each node to the linked cluster that raises the association most, in place."""
    inner, volume = totals(starts, columns, weights, labels)
    sizes, towards = np.zeros(len(inner), np.int64), np.zeros(len(inner))
    for label in labels:
        sizes[label] += 1
    settled = np.zeros(len(labels), np.int64)  # until a neighbour moves
    for _ in range(_SWEEPS):
        for i in range(len(labels)):
            if settled[i]:
                continue
            home, degree, loop, settled[i] = labels[i], 0.0, 0.0, 1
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
                    settled[columns[e]] = 0


def _contract(links: Links, labels: Array) -> Links:
    """The graph whose nodes are the clusters."""
    return Links(*_summed_links(*links, labels, np.argsort(labels), labels.max() + 1))


@kernel
def _summed_links(
    starts: Array, columns: Array, weights: Array, labels: Array, order: Array, count: int
) -> tuple[Array, Array, Array]:
    new_starts, new_columns = np.zeros(count + 1, np.int32), np.zeros(len(columns), np.int32)
    new_weights = np.zeros(len(columns))
    ends, size = np.zeros(count, np.int64), 0  # just past the latest link to each cluster
    for i in order:
        for e in range(starts[i], starts[i + 1]):
            other = labels[columns[e]]
            if ends[other] <= new_starts[labels[i]]:
                new_columns[size] = other
                ends[other] = size = size + 1
            new_weights[ends[other] - 1] += weights[e]
        new_starts[labels[i] + 1] = size
    return new_starts, new_columns[:size], new_weights[:size]


def _merge(links: Links, wanted: int, power: float) -> Array:
    """New labels for the nodes: those with the best mates pair up, until `wanted` are left."""
    names = np.arange(len(links.starts) - 1)
    inner, volume = totals(*links, names)
    mates, losses = _best_mates(*links, inner, volume, power)
    order = np.argsort(losses, kind="stable")[: 2 * (len(names) - wanted)]
    _pair_up(names, order, mates, losses, inner, volume, wanted, power)
    return (np.cumsum(names == np.arange(len(names))) - 1)[names]


@kernel
def _best_mates(
    starts: Array, columns: Array, weights: Array, inner: Array, volume: Array, power: float
) -> tuple[Array, Array]:
    """For each node, the mate with which it loses the least association, and that loss."""
    mates, losses, worth = (
        np.zeros(len(inner), np.int64),
        np.zeros(len(inner)),
        np.zeros(len(inner)),
    )
    for a in range(len(inner)):
        mates[a], losses[a], worth[a] = a, 1e30, _worth(inner[a], volume[a], power)
    for a in range(len(inner)):
        for e in range(starts[a], starts[a + 1]):
            b = columns[e]
            joined = _worth(inner[a] + inner[b] + 2 * weights[e], volume[a] + volume[b], power)
            if b != a and worth[a] + worth[b] - joined < losses[a]:
                mates[a], losses[a] = b, worth[a] + worth[b] - joined
    return mates, losses


@kernel
def _pair_up(
    names: Array,
    order: Array,
    mates: Array,
    losses: Array,
    inner: Array,
    volume: Array,
    wanted: int,
    power: float,
) -> None:
    """Give the nodes in `order` the names of their mates, as long as both are free."""
    taken, left, last = np.zeros(len(names), np.int64), len(names), np.inf
    for a in order:
        b, scale = mates[a], max(_worth(inner[a], volume[a], power), abs(losses[a]))
        if left == wanted or b == a or losses[a] - last > _JUMP * scale:
            break
        last = losses[a]
        # A small node hardly changes its mate, so it need not wait a round for its turn.
        if not taken[a] and (not taken[b] or 4 * volume[a] < volume[b]):
            taken[a] = taken[b] = 1
            names[a] = names[b]
            left -= 1
