"""Run the trials that a store lacks: first those that `tune` picks on, then the reported ones."""

import logging
import re
from dataclasses import replace
from statistics import fmean
from typing import Any

from tqdm import tqdm

from ssctv_cli.datasets.protocol import Problem
from ssctv_cli.datasets.seeds import stream
from ssctv_cli.experiments.cells import Cell
from ssctv_cli.experiments.scoring import failure
from ssctv_cli.experiments.source_code import code_digest
from ssctv_cli.experiments.store import Store
from ssctv_cli.experiments.trial import Trial, run_trials
from ssctv_cli.experiments.variants import points
from ssctv_cli.experiments.workers import KILLED, spread
from ssctv_cli.notation import spelled

Job = tuple[list[Cell], str]  # cells that share a problem and a fill, and their trial's name
log = logging.getLogger(__name__)


def run_cells(
    cells: list[Cell], store: Store, processes: int, scheduler: str | None, force: bool = False
) -> list[str]:
    """Store each trial as it ends, and return a line for each one that failed.

    With `force`, stored trials are run again.
    """
    # The cells take their places first, which refuses a run that would mix protocols.
    store.show([_tuned_so_far(cell, store).description for cell in cells])
    done: set[str] = set()

    def complete(batch: list[Cell], what: str) -> list[str]:
        batch = list({cell.key: cell for cell in batch if cell.key not in done}.values())
        done.update(cell.key for cell in batch)
        if force:
            store.forget([cell.key for cell in batch])
        return _complete(batch, what, store, processes, scheduler)

    while candidates := [each for cell in cells for each in _candidates(cell)]:
        for line in complete(candidates, "tuning trials")[:1]:
            log.warning("a setting that fails is not picked; the first is %s", line)
        cells = [_after_stage(cell, store) if cell.variant.stages else cell for cell in cells]
    store.show([cell.description for cell in cells])
    failures = complete(cells, "trials")
    for name in dict.fromkeys(cell.variant.name for cell in cells if _was_filled(cell, store)):
        log.warning("%s needs whole samples, so it got the mean fill; `fill` chooses another", name)
    return failures


def _was_filled(cell: Cell, store: Store) -> bool:
    """Whether the method needed a fill that the config did not ask for."""
    return not cell.variant.fill and any(c.get("fill") for c in store.finished(cell.key).values())


def _candidates(cell: Cell) -> list[Cell]:
    """The cell at each point of its next stage, on the trials that are set aside for tuning."""
    if not (cell.variant.stages and cell.condition.tuning):
        return []
    fixed = replace(cell.variant, stages=[])
    return [
        Cell(cell.condition.tuning, replace(fixed.at(p), name=f"{fixed.name} ({spelled(p)})"))
        for p in points(cell.variant.stages[0])
    ]


def _after_stage(cell: Cell, store: Store) -> Cell:
    """The cell at the point of its next stage with the least mean error; the first of equals."""
    candidates, (grid, *later) = _candidates(cell), cell.variant.stages
    errors = [_mean_error(candidate, store) for candidate in candidates]
    best = points(grid)[min(range(len(errors)), key=lambda i: (errors[i] is None, errors[i]))]
    on, before = candidates[0].condition, cell.tuning
    record: dict[str, Any] = {
        "grid": grid,
        "sce": errors,
        "chosen": before.get("chosen", {}) | best,
    }
    record |= {"damage": on.damage, "spa": on.spa, "seed": on.protocol["seed"]}
    record |= {"trials": len(on.trials.names)}
    if before:
        stage = {key: before[key] for key in ("grid", "sce")}
        record["earlier"] = [*before.get("earlier", []), stage]
    return Cell(cell.condition, replace(cell.variant.at(best), stages=later), record)


def _tuned_so_far(cell: Cell, store: Store) -> Cell:
    """The cell after every stage whose trials the store already holds."""
    while (batch := _candidates(cell)) and all(_mean_error(c, store) is not None for c in batch):
        cell = _after_stage(cell, store)
    return cell


def _mean_error(cell: Cell, store: Store) -> float | None:
    """None if a trial failed, or has not run."""
    finished, names = store.finished(cell.key), cell.condition.trials.names
    if not finished.keys() >= set(names):
        return None
    return round(fmean(finished[name]["sce"] for name in names), 4)


def _complete(
    cells: list[Cell], what: str, store: Store, processes: int, scheduler: str | None
) -> list[str]:
    jobs = _jobs(cells, store)
    count = sum(len(group) for group, _ in jobs)
    stored = sum(len(cell.condition.trials.names) for cell in cells) - count
    log.info("%d %s to run, %d already stored", count, what, stored)

    failures = []
    with tqdm(total=count, unit="trial", smoothing=0, disable=not count) as progress:
        while jobs:
            with spread(run_trials, _make_trials, jobs, processes, scheduler) as results:
                jobs = []
                for (group, name), outcomes in results:
                    if outcomes is None and len(group) > 1:  # find out which one kills
                        jobs += [([cell], name) for cell in group]
                        continue
                    outcomes = outcomes or [failure(f"it {KILLED}")]
                    for cell, outcome in zip(group, outcomes, strict=True):
                        store.add(cell.key, name, outcome.columns, outcome.labels)
                        if error := outcome.columns.get("error"):
                            failures.append(_failure_line(cell, name, error))
                    progress.update(len(group))
    return failures


def _failure_line(cell: Cell, trial: str, error: str) -> str:
    may_need_fill = not cell.variant.fill and re.search("NaN|LinAlgError", error)
    hint = "; if it cannot take NaN, give it a `fill`" if may_need_fill else ""
    return f"{cell.variant.name} on {cell.condition}, trial {trial}: {error}{hint}"


def _jobs(cells: list[Cell], store: Store) -> list[Job]:
    """The missing trials. Cells with the same fill make one job, which shares it and its views."""
    jobs: dict[tuple[Any, ...], Job] = {}
    for cell in cells:
        finished, fill = store.finished(cell.key), cell.variant.fill
        shared = (id(cell.condition.trials), fill) if fill else cell.key
        for turn, name in enumerate(cell.condition.trials.names):
            if name not in finished:
                jobs.setdefault((turn, shared), ([], name))[0].append(cell)
    # Trial 0 of every cell comes first: the time left is then a fair estimate from the start.
    return [jobs[key] for key in sorted(jobs, key=lambda key: key[0])]


def make_trial(job: tuple[Cell, str], problem: Problem | None = None) -> Trial:
    """The cell's trial of this name, ready to send to a worker."""
    cell, name = job
    on, variant = cell.condition, cell.variant
    seed = int(
        stream("method", on.dataset, on.n_clusters, on.protocol["seed"], name).integers(2**31)
    )
    return Trial(
        problem or on.trials.problem(name),
        variant.method,
        variant.settings,
        on.n_clusters,
        seed,
        variant.fill,
        variant.view,
        code_digest(variant.method),
        {score.column: score.score for score in on.own_scores},
        on.is_tuning,
    )


def _make_trials(job: Job) -> list[Trial]:
    cells, name = job
    problem = cells[0].condition.trials.problem(name)
    return [make_trial((cell, name), problem) for cell in cells]
