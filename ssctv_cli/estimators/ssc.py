"""Sparse subspace clustering on filled data."""

from dataclasses import replace
from typing import Any

import numpy as np

from ssctv_cli.core.fill import mean_fill, unit_rows
from ssctv_cli.core.graph import strongest_links
from ssctv_cli.core.ssc import solve_ssc
from ssctv_cli.core.types import Array, Expression, Matrix, Shape
from ssctv_cli.estimators.base import SubspaceClustering
from ssctv_cli.estimators.checks import check_choice, check_integer, check_positive


class SSC(SubspaceClustering):
    """Sparse subspace clustering (Elhamifar and Vidal 2013); `core.ssc` states the objectives.

    Parameters
    ----------
    n_clusters : the number of clusters, or None to estimate it.
    error : "noise" (small and dense; samples are scaled to unit length) or "outliers" (sparse).
    fill : what goes into the holes: each entry's "mean", or "zero".
    alpha : the weight of the fit against sparsity.
    n_links : how many coefficients a sample keeps in the graph (the paper's T); 0 keeps all.
    max_iter, tol : ADMM stops when no variable moves by more than `tol`.
    """

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        error: str = "noise",
        fill: str = "mean",
        alpha: float = 20.0,
        n_links: int = 5,
        max_iter: int = 200,
        tol: float = 2e-4,
        image_shape: tuple[int, ...] | None = None,
        random_state: Any = 0,
    ) -> None:
        self.n_clusters = n_clusters
        self.error = error
        self.fill = fill
        self.alpha = alpha
        self.n_links = n_links
        self.max_iter = max_iter
        self.tol = tol
        self.image_shape = image_shape
        self.random_state = random_state

    def _check_parameters(self) -> None:
        check_choice("error", self.error, ["noise", "outliers"])
        check_choice("fill", self.fill, ["mean", "zero"])
        check_positive("alpha", self.alpha)
        check_integer("n_links", self.n_links, 0)
        check_integer("max_iter", self.max_iter, 1)
        check_positive("tol", self.tol, or_zero=True)

    def _express(self, samples: Array, shape: Shape | None) -> Expression:
        filled = mean_fill(samples, shape) if self.fill == "mean" else np.nan_to_num(samples)
        outliers = self.error == "outliers"
        expression = solve_ssc(
            filled if outliers else unit_rows(filled),
            outliers=outliers,
            alpha=self.alpha,
            max_iter=self.max_iter,
            tol=self.tol,
        )
        return replace(expression, filled=filled)

    def _graph(self, expression: Expression) -> Matrix:
        return strongest_links(expression.coefficients, self.n_links)
