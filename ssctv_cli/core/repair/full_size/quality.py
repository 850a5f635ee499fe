"""What to expect of a repair, from the errors on pixels that were hidden for the purpose."""

from dataclasses import dataclass, replace

import numpy as np

from ssctv_cli.core.types import Array

_LEAST_ERROR = 1e-10  # 100 dB stands for exact


@dataclass(frozen=True)
class Quality:
    """What to expect of the repairs. The arrays have an entry for each image."""

    expected_psnr: float | None  # over all holes, in dB; None if there is nothing to measure
    image_psnr: Array  # the same for each image; NaN where it has no hole
    no_donor: Array  # whether it has holes, and no other image resembles it
    unseen: Array  # how many of its missing pixels no donor shows

    @classmethod
    def of(cls, errors: Array, missing: Array, no_donor: Array, unseen: Array) -> "Quality":
        """From each image's expected sum of squared errors, over `missing` pixels, with peak 1."""
        with np.errstate(invalid="ignore", divide="ignore"):
            squares = np.append(errors / missing, errors.sum() / missing.sum())
            psnr = -10 * np.log10(np.maximum(squares, _LEAST_ERROR))
        overall = float(psnr[-1]) if np.isfinite(psnr[-1]) else None
        return cls(overall, psnr[:-1], no_donor & (missing > 0), np.rint(unseen).astype(int))

    @classmethod
    def of_whole(cls, count: int) -> "Quality":
        """Of images without holes."""
        return cls(None, np.full(count, np.nan), np.zeros(count, bool), np.zeros(count, int))

    def grouped(self, owners: Array, missing: Array) -> "Quality":
        """Of the images whose bands these were: band k, of `owners[k]`, lacks `missing[k]`."""
        errors = np.nan_to_num(10 ** (-self.image_psnr / 10)) * missing
        helped = np.bincount(owners, ~self.no_donor & (missing > 0)) > 0
        sums = [
            np.bincount(owners, a) / np.bincount(owners) for a in (errors, missing, self.unseen)
        ]
        return replace(
            Quality.of(sums[0], sums[1], ~helped, sums[2]), expected_psnr=self.expected_psnr
        )
