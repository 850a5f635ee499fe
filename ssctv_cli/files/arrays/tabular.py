"""Tables of numbers, as people, spreadsheets, pandas, NumPy and R save them."""

import csv
from dataclasses import dataclass, replace
from functools import cached_property
from io import BytesIO
from pathlib import Path

import numpy as np
import pandas as pd

from ssctv_cli.errors import InputError
from ssctv_cli.files.arrays.numerals import GAPS, decimal_mark, number
from ssctv_cli.files.arrays.rows import (
    Row,
    has_header,
    leave_out,
    read_lines,
    split_rows,
    table_rows,
)

_SURE_GAPS = GAPS - {"none"}  # which may be a class, in a column of words
_SAMPLED_CELLS = 20_000  # enough to show how a table writes its numbers


@dataclass(frozen=True)
class Table:
    """A text table's headings and rows, and the file around them."""

    path: Path
    lines: list[str]
    headings: list[str]  # as they are written; none without a header
    rows: list[Row]

    @property
    def heads(self) -> list[str]:
        """The headings in lower case."""
        return [heading.lower() for heading in self.headings]

    @cached_property
    def decimal(self) -> str:
        """The decimal mark."""
        rows = self.rows[:: len(self.rows) * self.rows[0].width // _SAMPLED_CELLS + 1]
        return decimal_mark([row.cells for row in rows], rows[0].separator, self.path)

    @cached_property
    def frame(self) -> pd.DataFrame:
        """Numbers in the columns that hold nothing else, and text in the rest; by line number."""
        frame = pd.read_csv(
            BytesIO(b"\n".join(row.text.encode() for row in self.rows)),
            sep=self.rows[0].separator,
            decimal=self.decimal,
            header=None,
            skipinitialspace=True,
            keep_default_na=False,
            na_values=["NaN", *_SURE_GAPS, *map(str.upper, _SURE_GAPS)],
            low_memory=False,
        )
        frame.index = pd.Index([row.line for row in self.rows])
        for at, kind in enumerate(frame.dtypes):
            if not pd.api.types.is_numeric_dtype(kind):
                frame.isetitem(at, _as_numbers(frame.iloc[:, at], self.decimal))
        frame.attrs["decimal"] = self.decimal
        return frame.set_axis(self.heads, axis=1) if self.heads else frame

    def without(self, rows: list[Row]) -> "Table":
        """The table less some of its rows."""
        lines = {row.line for row in rows}
        return replace(self, rows=[row for row in self.rows if row.line not in lines])

    def write(self, folder: Path, changes: pd.DataFrame) -> None:
        """Copy the file as restored.csv or the like, with `changes` by line and column position."""
        suffix = Path(self.path.name.lower().removesuffix(".gz")).suffix
        rows, done = {row.line: row for row in self.rows}, 0
        with (folder / f"restored{suffix}").open("w", encoding="utf-8", newline="") as file:
            for line, values in zip(changes.index, changes.to_numpy(), strict=True):
                if not (changed := np.flatnonzero(~np.isnan(values))).size:
                    continue
                row = rows[line]
                cells = row.split()
                for at, value in zip(changes.columns[changed], values[changed], strict=True):
                    cells[at] = f"{value:.15g}".replace(".", self.decimal)
                file.writelines(self.lines[done : line - 1])
                if self.lines[line - 1].startswith("\ufeff"):
                    file.write("\ufeff")
                ending = "\r\n" if self.lines[0].endswith("\r\n") else "\n"
                csv.writer(file, delimiter=row.separator, lineterminator=ending).writerow(cells)
                done = row.last_line
            file.writelines(self.lines[done:])


def read_table(path: Path, header: bool | None = None, *, can_ask: bool = True) -> Table:
    """Without `header`, a first row that may be either stops the command, or else is data."""
    lines = read_lines(path)
    rows = table_rows(path, lines)
    first, is_stated = rows[0], header is not None
    if header is None and (header := has_header(rows)) is None and can_ask:
        raise InputError(
            f"{path}, line {first.line}: {first.text[:40]!r} could be headings or data; give "
            "--header or --no-header, or put a heading in words above every column"
        )
    if not header and first.width == rows[-1].width:
        return Table(path, lines, _headings_in_comment(lines, rows), rows)
    for row in rows[1:]:
        if row.text == first.text:  # files that were joined end to end
            leave_out(path, row, "the header again")
    rows = [row for row in rows if row.text != first.text]
    if not rows:
        raise InputError(f"{path} has a header but no rows")
    heads = _headings(first)
    if first.width < rows[0].width:  # rows end in a separator, or begin with R's row names
        is_end_empty = all(row.text.endswith(row.separator) for row in rows)
        heads = [*heads, ""] if is_end_empty else ["", *heads]
    words = [head.lower() for head in heads if head]
    if not is_stated and len(set(words)) < len(words) and has_header(rows) is not False:
        raise InputError(
            f"{path}, line {rows[0].line}: the header seems to go on; save it with one header "
            "row, or give --header if this line is data"
        )
    return Table(path, lines, heads, rows)


def read_numbers(path: Path) -> pd.DataFrame:
    """The frame of a table that is read beside the input, without its blank columns."""
    frame = read_table(path, can_ask=False).frame
    return frame.loc[:, (frame.columns != "") | frame.notna().any().to_numpy()]


def numeric(frame: pd.DataFrame, path: Path) -> pd.DataFrame:
    """The frame as floats, or an error that names the first cell that is no number."""
    for _, column in frame.select_dtypes(exclude=["number", "bool"]).items():
        for line, cell in column.dropna().items():
            if number(cell, frame.attrs.get("decimal", ".")) is None:
                raise InputError(f"{path}, line {line}: {cell!r} is not a number")
    return pd.DataFrame(frame.to_numpy(float), frame.index, frame.columns, copy=False)


def _as_numbers(column: pd.Series, decimal: str) -> pd.Series:
    """The column as numbers if all its cells are, and otherwise as text."""
    text = column.map(lambda cell: str(cell).strip() or None, na_action="ignore")
    values = {cell: number(cell, decimal) for cell in text.dropna().unique()}
    return text if None in values.values() else text.map(values).astype(float)


def _headings(row: Row) -> list[str]:
    return [cell.removeprefix("#").strip() for cell in row.cells]


def _headings_in_comment(lines: list[str], rows: list[Row]) -> list[str]:
    """NumPy writes its header as the last comment above the table."""
    comments = [line[2:] for line in lines[: rows[0].line - 1] if line.startswith("# ")]
    for separator in (rows[0].separator, ",", " "):
        for row in split_rows([line.replace('"', "") for line in comments[-1:]], separator):
            if row.width == rows[0].width > 1 and has_header([row, *rows]):
                return _headings(row)
    return []
