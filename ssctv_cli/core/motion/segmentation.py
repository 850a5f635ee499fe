"""Motion segmentation, from tracks to labels.

1. `gaps` fills the tracks, and finds the positions not to trust.
2. `graphs` links the tracks that move alike, by the evidence in `affinities`.
3. `search` proposes and refines partitions.
4. `judge` ranks them by how well rigid motions explain the tracks, and counts the motions.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit

from ssctv_cli.core.graphs.links import indicators, largest, margins
from ssctv_cli.core.motion.affinities import self_expression
from ssctv_cli.core.motion.gaps import held, is_seen, repair_tracks
from ssctv_cli.core.motion.graphs import build_graphs
from ssctv_cli.core.motion.judge import Judge
from ssctv_cli.core.motion.pairs import FEWEST_POINTS, frame_pairs, thinned
from ssctv_cli.core.motion.rigidity import Rigidity
from ssctv_cli.core.motion.search import Search
from ssctv_cli.core.types import Array

MOST_MOTIONS = 10  # that an estimate considers
_PATIENCE = 2  # larger counts that are tried in vain before an estimate stops
_MOST_LEADERS = 2500  # tracks that are grouped directly; the others follow their neighbours
_FOLLOWED = 3
_VELOCITY_WEIGHT = 20  # frames of movement that count as much as the distance between two points
# The time between paired frames, as a share of a track's. Longer shows more motion in fewer points.
_GRAPH_BASELINE, _RIGID_BASELINE = 0.25, 0.4
_MODELS, _QUICK_MODELS = 640, 160  # in each pair of frames; more find smaller objects
_SURE, _CERTAIN = 3, 20.0  # log odds
_CAUTION = 2  # divides the log odds, which were fitted on the benchmarks, for the confidence


@dataclass(frozen=True)
class Motions:
    """The groups of tracks, and what was computed on the way to them."""

    labels: Array
    confidence: Array
    count_scores: dict[int, float]  # positive for the estimated count alone; empty if it was given
    filled: Array
    coefficients: Array
    graph: Array


class _Groups(NamedTuple):
    labels: Array
    confidence: Array
    count_scores: dict[int, float]
    graph: Array


def segment_motions(tracks: Array, count: int | None, seed: int) -> Motions:
    """Group (points, frames, 2) tracks into `count` motions or, with None, as many as there are.

    Stretches of time that no track joins, such as the shots of a video, are grouped one by one.
    Their backgrounds share a label, and their other labels are used again.
    """
    scaled, centre, extent = normalised(tracks)
    n, filled = len(tracks), held(scaled)
    labels, confidence = np.zeros(n, int), np.zeros(n)
    graph = np.full((n, n), 1e-12, np.float32)  # not 0, since two shots are no fault of the graph
    scores: dict[int, float] = {}
    for rows, span in stretches(is_seen(tracks), count or 1):
        filled[rows, span], seen = repair_tracks(scaled[rows, span])
        groups = _group(filled[rows, span], seen, count, seed)
        if groups.labels.max() >= labels.max():
            scores = groups.count_scores
        background = background_label(scaled[rows, span], groups.labels)
        labels[rows] = (groups.labels - background) % (groups.labels.max() + 1)
        confidence[rows], graph[np.ix_(rows, rows)] = groups.confidence, groups.graph
    restored = filled * extent + centre
    return Motions(labels, confidence, scores, restored, self_expression(filled), graph)


def normalised(tracks: Array) -> tuple[Array, Array, float]:
    """The tracks within about -1 to 1, and the centre and extent that take them back."""
    centre = np.nanmean(tracks.reshape(-1, 2), axis=0, dtype=float)
    extent = float(np.nanquantile(np.abs(tracks - centre), 0.99)) or 1
    return (tracks - centre) / extent, centre, extent


def stretches(seen: Array, fewest: int) -> list[tuple[Array, slice]]:
    """The tracks and frames of each stretch of time that no track leaves.

    Those with under `fewest` tracks are left out; if all are, the whole clip is one stretch.
    """
    frames = np.arange(seen.shape[1])
    first, last = seen.argmax(axis=1), frames[-1] - seen[:, ::-1].argmax(axis=1)
    is_joined = ((first[:, None] < frames) & (frames <= last[:, None])).any(axis=0)
    found = [
        (np.flatnonzero((start <= first) & (first < end)), slice(start, end))
        for start, end in pairwise([*np.flatnonzero(~is_joined), len(frames)])
    ]
    whole = np.arange(len(seen)), slice(len(frames))
    return [(rows, span) for rows, span in found if len(rows) >= fewest] or [whole]


def _group(filled: Array, seen: Array, count: int | None, seed: int) -> _Groups:
    """Group the leaders, and let the other tracks follow them."""
    leaders = _leaders(filled, seen, count or 1, seed)
    groups = _group_leaders(filled[leaders], seen[leaders], count, seed)
    following = _following(filled, seen, leaders)
    votes = following @ np.eye(groups.labels.max() + 1)[groups.labels]
    # One position shows no motion.
    confidence = (
        (following @ groups.confidence).clip(0, 1)
        * votes.max(axis=1).clip(0, 1)
        * (seen.sum(axis=1) > 1)
    )
    graph = following @ (following @ groups.graph).T
    return _Groups(votes.argmax(axis=1), confidence, groups.count_scores, graph)


def background_label(tracks: Array, labels: Array) -> int:
    """The group that is spread most widely over the picture, which need not be the largest."""
    seen = is_seen(tracks)
    places = _places(tracks, seen)
    groups = (places[(labels == k) & seen.any(axis=1)] for k in range(labels.max() + 1))
    return int(np.argmax([group.var(axis=0).sum() if len(group) else 0 for group in groups]))


def start_search(filled: Array, seen: Array, most: int, seed: int, *, quick: bool) -> Search:
    """A search for up to `most` motions. A `quick` one rests on fewer frames and models."""
    pairs, rigid_pairs = (frame_pairs(filled, seen, b) for b in (_GRAPH_BASELINE, _RIGID_BASELINE))
    if quick:
        pairs, rigid_pairs = thinned(pairs), thinned(rigid_pairs)
    graphs = build_graphs(filled, seen, pairs, _QUICK_MODELS if quick else _MODELS, seed)
    judge = Judge(graphs, Rigidity(len(seen), rigid_pairs), _places(filled, seen))
    return Search(graphs, judge, most)


def _group_leaders(filled: Array, seen: Array, count: int | None, seed: int) -> _Groups:
    """Search, unless a quick look already finds `count` groups beyond doubt."""
    if count:
        search = start_search(filled, seen, count, seed, quick=True)
        search.try_proposals(count)
        odds = search.judge.distinctness(labels := search.best(count))
        if len(odds) == count and odds.min() > _SURE:
            return _Groups(labels, _confidence(search.graph, labels, odds), {}, search.graph)

    n = len(seen)
    most = min(count + 1, n) if count else min(MOST_MOTIONS, max(n // FEWEST_POINTS, 1))
    search = start_search(filled, seen, most, seed, quick=False)
    if count:
        for k in range(2, most + 1):
            search.explore(k)
    scores = {} if count else _count_scores(search, most)
    labels = search.best(count or max(scores, key=scores.__getitem__))
    # If a finer partition came close, any of the groups may be two.
    finer = max((score for k, score in scores.items() if k > labels.max() + 1), default=-np.inf)
    odds = np.minimum(search.judge.distinctness(labels), -finer)
    return _Groups(labels, _confidence(search.graph, labels, odds), scores, search.graph)


def _count_scores(search: Search, most: int) -> dict[int, float]:
    """For each count, the log odds that its groups are all distinct and those of no larger one."""
    odds = {1: _CERTAIN}
    for count in range(2, most + 1):
        search.explore(count)
        odds |= {k: search.judge.distinctness(search.best(k)).min() for k in range(2, count + 1)}
        if count >= max(k for k in odds if odds[k] > 0) + _PATIENCE:
            break
    return {k: float(min([odds[k], _CERTAIN, *(-odds[j] for j in odds if j > k)])) for k in odds}


def _confidence(graph: Array, labels: Array, odds: Array) -> Array:
    """The lead of a track's group among its links, times the chance that the group is a motion."""
    return margins(graph @ indicators(labels), labels) * expit(odds / _CAUTION)[labels]


