"""Sparse subspace clustering with total-variation restoration."""

from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

import numpy as np

from ssctv_cli.core.graphs.links import strongest_links
from ssctv_cli.core.repair.fills import mean_fill
from ssctv_cli.core.rows import observed_norms
from ssctv_cli.core.solvers.ssctv import Settings, calibrated, solve_ssctv, suited_fit_weight
from ssctv_cli.core.types import Array, Expression, Matrix, Shape
from ssctv_cli.estimators.base import SubspaceClustering
from ssctv_cli.estimators.checks import check_choice, check_integer, check_positive

_PRINTED = Settings(
    beta=5e4, gamma=5e4, fit_weight=1000, max_iter=5000, step=1e-6, tol=2e-4, target_tv=7.5
)
_OVERRIDES = ("beta", "gamma", "fit_weight", "descent_time", "target_tv")


@dataclass(eq=False, repr=False)
class SSCTV(SubspaceClustering):
    """SSC-TV (Wen et al. 2015); `core.solvers.ssctv` states the objective.

    Parameters
    ----------
    n_clusters : the number of clusters, or None to estimate it.
    preset : "calibrated" derives `fit_weight` from the data, and `beta` and `gamma` from that;
        "printed" has the paper's constants and stopping rules.
        The next six parameters take the preset's value where they are None.
    beta, gamma : the weight of total variation, and its ADMM penalty.
    fit_weight : the weight of self-expression is `fit_weight / mu`.
    descent_time : calibrated only. How far C descends; less is stronger regularisation.
    target_tv : Y freezes once its TV has gone 80% of the way to this (the paper's alpha).
    max_iter : the number of rounds; for "printed", the most.
    n_links : how many coefficients a sample keeps in the graph (the paper's T); 0 keeps all.
    """

    n_clusters: int | None = None
    _: KW_ONLY
    preset: str = "calibrated"
    beta: float | None = None
    gamma: float | None = None
    fit_weight: float | None = None
    descent_time: float | None = None
    target_tv: float | None = None
    max_iter: int | None = None
    n_links: int = 5
    image_shape: tuple[int, ...] | None = None
    random_state: Any = 0

    def _given(self, *names: str) -> dict[str, Any]:
        return {name: getattr(self, name) for name in names if getattr(self, name) is not None}

    def check_parameters(self) -> None:
        """Refuse a parameter outside its range, by name."""
        check_choice("preset", self.preset, ["calibrated", "printed"])
        check_integer("n_links", self.n_links, 0)
        for name, value in self._given(*_OVERRIDES).items():
            check_positive(name, value, most=1e9)
        if self.max_iter is not None:
            check_integer("max_iter", self.max_iter, 1)

    def _express(self, samples: Array, shape: Shape | None) -> Expression:
        # Scaled first, so that a dark image is not filled with bright pixels.
        lengths, holes = observed_norms(samples), np.isnan(samples)
        start, preset = mean_fill(samples / lengths, shape), _PRINTED
        if self.preset == "calibrated":
            preset = calibrated(self.fit_weight or suited_fit_weight(start, holes))
        settings = replace(preset, **self._given(*_OVERRIDES, "max_iter"))
        expression = solve_ssctv(start, holes, shape, settings)
        restored = expression.filled * lengths
        if shape:
            restored = restored.clip(np.nanmin(samples), np.nanmax(samples))
        return replace(expression, filled=restored)

    def _graph(self, expression: Expression) -> Matrix:
        return strongest_links(expression.coefficients, self.n_links)
