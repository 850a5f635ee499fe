"""Tables, plots and the page, from trials whose right figures are known."""

import shutil
import subprocess
from itertools import product

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright
from scipy.stats import ttest_rel

from ssctv_cli.estimators.registry import METHODS
from ssctv_cli.experiments.formats import COLUMNS
from ssctv_cli.reports.experiments.drawing import Plot
from ssctv_cli.reports.experiments.overview import Overview
from ssctv_cli.reports.experiments.plots import plots
from ssctv_cli.reports.experiments.standings import standings
from ssctv_cli.reports.experiments.titles import BUILT_IN
from ssctv_cli.reports.experiments.write import write_reports

pytestmark = pytest.mark.filterwarnings("error")
ODD = ["<script>alert(1)</script>", "[a]_b $x^$ 5% & #|~\\", "*\u03bb \u4e2d \u0105 \u00e9", "=1+1"]


def frame(errors, **columns):
    """`errors` maps a method to its trials' SCE."""
    place = {"dataset": "orl", "n_clusters": 5, "damage": "blocks", "spa": 0.2, "seconds": 1.0}
    rows = [
        place | {"method": method, "trial": str(trial), "sce": sce} | columns
        for method, values in errors.items()
        for trial, sce in enumerate(values)
    ]
    return pd.DataFrame(rows, columns=COLUMNS)


def joined(frames):
    return pd.DataFrame([row for f in frames for row in f.to_dict("records")], columns=COLUMNS)


def standing(trials, score="sce"):
    return standings(trials).query("score == @score").set_index("method")


@pytest.fixture
def written(tmp_path, monkeypatch):
    """Write the tables and the page, with empty files for plots, and return a reader."""

    def save(plot, folder):
        folder.mkdir(exist_ok=True)
        (folder / f"{plot.name}.png").touch()

    def write(trials, **record):
        monkeypatch.setattr(Plot, "save", save)
        write_reports(Overview(trials, record), tmp_path)
        return lambda name: (tmp_path / name).read_text(encoding="utf-8")

    return write


def test_the_paired_test_agrees_with_scipy_and_holm_by_hand():
    rng = np.random.default_rng(0)
    errors = {f"m{i}": 10 * np.arange(6) + i + rng.random(6) * 2 for i in (0, 1, 2, 3)}
    trials = frame(errors).assign(nmi=lambda t: -t["sce"])
    table = standing(trials.sample(frac=1, random_state=0))
    p = np.array([ttest_rel(errors[f"m{i}"], errors["m0"]).pvalue for i in (3, 2, 1)])
    assert list(p) == sorted(p)
    np.testing.assert_allclose(table["p"].iloc[:0:-1], p)
    np.testing.assert_allclose(table["p_holm"].iloc[:0:-1], np.maximum.accumulate(p * [3, 2, 1]))
    np.testing.assert_allclose(table["std"], [np.std(e, ddof=1) for e in errors.values()])
    assert list(table["best"]) == [True, False, False, False]
    assert list(standing(trials.assign(nmi=trials["sce"]), "nmi")["best"]) == [False] * 3 + [True]


def test_ties_single_trials_and_constant_gaps():
    table = standing(frame({"a": [1, 2], "tie": [1, 2], "shifted": [2, 3], "once": [9]}))
    assert set(table.index[table["best"]]) == {"a", "tie"}
    assert (table["p"]["tie"], table["p"]["shifted"]) == (1, 0.5) and np.isnan(table["p"]["once"])
    # One more mistake among 60 samples in both trials, as trials.csv rounds it.
    assert standing(frame({"a": [50, 56.6667], "b": [51.6667, 58.3333]}))["p"]["b"] == 0.5


def test_the_summary_names_the_sets_that_it_leaves_out(written):
    sets = [frame({"a": [1]}, dataset=name) for name in ("orl", "pie")]
    read = written(joined([*sets, frame({"a": [1]}, dataset="mine", damage="pixels")]))
    assert "Left out, for lack of that damage: mine." in read("tables/summary.md")
    assert r"\label{tab:summary}" in read("tables/summary.tex")


