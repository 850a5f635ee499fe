"""Methods on one trial: fill, view, fit and score. This is all that a worker runs."""

import random
import time
import traceback
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import ThreadpoolController

from ssctv_cli.core.auto.views import features
from ssctv_cli.core.repair.pyramid import working_copies
from ssctv_cli.core.types import Array
from ssctv_cli.datasets.protocol import Problem
from ssctv_cli.errors import InputError
from ssctv_cli.estimators.base import SubspaceClustering
from ssctv_cli.estimators.checks import DataWarning
from ssctv_cli.estimators.fills import fill_holes
from ssctv_cli.estimators.registry import METHODS, make_method, method_class
from ssctv_cli.experiments.scoring import Outcome, failure, judge, last_line
from ssctv_cli.experiments.source_code import code_digest

_SCHEDULER = Path("/proc/thread-self/schedstat")
_WARM_UP_SAMPLES = 24
_warmed_up: set[tuple[Any, ...]] = set()


@dataclass(frozen=True)
class Trial:
    """One method on one problem. It carries its data, so that a worker needs no shared disk."""

    problem: Problem
    method: str
    settings: dict[str, Any]
    n_clusters: int
    seed: int = 0
    fill: str | None = None
    view: str | None = None
    code: str = ""  # the sender's `code_digest`
    scores: dict[str, str] = field(default_factory=dict)  # the user's: import paths by column
    is_tuning: bool = False  # then only the labels count

    @property
    def first_fill(self) -> str | None:
        """The fill before the method. A view needs one, whether or not the config names it."""
        return self.fill or ("mean" if self.view else None)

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


class _Inputs:
    """One problem after each fill and view, computed once, with the time that each took."""

    def __init__(self, seen: Array) -> None:
        self.done: dict[tuple[str | None, str | None], tuple[Array, float]]
        self.done = {(None, None): (seen, 0)}

    def get(self, fill: str | None, view: str | None = None) -> tuple[Array, float]:
        """The samples, and the seconds that they took."""
        if (fill, view) not in self.done:
            X, spent = self.get(fill if view else None)
            start = _clock()
            X = _in_view(X, view) if view else fill_holes(X, str(fill))
            self.done[fill, view] = X, spent + _clock() - start
        return self.done[fill, view]


def _in_view(images: Array, view: str) -> Array:
    """SSC-Auto's features of complete images, as rows."""
    planes = np.moveaxis(images.reshape(*images.shape[:3], -1), 3, 1)
    rows = (planes.reshape(len(images), -1) - images.min()) / (np.ptp(images) or 1)
    return features(view, *working_copies(rows, (images.shape[1], images.shape[2])))


def _clock() -> float:
    """Seconds on the wall, less those that this thread waited for a core, where Linux tells them.

    Other programs on the machine then hardly change a trial's time.
    """
    waited = int(_SCHEDULER.read_bytes().split()[1]) / 1e9 if _SCHEDULER.exists() else 0
    return time.perf_counter() - waited


def run_trials(trials: list[Trial]) -> list[Outcome]:
    """The outcomes of trials that share their problem, and therefore their fills and views."""
    inputs = _Inputs(trials[0].problem.seen)
    outcomes = []
    for trial in trials:
        try:
            if code_digest(trial.method) != trial.code:
                raise InputError("the worker has another version of ssctv or of the method")
            with _alone(trial.method):
                _warm_up(trial)
                outcomes.append(_attempt(trial, inputs))
        except (Exception, SystemExit) as error:  # a method may raise anything
            outcomes.append(failure(error, last_line(error, trial.method)))
    return outcomes


def _attempt(trial: Trial, inputs: _Inputs) -> Outcome:
    try:
        answer = _answer(trial, trial.first_fill, inputs)
    except ValueError as error:
        if trial.fill or not _refused_holes(error, trial.problem.seen):
            raise
        answer = _answer(trial, "mean", inputs)
    return judge(trial.problem, trial.scores, **answer)


def _answer(trial: Trial, fill: str | None, inputs: _Inputs) -> dict[str, Any]:
    """What the method gives. Its time covers all of that, also a repair that it makes on demand."""
    X, spent = inputs.get(fill, trial.view)
    start = _clock()
    model, labels = trial.fit(X)
    if trial.is_tuning:
        return {"labels": labels}
    restored = None
    if not trial.view:  # or it would be a restoration of the features
        restored = None if trial.problem.marked else getattr(model, "cleaned_", None)
        restored = getattr(model, "restored_", None) if restored is None else restored
    if restored is None and trial.first_fill:
        restored = inputs.get(fill)[0]
    seconds = round(spent + _clock() - start, 4)
    answer = {"labels": labels, "restored": restored, "fill": fill, "seconds": seconds}
    if getattr(model, "has_coefficients", True):
        answer["coefficients"] = getattr(model, "representation_matrix_", None)
    return answer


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


def _warm_up(trial: Trial) -> None:
    """Load the libraries and kernels of a fill, a view and a built-in method, off the clock."""
    few = trial.problem.seen[:_WARM_UP_SAMPLES]
    # All that decides which stages run.
    case = trial.method, trial.fill, trial.view, str(trial.settings), few.ndim, np.isnan(few).any()
    if case not in _warmed_up and not trial.is_tuning:
        _warmed_up.add(case)
        inputs, fill = _Inputs(few), trial.first_fill
        with suppress(ValueError):  # too few samples for these settings
            inputs.get(fill, trial.view)
            if trial.method in METHODS:
                _answer(replace(trial, n_clusters=2), fill, inputs)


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
