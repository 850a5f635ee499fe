"""What a method is given, and what it is credited with."""

import shutil
import sys
from contextlib import nullcontext

import numpy as np
import pandas as pd
import pytest

from samples import assert_refused
from ssctv_cli.core.auto.views import features
from ssctv_cli.estimators.fills import FILLS
from ssctv_cli.experiments.source_code import code_digest

SPY = """
seen = []
def spy(X, n_clusters, tag=None):
    seen.append((tag, X.copy()))
    X[:] = 0  # which must not reach the next method
    return np.arange(len(X)) % n_clusters
"""


def test_all_methods_get_the_same_damage_and_share_a_fill(run, experiment, mine, monkeypatch):
    mine(SPY)
    calls, fill = [], FILLS["knn"]
    monkeypatch.setitem(FILLS, "knn", lambda X, shape: calls.append(len(X)) or fill(X, shape))
    methods = [{"method": "mine.spy", "sweep": {"fill": ["knn"], "tag": ["a", "b"]}}]
    methods += [{"method": "mine.spy", "sweep": {"tag": ["c", "d"]}}]
    assert run(experiment(methods=methods, trials=1)).exit_code == 0
    seen = dict(sys.modules["mine"].seen)
    holes = np.isnan(seen["c"])
    np.testing.assert_array_equal(seen["c"], seen["d"])
    np.testing.assert_array_equal(seen["a"], seen["b"])
    np.testing.assert_array_equal(seen["a"][~holes], seen["c"][~holes])
    assert holes.shape == (45, 256) and holes.any() and np.isfinite(seen["a"]).all()
    assert calls.count(45) == 1


def test_a_fill_is_loaded_before_it_is_timed(run, experiment, mine, monkeypatch):
    mine(SPY)
    calls, fill = [], FILLS["zero"]
    monkeypatch.setitem(FILLS, "zero", lambda X, shape: calls.append(len(X)) or fill(X, shape))
    monkeypatch.setattr("ssctv_cli.experiments.trial._warmed_up", set())
    run(experiment(methods=[{"method": "mine.spy", "fill": "zero"}], spa=[0, 0.2], trials=2))
    assert calls == [24, 45, 45]


def test_names_and_sweeps(run, experiment, trials):
    methods = [
        {"method": "tsc", "fill": "zero"},
        {"method": "tsc", "settings": {"n_links": 3}},
        {"method": "lsr", "name": "=LS", "sweep": {"ridge": [0.1, 5]}},
        {"method": "ssc-omp", "fill": "knn"},
    ]
    run(experiment(methods=methods, trials=1))
    rows = trials().set_index("method").astype(object).fillna("")
    assert rows[["fill", "entry", "swept", "value"]].T.to_dict("list") == {
        "'=LS (ridge=0.1)": ["", "'=LS", "ridge", 0.1],
        "'=LS (ridge=5)": ["", "'=LS", "ridge", 5],
        "ssc-omp": ["knn", "", "", ""],
        "tsc (fill=zero)": ["zero", "", "", ""],
        "tsc (n_links=3)": ["", "", "", ""],
    }
    assert trials()[["sce", "nmi", "ari", "psnr", "ssim", "seconds"]].notna().all(axis=None)
    methods[2]["name"] = "Renamed"
    again = run(experiment(methods=methods, trials=1)).stderr
    assert "0 trials to run" in again and "Replaced" not in again


