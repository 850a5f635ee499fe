"""A results folder loses nothing, and mixes nothing."""

import json
import multiprocessing
import shutil
import sqlite3
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

from samples import assert_refused
from ssctv_cli.core.metrics import SCORES
from ssctv_cli.experiments.formats import FORMAT_1_COLUMNS
from ssctv_cli.experiments.results import open_results

FORMAT_1 = Path(__file__).with_name("format1")


def test_resumes_and_trial_t_is_always_the_same(run, experiment, trials):
    assert "2 trials to run" in run(experiment(), "--trials", 2).stderr
    first = trials()
    assert "4 trials to run, 2 already" in run(experiment(methods=["ssc-0", "SSC-TV"])).stderr
    pd.testing.assert_frame_equal(
        trials().query("method == 'ssc-tv' and trial < 2").reset_index(drop=True), first
    )
    assert (trials().groupby("trial")["missing"].nunique() == 1).all()


def test_force_leaves_no_stored_trial(run, experiment, trials):
    run(experiment())
    assert "2 trials to run, 0 already" in run(experiment(trials=2), "--force").stderr
    assert len(trials()) == 2


def test_prune_drops_a_renamed_method_but_not_its_trials(run, experiment, trials):
    run(experiment(methods=["lsr", "tsc"], trials=1))
    config = experiment(methods=[{"method": "lsr", "name": "Ours"}], trials=1)
    assert "takes no --method" in run(config, "--prune", "--method", "lsr").stderr
    assert "the old file is now" in run(config, "--prune").stderr
    assert list(trials()["method"]) == ["Ours"]
    assert "0 trials to run" in run(experiment(methods=["tsc"], trials=1)).stderr


PROTOCOLS = [{"seed": 1}, {"max_side": 3}, {"per_image": True}, {"per_class": 9}]


@pytest.mark.parametrize("change", [*PROTOCOLS, {"settings": {"ssc-tv": {"beta": 9}}}])
def test_changed_settings_reuse_nothing_and_lose_nothing(run, experiment, trials, cells, change):
    run(experiment())
    before = trials()
    assert "2 trials to run, 0 already" in run(experiment(trials=2, **change)).stderr
    assert len(trials()) == 2 and change.keys() <= cells()[0].keys()
    assert "0 trials to run" in run(experiment()).stderr
    pd.testing.assert_frame_equal(trials(), before)


@pytest.mark.parametrize("has_store", [True, False])
@pytest.mark.parametrize("change", PROTOCOLS)
def test_a_table_never_mixes_protocols(run, experiment, trials, out, change, has_store):
    run(experiment(methods=["tsc"], trials=1))
    if not has_store:
        shutil.rmtree(out / ".store")
    assert_refused(run(experiment(spa=0.1, **change)), f"would mix {next(iter(change))}", "--out")
    assert list(trials()["method"]) == ["tsc"]


@pytest.mark.parametrize("saving", [{}, {"sep": ";", "decimal": ",", "encoding": "utf-8-sig"}])
def test_an_added_column_stays(run, experiment, trials, out, saving):
    run(experiment())
    trials().assign(note=["NA", "", "1,5"])[::-1].to_csv(out / "trials.csv", index=False, **saving)
    assert "Replaced" not in run(experiment(trials=4)).stderr
    notes = pd.read_csv(out / "trials.csv", keep_default_na=False)["note"]
    assert list(notes) == ["NA", "", "1,5", ""]


def test_an_edited_score_is_set_right_and_the_edit_kept(ssctv, run, experiment, trials, out):
    run(experiment())
    earned = trials()
    earned.assign(sce=-1).to_csv(out / "trials.csv", index=False)
    assert "Replaced 3 row(s)" in ssctv("table", out).stderr
    pd.testing.assert_frame_equal(trials(), earned)
    (copy,) = out.glob(".store/trials-*.csv")
    assert set(pd.read_csv(copy)["sce"]) == {-1}


def test_published_rows_outlive_their_store(run, experiment, trials, cells, out):
    run(experiment(name="NA", spa=[0.1, 0.2]))
    before = trials().drop(columns="seconds")
    shutil.rmtree(out / ".store")
    assert "1 trials to run" in run(experiment(name="NA", trials=1)).stderr
    pd.testing.assert_frame_equal(trials().drop(columns="seconds"), before)
    assert [(cell["dataset"], cell["trials"]) for cell in cells()] == [("NA", 3)] * 2


