"""Between an array as its file has it, and samples as (n, d), (n, h, w) or (n, h, w, bands)."""

from dataclasses import dataclass

import numpy as np

from ssctv_cli.core.types import Array, Shape


@dataclass
class Layout:
    """Which way the data lies in its file."""

    stored_shape: tuple[int, ...]
    samples_last: bool
    bands_first: bool = False
    column_major: bool = False

    @property
    def sample_shape(self) -> tuple[int, ...]:
        """Of one sample, as it is stored."""
        return self.stored_shape[:-1] if self.samples_last else self.stored_shape[1:]

    def upright(self, array: Array) -> Array:
        """An array that lies as the data does, with its samples first and its bands last."""
        array = np.moveaxis(array, -1, 0) if self.samples_last else array
        return np.moveaxis(array, 1, 3) if self.bands_first else array

    def folded(self, rows: Array, size: Shape) -> Array:
        """Flat vectors as images."""
        if self.column_major:
            return np.ascontiguousarray(rows.reshape(-1, *size[::-1]).swapaxes(1, 2))
        return rows.reshape(-1, *size)

    def as_given(self, samples: Array) -> Array:
        """A sample a row, each in the form in which it came."""
        samples = samples.swapaxes(1, 2) if self.column_major else samples
        samples = np.moveaxis(samples, 3, 1) if self.bands_first else samples
        return samples.reshape(len(samples), -1) if len(self.stored_shape) == 2 else samples

    def spread(self, mask: Array, shape: tuple[int, ...]) -> Array | None:
        """The holes that `mask` gives to samples of `shape`, or None if it does not fit them."""
        if mask.shape == self.stored_shape:
            return self.upright(mask)[..., : shape[-1]]  # without any alpha band
        ways = [mask, np.moveaxis(mask, -1, 0)] if self.samples_last and mask.ndim else [mask]
        ways += [np.moveaxis(way, 1, 3) for way in ways if way.ndim == 4 and self.bands_first]
        # It may have every axis, or lack that of the bands, that of the samples, or both.
        for way in (way.squeeze() for way in ways):
            for axes in (range(4), range(3), range(1, 3), range(1, 4)):
                sides = [side if axis in axes else 1 for axis, side in enumerate(shape)]
                if way.shape == tuple(side for side in sides if side > 1):
                    return np.broadcast_to(way.reshape(sides), shape)
        return None
