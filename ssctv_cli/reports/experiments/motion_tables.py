"""Tables of the motion sets: Hopkins 155 as in Vidal's slides, and others clip by clip."""

from pathlib import Path

import pandas as pd

from ssctv_cli.datasets.sources.motion import hopkins_category
from ssctv_cli.estimators.registry import METHODS
from ssctv_cli.reports.experiments.formats import Table
from ssctv_cli.reports.experiments.paper_tables import summary
from ssctv_cli.reports.titles import dataset_title, in_order, method_title, percent

_ANY = 0  # number of motions
_CATEGORIES = ("Checkerboard", "Traffic", "Articulated", "All")


def motion_tables(trials: pd.DataFrame) -> list[Table]:
    """A table for each set and damage. Undamaged Hopkins 155 stands beside the published means."""
    published = pd.read_csv(Path(__file__).with_name("hopkins155-published.csv"), index_col=[0, 1])
    tables = []
    for (dataset, spa), block in trials.groupby(["dataset", "spa"]):
        benchmark, _, gross = dataset.partition("_gross")
        damage = [f"{percent(spa)} lost"] * bool(spa) + [f"{gross}% grossly wrong"] * bool(gross)
        name = dataset + f"_lost{100 * spa:g}" * bool(spa)
        caption = f"{dataset_title(benchmark)}, clustering error in percent"
        if damage:
            caption += f", with track points {' and '.join(damage)} (our own protocol)"
        if benchmark == "hopkins155":
            beside = published.iloc[:, :0] if damage else published
            tables.append(_by_category(name, caption, block, beside))
        else:
            tables.append(_by_clip(name, caption, block))
    return tables


def _by_clip(name: str, caption: str, trials: pd.DataFrame) -> Table:
    methods = in_order(trials["method"], METHODS)

    def row(title: str, part: pd.DataFrame, how: str = "mean") -> list[str]:
        return [title, *(summary("sce", how)(part[part["method"] == method]) for method in methods)]

    table = Table(
        name, caption, ["", *map(method_title, methods)], ["Clip", *["SCE"] * len(methods)]
    )
    for n_motions, block in trials.groupby("n_clusters"):
        table.sections.append(
            (f"{n_motions} motions", [row(*clip) for clip in block.groupby("trial")])
        )
    overall = [row("Mean", trials), row("Median", trials, "median")]
    table.sections.append((f"All clips ({trials['trial'].nunique()})", overall))
    return table


def _by_category(name: str, caption: str, trials: pd.DataFrame, published: pd.DataFrame) -> Table:
    methods = in_order(trials["method"], METHODS)
    table = Table(
        name,
        caption,
        [
            "",
            *(method_title(m) for m in methods for _ in range(2)),
            *["Published means"] * published.shape[1],
        ],
        ["Sequences", *["mean", "median"] * len(methods), *published.columns],
    )
    figures = published.map(lambda value: "" if pd.isna(value) else f"{value:.2f}")
    for n_motions in [*sorted(set(trials["n_clusters"])), _ANY]:
        block = trials[trials["n_clusters"] == n_motions] if n_motions else trials
        rows = []
        for kind in _CATEGORIES:
            part = block if kind == "All" else block[block["trial"].map(hopkins_category) == kind]
            cells = [part[part["method"] == method] for method in methods]
            ours = [summary("sce", how)(cell) for cell in cells for how in ("mean", "median")]
            theirs = figures.reindex([(n_motions, kind)], fill_value="").iloc[0]
            rows.append([f"{kind} ({part['trial'].nunique()})", *ours, *theirs])
        table.sections.append((f"{n_motions} motions" if n_motions else "All motions", rows))
    return table
