"""`export` and `score`."""

import shutil
import subprocess

import numpy as np
import pytest
from scipy.io import loadmat, savemat

from samples import assert_refused

BY_BRIGHTNESS = """
def method(X, n_clusters):
    return np.nansum(X, axis=1).argsort().argsort() * n_clusters // len(X), np.nan_to_num(X)
"""
IN_OCTAVE = """
for file = dir('trials/*.mat')'
  load(fullfile('trials', file.name));
  restored = X; restored(isnan(X)) = 0;
  [~, order] = sort(sum(restored, 2)); [~, rank] = sort(order);
  labels = 1 + floor((rank - 1) * n_clusters / rows(X));
  save('-v7', fullfile('answers', file.name), 'labels', 'restored');
end
"""


@pytest.fixture
def exported(ssctv, experiment, tmp_path):
    (tmp_path / "answers").mkdir()
    assert ssctv("export", experiment(), "--out", tmp_path / "trials").exit_code == 0
    return sorted(tmp_path.glob("trials/*.mat"))


@pytest.fixture
def score(ssctv, tmp_path, out, no_reports):
    def score(*flags, name="Theirs", answers="answers"):
        config = tmp_path / "config.yaml"
        return ssctv("score", config, tmp_path / answers, "--name", name, "--out", out, *flags)

    return score


def answer(path):
    return np.nansum(loadmat(path)["X"], axis=1).argsort().argsort() // 15


def test_an_export_holds_no_truth(exported):
    content = {key: value for key, value in loadmat(exported[0]).items() if key[0] != "_"}
    assert len(exported) == 3 and set(content) == {"X", "image_shape", "n_clusters"}
    assert content["X"].shape == (45, 256) and np.isnan(content["X"]).any()
    assert content["image_shape"].tolist() == [[16, 16]] and content["n_clusters"] == 3


@pytest.mark.parametrize("language", ["python", "octave"])
def test_answers_score_as_the_same_method_does_in_a_run(
    exported, score, run, experiment, mine, trials, tmp_path, language
):
    columns, folder = ["sce", "nmi", "ari", "missing"], "answers"
    if language == "octave":
        if not shutil.which("octave"):
            pytest.skip("needs Octave")
        subprocess.run(["octave", "--norc", "--eval", IN_OCTAVE], cwd=tmp_path, check=True)
        columns += ["psnr", "ssim"]
    else:  # as a column, as a row and as words, beside the exported files
        folder, texts = "trials", [path.with_suffix(".txt") for path in exported]
        np.savetxt(texts[0], answer(exported[0]), newline="\r\n")
        np.savetxt(texts[1], answer(exported[1])[None])
        texts[2].write_text("\n".join("abc"[label] for label in answer(exported[2])))
    assert score(answers=folder).exit_code == 0
    mine(BY_BRIGHTNESS)
    run(experiment(methods=["mine.method"]))
    theirs, ours = (rows[columns].to_numpy() for _, rows in trials().groupby("method"))
    np.testing.assert_allclose(theirs, ours, atol=1e-4)
    assert_refused(score(name="mine.method", answers=folder), "another --name")


def test_absent_and_misshapen_answers_fail_by_name(exported, score, trials, tmp_path):
    savemat(tmp_path / "answers" / exported[0].name, {"idx": answer(exported[0]), "seconds": 2})
    savemat(tmp_path / "answers" / exported[1].name, {"labels": answer(exported[1])[1:]})
    assert_refused(score(), "2 trial(s) failed", exported[1].name, "45 labels, not 44")
    assert trials()["seconds"][0] == 2 and list(trials()["sce"].isna()) == [False, True, True]
    assert "no answer" in trials()["error"][2] and exported[2].stem in trials()["error"][2]


def test_answers_to_other_trials_are_not_scored(exported, score, trials, tmp_path):
    for path in exported:
        np.savetxt(tmp_path / "answers" / f"{path.stem}.txt", answer(path))
    assert "3 file(s) answer no trial" in score("--seed", 1).stderr
    assert trials()["sce"].isna().all()
