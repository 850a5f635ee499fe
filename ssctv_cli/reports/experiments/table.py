"""The one builder of tables, for the terminal, Markdown, CSV and LaTeX."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from ssctv_cli.files.spreadsheet import csv_text

WORSE = "†"  # ends a figure that is significantly worse than the best
_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
_LATEX |= {"<": "$<$", ">": "$>$", "|": "$|$", "±": r"$\pm$", WORSE: r"$^\dagger$"}
_LATEX |= {c: f"\\{c}" for c in "&%$#_{}"} | {c: f"{{{c}}}" for c in "[*"}  # `\\` would take these
_LATEX_ACCENTS = re.compile("[A-Za-z][\u0300-\u0304\u0306-\u0308\u030a-\u030c\u0327]|[ßæÆœŒøØłŁ]")
_LATEX_PAGE_LINES = 48  # rows and rules
# Scales box 0 down to the line, in documents that load graphicx.
_LATEX_SHRINK = (
    r"\ifdefined\resizebox\ifdim\wd0>\linewidth"
    r"\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi\fi\usebox0"
)


class Cell(NamedTuple):
    """One figure, as it is shown."""

    text: str = ""
    is_bold: bool = False
    settings: str = ""  # of the method that gave it; only the page shows them


class Entry(NamedTuple):
    """A cell and its place. Neighbouring columns of one `group` share that heading."""

    section: str
    row: str
    group: str
    column: str
    cell: Cell


Row = list[Cell]  # the first cell names the row


class Table:
    """Entries laid out in the order in which their sections, rows and columns first appear.

    Rows in `row_order` come first, in that order. `numbers` replace the shown cells in the CSV.
    """

    def __init__(
        self,
        name: str,
        caption: str,
        corner: str,
        entries: Iterable[Entry],
        row_order: Iterable[str] = (),
        numbers: pd.DataFrame | None = None,
    ) -> None:
        self.name, self.caption, self.numbers = name, caption, numbers
        self.notice = ""  # what a reader must know of the whole run
        headings: dict[tuple[str, str], None] = {}
        found: dict[str, dict[str, dict[tuple[str, str], Cell]]] = {}
        for section, row, group, column, cell in entries:
            headings[group, column] = None
            found.setdefault(section, {}).setdefault(row, {})[group, column] = cell
        self.groups, self.columns = zip(("", corner), *headings, strict=True)
        if not any(self.columns[1:]):  # one line of headings is enough
            self.groups, self.columns = ("",) * len(self.groups), (corner, *self.groups[1:])
        rank = {row: place for place, row in enumerate(row_order)}
        self.sections = {
            title: [
                [Cell(row), *(rows[row].get(heading, Cell()) for heading in headings)]
                for row in sorted(rows, key=lambda row: rank.get(row, len(rank)))
            ]
            for title, rows in found.items()
        }

    @property
    def full_caption(self) -> str:
        """The notice, if there is one, and the caption."""
        return f"{self.notice} {self.caption}".lstrip()

    @property
    def spans(self) -> list[tuple[str, int]]:
        """Each group's heading, and how many columns it covers. Empty if none has a heading."""
        runs = [(title, len(list(run))) for title, run in groupby(self.groups)]
        return runs if any(self.groups) else []

    def text(self) -> str:
        """Aligned columns, with a terminal's codes for bold."""
        heads = list(map(Cell, self.columns))
        rows = [heads, *(row for rows in self.sections.values() for row in rows)]
        widths = [max(len(cell.text) for cell in column) + 2 for column in zip(*rows, strict=True)]
        above, start = "", 0
        for title, n in self.spans:  # a heading may need more room than its columns
            widths[start] += max(len(title) + 2 - sum(widths[start : start + n]), 0)
            above += (title.center if n > 1 else title.rjust)(sum(widths[start : start + n]))
            start += n

        def right(cell: Cell, width: int) -> str:
            return " " * (width - len(cell.text)) + _styled(cell, str, "\033[1m{}\033[0m")

        def line(row: Row) -> str:
            return row[0].text.ljust(widths[0]) + "".join(map(right, row[1:], widths[1:]))

        lines = [self.full_caption, f"\n{above}".rstrip(), line(heads)]
        for title, rows in self.sections.items():
            lines += [(title and f" {title} ").center(sum(widths), "-"), *map(line, rows)]
        return "\n".join(lines) + "\n"

    def markdown(self) -> str:
        """A GitHub table under its caption."""
        above = [title if i == 0 else "" for title, n in self.spans for i in range(n)]
        rows = [list(map(Cell, heads)) for heads in (above, self.columns) if heads]
        for title, section in self.sections.items():
            if title:
                rows.append([Cell(title, is_bold=True)] + [Cell()] * (len(self.columns) - 1))
            rows += section
        lines = [[_styled(cell, _markdown_text, "**{}**") for cell in row] for row in rows]
        lines.insert(1, [":--"] + ["--:"] * (len(self.columns) - 1))
        body = "".join(f"| {' | '.join(line)} |\n" for line in lines)
        return f"{_markdown_text(self.full_caption)}\n\n{body}"

    def csv(self) -> str:
        """The numbers if there are any, and otherwise the cells as they are shown."""
        heads = [f"{g} {c}".strip() for g, c in zip(self.groups, self.columns, strict=True)]
        shown = [
            [title, *(cell.text for cell in row)]
            for title, rows in self.sections.items()
            for row in rows
        ]
        table = (
            pd.DataFrame(shown, columns=["Section", *heads])
            if self.numbers is None
            else self.numbers
        )
        return csv_text(table.assign(notice=self.notice) if self.notice else table)

    def latex(self) -> str:
        """Floats that need no package, each short enough for a page."""

        def spanning(*spans: tuple[str, int]) -> str:
            cells = (rf"\multicolumn{{{n}}}{{c}}{{{_latex_text(title)}}}" for title, n in spans)
            return " & ".join(cells) + r" \\"

        def line(row: Iterable[Cell]) -> str:
            return " & ".join(_styled(cell, _latex_text, r"\textbf{{{}}}") for cell in row) + r" \\"

        width = len(self.columns)
        pages: list[list[str]] = [[]]
        for title, rows in self.sections.items():
            if pages[-1] and len(pages[-1]) + len(rows) > _LATEX_PAGE_LINES:
                pages.append([])
            if title:
                pages[-1] += [r"\hline", spanning((title, width))]
            pages[-1] += [r"\hline", *map(line, rows)]

        head = [rf"\begin{{tabular}}{{l{'r' * (width - 1)}}}", r"\hline"]
        if self.spans:
            head.append(spanning(*self.spans))
        head.append(line(map(Cell, self.columns)))
        lines: list[str] = []
        for page in pages:
            tabular = [r"\sbox0{%", *head, *page, r"\hline", r"\end{tabular}}%", _LATEX_SHRINK]
            caption = rf"\caption{{{_latex_text(self.full_caption)}}}"
            caption += "" if lines else rf"\label{{tab:{self.name}}}"
            lines += [r"\begin{table*}", r"\centering", *tabular, caption, r"\end{table*}"]
        return "\n".join([*lines, ""])

    def save(self, folder: Path) -> None:
        """Write `name`.md, .csv and .tex."""
        folder.mkdir(exist_ok=True)
        for suffix, text in {"md": self.markdown(), "csv": self.csv(), "tex": self.latex()}.items():
            (folder / f"{self.name}.{suffix}").write_bytes(text.encode(errors="backslashreplace"))


def _styled(cell: Cell, escape: Callable[[str], str], bold: str) -> str:
    return bold.format(escape(cell.text)) if cell.is_bold else escape(cell.text)


def _markdown_text(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&~$])", r"\\\1", " ".join(text.split()))


def _latex_text(text: str) -> str:
    return "".join(map(_latex_character, unicodedata.normalize("NFC", " ".join(text.split()))))


def _latex_character(character: str) -> str:
    """What pdflatex cannot set without more packages is spelled as its code point."""
    if character in _LATEX or " " <= character <= "~":
        return _LATEX.get(character, character)
    if character < "\u0180" and _LATEX_ACCENTS.fullmatch(unicodedata.normalize("NFD", character)):
        return character
    if "\u03b1" <= character <= "\u03c9" and character not in "\u03bf\u03c2":  # small Greek
        letter = unicodedata.name(character).split()[-1].lower().replace("lamda", "lambda")
        return f"$\\{letter}$"
    return f"(U+{ord(character):04X})"
