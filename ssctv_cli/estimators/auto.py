"""SSC-Auto, the method with one set of defaults for all data."""

from typing import Any

import numpy as np
from sklearn.base import OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from ssctv_cli.core.auto.vectors import VectorChoice
from ssctv_cli.core.repair.pyramid import working_samples
from ssctv_cli.core.repair.repairing import repair_new
from ssctv_cli.core.types import Array
from ssctv_cli.estimators.auto_pipeline import AutoPipeline
from ssctv_cli.estimators.base import SubspaceClustering
from ssctv_cli.estimators.pipeline import (
    as_samples,
    blank_samples,
    fill_blanks,
    plane_of,
    without_wild_values,
)
from ssctv_cli.estimators.reading import read_samples, with_found_holes


class AutoSSC(OneToOneFeatureMixin, TransformerMixin, AutoPipeline, SubspaceClustering):
    """Align and complete the images, choose their features, learn a metric, and cut the graph.

    Time and memory grow linearly with the number of images.

    Parameters
    ----------
    n_clusters : the number of clusters, or None to estimate it.
    view : "auto" chooses the features; "shape", "texture", "contrast" or "pixels" fixes them.
    find_holes : whether to look for damage that nothing marks, and treat it as missing.
    """

    def _prepared(self, given: Array) -> Array:
        if self.find_holes:
            given = with_found_holes(given)
            self.holes_ = np.isnan(given).reshape(self.holes_.shape)
        return super()._prepared(given)

    def _read_new(self, X: Any) -> tuple[Array, tuple[int, ...]]:
        check_is_fitted(self)
        rows, given_shape, _ = read_samples(self, X, self._image_shape, reset=False)
        samples = as_samples(rows, self._image_shape)
        if self.find_holes:
            known = as_samples(self.restored_, self._image_shape)[self._originals]
            samples = with_found_holes(samples, known)
        return samples, given_shape

    def transform(self, X: Any) -> Array:
        """Restore new incomplete images from the fitted ones."""
        samples, given_shape = self._read_new(X)
        return repair_new(self._repair.result, samples).reshape(given_shape)

    def predict(self, X: Any) -> Array:
        """Assign new incomplete images to the fitted clusters."""
        given = working_samples(without_wild_values(self._read_new(X)[0]))
        if not self._choice:
            return np.zeros(len(given), self.labels_.dtype)
        samples, shape = self._units.rows(given), plane_of(given)
        blanks = blank_samples(samples, shape)
        fill_blanks(samples, blanks, self._mean, shape)
        known = self.labels_[self._originals]
        if isinstance(self._choice, VectorChoice):
            labels = self._choice.assign(samples, known)
        else:
            in_line = self._lineup.fill(samples)[1]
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
