"""From a method's answer, or its failure, to a row of trials.csv."""

import traceback
from collections.abc import Callable
from dataclasses import dataclass
from inspect import signature
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse

from ssctv_cli.core.metrics import CLUSTERING_SCORES, COEFFICIENT_SCORES, COMPLETION, IMAGE_SCORES
from ssctv_cli.core.types import Array, Matrix
from ssctv_cli.datasets.protocol import Problem
from ssctv_cli.errors import InputError
from ssctv_cli.estimators.registry import method_class
from ssctv_cli.experiments.source_code import package_of
from ssctv_cli.notation import dimensions


@dataclass(frozen=True)
class Outcome:
    """A trial's columns in trials.csv and, unless it failed, its true and its found labels."""

    columns: dict[str, Any]
    labels: Array | None = None  # (2, n)


def judge(
    problem: Problem,
    scores: dict[str, str],
    labels: Any,
    restored: Any = None,
    coefficients: Any = None,
    **columns: Any,
) -> Outcome:
    """Score all that a method gave, also by the user's `scores`. A misshapen answer is refused."""
    n, labels = len(problem.truth), np.asarray(labels)
    if labels.shape not in [(n,), (n, 1), (1, n)]:
        raise InputError(f"expected {n} labels, not {dimensions(labels.shape) or labels}")
    if labels.dtype.kind == "f" and not (np.isfinite(labels).all() and (labels % 1 == 0).all()):
        raise InputError("some labels are NaN, or no whole numbers")
    pair = [problem.truth[problem.scored], labels.ravel()[problem.scored]]
    numbered = np.stack([np.unique(each, return_inverse=True)[1] for each in pair])
    columns |= {"missing": round(float(problem.missing.mean()), 6)}
    columns |= {score.name: score.recorded(*numbered) for score in CLUSTERING_SCORES}
    if restored is not None:
        restored = _checked_restoration(np.asarray(restored), problem.samples)
        # Where nothing marks the damage, a method may spoil any pixel, so all of them count.
        judged = problem.missing if problem.marked else problem.missing | problem.missing.any()
        columns[COMPLETION.name] = COMPLETION.recorded(problem.samples, restored, judged)
        for score in IMAGE_SCORES if problem.peak else ():
            columns[score.name] = score.recorded(problem.samples, restored, judged, problem.peak)
    if coefficients is not None:
        coefficients = _checked_coefficients(coefficients, problem)
        columns |= {s.name: s.recorded(numbered[0], coefficients) for s in COEFFICIENT_SCORES}
    known = {"original": problem.samples, "missing": problem.missing}
    known |= {"restored": restored, "coefficients": coefficients}
    for name, path in scores.items():
        columns[name] = _own_score(path, method_class(path), numbered, known)
    return Outcome(columns, numbered)


def _checked_restoration(restored: Array, clean: Array) -> Array:
    if restored.shape not in [clean.shape, (len(clean), clean[0].size)]:
        raise InputError(
            f"expected restored samples of shape {len(clean)}x{clean[0].size}, "
            f"not {dimensions(restored.shape)}"
        )
    if np.iscomplexobj(restored):
        raise InputError("the restored samples are complex numbers")
    restored = restored.reshape(clean.shape)
    if unfilled := np.count_nonzero(~np.isfinite(restored) & ~np.isnan(clean)):
        raise InputError(f"{unfilled:,} restored values are NaN or infinite")
    return restored


def _checked_coefficients(given: Any, problem: Problem) -> Matrix:
    """Those among the samples whose labels count."""
    n, matrix = len(problem.truth), csr_array(given) if issparse(given) else np.asarray(given)
    if matrix.shape != (n, n):
        raise InputError(f"expected {n}x{n} coefficients, not {dimensions(matrix.shape)}")
    if not np.isfinite(abs(matrix).sum()):
        raise InputError("some coefficients are NaN or infinite")
    kept = np.arange(n)[problem.scored]
    return matrix if len(kept) == n else matrix[kept][:, kept]


def _own_score(
    path: str, function: Callable[..., Any], numbered: Array, known: dict[str, Any]
) -> float:
    """NaN if the function asks for something that the method did not give."""
    parameters = signature(function).parameters
    asked = {name: value for name, value in known.items() if name in parameters}
    if any(value is None for value in asked.values()):
        return np.nan
    takes_labels = next(iter(parameters), None) not in known
    try:  # on copies, since the next method shares the problem
        pair = numbered.copy() if takes_labels else ()
        return float(function(*pair, **{name: value.copy() for name, value in asked.items()}))
    except Exception as error:
        where = last_line(error, path)
        raise InputError(f"the score {path}: {type(error).__name__}: {error}{where}") from error


def failure(error: BaseException | str, where: str = "") -> Outcome:
    """A failed trial, with its reason on one line."""
    kind = "" if isinstance(error, str | InputError) else f"{type(error).__name__}: "
    return Outcome({"error": " ".join(f"{kind}{error}".split())[:300] + where})


def last_line(error: BaseException, method: str) -> str:
    """Where the error left the package of the user's method or score, if it came through there."""
    lines = [
        f" ({Path(frame.f_code.co_filename).name}, line {line})"
        for frame, line in traceback.walk_tb(error.__traceback__)
        if package_of(frame.f_globals.get("__name__", "")) == package_of(method)
    ]
    return lines[-1] if lines else ""
