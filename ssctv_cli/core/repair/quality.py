"""What to expect of a repair."""

from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np

from ssctv_cli.core.types import Array
from ssctv_cli.core.units import as_images

_LEAST_ERROR = 1e-10  # 100 dB stands for exact


@dataclass(frozen=True)
class Quality:
    """The expected errors, as shares of each band's `scales`. They are NaN where unknown.

    A table's columns are its bands. Every array but `scales` has an entry for each sample.
    """

    variances: Array  # (n, bands, h, w) of each value; smaller than a large image
    errors: Array  # (n, bands) their sums over the holes
    missing: Array  # (n, bands) how many values those are
    no_donor: Array  # whether it has holes, and no other sample resembles it
    unseen: Array  # how many of its missing pixels no donor shows
    blank: Array  # whether it shows nothing at all
    averaged: Array  # whether it is blank, and time or order could not tell more than the mean
    scales: Array
    peak: float  # of the PSNR, in the data's units

    @classmethod
    def of_whole(cls, count: int) -> Self:
        """Of samples without holes."""
        zeros, no = np.zeros((count, 1)), np.zeros(count, bool)
        return cls(zeros[..., None, None], zeros, zeros, no, no.astype(int), no, no, np.ones(1), 1)

    @property
    def expected_psnr(self) -> float | None:
        """Over all holes, in dB; None if there are none, or if it could not be measured."""
        psnr = _decibels(self._relative().sum(), self.missing.sum())
        return float(psnr) if np.isfinite(psnr) else None

    @property
    def expected_rmse(self) -> float | None:
        """The same as a root mean squared error, in the data's units."""
        psnr = self.expected_psnr
        return None if psnr is None else self.peak * 10 ** (-psnr / 20)

    @property
    def image_psnr(self) -> Array:
        """For each sample; NaN where it has no hole."""
        return _decibels(self._relative().sum(axis=1), self.missing.sum(axis=1))

    @property
    def band_rmse(self) -> Array:
        """For each band or column, in its own units; NaN where it has no hole."""
        with np.errstate(invalid="ignore"):
            return self.scales * np.sqrt(self.errors.sum(axis=0) / self.missing.sum(axis=0))

    def deviations(self, index: int, size: tuple[int, ...]) -> Array:
        """A sample's expected errors in the data's units, as (h, w, bands) of the given size."""
        planes = np.sqrt(self.variances[index])
        if planes.shape[1:] != size:
            planes = np.array([cv2.resize(plane, size[::-1]) for plane in planes])
        return np.moveaxis(planes, 0, 2) * self.scales

    def uncertainty(self, holes: Array) -> Array:
        """The `deviations` in the shape of the whole set's `holes`, and 0 outside those."""
        size = as_images(holes).shape[1:3]
        deviations = np.array([self.deviations(index, size) for index in range(len(holes))])
        return np.where(as_images(holes), deviations, 0).reshape(holes.shape)

    def take(self, indices: Array) -> Self:
        """Of these samples, which may repeat."""
        shared = ("scales", "peak")
        return replace(self, **{k: v[indices] for k, v in vars(self).items() if k not in shared})

    def _relative(self) -> Array:
        return self.errors * (self.scales / self.peak) ** 2


def _decibels(errors: Array, counts: Array) -> Array:
    with np.errstate(invalid="ignore", divide="ignore"):
        return -10 * np.log10(np.maximum(errors / counts, _LEAST_ERROR))
