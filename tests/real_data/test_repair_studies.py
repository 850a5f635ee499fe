"""The first rows of the committed studies of repair come from this code."""

import importlib
from pathlib import Path

import pandas as pd
import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(
    ("name", "part", "tolerances"),
    [
        ("repair", "cases", {"psnr": 0.2, "expected": 0.5}),
        ("repair", "jpegs", {"psnr": 0.2}),
        ("repair", "tables", {"SubspaceImputer": 0.02}),
        ("clouds", "published", {"ssctv": 1.5}),
        ("clouds", "empty", {"ssctv": 2}),
        ("clouds", "bright", {"bright": 0.01}),
    ],
)
def test_committed_rows(mirror, monkeypatch, name, part, tolerances):
    monkeypatch.syspath_prepend(ROOT / "scripts")
    study = importlib.import_module(f"{name}_study")
    monkeypatch.setattr(study, "MIRROR", mirror)
    row, committed = next(getattr(study, part)()), pd.read_csv(ROOT / f"results/{name}/{part}.csv")
    for column, tolerance in tolerances.items():
        assert row[column] == pytest.approx(committed[column][0], abs=tolerance)
