import json

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

from footage import owners_of, sprites
from samples import assert_refused, read_labels, rigid_tracks, write_images
from ssctv_cli.core.metrics import clustering_error
from ssctv_cli.files.video import open_video, write_video
from ssctv_cli.inputs.tracks import read_tracks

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
def test_a_hopkins_file_whose_s_is_wrong_and_no_k(ssctv, tmp_path, method):
    x = np.concatenate([TRACKS.transpose(2, 0, 1), np.ones((1, 70, 12))])
    savemat("in.mat", {"x": x, "s": np.arange(70)[:, None] % 2})
    assert ssctv("motion", "in.mat", "--out", "out", "--method", method).exit_code == 0
    assert clustering_error(TRUTH, read_labels(tmp_path / "out")) == 0
    assert (tmp_path / "out/tracks.png").exists()


def test_a_struct_with_gaps_and_outliers(ssctv, tmp_path):
    truth = np.where(np.arange(70) % 9, TRUTH + 1, 0)
    x = np.where(SEEN, TRACKS.transpose(2, 0, 1), 0)
    savemat("in.mat", {"Data": {"ySparse": x, "visibleSparse": SEEN, "GtLabel": truth}})
    printed = ssctv("motion", "in.mat", "--out", "out", "--truth", "input").stdout
    assert f"70 points in 12 frames; {1 - SEEN.mean():.1%}" in printed
    assert "SCE 0.00" in printed and "8 track(s) with the true label 0" in printed


def test_labels_that_count_from_0_are_all_scored(ssctv, tmp_path):
    np.save("in.npy", TRACKS)
    np.savetxt("truth.txt", np.r_[[1] * 7, TRUTH[7:]], "%d")
    assert "SCE 10.00" in ssctv("motion", "in.npy", "--out", "out", "--truth", "truth.txt").stdout


@pytest.mark.parametrize("form", ["video", "folder"])
def test_from_frames_to_moving_objects(ssctv, tmp_path, form):
    frames, owners = sprites([(2, 0.5), (-2.5, -1)], camera=(0.7, 0.2), length=16)
    if form == "video":
        write_video(source := tmp_path / "in.mp4", frames, 10)
    else:
        write_images(source := tmp_path / "frames", frames)
    assert ssctv("motion", source, "--out", "out").exit_code == 0
    tracks, labels = read_tracks(tmp_path / "out/tracks.csv").points, read_labels(tmp_path / "out")
    truth = owners_of(tracks, owners)
    assert labels.max() == 2 and clustering_error(truth, labels) < 1
    summary = json.loads((tmp_path / "out/summary.json").read_text())
    assert summary["background"] == np.median(labels[truth == 0])
    steps = np.diff(tracks[truth == 0], axis=1)
    np.testing.assert_allclose(np.nanmedian(steps, axis=(0, 1)), (0.7, 0.2), atol=0.05)
    assert len(list(open_video(tmp_path / "out/motions.mp4").frames())) == 16


@pytest.mark.parametrize(("length", "cause"), [(1001, "over 1,000 frames"), (9, "no corners")])
def test_videos_that_cannot_be_followed(ssctv, tmp_path, length, cause):
    write_video(tmp_path / "in.mp4", np.zeros((length, 16, 16), np.uint8), 25)
    assert_refused(ssctv("motion", "in.mp4", "--out", "out"), cause)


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


@pytest.mark.parametrize(
    ("shape", "words"), [((8001, 5), "8,001 tracks"), ((20, 2001), "2,001 frames")]
)
def test_limits_are_stated_in_tracks_and_frames(ssctv, tmp_path, shape, words):
    np.save(tmp_path / "t.npy", np.random.default_rng(0).random((*shape, 2)))
    assert words in ssctv("motion", tmp_path / "t.npy", "--out", tmp_path / "out").output
