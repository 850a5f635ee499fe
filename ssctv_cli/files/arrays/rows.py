"""The rows of a text table, and which of them is its header."""

import csv
import gzip
import logging
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, pairwise
from pathlib import Path

from ssctv_cli.errors import InputError
from ssctv_cli.files.archives import DAMAGED_ARCHIVE, check_bytes
from ssctv_cli.files.arrays.names import LABEL_COLUMNS, NAME_HEADS, TIME_HEADS
from ssctv_cli.files.arrays.numerals import is_count, is_number, is_word, number

TABLE_SUFFIXES = {".csv", ".tsv", ".txt", ".dat", ".data", ".train", ".test"}
SEPARATORS = "\t;|, "  # the later ones are more likely to stand inside a cell
_SAMPLED_ROWS = 40  # enough to outnumber any titles
_MONOTONE_BY_CHANCE = 7  # more values than this are in order in one random row of 20,000
_COMMENT = re.compile(r'\ufeff?(#(\s|$)|"?sep=)')
log = logging.getLogger(__name__)


@dataclass
class Row:
    """One row as text. Keeping the cells of all rows would take ten times the memory."""

    line: int  # from 1
    last_line: int  # later, if a quoted cell holds a line break
    text: str
    separator: str
    width: int

    def split(self) -> list[str]:
        """The cells, without their quotes."""
        return next(csv.reader([self.text], delimiter=self.separator, skipinitialspace=True))

    @cached_property
    def cells(self) -> list[str]:
        """The cells, without their quotes and the spaces around them."""
        return [cell.strip() for cell in self.split()]


def is_table(path: Path) -> bool:
    """Whether `path` has the name of a text table, which may be gzipped."""
    return Path(path.name.lower().removesuffix(".gz")).suffix in TABLE_SUFFIXES


def read_lines(path: Path) -> list[str]:
    """The lines of a UTF-8 file, with their own endings and any byte-order mark."""
    lines, size = [], 0
    check_bytes(path, path.stat().st_size)
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8", newline="") as file:
            for line in file:
                check_bytes(path, size := size + len(line))
                lines.append(line)
    except UnicodeError as error:
        raise InputError(f"{path} is not UTF-8 text; save it as CSV UTF-8") from error
    except (*DAMAGED_ARCHIVE, gzip.BadGzipFile) as error:
        raise InputError(f"{path} is damaged or cut off: {error}") from error
    return lines


def table_rows(path: Path, lines: list[str], separators: str = SEPARATORS) -> list[Row]:
    """Split at the first of `separators` that gives most rows several cells.

    Titles, notes, comments and empty rows are left out. The rest have one width, except that a
    header may be one cell short.
    """
    widths = {each: _usual_width(lines, each) for each in separators}
    separator = max(separators, key=lambda each: widths[each] > 1)
    try:
        rows, width = list(split_rows(lines, separator)), widths[separator]
    except csv.Error as error:
        raise InputError(f"{path} has a quotation mark that is never closed") from error
    if not rows:
        raise InputError(f"{path} is empty")
    if not all(_is_remark(row, width) for row in rows):
        while _is_remark(rows[0], width) and not _is_short_header(rows, width):
            leave_out(path, rows.pop(0), "a title")
        while _is_note(rows, width):
            leave_out(path, rows.pop(), "a note")
    for row in rows[1:] if _is_short_header(rows, width) else rows:
        if row.width != width:
            raise InputError(
                f"{path}, line {row.line}: {row.width} values, where most lines have {width}"
            )
    inner = lines[rows[0].line : rows[-1].line]
    if any(line.startswith("# name: ") for line in inner):
        raise InputError(f"{path} holds several of Octave's variables; write it with `save -v7`")
    if remarks := sum(bool(_COMMENT.match(line)) for line in inner):
        log.warning("%s: left out %d line(s) that begin with `# `", path, remarks)
    if width > 1 and (empty := sum(line.strip() == separator * (width - 1) for line in inner)):
        log.warning("%s: left out %d empty row(s); a wholly missing sample needs NaN", path, empty)
    return rows


