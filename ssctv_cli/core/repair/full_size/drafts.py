"""Repair a set of images of one size in memory, in rounds: better donors give better repairs."""

from collections.abc import Callable, Iterator
from functools import cache, partial

import cv2
import numpy as np

from ssctv_cli.core.repair.completion import complete
from ssctv_cli.core.repair.full_size.flow import places, warp
from ssctv_cli.core.repair.full_size.matching import match
from ssctv_cli.core.repair.full_size.predictions import consensus, likenesses, median, regression
from ssctv_cli.core.repair.full_size.recipes import Candidate, Patient, Recipe
from ssctv_cli.core.repair.pyramid import resize, shrink, working_size
from ssctv_cli.core.shifts import Box, overlap
from ssctv_cli.core.types import Array

ALONE = [Candidate("base", spread) for spread in ("taut", "stiff", "near")]
HELPED = [
    *(Candidate(p, s) for p in ("firm", "flow", "mean", "median") for s in ("near", "none")),
    *(Candidate(p, s) for p in ("supple", "base") for s in ("taut", "stiff")),
]
_STILL_BESIDE_FLOW = 6  # donors that the regression on warped ones also gets as they lie
# Things that come and go call for a firm ridge; changing light, for one that lets donors subtract.
_FIRM_RIDGE, _SUPPLE_RIDGE, _FLOW_RIDGE = 3.0, 0.08, 0.7


class Drafts:
    """(n, bands, h, w) images within 0..1. They take over `planes`, which has NaN in the holes."""

    def __init__(self, planes: Array) -> None:
        self.holes, self.filled, self.shape = np.isnan(planes), planes, planes.shape[2:]
        size = working_size(*self.shape)
        thumbnails = np.array([shrink(image, size) for image in planes])
        completed = complete(thumbnails.reshape(len(planes), -1), size)[0].reshape(thumbnails.shape)
        self.matches = match(thumbnails, completed)
        self.median = median(planes)
        for image, small in zip(planes, completed, strict=True):
            start = Patient(image, {"start": partial(resize, small, self.shape)})
            image[:] = start.fill({Candidate("start", "near"): 1})

    def has_donor(self, index: int) -> bool:
        """Whether any other image resembles this one."""
        return len(self.matches[index].still) > 0

    def seen(self, index: int) -> Array:
        """The image with NaN in its holes."""
        return np.where(self.holes[index], np.nan, self.filled[index])

    def places(self, index: int) -> Array:
        """Where the image's pixels lie in each of its warped donors."""
        _, warped, shifts = self.matches[index]
        holes = self.holes[index].any(axis=0)
        return places(self.filled[index], holes, self.filled[warped], shifts)

    def unseen(self, index: int) -> Array:
        """The image's holes that none of its donors shows."""
        still, _, shifts = self.matches[index]
        in_place = still[:0] if 2 * shifts.any(axis=1).sum() > len(shifts) else still
        unseen = self.holes[index] & self.holes[in_place].all(axis=0)
        for donor, here, there in self._overlaps(index):
            unseen[:, *here] &= self.holes[donor][:, *there]
        return unseen

    def disagreement(self, index: int, filled: Array) -> Array:
        """The mean squared difference between the image as `filled` and its nearest donors."""
        counts = np.full(self.shape, 1e-4, np.float32)
        sums = counts * filled.var()  # what is left where no donor overlaps
        for donor, here, there in self._overlaps(index):
            sums[here] += ((self.filled[donor][:, *there] - filled[:, *here]) ** 2).mean(axis=0)
            counts[here] += 1
        return sums / counts

    def patient(self, index: int) -> Patient:
        """The image, with every prediction that the other drafts offer now.

        "firm" and "supple" regress it on its donors as they lie, and "flow" on warped ones. "mean"
        and "median" are of what other images really show. "base" is flat, and leaves inpainting.
        """
        image, (still, warped, _) = self.seen(index), self.matches[index]
        donors = [self.filled[j] for j in still]
        guessed = [self.holes[j].any(axis=0) for j in still]

        @cache
        def mean() -> Array:
            weights = [cv2.resize(weight, self.shape[::-1]) for weight in likenesses(image, donors)]
            shown = consensus(donors, [w * ~g for w, g in zip(weights, guessed, strict=True)])
            return np.where(np.isnan(shown), donors[0], shown)

        def fit(donors: list[Array], guessed: list[Array], ridge: float) -> Array:
            extras, sure = [mean(), np.full_like(image, 0.5)], np.zeros(self.shape, bool)
            return regression(image, [*donors, *extras], [*guessed, sure, sure], ridge)

        def flow() -> Array:
            moved, unsure = [], []
            for donor, at in zip(warped, self.places(index), strict=True):
                moved.append(warp(self.filled[donor], at))
                shown = (~self.holes[donor].any(axis=0)).view(np.uint8)
                unsure.append(cv2.remap(shown, at, None, cv2.INTER_NEAREST) == 0)
            few = slice(_STILL_BESIDE_FLOW)
            return fit(moved + donors[few], unsure + guessed[few], _FLOW_RIDGE)

        level = self.filled[index].mean(axis=(1, 2), keepdims=True)
        predictors: dict[str, Callable[[], Array]] = {
            "base": lambda: np.zeros_like(image) + level,
            "median": lambda: self.median,
            "mean": mean,
            "firm": lambda: fit(donors, guessed, _FIRM_RIDGE),
            "supple": lambda: fit(donors, guessed, _SUPPLE_RIDGE),
            "flow": flow,
        }
        return Patient(image, predictors)

    def repair(self, patient: Patient, unseen: Array, helped: Recipe, alone: Recipe) -> Array:
        """Fill by `helped` what donors show, and then the `unseen` rest by `alone`."""
        image = patient.planes
        if np.isnan(image).all():
            return self.median
        if (unseen != np.isnan(image)).any():
            image = np.where(unseen, np.nan, patient.fill(helped))
        return Patient(image, patient.predictors).fill(alone) if unseen.any() else image

    def _overlaps(self, index: int) -> Iterator[tuple[int, Box, Box]]:
        """Each warped donor, with the part of the image that it overlaps and its own part."""
        _, warped, shifts = self.matches[index]
        for donor, shift in zip(warped, np.rint(shifts[:, ::-1] * self.shape), strict=True):
            yield donor, *overlap(self.shape, shift.astype(int))
