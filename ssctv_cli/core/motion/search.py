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
_WORST = (0.75, 0.9)  # quantiles of a group's misfit, above which its tracks may leave it
_REFINED = 2  # proposals for each number of groups
_ROUNDS = 3
_OUTLIER = 2  # the most misfit that counts against a group, so that neighbours can outvote it
_NEIGHBOURLY = 1.5  # the misfit that a track accepts to join all its neighbours


class Search:
    """Finds partitions into 2, 3, ... groups in turn, each helped by those next to it."""

    def __init__(self, graphs: Graphs, judge: Judge, most: int) -> None:
        n = len(graphs.joint)
        self.judge, self.graph = judge, graphs.joint
        self._neighbours = graphs.local / graphs.local.sum(axis=1)[:, None]
        self._costs: dict[int, dict[bytes, float]] = defaultdict(dict)
        self._proposals: dict[int, list[Array]] = defaultdict(list)
        self._cost(np.zeros(n, int))

        n_pieces = max(min(_PIECES, n // _SMALLEST_PIECE), most, 2)
        for graph in (*graphs.proposers, graphs.local):
            pieces = np.arange(n)
            for labels in coarsenings(Links.of(graph), 2, _EVENNESS, 2 * n_pieces):
                self._proposals[labels.max() + 1].append(labels)
                pieces = labels if labels.max() + 1 >= n_pieces else pieces
            for labels in _merged_by_density(graphs.joint, pieces):
                self._proposals[labels.max() + 1].append(labels)
        self._pieces = pieces  # those of the local graph

    def best(self, count: int) -> Array:
        """The best partition found so far into `count` groups or, if there is none, into fewer."""
        if not (costs := self._costs[count]):
            return self.best(count - 1)
        return np.frombuffer(min(costs, key=costs.__getitem__), np.int64).copy()

    def try_proposals(self, count: int) -> None:
        """Try only the graphs' own proposals."""
        self._refine(self._proposals.pop(count, []), _REFINED)

    def explore(self, count: int) -> None:
        """Try partitions into `count` groups, and then better coarser ones by merging the best."""
        self.try_proposals(count)
        self._split(count - 1)
        for fewer in range(count - 1, 1, -1):
            finer, before = self.best(fewer + 1), self.best(fewer)
            merged = (np.where(finer == a, b, finer) for a, b in combinations(range(fewer + 1), 2))
            self._refine(merged, 1)
            if (self.best(fewer) == before).all():
                break
            self._split(fewer)

    def _split(self, count: int) -> None:
        """Add a group to the best partition into `count`: a piece, or the worst of a group."""
        labels = self.best(count)
        misfit = self.judge.misfits(labels)[np.arange(len(labels)), labels]
        misfit = self._neighbours @ misfit
        parts = [self._pieces == piece for piece in range(self._pieces.max() + 1)]
        for group in (labels == k for k in range(labels.max() + 1)):
            parts += [group & (misfit > q) for q in np.quantile(misfit[group], _WORST)]
        self._refine((np.where(part, count, labels) for part in parts), _REFINED)

    def _refine(self, partitions: Iterable[Array], how_many: int) -> None:
        """Judge them all, and go on from the best few."""
        distinct = {labels.tobytes(): labels for labels in map(by_first_appearance, partitions)}
        finest = max((labels.max() for labels in distinct.values()), default=0)
        rivals = [labels for labels in distinct.values() if labels.max() == finest]
        for labels in sorted(rivals, key=self._cost)[:how_many]:
            for start in (labels, self._by_pieces(labels)):
                for refined in self._refinements(start):
                    self._cost(refined)

    def _cost(self, labels: Array) -> float:
        """The judge's verdict, which is kept."""
        costs, key = self._costs[labels.max() + 1], labels.astype(np.int64).tobytes()
        if key not in costs:
            costs[key] = self.judge.cost(labels)
        return costs[key]

    def _regrets(self, labels: Array) -> Array:
        """How much worse each group's motion fits a track and its neighbours than the best does."""
        misfits = self.judge.misfits(labels)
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
