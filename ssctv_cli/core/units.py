"""Between the user's units and pixel order, and the solvers'."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ssctv_cli.core.types import Array
from ssctv_cli.errors import InputError


@dataclass(frozen=True)
class Units:
    """Solvers see float32 (value - origin) / scale, with an image's bands as separate planes.

    `origin` and `scale` have an entry for each band of an image, or each column of a table.
    """

    origin: Array
    scale: Array

    @classmethod
    def spanning(cls, lows: Array, highs: Array) -> Self:
        """Each band within 0..1. One that is constant, or has no value, keeps its scale."""
        lows, highs = np.asarray(lows, float), np.asarray(highs, float)
        return cls(np.nan_to_num(lows), np.where(highs > lows, highs - lows, 1))

    @classmethod
    def of_each(cls, samples: Array) -> Self:
        """Units in which neither the offset nor the scale of any band or column matters.

        A band's darkest value is black, and a column's mean is zero.
        """
        lows, highs = _ranges(samples)
        units = cls.spanning(lows, highs)
        if samples.ndim > 2:
            return units
        values = (samples - units.origin) / units.scale
        means = np.nansum(values, axis=0) / np.maximum((values == values).sum(axis=0), 1)
        return cls(units.origin + means * units.scale, units.scale)

    @classmethod
    def of_all(cls, samples: Array) -> Self:
        """One scale for all values. The darkest pixel is black; vectors keep their zero."""
        lows, highs = _ranges(samples)
        low, high = np.nanmin(lows), np.nanmax(highs)
        origin = low if samples.ndim > 2 else 0.0
        scale = max(high - origin, origin - low) or 1.0
        return cls(np.full(len(lows), origin), np.full(len(lows), scale))

    def scaled(self, values: Array) -> Array:
        """(..., bands) values in these units. The offset goes before any precision does."""
        is_exact = np.can_cast(values.dtype, np.float32)
        origin = self.origin.astype(np.float32) if is_exact else self.origin
        with np.errstate(over="ignore", invalid="ignore"):  # a hole may hold anything
            shifted = values - origin
            shifted /= self.scale.astype(shifted.dtype)
            return shifted.astype(np.float32, copy=False)

    def unscaled(self, values: Array, dtype: np.dtype) -> Array:
        """The inverse of `scaled`, as nearly as `dtype` allows."""
        values = values * self.scale + self.origin
        if dtype.kind in "iu":
            values = np.rint(values).clip(np.iinfo(dtype).min, np.iinfo(dtype).max)
        return values.astype(dtype, copy=False)

    def planes(self, samples: Array) -> Array:
        """Samples as scaled (n, bands, h, w). A vector is one pixel with a band for each column."""
        return np.ascontiguousarray(np.moveaxis(self.scaled(as_images(samples)), 3, 1))

    def rows(self, samples: Array) -> Array:
        """Samples as scaled rows, plane after plane."""
        return self.planes(samples).reshape(len(samples), -1)

    def samples(self, planes: Array, like: Array) -> Array:
        """The inverse of `planes` and of `rows`, in the shape and type of `like`."""
        count, height, width, bands = as_images(like).shape
        images = np.moveaxis(planes.reshape(count, bands, height, width), 1, 3)
        return self.unscaled(images, like.dtype).reshape(like.shape)

    def restore(self, samples: Array, filled: Array) -> Array:
        """The user's `samples`, with their holes taken from a solver's `filled`."""
        return np.where(np.isnan(samples), self.samples(filled, samples), samples)


def as_images(samples: Array) -> Array:
    """(n, d), (n, h, w) or (n, h, w, bands) as the last of these."""
    if samples.ndim == 2:
        return samples[:, None, None]
    return samples if samples.ndim == 4 else samples[..., None]


def _ranges(samples: Array) -> tuple[Array, Array]:
    """Each band's least and greatest value. Constant images do not count, so they spoil nothing."""
    lows = highs = samples
    if samples.ndim > 2:
        bands = np.moveaxis(as_images(samples), 3, 0)
        lows, highs = (
            np.transpose([end.reduce(band, axis=(1, 2)) for band in bands])
            for end in (np.fmin, np.fmax)
        )
        if (varied := (lows < highs).any(axis=1)).any():
            lows, highs = lows[varied], highs[varied]
    if np.isnan(lows).all():
        raise InputError("every value is missing")
    return np.fmin.reduce(lows).astype(float), np.fmax.reduce(highs).astype(float)
