"""One table, written for the terminal, Markdown, CSV and LaTeX, with its text escaped."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path

import pandas as pd

from ssctv_cli.files.spreadsheet import csv_text

Row = list[str]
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


class Bold(str):
    """A cell to be set in bold."""


@dataclass
class Table:
    """Rows of text under two lines of headings, in sections that may have a title."""

    name: str  # of its files
    caption: str
    groups: Row  # a heading above each column; equal neighbours share one
    columns: Row
    sections: list[tuple[str, list[Row]]] = field(default_factory=list)
    numbers: pd.DataFrame | None = None  # for the CSV file, in place of the rows as they are shown

    @property
    def spans(self) -> list[tuple[str, int]]:
        """Each upper heading, and how many columns it covers."""
        return [(title, len(list(run))) for title, run in groupby(self.groups)]

    def text(self) -> str:
        """Aligned columns, with a terminal's codes for bold."""
        rows = [self.columns, *(row for _, rows in self.sections for row in rows)]
        widths = [max(map(len, column)) + 2 for column in zip(*rows, strict=True)]

        start = 0
        for title, n in self.spans:  # a heading may need more room than its columns
            widths[start] += max(len(title) + 2 - sum(widths[start : start + n]), 0)
            start += n

        def right(cell: str, width: int) -> str:
            return " " * (width - len(cell)) + _styled(cell, str, "\033[1m{}\033[0m")

        def line(row: Row) -> str:
            return row[0].ljust(widths[0]) + "".join(map(right, row[1:], widths[1:]))

        remaining = iter(widths)
        spans = [
            (title.center if n > 1 else title.rjust)(sum(next(remaining) for _ in range(n)))
            for title, n in self.spans
        ]
        lines = [self.caption, "", "".join(spans).rstrip(), line(self.columns)]
        for title, rows in self.sections:
            lines += [(title and f" {title} ").center(sum(widths), "-"), *map(line, rows)]
        return "\n".join(lines) + "\n"

    def markdown(self) -> str:
        """A GitHub table under its caption."""
        heads = [title if i == 0 else "" for title, n in self.spans for i in range(n)]
        rows = [heads, self.columns]
        for title, section in self.sections:
            rows += [[Bold(title)] + [""] * (len(heads) - 1)] * bool(title) + section
        lines = [[_styled(cell, _markdown_text, "**{}**") for cell in row] for row in rows]
        lines.insert(1, [":--"] + ["--:"] * (len(heads) - 1))
        body = "".join(f"| {' | '.join(line)} |\n" for line in lines)
        return f"{_markdown_text(self.caption)}\n\n{body}"

    def csv(self) -> str:
        """The numbers if there are any, and otherwise the rows as they are shown."""
        if self.numbers is not None:
            return csv_text(self.numbers)
        heads = [f"{g} {c}".strip() for g, c in zip(self.groups, self.columns, strict=True)]
        rows = [[title, *row] for title, rows in self.sections for row in rows]
        return csv_text(pd.DataFrame(rows, columns=["Section", *heads]))

    def latex(self) -> str:
        """Floats that need no package, each short enough for a page."""

        def spanning(title: str, width: int) -> str:
            return rf"\multicolumn{{{width}}}{{c}}{{{_latex_text(title)}}}"

        def line(row: Row) -> str:
            return " & ".join(_styled(cell, _latex_text, r"\textbf{{{}}}") for cell in row) + r" \\"

        width = len(self.columns)
        pages: list[list[str]] = [[]]
        for title, rows in self.sections:
            if pages[-1] and len(pages[-1]) + len(rows) > _LATEX_PAGE_LINES:
                pages.append([])
            pages[-1] += [r"\hline", spanning(title, width) + r" \\"] * bool(title)
            pages[-1] += [r"\hline", *map(line, rows)]

        head = [rf"\begin{{tabular}}{{l{'r' * (width - 1)}}}", r"\hline"]
        head += [" & ".join(spanning(*span) for span in self.spans) + r" \\", line(self.columns)]
        lines: list[str] = []
        for page in pages:
            tabular = [*head, *page, r"\hline", r"\end{tabular}"]
            tabular = [r"\sbox0{%", *tabular[:-1], tabular[-1] + "}%", _LATEX_SHRINK]
            caption = rf"\caption{{{_latex_text(self.caption)}}}"
            caption += "" if lines else rf"\label{{tab:{self.name}}}"
            lines += [r"\begin{table*}", r"\centering", *tabular, caption, r"\end{table*}"]
        return "\n".join([*lines, ""])

    def save(self, folder: Path) -> None:
        """Write `name`.md, .csv and .tex."""
        folder.mkdir(exist_ok=True)
        for suffix, text in {"md": self.markdown(), "csv": self.csv(), "tex": self.latex()}.items():
            (folder / f"{self.name}.{suffix}").write_bytes(text.encode(errors="backslashreplace"))


def _styled(cell: str, escape: Callable[[str], str], bold: str) -> str:
    return bold.format(escape(cell)) if isinstance(cell, Bold) else escape(cell)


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
