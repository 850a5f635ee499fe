"""The targets on the real data. These are skipped without SSCTV_MIRROR."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.io import loadmat

from samples import read_labels, with_holes, write_images
from ssctv_cli import AutoSSC
from ssctv_cli.core.metrics import clustering_error
from ssctv_cli.core.shots import find_shots
from ssctv_cli.datasets.catalog import load_images
from ssctv_cli.datasets.masks import Damage

RESULTS = Path(__file__).parents[1] / "results"


def test_the_prepared_sets(real_data, mirror):
    yale, usps, coil = (load_images(name, real_data) for name in ("yaleb", "usps", "coil20"))
    assert [data.images.shape for data in (yale, usps, coil)] == [
        (2432, 48, 42),
        (7291, 16, 16),
        (1440, 32, 32),
    ]
    assert (usps.images.min(), usps.images.max()) == (0, 1)
    theirs = loadmat(mirror / "ExtendedYaleB.mat")["EYALEB_DATA"][:, 0].reshape(42, 48).T
    assert np.abs(yale.images[:64] - theirs.astype(float)).mean(axis=(1, 2)).min() < 0.5


@pytest.mark.parametrize("config", ["yale_L3", "usps_L3", "coil_L3"])
def test_committed_rows_come_from_this_code(ssctv, real_data, tmp_path, config):
    ssctv(
        "run",
        config,
        "--trials",
        2,
        "--spa",
        0.2,
        "--jobs",
        1,
        "--out",
        tmp_path,
        "--data-dir",
        real_data,
    )
    keys = ["dataset", "n_clusters", "spa", "trial", "method", "missing"]
    both = pd.read_csv(tmp_path / "trials.csv").merge(
        pd.read_csv(RESULTS / "table1/trials.csv"), on=keys
    )
    assert len(both) == 8
    np.testing.assert_allclose(both["psnr_x"], both["psnr_y"], atol=0.05)
    assert (both["sce_x"] - both["sce_y"]).abs().median() < 0.01  # another BLAS may move a few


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


@pytest.mark.parametrize("spa", [0, 0.2])
@pytest.mark.parametrize("seed", range(5))
def test_turning_objects(real_data, spa, seed):
    rng, poses = (
        np.random.default_rng(seed),
        load_images("coil20", real_data).images.reshape(20, 72, 32, 32),
    )
    objects, lengths = rng.permutation(20)[:6], rng.integers(8, 73, 6)
    frames = np.concatenate([poses[o, :n] for o, n in zip(objects, lengths, strict=True)])
    damaged = with_holes(frames, Damage(spa, seed).draw("turning", frames.shape))
    assert find_shots(damaged[..., None], None).starts == [0, *lengths.cumsum()[:-1]]


def test_transparent_faces_give_the_classs_clusters(ssctv, real_data, tmp_path):
    data = load_images("yaleb", real_data)
    images, missing = data.images[640:1152], Damage(0.3).draw("faces", (512, 48, 42))
    ssctv(
        "cluster",
        write_images(tmp_path / "in", images, missing),
        "-k",
        8,
        "--out",
        tmp_path / "out",
    )
    labels = AutoSSC(8).fit_predict(with_holes(images, missing))
    np.testing.assert_array_equal(read_labels(tmp_path / "out"), labels)
    assert clustering_error(data.labels[640:1152], labels) < 2


def test_the_mat_file_that_researchers_pass_around(ssctv, mirror, tmp_path):
    source = mirror / "ExtendedYaleB.mat"
    output = ssctv(
        "cluster", source, "-k", 38, "--shape", "48x42", "--truth", source, "--out", tmp_path
    ).stdout
    assert "2414 samples in columns" in output and "column-major" in output and "SCE 0." in output


def test_figures(ssctv, real_data, tmp_path):
    ssctv("figures", tmp_path, "--trials", 1, "--jobs", 1, "--data-dir", real_data)
    assert len(list(tmp_path.glob("figure?*.png"))) == 5
    sweep = pd.read_csv(tmp_path / "figure5.csv").query("T == 5")
    table = pd.read_csv(RESULTS / "table1/trials.csv")
    table = table.query("dataset == 'yaleb' and spa == 0.1 and trial == 0 and method == 'ssc-tv'")
    assert np.median(np.abs(sweep["sce"].to_numpy() - table["sce"].to_numpy())) < 1
