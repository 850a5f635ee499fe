"""Fill each sample's holes from the samples that resemble it where it is observed."""

from dataclasses import dataclass

import numpy as np

from ssctv_cli.core.graphs.links import largest
from ssctv_cli.core.graphs.neighbours import nearest
from ssctv_cli.core.lengths import observed_norms, unit_rows
from ssctv_cli.core.repair.fills import mean_sample
from ssctv_cli.core.repair.inpaint import blend
from ssctv_cli.core.solvers.ridge import N_MOVES, NO_PLANE, combine, local_ridge, observed_cosines
from ssctv_cli.core.types import Array, Shape

_NEIGHBOURS = 32
_ROUNDS = 3
# A regression costs neighbours^2 x pixels, so small images can afford more of them.
_SHIFT_EFFORT = 48**2 * 2048
_MOST_NEIGHBOURS = 96


@dataclass(frozen=True)
class Donors:
    """The filled samples that holes are filled from."""

    atoms: Array  # of unit length
    observed: Array  # the share of each that was observed, not filled
    shape: Shape | None
    mirrored: bool  # whether values take both signs, so that -x resembles x

    def fill(self, samples: Array, *, same: bool = False, shifts: bool = True) -> Array:
        """Regress each sample on its nearest donors and, with `shifts`, on those moved a pixel.

        With `same`, the donors are these very samples, and none fills itself.
        """
        guides = self.atoms if same else unit_rows(first_fill(samples, self.shape))
        columns, cosines = nearest(
            samples, guides, self.atoms, _NEIGHBOURS, same=same, mirrored=self.mirrored
        )
        if shifts and self.shape:
            moved = np.hstack([columns + move * len(self.atoms) for move in range(N_MOVES)])
            count = int(np.sqrt(_SHIFT_EFFORT / samples.shape[1]))
            best, cosines = largest(
                observed_cosines(samples, self.atoms, moved, self.shape),
                min(max(count // 16 * 16, _NEIGHBOURS), _MOST_NEIGHBOURS),
            )
            columns = np.take_along_axis(moved, best, axis=1)
        return self._regress(samples, columns, cosines)

    def _regress(self, samples: Array, columns: Array, cosines: Array) -> Array:
        # Close neighbours mean little noise, so little ridge; a far or damaged one gets more.
        penalties = (1 + columns.shape[1] / 32) * np.maximum(1 - cosines, 0) ** 1.5 + 1e-4
        trust = np.sqrt(self.observed[columns % len(self.atoms)])
        penalties *= observed_share(samples)[:, None] / trust
        plane = self.shape or NO_PLANE
        (coefficients,) = local_ridge(samples, self.atoms, columns, penalties[None], plane)
        filled = blend(samples, combine(self.atoms, columns, coefficients, plane), self.shape)
        return filled.clip(0, 1, out=filled) if self.shape and not self.mirrored else filled


def observed_share(samples: Array) -> Array:
    counts = np.count_nonzero(samples == samples, axis=1)
    return (np.maximum(counts, 1) / samples.shape[1]).astype(np.float32)


def first_fill(samples: Array, shape: Shape | None) -> Array:
    """The mean sample, at each sample's own brightness."""
    lengths = observed_norms(samples)
    return blend(samples, lengths * mean_sample(samples / lengths, shape), shape)


def complete(samples: Array, shape: Shape | None) -> tuple[Array, Donors]:
    """Fill samples of magnitude at most 1. Each round's result gives the next better donors."""
    observed, mirrored = observed_share(samples), bool((samples < 0).any())
    filled = samples if observed.min() == 1 else first_fill(samples, shape)
    for turn in range(_ROUNDS if observed.min() < 1 else 0):
        donors = Donors(unit_rows(filled), observed, shape, mirrored)
        filled = donors.fill(samples, same=True, shifts=turn == _ROUNDS - 1)
    return filled, Donors(unit_rows(filled), observed, shape, mirrored)
