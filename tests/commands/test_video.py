import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from footage import pans
from samples import assert_refused, write_images
from ssctv_cli.datasets.damage import Damage
from ssctv_cli.files.video import write_video

FRAMES = pans([25, 6, 40])[..., 0]


@pytest.fixture(autouse=True)
def in_tmp(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_video_file_has_times(ssctv, tmp_path):
    write_video(tmp_path / "in.mp4", FRAMES, 10)
    assert ssctv("video", "in.mp4", "--out", "out").exit_code == 0
    assert (tmp_path / "out/segments.csv").read_text().splitlines() == [
        "start,end,cluster,start_seconds,end_seconds,transition",
        "0,25,0,0.000,2.500,start",
        "25,31,1,2.500,3.100,cut",
        "31,71,2,3.100,7.100,cut",
    ]
    ssctv("video", "in.mp4", "-k", 2, "--out", "out")
    assert list(pd.read_csv("out/segments.csv")["start"]) in ([0, 25], [0, 31])


def test_a_folder_with_holes(ssctv, tmp_path):
    write_images(tmp_path / "frames", FRAMES, Damage(0.2).draw("pans", FRAMES.shape))
    assert ssctv("video", "frames", "--out", "out").exit_code == 0
    assert list(pd.read_csv("out/segments.csv")["start"]) == [0, 25, 31]


def test_a_wild_value_hides_no_cut(ssctv):
    frames = FRAMES / 255
    frames[3, 4, 4] = -9999
    np.save("frames.npy", frames)
    assert ssctv("video", "frames.npy", "--out", "out").exit_code == 0
    assert list(pd.read_csv("out/segments.csv")["start"]) == [0, 25, 31]


def test_frames_that_show_nothing_are_refused(ssctv):
    np.save("frames.npy", FRAMES * np.nan)
    assert_refused(ssctv("video", "frames.npy", "--out", "out"), "every value is missing")


def test_no_slow_library_is_loaded(tmp_path):
    write_video(tmp_path / "in.mp4", FRAMES, 10)
    command = [sys.executable, "-X", "importtime", "-m", "ssctv_cli", "video", "in.mp4", "--out=o"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr.split()
    assert "av" in imports and not {"numba", "sklearn", "matplotlib", "pandas"} & set(imports)


def test_bad_video(ssctv, tmp_path):
    (tmp_path / "in.mp4").write_text("not a video")
    assert_refused(ssctv("video", "in.mp4", "--out", "out"), "not a video")
    assert_refused(
        ssctv("video", write_images(tmp_path / "f", FRAMES[:3]), "-k", 4, "--out", "out"), "3 frame"
    )
    assert not (tmp_path / "out").exists()
