"""The rows of a text table, without the titles, comments and empty rows around them."""

import csv
import gzip
import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import Any

from ssctv_cli.errors import InputError
from ssctv_cli.files.archives import DAMAGED_ARCHIVE
from ssctv_cli.files.arrays.limits import check_bytes
from ssctv_cli.files.arrays.numerals import is_number, is_word

TABLE_SUFFIXES = {".csv", ".tsv", ".txt", ".dat", ".data", ".train", ".test"}
SEPARATORS = "\t;|, "  # the later ones are more likely to stand inside a cell
_SNIFFED_ROWS = 40  # enough to outnumber any titles
_COMMENT = re.compile(r'#( |$)|"?sep=')
log = logging.getLogger(__name__)


@dataclass
class Row:
    """One row as text, since most are never split here."""

    line: int  # from 1
    text: str
    separator: str

    @cached_property
    def cells(self) -> list[str]:
        """The cells, without their quotes and the spaces around them."""
        return [cell.strip() for cell in self._split()]

    @cached_property
    def width(self) -> int:
        """The number of cells."""
        if '"' in self.text:
            return len(self._split())
        return (
            len(self.text.split()) if self.separator == " " else self.text.count(self.separator) + 1
        )

    def _split(self) -> list[str]:
        return next(_reader([self.text], self.separator))


@dataclass
class Rows:
    """A table's rows. All have one width, except that a header may be one cell short."""

    rows: list[Row]
    comment: str  # the last one above the table, where NumPy puts its header


def is_table(path: Path) -> bool:
    """Whether `path` has the name of a text table, which may be gzipped."""
    return Path(path.name.lower().removesuffix(".gz")).suffix in TABLE_SUFFIXES


def read_rows(path: Path, separators: str = SEPARATORS) -> Rows:
    """Split at the first of `separators` that gives most rows several cells."""
    lines = list(_lines(path))
    try:
        widths = {each: _usual_width(lines, each) for each in separators}
        separator = max(separators, key=lambda each: widths[each] > 1)
        rows, width = list(_filled_rows(lines, separator)), widths[separator]
        if not rows:
            raise InputError(f"{path} is empty")
        rows = _without_margins(path, rows, width)
    except csv.Error as error:
        raise InputError(f"{path} has a quotation mark that is never closed") from error
    for row in rows[_is_short_header(rows[0], width) :]:
        if row.width != width:
            raise InputError(
                f"{path}, line {row.line}: {row.width} values, where most lines have {width}"
            )
    inner = lines[rows[0].line : rows[-1].line]
    if any(line.startswith("# name: ") for line in inner):
        raise InputError(f"{path} holds several of Octave's variables; write it with `save -v7`")
    if remarks := sum(bool(_COMMENT.match(line)) for line in inner):
        log.warning("%s: left out %d line(s) that begin with `# `", path, remarks)
    if width > 1 and (empty := inner.count(separator * (width - 1) + "\n")):
        log.warning("%s: left out %d empty row(s); a wholly missing sample needs NaN", path, empty)
    comments = [line for line in lines[: rows[0].line - 1] if line.startswith("# ")]
    return Rows(rows, comments[-1][2:].strip() if comments else "")


def leave_out(path: Path, row: Row, what: str) -> None:
    """Tell the user of a row that is no part of the table."""
    log.warning(
        "%s: left out line %d, %s: %.40r", path, row.line, what, row.text.rstrip(SEPARATORS)
    )


def _lines(path: Path) -> Iterator[str]:
    size = 0
    check_bytes(path, path.stat().st_size)
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig") as file:
            for line in file:
                if "\0" in line:
                    raise UnicodeError
                check_bytes(path, size := size + len(line))
                yield line
    except UnicodeError as error:
        raise InputError(f"{path} is not UTF-8 text; save it as CSV UTF-8") from error
    except (*DAMAGED_ARCHIVE, gzip.BadGzipFile) as error:
        raise InputError(f"{path} is damaged or cut off: {error}") from error


def _reader(lines: Iterable[str], separator: str) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _filled_rows(lines: list[str], separator: str) -> Iterator[Row]:
    at = 0
    while at < len(lines):
        text, length = lines[at], 1
        if text.strip(f'{SEPARATORS}"\n\x1a\xa0') and not _COMMENT.match(text):
            if text.count('"') % 2:  # a quoted cell may go on in the next lines
                reader = _reader(
                    chain(map(lines.__getitem__, range(at, len(lines))), [""]), separator
                )
                next(reader)
                length = reader.line_num
                if at + length > len(lines):
                    raise csv.Error
                text = "".join(lines[at : at + length])
            text = text.strip(" \n\x1a")
            yield Row(
                at + 1, text.replace("\t", " ").strip() if separator == " " else text, separator
            )
        at += length


def _usual_width(lines: list[str], separator: str) -> int:
    """The commonest width among the first rows; of equals, the last."""
    widths = []
    with suppress(csv.Error):  # with the wrong separator, a long line is one oversized cell
        for row in islice(_filled_rows(lines, separator), _SNIFFED_ROWS):
            widths.append(row.width)
    return Counter(reversed(widths or [1])).most_common(1)[0][0]


def _without_margins(path: Path, rows: list[Row], width: int) -> list[Row]:
    """Leave out the titles above the table and the notes below it."""

    def is_remark(row: Row) -> bool:
        filled = list(filter(None, row.cells))
        return 2 * len(filled) <= width and width > 2 and all(map(is_word, filled))

    def is_title(row: Row, below: Row) -> bool:
        if _is_short_header(row, width) and any(map(is_number, below.cells[1:])):
            return False
        return is_remark(row) or (row.width != width and is_word(row.cells[0]))

    def is_note(row: Row, above: Row) -> bool:
        if row.width != width:
            return is_word(row.cells[0]) and not any(map(is_number, row.cells))
        return row.line > above.line + 1 and is_remark(row)

    while len(rows) > 1 and is_title(rows[0], rows[1]):
        leave_out(path, rows.pop(0), "a title")
    while len(rows) > 1 and is_note(rows[-1], rows[-2]):
        leave_out(path, rows.pop(), "a note")
    return rows


def _is_short_header(row: Row, width: int) -> bool:
    """R's write.table gives the column of row names no heading at all."""
    is_short = row.width == width - 1 and (width > 2 or row.text.startswith('"'))
    return is_short and all(map(is_word, row.cells))
