"""The engine for vectors and for many small images: completion alone, and its validation."""

from collections.abc import Iterator
from typing import cast

import numpy as np

from ssctv_cli.core.copies import merge_copies
from ssctv_cli.core.graphs.neighbours import nearest
from ssctv_cli.core.mixture.union import Subspaces
from ssctv_cli.core.repair.alignment import Lineup, complete_in_line
from ssctv_cli.core.repair.completion import guess_unseen
from ssctv_cli.core.repair.full_size.matching import LIKENESS, details
from ssctv_cli.core.repair.pyramid import MAX_NATIVE_PIXELS
from ssctv_cli.core.repair.quality import Quality
from ssctv_cli.core.repair.series import fill_blanks
from ssctv_cli.core.repair.uncertainty import (
    ALONE,
    WITH_DONORS,
    Comparison,
    ErrorModel,
    Errors,
    cues,
)
from ssctv_cli.core.repair.validation import Hiding, hidden_entries, hidden_pixels, plan_hiding
from ssctv_cli.core.repair.vectors import VectorCompletion
from ssctv_cli.core.rows import evenly, unit_rows
from ssctv_cli.core.samples import SampleSet
from ssctv_cli.core.types import Array
from ssctv_cli.core.units import Units, as_images

_MANY = 30  # from this many small images on, completion does nearly as well as rounds, far sooner
_MANY_UNRELATED = 200  # and from this many on, it beats inpainting even without donors
_STILL = 0.2  # two frames of a still scene differ by less than this share of their variance
_WITH_SUBSPACES = (0, 0, 1, 0)  # the cues' weights, if the subspaces' own variance is right
_SCORED = 240  # samples that hide values. At most a fifth of all do so at a time
_MOST_TRIALS, _TRIAL_VALUES = 5, 2**19  # a small set is validated several times, to score enough
_VALIDATED = 2000  # of a larger set, only the scored samples' neighbours are completed again
_NEIGHBOURS = 8  # those neighbours, from which the cues come too
_CHUNK = 2**20  # values whose cues are held at once

Model = Lineup | VectorCompletion


def suits_completion(given: SampleSet) -> bool:
    """Whether to use this engine. Not for a still scene, nor for a few unrelated images."""
    samples = given.samples
    if samples.ndim == 2:
        return True
    if given.load or len(samples) < _MANY or np.prod(samples.shape[1:3]) > MAX_NATIVE_PIXELS:
        return False
    units = Units.of_each(samples)
    some = units.planes(samples[np.random.default_rng(0).permutation(len(samples))[:64]])
    seen, steps = some[some == some], np.diff(some, axis=0)
    if not len(seen) or np.nansum(steps**2) < _STILL * np.sum(steps == steps) * seen.var():
        return False
    if len(samples) >= _MANY_UNRELATED:
        return True
    planes = units.planes(samples)
    return bool(np.median(_neighbours(planes, np.isnan(planes))[1][:, 0]) > LIKENESS)


