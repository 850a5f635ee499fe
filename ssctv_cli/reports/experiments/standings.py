"""From trials to standings: each method's mean and spread, the best, and a paired test against it.

A standing is a row with the columns `PLACE`, `score`, `method` and `FIGURES`. Its `shared_l` is its
number of clusters if all data sets have that number, and else 0: sets of one `shared_l` compare.
"""

import numpy as np
import pandas as pd
from scipy.special import stdtr

from ssctv_cli.core.metrics import SCORES, Score
from ssctv_cli.datasets.catalog import SOURCES
from ssctv_cli.datasets.damage import KINDS
from ssctv_cli.reports.experiments.titles import BUILT_IN, in_order

TIME = Score("seconds", "Time", "s", higher_is_better=False, decimals=3)
MEASURES = SCORES | {TIME.name: TIME}
SET, DAMAGE = ["dataset", "n_clusters"], ["damage", "spa"]
PLACE = SET + DAMAGE  # where methods meet on the same trials
FIGURES = ["trials", "failed", "mean", "std", "best", "p", "p_holm", "median"]
NO_DAMAGE = ""
SIGNIFICANT = 0.05
_USUAL_SHARE = 0.2
_ROUNDING = 2.5  # last digits: rounding four figures can part two equal gaps by 2


def standings(trials: pd.DataFrame, measures: dict[str, Score] = MEASURES) -> pd.DataFrame:
    """A standing for each place, score and method that has that score or a failed trial."""
    # At a share of 0 all kinds of damage are the same trial.
    trials = trials.assign(damage=trials["damage"].where(trials["spa"] > 0, NO_DAMAGE))
    trials = trials.drop_duplicates([*PLACE, "method", "trial"])
    trials = trials.assign(failed=trials["sce"].isna())
    keys = [*PLACE, "method", "trial", "failed"]
    values = trials[[*keys, *measures]].melt(keys, var_name="score").astype({"value": float})
    table = _compared(values, PLACE, measures)
    has_a_mean = table.groupby([*PLACE, "score"])["mean"].transform("count") > 0
    failed = (table["failed"] > 0) & (has_a_mean | (table["score"] == "sce"))
    table = table[table["mean"].notna() | failed]
    with_damage, with_l = (
        table.groupby(keys)["dataset"].transform("nunique")
        for keys in (DAMAGE, [*DAMAGE, "n_clusters"])
    )
    return _sorted(table.assign(shared_l=table["n_clusters"].where(with_l == with_damage, 0)))


def over_sets(table: pd.DataFrame, measures: dict[str, Score] = MEASURES) -> pd.DataFrame:
    """Standings whose "trials" are the sets' means, for methods that ran on all the sets."""
    place = [*DAMAGE, "shared_l"]
    values = table.assign(trial=table.groupby(SET).ngroup(), value=table["mean"])
    sets = values.groupby([*place, "score"])["trial"].transform("nunique")
    is_complete = values.groupby([*place, "score", "method"])["trial"].transform("size") == sets
    means = _compared(values[is_complete & (sets > 1)], place, measures)
    return _sorted(means.assign(dataset="", n_clusters=means["shared_l"]))


def usual_damage(trials: pd.DataFrame) -> tuple[str, float]:
    """The damage that the most data sets have; among equals, the first kind, nearest to 20%."""
    sets, kinds = trials.groupby(DAMAGE)["dataset"].nunique(), in_order(trials["damage"], KINDS)
    return min(sets.index, key=lambda d: (-sets[d], kinds.index(d[0]), abs(d[1] - _USUAL_SHARE)))


def at_damage(table: pd.DataFrame, kind: str, spa: float) -> pd.DataFrame:
    """The standings under one kind and share of damage."""
    return table[table["damage"].isin([kind, NO_DAMAGE]) & (table["spa"] == spa)]


def _compared(values: pd.DataFrame, place: list[str], measures: dict[str, Score]) -> pd.DataFrame:
    """Summarise each method's values, and test them against the best method's on the same trials.

    A method that lacks a value in any trial has no mean, since the rest would flatter it.
    """
    contest, cell = [*place, "score"], [*place, "score", "method"]
    by_cell = values.groupby(cell)
    table = by_cell["value"].agg(["size", "count", "mean", "std", "median"])
    table = table.assign(trials=table["size"], failed=by_cell["failed"].sum()).reset_index()
    is_short = (table["count"] < table["trials"]) | (table["failed"] > 0)
    table.loc[is_short, ["mean", "std", "median"]] = np.nan

    signs = {True: -1, False: 1, None: np.nan}
    sign = table["score"].map({name: signs[m.higher_is_better] for name, m in measures.items()})
    scale = 10.0 ** table["score"].map({name: m.decimals for name, m in measures.items()})
    table["loss"] = sign * table["mean"]
    least = table.groupby(contest)["loss"].transform("min")
    table["best"] = np.rint(table["loss"] * scale) == np.rint(least * scale)  # as they are shown

    winners = table[table["loss"] == least].drop_duplicates(contest)
    theirs = values.merge(winners[cell])[[*contest, "trial", "value"]]
    pairs = values.merge(theirs, on=[*contest, "trial"], suffixes=("", "_best"))
    digits = pairs["score"].map({n: m.decimals + m.more_decimals for n, m in measures.items()})
    pairs["gap"] = (pairs["value"] - pairs["value_best"]) * 10.0 ** digits.astype(float)
    table = table.join(_paired_t_test(pairs.groupby(cell)["gap"]).rename("p"), on=cell)
    table["p"] = table["p"].where(table["mean"].notna() & ~table.index.isin(winners.index))
    table["p_holm"] = _holm(table, contest)
    return table[[*cell, *FIGURES]]


def _paired_t_test(gaps: "pd.api.typing.SeriesGroupBy") -> pd.Series:
    """The two-sided p of t = mean(d) / (std(d) / sqrt(n)), with n - 1 degrees of freedom.

    The gaps are in units of the last recorded digit. If they are all equal but for that rounding,
    t is meaningless, so they get the p of the sign test.
    """
    n, mean = gaps.count(), gaps.mean()
    p = 2 * stdtr(n - 1, -(mean / gaps.sem()).abs())
    p = p.mask(gaps.max() - gaps.min() < _ROUNDING, 2.0 ** (1 - n))
    return p.where(mean.abs() > _ROUNDING, 1).where(n > 1)


def _holm(table: pd.DataFrame, contest: list[str]) -> pd.Series:
    """Holm's correction: the i-th smallest of m values counts m - i + 1 times, and none falls."""
    tested = table.dropna(subset="p").sort_values("p")
    tested["scaled"] = tested["p"] * (tested.groupby(contest).cumcount(ascending=False) + 1)
    return tested.groupby(contest)["scaled"].cummax().clip(upper=1)


def _sorted(table: pd.DataFrame) -> pd.DataFrame:
    known = {"dataset": SOURCES, "damage": [NO_DAMAGE, *KINDS], "method": BUILT_IN}

    def rank(column: pd.Series) -> pd.Series:
        if column.name not in known:
            return column
        return column.map(
            {v: i for i, v in enumerate(in_order(column.unique(), known[column.name]))}
        )

    order = ["dataset", "shared_l", *DAMAGE, "n_clusters", "method"]
    return table.sort_values(order, key=rank, ignore_index=True)
