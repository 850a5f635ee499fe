"""A results folder: the store that runs resume from, and the files published from it.

SQLite makes each finished trial durable at once, and lets several runs share a folder.
"""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
from natsort import natsort_keygen

from ssctv_cli.errors import InputError
from ssctv_cli.files.atomic import write_text
from ssctv_cli.files.spreadsheet import csv_text

if TYPE_CHECKING:
    from ssctv_cli.experiments.cells import Cell

FORMAT = 1
CELL_COLUMNS = ["dataset", "n_clusters", "spa", "method"]
COLUMNS = ["dataset", "n_clusters", "spa", "trial", "method"]
COLUMNS += ["sce", "psnr", "missing", "seconds", "seed", "error"]
_SCHEMA = f"""
    CREATE TABLE IF NOT EXISTS cells (place TEXT PRIMARY KEY, key TEXT, description TEXT);
    CREATE TABLE IF NOT EXISTS trials (
        key TEXT, trial TEXT, scores TEXT, failed INTEGER, PRIMARY KEY (key, trial));
    PRAGMA user_version = {FORMAT};
"""


class Store:
    """Trials are kept by their cell's key; `cells` says which key each place now shows."""

    def __init__(self, folder: Path, database: sqlite3.Connection) -> None:
        self.folder, self.database = folder, database

    def finished(self, cell: "Cell") -> set[str]:
        query = "SELECT trial FROM trials WHERE key = ? AND NOT failed"
        return {trial for (trial,) in self.database.execute(query, [cell.key])}

    def add(self, cell: "Cell", trial: str, scores: dict[str, Any]) -> None:
        with self.database:
            self.database.execute(
                "INSERT INTO trials VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE "
                "SET scores = excluded.scores, failed = excluded.failed WHERE failed",
                [cell.key, trial, json.dumps(scores), "error" in scores],
            )
        self.show(cell)

    def shows_another(self, cell: "Cell") -> bool:
        query = "SELECT 1 FROM cells WHERE place = ? AND key != ?"
        return any(self.database.execute(query, [json.dumps(cell.place), cell.key]))

    def show(self, cell: "Cell") -> None:
        """Make `cell` the variant that its place in the tables shows."""
        values = [json.dumps(cell.place), cell.key, json.dumps(cell.description, default=str)]
        with self.database:
            self.database.execute("REPLACE INTO cells VALUES (?, ?, ?)", values)

    def trials(self) -> pd.DataFrame:
        query = "SELECT description, trial, scores FROM cells JOIN trials USING (key)"
        rows = [
            json.loads(description) | {"trial": trial} | json.loads(scores)
            for description, trial, scores in self.database.execute(query)
        ]
        return pd.DataFrame(rows, columns=COLUMNS)

    @contextmanager
    def publishing(self, environment: dict[str, Any]) -> Iterator[pd.DataFrame]:
        """Write trials.csv and record.json; no other run writes to the folder until the end."""
        with self.database:
            self.database.execute("BEGIN IMMEDIATE")
            trials = _merged(_published_trials(self.folder), self.trials())
            write_text(self.folder / "trials.csv", csv_text(trials))
            stored = self.database.execute("SELECT description FROM cells")
            cells = _published_record(self.folder).get("cells", [])
            cells += [json.loads(description) for (description,) in stored]
            by_place = {str([cell[column] for column in CELL_COLUMNS]): cell for cell in cells}
            record = {
                "format": FORMAT,
                **environment,
                "cells": [by_place[p] for p in sorted(by_place)],
            }
            write_text(self.folder / "record.json", json.dumps(record, indent=1) + "\n")
            yield trials


@contextmanager
def open_store(folder: Path) -> Iterator[Store]:
    # Refuse a stranger's files now, and not after the run.
    _published_record(folder)
    _published_trials(folder)
    path = _store_path(folder)
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with closing(sqlite3.connect(path, timeout=120)) as database:
            (version,) = database.execute("PRAGMA user_version").fetchone()
            if version > FORMAT:
                raise InputError(f"{path} has format {version}, which needs a newer ssctv")
            if not version:
                database.executescript(_SCHEMA)
            yield Store(folder, database)
    except sqlite3.OperationalError as error:
        raise InputError(f"cannot write {path}: {error}; finished trials are kept") from error
    except sqlite3.DatabaseError as error:
        raise InputError(f"{path} is damaged ({error}); move it away to start afresh") from error


def read_trials(folder: Path) -> pd.DataFrame:
    """Every finished trial of a folder, even from a run that was killed before it published."""
    trials = _published_trials(folder)
    if _store_path(folder).exists():
        with open_store(folder) as store:
            trials = _merged(trials, store.trials())
    if trials.empty:
        raise InputError(f"{folder} holds no trials; make some with `ssctv run CONFIG`")
    return trials


def _store_path(folder: Path) -> Path:
    return folder / ".store" / "trials.sqlite"


def _merged(published: pd.DataFrame, stored: pd.DataFrame) -> pd.DataFrame:
    """Stored cells replace published ones whole, so that no mean mixes two settings."""
    replaced = published.set_index(CELL_COLUMNS).index.isin(stored.set_index(CELL_COLUMNS).index)
    rows = published[~replaced].to_dict("records") + stored.to_dict("records")
    trials = pd.DataFrame(rows, columns=COLUMNS).astype({"sce": float, "psnr": float})
    return trials.sort_values(COLUMNS[:5], key=natsort_keygen(), ignore_index=True)


def _published_trials(folder: Path) -> pd.DataFrame:
    path = folder / "trials.csv"
    if not path.exists():
        return pd.DataFrame(columns=COLUMNS)
    kinds = {"dataset": str, "trial": str, "n_clusters": int, "spa": float, "sce": float}
    try:
        return pd.read_csv(path, dtype=kinds).dropna(how="all")[COLUMNS]
    except (ValueError, KeyError) as error:
        raise InputError(f"{path} is not as ssctv wrote it; choose another folder") from error


def _published_record(folder: Path) -> dict[str, Any]:
    path = folder / "record.json"
    try:
        record = json.loads(path.read_bytes()) if path.exists() else {"format": FORMAT}
        version = int(record["format"])
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} is not as ssctv wrote it; choose another folder") from error
    if version > FORMAT:
        raise InputError(f"{path} has format {version}, which needs a newer ssctv")
    return record
