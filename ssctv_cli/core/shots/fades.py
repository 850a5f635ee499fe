"""Blank frames, such as black ones, and the fades that lead into and out of them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ssctv_cli.core.types import Array

_BLANK = 0.008  # the contrast of a frame that shows nothing, where 1 spans black to white
_RISE = 1.015  # the least growth of contrast from frame to frame of a fade
_DIM = 0.6  # a fade's dimmest picture has at most this share of its full contrast
_SHORTEST_BLANK_SHOT = 10  # in frames


class Pause(NamedTuple):
    """Frames that belong to no shot in particular, and where a new shot would start."""

    span: slice
    boundary: int
    fades: bool


def find_pauses(contrast: Array, numbers: Array) -> Iterator[Pause]:
    """Each run of blank frames with its fades, unless it is long and has none: that is a shot.

    `numbers` are the frames' places in the video, in which `boundary` counts too.
    """
    runs = np.flatnonzero(np.diff(np.r_[False, contrast < _BLANK, False])).reshape(-1, 2)
    for start, stop in runs.tolist():
        out, into = _fade_length(contrast[:start][::-1]), _fade_length(contrast[stop:])
        first, end = int(numbers[start]), int(numbers[min(stop, len(numbers) - 1)])
        if out or into or end - first < _SHORTEST_BLANK_SHOT:
            # With a fade on one side only, the other side is a hard cut.
            boundary = (first + end) // 2 if bool(out) == bool(into) else end if out else first
            yield Pause(slice(start - out, stop + into), boundary, bool(out or into))


def _fade_length(contrast: Array) -> int:
    """How many of these frames, which lead away from a blank one, are still fading."""
    length = 0
    while length + 1 < len(contrast) and contrast[length + 1] > _RISE * contrast[length]:
        length += 1
    return length if length and contrast[0] < _DIM * contrast[length] else 0
