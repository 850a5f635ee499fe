import numpy as np
import pytest

from samples import assert_refused
from ssctv_cli.experiments.config import STANDARD_CONFIGS, config_path, load_config
from ssctv_cli.experiments.variants import variants


def entry(**keys):
    return {"methods": [{"method": "lsr"} | keys]}


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"trails": 3}, ["unknown key 'trails'", "did you mean 'trials'"]),
        ({"spa": 20}, ["spa", "0.2 or 20%"]),
        ({"spa": -0.1}, ["spa"]),
        ({"n_clusters": 7}, ["7", "6 classes"]),
        ({"n_clusters": "every"}, ["n_clusters", "`all`"]),
        ({"trials": True}, ["trials"]),
        ({"format": 3}, ["format"]),
        ({"methods": ["ssc-tvv"]}, ["methods", "did you mean 'ssc-tv'"]),
        ({"methods": ["no.such.Class"]}, ["cannot import"]),
        ({"settings": {"ssc-tv": {"betta": 1}}}, ["did you mean 'beta'"]),
        ({"settings": {"ssc-tv": {"beta": -1}}}, ["beta must be"]),
        ({"settings": {"ssc-tv": {"n_clusters": 2}}}, ["not a setting"]),
        ({"dataset": "yale"}, ["did you mean 'yaleb'"]),
        ({"dataset": "usps"}, ["ssctv fetch usps"]),
        ({"dataset": "absent.npz"}, ["no such file"]),
        ({"gross_errors": 0.1}, ["does not apply"]),
        ({"damage": ["blocks", "strips"]}, ["damage", "did you mean 'stripes'"]),
        ({"damage": {"blocks": 20}}, ["damage: blocks", "20%"]),
        ({"per_class": {"orl": 3}}, ["per_class", "'orl'"]),
        ({"per_class": 0}, ["per_class"]),
        ({"tuning": {"trails": 1}}, ["tuning", "did you mean 'trials'"]),
        ({"methods": [{"name": "x"}]}, ["methods: item 1: method"]),
        ({"union": {"dim": 2}}, ["`union` does not apply"]),
        ({"union": {"dims": 2}}, ["union", "did you mean 'dim'"]),
        ({"union": {"angle": 120}}, ["union: angle", "90"]),
        ({"scores": ["nni"]}, ["scores", "did you mean 'nmi'"]),
        ({"scores": ["mine.sce"]}, ["'sce' is a column"]),
        ({"scores": ["no.such"]}, ["scores", "cannot import"]),
        ({"summary": {"damage": "salt"}}, ["summary", "that this config runs"]),
        (entry(view="shap"), ["did you mean 'shape'"]),
        (entry(swep={}), ["item 1", "did you mean 'sweep'"]),
        (entry(fill="knnn"), ["fill", "did you mean 'knn'"]),
        (entry(sweep={"ridge": []}), ["sweep: ridge"]),
        (entry(sweep={"ridge": [1, -1]}), ["ridge=-1", "ridge must be"]),
        (entry(tune={"ridg": [1]}), ["did you mean 'ridge'"]),
        (entry(tune={"ridge": [1]}, settings={"ridge": 2}), ["ridge is given twice"]),
        ({"methods": [{"method": m, "name": "A"} for m in ("lsr", "tsc")]}, ["two are called"]),
    ],
)
def test_bad_configs_get_one_line_and_write_nothing(run, experiment, out, keys, words):
    assert_refused(run(experiment(**keys)), "config.yaml", *words)
    assert not out.exists()


@pytest.mark.parametrize(
    "keys", [{"damage": "stripes"}, entry(fill="biharmonic"), entry(view="shape")]
)
def test_what_needs_images_is_refused_on_vectors(run, experiment, tmp_path, out, keys):
    np.savez(tmp_path / "v.npz", X=np.random.default_rng(0).random((30, 7)), y=np.arange(30) % 3)
    assert_refused(run(experiment(dataset="v.npz", **keys)), "needs images")
    assert not out.exists()


