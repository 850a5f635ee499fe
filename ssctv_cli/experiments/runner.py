"""Run the trials that a store lacks."""

import logging

from tqdm import tqdm

from ssctv_cli.datasets.seeds import stream
from ssctv_cli.experiments.cells import Cell
from ssctv_cli.experiments.provenance import code_digest
from ssctv_cli.experiments.store import Store
from ssctv_cli.experiments.trial import Trial, run_trial
from ssctv_cli.experiments.workers import KILLED, spread

log = logging.getLogger(__name__)


def make_trial(job: tuple[Cell, str]) -> Trial:
    cell, name = job
    seed = int(stream("method", cell.dataset, cell.n_clusters, cell.seed, name).integers(2**31))
    problem, code = cell.trials.problem(name), code_digest(cell.method)
    return Trial(problem, cell.method, cell.settings, cell.n_clusters, seed, code)


def run_cells(cells: list[Cell], store: Store, processes: int, scheduler: str | None) -> list[str]:
    """Store each trial as it ends. Return a line for each one that failed."""
    jobs = []
    for cell in cells:
        finished = store.finished(cell)
        jobs += [(cell, name) for name in cell.trials.names if name not in finished]
        if finished:
            store.show(cell)
    # Trial 0 of every cell comes first: the time left is then a fair estimate from the start.
    jobs.sort(key=lambda job: job[0].trials.names.index(job[1]))
    total = sum(len(cell.trials.names) for cell in cells)
    log.info("%d trials to run, %d already stored", len(jobs), total - len(jobs))

    if replaced := sum(map(store.shows_another, cells)):
        log.info("%d cell(s) replace results of other settings, data or code", replaced)

    failures = []
    with spread(run_trial, make_trial, jobs, processes, scheduler) as results:
        for (cell, name), scores in tqdm(
            results, total=len(jobs), unit="trial", smoothing=0, disable=not jobs
        ):
            scores = scores or {"error": f"it {KILLED}"}
            store.add(cell, name, scores)
            if "error" in scores:
                place = f"{cell.dataset}, L={cell.n_clusters}, spa={cell.spa:g}, trial {name}"
                failures.append(f"{cell.method} on {place}: {scores['error']}")
    return failures
