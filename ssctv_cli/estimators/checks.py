"""Refuse bad parameters and data by name, and warn of doubtful data."""

import warnings
from collections.abc import Iterable
from math import inf, isfinite
from numbers import Integral, Real
from typing import Any

import numpy as np

from ssctv_cli.core.graphs.count import plausible_counts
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
        lower = "at least 0" if or_zero else "above 0"
        bounds = f"{lower} and at most {most:g}" if most < inf else lower
        raise InputError(f"{name} must be a number {bounds}, not {value!r}")


def check_choice(name: str, value: Any, choices: Iterable[object]) -> None:
    """Refuse all but one of `choices`, pointing to the nearest."""
    if value not in (choices := list(choices)):
        raise unknown(name, value, map(str, choices))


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


def check_count(scores: dict[int, float]) -> None:
    """Warn where an estimated number of clusters is one of several plausible scales."""
    if scores and (others := plausible_counts(scores)):
        warn(
            f"The number of clusters is unclear: {next(iter(scores))} was chosen, but "
            f"{' or '.join(map(str, others))} fits about as well. Give the number if you know it"
        )
