"""Sparse subspace clustering."""

from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

import numpy as np

from ssctv_cli.core.graphs.links import heaviest_links, strongest_links
from ssctv_cli.core.rows import norms
from ssctv_cli.core.solvers.ssc import solve_ssc
from ssctv_cli.core.types import Array, Expression, Matrix, Shape
from ssctv_cli.errors import InputError
from ssctv_cli.estimators.base import SubspaceClustering
from ssctv_cli.estimators.checks import ERRORS, check_choice, check_integer, check_positive
from ssctv_cli.estimators.fills import FILLS, fill_samples

_OBSERVED_PASSES = 4  # of fitting and refilling; the holes hardly change after that
# Where the holes start. Under "observed" the other samples' holes enter the fit, so fill them well.
_FIRST_FILL = {"drop": "mean", "observed": "subspace"}


@dataclass(eq=False, repr=False)
class SSC(SubspaceClustering):
    """Sparse subspace clustering (Elhamifar and Vidal 2013); see `core.solvers.ssc`.

    With outliers, `cleaned_` holds C X: the data as the other samples explain it.

    Parameters
    ----------
    n_clusters : the number of clusters, or None to estimate it.
    error : "none" (exact data), "noise" (small and dense) or "outliers" (sparse).
    affine : whether subspaces need not pass through the origin. If not, and except with
        outliers, samples are scaled to unit length.
    fill : the name of a fill (see `estimators.fills`); or "drop" the entries that any sample
        lacks; or fit each sample on its own "observed" entries (Yang, Robinson and Vidal 2015).
    alpha : the weight of the fit against sparsity.
    n_links : how many coefficients a sample keeps in the graph (the paper's T); 0 keeps all.
    link_mass : if given, a sample instead keeps this share of its coefficients' l1 norm.
    max_iter, tol : a sample is done when none of its variables moves by more than `tol`, or at
        `max_iter`: by default 133, and 5,000 for exact data.
    """

    n_clusters: int | None = None
    _: KW_ONLY
    error: str = "noise"
    affine: bool = False
    fill: str = "mean"
    alpha: float = 20.0
    n_links: int = 5
    link_mass: float | None = None
    max_iter: int | None = None
    tol: float = 2e-4
    image_shape: tuple[int, ...] | None = None
    random_state: Any = 0

    def check_parameters(self) -> None:
        """Refuse a parameter outside its range, by name."""
        check_choice("error", self.error, ERRORS)
        check_choice("affine", self.affine, [False, True])
        check_choice("fill", self.fill, [*FILLS, *_FIRST_FILL])
        check_positive("alpha", self.alpha, most=1e9)
        check_integer("n_links", self.n_links, 0)
        check_positive("tol", self.tol, or_zero=True)
        if self.link_mass is not None:
            check_positive("link_mass", self.link_mass, most=1)
        if self.max_iter is not None:
            check_integer("max_iter", self.max_iter, 1)

    def _express(self, samples: Array, shape: Shape | None) -> Expression:
        filled = fill_samples(samples, _FIRST_FILL.get(self.fill, self.fill), shape)
        holes = np.isnan(samples)
        if self.fill in FILLS or not holes.any():
            expression = self._solve(filled)[0]
        else:
            expression, filled = self._solve_around_holes(filled, holes)
        cleaned = expression.coefficients @ filled if self.error == "outliers" else None
        return replace(expression, filled=filled, cleaned=cleaned)

    def _solve_around_holes(self, filled: Array, holes: Array) -> tuple[Expression, Array]:
        """Fit on observed entries alone, and refill the holes from that fit."""
        shared = ~holes.any(axis=0)
        if self.fill == "drop" and not shared.any():
            raise InputError(
                "fill='drop' leaves nothing, since every entry is missing in some sample; "
                "use fill='observed'"
            )
        for _ in range(1 if self.fill == "drop" else _OBSERVED_PASSES):
            fitted = (filled[:, shared], None) if self.fill == "drop" else (filled, ~holes)
            expression, lengths = self._solve(*fitted)
            filled = np.where(
                holes, lengths * (expression.coefficients @ (filled / lengths)), filled
            )
        return expression, filled

    def _solve(self, filled: Array, observed: Array | None = None) -> tuple[Expression, Array]:
        """The solution, and the lengths by which the samples were divided for it."""
        keeps_scale = self.affine or self.error == "outliers"
        lengths = np.ones_like(filled[:, :1]) if keeps_scale else norms(filled)
        expression = solve_ssc(
            filled / lengths,
            error=self.error,
            affine=self.affine,
            observed=observed,
            alpha=self.alpha,
            max_iter=self.max_iter or (5000 if self.error == "none" else 133),
            tol=self.tol,
        )
        return expression, lengths

    def _graph(self, expression: Expression) -> Matrix:
        if self.link_mass:
            return heaviest_links(expression.coefficients, self.link_mass)
        return strongest_links(expression.coefficients, self.n_links)
