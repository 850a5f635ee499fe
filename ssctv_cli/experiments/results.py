"""A results folder: its store, and the files trials.csv and record.json that publish it.

The store is the one source of the tables. Published cells that it lacks, as in a fresh clone, are
taken into it first.
"""

import csv
import hashlib
import json
import logging
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from natsort import natsort_keygen

from ssctv_cli.errors import InputError
from ssctv_cli.experiments.formats import (
    CELL_COLUMNS,
    COLUMNS,
    FORMAT,
    FORMAT_1_COLUMNS,
    NUMBERS,
    ROW_COLUMNS,
    check_format,
    current_cell,
    place,
)
from ssctv_cli.experiments.store import Store, open_store
from ssctv_cli.files.atomic import atomic_file, write_text
from ssctv_cli.files.spreadsheet import csv_text
from ssctv_cli.notation import spelled

Row = dict[str, Any]  # a line of trials.csv, without its empty columns
_STORE = Path(".store/trials.sqlite")
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Results:
    """An open results folder."""

    folder: Path
    store: Store

    def trials(self) -> pd.DataFrame:
        """Every shown trial, even from a run that was killed before it published."""
        return _frame(self._rows(), COLUMNS)

    def save(self, environment: dict[str, Any] | None = None) -> None:
        """Write trials.csv and record.json. The caller holds the folder's lock.

        Columns that the user added stay. If anything else would be lost, the old file is kept.
        """
        if not has_store(self.folder):  # they were only read
            return
        path, rows = self.folder / "trials.csv", self._rows()
        header, published = _published_rows(self.folder)
        added = [column for column in header if column not in COLUMNS]
        by_identity = {_identity(row): row for row in rows}
        changed = 0
        for old in published:
            new = by_identity.get(_identity(old), {})
            new |= {column: old[column] for column in added if column in old}
            changed += any(new.get(column) != old[column] for column in old.keys() - {"error"})
        if changed:
            content = path.read_bytes()
            copy = self.folder / _STORE.with_name(
                f"trials-{hashlib.sha256(content).hexdigest()[:8]}.csv"
            )
            with atomic_file(copy) as file:
                file.write(content)
            log.warning("Replaced %d row(s) of trials.csv; the old file is now %s", changed, copy)
        write_text(path, csv_text(_frame(rows, COLUMNS + added)))

        counts = Counter(map(place, rows))
        cells = [c | {"trials": counts[at]} for at, c in self.store.cells().items() if counts[at]]
        record = _published_record(self.folder) | {"format": FORMAT} | (environment or {})
        write_text(
            self.folder / "record.json", json.dumps(record | {"cells": cells}, indent=1) + "\n"
        )

    def _rows(self) -> list[Row]:
        rows = []
        for cell, trial, columns in self.store.rows():
            chosen = cell.get("tuning", {}).get("chosen", {})
            row = cell | {"trial": trial, "tuned": spelled(chosen) or None} | columns
            rows.append({column: row[column] for column in COLUMNS if pd.notna(row.get(column))})
        return rows


@contextmanager
def open_results(folder: Path, create: bool = True) -> Iterator[Results]:
    """Open a folder. Files that are a stranger's, or cut short, are refused before any work."""
    cells = {place(cell): cell for cell in _published_record(folder).get("cells", [])}
    published = defaultdict(list)
    for row in _published_rows(folder)[1]:
        published[place(row)].append(row)
    path = folder / _STORE if create or has_store(folder) else None
    with open_store(path) as store:
        with store.alone():
            expected = cells if (folder / "trials.csv").exists() else {}
            for at in sorted({*published, *expected} - set(store.cells())):
                _adopt(store, cells.get(at), published[at], folder)
        yield Results(folder, store)


def has_store(folder: Path) -> bool:
    """Whether trials ran in this folder, which a clone of published results lacks."""
    return (folder / _STORE).exists()


def _adopt(store: Store, cell: dict[str, Any] | None, rows: list[Row], folder: Path) -> None:
    cell = cell or {k: v for k, v in rows[0].items() if k in (*CELL_COLUMNS, "seed")}
    trials = {
        row["trial"]: {k: row[k] for k in COLUMNS if k in row.keys() - ROW_COLUMNS} for row in rows
    }
    where = f"{cell['method']} on {cell['dataset']}, L={cell['n_clusters']}, spa={cell['spa']:g}"
    if len(trials) < len(rows):
        raise InputError(f"{folder / 'trials.csv'} holds a trial of {where} twice")
    if len(trials) < (count := cell.get("trials", 1)):
        raise InputError(
            f"{folder / 'trials.csv'} lacks rows: it has {len(trials)} of {count} for {where}; "
            "restore it, or delete record.json to take it as it is"
        )
    store.adopt({"key": f"published {place(cell)}"} | cell, trials)


def _identity(row: Row) -> tuple[str, str]:
    return place(row), row["trial"]


def _frame(rows: list[Row], columns: list[str]) -> pd.DataFrame:
    kinds = {name: "Int64" if name == "seed" else kind for name, kind in NUMBERS.items()}
    trials = pd.DataFrame(rows, columns=columns).astype(kinds)
    return trials.sort_values(ROW_COLUMNS, key=natsort_keygen(), ignore_index=True)


def _published_rows(folder: Path) -> tuple[list[str], list[Row]]:
    """The header and rows of trials.csv, even after a spreadsheet has saved it."""
    path = folder / "trials.csv"
    if not path.exists():
        return [], []
    remedy = (
        "move it away to have it written again" if has_store(folder) else "choose another folder"
    )
    try:
        table = pd.read_csv(
            path, sep=None, engine="python", dtype=str, na_filter=False, encoding="utf-8-sig"
        )
        if absent := [column for column in FORMAT_1_COLUMNS if column not in table]:
            raise ValueError(f"it has no column {absent[0]}")
        return list(table.columns), [
            _parsed(r) for r in table.to_dict("records") if any(r.values())
        ]
    except (ValueError, csv.Error) as error:
        raise InputError(f"{path} is not as ssctv wrote it ({error}); {remedy}") from error


def _parsed(texts: dict[str, Any]) -> Row:
    if any(map(pd.isna, texts.values())):
        raise ValueError("a row is cut short")
    # `csv_text` put an apostrophe before what looks like a formula.
    row: Row = {key: re.sub(r"^'(?=[-+=@])", "", text) for key, text in texts.items() if text}
    if not (row.keys() >= set(FORMAT_1_COLUMNS[:5]) and row.keys() & {"sce", "error"}):
        raise ValueError("a row is incomplete")
    for column in row.keys() & NUMBERS:
        row[column] = NUMBERS[column](float(row[column].replace(",", ".")))
    return current_cell(row)


def _published_record(folder: Path) -> dict[str, Any]:
    path = folder / "record.json"
    if not path.exists():
        return {}
    try:
        record = json.loads(path.read_bytes())
        check_format(str(path), int(record["format"]))
        return record | {"cells": [current_cell(cell) for cell in record["cells"]]}
    except InputError:
        raise
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} is not as ssctv wrote it; choose another folder") from error
