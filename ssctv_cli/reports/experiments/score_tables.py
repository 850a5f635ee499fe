"""Tables of standings: one for each score, and overviews of a run on several data sets."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd

from ssctv_cli.core.metrics import Score
from ssctv_cli.estimators.registry import METHODS
from ssctv_cli.reports.experiments.formats import WORSE, Bold, Row, Table
from ssctv_cli.reports.experiments.standings import (
    DAMAGE,
    FIGURES,
    MEASURES,
    PLACE,
    SET,
    SIGNIFICANT,
    at_damage,
    main_damage,
    shared_clusters,
)
from ssctv_cli.reports.titles import (
    damage_title,
    dataset_title,
    in_order,
    method_title,
    percent,
    score_title,
    set_title,
    trial_counts,
    with_clusters,
)

Standing = Any  # a row of `itertuples`
Heading = tuple[str, str]
_SCOPE = {
    "psnr": " over the holes or, for unmarked damage, over whole images",
    "seconds": " a trial",
}
_LEGEND = (
    f"The best is bold; {WORSE} is worse than it in a paired t-test "
    f"(p < {SIGNIFICANT} after Holm's correction)"
)


def score_tables(table: pd.DataFrame, means: pd.DataFrame) -> list[Table]:
    """For each score, the methods by data set or, where there is only one, by damage."""
    tables = []
    for name, score in MEASURES.items():
        rows = table[table["score"] == name]
        if rows.empty:
            continue
        counts = trial_counts(rows["trials"])
        title = score_title(score) + _SCOPE.get(name, "")
        caption = f"{title}: mean ± standard deviation ({counts}). {_LEGEND}."
        if table["dataset"].nunique() > 1:
            both = pd.concat([rows, means[means["score"] == name]])
            tables.append(_table(name, caption, both, score, _by_set(rows), _damage_sections(rows)))
        else:
            tables.append(_table(name, caption, rows, score, _by_damage, _set_section))
    return tables


def overviews(table: pd.DataFrame, means: pd.DataFrame) -> list[Table]:
    """Mean errors: on each set under the main damage, and over the sets under each damage."""
    if table["dataset"].nunique() < 2:
        return []
    score, damage = MEASURES["sce"], main_damage(table)
    errors, means = (t[t["score"] == "sce"].assign(std=np.nan) for t in (table, means))
    sets, overall = at_damage(errors, damage), at_damage(means, damage)
    ranking = list(overall.sort_values("mean", kind="stable")["method"])
    caption = f"Mean {score_title(score)} with {damage_title(*damage)}"
    caption += f" ({trial_counts(sets['trials'])}). {_LEGEND}."
    if others := sorted(set(errors["dataset"]) - set(sets["dataset"])):
        caption += f" Left out, for lack of that damage: {', '.join(map(dataset_title, others))}."
    summary = _table(
        "summary", caption, pd.concat([sets, overall]), score, _by_set(sets), order=ranking
    )
    if overall["mean"].notna().any():
        _add_best_rival(summary, sets, ranking[0], score)
    if means[["damage", "spa"]].drop_duplicates().shape[0] < 2:
        return [summary]
    caption = f"{score_title(score)}, averaged over the sets that have each damage. {_LEGEND}."
    return [summary, _table("by_damage", caption, means, score, _by_damage, order=ranking)]


def tuning_tables(trials: pd.DataFrame) -> list[Table]:
    """The settings that `tune` picked, if it was used."""
    picks = trials.dropna(subset="tuned")
    if picks.empty:
        return []
    caption = "The settings that tuning picked"
    table = Table("tuned", caption, ["", ""], ["Method", "Settings"])
    for (dataset, n_clusters), rows in picks.groupby(SET):
        chosen = rows.groupby("method")["tuned"].unique()
        lines = [[method_title(method), "; ".join(values)] for method, values in chosen.items()]
        table.sections.append((set_title(dataset, n_clusters), lines))
    table.numbers = picks[[*PLACE, "method", "tuned"]].drop_duplicates()
    return [table]


def _by_set(rows: pd.DataFrame) -> Callable[[Standing], Heading]:
    """A column for each set and L. Several L share one where no damage has two of them."""
    share_a_column = rows.groupby(["dataset", *DAMAGE])["n_clusters"].nunique().max() == 1
    counts = rows.groupby("dataset")["n_clusters"].unique()

    def heading(row: Standing) -> Heading:
        if not row.dataset:
            return "Mean", ""
        numbers = " or ".join(map(str, counts[row.dataset] if share_a_column else [row.n_clusters]))
        return dataset_title(row.dataset), f"L={numbers}" * bool(row.n_clusters)

    return heading


def _by_damage(row: Standing) -> Heading:
    kind, share = (row.damage, percent(row.spa)) if row.spa else ("no damage", "")
    return kind, share if row.dataset else with_clusters(share, row.n_clusters)


def _damage_sections(rows: pd.DataFrame) -> Callable[[Standing], str]:
    shared = shared_clusters(rows).to_dict()
    return lambda row: with_clusters(damage_title(row.damage, row.spa), shared[row.damage, row.spa])


def _set_section(row: Standing) -> str:
    return set_title(row.dataset, row.n_clusters)


def _table(
    name: str,
    caption: str,
    rows: pd.DataFrame,
    score: Score,
    heading: Callable[[Standing], Heading],
    section: Callable[[Standing], str] = lambda row: "",
    order: Iterable[str] = METHODS,
) -> Table:
    """A line for each method, with each standing under its `heading` and in its `section`."""
    headings: dict[Heading, None] = {}
    sections: dict[str, dict[str, dict[Heading, str]]] = {}
    for row in rows.itertuples():
        headings[heading(row)] = None
        line = sections.setdefault(section(row), {}).setdefault(row.method, {})
        line[heading(row)] = _figure(row, score)
    groups, columns = zip(("", "Method"), *headings, strict=True)
    numbers = rows[[*PLACE, "method", *FIGURES]].map(_six_digits)
    table = Table(name, caption, list(groups), list(columns), numbers=numbers)
    for title, lines in sections.items():
        methods = in_order(lines, order)
        table.sections.append(
            (title, [[method_title(m), *(lines[m].get(h, "") for h in headings)] for m in methods])
        )
    return table


def _figure(row: Standing, score: Score) -> str:
    if row.failed:
        return f"{row.failed} failed"
    text = f"{row.mean:z.{score.decimals}f}"
    if row.dataset and np.isfinite(row.std):  # the sets' spread around their mean says nothing
        text += f" ± {row.std:.{score.decimals}f}"
    return Bold(text) if row.best else text + WORSE * (row.p_holm < SIGNIFICANT)


def _six_digits(value: object) -> object:
    return float(f"{value:.6g}") if isinstance(value, float) else value


def _add_best_rival(summary: Table, sets: pd.DataFrame, leader: str, score: Score) -> None:
    """Below the leader's rivals, the best of them on each set; the caption says where one wins."""
    errors = sets.pivot(index=SET, columns="method", values="mean").round(score.decimals)
    errors = errors.loc[list(dict.fromkeys(zip(*(sets[key] for key in SET), strict=True)))]
    rivals = errors.drop(columns=leader)
    least = rivals.min(axis=1)
    if least.isna().any():
        return
    figures: Row = [f"{error:.{score.decimals}f}" for error in [*least, least.mean()]]
    summary.sections.append(("", [[f"Best rival of {method_title(leader)}", *figures]]))
    lost = rivals[least < errors[leader]].idxmin(axis=1)
    places = [f"{set_title(*place)} ({method_title(rival)})" for place, rival in lost.items()]
    summary.caption += f" {method_title(leader)} leads, and is beaten on "
    summary.caption += f"{'; '.join(places) or 'no set'}."
