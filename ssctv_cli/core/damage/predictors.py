"""What a predictor is, and the simplest one, which needs no other image."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ssctv_cli.core.types import Array


class Prediction(NamedTuple):
    """The expected tones, and by how much their sources disagree."""

    expected: Array
    spread: Array


# It gets the tones (n, bands, h, w) twice: `trusted` has NaN where they are missing or doubted,
# and `filled` has the latest prediction there.
Predictor = Callable[[Array, Array], Prediction]


def adjacent(trusted: Array, filled: Array) -> Prediction:
    """The median of the four adjacent pixels. The spread is that of all eight around it."""
    height, width = filled.shape[2:]
    padded = np.pad(filled, [(0, 0), (0, 0), (1, 1), (1, 1)], "reflect")
    a, b, c, d, *corners = (
        padded[..., y : y + height, x : x + width]
        for y, x in [(0, 1), (2, 1), (1, 0), (1, 2), (0, 0), (0, 2), (2, 0), (2, 2)]
    )
    expected = np.maximum(np.minimum(a, b), np.minimum(c, d))
    expected += np.minimum(np.maximum(a, b), np.maximum(c, d))
    expected /= 2
    spread = np.zeros_like(expected)
    for around in (a, b, c, d, *corners):
        spread += np.abs(around - expected)
    return Prediction(expected, spread / 8)


def slopes(planes: Array) -> Array:
    """Each pixel's summed absolute differences from the four adjacent ones."""
    total = np.zeros(planes.shape, planes.dtype)
    for axis in (-2, -1):
        # Flat arrays are twice as fast; the steps from one row or plane to the next are dropped.
        step = 1 if axis == -1 else planes.shape[-1]
        steps = np.empty_like(total)
        np.subtract(planes.ravel()[step:], planes.ravel()[:-step], out=steps.ravel()[:-step])
        np.moveaxis(steps, axis, 0)[-1] = 0
        total += np.abs(steps, out=steps)
        total.ravel()[step:] += steps.ravel()[:-step]
    return total
