"""Which columns of a table are the data, the labels and the samples' names."""

import re
from collections import Counter
from math import prod
from pathlib import Path

import numpy as np
import pandas as pd
from natsort import natsorted

from ssctv_cli.core.types import Array, Shape
from ssctv_cli.errors import InputError
from ssctv_cli.files.arrays.names import LABEL_HEADS, NAME_HEADS
from ssctv_cli.files.arrays.numerals import GAPS, is_number
from ssctv_cli.files.arrays.tabular import numeric, read_numbers
from ssctv_cli.inputs.arrays.parts import Parts, listing
from ssctv_cli.inputs.truth import same_spelling

_NAME_HEAD = re.compile(rf"|({'|'.join(NAME_HEADS)})|.*[ _.](id|name)|no\.?|unnamed: [\d.]+")
_SUM_HEADS = ("total", "sum", "grand total")
# Text that stands for a number must not pass for a remark: 12%, $5, or two cells run together.
_ALMOST_A_NUMBER = re.compile(r"[-+ ]*([$€£][-\d.,' ]+|[\d.,' ]+[%$€£]|[\d.,]+ [-+\d.,e ]+)")
_MANY = 8  # so many rows do not count 0, 1, 2, ..., or add up to the last one, by chance


def table_parts(path: Path, label_column: str | None, size: Shape | None) -> Parts:
    """Every column of numbers is data, but for those of labels, names and sums."""
    table = read_numbers(path)
    has_header = isinstance(table.columns[0], str)
    heads = [head if has_header else "#" for head in table.columns]
    titles = [head if has_header and head else f"column {at}" for at, head in enumerate(heads, 1)]
    numbered = _numbered(heads) if has_header else []
    label_at = _label_column(path, heads, numbered, label_column)

    text = {at for at, kind in enumerate(table.dtypes) if not pd.api.types.is_numeric_dtype(kind)}
    prose = {at for at in text if _is_prose(table.iloc[:, at])}
    ids = [at for at, head in enumerate(heads) if at != label_at and _NAME_HEAD.fullmatch(head)]
    sums = [at for at, head in enumerate(heads) if head in _SUM_HEADS]
    kept = sorted(set(range(len(heads))) - {label_at, *prose, *ids, *sums})
    is_empty = table.isna().all().to_numpy()
    if size and prod(size) == len(numbered):
        kept = [at for at in numbered if at != label_at]
    # Lines that end in a separator, an empty column of remarks, or one that counts the rows.
    for end in (-1, 0):
        while len(kept) not in (0, prod(size or [0])) and kept[end] not in numbered:
            if not (is_empty[kept[end]] or (end == 0 and _counts(table.iloc[:, kept[end]]))):
                break
            kept.pop(end)
    if not kept:
        raise InputError(f"{path} has no column of numbers, only {listing(titles)}")
    if kept == numbered:
        kept = natsorted(kept, key=heads.__getitem__)

    parts = Parts("table", numeric(table.iloc[:, kept], path).to_numpy())
    if has_header:
        parts.notes.append("The first row is its header")
    if _ends_in_sums(parts.data):
        parts.notes.append(f"Left out line {table.index[-1]}, which is the sum of those above")
        parts.data, table = parts.data[:-1], table.iloc[:-1]
    if label_at is not None:
        parts.labels_name = titles[label_at]
        parts.others = {titles[label_at]: same_spelling(_texts(table.iloc[:, label_at]), path)}
    named_rows = (_texts(table.iloc[:, at]) for at in sorted(ids, key=lambda at: at not in prose))
    parts.row_names = next(filter(_are_names, named_rows), None)
    if has_header and _are_names([heads[at] for at in kept]):
        parts.column_names = [heads[at] for at in kept]
    if left_out := sorted(set(range(len(heads))) - {label_at, *kept}):
        parts.notes.append(f"Not taken as data: {listing([titles[at] for at in left_out])}")
    if strays := _strays(parts.data, kept, numbered):
        parts.notes.append(
            f"Taken as data: {listing([titles[at] for at in strays])}; "
            "if that holds labels, give --label-column"
        )
    return parts


def _numbered(heads: list[str]) -> list[int]:
    """The columns of a series such as pixel1, pixel2, ..., if most belong to one."""
    stems = [re.sub(r"\d+", "#", head) for head in heads]
    stem, count = Counter(stems).most_common(1)[0]
    is_series = "#" in stem and 2 * count > len(heads)
    return [at for at, each in enumerate(stems) if is_series and each == stem]


def _label_column(
    path: Path, heads: list[str], numbered: list[int], wanted: str | None
) -> int | None:
    if wanted is None:
        known = (*LABEL_HEADS, "y") if numbered else LABEL_HEADS  # otherwise y is a coordinate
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
    counts = (list(range(first, first + len(column))) for first in (0, 1))
    return len(column) >= _MANY and column.tolist() in counts


def _ends_in_sums(data: Array) -> bool:
    """A spreadsheet's row of totals, whatever it is called. Centred data sums to minus its last."""
    if len(data) <= _MANY or not np.nan_to_num(data[-1]).any():
        return False
    return np.allclose(np.nansum(data[:-1], axis=0), data[-1], rtol=1e-3, atol=0)


def _strays(data: Array, kept: list[int], numbered: list[int]) -> list[int]:
    """Columns outside the series, or with whole numbers at an edge of a table of fractions."""
    if numbered:
        return sorted(set(kept) - set(numbered))
    has_fractions = (np.mod(data[:: len(data) // 200 + 1], 1) > 0).any(axis=0)
    edges = [kept[end] for end in (0, -1) if not has_fractions[end]]
    return edges if has_fractions.sum() == len(kept) - 1 > 0 else []


def _texts(column: pd.Series) -> list[str]:
    return ["" if pd.isna(cell) else str(cell).removesuffix(".0") for cell in column]


def _are_names(cells: list[str]) -> bool:
    return len(set(cells) - GAPS) == len(cells)
