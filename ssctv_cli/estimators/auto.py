"""SSC-Auto, the method with one set of defaults for all data."""

from typing import Any

import numpy as np
from sklearn.base import OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from ssctv_cli.core.auto.choice import Choice, choose
from ssctv_cli.core.auto.views import VIEWS
from ssctv_cli.core.graphs.spectral import Cut
from ssctv_cli.core.repair.alignment import complete_in_line
from ssctv_cli.core.repair.full_size import repair_array, repair_from
from ssctv_cli.core.repair.pyramid import working_copies
from ssctv_cli.core.types import Array, Expression, Shape
from ssctv_cli.errors import InputError
from ssctv_cli.estimators.base import SubspaceClustering, blank_samples, fill_blanks
from ssctv_cli.estimators.checks import check_choice, read_samples
from ssctv_cli.estimators.finding import with_found_holes
from ssctv_cli.estimators.layout import without_wild_values

MAX_VALUES = 2**30


class AutoSSC(OneToOneFeatureMixin, TransformerMixin, SubspaceClustering):
    """Align and complete the images, choose their features, learn a metric, and cut the graph.

    Time and memory grow linearly with the number of images.

    Parameters
    ----------
    n_clusters : the number of clusters, or None to estimate it.
    view : "auto" chooses the features; "shape", "texture", "contrast" or "pixels" fixes them.
    find_holes : whether to look for damage that nothing marks, and treat it as missing.
    """

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        view: str = "auto",
        find_holes: bool = False,
        image_shape: tuple[int, ...] | None = None,
        random_state: Any = 0,
    ) -> None:
        self.n_clusters = n_clusters
        self.view = view
        self.find_holes = find_holes
        self.image_shape = image_shape
        self.random_state = random_state

    def check_parameters(self) -> None:
        """Refuse an unknown view."""
        check_choice("view", self.view, ["auto", *VIEWS])
        check_choice("find_holes", self.find_holes, [False, True])

    def check_size(self, n_samples: int, n_features: int) -> None:
        """Refuse by the number of values, since no matrix of all pairs is made."""
        if n_samples * n_features > MAX_VALUES:
            raise InputError(
                f"AutoSSC takes at most {MAX_VALUES:,} values, and {n_samples:,} x {n_features:,} "
                f"would need about {32 * n_samples * n_features / 2**30:.0f} GiB of memory; "
                "shrink the images, or fit on a part and predict the rest"
            )

    def _with_holes(self, rows: Array, image_shape: tuple[int, ...] | None) -> Array:
        return with_found_holes(rows, image_shape) if self.find_holes else rows

    def _cluster(self, samples: Array, shape: Shape | None, seed: int) -> tuple[Expression, Cut]:
        only = None if self.view == "auto" else self.view
        if shape is None and only not in (None, "pixels"):
            raise InputError(f"view={only!r} needs images: give image_shape")
        filled, self._lineup = complete_in_line(*working_copies(samples, shape))
        choice = choose(self._lineup, self.n_clusters, only)
        self._choice: Choice | None = choice
        self.view_, self.graph_ = choice.space.view, choice.space.kind
        self.graph_scores_ = choice.scores
        filled = self._at_own_size(samples, filled)
        return Expression(choice.space.representation(), filled), choice.cut

    def _at_own_size(self, samples: Array, filled: Array, known: Array | None = None) -> Array:
        """The completed working copies are the repairs, unless the images are larger."""
        if filled.shape == samples.shape or not (shape := self._layout.plane):
            return filled

        def images(rows: Array) -> Array:
            return np.moveaxis(rows.reshape(len(rows), -1, *shape), 1, 3)

        if known is None:
            repaired = repair_array(images(samples))[0]
        else:
            repaired = repair_from(images(samples), images(self._layout.to_solver(known)))
        return np.moveaxis(repaired, 3, 1).reshape(samples.shape)

    def _single(self, sample: Array, shape: Shape | None) -> tuple[Expression, Cut]:
        self._choice, self.view_, self.graph_, self.graph_scores_ = None, "pixels", "plain", {}
        return super()._single(sample, shape)

    def _confidence(self, cut: Cut) -> Array:
        return self._choice.confidence() if self._choice else super()._confidence(cut)

    def _read_new(self, X: Any) -> tuple[Array, tuple[int, ...], Array, dict[int, str]]:
        check_is_fitted(self)
        rows, given_shape, _ = read_samples(self, X, self._layout.image_shape, reset=False)
        if self.find_holes:
            rows = with_found_holes(rows, self._layout.image_shape, self._restored_rows())
        samples = self._layout.to_solver(without_wild_values(rows, bool(self._layout.plane)))
        blanks = blank_samples(samples, self._layout)
        fill_blanks(samples, blanks, self._mean, self._layout)
        return rows, given_shape, samples, blanks

    def transform(self, X: Any) -> Array:
        """Restore new incomplete images from the fitted ones."""
        rows, given_shape, samples, _ = self._read_new(X)
        if self._choice:
            filled = self._lineup.fill(working_copies(samples, self._layout.plane)[0])[0]
            filled = self._at_own_size(samples, filled, self._restored_rows())
        else:
            filled = np.where(np.isnan(samples), self._mean, samples)
        return self._layout.restore(rows, filled).reshape(given_shape)

    def predict(self, X: Any) -> Array:
        """Assign new incomplete images to the fitted clusters."""
        _, _, samples, blanks = self._read_new(X)
        if not self._choice:
            return np.zeros(len(samples), self.labels_.dtype)
        in_line = self._lineup.fill(working_copies(samples, self._layout.plane)[0])[1]
        known = self.labels_[self._originals]
        labels = self._choice.space.assign(in_line, known, self._choice.n_links)
        labels[list(blanks)] = np.bincount(known).argmax()
        return labels

    def fit_transform(self, X: Any, y: None = None) -> Array:
        """Fit, and return `restored_`."""
        return self.fit(X).restored_.copy()

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
