"""Write everything that is read off a run's trials: tables, plots and report.html."""

from base64 import b64encode
from pathlib import Path

import pandas as pd
from jinja2 import Environment, PackageLoader

from ssctv_cli.datasets.catalog import MOTION_SETS
from ssctv_cli.estimators.registry import METHODS
from ssctv_cli.reports import titles
from ssctv_cli.reports.experiments.formats import WORSE, Bold
from ssctv_cli.reports.experiments.motion_tables import motion_tables
from ssctv_cli.reports.experiments.paper_tables import paper_tables
from ssctv_cli.reports.experiments.plots import plots
from ssctv_cli.reports.experiments.score_tables import overviews, score_tables, tuning_tables
from ssctv_cli.reports.experiments.standings import MEASURES, over_sets, standings

_MOST_COLUMNS_SHOWN = (
    16  # the paper's layout has one for each method and share; wider is unreadable
)


def write_reports(trials: pd.DataFrame, folder: Path) -> str:
    """Write into the empty `folder`, and return the main tables as text for a terminal."""
    is_motion = trials["dataset"].str.fullmatch(rf"({'|'.join(MOTION_SETS)})(_gross[\d.]+)?")
    in_blocks = trials[~is_motion & (trials["damage"] == "blocks")]
    papers, motions = paper_tables(in_blocks), motion_tables(trials[is_motion])
    for table in papers + motions:
        table.save(folder)
    if len(in_blocks) < (~is_motion).sum() or any(
        len(t.columns) > _MOST_COLUMNS_SHOWN for t in papers
    ):
        papers = []

    # A motion set is scored as a whole, whatever the number of motions.
    results = standings(trials.assign(n_clusters=trials["n_clusters"].mask(is_motion, 0)))
    means = (
        over_sets(results) if len(results.groupby(["dataset", "n_clusters"])) > 1 else results[:0]
    )
    summaries, scores, tuned = (
        overviews(results, means),
        score_tables(results, means),
        tuning_tables(trials),
    )
    for table in summaries + scores + tuned:
        table.save(folder / "tables")

    drawn = list(plots(trials, results, means))
    methods = titles.in_order([*trials["method"], *trials["entry"].dropna()], METHODS)
    for plot in drawn:
        plot.save(folder / "plots", methods)

    pictures = {
        p.name: b64encode((folder / "plots" / f"{p.name}.png").read_bytes()).decode() for p in drawn
    }
    environment = Environment(loader=PackageLoader(__package__, "."), autoescape=True)
    environment.tests["bold"] = lambda cell: isinstance(cell, Bold)
    page = environment.get_template("report.html").render(
        trials=trials,
        failures=trials[trials["sce"].isna()],
        summaries=summaries,
        scores=scores,
        others=papers + motions + tuned,
        plots=drawn,
        pictures=pictures,
        measures=MEASURES,
        titles=titles,
        worse=WORSE,
    )
    (folder / "report.html").write_bytes(page.encode(errors="backslashreplace"))
    return "\n".join(table.text() for table in papers + motions + (summaries or scores[:1]))
