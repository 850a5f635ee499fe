"""Which samples a trial gets (Wen et al. 2015, section 5.2)."""

from dataclasses import dataclass
from functools import cached_property
from math import comb
from typing import Protocol

import numpy as np

from ssctv_cli.core.types import Array
from ssctv_cli.datasets.catalog import ImageSet
from ssctv_cli.datasets.seeds import stream
from ssctv_cli.errors import InputError
from ssctv_cli.files.saved_arrays import content_digest


@dataclass(frozen=True)
class Problem:
    """One trial's data. A method is given `damaged()` and the number of clusters, nothing else."""

    samples: Array
    missing: Array
    truth: Array
    peak: float | None  # the range of the pixel values; None where PSNR has no meaning

    def damaged(self) -> Array:
        damaged = self.samples.astype(np.float32)
        damaged[self.missing] = np.nan
        return damaged


class Trials(Protocol):
    @property
    def names(self) -> list[str]: ...

    @property
    def digest(self) -> str:
        """Covers all the data and damage that the trials draw on."""

    def problem(self, name: str) -> Problem: ...


@dataclass(frozen=True)
class ImageTrials:
    """The trials of one cell of the table. Trial t does not depend on how many there are."""

    data: ImageSet
    missing: Array
    n_clusters: int
    seed: int
    count: int

    @cached_property
    def subsets(self) -> list[tuple[int, ...]]:
        """Uniform over the subsets within one group, none twice; fewer if they run out."""
        classes = np.unique(self.data.labels, return_inverse=True)[1].max() + 1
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
        return [str(trial) for trial in range(len(self.subsets))]

    @cached_property
    def digest(self) -> str:
        labels = np.unique(self.data.labels, return_inverse=True)[1]
        return content_digest(
            [self.data.images, labels, self.missing, np.array(self.data.per_class or 0)]
        )

    @cached_property
    def peak(self) -> float:
        return float(np.nanmax(self.data.images)) - float(np.nanmin(self.data.images))

    def problem(self, name: str) -> Problem:
        rng = stream("images", self.data.name, self.n_clusters, self.seed, name)
        classes = np.unique(self.data.labels)[list(self.subsets[int(name)])]
        members = [np.flatnonzero(self.data.labels == label) for label in classes]
        drawn = [rng.permutation(indices)[: self.data.per_class] for indices in members]
        rows = rng.permutation(np.concatenate(drawn))  # no method can profit from the order
        return Problem(
            self.data.images[rows], self.missing[rows], self.data.labels[rows], self.peak
        )