def test_tune_picks_on_other_trials_and_records_it(run, experiment, mine, trials, cells):
    mine("""
        from ssctv_cli import SSC
        seen = []
        def method(X, n_clusters, how):
            seen.append(np.isnan(X).tobytes())
            if how == "well":
                return SSC(n_clusters).fit_predict(X)
            return np.zeros(len(X)) + {"badly": 0}[how]
    """)
    grid = {"how": ["fails", "badly", "well"]}
    keys = {"methods": [{"method": "mine.method", "tune": grid}], "trials": 1, "spa": [0.1, 0.2]}
    config = experiment(tuning={"trials": 2, "spa": 0.1}, **keys)
    result = run(config)
    assert result.exit_code == 0 and "6 tuning trials to run" in result.stderr
    seen = sys.modules["mine"].seen
    assert len(seen) == 8 and not set(seen[:6]) & set(seen[6:])
    assert list(trials()["tuned"]) == ["how=well"] * 2 and set(trials()["seed"]) == {0}
    tuning = cells()[1]["tuning"]
    assert (tuning["grid"], tuning["seed"], tuning["spa"]) == (grid, 1000, 0.1)
    assert tuning["sce"][:2] == [None, 66.6667] and cells()[1]["settings"] == {"how": "well"}
    assert "0 trials to run, 2 already" in run(config).stderr


def test_whole_sets_give_as_many_trials_as_asked(run, experiment, mine, trials):
    mine(SPY)
    run(experiment(methods=["mine.spy"], n_clusters="all"))
    assert list(trials()["n_clusters"]) == [6] * 3
    assert len({np.isnan(X).sum(axis=0).tobytes() for _, X in sys.modules["mine"].seen}) == 3


def test_plain_vectors_lose_single_entries(run, experiment, tmp_path, trials):
    rng, labels = np.random.default_rng(0), np.arange(90) % 3
    X = np.einsum("nr,nrd->nd", rng.normal(size=(90, 2)), rng.normal(size=(3, 2, 37))[labels])
    np.savez(tmp_path / "v.npz", X=X, y=labels)
    run(experiment(dataset="v.npz", methods=[{"method": "lsr", "fill": "low-rank"}], trials=1))
    (row,) = trials().itertuples()
    assert row.damage == "pixels" and row.sce < 5 and row.completion_error < 0.3
    assert np.isnan(row.psnr) and np.isnan(row.ssim)


def test_unmarked_damage_is_scored_over_whole_images(run, experiment, mine, trials):
    mine("""
        def same(X, n_clusters):
            return np.zeros(len(X)), np.nan_to_num(X)
    """)
    run(experiment(methods=["mine.same"], damage=["black", "blocks"], trials=1))
    black, blocks = trials().itertuples()  # the same errors, spread over more pixels
    assert black.psnr - blocks.psnr == pytest.approx(-10 * np.log10(black.missing), abs=1e-3)


def test_a_method_that_refuses_holes_gets_the_mean_fill(run, experiment, mine, trials):
    mine("""
        from sklearn.cluster import KMeans
        def wrapper(X, n_clusters):
            return KMeans(n_clusters, random_state=0).fit_predict(X)
    """)
    result = run(experiment(methods=["mine.wrapper", "sklearn.cluster.KMeans"], trials=1))
    assert result.stderr.count("got the mean fill") == 2
    assert list(trials()["fill"]) == ["mean"] * 2 and trials()["psnr"].isna().all()


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("raise SystemExit(0)", "SystemExit: 0 (mine.py, line 4)"),
        ("return z[1:]", "expected 45 labels, not 44"),
        ("return z * np.nan", "labels are NaN"),
        ("return np.nanmean(X, axis=1)", "no whole numbers"),
        ("return z, np.nan_to_num(X) * 1j", "complex"),
        ("return z, None, np.eye(3)", "45x45 coefficients, not 3x3"),
        ("return z, None, X @ X.T", "coefficients are NaN"),
        ("return z, np.nan_to_num(X).T", "45x256, not 256x45"),
        ("X.flat[np.isnan(X).argmax()] = 9; return z, X", "restored values are NaN"),
        ("return KMeans(k).fit_predict(X @ X.T)", "contains NaN"),
        ("return KMeans(k).fit_predict(X - X.mean(0))", "contains NaN"),
        ("return z + int(X.sum())", "if it cannot take NaN, give it a `fill`"),
    ],
)
def test_a_method_gets_no_score_that_it_did_not_earn(run, experiment, mine, trials, body, cause):
    mine(f"from sklearn.cluster import KMeans\ndef f(X, k):\n    z = np.zeros(len(X)); {body}")
    assert_refused(run(experiment(methods=["mine.f"], trials=1)), "1 trial(s) failed", cause)
    assert trials()[["sce", "psnr"]].isna().all(axis=None)


