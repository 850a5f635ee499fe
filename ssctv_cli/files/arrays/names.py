"""Named arrays, and the names that files commonly give them."""

import re
from collections.abc import Iterable

import numpy as np

from ssctv_cli.core.types import Array

Variables = dict[str, Array]
# Headings of table columns, the surest first.
LABEL_HEADS = ("labels", "label", "gnd", "truth", "target", "class", "classes", "category")
LABEL_COLUMNS = (*LABEL_HEADS, "cluster", "group", "subject")  # too vague for a variable
NAME_HEADS = ("name", "file", "filename", "path", "image", "sample", "id", "index", "row")
TIME_HEADS = ("times", "time", "dates", "date", "datetime", "timestamp")


def named(variables: Variables, names: Iterable[str], *, or_only: bool = False) -> str | None:
    """The variable whose `short_name` is the first of `names`, or else the only variable."""
    only = next(iter(variables)) if or_only and len(variables) == 1 else None
    return next((key for name in names for key in variables if short_name(key) == name), only)


def short_name(name: str) -> str:
    """`x` for `X`, `Data.X` and `X{1}`."""
    return re.sub(r"\{.*?\}", "", name).rpartition(".")[2].lower()


def is_vector(array: Array) -> bool:
    """Whether at most one axis is longer than 1, as in MATLAB's (n, 1) labels."""
    return array.size == max(array.shape, default=1)


def unreadable(what: str) -> Array:
    """Stands for a variable that cannot be read, so that it can be named, with `what` it is."""
    return np.array(what, dtype=object)