def _places(tracks: Array, seen: Array) -> Array:
    """Each track's mean position."""
    total = tracks.sum(axis=1, where=seen[..., None])
    return total / np.maximum(seen.sum(axis=1, keepdims=True), 1)


def _leaders(filled: Array, seen: Array, count: int, seed: int) -> Array:
    """The tracks to group directly: those that some pair of frames shows, up to a limit."""
    pairs = frame_pairs(filled, seen, _GRAPH_BASELINE)
    paired = np.unique([point for pair in pairs for point in pair.points.tolist()]).astype(int)
    chosen = paired if len(paired) >= count else np.arange(len(seen))
    return np.sort(np.random.default_rng(seed).permutation(chosen)[: max(_MOST_LEADERS, count)])


def _following(filled: Array, seen: Array, leaders: Array) -> csr_array:
    """(tracks, leaders) weights. A leader follows itself, and another track the nearest leaders.

    Nearness is in position and velocity, over the frames in which the follower is seen.
    """
    others = np.delete(np.arange(len(seen)), leaders)
    both = np.concatenate([filled, _VELOCITY_WEIGHT * np.diff(filled, axis=1)], axis=1)
    known = np.hstack([seen, seen[:, 1:] & seen[:, :-1]])[others].repeat(2, axis=1)
    rows = both.reshape(len(seen), -1)
    closeness = 2 * (rows[others] * known) @ rows[leaders].T - known @ (rows[leaders] ** 2).T
    nearest = largest(closeness, _FOLLOWED)[0]
    weights = np.zeros((len(seen), len(leaders)), np.float32)
    weights[leaders, np.arange(len(leaders))] = 1
    weights[others[:, None], nearest] = 1 / nearest.shape[1]
    return csr_array(weights)
