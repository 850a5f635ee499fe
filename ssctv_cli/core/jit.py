"""The one way in which loops are compiled."""

import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., object])

# Reordering sums lets loops vectorise. NaN keeps its meaning, since it marks the holes.
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz"}


class _Notice(event.Listener):
    """Says once why this start is slow."""

    said = False

    def on_start(self, event: event.Event) -> None:
        if not self.said:
            logging.getLogger(__name__).info("Compiling for this machine; later runs start at once")
        self.said = True

    def on_end(self, event: event.Event) -> None:
        pass


event.register("numba:compile", _Notice())


def kernel(function: Function) -> Function:
    """Compile on first call, and cache on disk.

    A kernel may call only kernels of its own file: numba's cache misses edits to any other.
    """
    options: dict[str, Any] = {"fastmath": _FAST_MATH, "error_model": "numpy", "nogil": True}
    options["no_cfunc_wrapper"] = True  # no kernel is passed as a value; it compiles sooner
    try:
        compiled = numba.njit(cache=True, **options)(function)
    except RuntimeError:  # no cache folder is writable
        compiled = numba.njit(**options)(function)
    return cast(Function, compiled)
