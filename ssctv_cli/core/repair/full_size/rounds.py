"""Improve the drafts round by round, while some of them hide pixels to show what works."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from ssctv_cli.core.repair.full_size.dates import Dates
from ssctv_cli.core.repair.full_size.drafts import ALONE, WITH_DONORS, Drafts
from ssctv_cli.core.repair.full_size.frames import QUICK, Frames
from ssctv_cli.core.repair.full_size.mixing import Candidate, Mix, choose
from ssctv_cli.core.repair.full_size.stream import Stream
from ssctv_cli.core.repair.validation import Hiding, hidden_pixels, plan_hiding
from ssctv_cli.core.types import Array

_SCORED = 96  # images that hide pixels; the estimate's error falls with the root of their number
_COMPARED = 20  # those of them on which every candidate is tried
_TRIALS = 8  # a small set is repaired several times, with other pixels hidden in each trial
_TRIAL_PIXELS = 2**20  # that the trials may have to repair, unless under 8 images would be scored
_MOST_ROUNDS = 4
_LEAST_GAIN = 0.96  # a round that leaves more than this share of the squared error is the last
_BATCH = 256  # images repaired from the same state of their donors, at most
_SLOW = [Candidate("firm", "near"), Candidate("flow", "near")]  # these speak for all with donors
_SCREENED = 6  # frames of a clip on which they are tried
# Their time grows with a frame's values, and so does what they must gain, within limits in dB.
_VALUES_A_DECIBEL, _NEEDED_GAINS = 250_000, (0.3, 1.5)
_INVISIBLE = 2e-5  # a mean squared error of about one level of 8 bits


@dataclass
class ValidationImage:
    """An image that hides some of its seen pixels."""

    hiding: Hiding
    truth: Array  # its draft with only the real holes
    seen: Array  # and with the hidden pixels as holes too
    drafts: Drafts = field(init=False)  # of the trial in which it does so
    inpainted: Array | None = None  # its repair, if it is to do without donors

    @property
    def index(self) -> int:
        """Its place in the set."""
        return self.hiding.sample


class Rounds:
    """The drafts of a stream, repaired. Call `validate`, measure its images, then `finish`."""

    def __init__(
        self,
        stream: Stream,
        family: Array,
        progress: Callable[[float], None],
        is_clip: bool,
        dates: Array | None,
    ) -> None:
        self.stream, self.progress, self.is_clip, self.dates = stream, progress, is_clip, dates
        # Whether one pass will do. Kriging leans on what other dates show, and not on their fills.
        self.is_quick = dates is not None
        shares = stream.hole_shares
        self.damaged: list[int] = np.flatnonzero((shares > 0) & (shares < 1)).tolist()
        self.with_donors: Mix = {WITH_DONORS[0]: 1}
        self.alone: Mix = {ALONE[0]: 1}

        # Most images hide nothing, or the scored ones would find worse donors than real holes do.
        each = min(max(stream.count // 3, 1), len(self.damaged), _SCORED)
        pixels = stream.shape[0] * stream.shape[1] * max(stream.bands // 3, 1)  # as if of RGB
        trials = _trials(each, len(self.damaged), stream.count, pixels)
        plans = [plan_hiding(shares, family, each, trial) for trial in range(trials)]
        scored = [hiding for plan in plans for hiding in plan if hiding.is_scored]
        # Inpainting needs no trial, so each of these hides pixels at places of its own.
        lone = [] if is_clip else [h._replace(seed=seed) for seed, h in enumerate(scored)]
        self.lone = self._hiding(lone)
        self.helped: list[ValidationImage] = []
        for plan in plans:
            self._hidden = self._hiding(plan)
            planes = stream.planes if plan is plans[-1] else stream.planes.copy()
            for image in self._hidden:
                planes[image.index] = image.seen
            if is_clip:
                self.drafts: Drafts = Frames(planes, stream)
            else:
                self.drafts = Drafts(planes) if dates is None else Dates(planes, dates)
            for image in self._hidden:
                image.drafts = self.drafts
            self.helped += [image for image in self._hidden if image.hiding.is_scored]
        self._trials = list(dict.fromkeys(image.drafts for image in self.helped))
        for image, twin in zip(self.lone, self.helped, strict=False):
            image.drafts = twin.drafts
        self.helped = [image for image in self.helped if image.drafts.has_donor(image.index)]

    def hidden(self, hiding: Hiding) -> Array:
        """The (h, w, bands) pixels that an image hides at its own size; always the same."""
        holes = [np.moveaxis(self.stream.image(i).holes, 2, 0) for i in hiding[:2]]
        return np.moveaxis(hidden_pixels(hiding, *holes), 0, 2)

    def validate(self) -> None:
        """Repair the drafts of every trial until that no longer pays, by the best mixes."""
        each = self.stream.map_drafts
        self.alone = choose(ALONE, each(self._errors_alone, self.lone[:_COMPARED]))
        list(each(self._inpaint, self.lone))
        if self.is_clip:
            self.is_quick = self._quick_suffices()
        elif self.is_quick:
            self._choose()
        if self.is_quick:
            for image in self.helped:
                self._repair(image.drafts, [image.index])
            return
        last = np.inf
        for turn in range(_MOST_ROUNDS):
            if turn % 2 == 0:
                self._choose()
            for drafts in self._trials:
                holed = np.flatnonzero(_has_holes(drafts)).tolist()  # whole images hide pixels too
                self._repair(drafts, [i for i in holed if drafts.has_donor(i) or not turn])
            error = sum(np.nansum((i.drafts.filled[i.index] - i.truth) ** 2) for i in self.helped)
            self.progress((turn + 1) / _MOST_ROUNDS)
            if error >= _LEAST_GAIN * last:
                break
            last = error

    def finish(self) -> None:
        """Give the images back the pixels that they hid, and repair them again."""
        for image in self._hidden:
            self.drafts.reveal(image.index, image.truth)
        hid = {image.index for image in self._hidden}
        again = [i for i in self.damaged if i in hid or len(self.damaged) <= _COMPARED]
        self._hidden, self._trials, self.helped, self.lone = [], [], [], []
        if self.dates is not None:  # the hidden pixels have weighed in the fit over time
            self.drafts.filled[self.drafts.holes] = np.nan
            self.drafts = Dates(self.drafts.filled, self.dates)
        if self.is_quick:
            self._repair(self.drafts, [i for i in self.damaged if self.stream.missing[i].any()])
            return
        self.drafts.rematch()
        for _ in range(2):
            self._repair(self.drafts, again)
            again = [index for index in again if self.drafts.has_donor(index)]

    def _choose(self) -> None:
        candidates = self.drafts.candidates
        errors = self.stream.map_drafts(partial(self._errors, candidates), self.helped[:_COMPARED])
        self.with_donors = choose(candidates, errors)

    def _quick_suffices(self) -> bool:
        """Choose among the quick candidates, and try on a few frames whether the slow ones pay."""
        candidates, screened = QUICK + _SLOW, self.helped[:_SCREENED]
        self.with_donors = {QUICK[0]: 1}
        for image in screened:  # the slow ones do as well as their donors are filled
            donors = [image.index, *image.drafts.matches[image.index].warped]
            is_holed = _has_holes(image.drafts)
            self._repair(image.drafts, [index for index in donors if is_holed[index]])
        found = self.stream.map_drafts(partial(self._errors, candidates), screened)
        errors = np.hstack([np.zeros((len(candidates), 1)), *found])
        self.with_donors = choose(QUICK, [errors[: len(QUICK)]])
        quick, full = (
            np.mean(np.dot([mix.get(each, 0) for each in candidates], errors) ** 2) + _INVISIBLE
            for mix in (self.with_donors, choose(candidates, [errors]))
        )
        gain = 10 * np.log10(quick / full)
        return gain <= np.clip(self.stream.sizes[0].prod() / _VALUES_A_DECIBEL, *_NEEDED_GAINS)

    def _hiding(self, plan: list[Hiding]) -> list[ValidationImage]:
        def hide(hiding: Hiding) -> ValidationImage:
            image = self.stream.image(hiding.sample)
            seen = self.stream.draft(image._replace(holes=image.holes | self.hidden(hiding)))
            return ValidationImage(hiding, self.stream.planes[hiding.sample].copy(), seen)

        return list(self.stream.map(hide, plan))

    def _errors_alone(self, image: ValidationImage) -> Array:
        return Drafts.alone(image.seen).errors(ALONE, image.truth)

    def _inpaint(self, image: ValidationImage) -> None:
        image.inpainted = Drafts.alone(image.seen).fill(self.alone)

    def _errors(self, candidates: Sequence[Candidate], image: ValidationImage) -> Array:
        truth = np.where(image.drafts.to_inpaint(image.index), np.nan, image.truth)
        return image.drafts.target(image.index).errors(candidates, truth)

    def _repair(self, drafts: Drafts, indices: list[int]) -> None:
        """Repair in batches, so that later images draw on better donors, on any number of cores."""

        def repair(index: int) -> Array:
            return drafts.repair(index, self.with_donors, self.alone)

        batches = max(-(-len(indices) // _BATCH), 3)
        for first in range(min(batches, len(indices))):
            batch = indices[first::batches]
            drafts.filled[batch] = list(self.stream.map_drafts(repair, batch))


def _has_holes(drafts: Drafts) -> Array:
    """For each draft, whether it lacks some of its pixels, but not all."""
    return drafts.holes.max(axis=(1, 2, 3)) & ~drafts.holes.min(axis=(1, 2, 3))


def _trials(scored: int, damaged: int, count: int, pixels: int) -> int:
    """How many trials to make on `count` drafts, if each trial scores so many of them."""
    if not damaged:
        return 1
    affordable = min(_TRIAL_PIXELS // (damaged * pixels), _SCORED // scored, _TRIALS)
    needed = -(-_TRIALS // scored)
    return max(min(max(affordable, needed), 8 * _TRIAL_PIXELS // (count * pixels)), 1)
