"""Ridge regression in overlapping windows, so that each part of an image has its own donors.

The image is cut into cells. A window is a Gaussian over the cells around one of them, so its Gram
matrix is a weighted sum of theirs, and each pixel is multiplied only once.
"""

import numpy as np

from ssctv_cli.core.jit import kernel
from ssctv_cli.core.solvers.lanes import LANES, load, store, zeros
from ssctv_cli.core.types import Array, Shape

SIDE = 4  # a small image has this many cells a side: one cell a lane
_WIDTH = 0.45  # a window's standard deviation, in cells: narrower follows detail, and noise
_FLOOR = 0.2  # the weight of all the image in each window; it decides where little is seen
_BLEND = 0.45  # the standard deviation with which neighbouring windows' fits are mixed
_LEAST_RIDGE = np.float32(1e-5)  # keeps float32 solvable where donors repeat each other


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


@kernel
def window_ridge(stack: Array, mixing: Array, ridges: Array) -> Array:
    """The (donors, windows) coefficients that fit the last of `stack` by the others.

    `stack` is (donors + 1, slots, windows), each cell's pixels in its slots, and zero where the
    target is not seen. With |.|, the cosine and the donors' mean energy E taken in window w,
    c minimises

        |target - sum_j c_j donor_j|^2 + E sum_j ridges[j, w] (1 - |cos_j|)^1.5 c_j^2

    Close donors mean little noise, so they get little ridge.
    """
    count, windows = len(stack) - 1, stack.shape[2]
    grams = _cell_grams(stack) @ mixing
    target, energy = _row(count), np.full(windows, 1e-20, np.float32)
    for j in range(count):
        for w in range(windows):
            energy[w] += grams[_row(j) + j, w] / count
    for j in range(count):
        own = grams[_row(j) + j]
        for w in range(windows):
            lengths = np.sqrt(own[w] * grams[target + count, w]) + np.float32(1e-20)
            misfit = max(np.float32(1) - abs(grams[target + j, w]) / lengths, np.float32(0))
            own[w] += energy[w] * (ridges[j, w] * misfit * np.sqrt(misfit) + _LEAST_RIDGE)
    return _solve(grams, count)


@kernel
def moved_cosines(
    targets: Array, weights: Array, atoms: Array, columns: Array, slots: Array, moves: Array
) -> Array:
    """Between each target and its `columns`, whose pixels are multiplied by `weights`.

    The targets have been multiplied already. Images are (rows, LANES), with a cell in each lane.
    Atoms have a border around each cell, and `slots` are their rows inside it. Of n atoms,
    column j + m n is atom j read `moves[m]` rows further on.
    """
    cosines, sums = np.empty(columns.shape, np.float32), np.empty((2, LANES), np.float32)
    for i in range(len(targets)):
        target, weight = targets[i], weights[i]
        energy = (target * target).sum()
        for j in range(columns.shape[1]):
            move, index = divmod(columns[i, j], len(atoms))
            start = index * atoms.shape[1] + moves[move]
            product = square = zeros()
            for p in range(len(slots)):
                atom = load(atoms, start + slots[p]) * load(weight, p)
                product, square = product + atom * load(target, p), square + atom * atom
            store(sums, 0, product)
            store(sums, 1, square)
            cosines[i, j] = sums[0].sum() / np.sqrt(energy * sums[1].sum() + 1e-30)
    return cosines


