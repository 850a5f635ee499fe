"""The measurements behind docs/reproduction.md, all from seed 0.

Run with `make studies [PARTS="tuning departures"]`.
"""

import warnings
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from parts import CONFIGS, DATA, Row, problems, run_parts, settings
from ssctv_cli import SSCTV
from ssctv_cli.core.metrics import SCORES, clustering_error
from ssctv_cli.datasets.protocol import Problem
from ssctv_cli.experiments.cells import plan
from ssctv_cli.experiments.config import config_path, load_config
from ssctv_cli.experiments.results import open_results
from ssctv_cli.experiments.runner import run_cells
from ssctv_cli.inputs.progress import CORES
from ssctv_cli.reports.experiments.drawing import Curve, Look, Plot
from ssctv_cli.reports.experiments.titles import BUILT_IN, dataset_title, score_title

OUT = Path("results/studies")
SMALL_CONFIGS = [f"{name}_L3" for name in CONFIGS.values()]


def run(part: str, configs: list[str], **overrides: Any) -> pd.DataFrame:
    """The trials of the standard `configs` with `overrides`. An interrupted part resumes."""
    paths = map(config_path, configs)
    cells = plan([(path, load_config(path, **overrides)) for path in paths], DATA)
    with open_results(OUT / ".store" / part) as results:
        if failures := run_cells(cells, results.store, CORES, None):
            raise RuntimeError(failures)
        return results.trials()


def cell_means(trials: pd.DataFrame) -> pd.DataFrame:
    """The mean scores of each method on each data set and missing share."""
    return trials.groupby(["dataset", "spa", "method"], as_index=False)[["sce", "psnr"]].mean()


def compared(errors: pd.Series, reference: pd.Series) -> Row:
    """The mean error, and its difference from `reference` on the same trials."""
    excess = errors - reference
    return {"sce": errors.mean(), "excess": excess.mean(), "standard error": excess.sem()}


def tuning() -> Iterator[Row]:
    """The paper's methods with the same budget for tuning, each against SSC-TV."""
    for dataset, trials in run("tuning", ["equal_tuning"]).groupby("dataset"):
        errors = trials.pivot(index="trial", columns="method", values="sce")
        for method, chosen in trials.groupby("method")["tuned"].first().items():
            row = {"dataset": dataset, "method": method, "chosen": chosen}
            yield row | compared(errors[method], errors["ssc-tv"])


def departures() -> Iterator[Row]:
    """SSC-TV at L=5 and 20% missing, with one calibrated choice changed at a time."""
    for dataset in CONFIGS:
        chosen, trials = settings(dataset, "ssc-tv"), problems(dataset, 5, 0.2)
        weights = ("fit_weight", "beta", "gamma")
        variants = {
            "calibrated": chosen,
            "the class's defaults": {},
            "the paper's beta, gamma and rho": chosen
            | {"beta": 5e4, "gamma": 5e4, "fit_weight": 1000},
            "C descends 25 times as long": chosen | {"descent_time": 25 * chosen["descent_time"]},
            # The l1 norm has the weight 1, so it vanishes as all other weights grow together.
            "no l1 term": chosen | {name: 1e6 * chosen[name] for name in weights},
        }
        fits = {
            variant: pd.DataFrame(error_and_density(SSCTV(5, **given), trial) for trial in trials)
            for variant, given in variants.items()
        }
        for variant, scores in fits.items():
            row = {"dataset": dataset, "variant": variant, "non-zero %": scores["density"].mean()}
            yield row | compared(scores["sce"], fits["calibrated"]["sce"])


def error_and_density(model: SSCTV, trial: Problem) -> Row:
    """The clustering error and the share of non-zero coefficients, both in percent."""
    model.fit(trial.damaged())
    density = 100 * np.mean(model.representation_matrix_ != 0)
    return {"sce": clustering_error(trial.truth, model.labels_), "density": density}


def defaults() -> Iterator[Row]:
    """SSC-TV's derived `fit_weight` beside fixed ones, on sets that did not shape its rule."""
    trials = run("defaults", ["ssc_tv_defaults"])
    yield from cell_means(trials).to_dict("records")


def printed() -> Iterator[Row]:
    """The paper's constants beside the calibrated ones, at L=3."""
    trials = run("printed", SMALL_CONFIGS, methods=["ssc-tv", "ssc-tv-printed"])
    yield from cell_means(trials).to_dict("records")


def damage() -> Iterator[Row]:
    """All four methods at L=5, from 0 to 70% missing, five trials each."""
    shares = [tenths / 10 for tenths in range(8)]
    means = cell_means(run("damage", SMALL_CONFIGS, trials=5, n_clusters=[5], spa=shares))
    panels: dict[str, list[Curve]] = {}
    for score, dataset in product((SCORES["sce"], SCORES["psnr"]), CONFIGS):
        panels[f"{dataset_title(dataset)}: {score_title(score)}"] = [
            Curve(
                Look(*BUILT_IN[method]), 100 * rows["spa"].to_numpy(), rows[score.name].to_numpy()
            )
            for method, rows in means[means["dataset"] == dataset].groupby("method")
        ]
    title = "Five classes with missing blocks, means of five trials"
    Plot("damage", title, "Missing pixels (%)", "", panels).save(OUT, ["png"])
    yield from means.to_dict("records")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    threadpool_limits(1)
    run_parts(OUT, tuning, departures, defaults, printed, damage)
