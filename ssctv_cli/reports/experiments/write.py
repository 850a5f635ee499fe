"""Write everything that is read off a run's trials: tables, plots and report.html."""

from base64 import b64encode
from pathlib import Path

from jinja2 import Environment, PackageLoader

from ssctv_cli.reports.experiments import titles
from ssctv_cli.reports.experiments.drawing import Plot
from ssctv_cli.reports.experiments.overview import Overview
from ssctv_cli.reports.experiments.plots import plots
from ssctv_cli.reports.experiments.published_tables import motion_tables, paper_tables, table1
from ssctv_cli.reports.experiments.score_tables import (
    other_scores,
    overviews,
    score_table,
    tuning_tables,
)
from ssctv_cli.reports.experiments.table import WORSE, Table

_MOST_COLUMNS_PRINTED = 16  # the paper's layout has a column for each method and share


def write_reports(run: Overview, folder: Path) -> str:
    """Write into the empty `folder`, and return the main table as text for a terminal."""
    papers, motions, summaries = paper_tables(run), list(motion_tables(run)), overviews(run)
    scores = {name: score_table(run, name) for name in run.featured}
    others = other_scores(run) + tuning_tables(run)
    drawn = {name: plots(run, name) for name in run.featured}

    printed = motions if run.is_motion.all() else [*motions, [*summaries, scores["sce"]][0]]
    if papers and (run.trials["damage"] == "blocks").all():
        in_full = table1(run, run.trials)  # with the methods that the paper lacks
        printed = [in_full] if len(in_full.columns) <= _MOST_COLUMNS_PRINTED else printed

    published, own = papers + motions, [*summaries, *scores.values(), *others]
    for table in published + own + printed:
        table.notice = run.notice
    for table in published:
        table.save(folder)
    for table in own:
        table.save(folder / "tables")
    for plot in (plot for group in drawn.values() for plot in group):
        plot.title += " (unfinished run)" if run.notice else ""
        plot.save(folder / "plots")
    _write_page(run, folder, drawn, scores, published=published, summaries=summaries, others=others)
    return "\n".join(table.text() for table in printed)


def _write_page(
    run: Overview,
    folder: Path,
    drawn: dict[str, list[Plot]],
    scores: dict[str, Table],
    **tables: list[Table],
) -> None:
    def picture(plot: Plot) -> str:
        return b64encode((folder / "plots" / f"{plot.name}.png").read_bytes()).decode()

    environment = Environment(loader=PackageLoader(__package__, "."), autoescape=True)
    environment.globals |= {"run": run, "titles": titles, "worse": WORSE}
    page = environment.get_template("report.html").render(
        tables, scores=scores, plots=drawn, picture=picture
    )
    (folder / "report.html").write_bytes(page.encode(errors="backslashreplace"))
