"""Fill each sample's holes from the samples that resemble it where it is observed.

A sample x is regressed on its nearest donors d_j over its observed entries, and its holes take
sum_j c_j d_j. For an image, the donors include their copies shifted by a pixel, c varies smoothly
across the image (`windows.py`), and the misfit at a hole's edge is spread into it (`blend`).
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ssctv_cli.core.filters import blur
from ssctv_cli.core.graphs.links import largest
from ssctv_cli.core.graphs.neighbours import nearest
from ssctv_cli.core.repair.cells import cells, laid_out
from ssctv_cli.core.repair.fills import mean_sample
from ssctv_cli.core.repair.inpaint import blend, spline
from ssctv_cli.core.repair.pyramid import shrink
from ssctv_cli.core.rows import observed_norms, unit_rows
from ssctv_cli.core.solvers import windows
from ssctv_cli.core.solvers.ridge import combine, local_ridge
from ssctv_cli.core.threads import in_threads
from ssctv_cli.core.types import Array, Shape

_NEIGHBOURS = 32
_RIDGE = 550  # over the pixels of a plane, since more pixels pin the coefficients down better
_FAR_WEIGHT = 0.05  # of a seen pixel far from any hole; one that holes surround has about 1
_NEARNESS = 1.5  # pixels: the blur of the holes that gives those weights
_SEARCH_PIXELS = 800  # larger images find the same neighbours at half their height and width
_PART_VALUES = 2**19  # images are fitted so many at a time, to stay in the cache
_TENSION = 0.05  # of the spline through pixels that no image shows; more overshoots less


class _Round(NamedTuple):
    donors: int  # in an image's regression; with the target, a multiple of 3 is the quickest
    shifted: int  # how many of the nearest images also offer their shifted copies
    search: bool  # whether to look for neighbours again


# Early rounds only have to improve the donors, so they are cheap.
_ROUNDS = (_Round(17, 0, True), _Round(17, 8, True), _Round(47, _NEIGHBOURS, False))


class _Targets:
    """Samples to be filled, with what every round needs of them."""

    def __init__(self, samples: Array, shape: Shape | None) -> None:
        self.samples, self.shape = samples, shape

    @cached_property
    def weighted(self) -> list[tuple[slice, Array, Array]]:
        """Parts of the images: which they are, and in cells, their weighted values and weights."""
        step = _PART_VALUES // self.samples.shape[1] + 1
        parts = [slice(first, first + step) for first in range(0, len(self.samples), step)]
        return in_threads(lambda part: (part, *self._weighted(self.samples[part])), parts)

    def _weighted(self, samples: Array) -> tuple[Array, Array]:
        assert self.shape
        layout, holes = cells(self.shape, samples.shape[1]), np.isnan(samples)
        nearness = blur(holes.reshape(-1, *self.shape).astype(np.float32), _NEARNESS)
        weights = np.sqrt(nearness.reshape(holes.shape) + _FAR_WEIGHT) * ~holes
        values = np.where(holes, 0, samples) * weights
        values, weights = laid_out(values, layout.inner), laid_out(weights, layout.inner)
        values[:, ~layout.real] = weights[:, ~layout.real] = 0
        return values, weights


@dataclass(frozen=True)
class Donors:
    """The filled samples that holes are filled from."""

    atoms: Array  # of unit length
    observed: Array  # the share of each that was observed, not filled
    shape: Shape | None
    mirrored: bool  # whether values take both signs, so that -x resembles x

    def fill(self, samples: Array, *, same: bool = False) -> Array:
        """The samples with their holes filled. With `same`, sample i is donor i and avoids it."""
        neighbours = self._nearest(samples, same)
        return self._fill(_Targets(samples, self.shape), *neighbours, _ROUNDS[-1])

    def _nearest(self, samples: Array, same: bool) -> tuple[Array, Array]:
        atoms, shape = self.atoms, self.shape
        if shape and shape[0] * shape[1] > _SEARCH_PIXELS:
            half = (-(-shape[0] // 2), -(-shape[1] // 2))
            samples, atoms = (
                shrink(rows.reshape(-1, *shape), half).reshape(len(rows), -1)
                for rows in (samples, atoms)
            )
            atoms, shape = unit_rows(atoms), half
        guides = atoms if same else unit_rows(first_fill(samples, shape))
        return nearest(samples, guides, atoms, _NEIGHBOURS, same=same, mirrored=self.mirrored)

    def _fill(self, targets: _Targets, columns: Array, cosines: Array, turn: _Round) -> Array:
        if not self.shape:
            return blend(targets.samples, self._vectors(targets.samples, columns, cosines), None)
        filled = blend(targets.samples, self._images(targets, columns, turn), self.shape)
        return filled if self.mirrored else filled.clip(0, 1, out=filled)

    def _vectors(self, samples: Array, columns: Array, cosines: Array) -> Array:
        # Close neighbours mean little noise, so little ridge; a far or damaged one gets more.
        penalties = (1 + columns.shape[1] / 32) * np.maximum(1 - cosines, 0) ** 1.5 + 1e-4
        penalties *= observed_share(samples)[:, None] / np.sqrt(self.observed[columns])
        coefficients = local_ridge(samples, self.atoms, columns, penalties)
        return combine(self.atoms, columns, coefficients)

    def _images(self, targets: _Targets, columns: Array, turn: _Round) -> Array:
        assert self.shape
        layout, pixels = cells(self.shape, self.atoms.shape[1]), self.shape[0] * self.shape[1]
        atoms = laid_out(self.atoms, layout.bordered)
        predictions = np.empty(targets.samples.shape, np.float32)

        def fit(weighted: tuple[slice, Array, Array]) -> None:
            part, values, weights = weighted
            given, donors = (values, weights, atoms), columns[part, : turn.shifted or turn.donors]
            starts = len(layout.bordered) * donors.astype(np.intp)
            if turn.shifted:
                cosines = windows.moved_cosines(*given, starts, layout.slots, layout.moves)
                cosines = cosines.reshape(len(donors), -1)
                best = largest(np.abs(cosines) if self.mirrored else cosines, turn.donors)[0]
                nearer, move = np.divmod(best, len(layout.moves))
                donors = np.take_along_axis(donors, nearer, axis=1)
                starts = np.take_along_axis(starts, nearer, axis=1) + np.take(layout.moves, move)
            ridges = _RIDGE / pixels * (1 + donors.shape[1] / 32) / np.sqrt(self.observed[donors])
            fits = windows.fit_moved(*given, starts, layout.slots, ridges, layout.blending)
            predictions[part] = fits.reshape(len(donors), -1).take(layout.places, axis=1)

        in_threads(fit, targets.weighted)
        return predictions


def observed_share(samples: Array) -> Array:
    """The share of each sample's entries that is not NaN, and never quite zero."""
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
    targets = _Targets(samples, shape)
    for turn in _ROUNDS if observed.min() < 1 < len(samples) else ():
        donors = Donors(unit_rows(filled), observed, shape, mirrored)
        if turn.search or not shape:
            neighbours = donors._nearest(samples, same=True)
        filled = donors._fill(targets, *neighbours, turn)
    if shape:
        guess_unseen(filled, np.isnan(samples).min(axis=0), shape)
    return filled, Donors(unit_rows(filled), observed, shape, mirrored)


def guess_unseen(filled: Array, unseen: Array, shape: Shape) -> None:
    """In place: inpaint the entries that no image shows, since donors know nothing of them."""
    if unseen.any():
        for image in filled:
            planes = np.where(unseen, np.nan, image).reshape(-1, *shape)
            guesses = np.ravel([spline(plane, _TENSION, steps=12) for plane in planes])
            image[unseen] = guesses[unseen].clip(image.min(), image.max())
