"""Put a prediction into the holes without a seam."""

import numpy as np

from ssctv_cli.core.jit import kernel
from ssctv_cli.core.types import Array, Shape

_REACH = 0.1  # of the image's side: how far an error at a hole's edge carries into it
_MIN_REACH = 1.5


def blend(samples: Array, prediction: Array, shape: Shape | None, most_steps: int = 30) -> Array:
    """Fill the holes with `prediction`, plus its error on the observed pixels, spread inwards.

    The spread error e solves the screened Poisson equation (1/reach^2 - Laplacian) e = 0.
    `prediction` is overwritten with the result.
    """
    if shape is None:
        np.copyto(prediction, samples, where=~np.isnan(samples))
        return prediction
    size = shape[0] * shape[1]
    reach = max(_REACH * np.sqrt(size), _MIN_REACH)
    steps = int(min(4 + 2 * reach, most_steps))
    _spread(samples.reshape(-1, size), prediction.reshape(-1, size), shape[1], reach**-2, steps)
    return prediction


@kernel
def _spread(planes: Array, predictions: Array, width: int, screen: float, steps: int) -> None:
    """Chebyshev-accelerated Jacobi steps: no inner products, so each is one vector loop."""
    size = planes.shape[1]
    has_left, has_right = np.ones(size, np.float32), np.ones(size, np.float32)
    inverse_degree = np.empty(size, np.float32)
    for p in range(size):
        has_left[p], has_right[p] = p % width > 0, p % width < width - 1
        vertical = int(p >= width) + int(p < size - width)
        inverse_degree[p] = 1 / (has_left[p] + has_right[p] + vertical + screen)
    radius = 0.98 * 4 / (4 + screen)
    known, free = np.empty(size, np.float32), np.empty(size, np.float32)
    new, old = np.zeros(size + 2 * width, np.float32), np.zeros(size + 2 * width, np.float32)
    for i in range(len(planes)):
        plane, prediction = planes[i], predictions[i]
        for p in range(size):
            seen = plane[p] == plane[p]
            known[p] = plane[p] - prediction[p] if seen else 0
            free[p] = 0 if seen else inverse_degree[p]
        for p in range(size):
            new[width + p] = old[width + p] = known[p]
        omega = 1.0
        for step in range(steps):
            left, right = new[width - 1 :], new[width + 1 :]
            below, out = new[2 * width :], old[width:]
            weight = np.float32(omega)
            for p in range(size):
                around = has_left[p] * left[p] + has_right[p] * right[p] + new[p] + below[p]
                out[p] += weight * (known[p] + free[p] * around - out[p])
            new, old = old, new
            omega = 1 / (1 - radius**2 * (omega / 4 if step else 0.5))
        error = new[width:]
        for p in range(size):
            prediction[p] = plane[p] if plane[p] == plane[p] else prediction[p] + error[p]
