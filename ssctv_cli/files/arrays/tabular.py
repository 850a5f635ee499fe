"""Tables of numbers, as people, spreadsheets, pandas, NumPy and R save them."""

import re
from io import BytesIO
from itertools import pairwise
from pathlib import Path

import pandas as pd

from ssctv_cli.errors import InputError
from ssctv_cli.files.arrays.names import LABEL_HEADS, NAME_HEADS
from ssctv_cli.files.arrays.numerals import GAPS, decimal_mark, is_count, is_number, is_word, number
from ssctv_cli.files.arrays.rows import Row, Rows, leave_out, read_rows

_TOTAL = re.compile(r"\W*((grand |sub)?totals?|sum):?", re.IGNORECASE)
_STATISTIC = re.compile(  # those of a spreadsheet, and of pandas' `describe`
    r"(mean|average|avg|median|min(imum)?|max(imum)?|sd|std|std?\W*dev|count|[257][05]%)\W?",
    re.IGNORECASE,
)
_SURE_GAPS = GAPS - {"none"}  # which may be a class, in a column of words
_SAMPLED_CELLS = 20_000  # enough to show how a table writes its numbers
_LEAST_YEAR = 1000
_RISING_BY_CHANCE = 10  # more numbers than this hardly ever rise from left to right by chance


def read_numbers(path: Path) -> pd.DataFrame:
    """A table whose columns hold numbers where they can, and otherwise their text.

    Columns are named by the header in lower case, or from 0. The index holds the line numbers.
    """
    head, rows = _header(path, read_rows(path))
    rows = _without_summaries(path, rows)
    if not rows:
        raise InputError(f"{path} has a header but no rows")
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


def _header(path: Path, table: Rows) -> tuple[list[str], list[Row]]:
    """The headings, if there are any, and the rows under them."""
    first, *rest = table.rows
    if not rest:
        return (first.cells, []) if all(map(is_word, first.cells)) else ([], [first])
    if first.width < rest[0].width:  # rows end in a separator, or begin with R's row names
        is_end_empty = all(row.text.endswith(row.separator) for row in rest)
        return [*first.cells, ""] if is_end_empty else ["", *first.cells], rest
    others = [rest[0].cells, rest[-1].cells]
    if _is_second_level(rest[0].cells, first.cells) or all(
        _stands_over_fractions(row.cells, others[1:]) for row in (first, rest[0])
    ):
        raise InputError(
            f"{path}, line {rest[0].line}: the header seems to go on; save it with one header row, "
            "or write data with decimals"
        )
    has_index = [row[0] for row in (first.cells, *others)] == ["", "0", str(len(rest) - 1)]
    if has_index or _is_header(first.cells, others):
        return first.cells, _without_repeats(path, first, rest)
    for separator in (first.separator, ",", " "):
        comment = Row(0, table.comment, separator)
        if comment.width == first.width > 1 and _is_header(comment.cells, others):
            return comment.cells, table.rows
    return [], table.rows


def _is_second_level(cells: list[str], above: list[str]) -> bool:
    """Whether a row numbers the columns under each repeated heading, as pandas' MultiIndex does."""
    words, numbers = list(filter(is_word, above)), list(dict.fromkeys(filter(is_number, cells)))
    return 0 < 2 * len(set(words)) <= len(words) and len(numbers) > 1 and is_count(numbers)


def _without_repeats(path: Path, header: Row, rows: list[Row]) -> list[Row]:
    """Files that were joined end to end repeat their header."""
    for row in rows:
        if row.text == header.text:
            leave_out(path, row, "the header again")
    return [row for row in rows if row.text != header.text]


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
    if _stands_over_fractions(cells, others) and 2 * len(set(numbers)) > len(numbers):
        return True
    return _numbers_the_columns(cells) and not any(map(_numbers_the_columns, others))


def _stands_over_fractions(cells: list[str], others: list[list[str]]) -> bool:
    """Whether a row of various whole numbers has hardly any whole number under it."""
    numbers = [at for at, cell in enumerate(cells) if is_number(cell)]
    if not all(cells[at].isdecimal() for at in numbers) or len({cells[at] for at in numbers}) < 3:
        return False
    below = [row[at] for row in others for at in numbers if is_number(row[at])]
    return 3 * sum(cell.lstrip("-").isdecimal() for cell in below) < len(below)


def _numbers_the_columns(cells: list[str]) -> bool:
    """Whether a row's numbers count the columns, are years, or rise as wavelengths do."""
    values = [number(cell, ".") or number(cell, ",") or 0 for cell in cells if is_number(cell)]
    steps = {b - a for a, b in pairwise(values)}
    if len(values) > 3 and min(values) > _LEAST_YEAR and steps in ({1}, {-1}):
        return True
    if len(values) > _RISING_BY_CHANCE:
        return min(steps) > 0 or is_count(sorted(values))
    return max(values, default=0) > (1 if 0 in values else 3) and is_count(sorted(values))


def _without_summaries(path: Path, rows: list[Row]) -> list[Row]:
    """Leave out every row called Total, and those at the end that are called Mean or the like."""

    def name(row: Row) -> str:
        return next((cell for cell in row.cells if cell.lower() not in GAPS), "")

    def is_statistic(row: Row) -> bool:
        is_class = (name(row) in other.text and name(row) in other.cells for other in rows[:-1])
        return bool(_STATISTIC.fullmatch(name(row))) and not any(is_class)

    totals = {row.line for row in rows if _TOTAL.match(row.text) and _TOTAL.fullmatch(name(row))}
    left_out = [row for row in rows if row.line in totals]
    rows = [row for row in rows if row.line not in totals]
    while rows and is_statistic(rows[-1]):
        left_out.append(rows.pop())
    for row in left_out:
        leave_out(path, row, "a summary")
    return rows
