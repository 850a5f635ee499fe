"""Fill holes from their surroundings: alone, or on top of a prediction so that no seam shows."""

import cv2
import numpy as np

from ssctv_cli.core.jit import kernel
from ssctv_cli.core.types import Array, Shape

_REACH = 0.1  # of the image's side: how far an error at a hole's edge carries into it
_MIN_REACH = 1.5
_AROUND = np.ones((3, 3), np.uint8)
_COARSE = 2.0  # the weight of each coarser level in the preconditioner; it sets only the speed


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
    planes, predictions = samples.reshape(-1, size), prediction.reshape(-1, size)
    work = np.zeros((4, size + 2 * shape[1]), np.float32)
    _spread(planes, predictions, shape[1], *_jacobi(shape, reach**-2, steps), work)
    return prediction


def spline(plane: Array, tension: float, screen: float = 0, steps: int = 24) -> Array:
    """Fill the NaN of a float32 plane with the u that minimises

        |Laplacian u|^2 + tension |gradient u|^2 + screen |u|^2

    Without tension this is biharmonic inpainting, which carries slopes on; with much, harmonic,
    which never overshoots. It takes `steps` of conjugate gradients with a multilevel
    preconditioner, in linear time: scikit-image's direct solver takes minutes on a photograph.
    """
    holes = np.isnan(plane)
    if holes.all() or not holes.any():
        return np.nan_to_num(plane)
    frees: list[Array] = [holes.astype(np.float32)]
    # A coarse pixel is free to move only if all the finer ones around it are.
    while min(frees[-1].shape) > 2 and (free := cv2.erode(frees[-1], _AROUND)[::2, ::2]).any():
        frees.append(free)

    def operator(u: Array) -> Array:
        curvature = cv2.Laplacian(u, -1, borderType=cv2.BORDER_REPLICATE)
        pull = cv2.scaleAdd(u, -tension, curvature)
        bend = cv2.Laplacian(pull, -1, borderType=cv2.BORDER_REPLICATE)
        return frees[0] * (cv2.scaleAdd(u, screen, bend) if screen else bend)

    def precondition(residual: Array) -> Array:
        # Not recursive: a closure that holds itself would keep its planes until a collection.
        levels = [residual]
        for free in frees[1:]:
            levels.append(cv2.pyrDown(levels[-1]) * free)
        diagonals = (20 / 16**k + 4 * tension / 4**k + screen for k in range(len(frees)))
        steps = [level / np.float32(d) for level, d in zip(levels, diagonals, strict=True)]
        for k in reversed(range(len(frees) - 1)):
            coarse = cv2.pyrUp(_COARSE * steps[k + 1], dstsize=steps[k].shape[::-1])
            cv2.accumulateProduct(coarse, frees[k], steps[k])
        return steps[0]

    filled = diffuse(plane)
    residual, direction, last = -operator(filled), np.zeros_like(plane), np.inf
    for _ in range(steps):
        step = precondition(residual)
        size = float(np.vdot(residual, step))
        direction = cv2.scaleAdd(direction, size / last, step)
        change = operator(direction)
        if min(size, curvature := float(np.vdot(direction, change))) < 1e-14:
            break
        filled = cv2.scaleAdd(direction, size / curvature, filled)
        residual, last = cv2.scaleAdd(change, -size / curvature, residual), size
    return filled


def diffuse(plane: Array) -> Array:
    """Fill the NaN of a float32 plane with a local mean, taken as widely as each pixel needs."""
    seen = ~np.isnan(plane)
    return np.where(seen, plane, local_mean(np.where(seen, plane, 0), seen.astype(np.float32)))


def local_mean(sums: Array, weights: Array) -> Array:
    """sums / weights, made up from the next coarser scale wherever the weights are below 1."""
    if max(sums.shape) <= 2:
        return np.full_like(sums, sums.sum() / max(weights.sum(), 1e-20))
    coarse = local_mean(2 * cv2.pyrDown(sums), 2 * cv2.pyrDown(weights))
    lacking = np.maximum(1 - weights, 0)
    return (sums + lacking * cv2.pyrUp(coarse, dstsize=sums.shape[::-1])) / (weights + lacking)


def _jacobi(shape: Shape, screen: float, steps: int) -> tuple[Array, Array]:
    """For each pixel: has it one to its left, one to its right, and 1 / degree. Then the steps."""
    stencil = np.ones((3, *shape), np.float32)
    has_left, has_right, degree = stencil
    has_left[:, 0] = has_right[:, -1] = 0
    degree[:] = has_left + has_right + 2 + screen
    degree[0] -= 1
    degree[-1] -= 1
    np.reciprocal(degree, out=degree)
    radius, weights = 0.98 * 4 / (4 + screen), [1.0]
    for step in range(1, steps):  # Chebyshev's
        weights.append(1 / (1 - radius**2 * (weights[-1] / 4 if step > 1 else 0.5)))
    return stencil.reshape(3, -1), np.array(weights, np.float32)


@kernel
def _spread(
    planes: Array, predictions: Array, width: int, stencil: Array, weights: Array, work: Array
) -> None:
    """Accelerated Jacobi steps: no inner products, so each is one vector loop."""
    size, has_left, has_right = planes.shape[1], stencil[0], stencil[1]
    known, free, new, old = work[0], work[1], work[2], work[3]
    for i in range(len(planes)):
        plane, prediction = planes[i], predictions[i]
        for p in range(size):
            seen = plane[p] == plane[p]
            known[p] = plane[p] - prediction[p] if seen else np.float32(0)
            free[p] = np.float32(not seen) * stencil[2, p]
        first, second = new[width:], old[width:]
        for p in range(size):
            first[p] = second[p] = known[p]
        for weight in weights:
            left, right = new[width - 1 :], new[width + 1 :]
            below, out = new[2 * width :], old[width:]
            for p in range(size):
                around = has_left[p] * left[p] + has_right[p] * right[p] + new[p] + below[p]
                out[p] += weight * (known[p] + free[p] * around - out[p])
            new, old = old, new
        error = new[width:]
        for p in range(size):
            prediction[p] = plane[p] if plane[p] == plane[p] else prediction[p] + error[p]