@kernel
def fit_moved(
    targets: Array,
    weights: Array,
    atoms: Array,
    columns: Array,
    slots: Array,
    moves: Array,
    ridges: Array,
    mixing: Array,
    blending: Array,
) -> Array:
    """Predict each target by `window_ridge` on its `columns`.

    The arguments are those of `moved_cosines`. `blending[m, p]` is the share that the window at the
    m-th of the 3 x 3 cells around has in slot p of each cell.
    """
    count, size = columns.shape[1], len(slots)
    stack, starts = _aligned((count + 1, size, LANES)), np.empty(count, np.int64)
    predictions, spread = np.zeros_like(targets), np.empty((count, LANES), np.float32)
    around = _aligned((count, 9, LANES))
    for i in range(len(targets)):
        target, weight, prediction = targets[i], weights[i], predictions[i]
        for j in range(count):
            move, index = divmod(columns[i, j], len(atoms))
            starts[j], spread[j] = index * atoms.shape[1] + moves[move], ridges[i, j]
            for p in range(size):
                store(stack, j * size + p, load(atoms, starts[j] + slots[p]) * load(weight, p))
        for p in range(size):
            store(stack, count * size + p, load(target, p))
        coefficients = window_ridge(stack, mixing, spread)
        for j in range(count):
            for m in range(9):
                step = (m // 3 - 1) * SIDE + m % 3 - 1
                for w in range(LANES):
                    around[j, m, w] = coefficients[j, (w + step) % LANES]
        for p in range(size):
            total = zeros()
            for m in range(0, 9, 3):
                a = b = c = zeros()
                for j in range(count):
                    atom, at = load(atoms, starts[j] + slots[p]), 9 * j + m
                    a, b = a + atom * load(around, at), b + atom * load(around, at + 1)
                    c = c + atom * load(around, at + 2)
                for t, fit in enumerate((a, b, c)):
                    total = total + fit * load(blending, (m + t) * size + p)
            store(prediction, p, total)
    return predictions


@kernel
def _aligned(shape: tuple[int, int, int]) -> Array:
    """An empty array that starts at a cache line, so that no load of lanes straddles two."""
    size = shape[0] * shape[1] * shape[2]
    flat = np.empty(size + LANES, np.float32)
    start = -(np.int64(flat.ctypes.data) // 4) % LANES
    return flat[start : start + size].reshape(shape)


@kernel
def _row(j: int) -> int:
    """Where row j starts in a lower triangle that is stored row after row."""
    return j * (j + 1) // 2


@kernel
def _cell_grams(stack: Array) -> Array:
    """Each cell's Gram matrix, as (entries of the lower triangle, cells)."""
    count, slots, groups = len(stack), stack.shape[1], stack.shape[2] // LANES
    grams, size = np.empty((_row(count), stack.shape[2]), np.float32), slots * groups
    for group in range(groups):
        for i in range(0, count, 3):  # blocks of 3 x 3 sums stay in registers
            r0, r1, r2 = i * size, min(i + 1, count - 1) * size, min(i + 2, count - 1) * size
            for j in range(0, i + 1, 3):
                c0, c1, c2 = j * size, min(j + 1, count - 1) * size, min(j + 2, count - 1) * size
                s0 = s1 = s2 = s3 = s4 = s5 = s6 = s7 = s8 = zeros()
                for p in range(group, size, groups):
                    a, b, c = load(stack, r0 + p), load(stack, r1 + p), load(stack, r2 + p)
                    x, y, z = load(stack, c0 + p), load(stack, c1 + p), load(stack, c2 + p)
                    s0, s1, s2 = s0 + a * x, s1 + a * y, s2 + a * z
                    s3, s4, s5 = s3 + b * x, s4 + b * y, s5 + b * z
                    s6, s7, s8 = s6 + c * x, s7 + c * y, s8 + c * z
                block = (s0, s1, s2, s3, s4, s5, s6, s7, s8)
                for t in range(9):
                    if j + t % 3 <= i + t // 3 < count:
                        store(grams, (_row(i + t // 3) + j + t % 3) * groups + group, block[t])
    return grams


@kernel
def _solve(grams: Array, count: int) -> Array:
    """Solve each window's system by L D L'. Its right-hand side is the triangle's last row."""
    groups = grams.shape[1] // LANES
    solution = np.empty((count, grams.shape[1]), np.float32)
    system, scaled = _aligned((1, len(grams), LANES)), _aligned((1, count, LANES))
    for group in range(groups):
        for entry in range(len(grams)):
            store(system, entry, load(grams, entry * groups + group))
        for j in range(count):
            for t in range(j):
                store(scaled, t, load(system, _row(j) + t) / load(system, _row(t) + t))
            for r in range(j, count + 1, 4):
                r0, r1 = _row(r), _row(min(r + 1, count))
                r2, r3 = _row(min(r + 2, count)), _row(min(r + 3, count))
                a, b = load(system, r0 + j), load(system, r1 + j)
                c, d = load(system, r2 + j), load(system, r3 + j)
                for t in range(j):
                    x = load(scaled, t)
                    a, b = a - x * load(system, r0 + t), b - x * load(system, r1 + t)
                    c, d = c - x * load(system, r2 + t), d - x * load(system, r3 + t)
                store(system, r0 + j, a)
                store(system, r1 + j, b)
                store(system, r2 + j, c)
                store(system, r3 + j, d)
        side = _row(count)
        for j in range(count - 1, -1, -1):
            value = load(system, side + j) / load(system, _row(j) + j)
            store(solution, j * groups + group, value)
            for t in range(j):
                store(system, side + t, load(system, side + t) - value * load(system, _row(j) + t))
    return solution
