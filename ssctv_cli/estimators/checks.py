"""Refuse bad parameters and data by name, and warn of doubtful data."""

import warnings
from collections.abc import Iterable
from math import inf, isfinite, prod
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import validate_data

from ssctv_cli.core.types import Array
from ssctv_cli.errors import InputError, unknown

ERRORS = ("none", "noise", "outliers")


class DataWarning(UserWarning):
    """The data gives a result, but some of it rests on a guess."""


def warn(message: str) -> None:
    """Give a `DataWarning`, which commands print as a note."""
    warnings.warn(message, DataWarning, stacklevel=3)


def check_integer(name: str, value: Any, least: int) -> None:
    """Refuse all but a whole number from `least` up."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}")


def check_positive(name: str, value: Any, *, or_zero: bool = False, most: float = inf) -> None:
    """Refuse all but a finite number above zero, up to `most`."""
    number = float(value) if isinstance(value, Real) and not isinstance(value, bool) else inf
    if not (isfinite(number) and (number > 0 or (or_zero and number == 0)) and number <= most):
        bounds = ("at least 0" if or_zero else "above 0") + f" and at most {most:g}" * (most < inf)
        raise InputError(f"{name} must be a number {bounds}, not {value!r}")


def check_choice(name: str, value: Any, choices: Iterable[object]) -> None:
    """Refuse all but one of `choices`, pointing to the nearest."""
    if value not in (choices := list(choices)):
        raise unknown(name, value, map(str, choices))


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


def check_coverage(samples: Array) -> None:
    """Warn where the holes leave nothing to fill from, or nothing to compare by."""
    seen = ~np.isnan(samples)
    if seen.all(axis=1).any():  # one whole sample shows every entry, and overlaps all others
        return
    if unseen := np.count_nonzero(~seen.any(axis=0)):
        warn(
            f"{unseen:,} of a sample's {seen.shape[1]:,} values are missing in every sample, "
            "so their fill is a guess from the values around them"
        )
    linked, count = np.arange(len(seen)) == seen.sum(axis=1).argmax(), 0
    while count < (count := linked.sum()) < len(seen):
        linked = (seen & seen[linked].any(axis=0)).any(axis=1)
    if count < len(seen):
        warn(
            f"{len(seen) - count:,} sample(s) share no observed value with the other {count:,}, "
            "so they cannot be compared with them, and their clusters are a guess"
        )
