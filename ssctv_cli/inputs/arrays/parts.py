"""Which of a file's named arrays are the data, the labels and the mask."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ssctv_cli.core.types import Array
from ssctv_cli.errors import InputError, listing, unknown
from ssctv_cli.files.arrays.names import (
    LABEL_HEADS,
    TIME_HEADS,
    Variables,
    is_vector,
    named,
    short_name,
)
from ssctv_cli.inputs.collection import Reading
from ssctv_cli.inputs.holes import MASK_NAMES
from ssctv_cli.notation import dimensions

if TYPE_CHECKING:
    from pandas import DataFrame

    from ssctv_cli.files.arrays.tabular import Table

_DATA_NAMES = ("images", "fea", "x", "data", "y")
_LABEL_NAMES = (*LABEL_HEADS, "y", "s", "gt")
_LIKE_A_LABEL_NAME = re.compile(r"label|gnd|truth|target|(^|_)(y|gt|lab)|_y$")


@dataclass
class Parts:
    """A file's data as it is stored, and what belongs to it."""

    name: str
    data: Array
    others: Variables = field(default_factory=dict)  # all the rest, which may hold labels
    labels_name: str | None = None  # where the user or the table's header has chosen them
    row_names: list[str] | None = None
    column_names: list[str] | None = None
    notes: list[str] = field(default_factory=list)
    table: "tuple[Table, DataFrame] | None" = None  # a text file, and the data by line and column

    def labels(self, count: int) -> str | None:
        """The name of the labels, if the samples are `count` many."""
        if self.labels_name:
            chosen = self.others[self.labels_name]
            return self.labels_name if chosen.size == count and is_vector(chosen) else None
        return labels_name(self._siblings(), count)

    def sample_counts(self) -> set[int]:
        """The lengths of the vectors that are surely labels or times."""
        if times := self.times():
            return {self.others[times].size}
        if self.labels_name:
            return {self.others[self.labels_name].size}
        # A list of the classes, or of the features' labels, has no value twice.
        vectors = _named_as_labels(self._siblings()).values()
        return {vector.size for vector in vectors if len(np.unique(vector)) < vector.size}

    def times(self) -> str | None:
        """The name of the times. A vector that is only called `time` or the like has to fit."""
        ends = self.data.shape[0], self.data.shape[-1]
        fitting = {k: v for k, v in self._siblings().items() if is_vector(v) and v.size in ends}
        return named(self._siblings(), ["times"]) or named(fitting, TIME_HEADS)

    def mask(self) -> str | None:
        """The name of the mask."""
        return named(self._siblings(), MASK_NAMES)

    def _siblings(self) -> Variables:
        """`train.y` and `y` can belong to `train.X`, but `test.y` cannot."""
        home = self.name.rpartition(".")[0]
        return {k: v for k, v in self.others.items() if k.rpartition(".")[0] in (home, "")}


def choose_parts(path: Path, variables: Variables, reading: Reading) -> Parts:
    """By the user's choices, and otherwise by the arrays' names and shapes."""
    if len(variables) > 1:
        variables = {name: _without_one_hot(name, array) for name, array in variables.items()}
    labels, layer = reading.label_column, reading.clear and find(variables, reading.clear.layer)
    if reading.variables:
        name = find(variables, reading.variables[0])
    else:
        name = _data_name(path, {k: v for k, v in variables.items() if k != layer})
    data = variables[name]
    if not _is_data(data):
        raise InputError(f"{title(path, name)} {_fault(data)}")
    cells = name.replace("{:}", "{") if "{:}" in name else None
    others = {k: v for k, v in variables.items() if k != name and not (cells and cells in k)}
    return Parts(name, data, others, find(others, labels) if labels else None)


def labels_name(variables: Variables, count: int) -> str | None:
    """The vector of `count` labels: the one with a label's name, or else the only one."""
    fitting = {k: v for k, v in variables.items() if v.size == count}
    if known := _named_as_labels(fitting):
        return named(known, _LABEL_NAMES, or_only=True)
    return named({k: v for k, v in fitting.items() if _has_classes(v)}, (), or_only=True)


