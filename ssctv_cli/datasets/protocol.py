"""Which samples a trial gets (Wen et al. 2015, section 5.2)."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import comb
from pathlib import Path
from types import EllipsisType
from typing import Literal, Protocol

import numpy as np

from ssctv_cli.core.types import Array
from ssctv_cli.datasets.catalog import ImageSet
from ssctv_cli.datasets.damage import Damage, spoil
from ssctv_cli.datasets.seeds import stream
from ssctv_cli.errors import InputError
from ssctv_cli.files.saved_arrays import content_digest


@dataclass(frozen=True)
class Problem:
    """One trial's data. A method is given `damaged()` and the number of clusters, nothing else."""

    samples: Array  # clean
    missing: Array  # the damaged entries, whether or not the method is told of them
    truth: Array
    peak: float | None  # the range of the values; None where PSNR has no meaning
    seen: Array  # what the method gets, as float32
    scored: Array | EllipsisType = ...  # selects the samples whose labels count

    @property
    def marked(self) -> bool:
        """Whether NaN tells the method where the damage is."""
        return bool(np.isnan(self.seen[self.missing]).all())

    def damaged(self) -> Array:
        """A copy of `seen`, which a method may change."""
        return self.seen.copy()


class Trials(Protocol):
    """The trials of one cell, which every method gets alike."""

    @property
    def names(self) -> list[str]:
        """Of the trials, in order."""

    @property
    def digest(self) -> str:
        """Covers all the data and damage that the trials draw on, but not how many there are."""

    def problem(self, name: str) -> Problem:
        """The data of the trial called `name`."""


@dataclass(frozen=True)
class ImageTrials:
    """Trials that differ in their classes or, where all classes are taken, in their damage.

    Trial t does not depend on how many there are.
    """

    data: ImageSet
    missing: Array  # the set's mask
    n_clusters: int
    seed: int
    count: int
    damage: Damage | None = None  # what drew the mask; without it, there is no fresh damage

    @cached_property
    def subsets(self) -> list[tuple[int, ...]]:
        """Uniform over the subsets within one group, none twice; fewer if they run out."""
        classes = self.data.n_classes
        if self.n_clusters > classes:
            raise InputError(
                f"n_clusters is {self.n_clusters}, but {self.data.name} has {classes} classes"
            )
        fits_a_group = self.n_clusters <= max(self.data.groups, default=0)
        sizes = self.data.groups if fits_a_group else [classes]
        groups = np.split(np.arange(classes), np.cumsum(sizes)[:-1])
        ways = [comb(len(group), self.n_clusters) for group in groups]
        rng = stream("classes", self.data.name, self.n_clusters, self.seed)
        chosen: dict[tuple[int, ...], None] = {}
        while len(chosen) < min(self.count, sum(ways)):
            group = groups[rng.choice(len(groups), p=[way / sum(ways) for way in ways])]
            chosen[tuple(sorted(rng.choice(group, self.n_clusters, replace=False).tolist()))] = None
        return list(chosen)

    @property
    def names(self) -> list[str]:
        """The trials' numbers."""
        takes_all = len(self.subsets[0]) == self.data.n_classes
        count = self.count if takes_all and self.damage else len(self.subsets)
        return [str(trial) for trial in range(count)]

    @cached_property
    def digest(self) -> str:
        """Covers the samples, their classes and the damage."""
        labels = np.unique(self.data.labels, return_inverse=True)[1]
        rules = np.array(f"{self.data.per_class} {self.damage}")
        return content_digest([self.data.images, labels, self.missing, rules])

    @cached_property
    def peak(self) -> float | None:
        """The range of the whole set's values. Vectors have none: PSNR says little of them."""
        if self.data.images.ndim == 2:
            return None
        return float(np.nanmax(self.data.images)) - float(np.nanmin(self.data.images))

    def problem(self, name: str) -> Problem:
        """Pick the trial's samples, shuffle them so that their order tells nothing, damage them."""
        data, missing, trial = self.data, self.missing, f"{self.data.name}/trial {name}"
        repeat, subset = divmod(int(name), len(self.subsets))
        rng = stream("images", data.name, self.n_clusters, self.seed, name)
        classes = np.unique(data.labels)[list(self.subsets[subset])]
        members = [np.flatnonzero(data.labels == label) for label in classes]
        drawn = [rng.permutation(indices)[: data.per_class] for indices in members]
        rows = rng.permutation(np.concatenate(drawn))

        if self.damage and repeat:
            missing = self.damage.draw(trial, data.images.shape, data.files)
        samples, missing = data.images[rows], missing[rows]
        paint = self.damage.paint(trial, samples) if self.damage else None
        seen = spoil(samples, missing, paint)
        return Problem(samples, missing, data.labels[rows], self.peak, seen)


def image_trials(
    data: ImageSet,
    damage: Damage,
    n_clusters: int | Literal["all"],
    count: int,
    data_dir: Path,
    per_class: int | None = None,
) -> ImageTrials:
    """A cell's trials, on the set's stored mask. "all" is the whole set, or `per_class` of each."""
    if n_clusters == "all":
        n_clusters, data = data.n_classes, replace(data, per_class=None)
    data = replace(data, per_class=per_class or data.per_class)
    missing = damage.mask(data.name, data.images.shape, data_dir, data.files)
    return ImageTrials(data, missing, n_clusters, damage.seed, count, damage)
