"""Each sample's most similar samples, with no n x n matrix."""

from collections.abc import Iterator

import numpy as np

from ssctv_cli.core.graphs.links import largest
from ssctv_cli.core.rows import unit_rows
from ssctv_cli.core.subspaces import principal_axes
from ssctv_cli.core.threads import in_threads
from ssctv_cli.core.types import Array

_CANDIDATES = 3000  # a query meets this many atoms; up to this many, the search is exact
_CELL = 150  # similar queries that share their candidates, about
_BLOCK = 256  # queries at a time in an exact search, so that their scores stay in the cache
_SKETCH = 32  # principal axes, on which cells and their candidates are found


def nearest(
    queries: Array,
    guides: Array,
    atoms: Array,
    count: int,
    *,
    same: bool,
    mirrored: bool,
    atom_holes: Array | None = None,
) -> tuple[Array, Array]:
    """Each query's `count` closest atoms and their cosines, over the query's observed entries.

    Atoms have unit length. So have `guides`, the filled queries, by which a large search is
    narrowed. With `same`, query i is atom i, and is not its own neighbour.
    With `mirrored`, an atom is as close as its negative, as it is within a subspace.
    With `atom_holes`, 1 - cosine is divided by the share of the query's holes that the atom shows.
    """
    count = min(count, len(atoms) - same)
    columns = np.zeros((len(queries), count), np.int32)
    cosines = np.zeros((len(queries), count), np.float32)

    def search(part: tuple[Array, Array]) -> None:
        rows, candidates = part
        block = queries[rows]
        pool = atoms if len(candidates) == len(atoms) else atoms[candidates]
        holes = np.isnan(block)
        if holes.any():
            scores = unit_rows(np.where(holes, 0, block)) @ pool.T
            scores /= np.sqrt((~holes).astype(np.float32) @ (pool * pool).T + 1e-12)
        else:
            scores = unit_rows(block) @ pool.T
        scores = np.abs(scores) if mirrored else scores
        if atom_holes is not None:
            hidden = holes.astype(np.float32) @ atom_holes[candidates].T
            scores = 1 - (1.00001 - scores) / (1.01 - hidden / np.maximum(holes.sum(1)[:, None], 1))
        if same:
            own = np.searchsorted(candidates, rows).clip(max=len(candidates) - 1)
            among = np.flatnonzero(candidates[own] == rows)
            scores[among, own[among]] = -1e9
        best, cosines[rows] = largest(scores, count)
        columns[rows] = candidates[best]

    in_threads(search, _blocks(guides, atoms, same, mirrored))
    return columns, cosines


def _blocks(
    queries: Array, atoms: Array, same: bool, mirrored: bool
) -> Iterator[tuple[Array, Array]]:
    """Groups of similar queries, each with the atoms that lie closest to some of them."""
    if min(len(atoms), len(queries)) <= _CANDIDATES:
        for start in range(0, len(queries), _BLOCK):
            yield np.arange(start, min(start + _BLOCK, len(queries))), np.arange(len(atoms))
        return
    mean, axes = principal_axes(atoms[:: len(atoms) // _CANDIDATES + 1], _SKETCH)
    centre = 0 if mirrored else mean @ axes
    points, targets = (unit_rows(rows @ axes - centre) for rows in (atoms, queries))
    # The atoms share in the cells, which a few new queries alone would leave too wide.
    placed = targets if same else np.concatenate([targets, points])
    for cell in _cells(placed, np.arange(len(placed))):
        if len(rows := cell[cell < len(targets)]):
            closeness = points @ placed[cell].mean(axis=0)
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
