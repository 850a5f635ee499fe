"""The total-variation part of SSC-TV: the updates of W, its multiplier E, and Y.

With U = E / gamma, the paper's W = shrink(DY + U) and U' = U + DY - W say that U' is DY + U
projected onto a disc, and the TV part of the gradient in Y becomes gamma D'(2U' - U).
So W need not be stored, and an image stays in the cache for all of its steps.
"""

import numpy as np

from ssctv_cli.core.jit import kernel
from ssctv_cli.core.types import Array, Single


def total_variation(planes: Array) -> float:
    """The summed isotropic TV of (n, h, w) planes, with no difference across the border."""
    down = np.diff(planes, axis=1, append=planes[:, -1:])
    across = np.diff(planes, axis=2, append=planes[:, :, -1:])
    return float(np.sqrt(down**2 + across**2).sum(dtype=float))


@kernel
def differences(plane: Array, width: int, across: Array, down: Array) -> None:
    """D: the forward differences of a flat plane."""
    size = len(plane)
    right, below = plane[1:], plane[width:]
    for p in range(size - 1):
        across[p] = right[p] - plane[p]
    for p in range(size - width):
        down[p] = below[p] - plane[p]
    across[width - 1 :: width] = 0
    down[size - width :] = 0


@kernel
def adjoint_differences(across: Array, down: Array, width: int, plane: Array) -> None:
    """D', for a field that is zero across the border, as D's results are."""
    size = len(plane)
    right, below = plane[1:], plane[width:]
    for p in range(size):
        plane[p] = -across[p] - down[p]
    for p in range(size - 1):
        right[p] += across[p]
    for p in range(size - width):
        below[p] += down[p]


@kernel
def update_multiplier(across: Array, down: Array, dual: Array, radius: Single) -> None:
    """Replace `dual` (U) by U', and the differences by 2U' - U."""
    dual_across, dual_down = dual[0], dual[1]
    for p in range(len(across)):
        a, b = across[p] + dual_across[p], down[p] + dual_down[p]
        keep = radius / max(np.sqrt(a * a + b * b), radius)
        a, b = a * keep, b * keep
        across[p], down[p] = a + a - dual_across[p], b + b - dual_down[p]
        dual_across[p], dual_down[p] = a, b


@kernel
def descend(
    planes: Array,
    holes: Array,
    gradient: Array,
    duals: Array,
    width: int,
    radius: Single,
    weights: Array,
    steps: int,
) -> None:
    """Take `steps` rounds of W, E and Y updates on each flat plane, in place.

    Self-expression enters through its `gradient` at the start and a bound on its curvature.
    `weights` are the step size times: the gradient's factor, that curvature, and gamma.
    """
    size = planes.shape[1]
    across, down = np.empty(size, np.float32), np.empty(size, np.float32)
    smoothing, anchor = np.empty(size, np.float32), np.empty(size, np.float32)
    slope, curvature, gamma = weights[0], weights[1], weights[2]
    for i in range(len(planes)):
        plane, hole = planes[i], holes[i]
        for p in range(size):
            anchor[p] = slope * gradient[i, p] - curvature * plane[p]
        for _ in range(steps):
            differences(plane, width, across, down)
            update_multiplier(across, down, duals[i], radius)
            adjoint_differences(across, down, width, smoothing)
            for p in range(size):
                plane[p] -= np.float32(hole[p]) * (
                    anchor[p] + curvature * plane[p] + gamma * smoothing[p]
                )