def test_a_method_with_no_seed_of_its_own_repeats(run, experiment, mine, trials):
    mine("import random\ndef f(X, k): return np.random.rand(len(X)) < random.random()")
    run(config := experiment(methods=["mine.f"]))
    first = list(trials()["nmi"])
    run(config, "--force")
    assert list(trials()["nmi"]) == first and len(set(first)) > 1


def test_a_class_is_told_the_number_of_clusters_or_the_user_is(run, experiment, mine):
    mine("""
        told = []
        class Open:
            def __init__(self, **keywords): told.append(keywords)
            def fit_predict(self, X): return np.zeros(len(X))
        class Closed(Open):
            def __init__(self, k=8): pass
    """)
    notes = run(experiment(methods=["mine.Open", "mine.Closed"], trials=1)).stderr
    assert sys.modules["mine"].told[-1] == {"n_clusters": 3}
    assert "mine.Closed takes no n_clusters" in notes and "mine.Open takes" not in notes


def test_only_a_failed_trial_runs_again(run, experiment, mine, trials):
    mine("shares = iter([0, 1, 1, 1])\ndef f(X, k): return np.zeros(len(X)) + 1 / next(shares)")
    assert_refused(run(config := experiment(methods=["mine.f"])), "ZeroDivisionError")
    assert trials()["sce"].isna().sum() == 1
    assert "1 trials to run" in run(config).stderr and trials()["sce"].notna().all()


def test_a_method_that_kills_its_worker_fails_alone(run, experiment, trials, monkeypatch):
    def spread(work, prepare, jobs, *_):
        def result(trials):
            return None if any(trial.method == "lsr" for trial in trials) else work(trials)

        return nullcontext([(job, result(prepare(job))) for job in jobs])

    monkeypatch.setattr("ssctv_cli.experiments.runner.spread", spread)
    run(experiment(methods=[{"method": m, "fill": "zero"} for m in ("lsr", "tsc")], trials=1))
    assert list(trials()["sce"].isna()) == [True, False] and "killed" in trials()["error"][0]


def test_a_run_stopped_while_tuning_leaves_the_tuned_rows(
    ssctv, run, experiment, mine, out, trials
):
    mine("def stop(X, n_clusters, a): raise KeyboardInterrupt")
    methods = [{"method": "tsc", "tune": {"n_links": [3, 4]}}]
    run(experiment(methods=methods))
    methods += [{"method": "mine.stop", "tune": {"a": [1]}}]
    assert "Aborted" in run(experiment(methods=methods)).stderr
    assert ssctv("table", out).exit_code == 0 and list(trials()["method"]) == ["tsc"] * 3


def test_a_curve_never_mixes_two_versions_of_a_method(run, experiment, mine, trials):
    def swept(version, name, values):
        mine(f"def f(X, k, tag): return np.arange(len(X)) % {version}")
        code_digest.cache_clear()
        entry = {"method": "mine.f", "name": name, "sweep": {"tag": values}}
        return run(experiment(methods=[entry], trials=1))

    swept(1, "kept", [9])
    swept(1, "ours", [1])
    swept(1, "ours", [2])
    assert set(trials()["value"]) == {9, 1, 2}
    assert "1 cell(s) of your method's earlier code" in swept(2, "ours", [2, 3]).stderr
    assert set(trials()["value"]) == {9, 2, 3}


