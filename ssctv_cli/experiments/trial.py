"""Methods on one trial: fill, fit, score. This is all that a worker runs."""

import random
import time
import traceback
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import ThreadpoolController

from ssctv_cli.core.metrics import CLUSTERING_SCORES, RESTORATION_SCORES
from ssctv_cli.core.types import Array
from ssctv_cli.datasets.protocol import Problem
from ssctv_cli.errors import InputError
from ssctv_cli.estimators.base import SubspaceClustering
from ssctv_cli.estimators.checks import DataWarning
from ssctv_cli.estimators.fills import fill_holes
from ssctv_cli.estimators.registry import METHODS, make_method, method_class
from ssctv_cli.experiments.source_code import code_digest, package_of
from ssctv_cli.notation import dimensions

_REHEARSED_SAMPLES = 24
_rehearsed: set[tuple[Any, ...]] = set()


@dataclass(frozen=True)
class Outcome:
    """A trial's columns in trials.csv and, unless it failed, its true and its found labels."""

    columns: dict[str, Any]
    labels: Array | None = None  # (2, n)


@dataclass(frozen=True)
class Trial:
    """One method on one problem. It carries its data, so that a worker needs no shared disk."""

    problem: Problem
    method: str
    settings: dict[str, Any]
    n_clusters: int
    seed: int = 0
    fill: str | None = None
    code: str = ""  # the sender's `code_digest`

    def fit(self, X: Array | None = None) -> tuple[Any, Array]:
        """The estimator, fitted on `X` or else on the damaged samples, and its labels."""
        X = self.problem.seen if X is None else X
        # A method that takes no seed draws from the global generators.
        random.seed(self.seed)
        np.random.seed(self.seed)
        model = make_method(self.method, self.n_clusters, self.seed, **self.settings)
        with _alone(self.method):
            if isinstance(model, SubspaceClustering):
                return model, model.fit(X.copy()).labels_
            if hasattr(model, "image_shape") and X.ndim > 2:
                model.image_shape = X.shape[1:]
            rows = X.reshape(len(X), -1).copy()
            if hasattr(model, "fit_predict"):
                return model, model.fit_predict(rows)
            model.fit(rows)
            return model, model.labels_


@dataclass
class _Fills:
    """One problem's fills, each computed once, with the seconds that it took."""

    seen: Array
    done: dict[str | None, tuple[Array, float]] = field(default_factory=dict)

    def __getitem__(self, name: str | None) -> tuple[Array, float]:
        if name not in self.done:
            start = time.perf_counter()
            filled = fill_holes(self.seen, name) if name else self.seen
            self.done[name] = filled, time.perf_counter() - start
        return self.done[name]


def run_trials(trials: list[Trial]) -> list[Outcome]:
    """The outcomes of trials that share their problem, and therefore their fills."""
    fills = _Fills(trials[0].problem.seen)
    outcomes = []
    for trial in trials:
        try:
            if code_digest(trial.method) != trial.code:
                raise InputError("the worker has another version of ssctv or of the method")
            with _alone(trial.method):
                _rehearse(trial)
                outcomes.append(_attempt(trial, trial.fill, fills))
        except (Exception, SystemExit) as error:  # a method may raise anything
            outcomes.append(failure(error, _last_line(error, trial.method)))
    return outcomes


def _attempt(trial: Trial, fill: str | None, fills: _Fills) -> Outcome:
    X, fill_seconds = fills[fill]
    start = time.perf_counter()
    try:
        model, labels = trial.fit(X)
    except ValueError as error:
        if fill or not _refused_holes(error, X):
            raise
        return _attempt(trial, "mean", fills)
    seconds = fill_seconds + time.perf_counter() - start
    restored = getattr(model, "restored_", X if trial.fill else None)
    if not trial.problem.marked:
        restored = getattr(model, "cleaned_", restored)
    return judge(trial.problem, labels, restored, seconds=round(seconds, 4), fill=fill)


