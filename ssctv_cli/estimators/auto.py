"""SSC-Auto, the method that needs no tuning."""

from typing import Any

import numpy as np
from sklearn.base import OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from ssctv_cli.core.auto.choice import Choice, choose
from ssctv_cli.core.auto.view_graphs import BROAD
from ssctv_cli.core.auto.views import VIEWS
from ssctv_cli.core.graphs.spectral import Cut
from ssctv_cli.core.repair.completion import complete
from ssctv_cli.core.types import Array, Expression, Shape
from ssctv_cli.errors import InputError
from ssctv_cli.estimators.base import SubspaceClustering, blank_samples, fill_blanks
from ssctv_cli.estimators.checks import check_choice, read_samples

MAX_VALUES = 2**30


class AutoSSC(OneToOneFeatureMixin, TransformerMixin, SubspaceClustering):
    """Complete the images from their neighbours, then choose features, graph and cut unaided.

    Time and memory grow linearly with the number of images.

    Parameters
    ----------
    n_clusters : the number of clusters, or None to estimate it.
    view : "auto" chooses the features; "shape", "contrast" or "pixels" fixes them.
    """

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        view: str = "auto",
        image_shape: tuple[int, ...] | None = None,
        random_state: Any = 0,
    ) -> None:
        self.n_clusters = n_clusters
        self.view = view
        self.image_shape = image_shape
        self.random_state = random_state

    def check_parameters(self) -> None:
        check_choice("view", self.view, ["auto", *VIEWS])

    def check_size(self, n_samples: int, n_features: int) -> None:
        if n_samples * n_features > MAX_VALUES:
            raise InputError(
                f"AutoSSC takes at most {MAX_VALUES:,} values, and {n_samples:,} x {n_features:,} "
                f"would need about {32 * n_samples * n_features / 2**30:.0f} GiB of memory; "
                "shrink the images, or fit on a part and predict the rest"
            )

    def _cluster(self, samples: Array, shape: Shape | None, seed: int) -> tuple[Expression, Cut]:
        only = None if self.view == "auto" else self.view
        if shape is None and only not in (None, "pixels"):
            raise InputError(f"view={only!r} needs images: give image_shape")
        filled, donors = complete(samples, shape)
        choice = choose(filled, donors, self.n_clusters, seed, only)
        self._choice: Choice | None = choice
        self.view_, self.graph_ = choice.view.name, choice.scale.name
        self.graph_scores_ = choice.graph_scores
        return Expression(choice.view.representation(choice.scale), filled), choice.cut

    def _single(self, sample: Array, shape: Shape | None) -> tuple[Expression, Cut]:
        self._choice, self.view_, self.graph_, self.graph_scores_ = None, "pixels", BROAD.name, {}
        return super()._single(sample, shape)

    def _confidence(self, cut: Cut) -> Array:
        return self._choice.confidence() if self._choice else super()._confidence(cut)

    def _read_new(self, X: Any) -> tuple[Array, tuple[int, ...], Array, dict[int, str]]:
        check_is_fitted(self)
        rows, given_shape, _ = read_samples(self, X, self._layout.image_shape, reset=False)
        samples = self._layout.to_solver(rows)
        blanks = blank_samples(samples, self._layout)
        fill_blanks(samples, blanks, self._mean)
        return rows, given_shape, samples, blanks

    def transform(self, X: Any) -> Array:
        """Restore new incomplete images from the fitted ones."""
        rows, given_shape, samples, _ = self._read_new(X)
        if self._choice:
            filled = self._choice.view.donors.fill(samples)
        else:
            filled = np.where(np.isnan(samples), self._mean, samples)
        return self._layout.restore(rows, filled).reshape(given_shape)

    def predict(self, X: Any) -> Array:
        """Assign new incomplete images to the fitted clusters."""
        _, _, samples, blanks = self._read_new(X)
        if not self._choice:
            return np.zeros(len(samples), self.labels_.dtype)
        known, view = self.labels_[self._originals], self._choice.view
        labels = view.assign(view.donors.fill(samples), self._choice.scale, known)
        labels[list(blanks)] = np.bincount(known).argmax()
        return labels

    def fit_transform(self, X: Any, y: None = None) -> Array:
        return self.fit(X).restored_.copy()

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
