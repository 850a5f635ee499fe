"""The paper's Table 1 from our trials, and the tables that go beside it."""

from collections.abc import Callable
from pathlib import Path

import pandas as pd
from scipy.special import stdtrit

from ssctv_cli.datasets.catalog import SOURCES
from ssctv_cli.estimators.registry import METHODS
from ssctv_cli.reports.experiments.formats import Table
from ssctv_cli.reports.titles import dataset_title, in_order, method_title, percent, trial_counts

PAPER_METHODS = ["ssc-0", "ssc-ave", "ssc-tv"]
_CELL = ["n_clusters", "spa"]
Statistic = Callable[[pd.DataFrame], str]


def summary(column: str, how: str) -> Statistic:
    """The mean or median of a cell's `column`, as text.

    A cell with a failed trial says so, since a mean over the rest would flatter the method.
    """

    def statistic(cell: pd.DataFrame) -> str:
        if cell["sce"].isna().any():
            return f"{cell['sce'].isna().sum()} failed"
        return f"{cell[column].agg(how):.2f}" if cell[column].notna().any() else ""

    return statistic


def paper_tables(trials: pd.DataFrame) -> list[Table]:
    """Table 1, its layout for every method and for PSNR, and our figures beside the paper's."""
    errors = {"SCE-Mean": summary("sce", "mean"), "SCE-Median": summary("sce", "median")}
    mirrored = trials[trials["method"].isin(PAPER_METHODS)]
    tables = []
    if len(mirrored):
        tables.append(_grid("table1", "Clustering error in percent", mirrored, errors))
    if len(mirrored) < len(trials):
        tables.append(
            _grid("all_methods", "Clustering error in percent, all methods", trials, errors)
        )
    if trials["psnr"].notna().any():
        quality = {"PSNR-Mean": summary("psnr", "mean")}
        tables.append(
            _grid("psnr", "Restoration PSNR in dB over the missing pixels", trials, quality)
        )
    return tables + _beside_paper(trials)


def _trial_counts(trials: pd.DataFrame) -> str:
    return trial_counts(trials.groupby(["dataset", "n_clusters", "spa", "method"]).size())


def _grid(name: str, caption: str, trials: pd.DataFrame, rows: dict[str, Statistic]) -> Table:
    methods = in_order(trials["method"], METHODS)
    columns = [(spa, method) for spa in sorted(set(trials["spa"])) for method in methods]
    table = Table(
        name,
        f"{caption} ({_trial_counts(trials)})",
        ["", *(f"spa={percent(spa)}" for spa, _ in columns)],
        ["Alg.", *(method_title(method) for _, method in columns)],
    )
    for dataset in in_order(trials["dataset"], SOURCES):
        for n_clusters, block in trials[trials["dataset"] == dataset].groupby("n_clusters"):
            places = block.groupby(["spa", "method"]).indices
            cells = [block.iloc[places.get(column, [])] for column in columns]
            lines = [[row, *map(statistic, cells)] for row, statistic in rows.items()]
            table.sections.append(
                (f"{dataset_title(dataset)} dataset: {n_clusters} subjects", lines)
            )
    return table


def _beside_paper(trials: pd.DataFrame) -> list[Table]:
    paper = pd.read_csv(Path(__file__).with_name("wen2015-table1.csv"))
    trials = trials[["dataset", "n_clusters", "spa", "method", "trial", "sce"]]
    counterpart = trials["method"].replace("ssc-tv-printed", "ssc-tv")
    both = trials.assign(paper_method=counterpart).merge(
        paper.rename(columns={"method": "paper_method"})
    )
    if both.empty:
        return []
    methods = in_order(both["method"], METHODS)
    table = Table(
        "comparison",
        "Mean clustering error in percent, with its 95% interval (Student's t), beside that of "
        f"Wen et al. 2015 ({_trial_counts(both)}). The constants of SSC-TV are calibrated here, "
        "unlike those of the baselines; SSC-TV-printed has the paper's",
        ["", *(method_title(method) for method in methods for _ in range(2))],
        ["Cell", *["ours", "paper"] * len(methods)],
    )

    def line(name: str, block: pd.DataFrame) -> list[str]:
        # A mean over only some of the line's cells would not compare with the others.
        size, cells = block.groupby(_CELL).ngroups, (block[block["method"] == m] for m in methods)
        cells = (cell if cell.groupby(_CELL).ngroups == size else cell[:0] for cell in cells)
        return [
            name,
            *(text for c in cells for text in (_interval(c), _published(c))),
        ]

    for dataset in in_order(both["dataset"], SOURCES):
        block = both[both["dataset"] == dataset]
        lines = [
            line(f"L={n_clusters}, spa={percent(spa)}", cell)
            for (n_clusters, spa), cell in block.groupby(_CELL)
        ]
        table.sections.append((dataset_title(dataset), [*lines, line("All these cells", block)]))
    return [table]


def _published(trials: pd.DataFrame) -> str:
    return f"{trials['sce_mean'].mean():.2f}" if len(trials) else ""


def _interval(trials: pd.DataFrame) -> str:
    """Cells at one L share their trials' classes, so those trials are averaged, not pooled."""
    mean = summary("sce", "mean")(trials)
    by_trial = trials.groupby("trial")["sce"].mean()
    if len(by_trial) < 2 or trials["sce"].isna().any():
        return mean
    return f"{mean} ± {stdtrit(len(by_trial) - 1, 0.975) * by_trial.sem():.2f}"
