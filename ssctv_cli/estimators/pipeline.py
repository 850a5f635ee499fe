"""The steps around every method: prepare the samples, cluster them, and map the results back.

Nothing here imports scikit-learn, which takes longer than `ssctv cluster` needs for a small folder.
"""

from collections.abc import Callable, Iterator
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array

from ssctv_cli.core.copies import merge_copies
from ssctv_cli.core.graphs.links import components, indicators, margins
from ssctv_cli.core.graphs.spectral import Cut, by_first_appearance
from ssctv_cli.core.repair.fills import mean_fill
from ssctv_cli.core.subspaces import subspace_basis, subspace_dimension
from ssctv_cli.core.types import Array, Expression, Shape
from ssctv_cli.errors import InputError
from ssctv_cli.estimators.checks import check_coverage, check_integer
from ssctv_cli.estimators.layout import Layout, solver_samples

Restore = Callable[[Array], object]


class Pipeline:
    """A method supplies `check_parameters`, `check_size` and `_cluster`.

    It sees only distinct samples that show something, as float32 rows with NaN in their holes.
    docs/python.md lists the fitted attributes.
    """

    n_clusters: int | None

    def check_parameters(self) -> None:
        """Refuse the method's own parameters by name."""

    def check_size(self, n_samples: int, n_features: int) -> None:
        """Refuse what the method cannot hold. Callers may ask before they load any data."""

    def _read(self, X: Any) -> tuple[Array, tuple[int, ...], tuple[int, ...] | None]:
        """`X` as float rows, its own shape, and an image's shape. Here it must be sound already."""
        return X.reshape(len(X), -1), X.shape, X.shape[1:] if X.ndim > 2 else None

    def _with_holes(self, rows: Array, image_shape: tuple[int, ...] | None) -> Array:
        """The user's rows, with NaN in all that the method takes for missing."""
        return rows

    def _cluster(
        self, samples: Array, shape: Shape | None, restore: Restore
    ) -> tuple[Expression, Cut]:
        """Express and cut. Hand the filled samples to `restore` as soon as they are known."""
        raise NotImplementedError

    def _single(self, sample: Array, shape: Shape | None) -> tuple[Expression, Cut]:
        """One sample has nothing to be expressed by."""
        nothing = np.zeros((1, 1), np.float32)
        return Expression(nothing, mean_fill(sample, shape)), Cut(nothing, np.zeros(1, int))

    def _confidence(self, cut: Cut) -> Array:
        return margins(cut.graph @ indicators(cut.labels), cut.labels)

    def fit(self, X: Any, when_restored: Restore | None = None) -> Self:
        """Cluster and restore the samples `X`, which have NaN where they are missing.

        `when_restored` gets `restored_` before the clusters are sought, to start work on it.
        """
        if self.n_clusters is not None:
            check_integer("n_clusters", self.n_clusters, 1)
        self.check_parameters()
        rows, given_shape, image_shape = self._read(X)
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

        def restore(filled: Array) -> None:
            self._mean = filled.mean(axis=0)
            fill_blanks(samples, self.flagged_, self._mean, layout)
            samples[usable] = filled[row]
            self.restored_ = layout.restore(rows, samples).reshape(given_shape)
            if when_restored:
                when_restored(self.restored_)

        if len(distinct) > 1:
            expression, cut = self._cluster(distinct, layout.plane, restore)
        else:
            expression, cut = self._single(distinct, layout.plane)
            restore(expression.filled)
        self._spread_over_copies(expression, cut, usable, row, len(rows))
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
