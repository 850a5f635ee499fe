"""Filling as a stage of its own, which can come before any method."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from ssctv_cli.core.repair import fills
from ssctv_cli.core.repair.completion import complete
from ssctv_cli.core.types import Array, Shape
from ssctv_cli.core.units import Units
from ssctv_cli.errors import unknown
from ssctv_cli.estimators.pipeline import as_samples, plane_of, without_wild_values
from ssctv_cli.estimators.reading import read_samples

FILLS: dict[str, Callable[[Array, Shape | None], Array]] = {
    "zero": fills.zero_fill,
    "mean": fills.mean_fill,
    "knn": fills.knn_fill,
    "low-rank": fills.low_rank_fill,
    "biharmonic": fills.biharmonic_fill,
    "subspace": lambda samples, shape: complete(samples, shape)[0],
}


def fill_name(text: str) -> str:
    """A fill's name, however it was typed."""
    name = str(text).strip().lower().replace("_", "-")
    if name not in FILLS:
        raise unknown("fill", text, FILLS)
    return name


def fill_holes(X: Any, fill: str, image_shape: tuple[int, ...] | None = None) -> Array:
    """`X` in its own shape and units, with its holes filled by the fill of that name."""
    rows, given_shape, image_shape = read_samples(BaseEstimator(), X, image_shape, reset=True)
    given = as_samples(rows, image_shape)
    units = Units.of_all(tame := without_wild_values(given))
    filled = fill_samples(units.rows(tame), fill_name(fill), plane_of(given))
    return units.restore(given, filled).reshape(given_shape)


def fill_samples(samples: Array, fill: str, shape: Shape | None) -> Array:
    """The same for the solvers' rows. A filled pixel stays within the range of those seen."""
    if not np.isnan(samples).any():
        return samples
    filled = FILLS[fill](samples, shape)
    return filled.clip(np.nanmin(samples), np.nanmax(samples)) if shape else filled
