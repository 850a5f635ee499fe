import json
import multiprocessing
import shutil
import sqlite3
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from samples import assert_refused
from ssctv_cli.experiments.config import STANDARD_CONFIGS, load_config

ROOT = Path(__file__).parents[2]


@pytest.fixture
def run(ssctv, tmp_path):
    return lambda config, *flags: ssctv(
        "run", config, "--jobs", 1, "--out", tmp_path / "out", *flags
    )


@pytest.fixture
def trials(tmp_path):
    return lambda: pd.read_csv(tmp_path / "out/trials.csv")


@pytest.fixture
def own_method(tmp_path, monkeypatch, request):
    """Write a clusterer whose `fit` has the given body, and return its import path."""
    monkeypatch.syspath_prepend(tmp_path)

    def write(body):
        (tmp_path / "mine.py").write_text(
            "import numpy as np\nclass Mine:\n    def __init__(self, n_clusters): pass\n"
            f"    def fit(self, X):\n        self.labels_ = np.zeros(len(X)); {body}\n"
            "        return self\n"
        )
        return "mine.Mine"

    yield write
    sys.modules.pop("mine", None)
    from ssctv_cli.experiments.provenance import code_digest

    code_digest.cache_clear()


def test_resumes_and_trial_t_is_always_the_same(run, experiment, trials):
    assert "2 trials to run" in run(experiment(), "--trials", 2).stderr
    first = trials()
    assert "4 trials to run, 2 already" in run(experiment(methods=["ssc-0", "SSC-TV"])).stderr
    pd.testing.assert_frame_equal(
        trials().query("method == 'ssc-tv' and trial < 2").reset_index(drop=True), first
    )
    assert (trials().groupby("trial")["missing"].nunique() == 1).all()


@pytest.mark.parametrize(
    "change",
    [{"seed": 1}, {"settings": {"ssc-tv": {"beta": 9}}}, {"per_image": True}, {"per_class": 9}],
)
def test_changed_settings_reuse_nothing_and_lose_nothing(run, experiment, trials, change):
    run(experiment())
    before = trials()
    assert "2 trials to run, 0 already" in run(experiment(trials=2, **change)).stderr
    assert len(trials()) == 2
    assert "0 trials to run" in run(experiment()).stderr
    pd.testing.assert_frame_equal(trials(), before)


def test_changed_code_reuses_nothing(experiment, own_method, tmp_path):
    def rerun():
        command = [sys.executable, "-m", "ssctv_cli", "run", config, "--jobs", "1"]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stderr

    shutil.copytree(ROOT / "ssctv_cli", tmp_path / "ssctv_cli")
    config = experiment(methods=[own_method("pass")])
    assert "3 trials to run" in rerun()
    assert "0 trials to run" in rerun()
    for changed in ("mine.py", "ssctv_cli/core/solvers/tv.py"):
        with (tmp_path / changed).open("a") as file:
            file.write("CHANGED = True\n")
        assert "3 trials to run" in rerun()


def test_a_failed_trial_is_reported_and_kept_out_of_no_mean(
    run, experiment, own_method, trials, tmp_path
):
    (flag := tmp_path / "fail once").touch()
    config = experiment(
        methods=[
            own_method(
                f"import os; os.path.exists({str(flag)!r}) and (os.remove({str(flag)!r}), 1 / 0)"
            )
        ]
    )
    result = run(config)
    assert_refused(result, "1 trial(s) failed", "ZeroDivisionError")
    assert "1 failed" in result.stdout and trials()["sce"].isna().sum() == 1
    assert "1 trials to run" in run(config).stderr and trials()["sce"].notna().all()


def test_other_clusterers_get_holes_or_the_mean_fill(run, experiment, own_method, trials):
    mine = own_method("assert np.isnan(X).any() and X.shape == (45, 256)")
    kmeans = "sklearn.cluster.KMeans"
    assert run(experiment(methods=[mine, kmeans], settings={kmeans: {"n_init": 2}})).exit_code == 0
    assert trials().groupby("method")["sce"].mean()[mine] == pytest.approx(66.6667)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"trails": 3}, ["unknown key 'trails'", "did you mean 'trials'"]),
        ({"spa": 20}, ["spa", "0.2 or 20%"]),
        ({"spa": -0.1}, ["spa"]),
        ({"n_clusters": 7}, ["7", "6 classes"]),
        ({"trials": True}, ["trials"]),
        ({"methods": ["ssc-tvv"]}, ["did you mean 'ssc-tv'"]),
        ({"methods": ["no.such.Class"]}, ["cannot import"]),
        ({"settings": {"ssc-tv": {"betta": 1}}}, ["did you mean 'beta'"]),
        ({"settings": {"ssc-tv": {"beta": -1}}}, ["beta must be"]),
        ({"settings": {"ssc-tv": {"n_clusters": 2}}}, ["not a setting"]),
        ({"dataset": "yale"}, ["did you mean 'yaleb'"]),
        ({"dataset": "usps"}, ["ssctv fetch usps"]),
        ({"dataset": "absent.npz"}, ["no such file"]),
        ({"gross_errors": 0.1}, ["does not apply"]),
    ],
)
def test_bad_configs_get_one_line_and_write_nothing(run, experiment, tmp_path, keys, words):
    assert_refused(run(experiment(**keys)), "config.yaml", *words)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_configs_as_people_type_them(tmp_path, encoding):
    text = "Dataset: usps\r\nn-clusters: 3\r\n\r\nspa: 10%, 0.2\r\n"
    text += "methods: SSC_TV\r\nsettings: {SSC-TV: {beta: 1e-2}}"
    (path := tmp_path / "c.yaml").write_bytes(text.encode(encoding))
    config = load_config(path)
    assert (config.spa, config.methods, config.settings) == (
        [0.1, 0.2],
        ["ssc-tv"],
        {"ssc-tv": {"beta": 0.01}},
    )