def test_results_never_become_a_class_of_the_data(run, experiment, out):
    out.mkdir()
    assert_refused(run(experiment(dataset="out/")), "would join the data")
    assert not list(out.iterdir())


def test_a_set_too_large_for_a_method_is_refused(run, experiment, tmp_path, out):
    X = np.random.default_rng(0).random((8002, 3))
    np.savez(tmp_path / "v.npz", X=X, y=np.arange(len(X)) % 2)
    config = experiment(dataset="v.npz", n_clusters="all", methods=["ssc-auto", "ssc"])
    assert_refused(run(config), "methods: ssc on v", "at most 8,000")
    assert not out.exists()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_configs_as_people_type_them(tmp_path, encoding):
    text = "Dataset: usps\r\nn-clusters: 3, All\r\n\r\nspa: 10%, 0.2\r\ntrials: 010\r\n"
    text += "methods: [SSC_TV, {Method: LSR, Fill: Low_Rank, Name: 2024}]\r\n"
    text += "settings: {SSC-TV: {beta: 1e-2}}"
    (path := tmp_path / "c.yaml").write_bytes(text.encode(encoding))
    config = load_config(path)
    assert (config.n_clusters, config.spa, config.trials) == ([3, "all"], [0.1, 0.2], 10)
    assert [(v.name, v.method, v.fill, v.settings) for v in variants(config)] == [
        ("ssc-tv", "ssc-tv", None, {"beta": 0.01}),
        ("2024", "lsr", "low-rank", {}),
    ]


def test_names_stay_as_they_are_written(tmp_path):
    text = "dataset: [007, 2024_01, 1.10, no]\nn_clusters: 2\n"
    text += "damage: 2024-01-05\nmethods: k-means,tsc"
    (path := tmp_path / "c.yaml").write_text(text)
    config = load_config(path)
    assert config.dataset == ["007", "2024_01", "1.10", "no"] and "2024-01-05" in config.damage
    assert [entry.method for entry in config.methods] == ["kmeans", "tsc"]


def test_swept_fills_are_read_as_any_fill_is(experiment):
    methods = [{"method": "ssc", "sweep": {"fill": ["KNN", "low_rank", "observed"]}}]
    found = [(v.fill, v.settings) for v in variants(load_config(experiment(methods=methods)))]
    assert found == [("knn", {}), ("low-rank", {}), (None, {"fill": "observed"})]


@pytest.mark.parametrize(
    ("text", "cause"),
    [("per-class: 1\nPer_class: 2", "twice"), ("a: [", "line 1"), ("", "key: value")],
)
def test_broken_yaml(run, tmp_path, text, cause):
    (tmp_path / "c.yaml").write_text(text)
    assert_refused(run(tmp_path / "c.yaml"), cause)


def test_flags_pick_entries_and_override_every_share(experiment):
    methods = ["tsc", {"method": "lsr", "name": "Mine", "fill": "knn"}]
    path = experiment(methods=methods, damage={"pixels": [0.5]})
    path.write_text(path.read_text().replace("trials", "Trials"))
    config = load_config(path, methods=["mine", "SSC_OMP"], spa=[0.1], trials=7)
    assert [(e.method, e.fill) for e in config.methods] == [("lsr", "knn"), ("ssc-omp", None)]
    assert (config.damage, config.spa, config.trials) == ({"pixels": None}, [0.1], 7)
    assert "summary" not in config.model_fields_set  # which tracks would refuse


@pytest.mark.parametrize("path", sorted(STANDARD_CONFIGS.glob("*.yaml")), ids=lambda p: p.stem)
def test_standard_configs_are_sound(path):
    config = load_config(path)
    assert variants(config) and config.seed == 0
    if "_L" in path.stem:  # the paper's protocol
        assert (config.n_clusters, config.spa) == ([int(path.stem[-1])], [0.1, 0.2, 0.3])
        assert config.trials == 20


def test_a_standard_configs_path_works_outside_a_checkout(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert config_path("configs/yale_L5.yaml") == STANDARD_CONFIGS / "yale_L5.yaml"
    with pytest.raises(ValueError, match="no such config file"):
        config_path("mine/yale_L5.yaml")
