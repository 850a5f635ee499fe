"""SSC-TV (Wen et al. 2015): restore the images and express them by each other, jointly.

    min |C|_1 + rho/2 |Y - C Y|_F^2 + beta sum_i TV(Y_i)
    s.t. diag(C) = 0, and Y equals the data wherever that is observed

Each round is one pass of the paper's Algorithm 1. C starts at zero and stops early on purpose:
the model's exact minimiser clusters far worse (see docs/reproduction.md).
"""

from dataclasses import dataclass
from math import ceil, sqrt

import numpy as np

from ssctv_cli.core.jit import kernel
from ssctv_cli.core.solvers.ssc import coherence
from ssctv_cli.core.solvers.tv import descend, total_variation
from ssctv_cli.core.types import Array, Expression, Shape, Single

_FREEZE_PROGRESS = 0.8
_STABLE = 1.9  # step x curvature. At 2 a fixed step diverges, so the printed one is capped here


@dataclass(frozen=True)
class Settings:
    beta: float
    gamma: float
    fit_weight: float  # rho = fit_weight / mu
    max_iter: int
    # Either the paper's fixed step for Y and C, with its two stopping rules ...
    step: float | None = None
    tol: float = 0.0
    target_tv: float | None = None  # the paper's alpha: the TV of a typical undamaged image
    # ... or steps derived from the data, which take C as far as plain gradient descent on
    # |Y - C Y|^2 / 2 would get in this time, but with Nesterov's momentum.
    descent_time: float = 1.0
    tv_steps: int = 1


def solve_ssctv(start: Array, holes: Array, shape: Shape | None, settings: Settings) -> Expression:
    """`start` holds the filled samples, of about unit length. Without a shape there is no TV."""
    images, n = np.array(start, dtype=np.float32, order="C"), len(start)
    height, width = shape or (1, 1)
    planes = images.reshape(-1, height * width)
    duals = np.zeros((len(planes), 2, height * width), np.float32)
    gamma, radius = settings.gamma, np.float32(settings.beta / settings.gamma)
    # Both hold C - I, so that the residual is one product. Momentum looks `ahead`.
    current, ahead = -np.eye(n, dtype=np.float32), -np.eye(n, dtype=np.float32)

    gram = images @ images.T
    gram_norm = _norm([gram], np.ones(n, np.float32), 10)
    c_steps = ceil(sqrt(10 * settings.descent_time * gram_norm) / settings.max_iter)
    c_steps = 1 if settings.step else max(c_steps, 1)
    probe = np.cos(np.arange(n, dtype=np.float32))
    frozen, converged = not holes.any(), settings.step is None
    first_tv = total_variation(planes.reshape(-1, height, width)) if settings.target_tv else 0

    for n_iter in range(1, settings.max_iter + 1):
        before = (images.copy(), current.copy()) if settings.tol else ()
        rho = settings.fit_weight / coherence(gram)
        if not frozen:
            gradient = expression_gradient(current, images).reshape(planes.shape)
            curvature = rho * _norm([current.T, current], probe, 2)
            bound = curvature + 8 * gamma * bool(shape)
            y_step = min(settings.step, _STABLE / bound) if settings.step else 1 / bound
            weights = (y_step * np.array([rho, curvature, gamma])).astype(np.float32)
            if shape:
                hidden = holes.reshape(planes.shape)
                descend(planes, hidden, gradient, duals, width, radius, weights, settings.tv_steps)
            else:
                images -= weights[0] * holes * gradient.reshape(holes.shape)
            gram = images @ images.T
            if settings.target_tv and shape:
                gain = first_tv - total_variation(planes.reshape(-1, height, width))
                goal = first_tv - settings.target_tv * len(planes)
                frozen = goal != 0 and gain / goal >= _FREEZE_PROGRESS

        total = c_steps * settings.max_iter
        rate = settings.step * rho if settings.step else 8 * settings.descent_time / total**2
        rate = min(rate, _STABLE / gram_norm)
        factors = [images, images.T] if 2 * images.shape[1] < n else [gram]
        for k in range((n_iter - 1) * c_steps, n_iter * c_steps):
            momentum = 0 if settings.step else k / (k + 3)
            slope = np.linalg.multi_dot([ahead, *factors])
            shrink_step(current, ahead, slope, *np.array([rate, rate / rho, momentum], np.float32))
        if before and _relative_change(before, (images, current)) <= settings.tol:
            converged = True
            break
    np.fill_diagonal(current, 0)
    return Expression(current, images, n_iter, converged)


def expression_gradient(c_minus_i: Array, images: Array) -> Array:
    """The gradient of |Y - C Y|^2 / 2 in Y."""
    if len(images) < images.shape[1] * 2:
        return (c_minus_i.T @ c_minus_i) @ images
    return c_minus_i.T @ (c_minus_i @ images)


@kernel
def shrink_step(
    current: Array, ahead: Array, slope: Array, rate: Single, threshold: Single, momentum: Single
) -> None:
    """A proximal gradient step on C - I from `ahead`, in place."""
    for i in range(len(current)):
        for j in range(len(current)):
            new = ahead[i, j] - rate * slope[i, j]
            new -= min(max(new, -threshold), threshold)
            ahead[i, j] = new + momentum * (new - current[i, j])
            current[i, j] = new
        current[i, i] = ahead[i, i] = -1


def _norm(factors: list[Array], vector: Array, steps: int) -> float:
    """The largest eigenvalue of the factors' product, by power steps on `vector`, in place."""
    for _ in range(steps):
        vector /= np.linalg.norm(vector) or 1
        vector[:] = np.linalg.multi_dot([*factors, vector])
    return max(float(np.linalg.norm(vector)), 1.0)


def _relative_change(before: tuple[Array, ...], after: tuple[Array, ...]) -> float:
    change = sum(np.linalg.norm(new - old) ** 2 for old, new in zip(before, after, strict=True))
    # The stored C - I has a diagonal of -1, which the paper's C has not.
    size = sum(np.linalg.norm(old) ** 2 for old in before) - len(before[0])
    return sqrt(change / size)
