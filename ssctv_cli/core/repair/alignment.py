"""Bring images that were cropped a few pixels off into line, by matching them in pairs.

Each image's best matches, over all small shifts, say how far it lies from those. One offset an
image then has to agree with as many of these shifts as possible. Matching every image to the mean
instead would pull apart images that were in line, since light and class move the best match too.

Offsets are whole pixels, so that moving an image changes no value and blurs no hole.
"""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ssctv_cli.core.filters import contrast
from ssctv_cli.core.graphs.links import largest
from ssctv_cli.core.repair.completion import Donors, complete, first_fill
from ssctv_cli.core.repair.inpaint import blend
from ssctv_cli.core.rows import unit_rows
from ssctv_cli.core.shifts import best_shifts
from ssctv_cli.core.types import Array, Shape

_REACH = 4  # pixels; larger offsets are bridged by the images between them
_REFERENCES = 400  # images that all are matched to, which keeps the time linear
_MATCHES = 12  # of an image
_GAIN = 1.25  # how much better shifted matches must be; sets that are in line reach about 1.15
_EXPLAINED = 0.6  # of the matches' shifts, by the offsets; handwriting's distortions reach 0.5


@dataclass(frozen=True)
class _References:
    """Images with known offsets, by which others are placed."""

    patterns: Array
    offsets: Array

    def place(self, samples: Array, shape: Shape) -> Array:
        """Each image's offset (down, across): the median of what its matches imply."""
        matches, _, shifts = _matches(_patterns(samples, shape), self.patterns)
        return np.rint(np.median(self.offsets[matches] + shifts, axis=1)).astype(int)


@dataclass(frozen=True)
class Lineup:
    """A completed set whose `donors` are in line with each other."""

    donors: Donors
    references: _References | None  # None if the set needed no moving

    def fill(self, samples: Array) -> tuple[Array, Array]:
        """New samples with their holes filled: where they are, and moved into line."""
        if not (self.references and (shape := self.donors.shape)):
            return (filled := self.donors.fill(samples)), filled
        offsets = self.references.place(samples, shape)
        in_line = self.donors.fill(_moved(samples, offsets, shape))
        return _moved_back(samples, in_line, offsets, shape), in_line


def complete_in_line(samples: Array, shape: Shape | None) -> tuple[Array, Lineup]:
    """`complete`, after aligning the images if that pays. Each comes back in its own position."""
    if not (shape and (references := _find_references(samples, shape))):
        filled, donors = complete(samples, shape)
        return filled, Lineup(donors, None)
    offsets = references.place(samples, shape)
    in_line, donors = complete(_moved(samples, offsets, shape), shape)
    return _moved_back(samples, in_line, offsets, shape), Lineup(donors, references)


def _find_references(samples: Array, shape: Shape) -> _References | None:
    """None if shifts do not bring the images into a better line."""
    if len(samples) <= 2 * _MATCHES or not _reach(shape):
        return None
    chosen = np.random.default_rng(0).permutation(len(samples))[:_REFERENCES]
    if _gain(_patterns(samples[chosen[: _REFERENCES // 3]], shape)) < _GAIN:
        return None
    patterns = _patterns(samples[chosen], shape)
    # An image's best match is itself.
    offsets, explained = _agree(*(part[:, 1:] for part in _matches(patterns, patterns)))
    return _References(patterns, offsets) if explained > _EXPLAINED else None


def _moved(samples: Array, offsets: Array, shape: Shape) -> Array:
    """Pixel p of image i comes from p + offsets[i], and is a hole where that is outside."""
    images, margin = samples.reshape(len(samples), -1, *shape), np.abs(offsets).max()
    padded = np.pad(images, [(0, 0), (0, 0), *[(margin, margin)] * 2], constant_values=np.nan)
    windows = sliding_window_view(padded, shape, axis=(2, 3))
    tops, lefts = (offsets + margin).T
    return windows[np.arange(len(images)), :, tops, lefts].reshape(samples.shape)


def _moved_back(samples: Array, filled: Array, offsets: Array, shape: Shape) -> Array:
    """`samples` with their holes taken from `filled`, which are those images moved into line."""
    # What was moved out of the frame is left to the surroundings.
    return blend(samples, first_fill(_moved(filled, -offsets, shape), shape), shape)


def _reach(shape: tuple[int, ...]) -> int:
    return min(_REACH, min(shape) // 7)


def _patterns(samples: Array, shape: Shape) -> Array:
    """The contrast of the bands' mean, zero in the holes, at unit length."""
    grey = samples.reshape(len(samples), -1, shape[0] * shape[1]).mean(axis=1)
    rows = contrast(first_fill(grey, shape).reshape(-1, 1, *shape)).reshape(grey.shape)
    return unit_rows(np.where(np.isnan(grey), 0, rows)).reshape(-1, *shape)


def _gain(patterns: Array) -> float:
    """For a few images: how many times better their best matches get when shifts are allowed."""
    few, rest = patterns[:_MATCHES], patterns[_MATCHES:]
    shifted, still = _matches(few, rest)[1], np.tensordot(few, rest, ((1, 2), (1, 2)))
    shifted, still = (largest(scores, _MATCHES // 3)[1].sum(axis=1) for scores in (shifted, still))
    return float(np.median(shifted / np.maximum(still, 1e-6)))


def _matches(queries: Array, references: Array) -> tuple[Array, Array, Array]:
    """Each query's best references, their correlations, and the shifts that give these."""
    reach, found = _reach(queries.shape[1:]), []
    for block in np.array_split(queries, len(queries) // _REFERENCES + 1):
        correlations, shifts = best_shifts(block, references, (reach, reach))
        best, scores = largest(correlations, _MATCHES)
        found.append((best, scores, np.take_along_axis(shifts, best[..., None], axis=1)))
    matches, scores, shifts = map(np.concatenate, zip(*found, strict=True))
    return matches, scores, shifts


def _agree(matches: Array, scores: Array, shifts: Array) -> tuple[Array, float]:
    """Offsets o that minimise sum score^2 log(1 + 2 |o_i - o_j - shift_ij|^2), by reweighting.

    Also returns the share of the squared shifts that they explain, each counted up to two pixels.
    """
    n, misfits = len(matches), np.zeros(matches.shape)
    for _ in range(6):
        weights = scores**2 / (np.mean(scores**2) + 1e-12) / (1 + 2 * misfits)
        links, pulls = np.zeros((n, n)), weights[..., None] * shifts
        np.put_along_axis(links, matches, weights, axis=1)
        links += links.T
        forces = pulls.sum(axis=1)
        np.subtract.at(forces, matches, pulls)
        # The ridge keeps the mean offset, which the shifts leave open, at zero.
        offsets = np.linalg.solve(np.diag(links.sum(axis=1) + 0.01) - links, forces)
        misfits = np.sum((offsets[:, None] - offsets[matches] - shifts) ** 2, axis=2)
    # A fraction that all offsets share must not be rounded both ways.
    offsets -= np.angle(np.exp(2j * np.pi * offsets).sum(axis=0)) / (2 * np.pi)
    before, after = (np.minimum(squares, 4).sum() for squares in ((shifts**2).sum(axis=2), misfits))
    return offsets, float(1 - after / (before + 1e-12))
