"""Figures 1 to 5 of Wen et al. 2015, from our own SSC-TV runs."""

from pathlib import Path

import numpy as np
import pandas as pd
from tqdm import tqdm

from ssctv_cli.core.graphs.links import strongest_links
from ssctv_cli.core.graphs.spectral import cut_graph
from ssctv_cli.core.metrics import clustering_error, mistakes
from ssctv_cli.core.types import Array
from ssctv_cli.datasets.protocol import Problem
from ssctv_cli.errors import InputError
from ssctv_cli.experiments.cells import Cell, plan
from ssctv_cli.experiments.config import config_path, load_config
from ssctv_cli.experiments.runner import make_trial
from ssctv_cli.experiments.trial import Trial
from ssctv_cli.experiments.workers import KILLED, spread
from ssctv_cli.files.atomic import write_text
from ssctv_cli.files.spreadsheet import csv_text
from ssctv_cli.reports.canvas import new_figure, save_figure, show_picture
from ssctv_cli.reports.montage import montage, to_rgb
from ssctv_cli.reports.titles import dataset_title

LINK_COUNTS = range(11)


def draw_figures(
    folder: Path, data_dir: Path, trials: int, seed: int, processes: int
) -> list[Path]:
    """Draw the five figures into `folder`, and return their paths."""

    def cells(*names: str, **overrides: object) -> list[Cell]:
        overrides |= {"methods": ["ssc-tv"], "trials": trials, "seed": seed}
        paths = map(config_path, names)
        return plan([(path, load_config(path, **overrides)) for path in paths], data_dir)

    sweeps = cells("yale_L3", "yale_L5", "yale_L8", spa=[0.1])
    samples = [cells(name) for name in ("yale_L3", "usps_L5", "coil_L5")]
    paths = [folder / f"figure{number}_montage.png" for number in (1, 2, 3, 4)]
    _whole_trial(sweeps[-1], paths[0])
    for by_spa, path in zip(samples, paths[1:], strict=True):
        _samples_by_damage(by_spa, path)
    return [*paths, _error_against_links(sweeps, folder, processes)]


def _solved(cell: Cell) -> tuple[Problem, Array, Array]:
    trial = make_trial((cell, "0"))
    model, labels = trial.fit()
    return trial.problem, model.restored_, labels


def _sheet(
    problem: Problem, images: Array, rows: Array, columns: int, wrong: Array | None = None
) -> Array:
    tiles = to_rgb(images[rows], 0, problem.peak or 1)
    return montage(
        tiles, columns, None if wrong is None else wrong[rows], gap=1 + images.shape[1] // 24
    )


