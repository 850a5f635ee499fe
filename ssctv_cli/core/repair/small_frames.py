"""Frames in the form in which shots are sought: small, whole and in bytes."""

import numpy as np

from ssctv_cli.core.types import Array, Shape

SMALL_PIXELS = 36 * 36
_CHUNK = 512  # frames whose holes are filled from each other


def size_within(height: int, width: int, pixels: int) -> Shape:
    """The size of the same proportions that has at most about so many pixels."""
    scale = min((pixels / (height * width)) ** 0.5, 1)
    return max(round(height * scale), 1), max(round(width * scale), 1)


def filled_bytes(frames: Array, ends: tuple[float, float] | None = None) -> Array:
    """(n, h, w, channels) frames with NaN in their holes, as whole uint8 frames.

    `ends` are the values that become 0 and 255, by default the frames' least and greatest.
    """
    low, high = ends or (float(np.fmin.reduce(frames, None)), float(np.fmax.reduce(frames, None)))
    whole = np.zeros(frames.shape, np.uint8)
    for chunk in np.array_split(np.arange(len(frames)), -(-len(frames) // _CHUNK)):
        planes = np.moveaxis((frames[chunk] - low) / (high - low or 1), 3, 1).astype(np.float32)
        if np.isnan(planes).any() and not np.isnan(planes).all():
            from ssctv_cli.core.repair.completion import complete

            rows = np.ascontiguousarray(planes.clip(0, 1)).reshape(len(planes), -1)
            planes = complete(rows, (planes.shape[2], planes.shape[3]))[0].reshape(planes.shape)
        whole[chunk] = np.rint(255 * np.moveaxis(np.nan_to_num(planes), 1, 3).clip(0, 1))
    return whole
