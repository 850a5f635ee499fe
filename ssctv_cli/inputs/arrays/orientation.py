"""Which way an array lies: its axes of samples and bands, and the order of a flat image's pixels.

Where sizes leave it open, the values help: read rightly, neighbouring pixels are alike.
"""

from math import prod
from pathlib import Path

import numpy as np

from ssctv_cli.core.types import Array, Shape
from ssctv_cli.errors import InputError
from ssctv_cli.inputs.arrays.layout import Layout
from ssctv_cli.inputs.arrays.parts import Parts, title
from ssctv_cli.notation import dimensions

_FEW_BANDS = 4  # an axis this short holds bands, and is no side of an image
_JUDGED_VALUES = 500_000  # enough to measure smoothness by
_CLEARLY_SMOOTHER = 0.75  # a ratio of mean steps; images of noise stay near 1
_SMOOTHER = 0.9  # the same, between the two orders of a size that the user gave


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
    counts = parts.label_counts()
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
