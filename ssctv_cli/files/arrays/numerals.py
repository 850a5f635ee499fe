"""Numbers as people and spreadsheets write them."""

import re
from collections.abc import Sequence
from math import nan

from ssctv_cli.errors import InputError

GAPS = {"", "?", "na", "n/a", "#n/a", "<na>", "nan", "-nan", "null", "none"}
_SPACES = " '\u2019\xa0\u202f"  # which may group the digits, beside the mark that is not decimal


def _pattern(decimal: str, group: str) -> re.Pattern[str]:
    lakhs = r"(,\d\d)*" * (group == ",")  # India writes 12,34,567
    grouped = rf"[1-9]\d{{0,2}}{lakhs}([{group}{_SPACES}]\d{{3}})+"
    plain = rf"({grouped}|\d+)([{decimal}]\d*)?|[{decimal}]\d+"
    return re.compile(rf"[-+\u2212]?(({plain})(e[-+]?\d+)?|inf(inity)?)", re.IGNORECASE | re.ASCII)


_PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}
_TO_PYTHON = {
    decimal: str.maketrans(f"{decimal}\u2212", ".-", group + _SPACES)
    for decimal, group in (".,", ",.")
}


def number(cell: str, decimal: str) -> float | None:
    """A cell's value with the given decimal mark: NaN for a gap, and None for text."""
    cell = cell.strip()
    if _PATTERNS[decimal].fullmatch(cell):
        return float(cell.translate(_TO_PYTHON[decimal]))
    return nan if cell.lower() in GAPS else None


def is_number(cell: str) -> bool:
    """Whether a cell is a number with either decimal mark."""
    return any(pattern.fullmatch(cell) for pattern in _PATTERNS.values())


def is_word(cell: str) -> bool:
    """Whether a cell is neither a number nor a gap."""
    return not is_number(cell) and cell.lower() not in GAPS


def is_count(values: Sequence[object]) -> bool:
    """Whether numbers, or their digits, run 0, 1, 2, ... or 1, 2, 3, ..."""
    return any(
        all(value in (n, str(n)) for n, value in enumerate(values, first)) for first in (0, 1)
    )


def decimal_mark(rows: Sequence[Sequence[str]], separator: str, source: object) -> str:
    """The mark that a table's cells call for: `0,5` and `1.234,5` fit only the comma.

    Cells such as `1,234` fit both. In a comma-separated file the comma groups thousands. Elsewhere
    the mark is decimal, unless its columns also hold numbers without it, which leaves it open.
    """
    either = []
    for cell in (cell for row in rows for cell in row if "," in cell or "." in cell):
        marks = [mark for mark, pattern in _PATTERNS.items() if pattern.fullmatch(cell)]
        if len(marks) == 1:
            return marks[0]
        either += [cell] * bool(marks)
    if not either or separator == ",":
        return "," if separator == ";" else "."
    mark = "," if "," in either[0] else "."
    if mark == "," or separator == ";":
        for column in zip(*rows, strict=True):
            numbers = [cell for cell in column if is_number(cell)]
            if len({mark in cell for cell in numbers}) > 1:
                raise InputError(
                    f"{source}: in {either[0]!r}, {mark!r} could mark decimals or thousands; save "
                    "it without thousands separators, or with a fixed number of decimals"
                )
    return mark
