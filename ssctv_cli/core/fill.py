"""Simple fills and scalings, with which every method starts."""

import numpy as np
from scipy.ndimage import distance_transform_edt

from ssctv_cli.core.types import Array, Shape


def mean_sample(samples: Array, shape: Shape | None) -> Array:
    """The mean of each entry's observed values.

    An entry that no sample has takes the nearest pixel's mean or, with no shape, the overall one.
    """
    observed = ~np.isnan(samples)
    counts = observed.sum(axis=0)
    mean = samples.sum(axis=0, where=observed, dtype=float) / np.maximum(counts, 1)
    unseen = counts == 0
    if unseen.any() and not unseen.all():
        mean[unseen] = mean[~unseen].mean()
        if shape:
            for plane, gaps in zip(*(a.reshape(-1, *shape) for a in (mean, unseen)), strict=True):
                if not gaps.all():
                    plane[:] = plane[tuple(distance_transform_edt(gaps, return_indices=True)[1])]
    return mean.astype(samples.dtype)


def mean_fill(samples: Array, shape: Shape | None) -> Array:
    return np.where(np.isnan(samples), mean_sample(samples, shape), samples)


def norms(rows: Array) -> Array:
    """Each row's length as a column, with 1 for a zero row, so that it is safe to divide by."""
    lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows))[:, None]
    lengths[lengths == 0] = 1
    return lengths


def unit_rows(rows: Array) -> Array:
    return rows / norms(rows)


def observed_norms(samples: Array) -> Array:
    """Each sample's length, estimated from its observed entries alone."""
    share = np.maximum((~np.isnan(samples)).mean(axis=1, keepdims=True), 1 / samples.shape[1])
    return norms(np.nan_to_num(samples)) / np.sqrt(share).astype(samples.dtype)
