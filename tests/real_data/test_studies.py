"""The first rows of each committed study come from this code."""

import importlib
from itertools import islice
from pathlib import Path

import pandas as pd
import pytest

ROOT = Path(__file__).parents[2]


# The tolerances allow for another BLAS, whose rounding can move an image or two.
@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    ("name", "part", "rows", "tolerances"),
    [
        ("auto", "unions", 1, {"sce": 0, "completion error": 0.001, "count exact %": 0}),
        ("auto", "tables", 2, {"sce": 0.7, "rmse": 0.02}),
        ("auto", "count", 1, {"found": 1}),
        ("auto", "unequal", 1, {"sce": 0.1}),
        ("auto", "crops", 1, {"sce": 0.2, "psnr": 0.05}),
        ("auto", "confidence", 1, {"auroc": 0.03, "sce, the rest": 1}),
        ("repair", "cases", 1, {"psnr": 0.2, "expected": 0.5}),
        ("repair", "jpegs", 1, {"psnr": 0.2}),
        ("repair", "tables", 1, {"SubspaceImputer": 0.02}),
        ("clouds", "published", 1, {"ssctv": 1.5}),
        ("clouds", "empty", 1, {"ssctv": 2}),
        ("clouds", "bright", 1, {"bright": 0.01}),
        ("damage", "other_sets", 2, {"psnr": 0.2, "found": 1, "false": 0.3}),
        ("motion", "transitions", 3, {"found": 0}),
        ("video", "quality", 1, {"psnr": 0.3, "expected": 1, "flicker": 0.3}),
    ],
)
def test_committed_rows(real_data, mirror, monkeypatch, name, part, rows, tolerances):
    monkeypatch.syspath_prepend(ROOT / "scripts")
    study = importlib.import_module(f"{name}_study")
    monkeypatch.setattr("parts.DATA", real_data)
    monkeypatch.setattr(study, "DATA", real_data, raising=False)
    monkeypatch.setattr(study, "MIRROR", mirror, raising=False)
    committed = pd.read_csv(ROOT / f"results/{name}/{part}.csv")
    found = list(islice(getattr(study, part)(), rows))
    assert len(found) == rows
    for index, row in enumerate(found):
        for column, tolerance in tolerances.items():
            assert row[column] == pytest.approx(committed[column][index], abs=tolerance)
