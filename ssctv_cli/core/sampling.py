"""A few samples that stand for many."""

import numpy as np

from ssctv_cli.core.types import Array


def evenly(count: int, most: int) -> Array:
    """At most `most` indices below `count`, evenly spaced."""
    return np.linspace(0, count - 1, min(count, most)).astype(np.intp)