def _whole_trial(cell: Cell, path: Path) -> None:
    """Figure 1."""
    problem, restored, labels = _solved(cell)
    wrong, everything = mistakes(problem.truth, labels), np.arange(len(labels))
    figure = new_figure(16, 15)
    grid = figure.add_gridspec(3, height_ratios=[10, 14, 2])
    top, middle, bottom = (figure.add_subfigure(grid[row]) for row in range(3))
    left, right = top.subplots(1, 2)
    show_picture(
        left, _sheet(problem, problem.samples, everything, 32), "(a) Original images of Yale B"
    )
    show_picture(
        right,
        _sheet(problem, problem.damaged(), everything, 32),
        f"(b) Incomplete images, {cell.condition.spa:.0%} missing",
    )
    middle.suptitle("(c) Recovered and clustered by SSC-TV, with mistakes outlined")
    for k, axes in enumerate(middle.subplots(cell.condition.n_clusters // 2, 2).flat):
        members = np.flatnonzero(labels == k)
        majority = np.bincount(problem.truth[members]).argmax()
        share = np.mean(problem.truth[members] == majority)
        caption = (
            f"Cluster {k + 1}: mostly subject {majority}, TP={share:.1%} and FP={1 - share:.1%}"
        )
        show_picture(axes, _sheet(problem, restored, members, 20, wrong), caption)
    shown = (
        _sheet(problem, restored, np.flatnonzero(wrong), 40) if wrong.any() else np.ones((1, 40, 3))
    )
    show_picture(bottom.subplots(), shown, f"(d) The {wrong.sum()} misclassified images")
    save_figure(figure, path)


def _samples_by_damage(cells: list[Cell], path: Path, per_class: int = 6) -> None:
    """Figures 2 to 4: a few images of each class, a row of panels for each missing fraction."""
    count = cells[0].condition.n_clusters
    figure = new_figure(12, len(cells) * (0.72 * count + 0.5))
    figure.suptitle(
        f"SSC-TV on {dataset_title(cells[0].condition.dataset)}, L={count}: a few images "
        "of each class, with mistakes outlined. TP and FP are the right and wrong shares of all"
    )
    for cell, (left, middle, right) in zip(cells, figure.subplots(len(cells), 3), strict=True):
        problem, restored, labels = _solved(cell)
        wrong = mistakes(problem.truth, labels)
        picks = [np.flatnonzero(problem.truth == c)[:per_class] for c in np.unique(problem.truth)]
        rows = np.sort(np.concatenate(picks))
        grouped = rows[np.argsort(labels[rows], kind="stable")]
        show_picture(left, _sheet(problem, problem.samples, rows, per_class), "(a) Original")
        show_picture(
            middle,
            _sheet(problem, problem.damaged(), rows, per_class),
            f"(b) {cell.condition.spa:.0%} missing",
        )
        caption = f"(c) Recovered, by cluster: TP={1 - wrong.mean():.1%}, FP={wrong.mean():.1%}"
        show_picture(right, _sheet(problem, restored, grouped, per_class, wrong), caption)
    save_figure(figure, path)


def errors_by_link_count(trial: Trial) -> list[float]:
    """One solve, then a graph and a cut for each T."""
    model, _ = trial.fit()
    usable = np.delete(np.arange(len(model.labels_)), list(model.flagged_))
    coefficients = model.representation_matrix_[np.ix_(usable, usable)]
    features = model.restored_[usable].reshape(len(usable), -1)
    errors = []
    for count in LINK_COUNTS:
        cut = cut_graph(
            strongest_links(coefficients, count), trial.n_clusters, features, trial.seed
        )
        labels = np.full(len(model.labels_), np.bincount(cut.labels).argmax())
        labels[usable] = cut.labels
        errors.append(clustering_error(trial.problem.truth, labels))
    return errors


def _error_against_links(cells: list[Cell], folder: Path, processes: int) -> Path:
    """Figure 5, and its numbers."""
    jobs = [(cell, name) for cell in cells for name in cell.condition.trials.names]
    rows = []
    with spread(errors_by_link_count, make_trial, jobs, processes) as results:
        for (cell, name), errors in tqdm(results, total=len(jobs), unit="trial"):
            if errors is None:
                raise InputError(f"trial {name} {KILLED}")
            rows += [
                (cell.condition.n_clusters, *pair) for pair in zip(LINK_COUNTS, errors, strict=True)
            ]
    table = pd.DataFrame(rows, columns=["n_clusters", "T", "sce"])
    means = table.groupby(["n_clusters", "T"], as_index=False)["sce"].mean().round(3)
    write_text(folder / "figure5.csv", csv_text(means))
    figure = new_figure(6.5, 4)
    axes = figure.subplots()
    for n_clusters, curve in means.groupby("n_clusters"):
        axes.plot(curve["T"], curve["sce"], marker="o", label=f"L = {n_clusters}")
    axes.set(xlabel="T, the coefficients kept for an image (0 keeps all)", ylabel="Mean SCE (%)")
    axes.set(xticks=LINK_COUNTS, ylim=(0, None))
    axes.set_title(f"SSC-TV on Yale B, 10% missing, {len(cells[0].condition.trials.names)} trials")
    axes.legend()
    axes.grid(alpha=0.3)
    save_figure(figure, folder / "figure5.png")
    return folder / "figure5.png"