def split_rows(lines: Sequence[str], separator: str) -> Iterator[Row]:
    """The rows that hold anything, but for comments."""

    def cleaned(line: str) -> str:
        line = "" if _COMMENT.match(line) else line.strip("\ufeff \r\n\x1a")
        return " ".join(line.split()) if separator == " " else line

    def with_blank_end() -> Iterator[str]:
        yield from map(cleaned, lines)
        yield ""  # only a quotation that is still open takes this in

    reader, start = csv.reader(with_blank_end(), delimiter=separator, skipinitialspace=True), 0
    for cells in reader:
        end = reader.line_num
        if start < len(lines) < end:
            raise csv.Error
        if any(map(str.strip, cells)):
            text = "\n".join(map(cleaned, lines[start:end]))
            yield Row(start + 1, end, text, separator, len(cells))
        start = end


def has_header(rows: Sequence[Row]) -> bool | None:
    """Whether the first row names the columns, or None if it could as well be data."""
    first, below = rows[0].cells, [row.cells for row in rows[1:_SAMPLED_ROWS]]
    below = [cells for cells in below if cells != first]  # joined files repeat their header
    if not below:
        return all(map(is_word, first))
    if rows[0].width < rows[1].width:
        return True
    columns = list(zip(*below, strict=True))
    words = [at for at, cell in enumerate(first) if is_word(cell) and cell not in columns[at]]
    if any(first[at].lower() in (*LABEL_COLUMNS, *NAME_HEADS, *TIME_HEADS) for at in words):
        return True
    is_index = all(map(is_word, columns[0])) or is_count(columns[0])
    if not first[0] and is_index and all(first[-1:]):
        return True  # the empty corner above the rows' names
    values = _numbers(first)
    is_over_numbers = any(any(map(is_number, columns[at])) for at in words)
    if is_over_numbers and sum(map(is_word, first)) >= len(values):
        return True
    others = below[1:] or below  # the second row may belong to the header
    signs = _signs_of_headings(values).difference(*map(_signs_of_headings, map(_numbers, others)))
    if values == list(range(len(values))) and ("whole" in signs or {"even", "ordered"} <= signs):
        return True  # as pandas numbers the columns
    return None if signs or is_over_numbers else False


def leave_out(path: Path, row: Row, what: str) -> None:
    """Tell the user of a row that is no part of the table."""
    log.warning(
        "%s: left out line %d, %s: %.40r", path, row.line, what, row.text.rstrip(SEPARATORS)
    )


def _numbers(cells: list[str]) -> list[float]:
    return [number(cell, ".") or number(cell, ",") or 0 for cell in cells if is_number(cell)]


def _signs_of_headings(values: list[float]) -> set[str]:
    """What sets years, wavelengths and column numbers apart from most rows of data."""
    if len(set(values)) < 3:
        return set()
    steps = {b - a for a, b in pairwise(values)}
    signs = {
        "whole": all(value % 1 == 0 for value in values),
        "even": len(values) > 3 and len({b - a for a, b in pairwise(sorted(values))}) == 1,
        "ordered": len(values) > _MONOTONE_BY_CHANCE and (min(steps) > 0 or max(steps) < 0),
    }
    return {sign for sign, holds in signs.items() if holds}


def _usual_width(lines: list[str], separator: str) -> int:
    """The commonest width among the first rows; of equals, the last."""
    widths = []
    with suppress(csv.Error):  # with the wrong separator, a long line is one oversized cell
        for row in islice(split_rows(lines, separator), _SAMPLED_ROWS):
            widths.append(row.width)
    return Counter(reversed(widths or [1])).most_common(1)[0][0]


def _is_remark(row: Row, width: int) -> bool:
    """Whether a row begins with a word, and has too few cells or numbers to be a sample."""
    filled = list(filter(None, row.cells))
    signs = row.width != width, 2 * len(filled) <= width, not any(map(is_number, filled))
    return is_word(row.cells[0]) and sum(signs) >= 2


def _is_note(rows: list[Row], width: int) -> bool:
    """Right under the others, the last row may be a sample that is empty or was cut off."""
    if len(rows) < 2 or not _is_remark(last := rows[-1], width):
        return False
    is_apart = last.line > rows[-2].last_line + 1
    return is_apart or (last.width != width and not any(map(is_number, last.cells)))


def _is_short_header(rows: list[Row], width: int) -> bool:
    """R's write.table gives the column of row names no heading at all."""
    first = rows[0]
    is_short = first.width == width - 1 and (width > 2 or first.text.startswith('"'))
    return is_short and all(map(is_word, first.cells)) and any(map(is_number, rows[1].cells))
