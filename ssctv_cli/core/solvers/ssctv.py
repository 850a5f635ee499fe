"""SSC-TV (Wen et al. 2015): restore the images and express them by each other, jointly.

    min |C|_1 + rho/2 |Y - C Y|_F^2 + beta sum_i TV(Y_i)
    s.t. diag(C) = 0, and Y equals the data wherever that is observed

Samples are rows, D takes an image's differences, and rho = fit_weight / mu with mu the
`coherence` of Y. Splitting W = D Y with the multiplier E, a round of the paper's Algorithm 1 is

    W <- shrink(D Y + E / gamma, beta / gamma)                 each pixel's pair, by its length
    E <- E + gamma (D Y - W)
    Y <- Y - s [rho (I - C)'(I - C) Y + D'(E + gamma (D Y - W))]           in the holes only
    C <- soft(C + t (Y - C Y) Y', t / rho)                                 with a zero diagonal

C starts at zero and stops early on purpose: the model's exact minimiser clusters far worse
(see docs/reproduction.md).
"""

from dataclasses import dataclass
from math import ceil, sqrt

import numpy as np

from ssctv_cli.core.jit import kernel
from ssctv_cli.core.rows import unit_rows
from ssctv_cli.core.solvers.lanes import aligned
from ssctv_cli.core.solvers.ssc import coherence
from ssctv_cli.core.solvers.tv import descend, total_variation
from ssctv_cli.core.types import Array, Expression, Shape, Single

_FREEZE_PROGRESS = 0.8  # the paper freezes Y once its TV has gone this far towards the target
_STABLE = 1.9  # step x curvature. At 2 a fixed step diverges, so the printed one is capped here
_FIT_WEIGHTS = (2.5, 250)  # below, C stays empty; above, the l1 term no longer acts
_FIT_SCALE = 0.03  # puts handwritten digits at the low end of that range
_PROBES = 256  # samples that a median over nearest neighbours is taken from


@dataclass(frozen=True)
class Settings:
    """The objective's weights, and how to descend it."""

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


def calibrated(fit_weight: float) -> Settings:
    """Settings in which beta and gamma follow `fit_weight`, so that it moves only the l1 term."""
    beta, gamma = 0.003 * fit_weight, 0.1 * fit_weight
    return Settings(beta, gamma, fit_weight, max_iter=30, descent_time=4, tv_steps=8)


