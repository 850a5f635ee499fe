"""How good a partition of the tracks is, and whether its groups are different motions.

The weights were chosen on Hopkins 155, KT3DMoSeg and rendered scenes together.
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
_CLEAR = 2.5  # an excess of misfit past which two motions get no more different
_SMALLNESS = 2  # a group of m tracks costs this over m, since a few bad tracks make a clean cut
# The weights of `pair_features` in two log odds that a pair of groups moves differently: one for
# any scene, and one for a background without depth. They come from a logistic regression;
# `make motion-study PARTS=weights` repeats it on today's partitions, and compares the two.
WEIGHTS = (-12.8, 9.5, 2.9, -3.2, 1.85, 2.3, -5.8, 3.7, -4.8)
_IN_DEPTH = 6  # how many belong to the first


class Judge:
    """A track's misfit under a group is the log of its error under that group's rigid motion."""

    def __init__(self, graphs: Graphs, rigidity: Rigidity, places: Array) -> None:
        self._graphs, self._rigidity, self._places = graphs, rigidity, places
        as_one = np.log(rigidity.errors(np.ones(len(places), bool)) + _EXACT)
        typical = np.nanmedian(as_one) if np.isfinite(as_one).any() else 0
        self._untested = np.nan_to_num(as_one, nan=typical) + _UNTESTED
        self._known: dict[bytes, Array] = {}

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
        excess = means - np.diag(means)[:, None]
        mutual = (excess + excess.T)[np.triu_indices(len(sizes), 1)] / 2
        return float(
            np.diag(means) @ sizes / len(labels)
            + _JOINT_CUT * _log_cut(self._graphs.joint, labels)
            + _SUBSPACE_CUT * _log_cut(self._graphs.subspace, labels)
            + _SMALLNESS * (1 / sizes).sum()
            - _SEPARATION * mutual.min(initial=2)
        )

    def distinctness(self, labels: Array) -> Array:
        """For each group, the log odds that its motion differs from that of the likest other."""
        if (key := labels.tobytes()) not in self._known:
            self._known[key] = self._distinctness(labels)
        return self._known[key]

    def pair_features(self, labels: Array) -> dict[tuple[int, int], list[float]]:
        """For each two groups, the smaller first, the measures of how differently they move."""
        groups = np.eye(labels.max() + 1, dtype=bool)[labels].T
        own = self.misfits(labels)[np.arange(len(labels)), labels]
        parallax = [np.log(self._rigidity.parallax(group) + _EXACT) for group in groups]
        features = {}
        for a, b in combinations(np.argsort(np.bincount(labels), kind="stable"), 2):
            small, large = groups[a], groups[b]
            flat = _on_flat(parallax[a][small], parallax[b][small], parallax[b][large], own[large])
            features[a, b] = self._in_depth(small, large, own) + flat
        return features

    def _distinctness(self, labels: Array) -> Array:
        # So few tracks are more often stray ones, as at the edge of an object, than a motion.
        odds = np.where(np.bincount(labels) < FEWEST_POINTS, -1, np.inf)
        for pair, features in self.pair_features(labels).items():
            odds[[*pair]] = np.minimum(odds[[*pair]], log_odds(np.multiply(features, WEIGHTS)))
        return odds

    def _in_depth(self, small: Array, large: Array, own: Array) -> list[float]:
        """The measures for a scene of any depth. `own` holds the misfits."""
        merged = self._misfit(small | large)
        # One motion for both fits worse: on the whole, and than the larger group fits its own.
        gain = (merged - own)[small | large].sum() / len(own)
        excess = min(merged[small].mean() + merged[large].mean() - 2 * own[large].mean(), _CLEAR)
        # They prefer other models, beyond merely lying far apart, which the subspaces show.
        joint = np.log(_leak(self._graphs.joint, small, large) + 0.001)
        subspace = np.log(_leak(self._graphs.subspace, small, large) + 0.01)
        # The smaller is dense in the picture, as an object is and half a landscape is not.
        extent = self._places[small].std(axis=0).sum() / (self._places.std(axis=0).sum() + 1e-9)
        density = np.log(small.mean() / (extent + 0.02) ** 2)
        return [1, gain, excess, joint, subspace, density]

    def _misfit(self, group: Array) -> Array:
        misfit = np.log(self._rigidity.errors(group) + _EXACT)
        return np.where(np.isnan(misfit), self._untested, misfit)


def log_odds(terms: Array) -> Array:
    """The larger of the two log odds, from weighted features along the last axis."""
    return np.fmax(terms[..., :_IN_DEPTH].sum(axis=-1), terms[..., _IN_DEPTH:].sum(axis=-1))


def _log_cut(graph: Array, labels: Array) -> float:
    links = links_between(graph, labels)
    return np.log(max(1 - np.trace(links) / links.sum(), 0) + _CLEAN_CUT)


def _on_flat(small_alone: Array, small: Array, large: Array, misfit: Array) -> list[float]:
    """The measures for a small group that moves over a large one that shows no depth.

    Before a fixed or turning camera, whatever slides fits the background's epipolar geometry, but
    not its homography. `small` and `large` are log parallaxes under the large group's homography.
    """
    jump = np.clip(_mean(small) - max(_mean(large), _mean(small_alone)), 0, 4)
    depth = _mean(large - misfit)
    return [1, jump, depth]


def _leak(graph: Array, first: Array, second: Array) -> float:
    """The weight between two groups, over the whole weight of the lighter one."""
    groups = np.array([first, second], graph.dtype)
    links = groups @ graph
    return links[0] @ groups[1] / links.sum(axis=1).min()


def _mean(values: Array) -> float:
    """The mean of those that are not NaN, or NaN."""
    known = values[~np.isnan(values)]
    return known.mean() if len(known) else np.nan
