"""The methods that commands and configs can name."""

import pkgutil
from inspect import signature
from typing import Any

from ssctv_cli.errors import InputError, unknown

# name -> (class, the parameters that make it this method)
METHODS: dict[str, tuple[str, dict[str, Any]]] = {
    "ssc-0": ("ssctv_cli:SSC", {"fill": "zero"}),
    "ssc-ave": ("ssctv_cli:SSC", {"fill": "mean"}),
    "ssc-tv": ("ssctv_cli:SSCTV", {"preset": "calibrated"}),
    "ssc-tv-printed": ("ssctv_cli:SSCTV", {"preset": "printed"}),
    "ssc-auto": ("ssctv_cli:AutoSSC", {}),
    "ssc": ("ssctv_cli:SSC", {}),
    "lrsc": ("ssctv_cli:LRSC", {}),
    "motion": ("ssctv_cli:MotionClustering", {}),
}


def method_name(text: str) -> str:
    """A built-in method's name however it was typed, or an import path as it is."""
    name = text.strip().lower().replace("_", "-")
    if name in METHODS:
        return name
    if "." in text or ":" in text:
        return text.strip()
    raise unknown("method", text, METHODS)


def method_class(name: str) -> type:
    try:
        found = pkgutil.resolve_name(METHODS[name][0] if name in METHODS else name)
    except Exception as error:  # importing runs the user's code
        raise InputError(f"cannot import method {name!r}: {error}") from error
    if not (isinstance(found, type) and hasattr(found, "fit")):
        raise InputError(f"method {name!r} is not a class with a fit method")
    return found


def make_method(name: str, n_clusters: int | None, seed: int, /, **settings: Any) -> Any:
    """The unfitted estimator. It gets the number of clusters and the seed if it takes them."""
    cls = method_class(name)
    accepted = signature(cls).parameters
    for key in settings:
        if key == "n_clusters":
            raise InputError(f"n_clusters is a key of the config, not a setting of {name}")
        if key not in accepted:
            raise unknown(f"setting of {name}", key, accepted)
    count = "n_clusters" if "n_clusters" in accepted else "n_components"
    offered = {count: n_clusters, "random_state": seed}
    preset = METHODS[name][1] if name in METHODS else {}
    return cls(**{k: v for k, v in offered.items() if k in accepted} | preset | settings)


def make_builtin(name: str, n_clusters: int | None, seed: int, **settings: Any) -> Any:
    """For commands that need more of a method than its labels."""
    if name not in METHODS:
        raise unknown("method", name, METHODS)
    return make_method(name, n_clusters, seed, **settings)
