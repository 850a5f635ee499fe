"""Tables of numbers, as people, spreadsheets, pandas, NumPy and R save them."""

import re
from io import BytesIO
from itertools import pairwise
from pathlib import Path

import pandas as pd

from ssctv_cli.errors import InputError
from ssctv_cli.files.arrays.names import LABEL_HEADS, NAME_HEADS
from ssctv_cli.files.arrays.numerals import GAPS, decimal_mark, is_count, is_number, is_word, number
from ssctv_cli.files.arrays.rows import TABLE_SUFFIXES, Row, Rows, leave_out, read_rows

__all__ = ["TABLE_SUFFIXES", "numeric", "read_numbers"]

_SUMMARY = re.compile(r"((grand |sub)?totals?|sum|mean|average|median|min|max|std|count):?", re.I)
_SURE_GAPS = GAPS - {"none"}  # which may be a class, in a column of words
_SAMPLED_CELLS = 20_000  # enough to show how a table writes its numbers
_RISING_BY_CHANCE = 10  # more numbers than this hardly ever rise from left to right by chance


def read_numbers(path: Path) -> pd.DataFrame:
    """A table whose columns hold numbers where they can, and otherwise their text.

    Columns are named by the header in lower case, or from 0. The index holds the line numbers.
    """
    head, rows = _header(read_rows(path))
    if not rows:
        raise InputError(f"{path} has a header but no rows")
    while len(rows) > 1 and _is_summary(rows):
        leave_out(path, rows.pop(), "a summary")
    separator, width = rows[0].separator, rows[0].width
    sample = [row.cells for row in rows[:: len(rows) * width // _SAMPLED_CELLS + 1]]
    decimal = decimal_mark(sample, separator, path)
    table = pd.read_csv(
        BytesIO(b"\n".join(row.text.encode() for row in rows)),
        sep=separator,
        decimal=decimal,
        header=None,
        skipinitialspace=True,
        keep_default_na=False,
        na_values=["NaN", *_SURE_GAPS, *map(str.upper, _SURE_GAPS)],
        low_memory=False,
    )
    table.index = pd.Index([row.line for row in rows])
    for at, kind in enumerate(table.dtypes):
        if not pd.api.types.is_numeric_dtype(kind):
            table.isetitem(at, _as_numbers(table.iloc[:, at], decimal))
    table.attrs["decimal"] = decimal
    if head:
        table.columns = pd.Index([cell.lower().removeprefix("#").strip() for cell in head])
        used = [bool(cell) or table.iloc[:, at].notna().any() for at, cell in enumerate(head)]
        table = table if all(used) else table.loc[:, used]
    return table


def numeric(table: pd.DataFrame, path: Path) -> pd.DataFrame:
    """The table as floats, or an error that names the first cell that is no number."""
    for _, column in table.select_dtypes(exclude=["number", "bool"]).items():
        for line, cell in column.dropna().items():
            if number(cell, table.attrs.get("decimal", ".")) is None:
                raise InputError(f"{path}, line {line}: {cell!r} is not a number")
    return pd.DataFrame(table.to_numpy(float), table.index, table.columns, copy=False)


def _as_numbers(column: pd.Series, decimal: str) -> pd.Series:
    """The column as numbers if all its cells are, and otherwise as text."""
    text = column.map(lambda cell: str(cell).strip() or None, na_action="ignore")
    values = {cell: number(cell, decimal) for cell in text.dropna().unique()}
    return text if None in values.values() else text.map(values).astype(float)


def _header(table: Rows) -> tuple[list[str], list[Row]]:
    """The headings, if there are any, and the rows under them."""
    first, *rest = table.rows
    if not rest:
        return (first.cells, []) if all(map(is_word, first.cells)) else ([], [first])
    if first.width < rest[0].width:  # rows end in a separator, or begin with R's row names
        is_end_empty = not any(row.text[-1] != row.separator for row in rest)
        return [*first.cells, ""] if is_end_empty else ["", *first.cells], rest
    others = [rest[0].cells, rest[-1].cells]
    has_index = [row[0] for row in (first.cells, *others)] == ["", "0", str(len(rest) - 1)]
    if has_index or _is_header(first.cells, others):
        return first.cells, rest
    for separator in (first.separator, ",", " "):
        comment = Row(0, table.comment, separator)
        if comment.width == first.width > 1 and _is_header(comment.cells, others):
            return comment.cells, table.rows
    return [], table.rows


def _is_header(cells: list[str], others: list[list[str]]) -> bool:
    """Whether a first row names the columns, judged beside two `others`."""
    words = [at for at, cell in enumerate(cells) if is_word(cell)]
    numbers = list(filter(is_number, cells))
    if any(cells[at].lower() in (*LABEL_HEADS, *NAME_HEADS) for at in words):
        return all(cells[at] != row[at] for at in words for row in others)
    if not cells[0] and all(cells[1:]) and all(is_word(row[0]) for row in others):
        return True  # the empty corner above the rows' names
    if len(words) >= len(numbers):
        return any(is_number(row[at]) for at in words for row in others)
    # A short count, such as 0, 1, 2, may well be data, unless it stands over fractions.
    is_telling = len(numbers) > 3 or (numbers[0] == "0" and not all(map(str.isdigit, others[0])))
    return is_telling and _are_headings(cells) and not any(map(_are_headings, others))


def _are_headings(cells: list[str]) -> bool:
    """Whether a row's numbers count the columns, as pandas' do, or rise, as wavelengths do."""
    values = [number(cell, ".") or number(cell, ",") or 0 for cell in cells if is_number(cell)]
    if len(values) > _RISING_BY_CHANCE and all(a < b for a, b in pairwise(values)):
        return True
    return len(values) > 1 and is_count(sorted(values))


def _is_summary(rows: list[Row]) -> bool:
    """Whether the last row is called Total or the like, and is the only row of that name."""
    name = next((cell for cell in rows[-1].cells if cell.lower() not in GAPS), "")
    return bool(_SUMMARY.fullmatch(name)) and not any(
        name in row.text and name in row.cells for row in rows[:-1]
    )
