"""Cluster and restore images with missing pixels."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ssctv_cli.estimators.auto import AutoSSC as AutoSSC
    from ssctv_cli.estimators.imputer import SubspaceImputer as SubspaceImputer
    from ssctv_cli.estimators.lrsc import LRSC as LRSC
    from ssctv_cli.estimators.motion import MotionClustering as MotionClustering
    from ssctv_cli.estimators.ssc import SSC as SSC
    from ssctv_cli.estimators.ssctv import SSCTV as SSCTV

# Loaded on first use, so that `ssctv --help` does not wait for scikit-learn and numba.
_ESTIMATORS = {
    "AutoSSC": "auto",
    "LRSC": "lrsc",
    "MotionClustering": "motion",
    "SSC": "ssc",
    "SSCTV": "ssctv",
    "SubspaceImputer": "imputer",
}
__all__ = list(_ESTIMATORS)


def __getattr__(name: str) -> Any:
    if name not in _ESTIMATORS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.estimators.{_ESTIMATORS[name]}"), name)