def test_a_view_gives_a_rival_the_features_of_its_filled_images(run, experiment, mine, trials):
    mine(SPY)
    methods = [{"method": "mine.spy", "fill": "knn", "sweep": {"view": ["Pixels", "shape"]}}]
    methods += [{"method": "ssc-auto", "view": "contrast"}]
    assert run(experiment(methods=methods, trials=1)).exit_code == 0
    (_, pixels), (_, shape) = sys.modules["mine"].seen
    expected = features("shape", (pixels - pixels.min()) / np.ptp(pixels), (16, 16))
    np.testing.assert_allclose(shape, expected, atol=1e-5)
    plain, viewed, auto = trials().itertuples()
    assert viewed.view == "shape" and viewed.psnr == plain.psnr
    assert pd.isna(auto.view) and pd.isna(auto.fill)  # there it is the method's own setting


def test_tuning_in_stages_keeps_each_pick_for_the_next(run, experiment, mine, trials, cells):
    mine("""
        from ssctv_cli import SSC
        seen = []
        def f(X, k, a, b):
            seen.append((a, b))
            spoilt = np.arange(len(X)) < 10 * (abs(a - 2) + abs(b - 2))
            return np.where(spoilt, 9, SSC(k, fill="knn").fit_predict(X))
    """)
    stages = [{"a": [1, 2, 3]}, {"b": [1, 2]}]
    entry = {"method": "mine.f", "settings": {"b": 1}, "tune": stages}
    run(config := experiment(methods=[entry], trials=1, tuning={"trials": 1}))
    assert sys.modules["mine"].seen == [(1, 1), (2, 1), (3, 1), (2, 2), (2, 2)]
    assert list(trials()["tuned"]) == ["a=2, b=2"]
    assert cells()[0]["tuning"]["earlier"][0]["grid"] == stages[0]
    run(config)
    assert len(sys.modules["mine"].seen) == 5


def test_the_summarys_damage_gets_its_own_number_of_trials(run, experiment, trials):
    summary = {"spa": 0.1, "trials": 2}
    run(experiment(methods=["tsc"], spa=[0.1, 0.2], trials=1, summary=summary))
    assert list(trials()["spa"]) == [0.1, 0.1, 0.2]


def test_coefficients_and_the_users_scores(ssctv, run, experiment, mine, trials, out):
    mine("""
        def f(X, k): return np.arange(len(X)) % k, None, np.ones((45, 45)) - np.eye(45)
        def weight(coefficients): return coefficients.sum()
        def worst(truth, labels, original, restored): return np.abs(original - restored).max()
    """)
    scores = ["mine.weight", "mine.worst", {"score": "sklearn.metrics.adjusted_rand_score"}]
    run(experiment(methods=["mine.f", "kmeans"], scores=scores, trials=1))
    earned = trials()
    kmeans, own = earned.itertuples()
    assert own.subspace_error == pytest.approx(100 * 30 / 44, abs=1e-3)
    assert own.connectivity == pytest.approx(15 / 14, abs=1e-4)  # of a complete graph
    assert own.weight == 45 * 44 and np.isnan(own.worst)
    assert np.isnan(kmeans.subspace_error) and np.isnan(kmeans.weight) and kmeans.worst > 10
    np.testing.assert_allclose(earned["adjusted_rand_score"], earned["ari"], atol=1e-5)
    shutil.rmtree(out / ".store")
    assert "Replaced" not in run(experiment(methods=["tsc"], trials=1)).stderr
    pd.testing.assert_frame_equal(trials()[:2], earned)


def test_a_union_is_swept_and_tells_its_dimension(run, tmp_path, trials, cells):
    (config := tmp_path / "c.yaml").write_text(
        "dataset: Union\nunion: {ambient: 20, dim: [2, 3], points: 30, angle: null}\n"
        "n_clusters: 3\nspa: 0.2\ntrials: 2\nmethods: [k-grouse, {method: lsr, fill: zero}]"
    )
    assert run(config).exit_code == 0
    rows = trials().set_index("method")
    assert list(rows["dim"]["lsr"]) == [2, 2, 3, 3] and rows["psnr"].isna().all()
    assert list(rows["completion_error"]["lsr"]) == [1] * 4
    assert rows["completion_error"]["k-grouse"].max() < 1e-3
    assert [c["settings"] for c in cells()[::2]] == [{"subspace_dim": 2}, {"subspace_dim": 3}]
