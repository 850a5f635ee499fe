"""CSV that is safe to open in a spreadsheet."""

import csv
from io import StringIO
from typing import Any

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def csv_text(table: Any) -> str:
    """A DataFrame, or a dict of columns, as CSV. NaN and None give empty cells.

    Text that a spreadsheet would run as a formula gets a leading apostrophe.
    """
    columns = [[head, *column] for head, column in table.items()]
    text = StringIO()
    for row in zip(*columns, strict=True):
        cells = list(map(_cell, row))
        # Before Python 3.13, a carriage return alone is not quoted.
        has_return = any("\r" in cell for cell in cells)
        csv.writer(
            text, lineterminator="\n", quoting=csv.QUOTE_ALL if has_return else csv.QUOTE_MINIMAL
        ).writerow(cells)
    return text.getvalue()


def _cell(value: object) -> str:
    if isinstance(value, str):
        return f"'{value}" if value.startswith(_FORMULA_STARTS) else value
    return "" if str(value) in ("nan", "None", "<NA>") else str(value)
