"""The number of clusters in a graph of neighbours.

Let N(k) be the normalised cut of k clusters: the sum of their leaks. Parting true clusters raises
it slowly, and cutting through them quickly. So the evidence for k is the bend of N there,

    log((slope above k + c) / (slope below k + c))

Where even the first cuts are dear, as in one cluster or in noise, 1 has the most evidence.
"""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array

from ssctv_cli.core.graphs.merging import Links, coarsenings, totals
from ssctv_cli.core.types import Array

_POWER = 0.75
_SPAN = 1.5  # slopes are taken from k / span and to k x span, which evens out the merging's luck
_CHEAP = 0.02  # c: cuts that cost much less than this are all alike
_TRUE_CUT = 0.12  # the slope below 1; more makes the answer 1 rarer
_FINER = 0.08  # of two equally clear counts prefer the larger, which is harder to get by chance
_SMALLEST = 3  # samples in an average cluster
_OFFERED = 5


def count_scores(*graphs: csr_array) -> dict[int, float]:
    """The likeliest numbers of clusters, best first, each with its mean evidence in the graphs."""
    counts = np.arange(1, max(graphs[0].shape[0] // _SMALLEST, 1) + 1)
    cuts = [_normalised_cut(graph) for graph in graphs]
    scores = np.mean([_bend(cut, counts) for cut in cuts], axis=0) * counts**_FINER
    # The ratio finds the scale, but stops short where the last true cuts are dear. So of the peak
    # and the next two counts, take the one with the widest gap between the cuts after and before.
    costs = np.diff(cuts[0](np.arange(-1, len(counts) + 3)))
    gaps = np.minimum(costs[2:-1], costs[3:]) - np.maximum(costs[:-3], costs[1:-2])
    offered: dict[int, float] = {}
    while len(offered) < _OFFERED and np.isfinite(scores).any():
        peak = int(scores.argmax())
        count = 1 + (peak + int(gaps[peak : peak + 3].argmax()) if peak else 0)
        offered.setdefault(count, float(scores[peak]))
        # A peak's flanks are no second opinion.
        scores[np.abs(np.log(counts / counts[peak])) < np.log(_SPAN) / 2] = -np.inf
    return offered


def _normalised_cut(graph: csr_array) -> Callable[[Array], Array]:
    """N, between the numbers of clusters that merging passes through."""
    links, n = Links.of(graph), graph.shape[0]
    curve = {1: 0.0, n: float(n)}
    for labels in coarsenings(links, 1, _POWER, finely_below=n // _SMALLEST):
        inner, volume = totals(links, labels)
        curve[len(volume)] = float(np.sum((volume - inner) / np.maximum(volume, 1e-30)))
    known, cuts = zip(*sorted(curve.items()), strict=True)
    return lambda counts: np.interp(counts, known, cuts)


def _bend(cut: Callable[[Array], Array], counts: Array) -> Array:
    def slope(others: Array) -> Array:
        return np.maximum((cut(others) - cut(counts)) / (others - counts), 0)

    # One cluster often has a first cut that is cheap, so 1 is judged by the cuts up to ten.
    above = slope(np.where(counts > 1, np.maximum(counts * _SPAN, counts + 1), 10))
    below = np.where(counts > 1, slope(np.minimum(counts / _SPAN, counts - 1)), _TRUE_CUT)
    return np.log((above + _CHEAP) / (below + _CHEAP))
