"""The pipeline that all methods share: fill, self-express, build the graph, cut it."""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted

from ssctv_cli.core.auto.choice import estimate_count
from ssctv_cli.core.copies import merge_copies
from ssctv_cli.core.graphs.links import components, indicators, margins
from ssctv_cli.core.graphs.spectral import Cut, by_first_appearance, cut_graph
from ssctv_cli.core.repair.fills import mean_fill
from ssctv_cli.core.subspaces import subspace_basis, subspace_dimension
from ssctv_cli.core.types import Array, Expression, Matrix, Shape
from ssctv_cli.errors import InputError
from ssctv_cli.estimators.checks import check_coverage, check_integer, read_samples
from ssctv_cli.estimators.layout import Layout, solver_samples

MAX_DENSE_SAMPLES = 8000


class SubspaceClustering(ClusterMixin, BaseEstimator):
    """A method supplies `check_parameters`, `_express` and `_graph`.

    It sees only distinct samples that show something, as float32 rows with NaN in their holes.
    docs/python.md lists the fitted attributes.
    """

    n_clusters: int | None
    image_shape: tuple[int, ...] | None
    random_state: Any

    def check_parameters(self) -> None:
        """Refuse the method's own parameters by name."""

    def _with_holes(self, rows: Array, image_shape: tuple[int, ...] | None) -> Array:
        """The user's rows, with NaN in all that the method takes for missing."""
        return rows

    def _express(self, samples: Array, shape: Shape | None) -> Expression:
        """Fill the holes, and write each sample with the others."""
        raise NotImplementedError

    def _graph(self, expression: Expression) -> Matrix:
        """The symmetric, non-negative similarities between the samples."""
        raise NotImplementedError

    def _cluster(self, samples: Array, shape: Shape | None, seed: int) -> tuple[Expression, Cut]:
        expression = self._express(samples, shape)
        scores = {} if self.n_clusters else estimate_count(samples, shape)
        count = self.n_clusters or next(iter(scores))
        cut = cut_graph(self._graph(expression), count, expression.filled, seed)
        return expression, replace(cut, scores=scores)

    def _single(self, sample: Array, shape: Shape | None) -> tuple[Expression, Cut]:
        """One sample has nothing to be expressed by."""
        nothing = np.zeros((1, 1), np.float32)
        return Expression(nothing, mean_fill(sample, shape)), Cut(nothing, np.zeros(1, int))

    def _confidence(self, cut: Cut) -> Array:
        return margins(cut.graph @ indicators(cut.labels), cut.labels)

    def check_size(self, n_samples: int, n_features: int) -> None:
        """Refuse what the method cannot hold. Callers may ask before they load any data."""
        if n_samples > MAX_DENSE_SAMPLES:
            gib = 32 * n_samples * (n_samples + n_features) / 2**30
            raise InputError(
                f"{type(self).__name__} takes at most {MAX_DENSE_SAMPLES:,} samples, and "
                f"{n_samples:,} would need about {gib:.1f} GiB of memory; use AutoSSC (ssc-auto)"
            )

    def fit(self, X: Any, y: None = None) -> Self:
        """Cluster and restore `X`: (n, h, w), (n, h, w, channels) or (n, d), NaN where missing."""
        for name, value in self.get_params(deep=False).items():
            if isinstance(value, np.generic):  # arithmetic on a uint8 would overflow
                setattr(self, name, value.item())
        if self.n_clusters is not None:
            check_integer("n_clusters", self.n_clusters, 1)
        self.check_parameters()
        rows, given_shape, image_shape = read_samples(self, X, self.image_shape, reset=True)
        self.check_size(*rows.shape)
        rows = self._with_holes(rows, image_shape)
        self.holes_ = np.isnan(rows).reshape(given_shape)
        layout, samples = solver_samples(rows, image_shape)
        self._layout = layout

        self.flagged_ = blank_samples(samples, layout)
        usable = np.delete(np.arange(len(rows)), list(self.flagged_))
        if not len(usable):
            raise InputError(f"all {len(rows)} sample(s) are constant or missing")
        distinct, row = merge_copies(samples[usable] if self.flagged_ else samples)
        if len(distinct) < (self.n_clusters or 1):
            raise InputError(
                f"cannot make {self.n_clusters} clusters of {len(distinct)} sample(s) "
                "that are distinct and not blank"
            )
        check_coverage(distinct)
        seed = check_random_state(self.random_state).randint(2**31 - 1)
        if len(distinct) > 1:
            expression, cut = self._cluster(distinct, layout.plane, seed)
        else:
            expression, cut = self._single(distinct, layout.plane)
        if not expression.converged:
            message = f"{type(self).__name__} stopped after {expression.n_iter} iterations"
            warnings.warn(f"{message}, before it converged", ConvergenceWarning, stacklevel=2)

        self._spread_over_copies(expression, cut, usable, row, len(rows))
        self._mean = expression.filled.mean(axis=0)
        fill_blanks(samples, self.flagged_, self._mean, layout)
        samples[usable] = expression.filled[row]
        self.restored_ = layout.restore(rows, samples).reshape(given_shape)
        if expression.cleaned is not None:
            samples[usable] = expression.cleaned[row]
            self.cleaned_ = layout.to_user(samples, rows.dtype).reshape(given_shape)
        self.n_iter_ = expression.n_iter
        self.n_components_ = components(cut.graph)[0]
        self.n_clusters_scores_ = cut.scores
        return self

    def _spread_over_copies(
        self, expression: Expression, cut: Cut, usable: Array, row: Array, n: int
    ) -> None:
        """Give every sample the results of its distinct row. Blanks join the largest cluster."""
        labels = np.full(n, np.bincount(cut.labels).argmax())
        labels[usable] = cut.labels[row]
        self.labels_ = by_first_appearance(labels)
        self.n_clusters_ = int(self.labels_.max()) + 1
        self.confidence_ = np.zeros(n)
        self.confidence_[usable] = self._confidence(cut)[row]
        self._originals = usable[np.unique(row, return_index=True)[1]]

        ones = np.ones(len(row), np.float32)
        copies = csr_array((ones, (usable, row)), shape=(n, len(cut.labels)))
        shares = csr_array(
            (ones / np.bincount(row)[row].astype(np.float32), (row, usable)),
            shape=copies.shape[::-1],
        )
        self.representation_matrix_ = copies @ expression.coefficients @ shares
        self.affinity_matrix_ = shares.T @ cut.graph @ shares

    def _restored_rows(self) -> Array:
        """The distinct samples after their repair, in the user's units."""
        return self.restored_[self._originals].reshape(len(self._originals), -1)

    def _members(self) -> Iterator[Array]:
        check_is_fitted(self)
        rows, labels = self._restored_rows(), self.labels_[self._originals]
        return (rows[labels == k] for k in range(self.n_clusters_))

    @property
    def subspace_bases_(self) -> list[Array]:
        """For each cluster, orthonormal rows that span its restored samples."""
        return [subspace_basis(members) for members in self._members()]

    @property
    def subspace_dims_(self) -> Array:
        """The dimension of each cluster's subspace."""
        return np.array([subspace_dimension(members) for members in self._members()])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.three_d_array = True
        return tags


def blank_samples(samples: Array, layout: Layout) -> dict[int, str]:
    """The samples that show nothing to cluster by, each with the reason."""
    planes = samples.reshape(len(samples), layout.channels, -1)
    low, high = np.fmin.reduce(planes, axis=2), np.fmax.reduce(planes, axis=2)
    is_empty = np.isnan(low)
    is_flat = (low == high) & ((high == 0) | (layout.plane is not None))
    return {
        int(i): "wholly missing" if is_empty[i].all() else "constant"
        for i in np.flatnonzero((is_flat | is_empty).all(axis=1))
    }


def fill_blanks(samples: Array, blanks: dict[int, str], mean: Array, layout: Layout) -> None:
    """In place: a mostly observed constant band stays constant; the others take the mean."""
    for i in blanks:
        bands = (np.split(row, layout.channels) for row in (samples[i], mean))
        for band, typical in zip(*bands, strict=True):
            holes = np.isnan(band)
            band[:] = band[~holes][0] if holes.mean() < 0.5 else typical
