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
    for keys in _probe(distinct, probes, rng.uniform(1, 2, _PROBE_SIZE)):
        seen = np.flatnonzero(keys == keys)
        _merge_runs(distinct, seen[np.argsort(keys[seen])], keys, keeper)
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
def _probe(samples: Array, probes: Array, weights: Array) -> Array:
    """A key a probe and sample; NaN where the probe hits a hole or only flat background."""
    keys = np.empty((len(probes), len(samples)))
    for i in range(len(samples)):
        for q in range(len(probes)):
            key, varies = 0.0, False
            for t in range(probes.shape[1]):
                key += weights[t] * samples[i, probes[q, t]]
                varies |= samples[i, probes[q, t]] != samples[i, probes[q, 0]]
            keys[q, i] = key if varies else np.nan
    return keys


@kernel
def _merge_runs(samples: Array, order: Array, keys: Array, keeper: Array) -> None:
    """Join the copies among neighbours in `order`. `keeper` leads each to the one that stays."""
    for t in range(1, len(order)):
        i, j = order[t - 1], order[t]
        if keys[i] != keys[j]:
            continue
        while keeper[i] != i:
            i = keeper[i]
        while keeper[j] != j:
            j = keeper[j]
        if i != j and _same(samples[i], samples[j]):
            i, j = min(i, j), max(i, j)
            keeper[j] = i
            for p in range(samples.shape[1]):
                if samples[i, p] != samples[i, p]:
                    samples[i, p] = samples[j, p]


@kernel
def _same(a: Array, b: Array) -> bool:
    """Equal wherever both are observed, and that covers a fair part of what each one shows."""
    shared, only_a, only_b = 0.0, 0.0, 0.0
    for p in range(len(a)):
        if a[p] == b[p]:
            shared += a[p] ** 2
        elif a[p] == a[p] and b[p] == b[p]:
            return False
        elif a[p] == a[p]:
            only_a += a[p] ** 2
        elif b[p] == b[p]:
            only_b += b[p] ** 2
    return 3 * shared >= max(only_a, only_b) and _shared_detail(a, b) >= _MIN_DETAIL


@kernel
def _shared_detail(a: Array, b: Array) -> float:
    """Roughly the bits on which both agree: changes of value x log2(different values).

    Different samples agree by chance where they have few levels and few edges.
    """
    levels, n_levels = np.empty(_MOST_LEVELS, a.dtype), 0
    changes, last = -1, np.nan
    for p in range(len(a)):
        if a[p] == b[p] and a[p] != last:
            changes, last, is_new = changes + 1, a[p], n_levels < _MOST_LEVELS
            for t in range(n_levels):
                is_new &= levels[t] != last
            if is_new:
                levels[n_levels], n_levels = last, n_levels + 1
    return changes * np.log2(max(n_levels, 1))
