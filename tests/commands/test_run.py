"""`run` and `table` from end to end. tests/experiments/ covers the engine."""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from samples import assert_refused
from ssctv_cli.errors import InputError

FORMAT_1 = Path(__file__).parents[1] / "experiments/format1/results"


@pytest.fixture
def run(ssctv, tmp_path):
    return lambda config, *flags: ssctv(
        "run", config, "--jobs", 1, "--out", tmp_path / "out", *flags
    )


def test_wrong_usage_exits_with_2(run, experiment):
    assert_refused(run(experiment(), "--spa", 1), "--spa", status=2)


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
    (out / "table1.csv").write_text("mine")
    run(experiment())
    (out / "table1.tex").write_text("edited")
    assert "Kept your" in run(experiment(trials=4)).stderr
    assert [(out / name).read_text() for name in ("table1.csv", "table1.tex")] == ["mine", "edited"]
    assert "trials a cell: 4" in (out / "table1.md").read_text()


def test_format_1_gives_the_same_table_1_and_is_not_rewritten(ssctv, tmp_path):
    shutil.copytree(FORMAT_1, out := tmp_path / "out")
    (out / "table1.csv").unlink()
    result = ssctv("table", out)
    assert result.exit_code == 0 and "Kept your" not in result.stderr
    for name in ("table1.csv", "trials.csv", "record.json"):
        assert (out / name).read_text() == (FORMAT_1 / name).read_text()
    assert (out / "report.html").exists() and not (out / ".store").exists()


def test_table1_names_the_papers_nine_configs(ssctv, monkeypatch):
    def plan(configs, data_dir):
        raise InputError(" ".join(path.stem for path, _ in configs))

    monkeypatch.setattr("ssctv_cli.experiments.cells.plan", plan)
    names = ssctv("run", "Table1").stderr.split()[1:]
    assert sorted(names) == [f"{name}_L{n}" for name in ("coil", "usps", "yale") for n in (3, 5, 8)]


def test_a_run_prints_one_table_and_writes_each_thing_once(run, experiment, tmp_path):
    printed = run(
        experiment(methods=["ssc-0", "ssc-tv", "lsr"], spa=[0.1, 0.2]), "--trials", 1
    ).stdout
    assert printed.count("SCE-Mean") == 1 and "LSR (mean fill)" in printed and "PSNR" not in printed
    files = [path for path in (tmp_path / "out").rglob("*.*") if "/." not in path.as_posix()]
    assert len({path.name for path in files}) == len(files) <= 21
    assert "summary" not in (tmp_path / "out/record.json").read_text()
    assert "Only SSC-TV is calibrated" in (tmp_path / "out/table1.md").read_text()


def test_the_summarys_damage_stays_until_another_is_chosen(ssctv, run, experiment, tmp_path):
    config = experiment(methods=["tsc"], trials=1)
    shutil.copy(tmp_path / "balls.npz", tmp_path / "more.npz")
    sets = ["--dataset", tmp_path / "balls.npz", "--dataset", tmp_path / "more.npz"]
    assert "with 40% blocks" in run(config, *sets, "--spa", 0.4).stdout
    assert "with 40% blocks" in run(config, *sets, "--method", "lsr").stdout
    result = ssctv("table", tmp_path / "out", "--spa", "20%", "--score", "NMI")
    assert "with 20% blocks" in result.stdout and (tmp_path / "out/tables/nmi.tex").exists()
    assert_refused(ssctv("table", tmp_path / "out", "--damage", "salt"), "only blocks 0.2")
