"""A results folder: its store, and the files trials.csv and record.json that publish it.

The store is the one source of the tables. Published cells that it lacks, as in a fresh clone, are
taken into it first.
"""

import hashlib
import json
import logging
import os
import platform
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd
from natsort import natsort_keygen
from threadpoolctl import threadpool_info

from ssctv_cli.errors import InputError
from ssctv_cli.experiments.formats import (
    CELL_COLUMNS,
    COLUMNS,
    FORMAT,
    NUMBERS,
    ROW_COLUMNS,
    STORE,
    Description,
    Row,
    extra_columns,
    has_store,
    place,
    published_record,
    published_rows,
)
from ssctv_cli.experiments.store import Store, open_store
from ssctv_cli.files.atomic import atomic_file, write_text
from ssctv_cli.files.spreadsheet import csv_text
from ssctv_cli.notation import spelled

_LIBRARIES = ("ssctv", "numpy", "scipy", "scikit-learn", "numba", "pillow")
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Results:
    """An open results folder."""

    folder: Path
    store: Store

    def trials(self) -> pd.DataFrame:
        """Every shown trial, even from a run that was killed before it published."""
        return _frame(self._rows(), extra_columns(self.store.cells().values()))

    def record(self) -> dict[str, Any]:
        """The published record, with the cells that the store now shows and their trial counts."""
        counts = Counter(place(cell) for cell, _, _ in self.store.rows())
        cells = [cell | {"trials": counts[at]} for at, cell in self.store.cells().items()]
        cells = [cell for cell in cells if cell["trials"] or "planned" in cell]
        others = {k: v for k, v in published_record(self.folder).items() if k != "cells"}
        return others | {"format": FORMAT, "cells": cells}

    def save(self, record: dict[str, Any]) -> None:
        """Write trials.csv and record.json. The caller holds the folder's lock.

        Columns that the user added stay. If anything else would be lost, the old file is kept.
        """
        if not has_store(self.folder):  # they were only read
            return
        path, rows, extra = self.folder / "trials.csv", self._rows(), extra_columns(record["cells"])
        header, published = published_rows(self.folder)
        ours = {*COLUMNS, *extra, *extra_columns(published_record(self.folder)["cells"])}
        added = [column for column in header if column not in ours]
        by_identity = {_identity(row): row for row in rows}
        changed = 0
        for old in published:
            new = by_identity.get(_identity(old), {})
            new |= {column: old[column] for column in added if column in old}
            changed += any(new.get(column) != old[column] for column in old.keys() - {"error"})
        if changed:
            content = path.read_bytes()
            copy = self.folder / STORE.with_name(
                f"trials-{hashlib.sha256(content).hexdigest()[:8]}.csv"
            )
            with atomic_file(copy) as file:
                file.write(content)
            log.warning("Replaced %d row(s) of trials.csv; the old file is now %s", changed, copy)
        write_text(path, csv_text(_frame(rows, extra + added)))
        cells_last = dict(sorted(record.items(), key=lambda item: item[0] == "cells"))
        write_text(self.folder / "record.json", json.dumps(cells_last, indent=1) + "\n")

    def _rows(self) -> list[Row]:
        rows = []
        for cell, trial, columns in self.store.rows():
            chosen = cell.get("tuning", {}).get("chosen", {})
            row = cell | cell.get("union", {}) | {"trial": trial, "tuned": spelled(chosen) or None}
            row |= columns
            names = COLUMNS + extra_columns([cell])
            rows.append({name: row[name] for name in names if pd.notna(row.get(name))})
        return rows


@contextmanager
def open_results(folder: Path, create: bool = True) -> Iterator[Results]:
    """Open a folder. Files that are a stranger's, or cut short, are refused before any work."""
    cells = {place(cell): cell for cell in published_record(folder)["cells"]}
    published = defaultdict(list)
    for row in published_rows(folder)[1]:
        published[place(row)].append(row)
    path = folder / STORE if create or has_store(folder) else None
    with open_store(path) as store:
        with store.alone():
            expected = cells if (folder / "trials.csv").exists() else {}
            for at in sorted({*published, *expected} - set(store.cells())):
                _adopt(store, cells.get(at), published[at], folder)
        yield Results(folder, store)


def _adopt(store: Store, cell: Description | None, rows: list[Row], folder: Path) -> None:
    cell = cell or {k: v for k, v in rows[0].items() if k in (*CELL_COLUMNS, "seed")}
    names = {*COLUMNS, *extra_columns([cell])}.difference(ROW_COLUMNS)
    trials = {row["trial"]: {k: v for k, v in row.items() if k in names} for row in rows}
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


def _frame(rows: list[Row], extra: list[str]) -> pd.DataFrame:
    kinds = {name: "Int64" if name == "seed" else kind for name, kind in NUMBERS.items()}
    trials = pd.DataFrame(rows, columns=COLUMNS + extra).astype(kinds)
    return trials.sort_values(ROW_COLUMNS, key=natsort_keygen(), ignore_index=True)


def environment() -> dict[str, Any]:
    """The versions and hardware of this process."""
    cpuinfo = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else None
    kernels = {
        f"{pool['internal_api']} {pool.get('architecture', '')}".strip()
        for pool in threadpool_info()
        if pool["user_api"] == "blas"
    }
    return {
        "versions": {"python": platform.python_version()} | {n: version(n) for n in _LIBRARIES},
        "hardware": {
            "cpu": model[1] if model else platform.processor(),
            "cores": os.cpu_count(),
            "system": f"{platform.system()} {platform.machine()}",
            "blas": sorted(kernels),
        },
    }
