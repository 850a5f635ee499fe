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
from ssctv_cli.core.threads import in_threads
from ssctv_cli.core.types import Array

# The share of the clusters that a round of merging leaves. Nearer to 1 is slower and more careful.
_STRIDE, _STEP = 0.7, 0.9
_PIECE = 4  # samples in a piece, and pieces in a cluster at least; larger pieces mix classes
_REVISIT = 4  # rounds between those whose clusters may move again at the end
_JUMP = (
    0.1  # a round ends where merging gets this much costlier, so that no natural count is skipped
)
_SWEEPS = 10  # over the samples after each round, at most
_TRACE = 1e-300  # even a link of no weight leaves this, so that a sum of 0 means "not met yet"


class Links(NamedTuple):
    """A symmetric graph as the kernels take it: in CSR form, with weights that sum to 1.

    Unsigned indices spare the kernels a check for negative ones.
    """

    starts: Array
    columns: Array
    weights: Array

    @classmethod
    def of(cls, graph: csr_array) -> "Links":
        """The links of `graph`."""
        weights = graph.data.astype(float) / (graph.data.sum(dtype=float) or 1)
        return cls(graph.indptr.astype(np.uint32), graph.indices.astype(np.uint32), weights)


def coarsenings(links: Links, fewest: int, power: float, finely_below: int) -> Iterator[Array]:
    """Ever coarser partitions, down to `fewest` clusters or to the graph's components."""
    count = len(links.starts) - 1
    labels = np.arange(count)
    while count > fewest:
        wanted = max(int(count * (_STRIDE if count > finely_below else _STEP)), fewest)
        clusters = _contract(*links, labels, count)
        mates, losses, inner, volume = _best_mates(*clusters, power)
        order = losses.argsort(kind="stable")[: 2 * (count - wanted)]
        merged, left = _pair_up(order, mates, losses, inner, volume, wanted, power)
        if left == count:
            return
        labels, count = merged[labels], left
        _move(*links, labels, *_totals(*clusters, merged, count), power)
        yield labels


