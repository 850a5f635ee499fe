"""The demo's picture, and Figures 1 to 5 of Wen et al. 2015."""

from pathlib import Path

import numpy as np
import pandas as pd

from ssctv_cli.core.metrics import mistakes
from ssctv_cli.core.types import Array
from ssctv_cli.datasets.protocol import Problem
from ssctv_cli.experiments.examples import Example
from ssctv_cli.files.atomic import write_text
from ssctv_cli.files.spreadsheet import csv_text
from ssctv_cli.reports.canvas import new_figure, save_figure, save_strips, show_picture
from ssctv_cli.reports.experiments.drawing import Curve, Look, Plot
from ssctv_cli.reports.experiments.titles import dataset_title, method_title
from ssctv_cli.reports.montage import montage, to_rgb


def _sheet(
    problem: Problem, images: Array, rows: Array, columns: int, wrong: Array | None = None
) -> Array:
    tiles = to_rgb(images[rows], 0, problem.peak or 1)
    return montage(
        tiles, columns, None if wrong is None else wrong[rows], gap=1 + images.shape[1] // 24
    )


def _first_of_each_class(truth: Array, count: int) -> Array:
    return np.concatenate([np.flatnonzero(truth == label)[:count] for label in np.unique(truth)])


def draw_demo(examples: list[Example], path: Path) -> None:
    """A few images before their damage, after it, and as each method restores them."""
    problem, rows = examples[0].problem, _first_of_each_class(examples[0].problem.truth, 3)
    strips = {"Original": problem.samples, f"{examples[0].spa:.0%} missing": problem.seen}
    for each in examples:
        scores = f"{each.error:.1f}% in the wrong cluster, {each.psnr:.1f} dB in the holes"
        strips[f"{method_title(each.method)}: {scores}"] = each.restored
    save_strips({title: _sheet(problem, X, rows, len(rows)) for title, X in strips.items()}, path)


def draw_whole_trial(example: Example, path: Path) -> None:
    """Figure 1."""
    problem, restored, labels = example.problem, example.restored, example.labels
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
        _sheet(problem, problem.seen, everything, 32),
        f"(b) Incomplete images, {example.spa:.0%} missing",
    )
    middle.suptitle("(c) Recovered and clustered by SSC-TV, with mistakes outlined")
    for k, axes in enumerate(middle.subplots(example.n_clusters // 2, 2).flat):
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


def draw_samples(examples: list[Example], path: Path, per_class: int = 6) -> None:
    """Figures 2 to 4: a few images of each class, a row of panels for each missing fraction."""
    count = examples[0].n_clusters
    figure = new_figure(12, len(examples) * (0.72 * count + 0.5))
    figure.suptitle(
        f"SSC-TV on {dataset_title(examples[0].dataset)}, L={count}: a few images "
        "of each class, with mistakes outlined. TP and FP are the right and wrong shares of all"
    )
    for each, (left, middle, right) in zip(
        examples, figure.subplots(len(examples), 3), strict=True
    ):
        problem, restored, labels = each.problem, each.restored, each.labels
        wrong = mistakes(problem.truth, labels)
        rows = np.sort(_first_of_each_class(problem.truth, per_class))
        grouped = rows[np.argsort(labels[rows], kind="stable")]
        show_picture(left, _sheet(problem, problem.samples, rows, per_class), "(a) Original")
        show_picture(
            middle,
            _sheet(problem, problem.seen, rows, per_class),
            f"(b) {each.spa:.0%} missing",
        )
        caption = f"(c) Recovered, by cluster: TP={1 - wrong.mean():.1%}, FP={wrong.mean():.1%}"
        show_picture(right, _sheet(problem, restored, grouped, per_class, wrong), caption)
    save_figure(figure, path)


def draw_errors_by_links(errors: pd.DataFrame, path: Path) -> None:
    """Figure 5, and its numbers beside it."""
    means = errors.groupby(["n_clusters", "T"], as_index=False)["sce"].mean().round(3)
    write_text(path.with_suffix(".csv"), csv_text(means))
    curves = [
        Curve(Look(f"L = {count}", f"C{i}"), rows["T"].to_numpy(), rows["sce"].to_numpy())
        for i, (count, rows) in enumerate(means.groupby("n_clusters"))
    ]
    title = f"SSC-TV on Yale B with 10% blocks, {errors['trial'].nunique()} trials"
    x_label = "T, the coefficients kept (0 keeps all)"
    Plot(path.stem, title, x_label, "Mean SCE (%)", {"": curves}).save(path.parent, ["png"])
