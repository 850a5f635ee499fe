"""Repair without clustering, as a scikit-learn transformer."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from ssctv_cli.core.repair.full_size import Quality, complete_array, repair_array, repair_from
from ssctv_cli.core.types import Array
from ssctv_cli.estimators.checks import check_choice
from ssctv_cli.estimators.finding import with_found_holes
from ssctv_cli.estimators.reading import read_samples


class SubspaceImputer(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Fill missing values from the samples that resemble each one. It needs no tuning.

    X is (n, h, w), (n, h, w, channels) or (n, d), with NaN where missing, and comes back in its
    shape with its seen values unchanged. docs/repair.md has the method.

    Parameters
    ----------
    find_holes : whether to also find and repair damage that nothing marks.
    image_shape : (h, w) or (h, w, channels), if the rows of an (n, d) array are images.

    Attributes
    ----------
    restored_ : the fitted samples, repaired. `transform` draws on them.
    holes_ : where they were missing or found damaged.
    expected_psnr_, quality_ : how good the repairs are, overall and for each sample.
    """

    _quality: Quality | None

    def __init__(
        self, *, find_holes: bool = False, image_shape: tuple[int, ...] | None = None
    ) -> None:
        self.find_holes = find_holes
        self.image_shape = image_shape

    def fit(self, X: Any, y: None = None) -> Self:
        """Repair `X`, and keep it to repair other samples from."""
        check_choice("find_holes", self.find_holes, (False, True))
        rows, given_shape, self._image_shape = read_samples(self, X, self.image_shape, reset=True)
        samples = self._with_holes(rows, None)
        restored, self._quality = complete_array(samples), None
        if restored is None:
            restored, self._quality = repair_array(samples)
        self.restored_ = restored.reshape(given_shape)
        self.holes_ = np.isnan(samples).reshape(given_shape)
        return self

    @property
    def quality_(self) -> Quality:
        """What to expect in the holes, with the range of the values as the peak of the PSNR."""
        check_is_fitted(self)
        if self._quality is None:  # for small samples it costs as much again as the fit
            restored = self._samples(self.restored_)
            damaged = np.where(self._samples(self.holes_), np.nan, restored)
            self._quality = repair_array(damaged, restored=restored)[1]
        return self._quality

    @property
    def expected_psnr_(self) -> float | None:
        """The PSNR to expect over all holes, in dB; None if there is nothing to measure."""
        return self.quality_.expected_psnr

    def fit_transform(self, X: Any, y: None = None) -> Array:
        """Repair `X` from itself."""
        return self.fit(X).restored_.copy()

    def transform(self, X: Any) -> Array:
        """Repair `X` from the fitted samples."""
        check_is_fitted(self)
        rows, given_shape, _ = read_samples(self, X, self._image_shape, reset=False)
        donors = self._samples(self.restored_)
        return repair_from(self._with_holes(rows, donors), donors).reshape(given_shape)

    def _with_holes(self, rows: Array, known: Array | None) -> Array:
        """The rows in the shape of samples, with NaN in any damage that is found."""
        if self.find_holes:
            sound = None if known is None else known.reshape(len(known), -1)
            rows = with_found_holes(rows, self._image_shape, sound)
        return self._samples(rows)

    def _samples(self, values: Array) -> Array:
        return values.reshape(len(values), *self._image_shape or (-1,))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.three_d_array = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
