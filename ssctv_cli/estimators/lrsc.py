"""Low-rank subspace clustering."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from ssctv_cli.core.graphs.links import interaction_graph
from ssctv_cli.core.repair.fills import mean_fill
from ssctv_cli.core.rows import norms
from ssctv_cli.core.solvers.lrsc import coefficient_factor, without_noise, without_outliers
from ssctv_cli.core.types import Array, Expression, Matrix, Shape
from ssctv_cli.errors import InputError
from ssctv_cli.estimators.base import SubspaceClustering
from ssctv_cli.estimators.checks import ERRORS, check_choice, check_integer, check_positive

_AFFINE_COORDINATE = 0.1


@dataclass(eq=False, repr=False)
class LRSC(SubspaceClustering):
    """Low-rank subspace clustering (Favaro, Vidal and Ravichandran 2011); see `core.solvers.lrsc`.

    `cleaned_` holds the data without its noise or outliers.

    Parameters
    ----------
    n_clusters : the number of clusters, or None to estimate it.
    error : "none" (clean data), "noise" (small and dense) or "outliers" (sparse).
    tau : the weight of self-expression; None makes it an exact constraint.
    alpha : the weight of the noise.
    gamma : the weight of the outliers; by default 1 / sqrt(max(n, d)).
    affine : append a constant coordinate. If not, samples are scaled to unit length.
    power : the graph is |C| scaled to a unit diagonal, to this power.
    max_iter, tol : for outliers, the bound on the relative residual of the constraint.
    """

    n_clusters: int | None = None
    _: KW_ONLY
    error: str = "noise"
    tau: float | None = 5.0
    alpha: float = 100.0
    gamma: float | None = None
    affine: bool = False
    power: float = 4.0
    max_iter: int = 300
    tol: float = 1e-5
    image_shape: tuple[int, ...] | None = None
    random_state: Any = 0

    def check_parameters(self) -> None:
        """Refuse a parameter outside its range, by name."""
        check_choice("error", self.error, ERRORS)
        check_choice("affine", self.affine, [False, True])
        check_positive("alpha", self.alpha, most=1e15)
        check_positive("power", self.power, most=20)
        check_integer("max_iter", self.max_iter, 1)
        check_positive("tol", self.tol, or_zero=True)
        for name in ("tau", "gamma"):
            if getattr(self, name) is not None:
                check_positive(name, getattr(self, name), most=1e15)

    def _express(self, samples: Array, shape: Shape | None) -> Expression:
        n, d = samples.shape
        holes, filled = np.isnan(samples), mean_fill(samples, shape)
        lengths = np.ones((n, 1)) if self.affine else norms(filled)
        data = np.column_stack(
            [filled / lengths, np.full((n, int(self.affine)), _AFFINE_COORDINATE)]
        )
        n_iter, converged = 1, True
        if self.error == "noise":
            data = without_noise(data, self.alpha, self.tau)
        elif self.error == "outliers":
            gamma = self.gamma or max(n, d) ** -0.5
            free = np.pad(holes, [(0, 0), (0, int(self.affine))])
            data, n_iter, converged = without_outliers(
                data, free, gamma, self.tau, self.max_iter, self.tol
            )
        factor = coefficient_factor(data, self.tau)
        if not factor.size:
            raise InputError("LRSC took all of the data for error; raise tau, alpha or gamma")
        cleaned = (data[:, :d] * lengths).astype(np.float32)
        return Expression(
            factor @ factor.T, np.where(holes, cleaned, samples), n_iter, converged, cleaned
        )

    def _graph(self, expression: Expression) -> Matrix:
        return interaction_graph(expression.coefficients, self.power)