def suited_fit_weight(start: Array, holes: Array) -> float:
    """0.03 / m^3, where m is the median share of a sample that its nearest one leaves unexplained.

    The share is 1 - cos^2, over the entries that both show. Where it is large, as for digits,
    a dense C would explain the rest with other classes, so the l1 term must be strong.
    """
    probes, filled = np.arange(0, len(start), len(start) // _PROBES + 1), unit_rows(start)
    closeness = np.abs(filled[probes] @ filled.T)
    closeness[np.arange(len(probes)), probes] = -1
    pairs = np.stack([probes, closeness.argmax(axis=1)])
    one, other = map(unit_rows, start[pairs] * ~holes[pairs].any(axis=0))
    unexplained = max(1 - float(np.median((one * other).sum(axis=1) ** 2)), 1e-6)
    return float(np.clip(_FIT_SCALE / unexplained**3, *_FIT_WEIGHTS))


def solve_ssctv(start: Array, holes: Array, shape: Shape | None, settings: Settings) -> Expression:
    """`start` holds the filled samples, of about unit length. Without a shape there is no TV."""
    y = _Images(start, holes, shape, settings)
    gram = y.rows @ y.rows.T
    c = _Coefficients(gram, settings)
    frozen, converged = not holes.any(), settings.step is None
    for n_iter in range(1, settings.max_iter + 1):  # noqa: B007
        before = (y.rows.copy(), c.minus_identity.copy()) if settings.tol else ()
        rho = settings.fit_weight / coherence(gram)
        if not frozen:
            y.update(c.minus_identity, rho)
            gram, frozen = y.rows @ y.rows.T, y.is_smooth_enough()
        c.update(y.rows, gram, rho)
        if before and _relative_change(before, (y.rows, c.minus_identity)) <= settings.tol:
            converged = True
            break
    np.fill_diagonal(c.minus_identity, 0)
    return Expression(c.minus_identity, y.rows, n_iter, converged)


class _Images:
    """Y, with the multiplier of its total variation."""

    def __init__(self, start: Array, holes: Array, shape: Shape | None, settings: Settings) -> None:
        self.rows = np.array(start, dtype=np.float32, order="C")
        self.holes, self.shape, self.settings = holes, shape, settings
        self.direction = np.cos(np.arange(len(start), dtype=np.float32))  # of steepest curvature
        if shape:
            self.planes = self.rows.reshape(-1, shape[0] * shape[1])
            self.duals = aligned(len(self.planes), 2, self.planes.shape[1])
        if shape and settings.target_tv:
            self.first_tv = total_variation(self.rows.reshape(-1, *shape))

    def update(self, c_minus_i: Array, rho: float) -> None:
        """Steps of s = 1 / (rho |I - C|^2 + 8 gamma), since |D|^2 <= 8; or of the paper's size."""
        settings, gradient = self.settings, expression_gradient(c_minus_i, self.rows)
        curvature = rho * _norm([c_minus_i.T, c_minus_i], self.direction, 2)
        bound = curvature + 8 * settings.gamma * bool(self.shape)
        step = min(settings.step, _STABLE / bound) if settings.step else 1 / bound
        weights = (step * np.array([rho, curvature, settings.gamma])).astype(np.float32)
        if not self.shape:
            self.rows -= weights[0] * self.holes * gradient
            return
        holes, gradient = self.holes.reshape(self.planes.shape), gradient.reshape(self.planes.shape)
        given = self.planes, holes, gradient, self.duals, self.shape
        descend(*given, settings.beta / settings.gamma, weights, settings.tv_steps)

    def is_smooth_enough(self) -> bool:
        """The paper's rule: (first TV - TV) / (first TV - target TV) >= 0.8."""
        if not (self.settings.target_tv and self.shape):
            return False
        gain = self.first_tv - total_variation(self.rows.reshape(-1, *self.shape))
        goal = self.first_tv - self.settings.target_tv * len(self.planes)
        return goal != 0 and gain / goal >= _FREEZE_PROGRESS


class _Coefficients:
    """C, kept as C - I so that the residual is one product.

    K steps of size t with Nesterov's momentum go as far as plain descent in the time t K^2 / 8.
    A stable t is about 1 / |Y|^2, which gives the number of steps.
    """

    def __init__(self, gram: Array, settings: Settings) -> None:
        self.minus_identity = -np.eye(len(gram), dtype=np.float32)
        self.ahead = self.minus_identity.copy()  # where momentum takes the gradient
        self.settings, self.steps_taken = settings, 0
        self.gram_norm = _norm([gram], np.ones(len(gram), np.float32), 10)
        needed = sqrt(10 * settings.descent_time * self.gram_norm)
        self.steps_a_round = 1 if settings.step else ceil(needed / settings.max_iter)

    def update(self, images: Array, gram: Array, rho: float) -> None:
        """One round's proximal gradient steps."""
        settings, total = self.settings, self.steps_a_round * self.settings.max_iter
        rate = settings.step * rho if settings.step else 8 * settings.descent_time / total**2
        rate = min(rate, _STABLE / self.gram_norm)
        factors = [images, images.T] if 2 * images.shape[1] < len(images) else [gram]
        for k in range(self.steps_taken, self.steps_taken + self.steps_a_round):
            sizes = np.array([rate, rate / rho, 0 if settings.step else k / (k + 3)], np.float32)
            slope = np.linalg.multi_dot([self.ahead, *factors])
            shrink_step(self.minus_identity, self.ahead, slope, *sizes)
        self.steps_taken += self.steps_a_round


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
    """The paper's stopping measure: |(Y, C) - (Y, C) before| / |(Y, C) before|."""
    change = sum(np.linalg.norm(new - old) ** 2 for old, new in zip(before, after, strict=True))
    # The stored C - I has a diagonal of -1, which the paper's C has not.
    size = sum(np.linalg.norm(old) ** 2 for old in before) - len(before[0])
    return sqrt(change / size)
