"""Which plots a run gets: a score against the damage, a swept value or a union's parameters."""

import re
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd

from ssctv_cli.core.metrics import COMPLETION, Score
from ssctv_cli.reports.experiments.drawing import Curve, Plot
from ssctv_cli.reports.experiments.overview import Overview
from ssctv_cli.reports.experiments.standings import NO_DAMAGE, PLACE, SET, at_damage
from ssctv_cli.reports.experiments.titles import damage_title, score_title, set_title

Panels = dict[str, list[Curve]]
_MOST_PANELS = 12  # beyond this, the sets are averaged
_LOG_RATIO = 20  # swept values that span more than this factor get a logarithmic axis
_AXIS_LABELS = {
    "ambient": "Ambient dimension",
    "dim": "Dimension of a subspace",
    "points": "Points on a subspace",
    "noise": "Length of the noise",
    "angle": "Angle (degrees)",
    "shared": "Shared dimensions",
    "n_clusters": "Number of subspaces",
    "share": "Damaged share (%)",
}


def plots(run: Overview, name: str) -> list[Plot]:
    """The plots of one score that have something to show."""
    score = run.measures[name]
    sets, means = (t[t["score"] == name].dropna(subset="mean") for t in (run.standings, run.means))
    means, label = means.assign(std=np.nan), score_title(score)

    def few(panels_of: Callable[[pd.DataFrame], Panels]) -> Panels:
        panels = panels_of(sets)
        if len(panels) <= _MOST_PANELS:
            return panels
        return panels_of(means) or ({} if run.unions else panels)

    title, by_damage = f"{label} against the damage", few(partial(_by_damage, run))
    found = list(_of_unions(run, score, sets)) if run.unions else []
    found.append(Plot(f"{name}_by_damage", title, _AXIS_LABELS["share"], label, by_damage))
    swept = run.trials[["method", "entry", "swept", "value"]].dropna().drop_duplicates("method")
    for key, values in swept.groupby("swept"):
        numbers = pd.to_numeric(values["value"], errors="coerce")
        is_numeric = numbers.notna().all()
        values["x"] = numbers if is_numeric else values["value"]
        panels = few(partial(_by_value, run, values, set(swept["method"])))
        is_log = is_numeric and 0 < _LOG_RATIO * numbers.min() < numbers.max()
        title = f"{label} against {key}"
        found.append(Plot(_slug(name, "sweep", key), title, key, label, panels, is_log))
    if name == "sce":
        panels = _by_time(run, run.means.assign(std=np.nan)) or _by_time(run, run.standings)
        title = f"Error against time, with {damage_title(*run.damage)}"
        if len(panels) <= _MOST_PANELS:
            found.append(Plot("sce_by_time", title, "Seconds a trial", label, panels, is_log=True))
    return [plot for plot in found if plot.panels]


def _slug(*parts: object) -> str:
    return re.sub(r"[^\w-]+", "_", "_".join(map(str, parts))).strip("_")


