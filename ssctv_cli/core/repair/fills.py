"""The standard ways to fill holes. Each takes float32 rows with NaN, and the images' shape."""

import numpy as np
from scipy.ndimage import distance_transform_edt

from ssctv_cli.core.jit import kernel
from ssctv_cli.core.types import Array, Shape
from ssctv_cli.errors import InputError

_DONORS = 5  # as in scikit-learn's KNNImputer
_BLOCK = 512  # samples whose distances to all others are held at once
_RANK = 48  # more fits large sets a little better, in proportionally more time
_LOW_RANK_ROUNDS = 30  # the error in the holes is level from about here
_COOLING = 0.7  # of the assumed noise, a round. Faster lets weak directions fit the first fill


def zero_fill(samples: Array, shape: Shape | None) -> Array:
    """Holes become zero, which is black."""
    return np.where(np.isnan(samples), np.float32(0), samples)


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
    """Holes take the `mean_sample`'s values."""
    return np.where(np.isnan(samples), mean_sample(samples, shape), samples)


def knn_fill(samples: Array, shape: Shape | None) -> Array:
    """A hole takes the mean of the five nearest samples that show it (Troyanskaya et al. 2001).

    Distance is the mean squared difference over the entries that both samples show. This is
    scikit-learn's KNNImputer, which takes many times as long because it searches once a column.
    """
    seen = (~np.isnan(samples)).astype(np.float32)
    values = zero_fill(samples - mean_sample(samples, shape), shape)  # centred, for precision
    squares, filled = values**2, mean_fill(samples, shape)
    for start in range(0, len(samples), _BLOCK):
        rows = slice(start, start + _BLOCK)
        sums = squares[rows] @ seen.T + seen[rows] @ squares.T - 2 * values[rows] @ values.T
        shared = seen[rows] @ seen.T
        distances = np.divide(sums, shared, out=np.full_like(sums, np.inf), where=shared > 0)
        order, reach = distances.argsort(axis=1), np.count_nonzero(shared, axis=1)
        _average_donors(samples, samples[rows], order, reach, filled[rows])
    return filled


@kernel
def _average_donors(
    samples: Array, targets: Array, order: Array, reach: Array, filled: Array
) -> None:
    """Target i may take from the first `reach[i]` samples of `order[i]`."""
    for i in range(len(targets)):
        for p in range(targets.shape[1]):
            if targets[i, p] == targets[i, p]:
                continue
            total, count = 0.0, 0
            for t in range(reach[i]):
                value = samples[order[i, t], p]
                if value == value:
                    total, count = total + value, count + 1
                    if count == _DONORS:
                        break
            if count:
                filled[i, p] = total / count


def low_rank_fill(samples: Array, shape: Shape | None) -> Array:
    """Matrix completion by regularised iterative PCA (Josse and Husson 2012).

    Each round refills the holes from the centred matrix's leading singular triples, each scaled
    by 1 - (noise / s)^2. The noise falls from the first singular value to the last one kept.
    One step of subspace iteration a round keeps up with the slowly changing matrix.
    """
    holes, mean = np.isnan(samples), mean_sample(samples, shape)
    centred = zero_fill(samples - mean, shape)
    rank = min(_RANK, min(samples.shape) // 2 + 1)
    axes = np.random.default_rng(0).standard_normal((rank, len(mean)), dtype=np.float32)
    for turn in range(1, _LOW_RANK_ROUNDS + 1):
        basis = np.linalg.qr(centred @ axes.T)[0]
        axes = basis.T @ centred
        squares, rotation = np.linalg.eigh((axes @ axes.T).astype(float))
        noise = max(squares[0], squares[-1] * _COOLING**turn)
        gains = np.maximum(1 - noise / np.maximum(squares, 1e-30), 0)
        shrink = ((rotation * gains) @ rotation.T).astype(np.float32)
        np.copyto(centred, basis @ shrink @ axes, where=holes)
    return np.where(holes, centred + mean, samples)


def biharmonic_fill(samples: Array, shape: Shape | None) -> Array:
    """scikit-image's inpainting: each plane alone solves Laplacian^2 u = 0 in its holes."""
    from skimage.restoration import inpaint_biharmonic  # slow to import, and seldom needed

    if shape is None:
        raise InputError("the biharmonic fill needs images, not plain vectors")
    planes = mean_fill(samples, shape).reshape(-1, *shape)
    for plane, holes in zip(planes, np.isnan(samples).reshape(planes.shape), strict=True):
        if holes.any() and not holes.all():
            plane[:] = inpaint_biharmonic(plane, holes)
    return planes.reshape(samples.shape)
