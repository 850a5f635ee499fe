"""Ridge regression in overlapping windows, so that each part of an image has its own donors.

The image is cut into cells. A window is a Gaussian over the cells around one of them, so its Gram
matrix is a weighted sum of theirs, and each pixel is multiplied only once.
"""

import numpy as np

from ssctv_cli.core.jit import kernel
from ssctv_cli.core.solvers.lanes import LANES, NINE, ONE, aligned, load, store, total, zeros
from ssctv_cli.core.solvers.normal_equations import NormalEquations
from ssctv_cli.core.types import Array, Shape

SIDE = 4  # a small image has this many cells a side: one cell a lane
_WIDTH = 0.45  # a window's standard deviation, in cells: narrower follows detail, and noise
_FLOOR = 0.2  # the weight of all the image in each window; it decides where little is seen
_BLEND = 0.45  # the standard deviation with which neighbouring windows' fits are mixed
_LEAST_RIDGE = np.float32(1e-5)  # keeps float32 solvable where donors repeat each other
_BATCH_ENTRIES = 5000  # of the systems that are solved together; they should stay in the cache
# For each of the 3 x 3 cells around, the matrix that reads its window into each cell's lane.
_AROUND = np.hstack(
    [np.eye(LANES, k=-(y - 1) * SIDE - x + 1, dtype=np.float32) for y, x in np.ndindex(3, 3)]
)


