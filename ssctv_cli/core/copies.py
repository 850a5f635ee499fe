"""Find repeated samples, even where the copies have different holes.

A copy expresses its twin perfectly, which would break the graph into pairs.
"""

import numpy as np

from ssctv_cli.core.jit import kernel
from ssctv_cli.core.types import Array

_PROBES = 128  # at 30% missing, all of them miss a pair of copies once in 2,000 times
_PROBE_SIZE = 4
# Bits that two samples must agree on. Fewer would merge different thresholded digits.
_MIN_DETAIL = 60
_MOST_LEVELS = 16


def merge_copies(samples: Array) -> tuple[Array, Array]:
    """Return the distinct samples, with their copies' observed entries, and each sample's row.

    The rows come in an order that depends on their content alone, so that shuffling the input
    cannot change a result.
    """
    rng = np.random.default_rng(0)
    key = _fingerprints(samples, rng.uniform(1, 2, samples.shape[1:]))
    _, first, row = np.unique(key, return_index=True, return_inverse=True)
    distinct = samples[first]
    if not np.isnan(distinct).any():
        return distinct, row

    # Copies with different holes agree on a few probed entries; compare only such pairs in full.
    glimpse = np.nan_to_num(distinct[:: len(distinct) // 256 + 1])
    spread = glimpse.var(axis=0, dtype=float) + 1e-12
    probes = rng.choice(len(spread), (_PROBES, _PROBE_SIZE), p=spread / spread.sum())
    keeper = np.arange(len(distinct))
    keys = np.empty((_PROBES, len(distinct)))
    _probe(distinct, probes, rng.uniform(1, 2, _PROBE_SIZE), keys)
    for key, order in zip(keys, keys.argsort(axis=1), strict=True):
        _merge(distinct, key, order, keeper)
    while (keeper != keeper[keeper]).any():
        keeper = keeper[keeper]
    kept, merged_row = np.unique(keeper, return_inverse=True)
    return distinct[kept] if len(kept) < len(distinct) else distinct, merged_row[row]


@kernel
def _fingerprints(samples: Array, weights: Array) -> Array:
    """A weighted sum of each sample, equal for samples with the same values and holes."""
    keys = np.zeros(len(samples))
    for i in range(len(samples)):
        key = 0.0
        for p in range(samples.shape[1]):
            value = samples[i, p]
            key += weights[p] * (value if value == value else -np.pi)
        keys[i] = key
    return keys


@kernel
def _probe(samples: Array, probes: Array, weights: Array, keys: Array) -> None:
    """A key a probe and sample; infinite where the probe hits a hole or only flat background."""
    for i in range(len(samples)):
        for q in range(len(probes)):
            key, varies = 0.0, False
            for t in range(probes.shape[1]):
                key += weights[t] * samples[i, probes[q, t]]
                varies |= samples[i, probes[q, t]] != samples[i, probes[q, 0]]
            keys[q, i] = key if varies and key == key else np.inf  # NaN would be slow to sort


@kernel
def _merge(samples: Array, keys: Array, order: Array, keeper: Array) -> None:
    """Join the copies among neighbours in `order`. `keeper` leads each to the one that stays.

    Copies are equal wherever both are observed, and that covers a fair part of what each shows.
    Different samples agree by chance where they have few levels and few edges, so the shared part
    must also have detail, in bits: its changes of value x log2(its different values).
    """
    levels = np.zeros(_MOST_LEVELS)
    for place in range(1, len(order)):
        i, j = order[place - 1], order[place]
        if not keys[i] == keys[j] < np.inf:
            continue
        while keeper[i] != i:
            i = keeper[i]
        while keeper[j] != j:
            j = keeper[j]
        i, j = (i, j) if i < j else (j, i)
        shared = only_a = only_b = 0.0
        changes, n_levels, last = -1, 0, np.nan
        for p in range(samples.shape[1]):
            a, b = samples[i, p], samples[j, p]
            if i == j or a < b or b < a:
                break
            if a != b:
                only_a += a * a if a == a else 0
                only_b += b * b if b == b else 0
                continue
            shared += a * a
            if a != last:
                changes, last, t = changes + 1, a, 0
                while t < n_levels and levels[t] != a:
                    t += 1
                if t == n_levels < _MOST_LEVELS:
                    levels[t], n_levels = a, n_levels + 1
        else:
            is_covered = 3 * shared >= only_a and 3 * shared >= only_b
            if is_covered and n_levels and changes * np.log2(n_levels) >= _MIN_DETAIL:
                keeper[j] = i
                for p in range(samples.shape[1]):
                    if samples[i, p] != samples[i, p]:
                        samples[i, p] = samples[j, p]