def _of_unions(run: Overview, score: Score, rows: pd.DataFrame) -> Iterator[Plot]:
    """Heat maps where a union has two swept axes, one for each value of any others; else curves."""
    parameters = pd.DataFrame.from_dict(run.unions, orient="index", dtype=float)
    rows = rows[rows["dataset"].isin(run.unions)].join(parameters, on="dataset")
    families = [re.sub(r"=[^,)]*", "", dataset) for dataset in rows["dataset"]]  # union (dim)
    rows = rows.assign(share=(100 * rows["spa"]).round(6), family=families)
    label, names = score_title(score), set()
    for family, block in rows.groupby("family", sort=False):
        for kind in block.loc[block["spa"] > 0, "damage"].unique().tolist() or [NO_DAMAGE]:
            part = block[block["damage"].isin([kind, NO_DAMAGE])]
            axes = [axis for axis in _AXIS_LABELS if part[axis].nunique(dropna=False) > 1]
            if axes in ([], ["share"]):  # the plot against the damage shows that
                continue
            *others, y, x = axes if axes[1:] else ["", *axes]
            for _, cut in part.groupby(["family", *others], dropna=False):
                first = cut.iloc[0]
                fixed = [axis for axis in _AXIS_LABELS if axis not in (x, y, "share")]
                given = ", ".join(f"{axis}={first[axis]:g}" for axis in fixed if first[axis] > 0)
                damage = "missing entries" if kind == "pixels" else kind
                damage = damage if x == "share" else damage_title(damage, first["spa"])
                title = f"{label} on {family.partition(' (')[0]} ({given}) with {damage}"
                name = _slug("phase", score.name, y, x) if y else _slug(score.name, "by", x)
                name = _slug(name, *(f"{axis}{first[axis]:g}" for axis in others))
                name = _slug(name, family, kind) if name in names else name
                names.add(name)
                if not y:
                    yield Plot(name, title, _AXIS_LABELS[x], label, {"": _curves(run, cut, cut[x])})
                    continue
                grid = cut.pivot(index=y, columns=["method", x], values="mean")
                maps = {
                    run.title(method): grid[method].reindex(columns=np.unique(cut[x]))
                    for method in cut["method"].unique()
                }
                labels = _AXIS_LABELS[x], _AXIS_LABELS[y]
                # Worse than a fill with zeros is simply a failure, however large.
                ceiling = 1 if score is COMPLETION else np.inf
                yield Plot(name, title, *labels, maps, False, bool(score.higher_is_better), ceiling)


def _by_damage(run: Overview, rows: pd.DataFrame) -> Panels:
    """Curves over the share for each kind. Kinds with one share stand side by side in a panel."""
    panels = {}
    for (dataset, n_clusters), block in rows.groupby(SET, sort=False):
        title, lone = set_title(dataset, n_clusters), []
        for kind, damaged in block[block["spa"] > 0].groupby("damage", sort=False):
            part = block[block["damage"].isin([kind, NO_DAMAGE])]
            if not dataset:  # a curve must not join means over different numbers of sets
                part = part[part["trials"] == damaged["trials"].max()]
            if damaged["spa"].nunique() == 1 and block["damage"].nunique() > 2:
                lone.append(damaged)
            elif part["spa"].nunique() > 1:
                part = part[part["method"].isin(damaged["method"])]
                panels[f"{title}: {kind}"] = _curves(run, part, 100 * part["spa"])
            else:
                lone.append(part)
        if len(lone) > 1:
            points = pd.concat(lone)
            kinds = points["damage"].combine(points["spa"], damage_title)
            panels[title] = _curves(run, points, kinds)
    return panels


def _by_value(run: Overview, values: pd.DataFrame, swept: set[str], rows: pd.DataFrame) -> Panels:
    """A curve for each entry among `values`, and a level line for each method not `swept`."""
    panels = {}
    for place, block in rows.groupby(PLACE, sort=False):
        points, others = block.merge(values, on="method"), block[~block["method"].isin(swept)]
        if len(points):
            curves = _curves(run, points.assign(method=points["entry"]), points["x"])
            curves += [
                Curve(run.looks[r.method], None, np.array([r.mean])) for r in others.itertuples()
            ]
            panels[f"{set_title(*place[:2])}: {damage_title(*place[2:])}"] = curves
    return panels


def _by_time(run: Overview, rows: pd.DataFrame) -> Panels:
    rows = at_damage(rows, *run.damage).dropna(subset="mean")
    times = rows.loc[(rows["score"] == "seconds") & (rows["mean"] > 0), [*SET, "method", "mean"]]
    points = rows[rows["score"] == "sce"].merge(times.rename(columns={"mean": "seconds"}))
    blocks = points.groupby(SET, sort=False)
    return {set_title(*place): _curves(run, block, block["seconds"]) for place, block in blocks}


def _curves(run: Overview, rows: pd.DataFrame, x: pd.Series) -> list[Curve]:
    rows = rows.assign(x=x)
    if pd.api.types.is_numeric_dtype(x):
        rows = rows.sort_values("x", kind="stable")
    along, y, spread = (rows[column].to_numpy() for column in ("x", "mean", "std"))
    at = rows.groupby("method").indices
    return [
        Curve(look, along[at[m]], y[at[m]], spread[at[m]])
        for m, look in run.looks.items()
        if m in at
    ]
