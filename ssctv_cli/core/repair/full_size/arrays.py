"""Repair samples that are in memory."""

from dataclasses import dataclass

import numpy as np

from ssctv_cli.core.repair.alignment import complete_in_line
from ssctv_cli.core.repair.fills import mean_sample
from ssctv_cli.core.repair.full_size.images import Progress, repair_images
from ssctv_cli.core.repair.full_size.quality import Quality
from ssctv_cli.core.repair.full_size.small import assess, completed, suits_completion
from ssctv_cli.core.repair.full_size.stream import Damaged
from ssctv_cli.core.repair.pyramid import MAX_NATIVE_PIXELS
from ssctv_cli.core.types import Array, Shape
from ssctv_cli.core.wild import wild_values
from ssctv_cli.errors import InputError

_CONSTANT = 0.5  # over a vector's mean length; more makes its neighbours those nearest in distance
_MANY = 30  # from this many small images on, completion does nearly as well as rounds, far sooner


def repair_array(
    samples: Array,
    white: float | None = None,
    progress: Progress = lambda share: None,
    restored: Array | None = None,
) -> tuple[Array, Quality]:
    """Repair (n, h, w) or (n, h, w, bands) images, or (n, d) vectors: floats, NaN where missing.

    `white` is the peak of the PSNR, by default the range of the seen values. `restored` is the
    result of an earlier `complete`, which is then not done again. Wild values are ignored, and
    left as they are.
    """
    tame = _tame(samples)
    white = white or float(np.nanmax(tame) - np.nanmin(tame)) or 1.0
    if small := _as_rows(tame):
        units, rows = small
        if restored is None:
            restored = _put(units.samples(completed(rows, units.shape), samples.dtype), samples)
        filled = units.rows(np.where(np.isnan(samples), restored, np.nan_to_num(tame)))
        quality = assess(rows, filled, units.shape, units.worth(rows.shape[1]) / white)
        progress(1)
        return _put(restored, samples), quality

    images = tame.reshape(*samples.shape[:3], -1)
    result = np.empty_like(images)

    def load(index: int) -> Damaged:
        return Damaged(images[index], np.isnan(images[index]), white)

    quality = repair_images(load, len(images), result.__setitem__, progress)
    return _put(result, samples), quality


def complete_array(samples: Array) -> Array | None:
    """What `repair_array` would return as repaired, in half the time, if completion suffices."""
    if not (small := _as_rows(_tame(samples))):
        return None
    units, rows = small
    return _put(units.samples(completed(rows, units.shape), samples.dtype), samples)


def repair_from(samples: Array, donors: Array) -> Array:
    """Repair new samples, as `repair_array` takes them, from `donors` that have no holes."""
    if not np.isnan(samples).any():
        return samples.copy()
    both = np.concatenate([samples, donors], dtype=samples.dtype)
    new, old = np.split(_tame(both), [len(samples)])
    if not (small := _as_rows(old)):
        return repair_array(both)[0][: len(samples)].copy()
    units, rows = small
    filled = complete_in_line(rows, units.shape)[1].fill(units.rows(new))[0]
    filled[np.isnan(new).reshape(len(new), -1).all(axis=1)] = np.nanmean(rows, axis=0)
    return _put(units.samples(filled, samples.dtype), samples)


def _as_rows(samples: Array) -> "tuple[_Units, Array] | None":
    """The samples as `complete` takes them, if it is what repairs them best."""
    if samples.ndim > 2 and (
        len(samples) < _MANY or samples.shape[1] * samples.shape[2] > MAX_NATIVE_PIXELS
    ):
        return None
    units = _Units.of(samples)
    rows = units.rows(samples)
    return (units, rows) if not units.shape or suits_completion(rows, units.shape) else None


def _put(filled: Array, samples: Array) -> Array:
    return np.where(np.isnan(samples), filled.reshape(samples.shape), samples)


def _tame(samples: Array) -> Array:
    """The samples with their wild values as holes."""
    if np.isnan(samples).all():
        raise InputError("every value is missing")
    wild = wild_values(samples, are_images=samples.ndim > 2)
    return np.where(wild, np.nan, samples) if wild.any() else samples


@dataclass(frozen=True)
class _Units:
    """Between samples and the rows that `complete` takes, which hold (x - origin) / scale.

    Images become planes whose darkest value is black. A vector's features are centred and have
    scales of their own. It gains a constant entry, so that its donors' weights add up to about 1.
    """

    shape: Shape | None
    origin: Array | float
    scale: Array | float
    constant: float = 0

    @classmethod
    def of(cls, samples: Array) -> "_Units":
        if samples.ndim > 2:
            low, high = float(np.nanmin(samples)), float(np.nanmax(samples))
            return cls((samples.shape[1], samples.shape[2]), low, high - low or 1)
        origin = mean_sample(samples, None)
        spans = np.fmax.reduce(samples, axis=0) - np.fmin.reduce(samples, axis=0)
        scale = np.where(spans > 0, spans, np.fmax.reduce(spans, initial=0) or 1)
        length = np.sqrt(np.nanmean(((samples - origin) / scale) ** 2) * samples.shape[1])
        return cls(None, origin, scale, _CONSTANT * float(length) or 1)

    def rows(self, samples: Array) -> Array:
        planes = np.moveaxis(samples, 3, 1) if samples.ndim == 4 else samples
        rows = ((planes.reshape(len(samples), -1) - self.origin) / self.scale).astype(np.float32)
        return rows if self.shape else np.insert(rows, rows.shape[1], self.constant, axis=1)

    def samples(self, rows: Array, dtype: np.dtype) -> Array:
        if not self.shape:
            return (rows[:, :-1] * self.scale + self.origin).astype(dtype)
        planes = (rows.astype(dtype) * self.scale + self.origin).reshape(len(rows), -1, *self.shape)
        return np.moveaxis(planes, 1, 3)

    def worth(self, entries: int) -> Array:
        """What 1 in each entry of a row stands for."""
        return np.full(entries, self.scale) if self.shape else np.append(self.scale, 0)
