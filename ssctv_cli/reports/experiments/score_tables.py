"""Tables of standings: by score, by tuned setting, and overviews of several data sets."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from ssctv_cli.reports.experiments.overview import Overview
from ssctv_cli.reports.experiments.standings import FIGURES, PLACE, SET, SIGNIFICANT, at_damage
from ssctv_cli.reports.experiments.table import WORSE, Cell, Entry, Table
from ssctv_cli.reports.experiments.titles import (
    damage_title,
    dataset_title,
    percent,
    score_title,
    set_title,
    trial_counts,
    with_clusters,
)

Standing = Any  # a row of `itertuples`
Layout = Callable[[Standing], tuple[str, str, str]]  # to its section, group and column
_SCOPE = {
    "psnr": " over the holes or, for unmarked damage, over whole images",
    "seconds": " a trial",
}
_LEGEND = (
    f"The best is bold; {WORSE} is worse than it in a paired t-test "
    f"(p < {SIGNIFICANT} after Holm's correction)."
)


def score_table(run: Overview, name: str) -> Table:
    """One score: a column for each data set or, without several to compare, for each damage."""
    rows, score = _of_score(run.standings, name), run.measures[name]
    caption = f"{score_title(score)}{_SCOPE.get(name, '')}: mean ± standard deviation"
    caption += f" ({trial_counts(rows['trials'])})."
    caption += "" if score.higher_is_better is None else f" {_LEGEND}"
    if not run.compares_sets:
        return _table(run, name, caption, rows, _by_damage)
    both = pd.concat([rows, _of_score(run.means, name)])
    return _table(run, name, caption, both, _by_set(rows, name_damage=True))


def other_scores(run: Overview) -> list[Table]:
    """The scores that have no table of their own, side by side. The CSV has every set's."""
    rows, means = (t[~t["score"].isin(run.featured)] for t in (run.standings, run.means))
    if rows.empty:
        return []
    shown = means if run.compares_sets and len(means) else rows
    by_score = shown.sort_values(
        "score", key=lambda names: names.map(list(run.measures).index), kind="stable"
    )

    def layout(row: Standing) -> tuple[str, str, str]:
        place = f"{set_title(row.dataset, row.n_clusters)}: {damage_title(row.damage, row.spa)}"
        return place, "", score_title(run.measures[row.score])

    caption = f"The other scores: means ({trial_counts(rows['trials'])}). {_LEGEND}"
    table = _table(run, "other_scores", caption, by_score.assign(std=np.nan), layout)
    table.numbers = _numbers(pd.concat([rows, means]), "score")
    return [table]


def overviews(run: Overview) -> list[Table]:
    """Mean errors: on each set under the summary's damage, and over the sets under each damage."""
    errors, means = (_of_score(t, "sce").assign(std=np.nan) for t in (run.real, run.means))
    sets, overall = at_damage(errors, *run.damage), at_damage(means, *run.damage)
    if not run.compares_sets or sets.empty:
        return []
    ranking = list(overall.sort_values(["shared_l", "mean"], kind="stable")["method"])
    title, layout = score_title(run.measures["sce"]), _by_set(sets, name_damage=False)
    caption = (
        f"Mean {title} with {damage_title(*run.damage)} ({trial_counts(sets['trials'])}). {_LEGEND}"
    )
    if others := sorted(set(errors["dataset"]) - set(sets["dataset"])):
        caption += f" Left out, for lack of that damage: {', '.join(map(dataset_title, others))}."
    rivals: list[Entry] = []
    for shared_l, contest in overall[overall["best"]].groupby("shared_l"):
        leaders, rows = list(contest["method"]), sets[sets["shared_l"] == shared_l]
        if rows["method"].nunique() == 1:
            continue
        scope = f"At L={shared_l}, " if shared_l and sets["shared_l"].nunique() > 1 else ""
        caption += f" {scope}{_verdict(run, leaders, rows)}"
        if len(leaders) == 1:
            rivals += _best_rivals(run, leaders[0], rows, layout)
    both = pd.concat([sets, overall])
    tables = [_table(run, "summary", caption, both, layout, ranking, rivals)]
    if means.groupby(["damage", "spa"]).ngroups > 1:
        caption = f"{title}, averaged over the sets that have each damage. {_LEGEND}"
        tables.append(_table(run, "by_damage", caption, means, _by_damage, ranking))
    return tables


def tuning_tables(run: Overview) -> list[Table]:
    """The settings that `tune` picked: a column for each damage, if the picks differ by it."""
    picks = run.trials.dropna(subset="tuned")[[*PLACE, "method", "tuned"]].drop_duplicates()
    if picks.empty:
        return []
    differs = picks.groupby([*SET, "method"])["tuned"].transform("nunique") > 1
    entries = (
        Entry(
            set_title(row.dataset, row.n_clusters),
            run.title(row.method),
            "",
            damage_title(row.damage, row.spa) if by_damage else "Every damage",
            Cell(row.tuned),
        )
        for row, by_damage in zip(picks.itertuples(), differs, strict=True)
    )
    return [Table("tuned", "The settings that tuning picked.", "Method", entries, numbers=picks)]


