"""Vectors, and many small images, are repaired by completion alone. This says when, and how well.

Samples are rows, as `complete` takes them.
"""

from typing import NamedTuple

import numpy as np

from ssctv_cli.core.graphs.neighbours import nearest
from ssctv_cli.core.repair.alignment import complete_in_line
from ssctv_cli.core.repair.completion import guess_unseen
from ssctv_cli.core.repair.full_size.matching import LIKENESS, details
from ssctv_cli.core.repair.full_size.probes import probe
from ssctv_cli.core.repair.full_size.quality import Quality
from ssctv_cli.core.rows import unit_rows
from ssctv_cli.core.types import Array, Shape

_STILL = 0.2  # two frames of a still scene differ by less than this share of their variance
_MANY_UNRELATED = 200  # from this many images on, completion beats inpainting even without donors
_PROBES = 240  # samples that hide entries, and never more than a fifth of all
_REHEARSED = 1200  # samples that are completed again around the probes
_LEAST_DIFFERENCE = 0.02  # agreement with one other sample proves no more than this


class _Twins(NamedTuple):
    """For each sample, the one whose detail is most like its own."""

    indices: Array
    cosines: Array
    misfits: Array  # the mean square of the detail that the twin does not explain


def suits_completion(samples: Array, shape: Shape) -> bool:
    """False for a still scene, where the median is better, and for a few unrelated images."""
    some = samples[np.random.default_rng(0).permutation(len(samples))[:64]]
    seen, steps = some[some == some], np.diff(some, axis=0)
    if np.nansum(steps**2) < _STILL * np.count_nonzero(steps == steps) * seen.var():
        return False
    if len(samples) >= _MANY_UNRELATED:
        return True
    return bool(np.median(_twins(samples, samples, shape).cosines) > LIKENESS)


def completed(samples: Array, shape: Shape | None) -> Array:
    """The samples with their holes filled. One that shows nothing becomes the mean."""
    filled, blank = complete_in_line(samples, shape)[0], np.isnan(samples).min(axis=1)
    if blank.any():
        filled[blank] = filled[~blank].mean(axis=0)
    return filled


def assess(samples: Array, filled: Array, shape: Shape | None, scales: Array) -> Quality:
    """The quality of `filled`. `scales` is what 1 in each entry is worth, over the PSNR's peak.

    Probes hide entries and the completion is made again. Their errors give the rate at which
    doubt turns into error. Entries that no sample shows are measured apart.
    """
    count, holes, rng = len(samples), np.isnan(samples), np.random.default_rng(0)
    if not holes.any():
        return Quality.of_whole(count)
    plane, unseen, missing = shape or (1, samples.shape[1]), holes.min(axis=0), holes.sum(axis=1)
    cast = np.lexsort((rng.random(count), missing == 0))[:_REHEARSED]  # the damaged first
    chosen = cast[: min(count // 5 or count // 2, int(np.count_nonzero(missing)), _PROBES)]
    hiding = samples[cast]
    hidden = np.zeros_like(holes[chosen])
    for row, index in zip(hidden, chosen, strict=True):
        row[:] = probe(holes[index].reshape(-1, *plane), rng).ravel()
    hiding[: len(chosen)][hidden] = np.nan
    guesses = completed(hiding, shape)[: len(chosen)]
    twins, weights = _twins(samples, filled, shape), (scales**2).astype(np.float32)

    def doubts(rows: Array, indices: Array | slice, where: Array) -> Array:
        """As in `probes.doubt_with_donors`, with one misfit for a whole sample."""
        differences = np.abs(rows - filled[twins.indices[indices]]) + _LEAST_DIFFERENCE
        return twins.misfits[indices] ** 0.45 * ((differences * where) @ weights)

    error = ((guesses - samples[chosen]) ** 2 * weights)[hidden].sum()
    rate = error / (doubts(guesses, chosen, hidden).sum() or np.nan)
    errors = rate * doubts(filled, slice(None), holes & ~unseen)
    if unseen.any():
        errors += weights[unseen].sum() * _guessing_error(filled[cast[:100]], unseen, shape, rng)
    bands = samples.shape[1] // (plane[0] * plane[1])
    guessed = np.where(missing == holes.shape[1], missing, unseen.sum())
    return Quality.of(errors / bands, missing / bands, twins.cosines < LIKENESS, guessed / bands)


def _twins(samples: Array, filled: Array, shape: Shape | None) -> _Twins:
    count = len(samples)
    if count == 1:
        return _Twins(np.zeros(1, int), np.zeros(1), np.ones(1))
    if shape:
        whole = details(filled.reshape(count, -1, *shape)).reshape(count, -1)
        holes = np.isnan(samples).reshape(count, -1, whole.shape[1]).all(axis=1)
    else:
        whole, holes = filled - filled.mean(axis=0), np.isnan(samples)
    atoms, seen = unit_rows(whole), np.where(holes, np.nan, whole)
    indices, cosines = (a[:, 0] for a in nearest(seen, atoms, atoms, 1, same=True, mirrored=False))
    energies = (whole**2).mean(axis=1)
    unexplained = np.maximum(1 - cosines**2, 0 if shape else 0.1)  # short vectors match by chance
    return _Twins(indices, cosines, energies * unexplained + 1e-4 * energies.mean() + 1e-12)


def _guessing_error(
    filled: Array, unseen: Array, shape: Shape | None, rng: np.random.Generator
) -> float:
    """The mean squared error of guessing entries like `unseen`, measured on others near them."""
    if not shape:
        return float(filled.var())
    squares: list[float] = []
    for image in filled:
        step = rng.integers(-np.array(shape) // 3, np.array(shape) // 3, endpoint=True)
        hidden = np.roll(unseen.reshape(-1, *shape), step, (1, 2)).ravel()
        if unseen.mean() > 0.5:  # a moved copy would leave little to guess from
            hidden = rng.random(len(unseen)) < 0.1
        guess = image[None].copy()
        guess_unseen(guess, hidden | unseen, shape)
        squares.extend((guess[0] - image)[hidden & ~unseen] ** 2)
    return float(np.mean(squares)) if squares else np.nan
