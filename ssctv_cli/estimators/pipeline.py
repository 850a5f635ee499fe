"""The steps around every method: prepare the samples, cluster them, and map the results back.

Nothing here imports scikit-learn, which takes longer than `ssctv cluster` needs for a small folder.
"""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array

from ssctv_cli.core.copies import merge_copies
from ssctv_cli.core.graphs.links import components, indicators, margins
from ssctv_cli.core.graphs.spectral import Cut, by_first_appearance
from ssctv_cli.core.repair.fills import mean_fill
from ssctv_cli.core.subspaces import subspace_basis, subspace_dimension
from ssctv_cli.core.types import Array, Expression, Shape
from ssctv_cli.core.units import Units
from ssctv_cli.core.wild import wild_values
from ssctv_cli.errors import InputError
from ssctv_cli.estimators.checks import check_coverage, check_integer, warn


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

    def _prepared(self, given: Array) -> Array:
        """The user's samples as the method wants them, still in their units."""
        return given

    def _cluster(self, samples: Array, shape: Shape | None) -> tuple[Expression, Cut]:
        """Express the samples by each other, and cut the graph."""
        raise NotImplementedError

    def _single(self, sample: Array, shape: Shape | None) -> tuple[Expression, Cut]:
        """One sample has nothing to be expressed by."""
        nothing = np.zeros((1, 1), np.float32)
        return Expression(nothing, mean_fill(sample, shape)), Cut(nothing, np.zeros(1, int))

    def _confidence(self, cut: Cut) -> Array:
        return margins(cut.graph @ indicators(cut.labels), cut.labels)

    def fit(self, X: Any) -> Self:
        """Cluster and restore the samples `X`, which have NaN where they are missing."""
        if self.n_clusters is not None:
            check_integer("n_clusters", self.n_clusters, 1)
        self.check_parameters()
        rows, given_shape, self._image_shape = self._read(X)
        self.check_size(*rows.shape)
        self.holes_ = np.isnan(rows).reshape(given_shape)
        given = self._prepared(as_samples(rows, self._image_shape))
        tame = without_wild_values(given)
        self._units = units = Units.of_all(tame)
        samples, shape = units.rows(tame), plane_of(given)

        self.flagged_ = blank_samples(samples, shape)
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

        expression, cut = (self._cluster if len(distinct) > 1 else self._single)(distinct, shape)
        self._spread_over_copies(expression, cut, usable, row, len(rows))
        self._mean = expression.filled.mean(axis=0)
        fill_blanks(samples, self.flagged_, self._mean, shape)
        samples[usable] = expression.filled[row]
        self._filled = units.restore(given, samples)  # by the method itself
        if expression.cleaned is not None:
            samples[usable] = expression.cleaned[row]
            self.cleaned_ = units.samples(samples, given).reshape(given_shape)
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

    @property
    def restored_(self) -> Array:
        """The input, with its holes filled."""
        return self._filled.reshape(self.holes_.shape)

    @property
    def subspace_bases_(self) -> list[Array]:
        """For each cluster, orthonormal rows that span it, up to noise."""
        return self._fitted_bases() or [subspace_basis(members) for members in self._members()]

    @property
    def subspace_dims_(self) -> Array:
        """The number of rows in each of those bases, which is found far sooner than they are."""
        if bases := self._fitted_bases():
            return np.array([len(basis) for basis in bases])
        return np.array([subspace_dimension(members) for members in self._members()])

    def _fitted_bases(self) -> list[Array] | None:
        """Those of a method that has fitted explicit subspaces."""
        return None

    def _members(self) -> Iterator[Array]:
        filled = self._filled if self._filled.size == self.holes_.size else self.restored_
        rows = filled.reshape(len(filled), -1)[self._originals]
        return (rows[self.labels_[self._originals] == k] for k in range(self.n_clusters_))


def as_samples(rows: Array, image_shape: tuple[int, ...] | None) -> Array:
    """Rows as (n, h, w) or (n, h, w, bands) images, unless they are plain vectors."""
    return rows.reshape(len(rows), *image_shape or (-1,))


def plane_of(samples: Array) -> Shape | None:
    """The height and width, or None for plain vectors."""
    return (samples.shape[1], samples.shape[2]) if samples.ndim > 2 else None


def without_wild_values(samples: Array) -> Array:
    """`samples` with holes in place of their wild values."""
    wild = wild_values(samples, are_images=samples.ndim > 2)
    if not wild.any():
        return samples
    example = samples[wild][0]
    warn(
        f"{wild.sum():,} value(s) such as {example:g} lie far outside all others, so they were "
        f"ignored and left as they are. If they mark holes, give --missing-value {example:g} "
        "(in Python, NaN) to have them filled"
    )
    return np.where(wild, np.nan, samples)


def blank_samples(samples: Array, shape: Shape | None) -> dict[int, str]:
    """The rows that show nothing to cluster by, each with the reason."""
    planes = _bands(samples, shape)
    low, high = np.fmin.reduce(planes, axis=2), np.fmax.reduce(planes, axis=2)
    is_empty = np.isnan(low)
    is_flat = (low == high) & ((high == 0) | (shape is not None))
    return {
        int(i): "wholly missing" if is_empty[i].all() else "constant"
        for i in np.flatnonzero((is_flat | is_empty).all(axis=1))
    }


def fill_blanks(samples: Array, blanks: dict[int, str], mean: Array, shape: Shape | None) -> None:
    """In place: a mostly observed constant band stays constant; the others take the mean."""
    for i in blanks:
        for band, typical in zip(
            _bands(samples, shape)[i], _bands(mean[None], shape)[0], strict=True
        ):
            holes = np.isnan(band)
            band[:] = band[~holes][0] if holes.mean() < 0.5 else typical


def _bands(rows: Array, shape: Shape | None) -> Array:
    return rows.reshape(len(rows), -1, shape[0] * shape[1] if shape else rows.shape[1])