@pytest.mark.parametrize(
    ("text", "cause"), [("spa: 0\nspa: 0", "twice"), ("a: [", "line 1"), ("", "key: value")]
)
def test_broken_yaml(run, tmp_path, text, cause):
    (tmp_path / "c.yaml").write_text(text)
    assert_refused(run(tmp_path / "c.yaml"), cause)


def test_wrong_usage_exits_with_2(run, experiment):
    assert_refused(run(experiment(), "--spa", 1), "--spa", status=2)


def test_a_strangers_trials_file_is_kept(run, experiment, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/trials.csv").write_text("patient,dose\n1,2\n")
    assert_refused(run(experiment()), "trials.csv")
    assert (tmp_path / "out/trials.csv").read_text() == "patient,dose\n1,2\n"


def test_published_cells_survive_a_run_without_their_store(run, experiment, trials, tmp_path):
    run(experiment())
    shutil.rmtree(tmp_path / "out/.store")
    run(experiment(spa=0.1))
    assert list(trials()["spa"]) == [0.1] * 3 + [0.2] * 3
    assert len(json.loads((tmp_path / "out/record.json").read_text())["cells"]) == 2


def test_tables_on_a_worked_example(ssctv, tmp_path):
    rows = {"n_clusters": 3, "spa": 0.1, "trial": [0, 1, 2], "method": "ssc-tv", "sce": [1, 2, 6]}
    blank = dict.fromkeys(["psnr", "missing", "seconds", "seed", "error"], np.nan)
    sets = [pd.DataFrame({"dataset": name} | rows | blank) for name in ("yaleb", "=a_<b>")]
    pd.concat(sets).to_csv(tmp_path / "trials.csv", index=False)
    assert "Yale B dataset: 3 subjects" in ssctv("table", tmp_path).stdout
    assert (tmp_path / "table1.csv").read_text().splitlines()[1:4] == [
        "Yale B dataset: 3 subjects,SCE-Mean,3.00",
        "Yale B dataset: 3 subjects,SCE-Median,2.00",
        "'=a_<b> dataset: 3 subjects,SCE-Mean,3.00",
    ]
    assert "| 3.00 ± 6.57 | 2.41 |" in (tmp_path / "comparison.md").read_text()  # 4.303 * sqrt(7/3)
    assert r"=a\_\<b\>" in (tmp_path / "table1.md").read_text()
    assert r"=a\_$<$b$>$" in (tmp_path / "table1.tex").read_text()


@pytest.mark.parametrize("path", sorted(STANDARD_CONFIGS.glob("*_L?.yaml")), ids=lambda p: p.stem)
def test_standard_configs_follow_the_paper(path):
    config = load_config(path)
    assert (config.n_clusters, config.spa) == ([int(path.stem[-1])], [0.1, 0.2, 0.3])
    assert (config.trials, config.seed) == (20, 0)


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "ssctv_cli", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "cluster" in result.stdout and "click" in result.stderr
    assert not any(heavy in result.stderr for heavy in ("numpy", "sklearn", "pandas", "pydantic"))


def test_demo(ssctv, tmp_path):
    lines = ssctv("demo", "--out", tmp_path).stdout.splitlines()
    errors = {line.split()[0]: float(line.split()[1]) for line in lines if line.startswith("SSC")}
    assert errors["SSC-Auto"] <= errors["SSC-TV"] < errors["SSC-AVE"] < errors["SSC-0"]
    assert (tmp_path / "demo.png").read_bytes().startswith(b"\x89PNG")


def test_tables_that_the_user_made_or_edited_are_kept(run, experiment, tmp_path):
    (out := tmp_path / "out").mkdir()
    (out / "psnr.csv").write_text("mine")
    run(experiment())
    (out / "table1.tex").write_text("edited")
    assert "Kept your" in run(experiment(trials=4)).stderr
    assert [(out / name).read_text() for name in ("psnr.csv", "table1.tex")] == ["mine", "edited"]
    assert "trials a cell: 4" in (out / "table1.md").read_text()


@pytest.mark.parametrize(
    ("body", "cause"), [("raise SystemExit(0)", "SystemExit"), ("(", "cannot import")]
)
def test_a_broken_method_is_no_success(run, experiment, own_method, body, cause):
    assert_refused(run(experiment(methods=[own_method(body)])), cause)


@pytest.mark.parametrize("trials", [1, 4], ids=["others idle", "others busy"])
def test_workers_end_when_a_trial_cannot_be_stored(run, experiment, monkeypatch, trials):
    def refuse(*_):
        raise sqlite3.OperationalError("disk is full")

    monkeypatch.setattr("ssctv_cli.experiments.store.Store.add", refuse)
    others = set(multiprocessing.active_children())
    result = run(experiment(trials=trials), "--jobs", 2)
    assert "finished trials are kept" in result.stderr
    assert set(multiprocessing.active_children()) <= others
