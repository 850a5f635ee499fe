"""The published methods for clustering with missing data. Each completes the samples itself."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from ssctv_cli.core.graphs.links import indicators, strongest_links
from ssctv_cli.core.graphs.spectral import by_first_appearance, cut_graph
from ssctv_cli.core.rows import observed_norms, unit_rows
from ssctv_cli.core.solvers.grouse import k_grouse
from ssctv_cli.core.solvers.rpca import nuclear_norm_completion
from ssctv_cli.core.solvers.ssc import solve_ssc
from ssctv_cli.core.solvers.vmc import variety_completion
from ssctv_cli.core.types import Array, Expression, Matrix, Shape
from ssctv_cli.estimators.base import SubspaceClustering, estimate_count
from ssctv_cli.estimators.checks import check_integer, check_positive

_SSC_ITERATIONS, _SSC_TOLERANCE = 133, 2e-4  # as in `SSC`


@dataclass(eq=False, repr=False)
class _Completing(SubspaceClustering):
    n_clusters: int | None = None
    _: KW_ONLY
    image_shape: tuple[int, ...] | None = None
    random_state: Any = 0

    def _count(self, samples: Array, shape: Shape | None) -> int:
        return self.n_clusters or next(iter(estimate_count(samples, shape)))


@dataclass(eq=False, repr=False, kw_only=True)
class _Sparse(_Completing):
    """`alpha` weighs the fit against sparsity, and a sample makes `n_links` links, as in `SSC`."""

    alpha: float = 20.0
    n_links: int = 5

    def check_parameters(self) -> None:
        """Refuse a parameter outside its range, by name."""
        check_positive("alpha", self.alpha, most=1e9)
        check_integer("n_links", self.n_links, 0)

    def _lasso(self, points: Array, observed: Array | None = None) -> Matrix:
        return solve_ssc(
            points,
            error="noise",
            alpha=self.alpha,
            observed=observed,
            max_iter=_SSC_ITERATIONS,
            tol=_SSC_TOLERANCE,
        ).coefficients

    def _graph(self, expression: Expression) -> Matrix:
        return strongest_links(expression.coefficients, self.n_links)


@dataclass(eq=False, repr=False, kw_only=True)
class AlternatingSSC(_Sparse):
    """SSC alternating with completion by group (Lane, Boger, You, Tsakiris, Haeffele, Vidal 2019).

    A round writes each sample's observed entries with the other samples, cuts the graph, and
    completes each cluster by its least nuclear norm. The holes start at zero, so `max_iter=1` is
    projected zero-filled SSC (Yang, Robinson and Vidal 2015; Tsakiris and Vidal 2018).

    Parameters
    ----------
    max_iter : the most rounds. They end sooner once the clusters stay the same.
    """

    max_iter: int = 6

    def check_parameters(self) -> None:
        """Refuse a parameter outside its range, by name."""
        super().check_parameters()
        check_integer("max_iter", self.max_iter, 1)

    def _express(self, samples: Array, shape: Shape | None) -> Expression:
        count, holes = self._count(samples, shape), np.isnan(samples)
        lengths = observed_norms(samples)
        points, labels = np.nan_to_num(samples) / lengths, np.zeros(0)
        for n_iter in range(1, self.max_iter + 1):  # noqa: B007
            coefficients = self._lasso(points, ~holes if holes.any() else None)
            graph = strongest_links(coefficients, self.n_links)
            before, labels = labels, cut_graph(graph, count, points, self._seed).labels
            if not holes.any() or np.array_equal(before, by_first_appearance(labels)):
                break
            labels = by_first_appearance(labels)
            for members in labels == np.unique(labels)[:, None]:
                points[members] = nuclear_norm_completion(points[members], holes[members])
        return Expression(coefficients, np.where(holes, points * lengths, samples), n_iter)


@dataclass(eq=False, repr=False, kw_only=True)
class VMC(_Sparse):
    """SSC after variety-based matrix completion; see `core.solvers.vmc`.

    Parameters
    ----------
    degree : of the monomials. 1 is low-rank completion; more degrees need many more samples.
    max_iter : the number of weightings.
    """

    degree: int = 2
    max_iter: int = 120

    def check_parameters(self) -> None:
        """Refuse a parameter outside its range, by name."""
        super().check_parameters()
        check_integer("degree", self.degree, 1)
        check_positive("degree", self.degree, most=8)
        check_integer("max_iter", self.max_iter, 1)

    def _express(self, samples: Array, shape: Shape | None) -> Expression:
        # Scaling keeps a point on its subspace, and gives all points the same weight.
        lengths = observed_norms(samples)
        points = variety_completion(samples / lengths, self.degree, self.max_iter)
        return Expression(self._lasso(unit_rows(points)), points * lengths, self.max_iter)


@dataclass(eq=False, repr=False, kw_only=True)
class KGrouse(_Completing):
    """k-subspaces on the observed entries; see `core.solvers.grouse`.

    Parameters
    ----------
    subspace_dim : the dimension of every subspace.
    max_iter : the number of passes over the samples.
    n_init : the number of starts.
    """

    subspace_dim: int = 5
    max_iter: int = 30
    n_init: int = 5

    has_coefficients = False  # `representation_matrix_` only joins the members of each cluster

    def check_parameters(self) -> None:
        """Refuse a parameter outside its range, by name."""
        for name in ("subspace_dim", "max_iter", "n_init"):
            check_integer(name, getattr(self, name), 1)

    def _express(self, samples: Array, shape: Shape | None) -> Expression:
        count, dim = self._count(samples, shape), min(self.subspace_dim, *samples.shape)
        labels, fits = k_grouse(samples, count, dim, self.max_iter, self.n_init, self._seed)
        members = indicators(labels)
        filled = np.where(np.isnan(samples), fits, samples)
        return Expression((members @ members.T).toarray(), filled, self.max_iter)

    def _graph(self, expression: Expression) -> Matrix:
        return expression.coefficients
