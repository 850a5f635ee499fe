"""The first rows of the committed studies of damage, motion and clips come from this code."""

import importlib
from itertools import islice
from pathlib import Path

import pandas as pd
import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    ("name", "part", "rows", "tolerances"),
    [
        ("damage", "other_sets", 2, {"psnr": 0.2, "found": 1, "false": 0.3}),
        ("motion", "transitions", 3, {"found": 0}),
        ("video", "quality", 1, {"psnr": 0.3, "expected": 1, "flicker": 0.3}),
    ],
)
def test_committed_rows(real_data, mirror, monkeypatch, name, part, rows, tolerances):
    monkeypatch.syspath_prepend(ROOT / "scripts")
    study = importlib.import_module(f"{name}_study")
    monkeypatch.setattr("parts.DATA", real_data)
    monkeypatch.setattr(study, "MIRROR", mirror, raising=False)
    committed = pd.read_csv(ROOT / f"results/{name}/{part}.csv")
    for index, row in enumerate(islice(getattr(study, part)(), rows)):
        for column, tolerance in tolerances.items():
            assert row[column] == pytest.approx(committed[column][index], abs=tolerance)
