"""Repair a set of images of one size in memory, in rounds: better donors give better repairs."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property, partial

import cv2
import numpy as np

from ssctv_cli.core.repair.completion import complete
from ssctv_cli.core.repair.full_size.flow import places, warp
from ssctv_cli.core.repair.full_size.matching import match
from ssctv_cli.core.repair.full_size.mixing import Candidate, Mix, Target
from ssctv_cli.core.repair.full_size.predictions import consensus, likenesses, median, regression
from ssctv_cli.core.repair.pyramid import resize, shrink, working_size
from ssctv_cli.core.repair.uncertainty import Comparison, cues
from ssctv_cli.core.shifts import Box, overlap
from ssctv_cli.core.types import Array

ALONE = [Candidate("base", spread) for spread in ("tension", "biharmonic", "near")]
WITH_DONORS = [
    *(Candidate(p, s) for p in ("firm", "flow", "mean", "median") for s in ("near", "none")),
    *(Candidate(p, s) for p in ("loose", "base") for s in ("tension", "biharmonic")),
]
_STILL_BESIDE_FLOW = 6  # donors that the regression on warped ones also gets as they lie
# Things that come and go call for a firm ridge; changing light, for one that lets donors subtract.
_FIRM_RIDGE, _LOOSE_RIDGE, _FLOW_RIDGE = 3.0, 0.08, 0.7


class Drafts:
    """(n, bands, h, w) images within 0..1. They take over `planes`, which has NaN in the holes."""

    candidates: Sequence[Candidate] = WITH_DONORS

    def __init__(self, planes: Array) -> None:
        self.holes, self.filled, self.shape = np.isnan(planes), planes, planes.shape[2:]
        size = working_size(*self.shape)
        thumbnails = np.array([shrink(image, size) for image in planes])
        completed = complete(thumbnails.reshape(len(planes), -1), size)[0].reshape(thumbnails.shape)
        self.matches = match(thumbnails, completed)
        self.residuals = np.zeros_like(planes)  # of each image's latest prediction
        for image, small in zip(planes, completed, strict=True):
            start = Target(image, {"start": partial(resize, small, self.shape)})
            image[:] = start.fill({Candidate("start", "near"): 1})

    @cached_property
    def median(self) -> Array:
        """Of what the images show."""
        return median(np.where(self.holes, np.nan, self.filled))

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

    def to_inpaint(self, index: int) -> Array:
        """The image's holes that are filled without donors."""
        return self.unseen(index)

    def reveal(self, index: int, planes: Array) -> None:
        """Give an image back the pixels that it hid. `planes` has only its real holes."""
        self.holes[index] = np.isnan(planes)
        np.copyto(self.filled[index], planes, where=~self.holes[index])

    def rematch(self) -> None:
        """Choose the donors again, now that the holes are better filled."""
        size, images = working_size(*self.shape), range(len(self.filled))
        thumbnails = np.array([shrink(self.seen(index), size) for index in images])
        self.matches = match(thumbnails, np.array([shrink(image, size) for image in self.filled]))
        vars(self).pop("median", None)

    def cues(self, index: int) -> Array:
        """What the expected error of the image's values rests on, as (cues, bands, h, w)."""
        filled, comparison = self.filled[index], Comparison(self.residuals[[index]])
        still, warped, shifts = self.matches[index]
        whole = np.s_[:, :]
        others = [] if shifts.any() else [(j, whole, whole) for j in still if j not in warped]
        for donor, here, there in [*self._overlaps(index), *others]:
            differences = self.filled[donor][:, *there] - filled[:, *here]
            comparison.add(differences, self.holes[donor][:, *there], here)
        return cues(filled[None], self.holes[[index]], comparison)[:, 0]

    @staticmethod
    def alone(image: Array) -> Target:
        """An image with only the flat prediction "base", which leaves inpainting."""
        seen = image == image
        sums, counts = (a.sum(axis=(1, 2), keepdims=True) for a in (np.nan_to_num(image), seen))
        level = (sums / np.maximum(counts, 1)).astype(np.float32)
        return Target(image, {"base": lambda: np.zeros_like(image) + level})

    def target(self, index: int) -> Target:
        """The image, with every prediction that the other drafts offer now.

        "firm" and "loose" regress it on its donors as they lie, and "flow" on warped ones. "mean"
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

        predictors: dict[str, Callable[[], Array]] = {
            "base": lambda: self.alone(image).predict("base"),
            "median": lambda: self.median,
            "mean": mean,
            "firm": lambda: fit(donors, guessed, _FIRM_RIDGE),
            "loose": lambda: fit(donors, guessed, _LOOSE_RIDGE),
            "flow": flow,
        }
        return Target(image, predictors)

    def repair(self, index: int, with_donors: Mix, alone: Mix) -> Array:
        """The image, filled `with_donors` where they show it, and then `alone` where not."""
        target, unseen = self.target(index), self.to_inpaint(index)
        image = target.planes
        if self.has_donor(index):
            self.residuals[index] = image - target.prediction(with_donors)
        if (unseen != self.holes[index]).any():
            image = np.where(unseen, np.nan, target.fill(with_donors))
        return self.alone(image).fill(alone) if unseen.any() else image

    def _overlaps(self, index: int) -> Iterator[tuple[int, Box, Box]]:
        """Each warped donor, with the part of the image that it overlaps and its own part."""
        _, warped, shifts = self.matches[index]
        for donor, shift in zip(warped, np.rint(shifts[:, ::-1] * self.shape), strict=True):
            yield donor, *overlap(self.shape, shift.astype(int))
