"""The pipeline as a scikit-learn estimator, with the usual steps: express, link, cut."""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted

from ssctv_cli.core.auto.choice import count_images
from ssctv_cli.core.auto.vectors import VectorChoice
from ssctv_cli.core.graphs.spectral import Cut, cut_graph
from ssctv_cli.core.types import Array, Expression, Matrix, Shape
from ssctv_cli.errors import InputError
from ssctv_cli.estimators.checks import check_count
from ssctv_cli.estimators.pipeline import Pipeline
from ssctv_cli.estimators.reading import read_samples

MAX_DENSE_SAMPLES = 8000


def estimate_count(samples: Array, shape: Shape | None) -> dict[int, float]:
    """SSC-Auto's likeliest numbers of clusters, best first, for the other methods to use."""
    return count_images(samples, shape) if shape else VectorChoice(samples, None).cut.scores


class SubspaceClustering(ClusterMixin, BaseEstimator, Pipeline):
    """A method supplies `check_parameters`, `_express` and `_graph`."""

    image_shape: tuple[int, ...] | None
    random_state: Any

    def fit(self, X: Any, y: None = None) -> Self:  # type: ignore[override]
        """Cluster and restore `X`: (n, h, w), (n, h, w, channels) or (n, d), NaN where missing."""
        for name, value in self.get_params(deep=False).items():
            if isinstance(value, np.generic):  # arithmetic on a uint8 would overflow
                setattr(self, name, value.item())
        self._seed = check_random_state(self.random_state).randint(2**31 - 1)
        return super().fit(X)

    def check_size(self, n_samples: int, n_features: int) -> None:
        """Refuse more samples than a matrix of all pairs should have."""
        if n_samples > MAX_DENSE_SAMPLES:
            gib = 32 * n_samples * (n_samples + n_features) / 2**30
            raise InputError(
                f"{type(self).__name__} takes at most {MAX_DENSE_SAMPLES:,} samples, and "
                f"{n_samples:,} would need about {gib:.1f} GiB of memory; use AutoSSC (ssc-auto)"
            )

    def _read(self, X: Any) -> tuple[Array, tuple[int, ...], tuple[int, ...] | None]:
        return read_samples(self, X, self.image_shape, reset=True)

    def _express(self, samples: Array, shape: Shape | None) -> Expression:
        """Fill the holes, and write each sample with the others."""
        raise NotImplementedError

    def _graph(self, expression: Expression) -> Matrix:
        """The symmetric, non-negative similarities between the samples."""
        raise NotImplementedError

    def _cluster(self, samples: Array, shape: Shape | None) -> tuple[Expression, Cut]:
        expression = self._express(samples, shape)
        if not expression.converged:
            message = f"{type(self).__name__} stopped after {expression.n_iter} iterations"
            warnings.warn(f"{message}, before it converged", ConvergenceWarning, stacklevel=4)
        scores = {} if self.n_clusters else estimate_count(samples, shape)
        check_count(scores)
        count = self.n_clusters or next(iter(scores))
        return expression, replace(self._cut(expression, count), scores=scores)

    def _cut(self, expression: Expression, count: int) -> Cut:
        return cut_graph(self._graph(expression), count, expression.filled, self._seed)

    def _members(self) -> Iterator[Array]:
        check_is_fitted(self)
        return super()._members()

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.three_d_array = True
        return tags