def _of_score(rows: pd.DataFrame, name: str) -> pd.DataFrame:
    return rows[rows["score"] == name]


def _by_damage(row: Standing) -> tuple[str, str, str]:
    kind, share = (row.damage, percent(row.spa)) if row.spa else ("no damage", "")
    return set_title(row.dataset, row.n_clusters), kind, share


def _by_set(rows: pd.DataFrame, name_damage: bool) -> Layout:
    """A column for each set. Its L heads the section if all sets share it, and else the column."""
    unshared = rows[rows["shared_l"] == 0].groupby("dataset")["n_clusters"].nunique()
    has_sections = rows["shared_l"].any()

    def layout(row: Standing) -> tuple[str, str, str]:
        section = damage_title(row.damage, row.spa) if name_damage else ""
        if has_sections and not row.shared_l:
            section = f"{section}, each set's own L" if section else "Each set's own L"
        column = dataset_title(row.dataset) or "Mean"
        if not row.shared_l and (not has_sections or unshared.get(row.dataset, 0) > 1):
            return section, column, with_clusters("", row.n_clusters)
        return with_clusters(section, row.shared_l), column, ""

    return layout


def _table(
    run: Overview,
    name: str,
    caption: str,
    rows: pd.DataFrame,
    layout: Layout,
    ranking: list[str] | None = None,
    below: list[Entry] | None = None,
) -> Table:
    """A row for each method, with each standing where the `layout` puts it."""
    entries = []
    for row in rows.itertuples():
        section, group, column = layout(row)
        entries.append(Entry(section, run.title(row.method), group, column, _cell(run, row)))
    order = map(run.title, dict.fromkeys([*(ranking or ()), *run.looks]))
    return Table(name, caption, "Method", entries + (below or []), order, _numbers(rows))


def _cell(run: Overview, row: Standing) -> Cell:
    decimals = run.measures[row.score].decimals
    text = f"{row.failed} failed" if row.failed else f"{row.mean:z.{decimals}f}"
    if row.dataset and np.isfinite(row.std):  # the sets' spread around their mean says nothing
        text += f" ± {row.std:.{decimals}f}"
    if row.p_holm < SIGNIFICANT and not row.best:
        text += WORSE
    return Cell(text, row.best, run.settings(row))


def _numbers(rows: pd.DataFrame, *more: str) -> pd.DataFrame:
    numbers = rows[[*PLACE, "method", *more, *FIGURES]]
    return numbers.map(lambda value: float(f"{value:.6g}") if isinstance(value, float) else value)


def _verdict(run: Overview, leaders: list[str], rows: pd.DataFrame) -> str:
    """Who has the least mean, and on which sets another method beats or equals it."""
    if len(leaders) > 1:
        return f"{' and '.join(map(run.title, leaders))} tie."
    beaten: list[str] = []
    tied: list[str] = []
    has_one_l = rows.groupby("dataset")["n_clusters"].nunique().max() == 1
    for (dataset, n_clusters), best in rows[rows["best"]].groupby(SET, sort=False)["method"]:
        if others := [run.title(method) for method in best if method not in leaders]:
            listed = tied if len(others) < len(best) else beaten
            listed.append(f"{set_title(dataset, 0 if has_one_l else n_clusters)} by {others[0]}")
    verdict = f"{run.title(leaders[0])} leads, and is beaten on {'; '.join(beaten) or 'no set'}."
    return f"{verdict} It is equalled on {'; '.join(tied)}." if tied else verdict


def _best_rivals(run: Overview, leader: str, rows: pd.DataFrame, layout: Layout) -> Iterator[Entry]:
    """The least error of any other method on each set; also among those that use no view."""
    rivals = rows[rows["method"] != leader].dropna(subset="mean")
    viewers = set(run.trials.dropna(subset="view")["method"])
    groups = {f"Best rival of {run.title(leader)}": rivals}
    if viewers & set(rivals["method"]):
        groups["Best rival without a view"] = rivals[~rivals["method"].isin(viewers)]
    for title, group in groups.items():
        best = group.sort_values("mean").drop_duplicates(SET)
        if len(best) == rows.groupby(SET).ngroups:
            mean = best[:1].assign(dataset="", n_clusters=0, mean=best["mean"].mean())
            for row in pd.concat([best, mean]).itertuples():
                section, heading, column = layout(row)
                yield Entry(section, title, heading, column, Cell(f"{row.mean:.2f}"))
