"""The number of clusters in a graph of neighbours.

Let N(k) be the normalised cut of k clusters: the sum of the shares of their links that leave them.
It rises slowly while true clusters are separated, and quickly once they are cut through. So the
evidence for k is the bend of N there,

    log((slope above k + c) / (slope below k + c))

If even the first cuts are costly and no bend is sharp, the estimate is one cluster.
"""

import numpy as np
from scipy.sparse import csr_array
from scipy.special import softmax

from ssctv_cli.core.graphs.merging import Links, coarsenings, totals
from ssctv_cli.core.types import Array

_POWERS = (0.75, 1.0)  # N is the mean over these ways to merge, which evens out their luck
_SPAN = 2  # slopes are taken from k / span and up to k x span
# c = 0.015 + 0.1 / k. Smaller slopes are all alike, and those of the first few cuts are noisy.
_FLOOR, _NOISE = 0.015, 0.1
_FINER = 0.14  # of two equally sharp bends prefer the later, which is harder to get by chance
_TEMPERATURE = 0.2  # counts whose evidence is within about this of the best are plausible
_PULL = 2.5  # towards the mean of the plausible counts; more is steadier, and less often exact
_NEAR = 1.15  # the exact count is sought within this factor of the bend
_FIRST_CUTS = 10
_ONE = (5, 1.15)  # the evidence for 1 is a x (the mean slope of the first cuts) - b
_CHANCE = (1.3, 13)  # and at most a + b / samples: one cluster seldom has a sharper bend
_SMALLEST = 3  # samples in an average cluster
_OFFERED, _FLANK = 5, 0.3  # counts that are listed, and the least log ratio between two of them


def count_scores(graph: csr_array) -> dict[int, float]:
    """The estimated number of clusters and the runners-up, each with the evidence for its scale."""
    cuts = np.mean([_normalised_cuts(Links.of(graph), power) for power in _POWERS], axis=0)
    counts = np.arange(2, graph.shape[0] // _SMALLEST + 1)
    if not len(counts):
        return {1: 0.0}
    evidence = _bends(cuts, counts) * counts**_FINER
    # The best of several near-equal bends changes with a few samples, but their mean hardly does.
    logs = np.log(counts)
    centre = softmax(evidence / _TEMPERATURE - logs) @ logs
    peak = counts[np.argmax(evidence - _PULL * (logs - centre) ** 2)]
    scores = {_sharpest_near(cuts, counts, peak): float(evidence.max())}
    scores[1] = _evidence_for_one(cuts)
    # A peak's own flanks are no second opinion.
    while len(scores) < _OFFERED and (others := abs(logs - np.log(peak)) > _FLANK).any():
        counts, logs, evidence = counts[others], logs[others], evidence[others]
        peak = counts[evidence.argmax()]
        scores.setdefault(_sharpest_near(cuts, counts, peak), float(evidence.max()))
    return dict(sorted(scores.items(), key=lambda item: -item[1]))


def plausible_counts(scores: dict[int, float]) -> list[int]:
    """The runners-up on another scale that have nearly as much evidence as the estimate."""
    (best, top), *others = scores.items()
    close = (count for count, score in others if score > top - _TEMPERATURE)
    return sorted(count for count in close if max(count / best, best / count) > 1.5)


def _normalised_cuts(links: Links, power: float) -> Array:
    """N(0), N(1), ..., interpolated between the numbers of clusters that merging passes through."""
    n = len(links.starts) - 1
    curve = {1: 0.0, n: float(n)}
    for labels in coarsenings(links, 1, power, finely_below=n // _SMALLEST):
        inner, volume = totals(links, labels)
        curve[len(volume)] = float(np.sum((volume - inner) / np.maximum(volume, 1e-30)))
    known, cuts = zip(*sorted(curve.items()), strict=True)
    return np.interp(np.arange(n + 1), known, cuts)


def _bends(cuts: Array, counts: Array) -> Array:
    def slope(others: Array) -> Array:
        rise = np.interp(others, np.arange(len(cuts)), cuts) - cuts[counts]
        return np.maximum(rise / (others - counts), 0) + _FLOOR + _NOISE / counts

    return np.log(slope(counts * _SPAN) / slope(counts / _SPAN))


def _evidence_for_one(cuts: Array) -> float:
    n = len(cuts) - 1
    first = min(_FIRST_CUTS, n)
    return float(min(_ONE[0] * cuts[first] / (first - 1) - _ONE[1], _CHANCE[0] + _CHANCE[1] / n))


def _sharpest_near(cuts: Array, counts: Array, peak: int) -> int:
    """The count near `peak` whose next cut costs the most above its last one."""
    near = counts[(counts >= peak / _NEAR) & (counts <= max(peak * _NEAR, peak + 1))]
    return int(near[np.argmax(cuts[near + 1] - 2 * cuts[near] + cuts[near - 1])])
