"""Many small least-squares problems, sixteen at a time. BLAS would spend its time on packing.

A problem fits a target by its donors. Its system is the lower triangle of their Gram matrix, with
the target's row last, as (entries, LANES). Three rows at a time are interleaved, so that a tile of
3 x 3 entries is contiguous and stays in registers.
"""

import numpy as np

from ssctv_cli.core.jit import kernel
from ssctv_cli.core.solvers.lanes import LANES, NINE, ONE, THREE, aligned, load, store, zeros
from ssctv_cli.core.types import Array


class NormalEquations:
    """Room for a `batch` of problems with so many `donors`, whose values lie in the `slots`."""

    def __init__(self, batch: int, donors: int, slots: Array) -> None:
        panel, within = np.divmod(np.arange(donors + 1), 3)
        self.rows = 9 * panel * (panel + 1) // 2 + within  # entry (r, c) is at rows[r] + 3 c
        self.diagonal = self.rows + 3 * np.arange(donors + 1)
        self._slots, panels = slots, donors // 3 + 1
        self._systems = aligned(batch, 9 * panels * (panels + 1) // 2, LANES)
        self._stack = aligned(panels, len(slots), 3, LANES)
        self._scaled = aligned(donors, 3, LANES)

    def systems(self, targets: Array, weights: Array, atoms: Array, starts: Array) -> Array:
        """A system for each of the (slots, LANES) `targets`, summed over its slots.

        Donor j of target i is `atoms.reshape(-1, LANES)[starts[i, j] + slots] * weights[i]`.
        The next call overwrites the result.
        """
        systems = self._systems[: len(targets)]
        flat = targets.ravel(), weights.ravel(), atoms.ravel()  # one compilation serves all shapes
        _multiply(*flat, starts, self._slots, self._stack, systems)
        return systems

    def solve(self, systems: Array) -> Array:
        """The (donors, LANES) solution of each system. The systems are overwritten."""
        solutions = np.empty((len(systems), len(self._scaled), LANES), np.float32)
        _solve(systems, self.rows, self._scaled, solutions)
        return solutions


@kernel
def _multiply(
    targets: Array,
    weights: Array,
    atoms: Array,
    starts: Array,
    slots: Array,
    stack: Array,
    systems: Array,
) -> None:
    count, size = starts.shape[1], len(slots)
    for i in range(len(systems)):
        for j in range(count + 1):
            row = j // 3 * 3 * size + j % 3
            for p in range(size):
                if j < count:
                    atom = load(atoms, starts[i, j] + slots[p], ONE)
                    store(stack, row + 3 * p, atom * load(weights, i * size + p, ONE))
                else:
                    store(stack, row + 3 * p, load(targets, i * size + p, ONE))
        entry = i * systems.shape[1]
        for r in range(0, count + 1, 3):
            for c in range(0, r + 1, 3):
                tile = zeros(NINE)
                for p in range(0, 3 * size, 3):
                    columns = load(stack, c * size + p, THREE)
                    tile = tile + columns @ load(stack, r * size + p, THREE)
                store(systems, entry, tile)
                entry += 9


@kernel
def _solve(systems: Array, rows: Array, scaled: Array, solutions: Array) -> None:
    """By L D L', three columns at a time. Column c ends as L's times D[c], which is its head."""
    count = len(scaled)
    for i in range(len(systems)):
        a, target = systems[i], rows[count]
        for c in range(0, count, 3):
            for t in range(c):
                head = load(a, rows[t] + 3 * t, ONE)
                store(scaled, 3 * t, load(a, rows[c] + 3 * t, THREE) / head)
            for r in range(c, count + 1, 3):
                row = rows[r]
                tile = load(a, row + 3 * c, NINE)
                for t in range(0, 3 * c, 3):
                    tile = tile - load(scaled, t, THREE) @ load(a, row + t, THREE)
                store(a, row + 3 * c, tile)
            for u in range(c + 1, min(c + 3, count)):
                for t in range(c, u):
                    factor = load(a, rows[u] + 3 * t, ONE) / load(a, rows[t] + 3 * t, ONE)
                    for r in range(c, count + 1, 3):
                        part = factor * load(a, rows[r] + 3 * t, THREE)
                        store(a, rows[r] + 3 * u, load(a, rows[r] + 3 * u, THREE) - part)
        for c in range(count - 1, -1, -1):
            row = rows[c]
            value = load(a, target + 3 * c, ONE) / load(a, row + 3 * c, ONE)
            store(solutions, i * count + c, value)
            for t in range(0, 3 * c, 3):
                store(a, target + t, load(a, target + t, ONE) - value * load(a, row + t, ONE))
