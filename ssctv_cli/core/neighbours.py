"""Each sample's most similar samples, with no n x n matrix."""

from collections.abc import Iterator

import numpy as np

from ssctv_cli.core.fill import unit_rows
from ssctv_cli.core.jit import kernel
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
    count = columns.shape[1]
    peaks = np.empty(count + 1, np.float32)
    for r in range(len(rows)):
        row, best, values = scores[r], columns[rows[r]], cosines[rows[r]]
        # Each of count + 1 interleaved groups has a score of at least `floor`: most need no look.
        peaks[:] = -2
        for start in range(0, len(row), count + 1):
            group = row[start : start + count + 1]
            for t in range(len(group)):
                peaks[t] = max(peaks[t], group[t])
        floor = peaks.min()
        values[:] = -3
        for j in range(len(row)):
            if row[j] >= floor and row[j] > values[-1] and not (same and candidates[j] == rows[r]):
                t = count - 1
                while t > 0 and values[t - 1] < row[j]:
                    best[t], values[t] = best[t - 1], values[t - 1]
                    t -= 1
                best[t], values[t] = candidates[j], row[j]
