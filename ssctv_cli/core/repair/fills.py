"""Simple fills, with which every method starts."""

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