def test_a_mean_over_some_cells_does_not_stand_beside_one_over_all(written):
    both = frame({"ssc-tv": [2], "ssc-0": [4]}, dataset="usps", spa=0.1)
    read = written(joined([both, frame({"ssc-tv": [6]}, dataset="usps")]))
    assert "| All these cells |  |  | 4.00 |" in read("comparison.md")


def test_a_method_never_wins_on_the_trials_or_sets_that_suit_it(written):
    read = written(
        joined(
            [
                frame({"sound": [5, 5], "fails": [0, np.nan], "skips": [1, 1]}, dataset="orl"),
                frame({"sound": [7, 7], "fails": [0, 0]}, dataset="pie"),
            ]
        )
    )
    assert "| sound | 5.00 | 7.00 | **6.00** |" in read("tables/summary.md")
    assert "| fails | 1 failed | **0.00** | 1 failed |" in read("tables/summary.md")
    assert "| skips | **1.00** |  |  |" in read("tables/summary.md")
    assert "beaten on ORL by skips; PIE by fails" in read("tables/summary.md")
    assert "| Best rival of sound | 1.00 | 0.00 | 0.50 |" in read("tables/summary.md")


@pytest.mark.parametrize(
    "trials",
    [
        frame({"a": [np.nan]}, error="it failed"),
        frame({"a": [1, 2], "b": [3, 4]}, psnr=np.inf, seconds=np.nan),
        joined([frame({"a": [1]}), frame({"b": [1]}, dataset="NA")]),
        joined([frame({"a": [1]}, spa=0.0), frame({"a": [1]}, spa=0.0, damage="salt")]),
        joined([frame({"a": [np.nan]}), frame({"a": [1]}, dataset="pie", damage="salt")]),
        joined([frame({"a": [1]}), frame({"a": [1]}, dataset="hopkins155_gross5", damage="gaps")]),
    ],
)
def test_odd_runs_still_get_their_report(written, trials):
    read = written(trials)
    assert "nan" not in read("tables/sce.md") and "| a |" in read("tables/sce.md")
    assert "<h1>" in read("report.html")


def cell(method, **keys):
    place = {"dataset": "orl", "n_clusters": 5, "damage": "blocks", "spa": 0.2}
    return place | {"method": method} | keys


def test_a_methods_name_shows_its_fill_and_view(written):
    frames = [frame({"lsr": [1], "tsc (n_links=3)": [1], "After kNN": [2]}, fill="knn")]
    frames += [frame({"ensc": [3], "ssc-0": [3]}), frame({"mine": [4]}, fill="zero", view="shape")]
    frames += [frame({"lrsc": [5]}, fill="knn", tuned="tau=1, fill=knn")]
    cells = [cell("ensc", own_fill="mean"), cell("ssc-0", own_fill="zero")]
    text = written(joined(frames), cells=cells)("tables/sce.md")
    names = [line.split(" | ")[0][2:] for line in text.splitlines()[6:]]
    assert names == [
        "SSC-0",
        "LRSC (tuned fill)",
        "EnSC (mean fill)",
        "LSR (knn fill)",
        "TSC (n\\_links=3, knn fill)",
        "After kNN",
        "mine (zero fill, shape view)",
    ]


def test_a_methods_colour_does_not_depend_on_the_others():
    assert set(BUILT_IN) == set(METHODS) and len({c for _, c in BUILT_IN.values()}) == len(METHODS)
    few = Overview(frame({"lsr": [1], "mine": [1]}), {}).looks
    record = {"cells": [cell("Named", runs="lsr")]}
    many = Overview(frame({m: [1] for m in ("ssc", "a", "lsr", "Named", "mine")}), record).looks
    assert all(few[name].colour == many[name].colour for name in few)
    assert many["Named"].colour == many["lsr"].colour and many["Named"].style != many["lsr"].style


def test_a_tie_is_not_called_a_lead(written):
    sets = [frame({"a": [1], "b": [3]}), frame({"a": [3], "b": [1]}, dataset="pie")]
    text = written(joined(sets))("tables/summary.md")
    assert "a and b tie." in text and "leads" not in text


