"""Read back the files that publish a results folder: trials.csv and record.json."""

import csv
import json
import re
from pathlib import Path
from typing import Any

import pandas as pd

from ssctv_cli.errors import InputError
from ssctv_cli.experiments.formats import FORMAT_1_COLUMNS, NUMBERS, check_format, current_cell
from ssctv_cli.experiments.store import has_store

Row = dict[str, Any]  # a line of trials.csv, without its empty columns


def published_rows(folder: Path) -> tuple[list[str], list[Row]]:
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


def published_record(folder: Path) -> dict[str, Any]:
    """The content of record.json in the current format; empty if there is none."""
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
