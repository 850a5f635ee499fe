"""How an array lies: its axes of samples and bands, any alpha band, and the order of its pixels.

Where sizes leave it open, the values help: read rightly, neighbouring pixels are alike.
"""

from dataclasses import dataclass
from math import prod
from pathlib import Path

import numpy as np

from ssctv_cli.core.types import Array, Shape
from ssctv_cli.errors import InputError
from ssctv_cli.inputs.arrays.parts import Parts, title
from ssctv_cli.notation import dimensions

_FEW_BANDS = 4  # an axis this short holds bands, and is no side of an image
_JUDGED_VALUES = 500_000  # enough to measure smoothness by
_CLEARLY_SMOOTHER = 0.75  # a ratio of mean steps; images of noise stay near 1
_SMOOTHER = 0.9  # the same, between the two orders of a size that the user gave
_OPAQUE = (1, 255, 65535)
_FLATTER = 1 / 3  # soft edges leave alpha well below this; a band that saturates stays above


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


def find_layout(path: Path, parts: Parts, size: Shape | None, samples: str | None) -> Layout:
    """Where the samples and bands lie. `size` and `samples` are what the user said, if anything."""
    is_last = samples == "columns" if samples else _has_samples_last(path, parts, size)
    layout = Layout(parts.data.shape, is_last)
    layout.bands_first = _has_bands_first(layout.sample_shape, size)
    return layout


def _has_samples_last(path: Path, parts: Parts, size: Shape | None) -> bool:
    """Whether the samples lie along the last axis, by the first clue that fits only one end."""
    shape, is_matlab = parts.data.shape, path.suffix.lower() == ".mat"
    if "{:}" in parts.name:
        return False
    counts = parts.sample_counts()
    clues = [(_fits(shape[1:], size), _fits(shape[:-1], size))] if size else []
    clues.append((shape[0] in counts, shape[-1] in counts))
    if len(shape) == 4:
        clues.append((min(shape[1], shape[3]) <= _FEW_BANDS, shape[2] <= _FEW_BANDS))
    if len(shape) == 3 and is_matlab:
        clues.append((shape[1] == shape[2], shape[0] == shape[1]))
    for first, last in clues:
        if first != last:
            return last
    if len(shape) == 3 and shape[2] in (3, 4):
        raise InputError(
            f"{title(path, parts.name)} is {dimensions(shape)}, like one colour image; save that "
            "with a first axis of length 1, or give --samples rows or --samples columns"
        )
    if (is_matlab and parts.name.lower() != "fea") or _hints_at_last(parts):
        raise InputError(
            f"{path}: {parts.name} is {dimensions(shape)}, which could be {shape[0]} or "
            f"{shape[-1]} samples; give --samples rows or --samples columns"
        )
    return False


def _has_bands_first(sample: tuple[int, ...], size: Shape | None) -> bool:
    """Whether a sample is (bands, h, w), as in PyTorch and in rasters."""
    if len(sample) != 3:
        return False
    if size:
        return sample[:2] != size == sample[1:]
    return sample[2] > _FEW_BANDS and (
        sample[0] <= _FEW_BANDS or sample[0] != sample[1] == sample[2]
    )


def is_column_major(rows: Array, size: Shape, in_doubt: bool) -> bool:
    """Whether flat images of `size` run down their columns."""
    by_rows, by_columns = _roughness(rows, size[1]), _roughness(rows, size[0])
    is_clear = min(by_rows, by_columns) < _SMOOTHER * max(by_rows, by_columns)
    return by_columns < by_rows if is_clear else in_doubt


def likely_shape(rows: Array, column_major: bool) -> Shape | None:
    """The size of the images in flat vectors, if they look like images of an ordinary aspect."""
    d = rows.shape[1]
    sides = [side for side in range(6, d // 6 + 1) if d % side == 0 and 1 / 4 <= side**2 / d <= 4]
    side = min(sides, key=lambda side: _roughness(rows, side), default=0)
    if not side or _roughness(rows, side) >= _CLEARLY_SMOOTHER * _roughness(rows, side // 2):
        return None
    return (side, d // side) if column_major else (d // side, side)


def is_transparency(images: Array) -> bool:
    """Alpha reaches full opacity and keeps to two levels, far more than any of the colours does."""
    bands = few(images).reshape(-1, 4).T
    if np.fmax.reduce(images[..., 3], axis=None) not in _OPAQUE:
        return False
    *colours, alpha = map(_share_beyond_two_levels, bands)
    return alpha <= _FLATTER * max(colours)


def few(samples: Array) -> Array:
    """Some evenly spread samples, to judge all by."""
    return samples[:: samples.size // _JUDGED_VALUES + 1]


def _fits(sample: tuple[int, ...], size: Shape) -> bool:
    return sample == (prod(size),) or size in (sample[:2], sample[1:])


def _hints_at_last(parts: Parts) -> bool:
    """Signs against the usual first axis that are too weak to act on."""
    data = parts.data
    if parts.labels(data.shape[-1]) and not parts.labels(len(data)):
        return True
    if data.ndim == 3 and data.shape[0] == data.shape[1] != data.shape[2]:
        along_first, along_last = (_roughness(np.moveaxis(data, axis, 1), 1) for axis in (0, 2))
        return along_first < _CLEARLY_SMOOTHER * along_last
    return False


def _roughness(rows: Array, lag: int) -> float:
    """The mean of |x[:, i + lag] - x[:, i]| over the seen values, but for the wildest 1%."""
    rows = few(rows).astype(float)
    with np.errstate(invalid="ignore"):
        steps = np.abs(rows[:, lag:] - rows[:, :-lag])
    steps = steps[np.isfinite(steps)]
    return float(steps[steps <= np.quantile(steps, 0.99)].mean()) if steps.size else np.inf


def _share_beyond_two_levels(band: Array) -> float:
    counts = np.sort(np.unique(band[~np.isnan(band)], return_counts=True)[1])
    return counts[:-2].sum() / max(counts.sum(), 1)
