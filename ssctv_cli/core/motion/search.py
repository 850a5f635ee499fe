"""Search for the partitions that the judge likes best.

No one graph cuts every clip well, so several propose. Their cuts miss small objects, so small
pieces are also split off one at a time. The rigid motions of the best proposals then refine them.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import combinations

import numpy as np

from ssctv_cli.core.graphs.merging import Links, coarsenings
from ssctv_cli.core.graphs.spectral import by_first_appearance
from ssctv_cli.core.motion.graphs import Graphs, links_between
from ssctv_cli.core.motion.judge import Judge
from ssctv_cli.core.types import Array

_PIECES = 16  # the finest cut, whose pieces seldom hold two motions
_SMALLEST_PIECE = 5  # tracks, on average
_EVENNESS = 0.8  # the `power` of `graphs.merging`; lower asks for more even sizes
_REFINED = 3  # proposals for each number of groups
_ROUNDS = 3
_OUTLIER = 2  # the most misfit that counts against a group, so that neighbours can outvote it
_NEIGHBOURLY = 1.5  # the misfit that a track accepts to join all its neighbours


class Search:
    """Finds partitions into 2, 3, ... groups in turn, each helped by those next to it."""

    def __init__(self, graphs: Graphs, judge: Judge, most: int) -> None:
        n = len(graphs.joint)
        self._judge = judge
        self._neighbours = graphs.local / graphs.local.sum(axis=1)[:, None]
        self._costs: dict[int, dict[bytes, float]] = defaultdict(dict)
        self._proposals: dict[int, list[Array]] = defaultdict(list)
        self._judged([np.zeros(n, int)])

        n_pieces = max(min(_PIECES, n // _SMALLEST_PIECE), most)
        for graph in (*graphs.proposers, graphs.local):
            pieces = np.arange(n)
            for labels in coarsenings(Links.of(graph), pieces, 2, _EVENNESS, 2 * n_pieces):
                self._proposals[labels.max() + 1].append(labels)
                pieces = labels if labels.max() + 1 >= n_pieces else pieces
            for labels in _merged_by_density(graphs.joint, pieces):
                self._proposals[labels.max() + 1].append(labels)
        self._pieces = pieces  # those of the local graph

    def best(self, count: int) -> Array:
        """The best partition found so far into `count` groups or, if there is none, into fewer."""
        return self._leaders(count, 1)[0] if self._costs[count] else self.best(count - 1)

    def explore(self, count: int) -> None:
        """Try partitions into `count` groups, and into one fewer by merging two of the best's."""
        coarser = self.best(count - 1)
        self._judged(self._proposals.pop(count, []))
        self._judged(np.where(self._pieces == piece, count, coarser) for piece in set(self._pieces))
        for labels in self._leaders(count, _REFINED):
            self._judged(self._refinements(labels))
            self._judged(self._refinements(self._by_pieces(labels)))
        if count > 2:
            finer = self.best(count)
            self._judged(np.where(finer == a, b, finer) for a, b in combinations(range(count), 2))
            self._judged(self._refinements(self.best(count - 1)))

    def _judged(self, partitions: Iterable[Array]) -> None:
        for labels in map(by_first_appearance, partitions):
            costs, key = self._costs[labels.max() + 1], labels.astype(np.int64).tobytes()
            if key not in costs:
                costs[key] = self._judge.cost(labels)

    def _leaders(self, count: int, how_many: int) -> list[Array]:
        keys = sorted(self._costs[count], key=self._costs[count].__getitem__)
        return [np.frombuffer(key, np.int64).copy() for key in keys[:how_many]]

    def _regrets(self, labels: Array) -> Array:
        """How much worse each group's motion fits a track and its neighbours than the best does."""
        misfits = self._judge.misfits(labels)
        regrets = np.minimum(misfits - misfits.min(axis=1, keepdims=True), _OUTLIER)
        return (regrets + self._neighbours @ regrets) / 2

    def _by_pieces(self, labels: Array) -> Array:
        """Give each whole piece to the motion that fits it best."""
        totals = np.eye(self._pieces.max() + 1)[self._pieces].T @ self._regrets(labels)
        return by_first_appearance(totals.argmin(axis=1)[self._pieces])

    def _refinements(self, labels: Array) -> Iterator[Array]:
        """In turn fit the motions, and give each track the least of regret - neighbours' votes."""
        for _ in range(_ROUNDS):
            regrets = self._regrets(labels)
            for _ in range(_ROUNDS):
                votes = self._neighbours @ np.eye(regrets.shape[1])[labels]
                labels = (regrets - _NEIGHBOURLY * votes).argmin(axis=1)
            yield (labels := by_first_appearance(labels))


def _merged_by_density(graph: Array, labels: Array) -> Iterator[Array]:
    """The partition, and those that follow as the groups most densely linked are merged."""
    links = links_between(graph, labels)
    while len(links) > 1:
        yield labels
        closeness = links / np.outer(links.sum(axis=1), links.sum(axis=1))
        np.fill_diagonal(closeness, -1)
        keep, drop = sorted(divmod(int(closeness.argmax()), len(links)))
        groups = np.arange(len(links))
        merged = np.where(groups == drop, keep, groups - (groups > drop))
        labels, links = merged[labels], links_between(links, merged)
