"""CSV files as people and spreadsheets save them."""

import csv
import logging
import re
from collections import Counter
from io import StringIO
from pathlib import Path

import pandas as pd

from ssctv_cli.errors import InputError

TABLE_SUFFIXES = {".csv", ".tsv", ".txt", ".dat", ".train", ".test"}
_SEPARATORS = ("\t", ";", "|", ",", " ")
_GAPS = ["", "?", "none", "None", "NONE", "na", "NAN", "Nan"]
_NUMBER = re.compile(
    r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|[-+]?inf|nan|n/?a|#n/a|null|none|\?|", re.I
)
_SNIFFED_LINES = 40
log = logging.getLogger(__name__)


def read_rows(path: Path) -> list[list[str]]:
    """The cells of each row, which may hold spaces, without empty rows, comments and titles."""
    lines, separator = _lines(path, (",", "\t", ";", "|"))
    return [_cells(line, separator) for _, line in lines]


def read_numbers(path: Path) -> pd.DataFrame:
    """A table of mostly numbers. Columns are named by its header, in lower case, or from 0."""
    lines, separator = _lines(path, _SEPARATORS)
    first = _cells(lines[0][1], separator)
    counted = [str(i) for i in range(len(first) + 1)]
    is_count = len(first) > 3 and first in (counted[:-1], counted[1:], ["", *counted[:-2]])
    words = [not _NUMBER.fullmatch(cell) for cell in first]
    below = _cells(lines[-1][1], separator)
    new_words = any(
        word and _NUMBER.fullmatch(cell) for word, cell in zip(words, below, strict=True)
    )
    has_header = is_count or (new_words and 2 * sum(words) >= sum(map(bool, first)))
    lines = lines[has_header:]
    text = "\n".join(line for _, line in lines)
    if not lines:
        raise InputError(f"{path} has a header but no rows")
    if separator != "," and "," in text and "." not in text:
        text = text.replace(",", ".")  # decimal commas
    table = pd.read_csv(
        StringIO(text),
        sep=separator,
        header=None,
        skipinitialspace=True,
        na_values=_GAPS,
        low_memory=False,
    )
    table.index = pd.Index([number for number, _ in lines])
    if has_header:
        table.columns = pd.Index([cell.lower() for cell in first])
        table = table.loc[:, (table.columns != "") | table.notna().any().to_numpy()]
    return table


def numeric(table: pd.DataFrame, path: Path) -> pd.DataFrame:
    """The table as floats, or an error that names the first cell that is no number."""
    for position, kind in enumerate(table.dtypes):
        if not pd.api.types.is_numeric_dtype(kind):
            column = table.iloc[:, position].str.strip().replace("", None)
            bad = column[column.notna() & pd.to_numeric(column, errors="coerce").isna()]
            if len(bad):
                raise InputError(f"{path}, line {bad.index[0]}: {bad.iloc[0]!r} is not a number")
            table.isetitem(position, pd.to_numeric(column))
    return table.astype(float)


def _cells(line: str, separator: str) -> list[str]:
    (cells,) = csv.reader([line], delimiter=separator, skipinitialspace=True)
    return [cell.strip() for cell in cells]


def _width(line: str, separator: str) -> int:
    needs_parsing = '"' in line or separator == " "
    return len(_cells(line, separator)) if needs_parsing else line.count(separator) + 1


def _lines(path: Path, separators: tuple[str, ...]) -> tuple[list[tuple[int, str]], str]:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text; save it as CSV UTF-8") from error
    if "\0" in text:
        raise InputError(f"{path} is not UTF-8 text; save it as CSV UTF-8")
    lines = [
        (number, line.strip(" "))
        for number, line in enumerate(text.split("\n"), start=1)
        if line.strip(' \t,;|"\x1a') and not re.match(r"# |sep=", line)
    ]
    if not lines:
        raise InputError(f"{path} is empty")

    def usual_width(separator: str) -> int:
        widths = Counter(_width(line, separator) for _, line in reversed(lines[:_SNIFFED_LINES]))
        return widths.most_common(1)[0][0]

    separator = next((s for s in separators if usual_width(s) > 1), separators[0])
    width = usual_width(separator)

    def is_title(line: str) -> bool:
        """Words alone in their row, or in a row of another width than the table's."""
        cells = _cells(line, separator)
        lonely = sum(map(bool, cells)) == 1 < width - 1 or len(cells) != width
        return lonely and not _NUMBER.fullmatch(next(filter(None, cells), ""))

    while len(lines) > 1 and is_title(lines[0][1]):
        del lines[0]
    for number, line in lines:
        if (found := _width(line, separator)) != width:
            raise InputError(
                f"{path}, line {number}: {found} values, where most lines have {width}"
            )
    inner = text.split("\n")[lines[0][0] : lines[-1][0]]
    if empty := sum(line == separator * (width - 1) for line in inner if line):
        log.warning("%s: left out %d empty row(s); a wholly missing sample needs NaN", path, empty)
    return lines, separator