def test_no_cut_of_trials_csv_passes_for_the_whole(run, experiment, out):
    run(experiment(methods=["tsc"], trials=2))
    shutil.rmtree(out / ".store")
    text = (out / "trials.csv").read_text()
    for length in [
        *range(0, len(text) - 1, 7),
        *(i + 1 for i, c in enumerate(text[:-1]) if c == "\n"),
    ]:
        (out / "trials.csv").write_text(text[:length])
        with pytest.raises(ValueError, match=r"trials\.csv"), open_results(out, create=False):
            pass


def test_a_strangers_trials_file_is_kept(run, experiment, out):
    out.mkdir()
    (out / "trials.csv").write_text("patient,dose\n1,2\n")
    assert_refused(run(experiment()), "trials.csv")
    assert (out / "trials.csv").read_text() == "patient,dose\n1,2\n"


def test_a_new_clustering_score_needs_no_rerun(run, experiment, out, monkeypatch):
    run(experiment(methods=["kmeans"]))
    new = replace(SCORES["sce"], name="newer")
    monkeypatch.setattr("ssctv_cli.experiments.store.CLUSTERING_SCORES", [new])
    with open_results(out) as results:
        rows = [columns for _, _, columns in results.store.rows()]
    assert len(rows) == 3 and all(row["newer"] == row["sce"] > 0 for row in rows)


@pytest.mark.parametrize("kept", [["store"], ["published"], ["store", "published"]], ids="+".join)
def test_format_1_opens_whole(run, trials, cells, out, tmp_path, kept):
    shutil.copytree(FORMAT_1 / "masks", tmp_path / "data/masks")
    if "published" in kept:
        shutil.copytree(FORMAT_1 / "results", out)
    if "store" in kept:
        (out / ".store").mkdir(parents=True)
        shutil.copy(FORMAT_1 / "trials.sqlite", out / ".store")
    result = run(FORMAT_1 / "config.yaml", "--method", "tsc", "--data-dir", tmp_path / "data")
    assert result.exit_code == 0 and "Replaced" not in result.stderr
    old = pd.read_csv(FORMAT_1 / "results/trials.csv")
    now = trials().query("method != 'tsc'").reset_index(drop=True)
    pd.testing.assert_frame_equal(now[FORMAT_1_COLUMNS], old)
    assert set(trials()["damage"]) == {"blocks"} and len(trials()) == len(old) + 4
    assert (trials().groupby(["spa", "trial"])["missing"].nunique() == 1).all()
    assert [c["settings"] for c in cells() if c["method"] == "ssc-ave"] == [{"alpha": 10}] * 2


def test_a_later_format_is_refused(run, experiment, out):
    out.mkdir()
    (out / "record.json").write_text('{"format": 3}')
    assert_refused(run(experiment()), "needs a newer ssctv")


@pytest.mark.parametrize("count", [1, 4], ids=["others idle", "others busy"])
def test_workers_end_when_a_trial_cannot_be_stored(run, experiment, monkeypatch, count):
    def refuse(*_):
        raise sqlite3.OperationalError("disk is full")

    monkeypatch.setattr("ssctv_cli.experiments.store.Store.add", refuse)
    others = set(multiprocessing.active_children())
    result = run(experiment(trials=count), "--jobs", 2)
    assert "finished trials are kept" in result.stderr
    assert set(multiprocessing.active_children()) <= others


@pytest.mark.parametrize("kept", [["store"], ["published"], ["store", "published"]], ids="+".join)
def test_version_0_2_opens_whole(run, trials, cells, out, tmp_path, kept):
    old = FORMAT_1.with_name("format2")
    if "published" in kept:
        shutil.copytree(old / "results", out)
        shutil.copytree(old / "masks", tmp_path / "data/masks")
    if "store" in kept:  # without the masks, they must be drawn as they were
        (out / ".store").mkdir(parents=True)
        shutil.copy(old / "trials.sqlite", out / ".store")
    result = run(old / "config.yaml", "--method", "tsc", "--data-dir", tmp_path / "data")
    assert result.exit_code == 0 and "Replaced" not in result.stderr
    before = pd.read_csv(old / "results/trials.csv")
    now = trials().query("method != 'tsc'").reset_index(drop=True)
    pd.testing.assert_frame_equal(now[before.columns], before)
    record = json.loads((old / "results/record.json").read_text())
    assert [cell for cell in cells() if cell["method"] != "tsc"] == record["cells"]
    assert run(old / "config.yaml", "--data-dir", tmp_path / "data").exit_code == 0
    now = trials().query("method != 'tsc'").reset_index(drop=True)
    pd.testing.assert_frame_equal(now[["method", "missing"]], before[["method", "missing"]])
