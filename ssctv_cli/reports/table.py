"""One table, written for the terminal, Markdown, CSV and LaTeX."""

import re
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path

import pandas as pd

from ssctv_cli.files.spreadsheet import csv_text

Row = list[str]
_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
_LATEX |= {"<": "$<$", ">": "$>$", "|": "$|$", "±": r"$\pm$"} | {c: f"\\{c}" for c in "&%$#_{}"}


@dataclass
class Table:
    name: str  # of its files
    caption: str
    groups: Row  # a heading above each column; equal neighbours share one
    columns: Row
    sections: list[tuple[str, list[Row]]] = field(default_factory=list)

    def _spans(self) -> list[tuple[str, int]]:
        return [(title, len(list(run))) for title, run in groupby(self.groups)]

    def text(self) -> str:
        rows = [self.columns, *(row for _, rows in self.sections for row in rows)]
        widths = [max(map(len, column)) + 2 for column in zip(*rows, strict=True)]

        start = 0
        for title, n in self._spans():  # a heading may need more room than its columns
            widths[start] += max(len(title) + 2 - sum(widths[start : start + n]), 0)
            start += n

        def line(row: Row) -> str:
            return row[0].ljust(widths[0]) + "".join(map(str.rjust, row[1:], widths[1:]))

        remaining = iter(widths)
        spans = [title.center(sum(next(remaining) for _ in range(n))) for title, n in self._spans()]
        lines = [self.caption, "", "".join(spans).rstrip(), line(self.columns)]
        for title, rows in self.sections:
            lines += [f" {title} ".center(sum(widths), "-"), *map(line, rows)]
        return "\n".join(lines) + "\n"

    def markdown(self) -> str:
        def escape(text: str) -> str:
            return re.sub(r"([\\`*_\[\]<>|&])", r"\\\1", text)

        rule = [":--"] + ["--:"] * (len(self.columns) - 1)
        heads = [title if i == 0 else "" for title, n in self._spans() for i in range(n)]
        lines = [list(map(escape, heads)), rule, list(map(escape, self.columns))]
        for title, rows in self.sections:
            lines.append([f"**{escape(title)}**"] + [""] * (len(self.columns) - 1))
            lines += [list(map(escape, row)) for row in rows]
        return f"{escape(self.caption)}\n\n" + "".join(f"| {' | '.join(row)} |\n" for row in lines)

    def csv(self) -> str:
        heads = [f"{g} {c}".strip() for g, c in zip(self.groups, self.columns, strict=True)]
        rows = [[title, *row] for title, rows in self.sections for row in rows]
        return csv_text(pd.DataFrame(rows, columns=["Section", *heads]))

    def latex(self) -> str:
        def escape(text: str) -> str:
            return "".join(_LATEX.get(character, character) for character in text)

        def spanning(title: str, width: int) -> str:
            return rf"\multicolumn{{{width}}}{{c}}{{{escape(title)}}}"

        width = len(self.columns)
        lines = [r"\begin{table*}", r"\centering", rf"\begin{{tabular}}{{l{'r' * (width - 1)}}}"]
        lines += [r"\hline", " & ".join(spanning(*span) for span in self._spans()) + r" \\"]
        lines += [" & ".join(map(escape, self.columns)) + r" \\"]
        for title, rows in self.sections:
            lines += [r"\hline", spanning(title, width) + r" \\", r"\hline"]
            lines += [" & ".join(map(escape, row)) + r" \\" for row in rows]
        lines += [r"\hline", r"\end{tabular}", rf"\caption{{{escape(self.caption)}}}"]
        return "\n".join([*lines, r"\end{table*}", ""])

    def save(self, folder: Path) -> None:
        for suffix, text in {"md": self.markdown(), "csv": self.csv(), "tex": self.latex()}.items():
            (folder / f"{self.name}.{suffix}").write_bytes(text.encode())
