"""The stored form of results, and what differs in format 1."""

import json
from typing import Any

from ssctv_cli.core.metrics import SCORES
from ssctv_cli.errors import InputError

FORMAT = 2
ANSWERS = "answers"  # what a cell `runs` if its method ran elsewhere, and was only scored
TRACK_DAMAGE = "gaps"
CELL_COLUMNS = ["dataset", "n_clusters", "damage", "spa", "method"]
ROW_COLUMNS = ["dataset", "n_clusters", "damage", "spa", "trial", "method"]
FORMAT_1_COLUMNS = ["dataset", "n_clusters", "spa", "trial", "method"]
FORMAT_1_COLUMNS += ["sce", "psnr", "missing", "seconds", "seed", "error"]
COLUMNS = list(
    dict.fromkeys(
        [*FORMAT_1_COLUMNS, "damage", *SCORES, "fill", "tuned", "entry", "swept", "value"]
    )
)
NUMBERS = {"n_clusters": int, "seed": int} | dict.fromkeys(
    ["spa", "missing", "seconds", *SCORES], float
)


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
