"""Repair without clustering, as a scikit-learn transformer."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from ssctv_cli.core.repair.quality import Quality
from ssctv_cli.core.repair.repairing import repair
from ssctv_cli.core.samples import SampleSet
from ssctv_cli.core.types import Array
from ssctv_cli.errors import InputError
from ssctv_cli.estimators.checks import check_choice, warn
from ssctv_cli.estimators.reading import read_samples, with_found_holes


class SubspaceImputer(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Fill missing values from the samples that resemble each one. It needs no tuning.

    X is (n, h, w), (n, h, w, channels) or (n, d), with NaN where missing, and comes back in its
    shape with its seen values unchanged. docs/repair.md has the method.

    Parameters
    ----------
    find_holes : whether to also find and repair damage that nothing marks.
    image_shape : (h, w) or (h, w, channels), if the rows of an (n, d) array are images.
    add_indicator : whether to append a column of 0 and 1 for each that had holes in the fit.

    Attributes
    ----------
    restored_ : the fitted samples, repaired. `transform` draws on them.
    holes_ : where they were missing or found damaged.
    uncertainty_ : each value's expected error, as a standard deviation; 0 where it was seen.
    expected_psnr_, quality_ : how good the repairs are, overall and for each sample.
    """

    def __init__(
        self,
        *,
        find_holes: bool = False,
        image_shape: tuple[int, ...] | None = None,
        add_indicator: bool = False,
    ) -> None:
        self.find_holes = find_holes
        self.image_shape = image_shape
        self.add_indicator = add_indicator

    def fit(self, X: Any, y: None = None) -> Self:
        """Repair `X`, and keep it to repair other samples from."""
        check_choice("find_holes", self.find_holes, (False, True))
        check_choice("add_indicator", self.add_indicator, (False, True))
        rows, given_shape, self._image_shape = read_samples(self, X, self.image_shape, reset=True)
        if self.add_indicator and len(given_shape) > 2:
            raise InputError("add_indicator needs an (n, d) array; for images, see holes_")
        samples = self._samples(rows)
        if self.find_holes:
            samples = with_found_holes(samples)
        self._repair = repair(SampleSet(samples))
        self.restored_ = np.reshape(np.asarray(self._repair.restored), given_shape)
        self.holes_ = np.isnan(samples).reshape(given_shape)
        if len(empty := np.flatnonzero(self._repair.empty)):
            names = super().get_feature_names_out() if samples.ndim == 2 else None
            listed = ", ".join(map(str, empty if names is None else names[empty]))
            kind = "band" if names is None else "column"
            warn(f"the {kind}(s) {listed} have no value in any sample, and stay NaN")
        return self

    @property
    def quality_(self) -> Quality:
        """What to expect in the holes, with the range of the values as the peak of the PSNR."""
        check_is_fitted(self)
        return self._repair.quality

    @property
    def expected_psnr_(self) -> float | None:
        """The PSNR to expect over all holes, in dB; None if there is nothing to measure."""
        return self.quality_.expected_psnr

    @property
    def uncertainty_(self) -> Array:
        """Each value's expected error in the input's shape and units; NaN where it is unknown."""
        deviations = self.quality_.uncertainty(self._samples(self.holes_))
        return deviations.astype(self.restored_.dtype).reshape(self.holes_.shape)

    def fit_transform(self, X: Any, y: None = None) -> Array:
        """Repair `X` from itself."""
        return self._with_indicators(self.fit(X).restored_.copy(), self.holes_)

    def transform(self, X: Any) -> Array:
        """Repair `X` from the fitted samples."""
        check_is_fitted(self)
        rows, given_shape, _ = read_samples(self, X, self._image_shape, reset=False)
        samples = self._samples(rows)
        if self.find_holes:
            samples = with_found_holes(samples, self._samples(self.restored_))
        restored = self._repair.of_new(samples).reshape(given_shape)
        return self._with_indicators(restored, np.isnan(samples).reshape(given_shape))

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """The input's names, and those of the indicators as scikit-learn's imputers have them."""
        names = super().get_feature_names_out(input_features)
        marked = names[self.holes_.any(axis=0)] if self.add_indicator else []
        return np.array([*names, *(f"missingindicator_{name}" for name in marked)], object)

    def _with_indicators(self, restored: Array, holes: Array) -> Array:
        if not self.add_indicator:
            return restored
        return np.hstack([restored, holes[:, self.holes_.any(axis=0)]])

    def _samples(self, values: Array) -> Array:
        return values.reshape(len(values), *self._image_shape or (-1,))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.three_d_array = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
