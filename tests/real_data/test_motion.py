import numpy as np
import pandas as pd
import pytest
from scipy.io import loadmat

from samples import read_labels, with_holes
from ssctv_cli.core.metrics import clustering_error
from ssctv_cli.core.shots.splitting import find_shots
from ssctv_cli.datasets.catalog import load_images
from ssctv_cli.datasets.damage import Damage
from ssctv_cli.inputs.frames import filled_bytes, read_video_frames


def test_hopkins_targets(ssctv, real_data, tmp_path):
    result = ssctv("run", "hopkins155", "--jobs", 1, "--out", tmp_path, "--data-dir", real_data)
    for count in ["Checkerboard (78)", "Traffic (31)", "Articulated (11)", "All (35)", "All (155)"]:
        assert count in result.stdout
    means = pd.read_csv(tmp_path / "trials.csv").groupby("method")["sce"].mean()
    assert means["ssc"] <= 2.2 and means["lrsc"] <= 3.3 and means["motion"] <= 0.79


def test_real_gaps(ssctv, mirror, tmp_path):
    ssctv("motion", mirror / "oc1R2RC.mat", "--out", tmp_path)
    assert (
        clustering_error(loadmat(mirror / "oc1R2RC.mat")["s"].ravel(), read_labels(tmp_path)) <= 1
    )


def test_bikes(ssctv, mirror, tmp_path):
    ssctv("video", mirror / "bikes.mp4", "--out", tmp_path)
    np.testing.assert_allclose(
        pd.read_csv(tmp_path / "segments.csv")["start"], [0, 30, 76, 137, 187, 242], atol=1
    )


@pytest.mark.parametrize("hold", [2, 3, 8])
def test_bikes_with_held_frames(mirror, hold):
    shots = find_shots(read_video_frames(mirror / "bikes.mp4").pixels.repeat(hold, axis=0), None)
    assert shots.starts == [hold * start for start in (0, 30, 76, 137, 187, 242)]
    assert shots.scenes == list(range(6))


@pytest.mark.parametrize("spa", [0, 0.2])
@pytest.mark.parametrize("seed", range(3))
def test_turning_objects(real_data, spa, seed):
    rng, poses = (
        np.random.default_rng(seed),
        load_images("coil20", real_data).images.reshape(20, 72, 32, 32),
    )
    objects, lengths = rng.permutation(20)[:6], rng.integers(8, 73, 6)
    frames = np.concatenate([poses[o, :n] for o, n in zip(objects, lengths, strict=True)])
    damaged = with_holes(frames, Damage(spa, seed).draw("turning", frames.shape))
    assert find_shots(filled_bytes(damaged[..., None]), None).starts == [0, *lengths.cumsum()[:-1]]