class Completion:
    """A set, completed. Its samples are held as (n, bands, h, w) planes in their `units`."""

    def __init__(self, given: SampleSet, family: Array) -> None:
        samples, self.family = given.samples, family
        self.units = Units.of_each(samples)
        self.shape = None if samples.ndim == 2 else (samples.shape[1], samples.shape[2])
        planes = self.units.planes(samples)
        self.holes = self.wanted = np.isnan(planes)
        if given.wanted is not None:
            self.wanted = np.moveaxis(as_images(given.wanted), 3, 1)
        self.unseen, self.blank = (np.asarray(self.holes.all(axis)) for axis in (0, (1, 2, 3)))
        self.filled, self.model = self._completed(planes)
        self.blank_variances, self.averaged = fill_blanks(self.filled, self.holes, given.times)

    def restored(self, samples: Array) -> Array:
        """The fitted `samples` with their holes filled."""
        return self.units.restore(samples, self.filled)

    def fill(self, samples: Array) -> Array:
        """New samples, with their holes filled from the fitted ones."""
        planes = self.units.planes(samples)
        rows, model = planes.reshape(len(planes), -1), self.model
        filled = model.fill(rows)[0] if isinstance(model, Lineup) else model.fill(rows)
        filled = filled.reshape(planes.shape)
        filled[np.isnan(planes).all(axis=(1, 2, 3))] = self.filled.mean(axis=0)
        return self.units.restore(samples, filled)

    def quality(self, peak: float) -> Quality:
        """Validate, which takes as long as the completion did."""
        bands, are_pixels = self.holes.shape[1], self.shape is not None
        neighbours, cosines = _neighbours(self.filled, self.holes)
        found = self._validated(neighbours)
        weight = (
            subspaces.weight if self.holes.any() and (subspaces := _subspaces(self.model)) else 0
        )
        prior = tuple(np.average([WITH_DONORS, _WITH_SUBSPACES], 0, (1 - weight, weight)))
        with_donors = ErrorModel.fit(found, prior, bands, are_pixels=are_pixels)
        alone = ErrorModel.fit(self._validated_alone(), ALONE, bands, are_pixels=True)
        variances = np.full(self.filled.shape, np.nan, np.float32)
        damaged = np.flatnonzero(self.holes.any(axis=(1, 2, 3)) & ~self.blank)
        for rows in np.array_split(damaged, len(damaged) * self.unseen.size // _CHUNK + 1):
            if with_donors and len(rows):
                logs = _cues(self.filled, self.holes, neighbours, rows, self.model)
                variances[rows] = with_donors.variances(logs)
            if alone and len(rows):
                guessed = alone.variances(cues(self.filled[rows], self.holes[rows]))
                variances[rows] = np.where(self.unseen, guessed, variances[rows])
        variances[self.blank] = self.blank_variances
        wanted = self.wanted
        missing = wanted.sum(axis=(2, 3))
        unseen = (wanted & self.unseen).sum(axis=(1, 2, 3)) / bands
        return Quality(
            variances=variances,
            errors=variances.sum(axis=(2, 3), where=wanted, dtype=float),
            missing=missing,
            no_donor=(cosines[:, 0] < LIKENESS) & missing.any(axis=1) & ~self.blank,
            unseen=np.rint(unseen * ~self.blank).astype(int),
            blank=self.blank,
            averaged=self.averaged,
            scales=self.units.scale,
            peak=peak,
        )

    def _completed(self, planes: Array, earlier: Model | None = None) -> tuple[Array, Model]:
        """Constant and blank images take no part, so that they harm no other."""
        lows, highs = (end.reduce(planes, axis=(2, 3), keepdims=True) for end in (np.fmin, np.fmax))
        is_flat = (lows == highs).all(axis=(1, 2, 3)) & (self.shape is not None)
        is_flat &= np.isnan(planes).mean(axis=(1, 2, 3)) < 0.5
        is_used = ~np.isnan(lows).all(axis=(1, 2, 3)) & (~is_flat | is_flat.all())
        distinct, row = merge_copies(planes[is_used].reshape(-1, self.unseen.size))
        model: Model
        if self.shape:
            rows, model = complete_in_line(distinct, self.shape)
        else:
            model = VectorCompletion(distinct, earlier=cast(VectorCompletion | None, earlier))
            rows = model.filled
        filled = np.broadcast_to(np.nan_to_num(lows), planes.shape).copy()
        filled[is_used] = rows.reshape(-1, *self.unseen.shape)[row]
        return filled, model

    def _validated(self, neighbours: Array) -> Iterator[Errors]:
        """Hide values, and complete the set again."""
        count = len(self.holes)
        each = min(count // 5 or count // 2, _SCORED)
        trials = min(-(-_SCORED // max(each, 1)), _TRIAL_VALUES // self.holes.size, _MOST_TRIALS)
        for trial in range(max(trials, 1) if each else 0):
            hidden, scored = self._hidden(each, trial)
            part = np.arange(count)
            if count > _VALIDATED:
                part = np.union1d(scored, neighbours[scored])
            if not hidden[scored].any():
                continue
            holes, truth = self.holes[part] | hidden[part], self.filled[part]
            filled, model = self._completed(np.where(holes, np.nan, truth), self.model)
            rows = np.searchsorted(part, scored)
            logs = _cues(filled, holes, _neighbours(filled, holes)[0], rows, model)
            yield Errors.at(hidden[scored], filled[rows] - truth[rows], logs)

    def _hidden(self, count: int, trial: int) -> tuple[Array, Array]:
        """What each sample hides in this trial, and which `count` of them are scored."""
        hidden, holes = np.zeros_like(self.holes), self.holes & ~self.unseen
        if not self.shape:
            order = np.random.default_rng(0).permutation(len(holes))
            scored = np.roll(order, -trial * count)[:count]
            hidden[scored, :, 0, 0] = hidden_entries(holes[..., 0, 0], scored, trial)
            return hidden & ~self.holes, scored
        missing = np.where(self.blank, 1, holes.mean(axis=(1, 2, 3)))
        plan = plan_hiding(missing, self.family, count, trial)
        for each in plan:
            hidden[each.sample] = hidden_pixels(each, holes[each.sample], holes[each.source])
        return hidden & ~self.holes, np.array([e.sample for e in plan if e.is_scored], int)

    def _validated_alone(self) -> Iterator[Errors]:
        """Pixels that no image shows are inpainted, so others like them are, to compare."""
        if not (self.shape and self.unseen.any()):
            return
        shown = np.flatnonzero(~self.blank)
        for index in shown[evenly(len(shown), _SCORED // 2)].tolist():
            hidden = hidden_pixels(Hiding(index, index, index), self.unseen, self.unseen)
            truth, holes = self.filled[[index]], self.holes[[index]]
            filled = truth.copy()
            guess_unseen(filled.reshape(1, -1), (hidden | self.unseen).ravel(), self.shape)
            yield Errors.at(hidden & ~holes, filled - truth, cues(filled, holes | hidden))


def _neighbours(filled: Array, holes: Array) -> tuple[Array, Array]:
    """For each sample, those whose detail is most like its own where it is seen."""
    count = len(filled)
    if count == 1:
        return np.zeros((1, 1), int), np.zeros((1, 1))
    if filled[0, 0].size > 1:
        whole, holes = details(filled).reshape(count, -1), holes.all(axis=1).reshape(count, -1)
    else:
        whole, holes = filled.reshape(count, -1), holes.reshape(count, -1)
    atoms, seen = unit_rows(whole), np.where(holes, np.nan, whole)
    return nearest(seen, atoms, atoms, _NEIGHBOURS, same=True, mirrored=False)


def _cues(filled: Array, holes: Array, neighbours: Array, rows: Array, model: Model) -> Array:
    """The cues of the samples `rows`, from their nearest neighbours at the same brightness."""
    own, comparison = filled[rows], None
    for column in neighbours[rows].T:
        donors = filled[column]
        products, squares = (
            a.sum(axis=(1, 2, 3), keepdims=True) for a in (own * donors, donors**2)
        )
        differences = own - donors * (products / (squares + 1e-12))
        comparison = comparison or Comparison(differences)
        comparison.add(differences, holes[column])
    logs = cues(own, holes[rows], comparison)
    if subspaces := _subspaces(model):  # a vector has no detail, so their variance takes that cue
        variances = subspaces.predict(np.where(holes[rows], np.nan, own)[..., 0, 0])[1]
        logs[2, ..., 0, 0] = np.log(variances + 1e-30)
    return logs


def _subspaces(model: Model) -> Subspaces | None:
    return model.subspaces if isinstance(model, VectorCompletion) else None
