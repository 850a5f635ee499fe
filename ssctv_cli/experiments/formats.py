"""The stored form of results: the columns, and how trials.csv and record.json are read back.

Format 2 has only gained optional keys and columns, so every folder of that format reads as it is.
"""

import csv
import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from ssctv_cli.core.metrics import SCORES
from ssctv_cli.errors import InputError

Row = dict[str, Any]  # a line of trials.csv, without its empty columns
Description = dict[str, Any]  # a cell, as in record.json
FORMAT = 2
STORE = Path(".store/trials.sqlite")  # in a results folder
ANSWERS = "answers"  # what a cell `runs` if its method ran elsewhere, and was only scored
TRACK_DAMAGE = "gaps"
CELL_COLUMNS = ["dataset", "n_clusters", "damage", "spa", "method"]
ROW_COLUMNS = ["dataset", "n_clusters", "damage", "spa", "trial", "method"]
FORMAT_1_COLUMNS = ["dataset", "n_clusters", "spa", "trial", "method"]
FORMAT_1_COLUMNS += ["sce", "psnr", "missing", "seconds", "seed", "error"]
_LATER_COLUMNS = ["damage", "nmi", "ari", "ssim", "fill", "tuned", "entry", "swept", "value"]
COLUMNS = list(dict.fromkeys([*FORMAT_1_COLUMNS, *_LATER_COLUMNS, *SCORES, "view"]))
NUMBERS = {"n_clusters": int, "seed": int} | dict.fromkeys(
    ["spa", "missing", "seconds", *SCORES], float
)


def extra_columns(cells: Iterable[Description]) -> list[str]:
    """The numeric columns that only some runs have: a union's parameters, and the user's scores."""
    names = (name for cell in cells for key in ("union", "scores") for name in cell.get(key, ()))
    return [name for name in dict.fromkeys(names) if name not in COLUMNS]


def place(cell: dict[str, Any]) -> str:
    """Where a cell, or one of its rows, stands in the tables."""
    return json.dumps([cell[column] for column in CELL_COLUMNS])


def current_cell(cell: dict[str, Any]) -> dict[str, Any]:
    """A cell or a row of any format. Format 1 knew one damage for images and one for tracks."""
    is_tracks = str(cell["dataset"]).startswith("hopkins155")
    return cell | {"damage": cell.get("damage") or (TRACK_DAMAGE if is_tracks else "blocks")}


def check_format(name: str, version: int) -> None:
    """Refuse the file `name` if a later ssctv wrote it."""
    if version > FORMAT:
        raise InputError(f"{name} has format {version}, which needs a newer ssctv")


def has_store(folder: Path) -> bool:
    """Whether trials ran in this folder, which a clone of published results lacks."""
    return (folder / STORE).exists()


def published_rows(folder: Path) -> tuple[list[str], list[Row]]:
    """The header and rows of trials.csv, even after a spreadsheet has saved it."""
    path = folder / "trials.csv"
    if not path.exists():
        return [], []
    remedy = (
        "move it away to have it written again" if has_store(folder) else "choose another folder"
    )
    numbers = NUMBERS | dict.fromkeys(extra_columns(published_record(folder)["cells"]), float)
    try:
        table = pd.read_csv(
            path, sep=None, engine="python", dtype=str, na_filter=False, encoding="utf-8-sig"
        )
        if absent := [column for column in FORMAT_1_COLUMNS if column not in table]:
            raise ValueError(f"it has no column {absent[0]}")
        lines = (line for line in table.to_dict("records") if any(line.values()))
        return list(table.columns), [_parsed(line, numbers) for line in lines]
    except (ValueError, csv.Error) as error:
        raise InputError(f"{path} is not as ssctv wrote it ({error}); {remedy}") from error


def _parsed(texts: dict[str, Any], numbers: dict[str, Any]) -> Row:
    if any(map(pd.isna, texts.values())):
        raise ValueError("a row is cut short")
    # `csv_text` put an apostrophe before what looks like a formula.
    row: Row = {key: re.sub(r"^'(?=[-+=@])", "", text) for key, text in texts.items() if text}
    if not (row.keys() >= set(FORMAT_1_COLUMNS[:5]) and row.keys() & {"sce", "error"}):
        raise ValueError("a row is incomplete")
    for column in row.keys() & numbers:
        row[column] = numbers[column](float(row[column].replace(",", ".")))
    return current_cell(row)


def published_record(folder: Path) -> dict[str, Any]:
    """The content of record.json in the current format; no cells if there is none."""
    path = folder / "record.json"
    if not path.exists():
        return {"cells": []}
    try:
        record = json.loads(path.read_bytes())
        check_format(str(path), int(record["format"]))
        return record | {"cells": [current_cell(cell) for cell in record["cells"]]}
    except InputError:
        raise
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} is not as ssctv wrote it; choose another folder") from error
