"""How far one labelling, or one restoration, is from another."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from ssctv_cli.core.types import Array


def mistakes(truth: Array, labels: Array) -> Array:
    """Mark the samples that are wrong under the best one-to-one matching of labels."""
    classes = np.unique(truth, return_inverse=True)[1]
    clusters = np.unique(labels, return_inverse=True)[1]
    counts = np.zeros((clusters.max() + 1, classes.max() + 1), dtype=int)
    np.add.at(counts, (clusters, classes), 1)
    matched = np.zeros(counts.shape, dtype=bool)
    matched[linear_sum_assignment(counts, maximize=True)] = True
    return ~matched[clusters, classes]


def clustering_error(truth: Array, labels: Array) -> float:
    """The subspace clustering error (SCE), in percent."""
    return 100 * float(mistakes(truth, labels).mean())


def psnr(original: Array, restored: Array, missing: Array, peak: float) -> float:
    """Peak signal-to-noise ratio in dB over the missing entries; NaN when there are none."""
    if not missing.any():
        return float("nan")
    error = np.nanmean((original[missing].astype(float) - restored[missing]) ** 2)
    return float(10 * np.log10(peak**2 / error)) if error else float("inf")
