"""Each sample's most similar samples, with no n x n matrix."""

from collections.abc import Iterator

import numpy as np

from ssctv_cli.core.jit import kernel
from ssctv_cli.core.lengths import unit_rows
from ssctv_cli.core.subspaces import principal_axes
from ssctv_cli.core.types import Array

_CANDIDATES = 3000  # a query meets this many atoms; up to this many, the search is exact
_CELL = 150
_BLOCK = 1024
_SKETCH = 32


def nearest(
    queries: Array, guides: Array, atoms: Array, count: int, *, same: bool, mirrored: bool
) -> tuple[Array, Array]:
    """Each query's `count` closest atoms and their cosines, over the query's observed entries.

    Atoms have unit length. So have `guides`, the filled queries, by which a large search is
    narrowed. With `same`, query i is atom i, and is not its own neighbour.
    With `mirrored`, an atom is as close as its negative, as it is within a subspace.
    """
    count = min(count, len(atoms) - same)
    columns = np.zeros((len(queries), count), np.int32)
    cosines = np.zeros((len(queries), count), np.float32)
    for rows, candidates in _blocks(guides, atoms, mirrored):
        block = queries[rows]
        pool = atoms if len(candidates) == len(atoms) else atoms[candidates]
        holes = np.isnan(block)
        if holes.any():
            scores = unit_rows(np.where(holes, 0, block)) @ pool.T
            scores /= np.sqrt((~holes).astype(np.float32) @ (pool * pool).T + 1e-12)
        else:
            scores = unit_rows(block) @ pool.T
        _keep_best(np.abs(scores) if mirrored else scores, rows, candidates, same, columns, cosines)
    return columns, cosines


def _blocks(queries: Array, atoms: Array, mirrored: bool) -> Iterator[tuple[Array, Array]]:
    """Groups of similar queries, each with the atoms that lie closest to some of them."""
    if len(atoms) <= _CANDIDATES or len(queries) <= _CELL:
        for start in range(0, len(queries), _BLOCK):
            yield np.arange(start, min(start + _BLOCK, len(queries))), np.arange(len(atoms))
        return
    mean, axes = principal_axes(atoms, _SKETCH)
    centre = 0 if mirrored else mean @ axes
    points, targets = (unit_rows(rows @ axes - centre) for rows in (atoms, queries))
    for rows in _cells(targets, np.arange(len(targets))):
        closeness = points @ targets[rows].mean(axis=0)
        closeness = np.abs(closeness) if mirrored else closeness
        yield rows, np.sort(np.argpartition(closeness, -_CANDIDATES)[-_CANDIDATES:])


def _cells(points: Array, rows: Array) -> Iterator[Array]:
    """Split by 2-means until the cells are small."""
    if len(rows) <= 2 * _CELL:
        yield rows
        return
    centred = points[rows] - points[rows].mean(axis=0)
    side = centred @ centred[0]
    for _ in range(6):
        side = centred @ (np.sign(side) @ centred)
    order, quarter = np.argsort(side), len(rows) // 4
    for half in np.split(rows[order], [np.clip((side < 0).sum(), quarter, 3 * quarter)]):
        yield from _cells(points, half)


@kernel
def _keep_best(
    scores: Array, rows: Array, candidates: Array, same: bool, columns: Array, cosines: Array
) -> None:
    """Write each row's best scores and their candidates, best first."""
    count = columns.shape[1]
    peaks = np.empty(max(128, count + 1), np.float32)
    kept = np.empty(scores.shape[1] + 1, np.float32)
    places = np.empty(len(kept), np.int32)
    for r in range(len(rows)):
        row = scores[r]
        if same:
            own = np.searchsorted(candidates, rows[r])
            if own < len(row) and candidates[own] == rows[r]:
                row[own] = -2
        # The count-th highest peak of interleaved groups is a floor that few other scores reach.
        peaks[:] = -2
        for start in range(0, len(row), len(peaks)):
            group = row[start : start + len(peaks)]
            for t in range(len(group)):
                peaks[t] = max(peaks[t], group[t])
        floor = np.float32(-1.5)
        for peak in peaks:
            floor = max(floor, peak if _count_from(peaks, peak) >= count else floor)
        size = 0
        for j in range(len(row)):
            kept[size], places[size] = row[j], j
            size += row[j] >= floor
        filled = 0
        for t in range(size):  # place by rank, which unlike sorting has no branch to mispredict
            rank = np.int32(0)
            for u in range(size):
                rank += (kept[u] > kept[t]) | ((kept[u] == kept[t]) & (u < t))
            if rank < count:
                columns[rows[r], rank], cosines[rows[r], rank] = candidates[places[t]], kept[t]
                filled += 1
                if filled == count:
                    break


@kernel
def _count_from(values: Array, floor: float) -> int:
    count = np.int32(0)
    for t in range(len(values)):
        count = np.int32(count + (values[t] >= floor))
    return int(count)