def judge(problem: Problem, labels: Any, restored: Any, **columns: Any) -> Outcome:
    """Score a method's labels and its restored samples, if any. A misshapen answer is refused."""
    n, labels = len(problem.truth), np.asarray(labels)
    if labels.shape not in [(n,), (n, 1), (1, n)]:
        raise InputError(f"expected {n} labels, not {dimensions(labels.shape) or labels}")
    if labels.dtype.kind == "f" and not (np.isfinite(labels).all() and (labels % 1 == 0).all()):
        raise InputError("some labels are NaN, or no whole numbers")
    pair = [problem.truth[problem.scored], labels.ravel()[problem.scored]]
    numbered = np.stack([np.unique(each, return_inverse=True)[1] for each in pair])
    columns |= {"missing": round(float(problem.missing.mean()), 6)}
    columns |= {score.name: score.recorded(*numbered) for score in CLUSTERING_SCORES}
    if restored is not None and problem.peak:
        columns |= _restoration_scores(problem, np.asarray(restored), problem.peak)
    return Outcome(columns, numbered)


def _restoration_scores(problem: Problem, restored: Array, peak: float) -> dict[str, float]:
    clean = problem.samples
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
    # Where nothing marks the damage, a method may spoil any pixel, so all of them count.
    judged = problem.missing if problem.marked else problem.missing | problem.missing.any()
    return {s.name: s.recorded(clean, restored, judged, peak) for s in RESTORATION_SCORES}


def failure(error: BaseException | str, where: str = "") -> Outcome:
    """A failed trial, with its reason on one line."""
    kind = "" if isinstance(error, str | InputError) else f"{type(error).__name__}: "
    return Outcome({"error": " ".join(f"{kind}{error}".split())[:300] + where})


def _last_line(error: BaseException, method: str) -> str:
    """Where the error left the package of a method of the user's, if it came through there."""
    lines = [
        f" ({Path(frame.f_code.co_filename).name}, line {line})"
        for frame, line in traceback.walk_tb(error.__traceback__)
        if package_of(frame.f_globals.get("__name__", "")) == package_of(method)
    ]
    return lines[-1] if lines else ""


def _refused_holes(error: ValueError, X: Array) -> bool:
    """Whether scikit-learn's check of input refused the very holes of `X`.

    A method that diverges gets the same message, but for an array of its own making.
    """
    *_, (frame, _) = traceback.walk_tb(error.__traceback__)
    refused, holes = frame.f_locals.get("X"), np.isnan(X).reshape(len(X), -1)
    return (
        frame.f_globals["__name__"].startswith("sklearn.")
        and "NaN" in str(error)
        and isinstance(refused, np.ndarray)
        and np.array_equal(np.isnan(refused), holes)
    )


def _rehearse(trial: Trial) -> None:
    """Load the libraries and kernels of a fill and a built-in method, off the clock."""
    few = trial.problem.seen[:_REHEARSED_SAMPLES]
    # All that decides which stages run.
    case = trial.method, trial.fill, str(trial.settings), few.ndim, bool(np.isnan(few).any())
    if case not in _rehearsed:
        _rehearsed.add(case)
        with suppress(ValueError):  # too few samples for these settings
            filled = _Fills(few)[trial.fill][0]
            if trial.method in METHODS:
                Trial(trial.problem, trial.method, trial.settings, 2).fit(filled)


@contextmanager
def _alone(method: str) -> Iterator[None]:
    """One thread: trials are what runs in parallel, and rounding must not depend on --jobs."""
    with _thread_pools(method).limit(limits=1), warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # the protocol caps iterations
        warnings.simplefilter("ignore", DataWarning)  # the protocol made the damage
        yield


@cache
def _thread_pools(method: str) -> ThreadpoolController:
    """Found once a method, after its import has loaded its libraries."""
    method_class(method)
    return ThreadpoolController()