def partitions(links: Links, count: int, powers: tuple[float, ...]) -> list[Array]:
    """For each power, a partition into `count` clusters.

    The first merges hardly depend on the power, so they are made once, and the rest on the small
    graph of the resulting pieces. A wrong merge is hard to undo, but the powers seldom make the
    same one. So each gets a second try, from the groups that all of them left whole.
    """

    def association(labels: Array, power: float) -> float:
        inner, volume = totals(links, labels)
        return float(np.sum(inner / volume**power))

    def cut(pieces: Array, small: Links, power: float) -> Array:
        return _improved(links, _coarsest(small, count, power)[pieces], power)

    pieces = np.arange(len(links.starts) - 1)
    fewest = max(_PIECE * count, len(pieces) // _PIECE)
    pieces = [pieces, *coarsenings(links, fewest, powers[0], finely_below=0)][-1]
    small = _contracted(links, pieces)
    first = in_threads(partial(cut, pieces, small), powers)
    agreed = _common_pieces(first)
    if agreed.max() == first[0].max():  # they are all the same
        return first
    small = _contracted(links, agreed)
    second = zip(in_threads(partial(cut, agreed, small), powers), powers, strict=True)
    return [max([*first, labels], key=partial(association, power=p)) for labels, p in second]


def _coarsest(links: Links, count: int, power: float) -> Array:
    """The last of the `coarsenings`, after the clusters of earlier ones could move as a whole."""
    steps = [np.arange(len(links.starts) - 1), *coarsenings(links, count, power, 4 * count)]
    labels = steps[-1]
    for earlier in steps[-2:0:-_REVISIT]:
        pieces = _common_pieces([earlier, labels])
        coarse = np.empty(pieces.max() + 1, labels.dtype)
        coarse[pieces] = labels
        labels = _improved(_contracted(links, pieces), coarse, power)[pieces]
    return labels


def _common_pieces(partitions: list[Array]) -> Array:
    """The groups of samples that all of the partitions keep together."""
    pieces = partitions[0]
    for labels in partitions[1:]:
        pieces = np.unique(pieces * (labels.max() + 1) + labels, return_inverse=True)[1]
    return pieces


def totals(links: Links, labels: Array) -> tuple[Array, Array]:
    """Each cluster's inner weight and its volume."""
    return _totals(*links, labels, labels.max() + 1)


def _improved(links: Links, labels: Array, power: float) -> Array:
    """The same array, after its nodes could move."""
    _move(*links, labels, *totals(links, labels), power)
    return labels


def _contracted(links: Links, labels: Array) -> Links:
    """The graph whose nodes are the clusters."""
    return Links(*_contract(*links, labels, labels.max() + 1))


@kernel
def _worth(inner: float, volume: float, power: float) -> float:
    """A cluster's term of the association. The power is twice as quick in float32."""
    return inner / np.float64(np.float32(volume if volume > 1e-30 else 1e-30) ** np.float32(power))


@kernel
def _totals(
    starts: Array, columns: Array, weights: Array, labels: Array, count: int
) -> tuple[Array, Array]:
    inner, volume = np.zeros(count), np.zeros(count)
    for i in range(len(labels)):
        own = degree = 0.0
        for e in range(starts[i], starts[i + 1]):
            degree += weights[e]
            own += weights[e] * (labels[columns[e]] == labels[i])
        inner[labels[i]] += own
        volume[labels[i]] += degree
    return inner, volume


@kernel
def _move(
    starts: Array,
    columns: Array,
    weights: Array,
    labels: Array,
    inner: Array,
    volume: Array,
    power: float,
) -> None:
    """Move each node to the linked cluster that raises the association most, in place."""
    towards, worth = np.zeros(len(inner)), np.zeros(len(inner))
    sizes, linked = np.zeros(len(inner), np.uint32), np.zeros(len(inner) + 1, np.uint32)
    settled = np.zeros(len(labels), np.uint32)  # until a neighbour moves
    for label in labels:
        sizes[label] += 1
    for c in range(len(inner)):
        worth[c] = _worth(inner[c], volume[c], power)
    for _ in range(_SWEEPS):
        for i in range(len(labels)):
            if settled[i]:
                continue
            home, degree, loop, n_linked, settled[i] = labels[i], 0.0, 0.0, 0, 1
            for e in range(starts[i], starts[i + 1]):
                other = linked[np.uint32(n_linked)] = np.uint32(labels[columns[e]])
                n_linked += towards[other] == 0
                degree += weights[e]
                loop += weights[e] * (columns[e] == i)
                towards[other] += weights[e] + _TRACE
            own, towards[home] = towards[home] - loop, 0
            left = (inner[home] - 2 * own - loop, volume[home] - degree)
            best, best_gain, joined, rest = home, 1e-12, left, -1.0
            for c in linked[:n_linked]:
                if 4 * towards[c] > own and c != home and sizes[home] > 1:  # weaker ties seldom win
                    rest = _worth(*left, power) if rest < 0 else rest
                    grown = (inner[c] + 2 * towards[c] + loop, volume[c] + degree)
                    gain = _worth(*grown, power) - worth[c] + rest - worth[home]
                    if gain > best_gain:
                        best, best_gain, joined = c, gain, grown
                towards[c] = 0
            if best != home:
                (inner[home], volume[home]), (inner[best], volume[best]) = left, joined
                worth[home], worth[best] = rest, _worth(*joined, power)
                sizes[home], sizes[best], labels[i] = sizes[home] - 1, sizes[best] + 1, best
                for e in range(starts[i], starts[i + 1]):
                    settled[columns[e]] = 0


@kernel
def _contract(
    starts: Array, columns: Array, weights: Array, labels: Array, count: int
) -> tuple[Array, Array, Array]:
    """The CSR arrays of the graph whose nodes are the `count` clusters."""
    # Each cluster's members, as a linked list of their indices plus 1.
    heads, nexts = np.zeros(count, np.uint32), np.zeros(len(labels), np.uint32)
    for i in range(len(labels)):
        nexts[i], heads[labels[i]] = heads[labels[i]], i + 1
    new_starts, new_columns = np.zeros(count + 1, np.uint32), np.zeros(len(columns) + 1, np.uint32)
    new_weights, towards, size = np.zeros(len(columns)), np.zeros(count), 0
    for cluster in range(count):
        member = heads[cluster]
        while member:
            for e in range(starts[member - 1], starts[member]):
                c = new_columns[np.uint32(size)] = np.uint32(labels[columns[e]])
                size += towards[c] == 0
                towards[c] += weights[e] + _TRACE
            member = nexts[member - 1]
        new_starts[cluster + 1] = size
        for e in range(new_starts[cluster], new_starts[cluster + 1]):
            new_weights[e], towards[new_columns[e]] = towards[new_columns[e]], 0
    return new_starts, new_columns[:size], new_weights[:size]


@kernel
def _best_mates(
    starts: Array, columns: Array, weights: Array, power: float
) -> tuple[Array, Array, Array, Array]:
    """For each node: the mate with which it loses the least association, that loss, its totals."""
    n = len(starts) - 1
    mates, losses = np.zeros(n, np.uint32), np.zeros(n)
    inner, volume, worth = np.zeros(n), np.zeros(n), np.zeros(n)
    for a in range(n):
        for e in range(starts[a], starts[a + 1]):
            volume[a] += weights[e]
            inner[a] += weights[e] * (columns[e] == a)
        mates[a], losses[a], worth[a] = a, 1e30, _worth(inner[a], volume[a], power)
        for e in range(starts[a], starts[a + 1]):
            b = columns[e]
            if b < a:
                joined = _worth(inner[a] + inner[b] + 2 * weights[e], volume[a] + volume[b], power)
                loss = worth[a] + worth[b] - joined
                if loss < losses[a]:
                    mates[a], losses[a] = b, loss
                if loss < losses[b]:
                    mates[b], losses[b] = a, loss
    return mates, losses, inner, volume


@kernel
def _pair_up(
    order: Array,
    mates: Array,
    losses: Array,
    inner: Array,
    volume: Array,
    wanted: int,
    power: float,
) -> tuple[Array, int]:
    """Join the nodes in `order` to their mates, while both are free: new labels, and how many."""
    n = left = len(mates)
    labels, taken, last = np.zeros(n, np.int64), np.zeros(n, np.uint32), np.inf
    for a in order:
        b, scale = mates[a], max(_worth(inner[a], volume[a], power), abs(losses[a]))
        if left == wanted or b == a or losses[a] - last > _JUMP * scale:
            break
        last = losses[a]
        # A small node hardly changes its mate, so it need not wait a round for its turn.
        if not taken[a] and (not taken[b] or 4 * volume[a] < volume[b]):
            taken[a] = taken[b] = 1
            labels[a] = labels[b] if labels[b] else -1 - b  # for now, the head of its group
            left -= 1
    count = 0
    for a in range(n):
        if not labels[a]:
            labels[a], count = count, count + 1
    for a in range(n):
        if labels[a] < 0:
            labels[a] = labels[-1 - labels[a]]
    return labels, count
