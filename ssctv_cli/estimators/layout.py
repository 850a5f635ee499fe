"""Between the user's units and pixel order, and the solvers'."""

from dataclasses import dataclass

import numpy as np

from ssctv_cli.core.types import Array, Shape
from ssctv_cli.core.wild import wild_values
from ssctv_cli.errors import InputError
from ssctv_cli.estimators.checks import warn


@dataclass(frozen=True)
class Layout:
    """Solvers see float32 rows of magnitude at most 1, with colours as separate planes."""

    image_shape: tuple[int, ...] | None
    origin: float
    scale: float

    @property
    def plane(self) -> Shape | None:
        """The height and width, or None for plain vectors."""
        return (self.image_shape[0], self.image_shape[1]) if self.image_shape else None

    @property
    def channels(self) -> int:
        """The number of planes in a row."""
        return self.image_shape[2] if self.image_shape and len(self.image_shape) == 3 else 1

    def to_solver(self, rows: Array) -> Array:
        """(rows - origin) / scale, plane after plane."""
        planes = rows.reshape(len(rows), -1, self.channels).transpose(0, 2, 1)
        samples = np.empty(planes.shape, np.float32)
        np.divide(planes - self.origin if self.origin else planes, self.scale, out=samples)
        return samples.reshape(rows.shape)

    def to_user(self, samples: Array, dtype: np.dtype) -> Array:
        """The inverse of `to_solver`."""
        pixels = samples.reshape(len(samples), self.channels, -1).transpose(0, 2, 1)
        rows = pixels.reshape(samples.shape).astype(dtype)
        rows *= self.scale
        rows += self.origin
        return rows

    def images(self, samples: Array) -> Array:
        """The solver's rows as (n, h, w, channels), in its units."""
        return np.moveaxis(samples.reshape(len(samples), self.channels, *self.plane or ()), 1, 3)

    def rows(self, images: Array) -> Array:
        """The inverse of `images`."""
        return np.moveaxis(images, 3, 1).reshape(len(images), -1)

    def restore(self, rows: Array, filled: Array) -> Array:
        """`rows` with their holes taken from the solver's `filled`."""
        restored = self.to_user(filled, rows.dtype)
        np.copyto(restored, rows, where=~np.isnan(rows))
        return restored


def solver_samples(rows: Array, image_shape: tuple[int, ...] | None) -> tuple[Layout, Array]:
    """The layout that suits `rows`, and the rows in it.

    The darkest value of a set of images is black, whatever its range; vectors keep their zero.
    Neither wild values nor constant samples set that range, so that they spoil no other sample.
    """
    rows = without_wild_values(rows, image_shape is not None)
    lows, highs = np.fmin.reduce(rows, axis=1), np.fmax.reduce(rows, axis=1)
    if np.isnan(lows).all():
        raise InputError("every value is missing")
    telling = lows < highs if image_shape and (lows < highs).any() else ~np.isnan(lows)
    low, high = float(lows[telling].min()), float(highs[telling].max())
    origin = low if image_shape else 0.0
    layout = Layout(image_shape, origin, max(high - origin, origin - low) or 1)
    return layout, layout.to_solver(rows)


def without_wild_values(rows: Array, are_images: bool) -> Array:
    """`rows` with holes in place of their wild values."""
    wild = wild_values(rows, are_images)
    if not wild.any():
        return rows
    example = rows[wild][0]
    warn(
        f"{wild.sum():,} value(s) such as {example:g} lie far outside all others, so they were "
        f"ignored and left as they are. If they mark holes, give --missing-value {example:g} "
        "(in Python, NaN) to have them filled"
    )
    return np.where(wild, np.nan, rows)
