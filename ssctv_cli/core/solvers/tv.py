"""The total-variation part of SSC-TV: the updates of W, its multiplier E, and Y.

With U = E / gamma, the paper's W = shrink(DY + U) and U' = U + DY - W say that U' is DY + U
projected onto a disc, and the TV part of the gradient in Y becomes gamma D'(2U' - U).
So W need not be stored, and an image stays in the cache for all of its steps.
"""

import numpy as np

from ssctv_cli.core.jit import kernel
from ssctv_cli.core.solvers.lanes import LANES, aligned
from ssctv_cli.core.types import Array, Shape, Single


def total_variation(planes: Array) -> float:
    """The summed isotropic TV of (n, h, w) planes, with no difference across the border."""
    down = np.diff(planes, axis=1, append=planes[:, -1:])
    across = np.diff(planes, axis=2, append=planes[:, :, -1:])
    return float(np.sqrt(down**2 + across**2).sum(dtype=float))


def descend(
    planes: Array,
    holes: Array,
    gradient: Array,
    duals: Array,
    shape: Shape,
    radius: float,
    weights: Array,
    steps: int,
) -> None:
    """Take `steps` rounds of W, E and Y updates on each flat plane, in place. `duals` are U.

    Self-expression enters through its `gradient` at the start and a bound on its curvature.
    `weights` are the step size times: the gradient's factor, that curvature, and gamma.
    """
    inside = aligned(2, *shape)  # 1 where a difference across, or down, stays within the image
    inside[0, :, :-1] = inside[1, :-1] = 1
    margin = -(-shape[1] // LANES) * LANES  # a row of zeros on either side of the work's planes
    work = aligned(5, planes.shape[1] + 2 * margin)
    given = planes, holes, gradient, duals, inside.reshape(2, -1), work
    _descend(*given, shape[1], np.float32(radius), weights, steps)


@kernel
def _descend(
    planes: Array,
    holes: Array,
    gradient: Array,
    duals: Array,
    inside: Array,
    work: Array,
    width: int,
    radius: Single,
    weights: Array,
    steps: int,
) -> None:
    size, start = planes.shape[1], (work.shape[1] - planes.shape[1]) // 2
    plane, right, below = work[0, start:], work[0, start + 1 :], work[0, start + width :]
    across, left = work[1, start:], work[1, start - 1 :]
    down, above = work[2, start:], work[2, start - width :]
    anchor, free = work[3, start:], work[4, start:]
    has_right, has_below = inside[0], inside[1]
    slope, curvature, gamma = weights[0], weights[1], weights[2]
    for i in range(len(planes)):
        dual_across, dual_down = duals[i, 0], duals[i, 1]
        for p in range(size):
            plane[p], free[p] = planes[i, p], holes[i, p]
            anchor[p] = slope * gradient[i, p] - curvature * planes[i, p]
        for _ in range(steps):
            for p in range(size):  # U becomes U', and `across` and `down` are 2U' - U
                x, y = dual_across[p], dual_down[p]
                a = has_right[p] * (right[p] - plane[p]) + x
                b = has_below[p] * (below[p] - plane[p]) + y
                keep = radius / max(np.sqrt(a * a + b * b), radius)
                a, b = a * keep, b * keep
                across[p], down[p], dual_across[p], dual_down[p] = a + a - x, b + b - y, a, b
            for p in range(size):
                smoothing = left[p] - across[p] + above[p] - down[p]  # D' of them
                plane[p] -= free[p] * (anchor[p] + curvature * plane[p] + gamma * smoothing)
        for p in range(size):
            planes[i, p] = plane[p]
