"""Methods in other languages: trials go out as .mat files, and their answers come back."""

import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from scipy.io import savemat

from ssctv_cli.datasets.protocol import Problem
from ssctv_cli.errors import InputError, located
from ssctv_cli.experiments.cells import Cell
from ssctv_cli.experiments.conditions import Condition
from ssctv_cli.experiments.formats import ANSWERS, place
from ssctv_cli.experiments.scoring import Outcome, failure, judge
from ssctv_cli.experiments.store import Store
from ssctv_cli.experiments.variants import Variant
from ssctv_cli.files.arrays.variables import read_variables
from ssctv_cli.files.saved_arrays import content_digest
from ssctv_cli.inputs.truth import read_labels

_SUFFIXES = (".txt", ".mat")
_EXPORTED = {"X", "image_shape", "n_clusters"}
_OPTIONAL = ("restored", "coefficients", "seconds")  # in an answer
log = logging.getLogger(__name__)


def export_trials(conditions: list[Condition], folder: Path) -> int:
    """Write what a method may see of each trial, and return how many files that makes."""
    count = 0
    for condition in conditions:
        for _, stem, problem in _trials(condition):
            content = {
                "X": problem.seen.reshape(len(problem.seen), -1).astype(float),
                "image_shape": np.array(condition.image_shape, float),
                "n_clusters": float(condition.n_clusters),
            }
            savemat(folder / f"{stem}.mat", content, do_compression=True)
            count += 1
    return count


def score_answers(conditions: list[Condition], answers: Path, name: str, store: Store) -> list[str]:
    """Store the answers as the trials of the method `name`. Return a line for each failed one."""
    cells = [Cell(condition, Variant(name, ANSWERS)) for condition in conditions]
    outcomes, failures, unused = [], [], {path.name for path in answers.iterdir()}
    for cell in cells:
        for trial, stem, problem in _trials(cell.condition):
            unused -= {stem + suffix for suffix in _SUFFIXES}
            outcome = _judged(answers, stem, problem, cell.condition)
            outcomes.append((cell.key, trial, outcome.columns, outcome.labels))
            failures += [outcome.columns["error"]] if outcome.labels is None else []
    if unused := {file for file in unused if file.endswith(_SUFFIXES)}:
        log.warning("%d file(s) answer no trial of this config, first %s", len(unused), min(unused))

    descriptions = [cell.description for cell in cells]
    shown = store.cells()
    if any(shown.get(place(cell), cell).get("runs") != ANSWERS for cell in descriptions):
        raise InputError(f"{name} already has results of `ssctv run` here; choose another --name")
    store.show(descriptions)
    store.forget([cell.key for cell in cells])
    for outcome_row in outcomes:
        store.add(*outcome_row)
    return failures


def _trials(condition: Condition) -> Iterator[tuple[str, str, Problem]]:
    """Each trial's name, file stem and data.

    The stem ends in a digest of the samples, so that no answer is scored against other ones.
    """
    where = f"{condition.dataset}_L{condition.n_clusters}_{condition.damage}"
    for trial in condition.trials.names:
        problem = condition.trials.problem(trial)
        digest = content_digest([problem.seen])[:6]
        yield trial, f"{where}_spa{100 * condition.spa:g}_trial{trial}_{digest}", problem


def _judged(answers: Path, stem: str, problem: Problem, condition: Condition) -> Outcome:
    text, mat = (answers / (stem + suffix) for suffix in _SUFFIXES)
    try:
        found = {mat: _from_mat(mat)} if mat.exists() else {}
        if text.exists():
            rows = [str(row) for row in range(len(problem.truth))]
            found[text] = {"labels": read_labels(text, rows)}
        found = {path: answer for path, answer in found.items() if answer}
        if len(found) != 1:
            raise InputError(f"{'two answers' if found else 'no answer'}: {text} or .mat")
        ((path, answer),) = found.items()
        with located(path):
            return judge(problem, {s.column: s.score for s in condition.own_scores}, **answer)
    except (InputError, OSError) as error:
        return failure(error)


def _from_mat(path: Path) -> dict[str, Any]:
    """`labels` or the only variable, and any of `_OPTIONAL`. Empty for an exported file."""
    variables = {key: value for key, value in read_variables(path).items() if key not in _EXPORTED}
    if not variables:
        return {}
    answer: dict[str, Any] = {key: variables.pop(key) for key in _OPTIONAL if key in variables}
    if len(variables) != 1 and "labels" not in variables:
        raise InputError(f"{path} has no variable `labels`")
    answer["labels"] = variables.get("labels", next(iter(variables.values()))).squeeze()
    for key, value in answer.items():
        if value.dtype.kind not in "biuf":
            raise InputError(f"{path}: {key} must be real numbers")
    if "seconds" in answer:
        answer["seconds"] = round(float(answer["seconds"].sum()), 4)
    return answer
