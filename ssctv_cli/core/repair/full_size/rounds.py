"""Improve the drafts round by round, while some of them hide pixels to show what works."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from ssctv_cli.core.repair.full_size.drafts import ALONE, HELPED, Drafts
from ssctv_cli.core.repair.full_size.probes import doubt_alone, doubt_with_donors, probe
from ssctv_cli.core.repair.full_size.recipes import Patient, Recipe, choose
from ssctv_cli.core.repair.full_size.stream import Stream
from ssctv_cli.core.types import Array

_PROBES = 96  # images that hide pixels; the estimate's error falls with the root of their number
_TASTERS = 20  # those of them on which every candidate is tried
_COPIES = 8  # a small set is copied, to hide other pixels in each copy
_COPIED_PIXELS = 2**20  # that the copies may have to repair, unless there would be under 8 probes
_MOST_ROUNDS = 4
_LEAST_GAIN = 0.96  # a round that leaves more than this share of the squared error is the last
_BATCH = 256  # images repaired from the same state of their donors, at most


@dataclass
class Probe:
    """An image that hides some of its seen pixels, in one copy of the drafts."""

    index: int
    seed: int
    truth: Array  # its draft with only the real holes
    drafts: Drafts = field(init=False)
    alone: Array = field(init=False)  # its draft as repaired without donors
    doubts: Array = field(init=False)  # (2, h, w): with donors, and without

    def hidden(self, holes: Array) -> Array:
        """What it hides, given its (h, w, bands) holes at full size; always the same."""
        rng = np.random.default_rng([self.seed, self.index])
        return np.moveaxis(probe(np.moveaxis(holes, 2, 0), rng), 0, 2)


class Rounds:
    """The drafts of a stream, repaired. Call `rehearse`, measure the probes, then `reveal`."""

    def __init__(self, stream: Stream, progress: Callable[[float], None]) -> None:
        self.stream, self.progress = stream, progress
        self.damaged: list[int] = np.flatnonzero(stream.missing).tolist()
        self.doubts = np.zeros((stream.count, 2))  # summed over the holes: shown by donors, or not
        self.unseen = np.zeros(stream.count)
        self.helped: Recipe = {HELPED[0]: 1}
        self.alone: Recipe = {ALONE[0]: 1}

        # Most images hide nothing, or the probes would find worse donors than the real holes do.
        each = min(max(stream.count // 3, 1), len(self.damaged), _PROBES)
        trials = _copies(each, len(self.damaged), stream.count, stream.shape[0] * stream.shape[1])
        order = np.random.default_rng(0).permutation(self.damaged)
        self.probes: list[Probe] = []
        for seed, chosen in enumerate(np.resize(order, (trials, each))):
            planes = stream.planes if seed == trials - 1 else stream.planes.copy()
            probes = [Probe(index, seed, planes[index].copy()) for index in chosen]
            planes[chosen] = list(stream.map(self._hiding, probes))
            self.drafts = Drafts(planes)
            for one in probes:
                one.drafts = self.drafts
            self.probes += probes

    def rehearse(self) -> None:
        """Repair every copy of the drafts until that no longer pays, by the best recipes."""
        each = self.stream.map_drafts
        self.alone = choose(ALONE, each(self._errors_alone, self.probes[:_TASTERS]))
        list(each(self._repair_alone, self.probes))
        helped = [one for one in self.probes if one.drafts.has_donor(one.index)]
        copies, last = list(dict.fromkeys(one.drafts for one in self.probes)), np.inf
        for turn in range(_MOST_ROUNDS):
            if turn % 2 == 0:
                self.helped = choose(HELPED, each(self._errors, helped[:_TASTERS]))
            for drafts in copies:
                wanted = [i for i in self.damaged if drafts.has_donor(i) or not turn]
                self._repair(drafts, wanted)
            error = sum(np.nansum((p.drafts.filled[p.index] - p.truth) ** 2) for p in helped)
            self.progress((turn + 1) / _MOST_ROUNDS)
            if error >= _LEAST_GAIN * last:
                break
            last = error

    def reveal(self) -> None:
        """Give the probes back their pixels, and repair them again."""
        probes = [one for one in self.probes if one.drafts is self.drafts]
        self.probes = []
        for one in probes:
            self.drafts.holes[one.index] = holes = np.isnan(one.truth)
            np.copyto(self.drafts.filled[one.index], one.truth, where=~holes)
        again = self.damaged if len(self.damaged) <= _TASTERS else [one.index for one in probes]
        for _ in range(2):
            self._repair(self.drafts, again)
            again = [index for index in again if self.drafts.has_donor(index)]

    def _hiding(self, one: Probe) -> Array:
        image = self.stream.scaled(one.index)
        hiding = image._replace(holes=image.holes | one.hidden(image.holes))
        return self.stream.draft(hiding)[0]

    def _errors_alone(self, one: Probe) -> Array:
        return one.drafts.patient(one.index).errors(ALONE, one.truth)

    def _errors(self, one: Probe) -> Array:
        truth = np.where(one.drafts.unseen(one.index), np.nan, one.truth)
        return one.drafts.patient(one.index).errors(HELPED, truth)

    def _repair_alone(self, one: Probe) -> None:
        patient = one.drafts.patient(one.index)
        one.alone = patient.fill(self.alone)
        doubt = doubt_alone(patient.planes, one.drafts.holes[one.index].any(axis=0))
        one.doubts = np.array([np.zeros_like(doubt), doubt])

    def _repair(self, drafts: Drafts, indices: list[int]) -> None:
        """Repair in batches, so that later images draw on better donors, on any number of cores."""
        probes = {one.index: one for one in self.probes if one.drafts is drafts}

        def repair(index: int) -> Array:
            patient, unseen = drafts.patient(index), drafts.unseen(index)
            filled = drafts.repair(patient, unseen, self.helped, self.alone)
            doubts = self._doubt(drafts, index, patient, filled, unseen.max(axis=0))
            if index in probes:
                probes[index].doubts[0] = doubts[0]
            return filled

        batches = max(-(-len(indices) // _BATCH), 3)
        for first in range(min(batches, len(indices))):
            batch = indices[first::batches]
            drafts.filled[batch] = list(self.stream.map_drafts(repair, batch))

    def _doubt(
        self, drafts: Drafts, index: int, patient: Patient, filled: Array, unseen: Array
    ) -> Array:
        """An image's doubts with donors and without. Notes their sums over its real holes."""
        doubts = np.zeros((2, *drafts.shape), np.float32)
        lost = self.stream.lost[index].astype(np.float32)
        guessed = lost * unseen if drafts.has_donor(index) else lost
        if not drafts.matches[index].shifts.any():  # holes too fine to show in a draft
            guessed = np.maximum(guessed, self.stream.never)
        if drafts.has_donor(index):
            misfit = patient.planes - patient.prediction(self.helped)
            squares = drafts.disagreement(index, filled)
            doubts[0] = doubt_with_donors(misfit, drafts.holes[index].any(axis=0), squares)
        if guessed.any():
            doubts[1] = doubt_alone(patient.planes, unseen)
        cell = self.stream.sizes[index, :2].prod() / lost.size
        self.doubts[index] = cell * (doubts * [lost - guessed, guessed]).sum(axis=(1, 2))
        self.unseen[index] = self.stream.missing[index] * guessed.sum() / (lost.sum() or 1)
        return doubts


def _copies(probes: int, damaged: int, count: int, pixels: int) -> int:
    """How many copies to make of `count` drafts, of which each copy has so many probes."""
    affordable = min(_COPIED_PIXELS // (damaged * pixels), _PROBES // probes, _COPIES)
    needed = -(-_COPIES // probes)
    return max(min(max(affordable, needed), 8 * _COPIED_PIXELS // (count * pixels)), 1)