def mixing(cells: Shape) -> Array:
    """The weight of each cell in each window. Their number is padded to whole lanes."""
    windows = -(-cells[0] * cells[1] // LANES) * LANES
    y, x = np.divmod(np.arange(windows), cells[1])
    distances = np.minimum((y - y[:, None]) ** 2 + (x - x[:, None]) ** 2, 20)  # no denormals
    return (np.exp(-distances / (2 * _WIDTH**2)) + _FLOOR / windows).astype(np.float32)


def shares(side: int, count: int) -> Array:
    """(count, side): how much each of `count` windows along a side says about each pixel."""
    offsets = (np.arange(side) + 0.5) * count / side - 0.5 - np.arange(count)[:, None]
    weights = np.exp(-np.minimum(offsets**2, 9) / (2 * _BLEND**2))
    return (weights / weights.sum(axis=0)).astype(np.float32)


def window_ridge(stack: Array, mixing: Array, ridges: Array) -> Array:
    """The (donors, windows) coefficients that fit the last of `stack` by the others.

    `stack` is (donors + 1, slots, windows), each cell's pixels in its slots, and zero where the
    target is not seen. With |.|, the cosine and the donors' mean energy E taken in window w,
    c minimises

        |target - sum_j c_j donor_j|^2 + E sum_j ridges[j, w] (1 - |cos_j|)^1.5 c_j^2

    Close donors mean little noise, so they get little ridge.
    """
    count, size, groups = len(ridges), stack.shape[1], len(mixing) // LANES

    def in_groups(values: Array) -> Array:
        return values.reshape(len(values), groups, LANES).swapaxes(0, 1).copy()

    equations = NormalEquations(groups, count, groups * np.arange(size))
    starts = np.arange(groups)[:, None] + groups * size * np.arange(count)
    targets = in_groups(stack[-1])
    systems = equations.systems(targets, np.ones_like(targets), stack, starts)
    systems[:] = in_groups(np.hstack(tuple(systems)) @ mixing)
    _add_ridges(systems, equations.rows, in_groups(ridges))
    return np.hstack(tuple(equations.solve(systems)))


def moved_cosines(
    targets: Array,
    weights: Array,
    atoms: Array,
    starts: Array,
    slots: Array,
    moves: tuple[int, ...],
) -> Array:
    """(targets, donors, moves): their cosines, with each donor read so many rows further on.

    The other arguments are those of `NormalEquations`. The targets are weighted already.
    """
    sums = np.empty((len(starts), starts.shape[1], 2, len(moves)), np.float32)
    step = _BATCH_ENTRIES // sums[0].size + 1
    parts, ones = aligned(step * sums[0].size, LANES), np.ones(LANES, np.float32)
    for first in range(0, len(targets), step):
        batch = slice(first, first + step)
        _correlate(targets[batch], weights[batch], atoms, starts[batch], slots, moves, parts)
        np.matmul(parts[: sums[batch].size], ones, out=sums[batch].ravel())
    energies = np.einsum("ijk,ijk->i", targets, targets)[:, None, None]
    return sums[:, :, 0] / np.sqrt(energies * sums[:, :, 1] + 1e-30)


def fit_moved(
    targets: Array,
    weights: Array,
    atoms: Array,
    starts: Array,
    slots: Array,
    ridges: Array,
    blending: Array,
) -> Array:
    """Predict small images, which have a cell in each lane, by the fits of `window_ridge`.

    The first arguments are those of `NormalEquations`. `blending[p, m]` is the share that the
    window at the m-th of the 3 x 3 cells around has in slot p of each cell.
    """
    count, mix = starts.shape[1], mixing((SIDE, SIDE))
    step = 2 * _BATCH_ENTRIES // (count + 3) ** 2 + 1
    equations, predictions = NormalEquations(step, count, slots), np.empty_like(targets)
    mixed, around = aligned(step * (count + 3) ** 2, LANES), aligned(step * count, 9 * LANES)
    for first in range(0, len(targets), step):
        batch = slice(first, first + step)
        cells = equations.systems(targets[batch], weights[batch], atoms, starts[batch])
        systems = mixed[: cells.size // LANES]
        systems = np.matmul(cells.reshape(-1, LANES), mix, out=systems).reshape(cells.shape)
        _add_ridges(systems, equations.rows, ridges[batch, :, None].repeat(LANES, axis=2))
        fits = equations.solve(systems).reshape(-1, LANES)
        np.matmul(fits, _AROUND, out=around[: len(fits)])
        _predict(atoms, starts[batch], slots, around, blending, predictions[batch])
    return predictions


@kernel
def _add_ridges(systems: Array, rows: Array, ridges: Array) -> None:
    """Add the penalties of `window_ridge` to the systems' diagonals."""
    count, one = ridges.shape[1], np.float32(1)
    for i in range(len(systems)):
        system, target = systems[i], rows[count]
        energy = zeros(ONE)
        for j in range(count):
            energy = energy + load(system, rows[j] + 3 * j, ONE)
        store(system, 3, energy)  # above the diagonal, where nothing else is kept
        for j in range(count):
            own = rows[j] + 3 * j
            for w in range(LANES):
                lengths = np.sqrt(system[own, w] * system[target + 3 * count, w])
                misfit = abs(one - abs(system[target + 3 * j, w]) / (lengths + np.float32(1e-20)))
                ridge = ridges[i, j, w] * misfit * np.sqrt(misfit) + _LEAST_RIDGE
                system[own, w] += ridge * (system[3, w] / np.float32(count) + np.float32(1e-20))


@kernel
def _correlate(
    targets: Array,
    weights: Array,
    atoms: Array,
    starts: Array,
    slots: Array,
    moves: tuple[int, ...],
    parts: Array,
) -> None:
    """Lane by lane: each donor's products with its target at every move, then its squares."""
    at, size = 0, len(slots)
    for i in range(len(targets)):
        for j in range(starts.shape[1]):
            products = squares = zeros(moves)
            for p in range(size):
                moved = load(atoms, starts[i, j] + slots[p], moves)
                moved = moved * load(weights, i * size + p, ONE)
                products = products + moved * load(targets, i * size + p, ONE)
                squares = squares + moved * moved
            store(parts, at, products)
            store(parts, at + len(moves), squares)
            at += 2 * len(moves)


@kernel
def _predict(
    atoms: Array, starts: Array, slots: Array, around: Array, blending: Array, predictions: Array
) -> None:
    """At each slot, blend the fits of the nine windows `around`."""
    count, size = starts.shape[1], len(slots)
    for i in range(len(starts)):
        for p in range(size):
            fits = zeros(NINE)
            for j in range(count):
                atom = load(atoms, starts[i, j] + slots[p], ONE)
                fits = fits + atom * load(around, 9 * (i * count + j), NINE)
            store(predictions, i * size + p, total(fits * load(blending, 9 * p, NINE)))
