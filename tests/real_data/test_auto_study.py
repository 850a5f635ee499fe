"""The first rows of SSC-Auto's committed study come from this code."""

import importlib
from itertools import islice
from pathlib import Path

import pandas as pd
import pytest

ROOT = Path(__file__).parents[2]


# The tolerances allow for another BLAS, whose rounding can move an image or two.
@pytest.mark.filterwarnings("ignore::ssctv_cli.estimators.checks.DataWarning")
@pytest.mark.parametrize(
    ("part", "rows", "tolerances"),
    [
        ("unions", 1, {"sce": 0, "completion error": 0.001, "count exact %": 0}),
        ("tables", 2, {"sce": 0.7, "rmse": 0.02}),
        ("count", 1, {"found": 1}),
        ("unequal", 1, {"sce": 0.1}),
        ("crops", 1, {"sce": 0.2, "psnr": 0.05}),
        ("confidence", 1, {"auroc": 0.03, "sce, the rest": 1}),
    ],
)
def test_committed_rows(real_data, monkeypatch, part, rows, tolerances):
    monkeypatch.syspath_prepend(ROOT / "scripts")
    study = importlib.import_module("auto_study")
    monkeypatch.setattr("parts.DATA", real_data)
    monkeypatch.setattr(study, "DATA", real_data)
    committed = pd.read_csv(ROOT / f"results/auto/{part}.csv")
    for index, row in enumerate(islice(getattr(study, part)(), rows)):
        for column, tolerance in tolerances.items():
            assert row[column] == pytest.approx(committed[column][index], abs=tolerance)
