"""Tables in the layouts of published ones: the paper's Table 1, and those of the motion sets."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path

import pandas as pd
from scipy.special import stdtrit

from ssctv_cli.datasets.catalog import SOURCES
from ssctv_cli.datasets.sources.motion import hopkins_category
from ssctv_cli.reports.experiments.overview import Overview
from ssctv_cli.reports.experiments.table import Cell, Entry, Table
from ssctv_cli.reports.experiments.titles import dataset_title, in_order, percent, trial_counts

_PAPER_METHODS = ["ssc-0", "ssc-ave", "ssc-tv"]
_CELL = ["n_clusters", "spa"]
_FEWEST_FOR_AN_INTERVAL = 3  # trials; with two, Student's t is 12.7
_CATEGORIES = ("Checkerboard", "Traffic", "Articulated", "All")


def paper_tables(run: Overview) -> list[Table]:
    """Table 1, and our figures beside the paper's, from the trials that follow its protocol."""
    trials = run.trials[run.trials["damage"] == "blocks"]
    trials = trials[trials[["tuned", "fill", "view"]].isna().all(axis=1)]
    mirrored = trials[trials["method"].isin(_PAPER_METHODS)]
    return ([table1(run, mirrored)] if len(mirrored) else []) + _beside_paper(run, trials)


def table1(run: Overview, trials: pd.DataFrame) -> Table:
    """The paper's layout: a column for each missing share and method."""
    columns = list(product(sorted(set(trials["spa"])), _methods(run, trials)))
    entries = []
    for dataset in in_order(trials["dataset"], SOURCES):
        for count, block in trials[trials["dataset"] == dataset].groupby("n_clusters"):
            section = f"{dataset_title(dataset)} dataset: {count} subjects"
            for (spa, method), how in product(columns, ("Mean", "Median")):
                cell = _error(block[block["spa"] == spa], method, how.lower())
                heading = f"spa={percent(spa)}", run.title(method)
                entries.append(Entry(section, f"SCE-{how}", *heading, cell))
    caption = f"Clustering error in percent ({_trial_counts(trials)})."
    if "ssc-tv" in set(trials["method"]):
        caption += " Only SSC-TV is calibrated for each data set."
    return Table("table1", caption, "Alg.", entries)


def _methods(run: Overview, trials: pd.DataFrame) -> list[str]:
    return [method for method in run.looks if method in set(trials["method"])]


def _error(trials: pd.DataFrame, method: str, how: str = "mean") -> Cell:
    """A cell with a failed trial says so, since a mean over the rest would flatter the method."""
    errors = trials.loc[trials["method"] == method, "sce"]
    if errors.isna().any():
        return Cell(f"{errors.isna().sum()} failed")
    return Cell(f"{errors.agg(how):.2f}" if len(errors) else "")


def _trial_counts(trials: pd.DataFrame) -> str:
    return trial_counts(trials.groupby(["dataset", *_CELL, "method"]).size())


def _beside_paper(run: Overview, trials: pd.DataFrame) -> list[Table]:
    paper = pd.read_csv(Path(__file__).with_name("wen2015-table1.csv"))
    trials = trials[["dataset", *_CELL, "method", "trial", "sce"]]
    counterpart = trials["method"].replace("ssc-tv-printed", "ssc-tv")
    both = trials.assign(theirs=counterpart).merge(paper.rename(columns={"method": "theirs"}))
    if both.empty:
        return []
    entries = []
    for dataset in in_order(both["dataset"], SOURCES):
        block = both[both["dataset"] == dataset]
        lines = {f"L={n}, spa={percent(spa)}": part for (n, spa), part in block.groupby(_CELL)}
        lines["All these cells"] = block
        for (row, part), method in product(lines.items(), _methods(run, both)):
            own, texts = part[part["method"] == method], {"ours": "", "paper": ""}
            # A mean over only some of the line's cells would not compare with the others.
            if own.groupby(_CELL).ngroups == part.groupby(_CELL).ngroups:
                texts["ours"] = _error(own, method).text + _interval(own)
                texts["paper"] = f"{own['sce_mean'].mean():.2f}"
            where = dataset_title(dataset), row, run.title(method)
            entries += [Entry(*where, column, Cell(text)) for column, text in texts.items()]
    caption = (
        f"Mean clustering error in percent ({_trial_counts(both)}), beside that of Wen et al. 2015."
        f" Cells of at least {_FEWEST_FOR_AN_INTERVAL} trials have a 95% interval (Student's t)."
        " Only SSC-TV is calibrated for each data set; SSC-TV-printed has the paper's constants."
    )
    return [Table("comparison", caption, "Cell", entries)]


def _interval(trials: pd.DataFrame) -> str:
    """Cells at one L share their trials' classes, so those trials are averaged, not pooled."""
    by_trial = trials.groupby("trial")["sce"].mean()
    if len(by_trial) < _FEWEST_FOR_AN_INTERVAL or trials["sce"].isna().any():
        return ""
    return f" ± {stdtrit(len(by_trial) - 1, 0.975) * by_trial.sem():.2f}"


def motion_tables(run: Overview) -> Iterator[Table]:
    """A table for each set and damage: Hopkins 155 as in Vidal's slides, others clip by clip."""
    for (dataset, spa), trials in run.trials[run.is_motion].groupby(["dataset", "spa"]):
        benchmark, _, gross = dataset.partition("_gross")
        name, damage = dataset, []
        if spa:
            name, damage = f"{dataset}_lost{100 * spa:g}", [f"{percent(spa)} lost"]
        if gross:
            damage.append(f"{gross}% grossly wrong")
        caption = f"{dataset_title(benchmark)}, clustering error in percent"
        if damage:
            caption += f", with track points {' and '.join(damage)} (our own protocol)"
        if benchmark == "hopkins155":
            yield Table(name, caption, "Sequences", _by_category(run, trials, bool(damage)))
        else:
            yield Table(name, caption, "Clip", _by_clip(run, trials))


def _by_clip(run: Overview, trials: pd.DataFrame) -> Iterator[Entry]:
    clips = trials.groupby(["n_clusters", "trial"])
    lines = [(f"{count} motions", clip, part, "mean") for (count, clip), part in clips]
    lines += [(f"All clips ({len(clips)})", how.title(), trials, how) for how in ("mean", "median")]
    for (section, row, part, how), method in product(lines, _methods(run, trials)):
        yield Entry(section, row, run.title(method), "SCE", _error(part, method, how))


def _by_category(run: Overview, trials: pd.DataFrame, is_damaged: bool) -> Iterator[Entry]:
    """Undamaged sequences stand beside the published means, where 0 motions means any number."""
    published = pd.read_csv(Path(__file__).with_name("hopkins155-published.csv"), index_col=[0, 1])
    for count, kind in product([*sorted(set(trials["n_clusters"])), 0], _CATEGORIES):
        part = trials[trials["n_clusters"] == count] if count else trials
        part = part if kind == "All" else part[part["trial"].map(hopkins_category) == kind]
        where = f"{count or 'All'} motions", f"{kind} ({part['trial'].nunique()})"
        for method, how in product(_methods(run, trials), ("mean", "median")):
            yield Entry(*where, run.title(method), how, _error(part, method, how))
        if not is_damaged and (count, kind) in published.index:
            for name, mean in published.loc[count, kind].dropna().items():
                yield Entry(*where, "Published means", name, Cell(f"{mean:.2f}"))
