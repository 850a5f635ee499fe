"""SSC-Auto, the method with one set of defaults for all data."""

from typing import Any

import numpy as np
from sklearn.base import OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from ssctv_cli.core.repair.full_size import repair_from
from ssctv_cli.core.repair.pyramid import working_copies, working_size
from ssctv_cli.core.types import Array
from ssctv_cli.estimators.auto_pipeline import AutoPipeline
from ssctv_cli.estimators.base import SubspaceClustering
from ssctv_cli.estimators.finding import with_found_holes
from ssctv_cli.estimators.layout import without_wild_values
from ssctv_cli.estimators.pipeline import blank_samples, fill_blanks
from ssctv_cli.estimators.reading import read_samples


class AutoSSC(OneToOneFeatureMixin, TransformerMixin, AutoPipeline, SubspaceClustering):
    """Align and complete the images, choose their features, learn a metric, and cut the graph.

    Time and memory grow linearly with the number of images.

    Parameters
    ----------
    n_clusters : the number of clusters, or None to estimate it.
    view : "auto" chooses the features; "shape", "texture", "contrast" or "pixels" fixes them.
    find_holes : whether to look for damage that nothing marks, and treat it as missing.
    """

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
        layout = self._layout
        if not self._choice:
            filled = np.where(np.isnan(samples), self._mean, samples)
        elif layout.plane and layout.plane != working_size(*layout.plane):
            known = layout.to_solver(self._restored_rows())
            filled = layout.rows(repair_from(layout.images(samples), layout.images(known)))
        else:
            filled = self._lineup.fill(samples)[0]
        return layout.restore(rows, filled).reshape(given_shape)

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
