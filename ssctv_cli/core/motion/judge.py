"""How good a partition of the tracks is, and whether its groups are different motions.

The weights were fitted to Hopkins 155, KT3DMoSeg and rendered scenes together; those of the log
odds by logistic regression.
"""

from itertools import combinations

import numpy as np

from ssctv_cli.core.motion.graphs import Graphs, links_between
from ssctv_cli.core.motion.pairs import FEWEST_POINTS
from ssctv_cli.core.motion.rigidity import Rigidity
from ssctv_cli.core.types import Array

_EXACT = 1e-5  # an error that counts as none, where the tracks span -1 to 1
_UNTESTED = 0.3  # the extra misfit of a track in a group too small to fit a motion to
_JOINT_CUT, _SUBSPACE_CUT, _SEPARATION = 0.28, 0.06, 0.28  # the weights in `cost`
_CLEAN_CUT = 0.002  # a share of the links under which a cut gets no better
_SMALLNESS = 2  # a group of m tracks costs this over m, since a few bad tracks make a clean cut


class Judge:
    """A track's misfit under a group is the log of its error under that group's rigid motion."""

    def __init__(self, graphs: Graphs, rigidity: Rigidity, places: Array) -> None:
        self._graphs, self._rigidity, self._places = graphs, rigidity, places
        as_one = np.log(rigidity.errors(np.ones(len(places), bool)) + _EXACT)
        typical = np.nanmedian(as_one) if np.isfinite(as_one).any() else 0
        self._untested = np.nan_to_num(as_one, nan=typical) + _UNTESTED

    def misfits(self, labels: Array) -> Array:
        """(tracks, groups)."""
        return np.column_stack([self._misfit(labels == k) for k in range(labels.max() + 1)])

    def cost(self, labels: Array) -> float:
        """Lower is better, among partitions into the same number of groups.

        The mean misfit, plus the log share of the links that are cut, minus the separation of the
        two groups whose motions best explain each other. Halves of one body are not separated.
        """
        sizes = np.bincount(labels)
        means = np.eye(len(sizes))[labels].T @ self.misfits(labels) / sizes[:, None]
        strangeness = means - np.diag(means)[:, None]
        mutual = (strangeness + strangeness.T)[np.triu_indices(len(sizes), 1)] / 2
        return float(
            np.diag(means) @ sizes / len(labels)
            + _JOINT_CUT * _log_cut(self._graphs.joint, labels)
            + _SUBSPACE_CUT * _log_cut(self._graphs.subspace, labels)
            + _SMALLNESS * (1 / sizes).sum()
            - _SEPARATION * mutual.min(initial=2)
        )

    def distinctness(self, labels: Array) -> Array:
        """For each group, the log odds that its motion differs from that of the likest other."""
        sizes = np.bincount(labels)
        odds = np.full((len(sizes), len(sizes)), np.inf)
        own = self.misfits(labels)[np.arange(len(labels)), labels]
        links = [links_between(g, labels) for g in (self._graphs.joint, self._graphs.subspace)]
        parallax = [
            np.log(self._rigidity.parallax(labels == k) + _EXACT) for k in range(len(sizes))
        ]
        for a, b in combinations(np.argsort(sizes, kind="stable"), 2):
            small, large = labels == a, labels == b
            merged = self._misfit(small | large)
            extent = self._places[small].std(axis=0).sum() / (self._places.std(axis=0).sum() + 1e-9)
            in_depth = (
                -9.6
                # One motion for both fits worse: on the whole, and than the larger fits alone.
                + 8.0 * (merged - own)[small | large].sum() / len(labels)
                + 2.3
                * min(merged[small].mean() + merged[large].mean() - 2 * own[large].mean(), 2.5)
                # They prefer other models, beyond merely lying far apart as subspaces show.
                - 3.3 * np.log(_leak(links[0], a, b) + 0.001)
                + 2.45 * np.log(_leak(links[1], a, b) + 0.01)
                # The smaller is dense in the picture, as an object is and half a landscape is not.
                + 2.5 * np.log(small.mean() / (extent + 0.02) ** 2)
            )
            # Before a fixed or turning camera, any object that slides fits the same epipolar
            # geometry as the background. But it breaks the homography that the background obeys.
            alone = max(_mean(parallax[b][large]), _mean(parallax[a][small]))
            jump = np.clip(_mean(parallax[b][small]) - alone, 0, 4)
            on_flat = -5.2 + 3.7 * jump - 5.1 * _mean((parallax[b] - own)[large])
            odds[a, b] = odds[b, a] = np.fmax(in_depth, on_flat)
        # So few tracks are more often stray ones, as at the edge of an object, than a motion.
        return np.minimum(odds.min(axis=1), np.where(sizes < FEWEST_POINTS, -1, np.inf))

    def _misfit(self, group: Array) -> Array:
        misfit = np.log(self._rigidity.errors(group) + _EXACT)
        return np.where(np.isnan(misfit), self._untested, misfit)


def _log_cut(graph: Array, labels: Array) -> float:
    links = links_between(graph, labels)
    return np.log(max(1 - np.trace(links) / links.sum(), 0) + _CLEAN_CUT)


def _leak(links: Array, a: int, b: int) -> float:
    """The weight between two groups, over the whole weight of the lighter one."""
    return links[a, b] / min(links[a].sum(), links[b].sum())


def _mean(values: Array) -> float:
    """The mean of those that are not NaN, or NaN."""
    known = values[~np.isnan(values)]
    return known.mean() if len(known) else np.nan
