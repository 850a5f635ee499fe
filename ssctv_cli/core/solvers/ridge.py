"""Self-expression by ridge regression on each sample's neighbours, which `columns` name."""

import numpy as np

from ssctv_cli.core.jit import kernel
from ssctv_cli.core.solvers.lanes import LANES, aligned
from ssctv_cli.core.solvers.normal_equations import NormalEquations
from ssctv_cli.core.threads import in_threads
from ssctv_cli.core.types import Array

_PART = 32 * LANES  # targets that a thread takes at a time


def local_ridge(targets: Array, atoms: Array, columns: Array, penalties: Array) -> Array:
    """For each target i, the c that minimises

    |target_i - c atoms[columns_i]|^2 over the observed entries + sum_j penalties[i,j] c_j^2
    """
    size, slots = atoms.shape[1], -(-atoms.shape[1] // LANES)
    padded = aligned(len(atoms), slots * LANES)
    padded[:, :size], starts = atoms, np.multiply(columns, slots, dtype=np.intp, order="C")
    coefficients, ones = np.empty(columns.shape, np.float32), np.ones(LANES, np.float32)

    def solve(start: int) -> None:
        values, weights = aligned(2, LANES, slots * LANES)
        equations = NormalEquations(LANES, columns.shape[1], np.arange(slots))
        for first in range(start, min(start + _PART, len(targets)), LANES):
            batch, count = slice(first, first + LANES), min(LANES, len(targets) - first)
            weights[:count, :size] = seen = ~np.isnan(targets[batch])
            values[:count, :size] = np.where(seen, targets[batch], 0)
            parts = equations.systems(values[:count], weights, padded, starts[batch])
            sums = (parts.reshape(-1, LANES) @ ones).reshape(count, -1)
            sums[:, equations.diagonal[:-1]] += penalties[batch]
            parts[0, :, :count] = sums.T  # from here on, each target has one lane
            coefficients[batch] = equations.solve(parts[:1])[0].T[:count]

    in_threads(solve, range(0, len(targets), _PART))
    return coefficients


def combine(atoms: Array, columns: Array, coefficients: Array) -> Array:
    """Row i is coefficients_i @ atoms[columns_i]."""
    rows = np.zeros((len(columns), atoms.shape[1]), np.float32)
    _accumulate(atoms, columns, coefficients, rows)
    return rows


@kernel
def _accumulate(atoms: Array, columns: Array, coefficients: Array, rows: Array) -> None:
    for i in range(len(columns)):
        for j in range(columns.shape[1]):
            atom, weight = atoms[columns[i, j]], coefficients[i, j]
            for p in range(len(atom)):
                rows[i, p] += weight * atom[p]
