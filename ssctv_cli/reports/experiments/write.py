"""Write everything that is read off a run's trials: tables, plots and report.html."""

from base64 import b64encode
from pathlib import Path

import pandas as pd
from jinja2 import Environment, PackageLoader

from ssctv_cli.datasets.catalog import MOTION_SETS
from ssctv_cli.estimators.registry import METHODS
from ssctv_cli.reports import titles
from ssctv_cli.reports.experiments.drawing import Plot
from ssctv_cli.reports.experiments.formats import WORSE, Bold, Table
from ssctv_cli.reports.experiments.motion_tables import motion_tables
from ssctv_cli.reports.experiments.paper_tables import paper_tables
from ssctv_cli.reports.experiments.plots import plots
from ssctv_cli.reports.experiments.score_tables import overviews, score_tables, tuning_tables
from ssctv_cli.reports.experiments.standings import MEASURES, SET, over_sets, standings

_MOTION_NAMES = rf"({'|'.join(MOTION_SETS)})(_gross[\d.]+)?"
_SHOWN_FIRST = ("table1", "comparison")
_MOST_COLUMNS_SHOWN = 16  # the paper's layout has a column for each method and share


def write_reports(trials: pd.DataFrame, folder: Path) -> str:
    """Write into the empty `folder`, and return the main tables as text for a terminal."""
    is_motion = trials["dataset"].str.fullmatch(_MOTION_NAMES)
    classics = _write_published_layouts(trials[~is_motion], trials[is_motion], folder)

    # A motion set is scored as a whole, whatever the number of motions.
    results = standings(trials.assign(n_clusters=trials["n_clusters"].mask(is_motion, 0)))
    means = over_sets(results) if results.groupby(SET).ngroups > 1 else results[:0]
    summaries, scores = overviews(results, means), score_tables(results, means)
    tuned = tuning_tables(trials)
    for table in summaries + scores + tuned:
        table.save(folder / "tables")

    drawn = plots(trials, results, means)
    methods = titles.in_order([*trials["method"], *trials["entry"].dropna()], METHODS)
    for plot in drawn:
        plot.save(folder / "plots", methods)

    first = [table for table in classics if table.name in _SHOWN_FIRST]
    others = [table for table in classics if table.name not in _SHOWN_FIRST] + tuned
    _write_page(
        folder, trials, drawn, first=first, summaries=summaries, scores=scores, others=others
    )
    return "\n".join(table.text() for table in classics + (summaries or scores[:1]))


def _write_published_layouts(
    images: pd.DataFrame, motions: pd.DataFrame, folder: Path
) -> list[Table]:
    """Write the tables that mirror published ones, and return those that are worth showing.

    The paper's are not if they leave out other kinds of damage, or are too wide to read.
    """
    is_blocks = images["damage"] == "blocks"
    papers, others = paper_tables(images[is_blocks]), motion_tables(motions)
    for table in papers + others:
        table.save(folder)
    is_narrow = all(len(table.columns) <= _MOST_COLUMNS_SHOWN for table in papers)
    return papers + others if is_blocks.all() and is_narrow else others


def _write_page(
    folder: Path, trials: pd.DataFrame, drawn: list[Plot], **tables: list[Table]
) -> None:
    def picture(plot: Plot) -> str:
        return b64encode((folder / "plots" / f"{plot.name}.png").read_bytes()).decode()

    environment = Environment(loader=PackageLoader(__package__, "."), autoescape=True)
    environment.tests["bold"] = lambda cell: isinstance(cell, Bold)
    environment.globals |= {"measures": MEASURES, "titles": titles, "worse": WORSE}
    fills = trials.dropna(subset="fill").groupby("fill")["method"].unique().to_dict()
    failures = trials[trials["sce"].isna()]
    page = environment.get_template("report.html").render(
        tables, trials=trials, fills=fills, failures=failures, plots=drawn, picture=picture
    )
    (folder / "report.html").write_bytes(page.encode(errors="backslashreplace"))
