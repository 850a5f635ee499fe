"""Single trials whose images are shown: the demo, and the paper's figures."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from tqdm import tqdm

from ssctv_cli.core.graphs.links import strongest_links
from ssctv_cli.core.graphs.spectral import cut_graph
from ssctv_cli.core.metrics import clustering_error, psnr
from ssctv_cli.core.types import Array
from ssctv_cli.datasets.damage import Damage
from ssctv_cli.datasets.protocol import ImageTrials, Problem
from ssctv_cli.datasets.rendered import painted_balls
from ssctv_cli.errors import InputError
from ssctv_cli.experiments.cells import Cell, plan
from ssctv_cli.experiments.config import config_path, load_config
from ssctv_cli.experiments.runner import make_trial
from ssctv_cli.experiments.trial import Trial
from ssctv_cli.experiments.workers import KILLED, spread


@dataclass(frozen=True)
class Example:
    """What one method made of one trial."""

    dataset: str
    spa: float
    method: str
    n_clusters: int
    problem: Problem
    labels: Array
    restored: Array
    error: float
    psnr: float


def _example(dataset: str, spa: float, trial: Trial) -> Example:
    (model, labels), problem = trial.fit(), trial.problem
    error = clustering_error(problem.truth, labels)
    quality = psnr(problem.samples, model.restored_, problem.missing, problem.peak or 1)
    where = dataset, spa, trial.method, trial.n_clusters
    return Example(*where, problem, labels, model.restored_, error, quality)


def demo_examples(n_clusters: int = 5, spa: float = 0.4) -> list[Example]:
    """The methods of Table 1 on one trial of the embedded set."""
    data = painted_balls(n_clusters)
    missing = Damage(spa).draw(data.name, data.images.shape)
    problem = ImageTrials(data, missing, n_clusters, seed=0, count=1).problem("0")
    methods = ("ssc-0", "ssc-ave", "ssc-tv", "ssc-auto")
    return [_example(data.name, spa, Trial(problem, name, {}, n_clusters)) for name in methods]


def _cells(config: str, data_dir: Path, **overrides: Any) -> list[Cell]:
    path = config_path(config)
    return plan([(path, load_config(path, methods=["ssc-tv"], **overrides))], data_dir)


def paper_examples(config: str, data_dir: Path, seed: int, **overrides: Any) -> list[Example]:
    """SSC-TV on the first trial of each missing share of a standard config."""
    return [
        _example(cell.condition.dataset, cell.condition.spa, make_trial((cell, "0")))
        for cell in _cells(config, data_dir, seed=seed, **overrides)
    ]


def errors_by_links(data_dir: Path, trials: int, seed: int, processes: int) -> pd.DataFrame:
    """For Figure 5: SSC-TV's error on Yale B, by the number of links T that a sample keeps."""
    keys = {"trials": trials, "seed": seed, "spa": [0.1]}
    cells = [cell for n in (3, 5, 8) for cell in _cells(f"yale_L{n}", data_dir, **keys)]
    jobs = [(cell, name) for cell in cells for name in cell.condition.trials.names]
    rows = []
    with spread(_error_for_each_count, make_trial, jobs, processes) as results:
        for (cell, name), errors in tqdm(results, total=len(jobs), unit="trial"):
            if errors is None:
                raise InputError(f"trial {name} {KILLED}")
            rows += [(cell.condition.n_clusters, name, *pair) for pair in enumerate(errors)]
    return pd.DataFrame(rows, columns=["n_clusters", "trial", "T", "sce"])


def _error_for_each_count(trial: Trial) -> list[float]:
    """One solve, then a graph and a cut for each T from 0 to 10."""
    model, _ = trial.fit()
    usable = np.delete(np.arange(len(model.labels_)), list(model.flagged_))
    coefficients = model.representation_matrix_[np.ix_(usable, usable)]
    features = model.restored_[usable].reshape(len(usable), -1)
    errors = []
    for count in range(11):
        graph = strongest_links(coefficients, count)
        cut = cut_graph(graph, trial.n_clusters, features, trial.seed)
        labels = np.full(len(model.labels_), np.bincount(cut.labels).argmax())
        labels[usable] = cut.labels
        errors.append(clustering_error(trial.problem.truth, labels))
    return errors
