"""Every score, defined once: how far a labelling, or a restoration, is from the truth.

A new score is a function here and a line in `CLUSTERING_SCORES` or `RESTORATION_SCORES`.
Each function imports its own library, so that naming the scores costs nothing.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ssctv_cli.core.types import Array

# SSIM's window and its two stabilising constants (Wang et al. 2004), as in scikit-image.
_WINDOW, _C1, _C2 = 7, 0.01**2, 0.03**2


@dataclass(frozen=True)
class Score:
    """A measure of one trial. Its `name` is its column in trials.csv."""

    name: str
    label: str
    unit: str
    higher_is_better: bool
    decimals: int  # shown in tables
    compute: Callable[..., float]

    def recorded(self, *arguments: object) -> float:
        """The score, with the digits that trials.csv keeps."""
        return round(self.compute(*arguments), self.decimals + 2)


def mistakes(truth: Array, labels: Array) -> Array:
    """Mark the samples that are wrong under the best one-to-one matching of labels."""
    from scipy.optimize import linear_sum_assignment

    classes = np.unique(truth, return_inverse=True)[1]
    clusters = np.unique(labels, return_inverse=True)[1]
    counts = np.zeros((clusters.max() + 1, classes.max() + 1), dtype=int)
    np.add.at(counts, (clusters, classes), 1)
    matched = np.zeros(counts.shape, dtype=bool)
    matched[linear_sum_assignment(counts, maximize=True)] = True
    return ~matched[clusters, classes]


def clustering_error(truth: Array, labels: Array) -> float:
    """The subspace clustering error (SCE): the share of `mistakes`, in percent."""
    return 100 * float(mistakes(truth, labels).mean())


def nmi(truth: Array, labels: Array) -> float:
    """Mutual information over the mean of the two entropies, from 0 to 1."""
    from sklearn.metrics import normalized_mutual_info_score

    return float(normalized_mutual_info_score(truth, labels))


def ari(truth: Array, labels: Array) -> float:
    """The adjusted Rand index: agreement on pairs, 0 by chance and 1 when exact."""
    from sklearn.metrics import adjusted_rand_score

    return float(adjusted_rand_score(truth, labels))


def psnr(original: Array, restored: Array, missing: Array, peak: float) -> float:
    """10 log10(peak^2 / mean squared error) in dB, over the `missing` entries.

    Entries that the original lacks too are left out. The result is NaN if none remain, or if
    `restored` leaves one of them unfilled.
    """
    errors = original[missing].astype(float) - restored[missing]
    errors = errors[~np.isnan(original[missing])]
    if not errors.size:
        return float("nan")
    error = np.mean(errors**2)
    return float(10 * np.log10(float(peak) ** 2 / error)) if error else float("inf")


def ssim(original: Array, restored: Array, missing: Array, peak: float) -> float:
    """Structural similarity of whole images, (n, h, w) or (n, h, w, channels).

    The mean over all 7x7 windows of (2 mx my + C1)(2 cov + C2) / (mx^2 + my^2 + C1)(vx + vy + C2).
    It is NaN for vectors, for images smaller than the window, and when nothing is `missing`.
    scikit-image gives the same figure, but one image at a time, which would outlast most trials.
    """
    import cv2

    if original.ndim < 3 or min(original.shape[1:3]) < _WINDOW or not missing.any():
        return float("nan")
    height, width, rim = *original.shape[1:3], _WINDOW // 2

    def planes(images: Array) -> Array:
        return np.moveaxis(images, (1, 2), (-2, -1)).astype(np.float32).reshape(-1, width) / peak

    def local_mean(tall: Array) -> Array:
        means = cv2.blur(tall, (_WINDOW, _WINDOW)).reshape(-1, height, width)
        return means[:, rim:-rim, rim:-rim]

    x, y = planes(original), planes(restored)
    x = np.where(np.isnan(x), y, x)  # what the original lacks cannot be wrong
    level = x.mean()  # taken out, or float32 would lose the variances of data far from zero
    x, y = x - level, y - level
    mx, my = local_mean(x), local_mean(y)
    unbiased = _WINDOW**2 / (_WINDOW**2 - 1)
    covariance = unbiased * (local_mean(x * y) - mx * my)
    variances = unbiased * (local_mean(x * x + y * y) - mx * mx - my * my)
    mx, my = mx + level, my + level
    brightness = (2 * mx * my + _C1) / (mx * mx + my * my + _C1)
    return float(np.mean(brightness * (2 * covariance + _C2) / (variances + _C2), dtype=float))


# compute(truth, labels)
CLUSTERING_SCORES = (
    Score("sce", "SCE", "%", higher_is_better=False, decimals=2, compute=clustering_error),
    Score("nmi", "NMI", "", higher_is_better=True, decimals=3, compute=nmi),
    Score("ari", "ARI", "", higher_is_better=True, decimals=3, compute=ari),
)
# compute(original, restored, missing, peak)
RESTORATION_SCORES = (
    Score("psnr", "PSNR", "dB", higher_is_better=True, decimals=2, compute=psnr),
    Score("ssim", "SSIM", "", higher_is_better=True, decimals=3, compute=ssim),
)
SCORES = {score.name: score for score in CLUSTERING_SCORES + RESTORATION_SCORES}
