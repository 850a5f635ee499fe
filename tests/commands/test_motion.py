import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

from samples import assert_refused, read_labels, rigid_tracks
from ssctv_cli import MotionClustering
from ssctv_cli.core.metrics import clustering_error

TRACKS, TRUTH = rigid_tracks()
SEEN = np.arange(12) < np.random.default_rng(0).integers(8, 16, (70, 1))


@pytest.fixture(autouse=True)
def in_tmp(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def long_table():
    point, frame = np.nonzero(SEEN)
    x, y = TRACKS[SEEN].T
    return pd.DataFrame({"point": point, "frame": frame + 1, "x": x, "y": y})


@pytest.mark.parametrize("method", ["motion", "ssc", "lrsc"])
def test_a_hopkins_file_whose_s_is_wrong(ssctv, tmp_path, method):
    x = np.concatenate([TRACKS.transpose(2, 0, 1), np.ones((1, 70, 12))])
    savemat("in.mat", {"x": x, "s": np.arange(70)[:, None] % 2})
    assert ssctv("motion", "in.mat", "-k", 2, "--out", "out", "--method", method).exit_code == 0
    assert clustering_error(TRUTH, read_labels(tmp_path / "out")) == 0
    assert (tmp_path / "out/tracks.png").exists()


@pytest.mark.parametrize("name", ["in.mat", "in.npy", "in.csv", "excel.csv", "bare.txt"])
def test_every_form_with_gaps_and_no_k(ssctv, tmp_path, name):
    savemat("in.mat", {"x": np.where(SEEN, TRACKS.transpose(2, 0, 1), 1e6), "m": SEEN})
    np.save("in.npy", np.where(SEEN[..., None], TRACKS, np.nan))
    long_table().to_csv("in.csv", index=False)
    long_table().rename(columns=str.upper).iloc[:, ::-1].to_csv(
        "excel.csv", sep=";", decimal=",", encoding="utf-8-sig", index=False
    )
    long_table().to_csv("bare.txt", sep=" ", header=False, index=False)
    assert (
        f"70 points in 12 frames; {1 - SEEN.mean():.1%}"
        in ssctv("motion", name, "--out", "out").stdout
    )
    np.testing.assert_array_equal(read_labels(tmp_path / "out"), TRUTH)


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (long_table().drop(columns="y"), "has no y"),
        (long_table().iloc[[0, 1, 1]], "line 4: this point"),
    ],
)
def test_bad_tracks(ssctv, table, cause):
    table.to_csv("in.csv", index=False)
    assert_refused(ssctv("motion", "in.csv", "--out", "out"), cause)


def test_gaps_are_filled_despite_gross_errors():
    rng = np.random.default_rng(0)
    tracks, truth = rigid_tracks((90, 70), frames=20)
    gaps = rng.random((160, 20)) < 0.1
    damaged = tracks + (rng.random((160, 20, 1)) < 0.03) * rng.normal(0, 40, tracks.shape)
    damaged[gaps] = np.nan
    model = MotionClustering(2).fit(damaged)
    assert clustering_error(truth, model.labels_) == 0
    assert np.median(np.abs(model.restored_ - tracks)[gaps]) < 0.5