def test_the_summarys_damage_is_chosen_and_does_not_follow_the_number_of_methods():
    trials = joined(
        frame(dict.fromkeys(methods, (1,)), dataset=name, spa=spa)
        for name, (spa, methods) in product(("orl", "pie"), [(0.2, "a"), (0.6, "abc")])
    )
    assert Overview(trials, {}).damage == ("blocks", 0.2)
    assert Overview(trials, {"summary": ["blocks", 0.6]}).damage == ("blocks", 0.6)


def test_sets_are_averaged_apart_for_each_l_that_they_share(written):
    places = [("orl", 40, 1), ("pie", 68, 3), ("orl", 8, 10), ("pie", 8, 30)]
    trials = joined(frame({"a": [sce]}, dataset=name, n_clusters=n) for name, n, sce in places)
    text = written(trials)("tables/summary.md").replace("*", "")
    assert "| a | 1.00 | 3.00 | 2.00 |" in text and "| a | 10.00 | 30.00 | 20.00 |" in text


def test_two_trials_get_no_interval(written):
    assert "±" not in written(frame({"ssc-tv": [2, 34]}, dataset="usps"))("comparison.md")


def test_every_file_of_an_unfinished_run_says_so(written, tmp_path):
    written(frame({"ssc-tv": [1, 2]}), cells=[cell("ssc-tv", planned=5, trials=2)])
    files = [path for path in tmp_path.rglob("*.*") if path.suffix != ".png"]
    assert len(files) > 6
    assert all("UNFINISHED: 3 trial(s)" in path.read_text(encoding="utf-8") for path in files)


def test_the_papers_tables_hold_only_the_papers_damage(written):
    errors = [frame({"ssc-tv": [sce]}, damage=kind) for kind, sce in [("blocks", 1), ("salt", 9)]]
    assert "SCE-Mean,1.00\n" in written(joined(errors))("table1.csv")


def test_kt3dmoseg_is_averaged_over_its_clips(written):
    keys = {"dataset": "kt3dmoseg", "damage": "gaps", "spa": 0.0}
    clips = [
        frame({"motion": [1, 2]}, n_clusters=2, **keys),
        frame({"motion": [9]}, trial="x", **keys),
    ]
    read = written(joined(clips))
    assert "| x | 9.00 |" in read("kt3dmoseg.md")
    assert "| Mean | 4.00 |\n| Median | 2.00 |" in read("kt3dmoseg.md")
    assert "**4.00 ± 4.36**" in read("tables/sce.md")


def planned(trials, **record):
    return {plot.name: plot for plot in plots(Overview(trials, record), "sce")}


def test_two_swept_axes_of_a_union_give_heat_maps_and_one_gives_curves():
    union = {"ambient": 50, "points": 50, "noise": 0, "angle": None, "shared": 0}
    cells = [cell("a", dataset=f"union (dim={d})", union=union | {"dim": d}) for d in (2, 10)]
    trials = joined(
        frame({"a": [d + spa], "b": [0]}, dataset=f"union (dim={d})", damage="pixels", spa=spa)
        for d, spa in product((10, 2), (0.5, 0.0))
    )
    plot = planned(trials, cells=cells)["phase_sce_dim_share"]
    assert plot.panels["a"].to_dict("index") == {2: {0: 2, 50: 2.5}, 10: {0: 10, 50: 10.5}}
    assert "missing entries" in plot.title and list(plot.panels) == ["a", "b"]
    plot = planned(trials[trials["spa"] > 0], cells=cells)["sce_by_dim"]
    assert list(plot.panels[""][0].y) == [2.5, 10.5] and "50% missing entries" in plot.title


