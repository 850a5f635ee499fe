"""The measurements behind docs/reproduction.md and docs/ssc-auto.md, all from seed 0.

Run with `make studies [PARTS="ablation count"]`.
"""

import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score
from threadpoolctl import threadpool_limits

from parts import CONFIGS, DATA, Row, images, problems, run_parts, settings
from ssctv_cli import SSCTV, AutoSSC
from ssctv_cli.core.metrics import clustering_error, mistakes
from ssctv_cli.core.repair.fills import mean_fill
from ssctv_cli.datasets.masks import Damage
from ssctv_cli.datasets.protocol import Problem
from ssctv_cli.datasets.seeds import stream
from ssctv_cli.experiments.cells import plan
from ssctv_cli.experiments.config import config_path, load_config
from ssctv_cli.experiments.runner import run_cells
from ssctv_cli.experiments.store import open_store
from ssctv_cli.experiments.workers import available_cores
from ssctv_cli.reports.canvas import new_figure, save_figure
from ssctv_cli.reports.image_tables import label, title

OUT = Path("results/studies")


def mean_error(model: Any, trials: list[Problem]) -> float:
    return float(
        np.mean([clustering_error(t.truth, model.fit_predict(t.damaged())) for t in trials])
    )


def cell_means(name: str, **overrides: Any) -> pd.DataFrame:
    """Run the L=3 configs with `overrides`, resumably."""
    paths = [config_path(f"{config}_L3") for config in CONFIGS.values()]
    cells = plan([(path, load_config(path, **overrides)) for path in paths], DATA)
    with open_store(OUT / ".store" / name) as store:
        if failures := run_cells(cells, store, available_cores(), None):
            raise RuntimeError(failures)
        trials = store.trials()
    return trials.groupby(["dataset", "spa", "method"], as_index=False)[["sce", "psnr"]].mean()


def printed() -> Iterator[Row]:
    """The paper's constants beside the calibrated ones, at L=3."""
    yield from cell_means("printed", methods=["ssc-tv", "ssc-tv-printed"]).to_dict("records")


def departures() -> Iterator[Row]:
    """SSC-TV at L=5 and 20% missing, with one calibrated choice undone at a time."""
    for dataset in CONFIGS:
        base, trials = SSCTV(5, **settings(dataset, "ssc-tv")), problems(dataset, 5, 0.2)
        variants = {
            "calibrated": {},
            "the class's defaults": dict.fromkeys(settings(dataset, "ssc-tv")),
            "the paper's beta, gamma and rho": {"beta": 5e4, "gamma": 5e4, "fit_weight": 1000},
            "C descends 100 times as long": {"descent_time": 100 * (base.descent_time or 4)},
        }
        for variant, changes in variants.items():
            model = SSCTV(**base.get_params() | changes)
            yield {"dataset": dataset, "variant": variant, "sce": mean_error(model, trials)}


def damage() -> Iterator[Row]:
    """All four methods at L=5, from 0 to 70% missing, ten trials each."""
    means = cell_means(
        "damage", trials=10, n_clusters=[5], spa=[tenths / 10 for tenths in range(8)]
    )
    figure = new_figure(11, 6)
    for column, dataset in zip(figure.subplots(2, 3, sharex=True).T, CONFIGS, strict=True):
        for method, curve in means[means["dataset"] == dataset].groupby("method"):
            for axes, score in zip(column, ["sce", "psnr"], strict=True):
                axes.plot(100 * curve["spa"], curve[score], marker="o", label=label(method))
                axes.grid(True, alpha=0.3)
        column[0].set(title=f"{title(dataset)}, L=5", ylabel="Mean SCE (%)")
        column[1].set(xlabel="Missing pixels (%)", ylabel="PSNR in the holes (dB)")
    figure.legend(*column[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    save_figure(figure, OUT / "damage.png")
    yield from means.to_dict("records")


def ablation() -> Iterator[Row]:
    """L=8 and 30% missing, with and without SSC-Auto's completion and its features."""
    for dataset in CONFIGS:
        errors: dict[str, list[float]] = {}
        for trial in problems(dataset, 8, 0.3):
            damaged = trial.damaged()
            filled = mean_fill(damaged.reshape(len(damaged), -1), damaged.shape[1:])
            for fill, data in {
                "mean fill": filled.reshape(damaged.shape),
                "completion": damaged,
            }.items():
                for view in ("pixels", "auto"):
                    labels = AutoSSC(8, view=view).fit_predict(data)
                    errors.setdefault(f"{fill}, {view}", []).append(
                        clustering_error(trial.truth, labels)
                    )
        yield {"dataset": dataset} | {name: np.mean(values) for name, values in errors.items()}


def harder() -> Iterator[Row]:
    """Every class at once at 30% missing (one trial), and four unequal classes at 20% (twenty)."""
    sizes = {"yaleb": (64, 48, 32, 21), "usps": (200, 100, 50, 25), "coil20": (72, 54, 36, 24)}
    for dataset in CONFIGS:
        data, rng = images(dataset), stream("unequal", dataset, 0)
        classes, missing = (
            np.unique(data.labels),
            Damage(0.2).mask(dataset, data.images.shape, DATA),
        )
        unequal = []
        for _ in range(20):
            members = (
                rng.permutation(np.flatnonzero(data.labels == c)) for c in rng.permutation(classes)
            )
            rows = np.concatenate([next(members)[:size] for size in sizes[dataset]])
            unequal.append(Problem(data.images[rows], missing[rows], data.labels[rows], None))
        yield {
            "dataset": dataset,
            "whole set": mean_error(AutoSSC(len(classes)), problems(dataset, len(classes), 0.3)),
            "unequal": mean_error(AutoSSC(4), unequal),
            "sizes": " ".join(map(str, sizes[dataset])),
        }


def confidence() -> Iterator[Row]:
    """The images of the L=8 cells, pooled."""
    for dataset in CONFIGS:
        trials = [trial for spa in (0.1, 0.2, 0.3) for trial in problems(dataset, 8, spa)]
        models = (AutoSSC(8).fit(trial.damaged()) for trial in trials)
        pairs = [
            (mistakes(t.truth, m.labels_), m.confidence_)
            for t, m in zip(trials, models, strict=True)
        ]
        wrong, trust = map(np.concatenate, zip(*pairs, strict=True))
        low = trust <= np.quantile(trust, 0.1)
        yield {
            "dataset": dataset,
            "mistakes": wrong.sum(),
            "auroc": roc_auc_score(wrong, -trust),
            "sce, least confident tenth": 100 * wrong[low].mean(),
            "sce, the rest": 100 * wrong[~low].mean(),
        }


def count() -> Iterator[Row]:
    """The estimated number of clusters at 20% missing, over L = 3, 5 and 8."""
    for dataset in CONFIGS:
        off = np.abs(
            [
                AutoSSC().fit(t.damaged()).n_clusters_ - k
                for k in (3, 5, 8)
                for t in problems(dataset, k, 0.2)
            ]
        )
        yield {
            "dataset": dataset,
            "exact %": 100 * np.mean(off == 0),
            "within one %": 100 * np.mean(off <= 1),
        }


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    threadpool_limits(1)
    run_parts(OUT, harder, count, ablation, confidence, departures, printed, damage)
