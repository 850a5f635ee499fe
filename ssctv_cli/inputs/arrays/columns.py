"""Which columns of a table are the data, the labels and the samples' names."""

import re
from collections import Counter
from math import prod
from pathlib import Path

import numpy as np
import pandas as pd
from natsort import natsorted
from pandas.api.types import is_numeric_dtype

from ssctv_cli.core.types import Array, Shape
from ssctv_cli.errors import InputError
from ssctv_cli.files.arrays.names import LABEL_COLUMNS, NAME_HEADS
from ssctv_cli.files.arrays.numerals import GAPS, is_count, is_number
from ssctv_cli.files.arrays.tabular import numeric, read_numbers
from ssctv_cli.inputs.arrays.orientation import few
from ssctv_cli.inputs.arrays.parts import Parts, listing
from ssctv_cli.inputs.truth import same_spelling

_NAME_HEAD = re.compile(rf"({'|'.join(NAME_HEADS)})|.*[ _.](id|name)|no\.?|unnamed: [\d.]+")
_SUM_HEADS = ("total", "sum", "grand total")
# Text that stands for a number must not pass for a remark: $5, 12%, 3 kg, or two cells in one.
_ALMOST_A_NUMBER = re.compile(
    r"[-+ ]*([$€£][-\d.,' ]+|[\d.,' ]+([%$€£]| [a-zµ°]{1,2})|[\d.,]+ [-+\d.,e ]+)"
)
_ROUNDING = 0.02  # of the spread: how far a printed sum or mean may be from the true one
_MANY = 8  # so many rows do not count 0, 1, 2, ..., or sum up the others, by chance


def table_parts(path: Path, label_column: str | None, size: Shape | None) -> Parts:
    """Every column of numbers is data, but for those of labels, names and sums."""
    table = read_numbers(path)
    has_header = isinstance(table.columns[0], str)
    heads = list(table.columns) if has_header else [""] * table.shape[1]
    titles = [head or f"column {at}" for at, head in enumerate(heads, start=1)]
    series = _series(heads)
    label_at = _label_column(path, heads, series, label_column)
    unheaded = next((at for at, head in enumerate(heads) if head), 0)  # pandas' index, or R's
    ids = [
        at
        for at, head in enumerate(heads)
        if at != label_at and (_NAME_HEAD.fullmatch(head) or at < unheaded)
    ]
    kept = _data_columns(table, heads, series, {label_at, *ids}, prod(size or [0]))
    if len(kept) < min(2, len(heads)):
        raise InputError(f"{path} needs two or more columns of numbers, but has {listing(titles)}")

    parts = Parts("table", numeric(table.iloc[:, kept], path).to_numpy())
    if has_header:
        parts.notes.append("The first row is its header")
    if kept != sorted(kept):
        parts.notes.append(f"Its columns are put in order: {listing([heads[at] for at in kept])}")
    if len(table) > _MANY and (what := _summary_at_end(parts.data)):
        parts.notes.append(f"Left out line {table.index[-1]}, which is the {what} of those above")
        parts.data, table = parts.data[:-1], table.iloc[:-1]
    if label_at is not None:
        parts.labels_name = titles[label_at]
        parts.others = {titles[label_at]: same_spelling(_texts(table.iloc[:, label_at]), path)}
    ids.sort(key=lambda at: is_numeric_dtype(table.iloc[:, at]))  # words before an index
    parts.row_names = next(filter(_are_names, (_texts(table.iloc[:, at]) for at in ids)), None)
    parts.column_names = next(filter(_are_names, [[heads[at] for at in kept]]), None)
    if label_at is None:
        _take_label_row(parts, path)
    if left_out := sorted(set(range(len(heads))) - {label_at, *kept}):
        parts.notes.append(f"Not taken as data: {listing([titles[at] for at in left_out])}")
    if strays := _strays(parts.data, kept, series):
        parts.notes.append(
            f"Taken as data: {listing([titles[at] for at in strays])}; "
            "if that holds labels, give --label-column"
        )
    return parts


