"""Which plots a run gets: each score against the damage and swept values, and error by time."""

import re
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd

from ssctv_cli.core.metrics import SCORES
from ssctv_cli.reports.experiments.drawing import Curve, Panels, Plot
from ssctv_cli.reports.experiments.standings import NO_DAMAGE, PLACE, SET, at_damage, main_damage
from ssctv_cli.reports.titles import damage_title, score_title, set_title

MAX_PANELS = 12  # beyond this, the sets are averaged
_LOG_RATIO = 20  # swept values that span more than this factor get a logarithmic axis
_BARS = "A bar, where there is one, spans the trials' standard deviation each way."


def plots(trials: pd.DataFrame, table: pd.DataFrame, means: pd.DataFrame) -> list[Plot]:
    """The plots of the standings `table` and their `means` that have something to show."""
    table = table.dropna(subset="mean")
    means = means.dropna(subset="mean").assign(std=float("nan"))
    return [plot for plot in _candidates(trials, table, means) if plot.panels]


def _candidates(trials: pd.DataFrame, table: pd.DataFrame, means: pd.DataFrame) -> Iterator[Plot]:
    swept = trials[["method", "entry", "swept", "value"]].dropna().drop_duplicates("method")
    for name, score in SCORES.items():
        y_label = score_title(score)
        few = partial(_few_panels, table[table["score"] == name], means[means["score"] == name])
        caption = f"{y_label} against the damage. {_BARS}"
        yield Plot(f"{name}_by_damage", caption, "Damaged share (%)", y_label, few(_by_damage))
        for key, values in swept.groupby("swept"):
            numbers = pd.to_numeric(values["value"], errors="coerce")
            is_numeric = numbers.notna().all()
            values["x"] = numbers if is_numeric else values["value"]
            yield Plot(
                re.sub(r"\W+", "_", f"{name}_sweep_{key}"),
                f"{y_label} against {key}; dashed lines are the methods without a sweep. {_BARS}",
                key,
                y_label,
                few(partial(_by_value, values=values, swept=set(swept["method"]))),
                is_log=is_numeric and 0 < _LOG_RATIO * numbers.min() < numbers.max(),
            )
    if len(table):
        damage = main_damage(table)
        sets, averaged = at_damage(table, damage), at_damage(means, damage)
        if sets.groupby(SET).ngroups > 1:
            sets = pd.concat([averaged, sets])
        caption = f"Error against time, with {damage_title(*damage)}; lower left is better. {_BARS}"
        y_label, panels = score_title(SCORES["sce"]), _few_panels(sets, averaged, _by_time)
        yield Plot("sce_by_time", caption, "Seconds a trial", y_label, panels, is_log=True)


def _few_panels(
    sets: pd.DataFrame, averaged: pd.DataFrame, panels_of: Callable[[pd.DataFrame], Panels]
) -> Panels:
    """The panels of each set or, if those are too many, of the means over the sets."""
    panels = panels_of(sets)
    return panels if len(panels) <= MAX_PANELS else panels_of(averaged) or panels


def _by_damage(rows: pd.DataFrame) -> Panels:
    """Curves over the share for each kind. Kinds with one share stand side by side in a panel."""
    panels = {}
    for (dataset, n_clusters), block in rows.groupby(SET, sort=False):
        title, lone = set_title(dataset, n_clusters), []
        for kind, damaged in block[block["spa"] > 0].groupby("damage", sort=False):
            part = block[block["damage"].isin([kind, NO_DAMAGE])]
            part = part[part["method"].isin(damaged["method"])]
            if not dataset:  # a curve must not join means over different numbers of sets
                part = part[part["trials"] == damaged["trials"].max()]
            if part["spa"].nunique() > 1:
                panels[f"{title}: {kind}"] = _curves(part, 100 * part["spa"])
            else:
                lone.append(part)
        if len(lone) > 1:
            points = pd.concat(lone)
            panels[title] = _curves(points, points["damage"].combine(points["spa"], damage_title))
    return panels


def _by_value(rows: pd.DataFrame, values: pd.DataFrame, swept: set[str]) -> Panels:
    """A curve for each entry among `values`, and a level line for each method not `swept`."""
    panels = {}
    for place, block in rows.groupby(PLACE, sort=False):
        points, others = block.merge(values, on="method"), block[~block["method"].isin(swept)]
        if len(points):
            levels = [Curve(row.method, None, np.array([row.mean])) for row in others.itertuples()]
            title = f"{set_title(*place[:2])}: {damage_title(*place[2:])}"
            panels[title] = _curves(points.assign(method=points["entry"]), points["x"]) + levels
    return panels


def _by_time(rows: pd.DataFrame) -> Panels:
    times = rows.loc[(rows["score"] == "seconds") & (rows["mean"] > 0), [*SET, "method", "mean"]]
    points = rows[rows["score"] == "sce"].merge(times.rename(columns={"mean": "seconds"}))
    blocks = points.groupby(SET, sort=False)
    return {set_title(*place): _curves(block, block["seconds"]) for place, block in blocks}


def _curves(rows: pd.DataFrame, x: pd.Series) -> list[Curve]:
    rows = rows.assign(x=x)
    if pd.api.types.is_numeric_dtype(x):
        rows = rows.sort_values("x", kind="stable")
    along, y, spread = (rows[column].to_numpy() for column in ("x", "mean", "std"))
    by_method = rows.groupby("method", sort=False).indices
    return [Curve(method, along[i], y[i], spread[i]) for method, i in by_method.items()]
