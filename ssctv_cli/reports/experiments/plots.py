"""Which plots a run gets: each score against the damage and against swept values; error by time."""

import re
from collections.abc import Iterator

import pandas as pd

from ssctv_cli.core.metrics import SCORES
from ssctv_cli.reports.experiments.drawing import Curve, Plot
from ssctv_cli.reports.experiments.standings import (
    NO_DAMAGE,
    PLACE,
    SET,
    at_damage,
    main_damage,
)
from ssctv_cli.reports.titles import damage_title, score_title, set_title

MAX_PANELS = 12  # beyond this, the sets are averaged
_BARS = "Bars span a standard deviation each way, over trials; means over sets have none."


def plots(trials: pd.DataFrame, table: pd.DataFrame, means: pd.DataFrame) -> Iterator[Plot]:
    """Only those that have something along their x axis."""
    table = table.dropna(subset="mean")
    means = means.dropna(subset="mean").assign(std=float("nan"))
    swept = trials[["method", "entry", "swept", "value"]].dropna()
    for name in SCORES:
        sets, averaged = (t[t["score"] == name] for t in (table, means))
        yield from _against_damage(name, sets, averaged)
        for key, values in swept.drop_duplicates("method").groupby("swept"):
            yield from _against_sweep(name, sets, averaged, key, values, set(swept["method"]))
    if len(table):
        yield from _error_against_time(table, means)


def _against_damage(score: str, sets: pd.DataFrame, averaged: pd.DataFrame) -> Iterator[Plot]:
    """Curves over the share, a panel for each kind. At one share, the kinds go along the axis."""
    if sets.empty or sets.groupby(SET)["spa"].nunique().max() < 2:
        if len(sets) and sets.groupby(SET)["damage"].nunique().max() > 1:
            yield _against_kinds(score, _few(sets, averaged, SET))
        return
    panels = {}
    rows = _few(sets, averaged, [*SET, "damage"], among=sets["damage"] != NO_DAMAGE)
    for place, block in rows.groupby(SET, sort=False):
        for kind in block.loc[block["spa"] > 0, "damage"].unique():
            part = block[block["damage"].isin([kind, NO_DAMAGE])]
            damaged = part[part["spa"] > 0]
            part = part[part["method"].isin(damaged["method"])]
            if not place[0]:  # a curve must not join means over different numbers of sets
                part = part[part["trials"] == damaged["trials"].max()]
            panels[f"{_panel_title(*place)}: {kind}"] = _curves(part, 100 * part["spa"])
    y_label = score_title(SCORES[score])
    caption = f"{y_label} against the damaged share. {_BARS}"
    yield Plot(f"{score}_by_damage", caption, "Damaged share (%)", y_label, panels)


def _against_kinds(score: str, rows: pd.DataFrame) -> Plot:
    kinds = rows["damage"].combine(rows["spa"], damage_title)
    panels = {
        _panel_title(*place): _curves(block, kinds)
        for place, block in rows.groupby(SET, sort=False)
    }
    y_label = score_title(SCORES[score])
    caption = f"{y_label} under each kind of damage. {_BARS}"
    return Plot(f"{score}_by_damage", caption, "Damage", y_label, panels)


def _against_sweep(
    score: str,
    sets: pd.DataFrame,
    averaged: pd.DataFrame,
    key: str,
    values: pd.DataFrame,
    all_swept: set[str],
) -> Iterator[Plot]:
    """A curve for each entry that sweeps `key`, and a level line for each unswept method."""
    numbers = pd.to_numeric(values["value"], errors="coerce")
    values = values.assign(x=numbers if numbers.notna().all() else values["value"])
    panels = {}
    for place, block in _few(sets, averaged, PLACE).groupby(PLACE, sort=False):
        points = block.merge(values, on="method")
        if len(points):
            others = block[~block["method"].isin(all_swept)]
            levels = [Curve(row.method, None, [row.mean]) for row in others.itertuples()]
            title = f"{_panel_title(*place[:2])}: {damage_title(*place[2:])}"
            panels[title] = _curves(points.assign(method=points["entry"]), points["x"]) + levels
    if panels:
        y_label, name = score_title(SCORES[score]), re.sub(r"\W+", "_", key)
        is_wide = numbers.notna().all() and 0 < 20 * numbers.min() < numbers.max()
        caption = f"{y_label} against {key}. {_BARS}"
        yield Plot(f"{score}_sweep_{name}", caption, key, y_label, panels, is_log=is_wide)


def _error_against_time(table: pd.DataFrame, means: pd.DataFrame) -> Iterator[Plot]:
    damage = main_damage(table)
    rows, averaged = at_damage(table, damage), at_damage(means, damage)
    count = rows.groupby(SET).ngroups
    if count > 1:
        rows = pd.concat([averaged, rows]) if count < MAX_PANELS else averaged
    times = rows.loc[rows["score"] == "seconds", [*SET, "method", "mean"]]
    points = rows[rows["score"] == "sce"].merge(times.rename(columns={"mean": "seconds"}))
    panels = {
        _panel_title(*place): _curves(block, block["seconds"].clip(lower=1e-4))
        for place, block in points.groupby(SET, sort=False)
    }
    if panels:
        caption = f"Error against time, with {damage_title(*damage)}; lower left is better. {_BARS}"
        y_label = score_title(SCORES["sce"])
        yield Plot("sce_by_time", caption, "Seconds a trial", y_label, panels, is_log=True)


def _few(
    sets: pd.DataFrame, averaged: pd.DataFrame, panel: list[str], among: pd.Series | None = None
) -> pd.DataFrame:
    """The sets' own standings, unless they would make too many panels."""
    count = (sets if among is None else sets[among]).groupby(panel).ngroups
    return averaged if count > MAX_PANELS and sets.groupby(SET).ngroups > 1 else sets


def _panel_title(dataset: str, n_clusters: int) -> str:
    return set_title(dataset, n_clusters) if dataset else "Mean over the sets"


def _curves(rows: pd.DataFrame, x: pd.Series) -> list[Curve]:
    rows = rows.assign(x=x)
    if pd.api.types.is_numeric_dtype(x):
        rows = rows.sort_values("x", kind="stable")
    x_values, y, spread = (rows[column].to_numpy() for column in ("x", "mean", "std"))
    by_method = rows.groupby("method", sort=False).indices
    return [Curve(method, x_values[i], y[i], spread[i]) for method, i in by_method.items()]
