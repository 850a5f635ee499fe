"""A few rows of each committed run come from this code."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

RESULTS = Path(__file__).parents[2] / "results"
KEYS = ["dataset", "n_clusters", "damage", "spa", "trial", "method", "missing"]


def check_rows(out, folder, count, *arguments):
    """Run as the Makefile does, on the processor's own OpenBLAS kernel."""
    native = {key: value for key, value in os.environ.items() if not key.startswith("OPENBLAS_")}
    command = [sys.executable, "-m", "ssctv_cli", "run", *arguments, "--jobs=1", "--out", out]
    subprocess.run(command, env=native, check=True)
    fresh, committed = (pd.read_csv(each / "trials.csv") for each in (out, RESULTS / folder))
    both = fresh.merge(committed, on=KEYS)
    assert len(both) == len(fresh) == count
    np.testing.assert_allclose(both["psnr_x"], both["psnr_y"], atol=0.05)
    np.testing.assert_allclose(both["completion_error_x"], both["completion_error_y"], atol=0.005)
    # Another BLAS rounds differently, which can move an image or two in one trial.
    moved = (both["sce_x"] - both["sce_y"]).abs()
    assert (moved > 0.01).sum() <= 1 and moved.max() < 1.1


@pytest.mark.parametrize(
    ("folder", "count", "arguments"),
    [
        ("table1", 8, "yale_L3 --trials 2 --spa 0.3"),
        ("table1", 8, "usps_L3 --trials 2 --spa 0.2"),
        ("table1", 8, "coil_L3 --trials 2 --spa 0.2"),
        ("whole_sets", 1, "whole_sets --dataset umist --trials 1"),
        (
            "leaderboard",
            2,
            "leaderboard_summary --dataset orl --trials 1 --method ssc-auto --method tsc",
        ),
        ("leaderboard", 4, "leaderboard_small --dataset orl --trials 1 --method lsr"),
        ("held_out", 2, "leaderboard_summary --dataset yalea --trials 2 --method ssc-auto"),
        ("hopkins155", 6, "hopkins155 --trials 1"),
    ],
)
def test_committed_rows(real_data, tmp_path, folder, count, arguments):
    check_rows(tmp_path, folder, count, *arguments.split(), "--data-dir", real_data)


def test_committed_rows_of_the_unions(tmp_path):
    methods = ["--method=ssc-auto", "--method=pzf-ssc", "--method=k-grouse"]
    check_rows(tmp_path, "unions", 12, "union_noise", "--trials=1", "--spa=0.5", *methods)


def test_figures(ssctv, real_data, tmp_path):
    ssctv("figures", tmp_path, "--trials", 1, "--jobs", 1, "--data-dir", real_data)
    assert len(list(tmp_path.glob("figure?*.png"))) == 5
    sweep = pd.read_csv(tmp_path / "figure5.csv").query("T == 5")
    table = pd.read_csv(RESULTS / "table1/trials.csv")
    table = table.query("dataset == 'yaleb' and spa == 0.1 and trial == 0 and method == 'ssc-tv'")
    assert np.median(np.abs(sweep["sce"].to_numpy() - table["sce"].to_numpy())) < 1
