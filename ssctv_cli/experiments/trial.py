"""One method on one trial. This is all that a worker runs."""

import time
import warnings
from dataclasses import dataclass
from functools import cache
from inspect import signature
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import ThreadpoolController

from ssctv_cli.core.metrics import clustering_error, psnr
from ssctv_cli.core.repair.fills import mean_fill
from ssctv_cli.core.types import Array
from ssctv_cli.datasets.protocol import Problem
from ssctv_cli.errors import InputError
from ssctv_cli.estimators.base import SubspaceClustering
from ssctv_cli.estimators.registry import make_method
from ssctv_cli.experiments.provenance import code_digest


@dataclass(frozen=True)
class Trial:
    """Carries its own data, so that a worker needs no shared disk."""

    problem: Problem
    method: str
    settings: dict[str, Any]
    n_clusters: int
    seed: int = 0
    code: str = ""  # the sender's `code_digest`

    def fit(self) -> tuple[Any, Array]:
        """The fitted estimator and its labels."""
        model = make_method(self.method, self.n_clusters, self.seed, **self.settings)
        # One thread: trials are what runs in parallel, and rounding must not depend on --jobs.
        with _thread_pools(self.method).limit(limits=1), warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)  # the protocol caps iterations
            if isinstance(model, SubspaceClustering):
                return model, model.fit(self.problem.damaged()).labels_
            return model, _fit_foreign(model, self.problem.damaged())


def run_trial(trial: Trial) -> dict[str, Any]:
    """The trial's scores or, if it fails, the reason."""
    problem, start = trial.problem, time.perf_counter()
    scores: dict[str, Any] = {"missing": round(float(problem.missing.mean()), 6)}
    try:
        if code_digest(trial.method) != trial.code:
            raise InputError("the worker has another version of ssctv or of the method")
        model, labels = trial.fit()
        scores["seconds"] = round(time.perf_counter() - start, 4)
        if problem.peak and hasattr(model, "restored_"):
            restored = np.reshape(model.restored_, problem.samples.shape)
            scores["psnr"] = round(
                psnr(problem.samples, restored, problem.missing, problem.peak), 3
            )
        scores["sce"] = round(clustering_error(problem.truth, labels), 4)
    except (Exception, SystemExit) as error:  # a method may raise anything
        scores["error"] = " ".join(f"{type(error).__name__}: {error}".split())[:300]
    return scores


def _fit_foreign(model: Any, damaged: Array) -> Array:
    """Another library's clusterer gets rows with NaN or, if it refuses those, the mean fill."""
    rows = damaged.reshape(len(damaged), -1)
    if "image_shape" in signature(type(model)).parameters and damaged.ndim > 2:
        model.image_shape = damaged.shape[1:]

    def fit(X: Array) -> Array:
        if hasattr(model, "fit_predict"):
            return model.fit_predict(X)
        model.fit(X)
        return model.labels_

    try:
        labels = fit(rows.copy())
    except ValueError as error:
        if "NaN" not in str(error):
            raise
        labels = fit(mean_fill(rows, None))
    if np.shape(labels) != (len(rows),):
        raise InputError(f"the method gave labels of shape {np.shape(labels)} for {len(rows)} rows")
    return np.asarray(labels)


@cache
def _thread_pools(method: str) -> ThreadpoolController:
    """Found once a method, after its import has loaded its libraries."""
    return ThreadpoolController()
