"""Fill each sample's holes from the samples that resemble it where it is observed."""

from dataclasses import dataclass

import numpy as np

from ssctv_cli.core.fill import mean_sample, observed_norms, unit_rows
from ssctv_cli.core.graph import largest
from ssctv_cli.core.inpaint import blend
from ssctv_cli.core.neighbours import nearest
from ssctv_cli.core.ridge import N_MOVES, NO_PLANE, combine, local_ridge, observed_cosines
from ssctv_cli.core.types import Array, Shape

_NEIGHBOURS = 32
_ROUNDS = 2
# A regression costs neighbours^2 x pixels, so small images can afford more of them.
_POLISH_EFFORT = 48**2 * 2048
_MOST_NEIGHBOURS = 96


@dataclass(frozen=True)
class Donors:
    """The filled samples that holes are filled from."""

    atoms: Array  # of unit length
    observed: Array  # the share of each that was observed, not filled
    shape: Shape | None
    mirrored: bool  # whether values take both signs, so that -x resembles x

    def fill(self, samples: Array, *, same: bool = False) -> Array:
        """Regress each sample on its nearest donors. With `same`, they are these samples."""
        guides = self.atoms if same else unit_rows(first_fill(samples, self.shape))
        columns, cosines = nearest(
            samples, guides, self.atoms, _NEIGHBOURS, same=same, mirrored=self.mirrored
        )
        return self._regress(samples, columns, cosines)

    def polish(self, samples: Array, neighbours: Array) -> Array:
        """Regress on the best of the given `neighbours` and of their shifts by a pixel."""
        if self.shape is None:
            return self._regress(samples, neighbours, self._cosines(samples, neighbours))
        moved = [neighbours + move * len(self.atoms) for move in range(N_MOVES)]
        candidates = np.concatenate(moved, axis=1)
        count = max(int(np.sqrt(_POLISH_EFFORT / samples.shape[1])) // 16 * 16, _NEIGHBOURS)
        best, cosines = largest(self._cosines(samples, candidates), min(count, _MOST_NEIGHBOURS))
        return self._regress(samples, np.take_along_axis(candidates, best, axis=1), cosines)

    def _cosines(self, samples: Array, columns: Array) -> Array:
        cosines = observed_cosines(samples, self.atoms, columns, self.shape or NO_PLANE)
        return np.abs(cosines) if self.mirrored else cosines

    def _regress(self, samples: Array, columns: Array, cosines: Array) -> Array:
        # Close neighbours mean little noise, so little ridge; a far or damaged one gets more.
        penalties = (1 + columns.shape[1] / 32) * np.maximum(1 - cosines, 0) ** 1.5 + 1e-4
        trust = np.sqrt(self.observed[columns % len(self.atoms)])
        penalties *= observed_share(samples)[:, None] / trust
        plane = self.shape or NO_PLANE
        (coefficients,) = local_ridge(samples, self.atoms, columns, penalties[None], plane)
        filled = blend(samples, combine(self.atoms, columns, coefficients, plane), self.shape)
        return filled.clip(0, 1, out=filled) if self.shape else filled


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
    for _ in range(_ROUNDS if observed.min() < 1 else 0):
        filled = Donors(unit_rows(filled), observed, shape, mirrored).fill(samples, same=True)
    return filled, Donors(unit_rows(filled), observed, shape, mirrored)
