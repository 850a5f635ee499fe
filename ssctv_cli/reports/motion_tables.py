"""The Hopkins 155 tables of Vidal's slides, ours beside the published figures."""

from pathlib import Path

import pandas as pd

from ssctv_cli.datasets.sources.motion import hopkins_category
from ssctv_cli.estimators.registry import METHODS
from ssctv_cli.reports.image_tables import in_order, label, summary
from ssctv_cli.reports.table import Table

_ANY = 0  # number of motions
_CATEGORIES = ("Checkerboard", "Traffic", "Articulated", "All")


def motion_tables(trials: pd.DataFrame) -> list[Table]:
    published = pd.read_csv(Path(__file__).with_name("hopkins155-published.csv"), index_col=[0, 1])
    tables = []
    for (dataset, spa), block in trials.groupby(["dataset", "spa"]):
        damage = [f"{100 * spa:g}% lost"] * bool(spa)
        damage += [f"{dataset.partition('_gross')[2]}% grossly wrong"] * (dataset != "hopkins155")
        name = dataset + f"_lost{100 * spa:g}" * bool(spa)
        caption = "Hopkins 155, clustering error in percent"
        if damage:
            caption += f", with track points {' and '.join(damage)} (our own protocol)"
        tables.append(_table(name, caption, block, published.iloc[:, : 0 if damage else None]))
    return tables


def _table(name: str, caption: str, trials: pd.DataFrame, published: pd.DataFrame) -> Table:
    methods = in_order(trials["method"], list(METHODS))
    table = Table(
        name,
        caption,
        [
            "",
            *(label(m) for m in methods for _ in range(2)),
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