def test_curves_follow_the_damage_and_the_swept_value():
    sweep = [
        frame({f"m (alpha={a})": [a + spa]}, spa=spa, entry="m", swept="alpha", value=str(a))
        for a, spa in product((100, 2, 10), (0.0, 0.5))
    ]
    drawn = planned(joined([*sweep, frame({"other": [7]}, spa=0.5)]))
    assert set(drawn) == {"sce_by_damage", "sce_sweep_alpha", "sce_by_time"}
    curve, level = drawn["sce_sweep_alpha"].panels["ORL, L=5: 50% blocks"]
    assert (list(curve.x), list(curve.y), list(level.y)) == ([2, 10, 100], [2.5, 10.5, 100.5], [7])
    curve = drawn["sce_by_damage"].panels["ORL, L=5: blocks"][0]
    assert (curve.look.title, list(curve.x), list(curve.y)) == ("m (alpha=2)", [0, 50], [2, 2.5])


def test_many_sets_are_averaged_into_one_panel():
    places = product(range(13), (0.1, 0.2))
    drawn = planned(joined(frame({"a": [i]}, dataset=f"set{i}", spa=spa) for i, spa in places))
    ((title, (curve,)),) = drawn["sce_by_damage"].panels.items()
    assert title == "Mean over the sets, L=5: blocks" and list(curve.y) == [6, 6]


@pytest.fixture(scope="module")
def odd_names(tmp_path_factory):
    """The real files of a run in which every name looks like markup."""
    errors = {name: [i, i + 1] for i, name in enumerate([*ODD, "ssc-tv"])}
    frames = [
        frame(errors, dataset=name, damage=kind)
        for name, kind in product(ODD[:2], ["blocks", ODD[1]])
    ]
    frames += [frame({"broken": [np.nan]}, dataset=ODD[0], error=ODD[0], tuned=ODD[1])]
    write_reports(Overview(joined(frames), {}), folder := tmp_path_factory.mktemp("report"))
    return folder


def test_names_stay_text_in_spreadsheets_and_plots_come_in_both_formats(odd_names):
    assert "'=1+1" in set(pd.read_csv(odd_names / "tables/sce.csv")["method"])
    for name in ("sce_by_damage", "sce_by_time"):
        assert (odd_names / f"plots/{name}.pdf").read_bytes().startswith(b"%PDF")
        assert (odd_names / f"plots/{name}.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex on the PATH")
@pytest.mark.parametrize("preamble", ["", r"\usepackage{graphicx}"])
def test_every_table_compiles(odd_names, tmp_path, preamble):
    body = "".join(rf"\input{{{path.as_posix()}}}\clearpage" for path in odd_names.rglob("*.tex"))
    assert body.count("input") >= 6
    document = rf"\documentclass{{article}}{preamble}\begin{{document}}{body}\end{{document}}"
    (tmp_path / "paper.tex").write_text(document)
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper.tex"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, check=False)
    assert result.returncode == 0, result.stdout[-600:]


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on the PATH")
def test_the_page_stands_alone_in_a_browser(odd_names, tmp_path):
    url, events = (tmp_path / "report.html").as_uri(), []
    shutil.copy(odd_names / "report.html", tmp_path)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.on("dialog", lambda dialog: (events.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda r: r.url.startswith("data:") or events.append(r.url))
        page.goto(url)
        assert events == [url] and page.locator("script").count() == 0
        assert set(ODD) < set(page.locator("#table-summary tbody th span").all_text_contents())
        assert page.locator("#table-summary b").all_text_contents() == ["0.50"] * 3
        assert ODD[0] in page.inner_text("#failures")
        widths = page.evaluate("[...document.images].map(image => image.naturalWidth)")
        assert len(widths) == 2 and min(widths) > 400
        page.locator("#sce summary").click()
        assert "0.50 ± 0.71" in page.inner_text("#table-sce")
        for link in page.locator("a:not([href^='#'])").all()[2:]:
            assert (odd_names / link.get_attribute("href")).exists()
        page.set_viewport_size({"width": 900, "height": 200})
        page.locator("#table-sce .scroll").evaluate("box => box.scrollTop = 999")
        box, head = (page.locator(f"#table-sce {s}").bounding_box() for s in (".scroll", "thead"))
        assert head["y"] == pytest.approx(box["y"], abs=2)
