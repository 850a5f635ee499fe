"""The store that runs resume from.

SQLite makes each finished trial durable at once, and lets several runs share a folder. Trials are
kept under their cell's key, and the table `cells` says which key each place of a table now shows.
"""

import json
import logging
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from ssctv_cli.core.metrics import CLUSTERING_SCORES
from ssctv_cli.core.types import Array
from ssctv_cli.errors import InputError
from ssctv_cli.experiments.formats import FORMAT, Description, check_format, current_cell, place

_TABLES = [
    "CREATE TABLE cells (place TEXT PRIMARY KEY, key TEXT, description TEXT)",
    "CREATE TABLE trials (key TEXT, trial TEXT, scores TEXT, failed INTEGER, labels BLOB,"
    " PRIMARY KEY (key, trial))",
]
# For their numbers to be comparable, cells that agree on the right must agree on the left.
_SHARED = {
    "seed": ["dataset"],
    "per_class": ["dataset", "n_clusters"],
    "data": ["dataset"],
    "max_side": ["dataset", "damage"],
    "per_image": ["dataset", "damage"],
    "masks": ["dataset", "damage", "spa", "n_clusters"],
}
log = logging.getLogger(__name__)


class Store:
    """Every trial that a results folder has seen, with its scores and labels."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self.database = database

    def finished(self, key: str) -> dict[str, dict[str, Any]]:
        """The columns of each trial that need not run again."""
        query = "SELECT trial, scores FROM trials WHERE key = ? AND labels NOT NULL"
        return {trial: json.loads(scores) for trial, scores in self.database.execute(query, [key])}

    def add(self, key: str, trial: str, columns: dict[str, Any], labels: Array | None) -> None:
        """Keep a trial, unless another run has finished it meanwhile."""
        packed = None if labels is None else zlib.compress(labels.astype("<i4").tobytes())
        with self.database:
            self._insert(key, trial, columns, packed)

    def forget(self, keys: list[str]) -> None:
        """Drop all the trials of these cells."""
        with self.database:
            self.database.executemany("DELETE FROM trials WHERE key = ?", zip(keys))

    def cells(self) -> dict[str, Description]:
        """The cell that each place shows."""
        query = "SELECT place, description FROM cells ORDER BY place"
        return {at: json.loads(description) for at, description in self.database.execute(query)}

    def show(self, cells: list[Description]) -> None:
        """Give these cells their places, all at once, unless a table would then mix protocols.

        Cells of the same name or curve that ran an earlier version of the user's code leave.
        """
        codes = {_curve(cell): cell["code"] for cell in cells if "code" in cell}
        with self.alone():
            places = set(map(place, cells))
            stale = [
                [at]
                for at, cell in self.cells().items()
                if at not in places and "code" in cell
                if codes.get(_curve(cell), cell["code"]) != cell["code"]
            ]
            self.database.executemany("DELETE FROM cells WHERE place = ?", stale)
            _refuse_mixed(list((self.cells() | {place(cell): cell for cell in cells}).values()))
            for cell in cells:
                self._place(cell)
        if stale:
            log.warning("%d cell(s) of your method's earlier code have left the tables", len(stale))

    def keep_methods(self, names: set[str]) -> None:
        """Show no other method. Its trials stay stored."""
        with self.alone():
            for at, cell in self.cells().items():
                if cell["method"] not in names:
                    self.database.execute("DELETE FROM cells WHERE place = ?", [at])

    def adopt(self, cell: Description, trials: dict[str, dict[str, Any]]) -> None:
        """Take in published rows. They are shown, but lack labels, so a run computes them anew."""
        self._place(cell)
        for trial, columns in trials.items():
            self._insert(cell["key"], trial, columns, None)

    def rows(self) -> Iterator[tuple[Description, str, dict[str, Any]]]:
        """Each shown trial. A clustering score that is newer than it comes from its labels."""
        cells = self.cells()
        query = "SELECT place, trial, scores, labels FROM cells JOIN trials USING (key)"
        for at, trial, scores, packed in self.database.execute(query).fetchall():
            columns = json.loads(scores)
            for score in CLUSTERING_SCORES:
                if packed and score.name not in columns:
                    labels = np.frombuffer(zlib.decompress(packed), "<i4").reshape(2, -1)
                    columns[score.name] = score.recorded(*labels)
            yield cells[at], trial, columns

    @contextmanager
    def alone(self) -> Iterator[None]:
        """One transaction, during which no other run writes."""
        with self.database:
            self.database.execute("BEGIN IMMEDIATE")
            yield

    def upgrade(self, name: str) -> None:
        """Bring a new store, or one of format 1, to the current format."""
        with self.alone():
            (version,) = self.database.execute("PRAGMA user_version").fetchone()
            check_format(name, version)
            if version == 0:
                for table in _TABLES:
                    self.database.execute(table)
            elif version == 1:
                self.database.execute("ALTER TABLE trials ADD COLUMN labels BLOB")
                cells = self.database.execute("SELECT key, description FROM cells").fetchall()
                self.database.execute("DELETE FROM cells")
                for key, description in cells:
                    self._place(current_cell(json.loads(description) | {"key": key}))
            if version < FORMAT:
                self.database.execute(f"PRAGMA user_version = {FORMAT}")

    def _place(self, cell: Description) -> None:
        values = [place(cell), cell["key"], json.dumps(cell)]
        self.database.execute("REPLACE INTO cells VALUES (?, ?, ?)", values)

    def _insert(self, key: str, trial: str, columns: dict[str, Any], labels: bytes | None) -> None:
        self.database.execute(
            "INSERT INTO trials VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET "
            "(scores, failed, labels) = (excluded.scores, excluded.failed, excluded.labels) "
            "WHERE trials.labels IS NULL",
            [key, trial, json.dumps(columns), "error" in columns, labels],
        )


@contextmanager
def open_store(path: Path | None) -> Iterator[Store]:
    """The store in the file `path`, or one in memory."""
    if path:
        path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with closing(sqlite3.connect(path or ":memory:", timeout=120)) as database:
            store = Store(database)
            store.upgrade(str(path))
            yield store
    except sqlite3.OperationalError as error:
        raise InputError(f"cannot write {path}: {error}; finished trials are kept") from error
    except sqlite3.DatabaseError as error:
        raise InputError(f"{path} is damaged ({error}); move it away to start afresh") from error


def _curve(cell: Description) -> str:
    return cell.get("entry") or cell["method"]


def _refuse_mixed(cells: list[Description]) -> None:
    for key, scope in _SHARED.items():
        first: dict[tuple[Any, ...], Description] = {}
        for cell in (cell for cell in cells if key in cell):  # format 1 recorded only the seed
            other = first.setdefault(tuple(cell[column] for column in scope), cell)
            if other[key] != cell[key]:
                one, two = (f"{c[key]} ({c['method']}, spa={c['spa']:g})" for c in (other, cell))
                raise InputError(
                    f"the tables of {cell['dataset']} would mix {key} {one} with {two}; "
                    "use another --out, or run all of this data set's cells alike"
                )