def title(path: Path, name: str) -> str:
    """What messages call one array of a file."""
    return path.name if name in ("array", "table") else f"{name} of {path.name}"


def described(variables: Variables) -> str:
    """Names and sizes, for a message."""
    sizes = {k: dimensions(v.shape) if v.ndim else "unread" for k, v in variables.items()}
    return listing([k if variables[k].size == 1 else f"{k} ({size})" for k, size in sizes.items()])


def find(variables: Variables, wanted: str) -> str:
    """`X` also finds `x`, `Data.X` and `X{:}`, if nothing else fits as well."""
    for spell in (str, str.lower, lambda name: name.lower().removesuffix("{:}"), short_name):
        found = [name for name in variables if spell(name) in (wanted, wanted.lower())]
        if len(found) == 1:
            return found[0]
    raise unknown("variable", wanted, variables)


def _data_name(path: Path, variables: Variables) -> str:
    """The only matrix, the only one with a usual name, or the only one that the labels fit."""
    if len(variables) == 1:
        return next(iter(variables))
    rest = {k: v for k, v in variables.items() if short_name(k) not in MASK_NAMES}
    tables = {k: v for k, v in rest.items() if _is_data(v) and not is_vector(v)}
    for name, array in rest.items():  # the data itself may be what cannot be read
        if array.dtype == object and (short_name(name) in _DATA_NAMES[:-1] or not tables):
            return name
    if not tables:
        raise InputError(
            f"{path} holds no real-valued array with 2 to 4 axes, "
            f"only {described(variables) or 'a header'}"
        )
    tables = {k: v for k, v in tables.items() if short_name(k) in _DATA_NAMES} or tables
    if any("{:}" in name for name in tables):  # its cells may be images, or views of the data
        counts = {vector.size for vector in _named_as_labels(variables).values()}
        stacks = {k: v for k, v in tables.items() if "{:}" in k and len(v) in counts}
        tables = stacks or tables
    if len(tables) > 1:
        is_ragged = all("{" in name and "{:}" not in name for name in tables)
        hint = ", or if each cell is a sample, give them all one size" if is_ragged else ""
        raise InputError(f"{path} holds {described(tables)}; choose one with --variable{hint}")
    return next(iter(tables))


def _without_one_hot(name: str, array: Array) -> Array:
    """Labels with a column or a row for each class, as a plain vector. Any other array as it is."""
    is_named = short_name(name) in _LABEL_NAMES or _LIKE_A_LABEL_NAME.search(short_name(name))
    if not (is_named and array.ndim == 2 and _is_data(array) and not is_vector(array)):
        return array
    axis = int(np.argmin(array.shape))
    is_one_hot = (np.count_nonzero(array, axis) == 1).all() and (array.sum(axis) == 1).all()
    return array.argmax(axis) if is_one_hot else array


def _is_data(array: Array) -> bool:
    return 2 <= array.ndim <= 4 and array.size > 0 and array.dtype.kind in "buif"


def _fault(array: Array) -> str:
    if array.dtype == object:
        return f"holds {array.item()}"
    kind = "records" if array.dtype.names else array.dtype.name
    return f"is no real-valued array with 2 to 4 axes, but {dimensions(array.shape) or 1} of {kind}"


def _named_as_labels(variables: Variables) -> Variables:
    return {
        name: vector
        for name, vector in variables.items()
        if (short_name(name) in _LABEL_NAMES and _is_discrete(vector))
        or (_LIKE_A_LABEL_NAME.search(short_name(name)) and _has_classes(vector))
    }


def _is_discrete(array: Array) -> bool:
    """Whether it is a vector of words or whole numbers, perhaps with gaps."""
    if array.size < 2 or not is_vector(array):
        return False
    return array.dtype.kind in "buiSU" or (
        array.dtype.kind == "f" and not (np.floor(array) < array).any()
    )


def _has_classes(array: Array) -> bool:
    """Labels repeat, unlike the names of features or an order of the samples."""
    return _is_discrete(array) and 2 * len(np.unique(array)) <= array.size
