"""The established methods that a benchmark compares with, each on the shared pipeline."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from sklearn import cluster
from sklearn.decomposition import PCA
from sklearn.neighbors import kneighbors_graph

from ssctv_cli.core.graphs.links import strongest_links
from ssctv_cli.core.graphs.spectral import Cut, by_first_appearance
from ssctv_cli.core.rows import unit_rows
from ssctv_cli.core.solvers.lsr import least_squares
from ssctv_cli.core.solvers.pursuit import elastic_net, matching_pursuit
from ssctv_cli.core.solvers.rpca import robust_pca
from ssctv_cli.core.types import Array, Expression, Matrix, Shape
from ssctv_cli.estimators.base import SubspaceClustering
from ssctv_cli.estimators.checks import check_choice, check_integer, check_positive
from ssctv_cli.estimators.fills import FILLS, fill_samples


@dataclass(eq=False, repr=False)
class Rival(SubspaceClustering):
    """Fill the holes, find `_coefficients` for the filled samples, and link the strongest.

    Parameters
    ----------
    n_clusters : the number of clusters, or None to estimate it.
    fill : the name of a fill; see `estimators.fills`.
    n_links : how many links a sample makes in the graph.
    """

    n_clusters: int | None = None
    _: KW_ONLY
    fill: str = "mean"
    n_links: int = 5
    image_shape: tuple[int, ...] | None = None
    random_state: Any = 0

    def check_parameters(self) -> None:
        """Refuse a parameter outside its range, by name."""
        check_choice("fill", self.fill, FILLS)
        check_integer("n_links", self.n_links, 1)

    def _coefficients(self, filled: Array) -> Matrix:
        raise NotImplementedError

    def _express(self, samples: Array, shape: Shape | None) -> Expression:
        filled = fill_samples(samples, self.fill, shape)
        return Expression(self._coefficients(filled), filled)

    def _graph(self, expression: Expression) -> Matrix:
        return strongest_links(expression.coefficients, self.n_links)


class SSCOMP(Rival):
    """SSC by orthogonal matching pursuit of `n_links` samples; see `core.solvers.pursuit`."""

    def _coefficients(self, filled: Array) -> Matrix:
        return matching_pursuit(_cosines(filled), self.n_links)


@dataclass(eq=False, repr=False, kw_only=True)
class EnSC(Rival):
    """Elastic-net subspace clustering; see `core.solvers.pursuit`.

    Parameters
    ----------
    alpha : the weight of the fit, as a multiple of the least that gives any coefficient.
    l1_ratio : the l1 norm's share of the penalty; 1 is the lasso.
    """

    alpha: float = 20.0
    l1_ratio: float = 0.9

    def check_parameters(self) -> None:
        """Refuse a parameter outside its range, by name."""
        super().check_parameters()
        check_positive("alpha", self.alpha, most=1e5)
        check_positive("alpha - 1", self.alpha - 1)
        check_positive("l1_ratio", self.l1_ratio, most=1)

    def _coefficients(self, filled: Array) -> Matrix:
        return elastic_net(_cosines(filled), float(self.alpha), float(self.l1_ratio))


@dataclass(eq=False, repr=False, kw_only=True)
class LSR(Rival):
    """Least-squares regression with the penalty `ridge`; see `core.solvers.lsr`."""

    ridge: float = 1.0

    def check_parameters(self) -> None:
        """Refuse a parameter outside its range, by name."""
        super().check_parameters()
        check_positive("ridge", self.ridge, most=1e9)

    def _coefficients(self, filled: Array) -> Matrix:
        return least_squares(unit_rows(filled), self.ridge)


@dataclass(eq=False, repr=False, kw_only=True)
class RobustPCA(LSR):
    """LSR on the data's low-rank part, which `cleaned_` holds; see `core.solvers.rpca`.

    Parameters
    ----------
    weight : of the outliers, as a multiple of 1 / sqrt(max(n, d)).
    max_iter, tol : the bound on the relative residual of the constraint.
    """

    weight: float = 1.0
    max_iter: int = 100
    tol: float = 1e-3

    def check_parameters(self) -> None:
        """Refuse a parameter outside its range, by name."""
        super().check_parameters()
        check_positive("weight", self.weight, most=1e9)
        check_integer("max_iter", self.max_iter, 1)
        check_positive("tol", self.tol, or_zero=True)

    def _express(self, samples: Array, shape: Shape | None) -> Expression:
        holes, weight = np.isnan(samples), self.weight * max(samples.shape) ** -0.5
        filled = fill_samples(samples, self.fill, shape)
        cleaned, n_iter, converged = robust_pca(filled, holes, weight, self.max_iter, self.tol)
        filled = np.where(holes, cleaned, samples)
        return Expression(self._coefficients(cleaned), filled, n_iter, converged, cleaned)


class _Neighbours(Rival):
    """A rival whose coefficients are already its links."""

    def _graph(self, expression: Expression) -> Matrix:
        return expression.coefficients + expression.coefficients.T


class TSC(_Neighbours):
    """Thresholding (Heckel and Bolcskei 2015): link the least angles, by exp(-2 angle)."""

    def _coefficients(self, filled: Array) -> Matrix:
        angles = np.arccos(np.abs(_cosines(filled)).clip(max=1))
        links = _nearest(angles, self.n_links, metric="precomputed", mode="distance")
        links.data = np.exp(-2 * links.data)
        return links


@dataclass(eq=False, repr=False, kw_only=True)
class Spectral(_Neighbours):
    """Spectral clustering of the `n_links` nearest neighbours, by Euclidean distance."""

    n_links: int = 7

    def _coefficients(self, filled: Array) -> Matrix:
        return _nearest(filled, self.n_links)


@dataclass(eq=False, repr=False, kw_only=True)
class KMeans(Spectral):
    """scikit-learn's k-means, best of ten starts, on `n_components` principal components.

    The graph of neighbours serves only for `confidence_`.
    """

    n_components: int = 50

    has_coefficients = False

    def check_parameters(self) -> None:
        """Refuse a parameter outside its range, by name."""
        super().check_parameters()
        check_integer("n_components", self.n_components, 1)

    def _cut(self, expression: Expression, count: int) -> Cut:
        pca = PCA(min(self.n_components, *expression.filled.shape), random_state=self._seed)
        means = cluster.KMeans(count, n_init=10, random_state=self._seed)
        labels = means.fit_predict(pca.fit_transform(expression.filled))
        return Cut(self._graph(expression), by_first_appearance(labels))


def _cosines(samples: Array) -> Array:
    rows = unit_rows(samples)
    return rows @ rows.T


def _nearest(samples: Array, count: int, **options: str) -> csr_array:
    """Row i marks the samples nearest to sample i, without itself."""
    links = kneighbors_graph(samples, min(count, len(samples) - 1), **options)
    return csr_array(links, dtype=np.float32)