def _data_columns(
    table: pd.DataFrame, heads: list[str], series: list[int], taken: set[int | None], pixels: int
) -> list[int]:
    """The positions of the data, which --shape may have fixed at `pixels` columns."""
    kept = [
        at
        for at, kind in enumerate(table.dtypes)
        if at not in taken
        and heads[at] not in (*_SUM_HEADS, *LABEL_COLUMNS)
        and (is_numeric_dtype(kind) or not _is_prose(table.iloc[:, at]))
    ]
    if pixels and pixels == len(series):
        kept = [at for at in series if at not in taken]

    def is_blank(at: int) -> bool:
        return (not heads[at] or bool(series)) and bool(table.iloc[:, at].isna().all())

    def ends_in_a_summary() -> bool:
        is_plain = all(map(is_numeric_dtype, table.dtypes.iloc[kept]))
        may_be = is_plain and heads[kept[-1]] and len(table) > _MANY
        return bool(may_be and _summary_at_end(table.iloc[:, kept].to_numpy(float).T))

    def is_spare(end: int) -> bool:
        return len(kept) not in (0, pixels) and kept[end] not in series

    # Lines may end in a separator or their sum, and begin with a separator or their number.
    while is_spare(-1) and (is_blank(kept[-1]) or ends_in_a_summary()):
        del kept[-1]
    while is_spare(0) and (_counts(table.iloc[:, kept[0]]) or (pixels and is_blank(kept[0]))):
        del kept[0]
    return natsorted(kept, key=heads.__getitem__) if kept == series else kept


def _take_label_row(parts: Parts, path: Path) -> None:
    """A table with a sample a column has its labels in a row."""
    names = parts.row_names or []
    for at, name in enumerate(names):
        if name.lower() in LABEL_COLUMNS:
            parts.labels_name = names.pop(at)
            parts.others = {name: same_spelling(_texts(pd.Series(parts.data[at])), path)}
            parts.data = np.delete(parts.data, at, axis=0)
            return


def _series(heads: list[str]) -> list[int]:
    """The columns of a series such as pixel1, pixel2, ..., if most belong to one."""
    stems = [re.sub(r"\d+", "#", head) for head in heads]
    stem, count = Counter(stems).most_common(1)[0]
    is_series = "#" in stem and 2 * count > len(heads)
    return [at for at, each in enumerate(stems) if is_series and each == stem]


def _label_column(
    path: Path, heads: list[str], series: list[int], wanted: str | None
) -> int | None:
    if wanted is None:
        known = (*LABEL_COLUMNS, "y") if series else LABEL_COLUMNS  # otherwise y is a coordinate
        return next((heads.index(head) for head in known if head in heads), None)
    if wanted.isdecimal() and 1 <= int(wanted) <= len(heads):
        return int(wanted) - 1
    if wanted.lower() in heads:
        return heads.index(wanted.lower())
    raise InputError(f"{path} has no column {wanted!r}; give a name, or a number from 1")


def _is_prose(column: pd.Series) -> bool:
    """Names or remarks: text with no number among it."""
    cells = column.dropna().unique()
    return not any(is_number(cell) or _ALMOST_A_NUMBER.fullmatch(cell) for cell in cells)


def _counts(column: pd.Series) -> bool:
    return len(column) >= _MANY and is_count(column.tolist())


def _summary_at_end(data: Array) -> str | None:
    """Whether the last row is the "sum" or the "mean" of the others, whatever it is called."""
    if len(data) < 4:  # of three, the last may well be meant
        return None
    some = np.nan_to_num(few(data.T).T, nan=np.nan, posinf=np.nan, neginf=np.nan)
    rest, last = pd.DataFrame(some[:-1]), some[-1]
    margin = _ROUNDING * rest.std().fillna(0).to_numpy()
    for what, rtol in {"sum": 1e-3, "mean": 1e-9}.items():  # a sum adds up its terms' rounding
        if margin.any() and np.isclose(rest.agg(what), last, rtol, margin).all():
            return what
    return None


def _strays(data: Array, kept: list[int], series: list[int]) -> list[int]:
    """Columns outside the series, or with whole numbers at an edge of a table of fractions."""
    if series:
        return sorted(set(kept) - set(series))
    has_fractions = (np.floor(few(data)) < few(data)).sum(axis=0) > 0
    edges = [kept[end] for end in (0, -1) if not has_fractions[end]]
    return edges if has_fractions.sum() == len(kept) - 1 > 0 else []


def _texts(column: pd.Series) -> list[str]:
    return ["" if pd.isna(cell) else str(cell).removesuffix(".0") for cell in column]


def _are_names(cells: list[str]) -> bool:
    return len(set(cells) - GAPS) == len(cells)
