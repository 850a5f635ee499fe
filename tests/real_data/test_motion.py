import numpy as np
import pandas as pd
import pytest
from scipy.io import loadmat

from samples import read_labels, with_holes
from ssctv_cli import MotionClustering
from ssctv_cli.core.metrics import clustering_error
from ssctv_cli.core.repair.small_frames import filled_bytes
from ssctv_cli.core.shots.splitting import find_shots
from ssctv_cli.datasets.catalog import load_images
from ssctv_cli.datasets.damage import Damage
from ssctv_cli.datasets.sequences import load_sequences
from ssctv_cli.estimators.motion import TRACK_SETTINGS
from ssctv_cli.estimators.registry import make_builtin
from ssctv_cli.experiments.config import config_path, load_config
from ssctv_cli.inputs.frames import read_video_frames


def a_part(real_data, dataset, step):
    """The tracks and labels of every so many sequences, shuffled. The configs run them all."""
    for sequence in list(load_sequences(real_data, dataset).values())[::step]:
        order = np.random.default_rng(0).permutation(len(sequence.labels))
        yield sequence.tracks[order], sequence.labels[order], sequence.n_motions


@pytest.mark.parametrize(
    ("dataset", "step", "most", "right"), [("hopkins155", 20, 0.3, 0.85), ("kt3dmoseg", 5, 4, 0.6)]
)
def test_motions_and_their_number(real_data, dataset, step, most, right):
    errors, counted = [], []
    for tracks, truth, count in a_part(real_data, dataset, step):
        model = MotionClustering().fit(tracks)
        counted.append(model.n_clusters_ == count)
        model = model if counted[-1] else MotionClustering(count).fit(tracks)
        errors.append(clustering_error(truth, model.labels_))
    assert np.mean(errors) <= most and np.mean(counted) >= right
    assert np.median(errors) <= 1.2  # the mean of a few clips turns on one small car


@pytest.mark.parametrize("method", ["ssc", "lrsc"])
def test_the_baselines_on_hopkins(real_data, method):
    settings = load_config(config_path("hopkins155")).settings[method]
    assert settings == TRACK_SETTINGS[method]  # the figures are those of `ssctv motion`
    errors = [
        clustering_error(
            truth, make_builtin(method, count, 0, **settings).fit_predict(x.reshape(len(x), -1))
        )
        for x, truth, count in a_part(real_data, "hopkins155", 12)
    ]
    assert np.quantile(errors, 0.75) <= 1  # each fails outright on a few sequences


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
@pytest.mark.parametrize("seed", range(2))
def test_turning_objects(real_data, spa, seed):
    rng, poses = (
        np.random.default_rng(seed),
        load_images("coil20", real_data).images.reshape(20, 72, 32, 32),
    )
    objects, lengths = rng.permutation(20)[:6], rng.integers(8, 73, 6)
    frames = np.concatenate([poses[o, :n] for o, n in zip(objects, lengths, strict=True)])
    damaged = with_holes(frames, Damage(spa, seed).draw("turning", frames.shape))
    assert find_shots(filled_bytes(damaged[..., None]), None).starts == [0, *lengths.cumsum()[:-1]]
