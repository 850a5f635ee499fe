"""Between the user's units and pixel order, and the solvers'."""

from dataclasses import dataclass

import numpy as np

from ssctv_cli.core.types import Array, Shape


@dataclass(frozen=True)
class Layout:
    """Solvers see float32 rows of magnitude at most 1, with colours as separate planes."""

    image_shape: tuple[int, ...] | None
    origin: float
    scale: float

    @property
    def plane(self) -> Shape | None:
        return (self.image_shape[0], self.image_shape[1]) if self.image_shape else None

    @property
    def channels(self) -> int:
        return self.image_shape[2] if self.image_shape and len(self.image_shape) == 3 else 1

    def to_solver(self, rows: Array) -> Array:
        planes = rows.reshape(len(rows), -1, self.channels).transpose(0, 2, 1)
        samples = np.empty(planes.shape, np.float32)
        np.divide(planes - self.origin if self.origin else planes, self.scale, out=samples)
        return samples.reshape(rows.shape)

    def to_user(self, samples: Array, dtype: np.dtype) -> Array:
        pixels = samples.reshape(len(samples), self.channels, -1).transpose(0, 2, 1)
        rows = pixels.reshape(samples.shape).astype(dtype)
        rows *= self.scale
        rows += self.origin
        return rows

    def restore(self, rows: Array, filled: Array) -> Array:
        """`rows` with their holes taken from the solver's `filled`."""
        restored = self.to_user(filled, rows.dtype)
        np.copyto(restored, rows, where=~np.isnan(rows))
        return restored
