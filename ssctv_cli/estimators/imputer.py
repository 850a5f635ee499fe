"""Repair without clustering, as a scikit-learn transformer."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from ssctv_cli.core.repair.quality import Quality
from ssctv_cli.core.repair.repairing import repair, repair_new
from ssctv_cli.core.samples import SampleSet
from ssctv_cli.core.types import Array
from ssctv_cli.errors import InputError
from ssctv_cli.estimators.checks import check_choice, warn
from ssctv_cli.estimators.cubes import Labelled
from ssctv_cli.estimators.reading import read_samples, with_found_holes
from ssctv_cli.inputs.times import as_days


class SubspaceImputer(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Fill missing values from the samples that resemble each one. It needs no tuning.

    X is (n, h, w), (n, h, w, channels) or (n, d), with NaN where missing, and comes back in its
    shape with its seen values unchanged. An xarray DataArray comes back as one, and its axes may
    lie in any order. docs/repair.md has the method.

    Parameters
    ----------
    find_holes : whether to also find and repair damage that nothing marks.
    image_shape : (h, w) or (h, w, channels), if the rows of an (n, d) array are images.
    add_indicator : whether to append a column of 0 and 1 for each that had holes in the fit.
    unseen : whether to "fill" or "leave" the pixels that no image shows. The default leaves them
        in a series with times, where they are land or the like.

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
        unseen: str | None = None,
    ) -> None:
        self.find_holes = find_holes
        self.image_shape = image_shape
        self.add_indicator = add_indicator
        self.unseen = unseen

    def fit(self, X: Any, y: None = None, times: Any = None) -> Self:
        """Repair `X`, and keep it to repair other samples from.

        `times` has a date or a number of days for each sample. A DataArray brings its own.
        """
        check_choice("find_holes", self.find_holes, (False, True))
        check_choice("add_indicator", self.add_indicator, (False, True))
        check_choice("unseen", self.unseen, (None, "fill", "leave"))
        given = self._given = Labelled(X, times)
        samples, self._days = self._read(given, reset=True)
        if self.add_indicator and len(given.shape) > 2:
            raise InputError("add_indicator needs an (n, d) array; for images, see holes_")
        marked = SampleSet(samples, self._days)
        is_left = self.unseen == "leave" or (self.unseen is None and marked.is_series)
        self._left = np.isnan(samples).all(axis=0) & is_left & (samples.ndim > 2)
        if self.find_holes:
            marked.samples = with_found_holes(samples)
        self._holes = np.isnan(marked.samples) & ~self._left
        marked.wanted = self._holes if self._left.any() else None
        self._repair = repair(marked)
        self.restored_ = given.like(self._emptied(np.asarray(self._repair.restored)))
        self.holes_ = given.like(self._holes)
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
    def uncertainty_(self) -> Any:
        """Each value's expected error in the input's shape and units; NaN where it is unknown."""
        deviations = self.quality_.uncertainty(self._holes).astype(self.restored_.dtype)
        return self._given.like(self._emptied(deviations))

    def fit_transform(self, X: Any, y: None = None, times: Any = None) -> Any:
        """Repair `X` from itself."""
        return self._with_indicators(self.fit(X, times=times).restored_.copy(), self.holes_)

    def transform(self, X: Any, times: Any = None) -> Any:
        """Repair `X` from the fitted samples. Its `times` count if those had times too."""
        check_is_fitted(self)
        given = Labelled(X, times)
        samples, days = self._read(given, reset=False)
        marked = samples
        if self.find_holes:
            marked = with_found_holes(samples, np.asarray(self._repair.restored))
        days = None if days is None or self._days is None else np.concatenate([days, self._days])
        restored = repair_new(self._repair, marked, days)
        restored[self._left & np.isnan(samples)] = np.nan
        return self._with_indicators(given.like(restored), given.like(np.isnan(marked)))

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """The input's names, and those of the indicators as scikit-learn's imputers have them."""
        names = super().get_feature_names_out(input_features)
        marked = names[self.holes_.any(axis=0)] if self.add_indicator else []
        return np.array([*names, *(f"missingindicator_{name}" for name in marked)], object)

    def _with_indicators(self, restored: Array, holes: Array) -> Array:
        if not self.add_indicator:
            return restored
        return np.hstack([restored, holes[:, self.holes_.any(axis=0)]])

    def _read(self, given: Labelled, *, reset: bool) -> tuple[Array, Array | None]:
        """The samples as images or vectors, and their times in days."""
        shape = self.image_shape if reset else self._image_shape
        rows, given.shape, found = read_samples(self, given.values, shape, reset=reset)
        if reset:
            self._image_shape: tuple[int, ...] | None = found
        days = None if given.times is None else as_days(np.asarray(given.times), len(rows))
        return rows.reshape(len(rows), *self._image_shape or (-1,)), days

    def _emptied(self, values: Array) -> Array:
        return np.where(self._left, np.nan, values) if self._left.any() else values

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.three_d_array = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
