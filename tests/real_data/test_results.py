from pathlib import Path

import numpy as np
import pandas as pd
import pytest

RESULTS = Path(__file__).parents[2] / "results"


@pytest.mark.parametrize("config", ["yale_L3", "usps_L3", "coil_L3"])
def test_committed_rows_come_from_this_code(ssctv, real_data, tmp_path, config):
    flags = ["--trials", 2, "--spa", 0.2, "--jobs", 1, "--out", tmp_path, "--data-dir", real_data]
    ssctv("run", config, *flags)
    keys = ["dataset", "n_clusters", "spa", "trial", "method", "missing"]
    both = pd.read_csv(tmp_path / "trials.csv").merge(
        pd.read_csv(RESULTS / "table1/trials.csv"), on=keys
    )
    assert len(both) == 8
    np.testing.assert_allclose(both["psnr_x"], both["psnr_y"], atol=0.05)
    # Another BLAS rounds differently, which can move an image or two in one trial.
    moved = (both["sce_x"] - both["sce_y"]).abs()
    assert (moved > 0.01).sum() <= 1 and moved.max() < 1.1


def test_figures(ssctv, real_data, tmp_path):
    ssctv("figures", tmp_path, "--trials", 1, "--jobs", 1, "--data-dir", real_data)
    assert len(list(tmp_path.glob("figure?*.png"))) == 5
    sweep = pd.read_csv(tmp_path / "figure5.csv").query("T == 5")
    table = pd.read_csv(RESULTS / "table1/trials.csv")
    table = table.query("dataset == 'yaleb' and spa == 0.1 and trial == 0 and method == 'ssc-tv'")
    assert np.median(np.abs(sweep["sce"].to_numpy() - table["sce"].to_numpy())) < 1
