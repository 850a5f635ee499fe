"""The methods that commands and configs can name."""

import pkgutil
import re
from collections.abc import Callable
from dataclasses import dataclass
from inspect import signature
from typing import Any, Self

from ssctv_cli.errors import InputError, unknown

_RIVALS = "ssctv_cli.estimators.rivals"
_INCOMPLETE = "ssctv_cli.estimators.incomplete"
# name -> (class, the parameters that make it this method)
METHODS: dict[str, tuple[str, dict[str, Any]]] = {
    "ssc-0": ("ssctv_cli:SSC", {"fill": "zero"}),
    "ssc-ave": ("ssctv_cli:SSC", {"fill": "mean"}),
    "ssc-tv": ("ssctv_cli:SSCTV", {"preset": "calibrated"}),
    "ssc-tv-printed": ("ssctv_cli:SSCTV", {"preset": "printed"}),
    "ssc-auto": ("ssctv_cli:AutoSSC", {}),
    "ssc": ("ssctv_cli:SSC", {}),
    "lrsc": ("ssctv_cli:LRSC", {}),
    "ssc-outliers": ("ssctv_cli:SSC", {"error": "outliers", "max_iter": 150}),
    "lrsc-outliers": ("ssctv_cli:LRSC", {"error": "outliers"}),
    "rpca": (f"{_RIVALS}:RobustPCA", {}),
    "ssc-omp": (f"{_RIVALS}:SSCOMP", {}),
    "ensc": (f"{_RIVALS}:EnSC", {}),
    "lsr": (f"{_RIVALS}:LSR", {}),
    "tsc": (f"{_RIVALS}:TSC", {}),
    "spectral": (f"{_RIVALS}:Spectral", {}),
    "kmeans": (f"{_RIVALS}:KMeans", {}),
    "pzf-ssc": (f"{_INCOMPLETE}:AlternatingSSC", {"max_iter": 1}),
    "alt-ssc": (f"{_INCOMPLETE}:AlternatingSSC", {}),
    "k-grouse": (f"{_INCOMPLETE}:KGrouse", {}),
    "vmc": (f"{_INCOMPLETE}:VMC", {}),
    "motion": ("ssctv_cli:MotionClustering", {}),
}


def method_name(text: str) -> str:
    """A built-in method's name however it was typed, or an import path as it is."""
    letters = re.sub(r"[\s_-]", "", text.lower())
    for name in METHODS:
        if name.replace("-", "") == letters:
            return name
    if "." in text or ":" in text:
        return text.strip()
    raise unknown("method", text, METHODS)


def method_class(name: str) -> Callable[..., Any]:
    """The class that `name` stands for, or the user's function of (X, n_clusters)."""
    try:
        found = pkgutil.resolve_name(METHODS[name][0] if name in METHODS else name)
    except Exception as error:  # importing runs the user's code
        hint = "; name it as module.function, with no .py" if re.search(r"\.py\b", name) else ""
        raise InputError(f"cannot import {name!r}: {error}{hint}") from error
    can_fit = hasattr(found, "fit") or hasattr(found, "fit_predict")
    if not (can_fit if isinstance(found, type) else callable(found)):
        raise InputError(f"method {name!r} is neither a class with a fit method nor a function")
    return found


def make_method(name: str, n_clusters: int | None, seed: int, /, **settings: Any) -> Any:
    """The unfitted estimator. It gets the number of clusters and the seed if it takes them."""
    method = method_class(name)
    accepted = signature(method).parameters
    for key in settings:
        if key == "n_clusters":
            raise InputError(f"n_clusters is a key of the config, not a setting of {name}")
        if key not in accepted and not _takes_any_keyword(method):
            raise unknown(f"setting of {name}", key, accepted)
    seeds = {key: seed for key in ("random_state", "seed") if key in accepted}
    settings = seeds | (METHODS[name][1] if name in METHODS else {}) | settings
    if isinstance(method, type):
        count = count_parameter(method)
        return method(**({count: n_clusters} if count else {}) | settings)
    try:
        signature(method).bind_partial("X", n_clusters, **settings)
    except TypeError as error:
        raise InputError(f"method {name!r} must take (X, n_clusters) first: {error}") from error
    return FunctionMethod(method, n_clusters, settings)


def has_parameter(name: str, parameter: str) -> bool:
    """Whether the method or function called `name` declares this parameter."""
    return parameter in signature(method_class(name)).parameters


def count_parameter(method: type) -> str | None:
    """The keyword by which a class takes the number of clusters; None if it takes none."""
    accepted = signature(method).parameters
    for name in ("n_clusters", "n_components"):
        if name in accepted:
            return name
    return "n_clusters" if _takes_any_keyword(method) else None


def _takes_any_keyword(method: Callable[..., Any]) -> bool:
    return any(each.kind is each.VAR_KEYWORD for each in signature(method).parameters.values())


@dataclass
class FunctionMethod:
    """A function of (X, n_clusters) as an estimator.

    It returns labels, (labels, restored) or (labels, restored, coefficients).
    """

    function: Callable[..., Any]
    n_clusters: int | None
    settings: dict[str, Any]
    image_shape: tuple[int, ...] | None = None

    def fit(self, X: Any) -> Self:
        """Call the function, with `image_shape` too if it takes that."""
        takes_shape = "image_shape" in signature(self.function).parameters
        shape = {"image_shape": self.image_shape} if takes_shape else {}
        answer = self.function(X, self.n_clusters, **shape | self.settings)
        parts = answer if isinstance(answer, tuple) and len(answer) in (2, 3) else (answer,)
        self.labels_, self.restored_, self.representation_matrix_ = (*parts, None, None)[:3]
        return self


def make_builtin(name: str, n_clusters: int | None, seed: int, **settings: Any) -> Any:
    """Like `make_method`, for commands that need more of a method than its labels."""
    if name not in METHODS:
        raise unknown("method", name, METHODS)
    if name == "ssc-auto":  # the same fit, without the wait for scikit-learn
        from ssctv_cli.estimators.auto_pipeline import AutoPipeline

        return AutoPipeline(n_clusters, random_state=seed, **settings)
    return make_method(name, n_clusters, seed, **settings)
