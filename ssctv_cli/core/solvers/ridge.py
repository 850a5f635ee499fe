"""Self-expression by ridge regression on each sample's neighbours, which `columns` name."""

import numpy as np

from ssctv_cli.core.jit import kernel
from ssctv_cli.core.types import Array


@kernel
def local_ridge(targets: Array, atoms: Array, columns: Array, penalties: Array) -> Array:
    """For each target i, the c that minimises

    |target_i - c atoms[columns_i]|^2 over the observed entries + sum_j penalties[i,j] c_j^2
    """
    count, d = columns.shape[1], atoms.shape[1]
    padded = (count + 3) // 4 * 4
    coefficients = np.empty(penalties.shape, np.float32)
    stack = _aligned(padded, d)
    values, seen = np.empty(d, np.float32), np.empty(d, np.float32)
    system = _aligned(padded + 4, padded)
    products = np.empty(count, np.float32)
    for i in range(len(targets)):
        for p, value in enumerate(targets[i]):
            seen[p], values[p] = value == value, value if value == value else 0
        for j in range(count):
            atom, row, product = atoms[columns[i, j]], stack[j], np.float32(0)
            for p in range(d):
                row[p] = atom[p] * seen[p]
                product += atom[p] * values[p]
            products[j] = product
        _lower_gram(stack, system)
        system[count:] = 0
        for j in range(count):
            system[j, j] += penalties[i, j]
            system[count, j] = products[j]
        _solve(system, coefficients[i])
    return coefficients


@kernel
def combine(atoms: Array, columns: Array, coefficients: Array) -> Array:
    """Row i is coefficients_i @ atoms[columns_i]."""
    rows = np.zeros((len(columns), atoms.shape[1]), np.float32)
    for i in range(len(columns)):
        for j in range(columns.shape[1]):
            atom, weight = atoms[columns[i, j]], coefficients[i, j]
            for p in range(len(atom)):
                rows[i, p] += weight * atom[p]
    return rows


@kernel
def _aligned(rows: int, columns: int) -> Array:
    """Zeros whose rows are whole cache lines, so that vector loops have no slow ends."""
    width = (columns + 15) // 16 * 16
    flat = np.zeros(rows * width + 16, np.float32)
    start = int(-(np.int64(flat.ctypes.data) // 4) % 16)
    return flat[start : start + rows * width].reshape(rows, width)


@kernel
def _lower_gram(rows: Array, gram: Array) -> None:
    """The lower triangle of rows @ rows.T. For so few rows, BLAS spends most time on packing."""
    for i in range(0, len(rows), 4):
        for j in range(0, i + 1, 4):
            s00 = s01 = s02 = s03 = s10 = s11 = s12 = s13 = np.float32(0)
            s20 = s21 = s22 = s23 = s30 = s31 = s32 = s33 = np.float32(0)
            for p in range(rows.shape[1]):
                a, b, c, d = rows[i, p], rows[i + 1, p], rows[i + 2, p], rows[i + 3, p]
                w, x, y, z = rows[j, p], rows[j + 1, p], rows[j + 2, p], rows[j + 3, p]
                s00, s01, s02, s03 = s00 + a * w, s01 + a * x, s02 + a * y, s03 + a * z
                s10, s11, s12, s13 = s10 + b * w, s11 + b * x, s12 + b * y, s13 + b * z
                s20, s21, s22, s23 = s20 + c * w, s21 + c * x, s22 + c * y, s23 + c * z
                s30, s31, s32, s33 = s30 + d * w, s31 + d * x, s32 + d * y, s33 + d * z
            block = (s00, s01, s02, s03, s10, s11, s12, s13, s20, s21, s22, s23, s30, s31, s32, s33)
            for t in range(16):
                gram[i + t // 4, j + t % 4] = block[t]


@kernel
def _solve(system: Array, solution: Array) -> None:
    """Solve by L D L' from a lower triangle, with the right-hand side as the row below it.

    At this size, LAPACK takes three times as long.
    """
    count = len(solution)
    inverse, scaled = np.empty(count, np.float32), np.zeros(system.shape[1], np.float32)
    for j in range(count):
        for t in range(j):
            scaled[t] = system[j, t] * inverse[t]
        for r in range(j & ~3, count + 1, 4):
            a = b = c = d = np.float32(0)
            for t in range((j + 15) & ~15):  # whole vectors; `scaled` is zero from j on
                a, b = a + scaled[t] * system[r, t], b + scaled[t] * system[r + 1, t]
                c, d = c + scaled[t] * system[r + 2, t], d + scaled[t] * system[r + 3, t]
            for t, total in enumerate((a, b, c, d)):
                system[r + t, j] -= total
        inverse[j] = 1 / system[j, j]
    for j in range(count - 1, -1, -1):
        value = solution[j] = system[count, j] * inverse[j]
        for t in range(j):
            system[count, t] -= value * system[j, t]
