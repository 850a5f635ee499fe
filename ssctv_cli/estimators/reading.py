"""From whatever a Python caller passes to rows of floats, with scikit-learn's checks."""

from math import prod
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import validate_data

from ssctv_cli.core.damage.finding import find_damage
from ssctv_cli.core.samples import SampleSet
from ssctv_cli.core.types import Array
from ssctv_cli.errors import InputError
from ssctv_cli.estimators.checks import check_integer, warn


def read_samples(
    estimator: BaseEstimator, X: Any, image_shape: Any, *, reset: bool
) -> tuple[Array, tuple[int, ...], tuple[int, ...] | None]:
    """Return `X` as float rows with NaN in its holes, its own shape, and an image's shape."""
    if isinstance(X, list | tuple) and any(map(np.ma.isMaskedArray, X)):
        X = np.ma.stack(X)
    if np.ma.isMaskedArray(X):  # scikit-learn would drop the mask
        X = np.ma.filled(X if X.dtype.kind == "f" else X.astype(float), np.nan)
    if not hasattr(X, "shape"):
        X = np.asarray(X)
    given = tuple(X.shape)
    if len(given) > 4:
        raise InputError(f"expected (n, d), (n, h, w) or (n, h, w, channels), not {given}")
    if image_shape is not None:
        if np.ndim(image_shape) != 1 or len(image_shape) not in (2, 3):
            raise InputError(f"image_shape must be (h, w) or (h, w, channels), not {image_shape!r}")
        for side in image_shape:
            check_integer("each side of image_shape", side, 1)
        image_shape = tuple(map(int, image_shape))
    if len(given) > 2:
        if image_shape not in (None, given[1:]):
            raise InputError(f"image_shape is {image_shape}, but the images are {given[1:]}")
        X, image_shape = np.reshape(X, (given[0], prod(given[1:]))), given[1:]
    rows = validate_data(
        estimator, X, reset=reset, dtype=[np.float64, np.float32], ensure_all_finite=False
    )
    if np.isinf(rows).any():
        first = np.isinf(rows).any(axis=1).argmax()
        raise InputError(f"sample {first} holds an infinity (inf); mark missing values with NaN")
    if image_shape and prod(image_shape) != rows.shape[1]:
        raise InputError(f"image_shape {image_shape} does not hold {rows.shape[1]} values a sample")
    return rows, given, image_shape


def with_found_holes(samples: Array, known: Array | None = None) -> Array:
    """A copy of `samples` with NaN where they are damaged.

    They are judged against each other or, if given, against the restored samples `known`.
    """
    given, marked = SampleSet(samples), samples.copy()
    sound = (
        None if known is None else np.array([SampleSet(known).planes(i) for i in range(len(known))])
    )
    masks = find_damage(given.planes, len(samples), sound)
    for note in masks.notes:
        warn(note)
    for index, sample in enumerate(marked):
        sample[masks[index]] = np.nan
    return marked
