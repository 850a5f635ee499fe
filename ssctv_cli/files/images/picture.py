"""What every image format is decoded to."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ssctv_cli.core.types import Array

MAX_PIXELS = 250_000_000  # a Sentinel-2 tile has 121 million, and the largest phone photos 200
MAX_VALUES = 2_000_000_000  # all 13 bands of such a tile


@dataclass(frozen=True)
class Picture:
    """An upright image at its own depth, with what its file declares about it."""

    pixels: Array  # (h, w, bands), without the alpha band
    white: float  # the full scale of the file's depth
    alpha: Array | None = None  # (h, w), from 0 to `white`
    no_data: float | None = None  # the value that stands for "missing"
    is_lossy: bool = False
    metadata: dict[str, Any] = field(default_factory=dict)  # by format, to be written back
    hidden: Array | None = None  # (h, w, 1 or bands): what a TIFF's mask page or mask file hides
    band_names: list[str] | None = None


def full_scale(pixels: Array) -> float:
    """The largest value of an unsigned type. Other types have no white, and count as 1."""
    return float(256**pixels.itemsize - 1) if pixels.dtype.kind == "u" else 1.0


def with_alpha_last(pixels: Array, **declared: Any) -> Picture:
    """The picture of grey or RGB pixels, in which a second or fourth band is alpha."""
    pixels = np.atleast_3d(pixels)
    if pixels.shape[2] in (2, 4):
        return Picture(pixels[..., :-1], full_scale(pixels), pixels[..., -1], **declared)
    return Picture(pixels, full_scale(pixels), **declared)


def check_extent(height: int, width: int, bands: int = 1) -> None:
    """Refuse, before decoding it, an image that would fill the memory."""
    if height * width > MAX_PIXELS or height * width * bands > MAX_VALUES:
        raise ValueError(
            f"it has {height:,} x {width:,} pixels in {bands} band(s); the limit is "
            f"{MAX_PIXELS:,} pixels, and {MAX_VALUES:,} values in all bands together"
        )


def upright(pixels: Array, orientation: int) -> Array:
    """Turn and mirror the stored pixels as an orientation tag, from 1 to 8, asks."""
    pixels = pixels.swapaxes(0, 1) if orientation in (5, 6, 7, 8) else pixels
    down, across = orientation in (3, 4, 7, 8), orientation in (2, 3, 6, 7)
    return np.ascontiguousarray(pixels[:: -1 if down else 1, :: -1 if across else 1])
