"""A video file or a folder of frames, at a size to follow points in."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import count, islice
from pathlib import Path

import cv2
import numpy as np

from ssctv_cli.core.repair.small_frames import SMALL_PIXELS, size_within
from ssctv_cli.core.types import Array
from ssctv_cli.core.wild import wild_values
from ssctv_cli.errors import InputError
from ssctv_cli.files.video import USUAL_RATE, is_video, open_video
from ssctv_cli.inputs.pages import open_pages

MAX_FRAMES = 1000
_PIXELS = 500_000  # larger frames are shrunk to this


@dataclass(frozen=True)
class Footage:
    """`frames()` gives (h, w, 3) uint8 frames of `size`, from the start each time it is called."""

    path: Path
    frames: Callable[[], Iterator[Array]]
    size: tuple[int, int]
    full_size: tuple[int, int]
    rate: Fraction
    notes: list[str]

    def thumbnails(self) -> Array:
        """All frames, at the size at which shots are sought."""
        small = size_within(*self.size, SMALL_PIXELS)
        thumbnails = [_resized(frame, small) for frame in islice(self.frames(), MAX_FRAMES + 1)]
        _check_length(self.path, len(thumbnails))
        return np.array(thumbnails)

    def at_full_size(self, points: Array) -> Array:
        """Positions in `frames()` as full-size positions."""
        return _rescaled(points, self.size, self.full_size)

    def on_frames(self, points: Array) -> Array:
        """Full-size positions as positions in `frames()`."""
        return _rescaled(points, self.full_size, self.size)


def open_footage(path: Path) -> Footage:
    """Look at the first frame and at the length; decode the rest only when it is asked for."""
    return _from_video(path) if is_video(path) else _from_pictures(path)


def _from_video(path: Path) -> Footage:
    video, passes = open_video(path), count()
    _check_length(path, video.stated_frames)
    size = size_within(video.height, video.width, _PIXELS)

    def frames() -> Iterator[Array]:
        decoded = video.frames(size, quiet=next(passes) > 0)
        return (np.ascontiguousarray(frame.pixels) for frame in decoded)

    return Footage(path, frames, size, (video.height, video.width), video.rate, [])


def _from_pictures(path: Path) -> Footage:
    pages, skipped = open_pages(path)
    _check_length(path, len(pages))
    first = pages[0].read().pixels
    full_size = first.shape[0], first.shape[1]
    size = size_within(*full_size, _PIXELS)
    low, high = _shown_range(first)

    def frames() -> Iterator[Array]:
        for page in pages:
            pixels = page.read().pixels
            if pixels.shape[:2] != full_size:
                raise InputError(f"{page.name} is not the size of the first frame, {pages[0].name}")
            colour = pixels if pixels.shape[2] == 3 else pixels.mean(axis=2)[..., None].repeat(3, 2)
            levels = (_resized(colour.astype(np.float32), size) - low) * 255 / (high - low or 1)
            yield np.rint(np.nan_to_num(levels).clip(0, 255)).astype(np.uint8)

    notes = [f"Skipped {len(skipped)} file(s) that are not images"] * bool(skipped)
    return Footage(path, frames, size, full_size, USUAL_RATE, notes)


def _shown_range(first: Array) -> tuple[float, float]:
    """Deep pictures seldom use their whole range, so the first frame's tame values set it."""
    if first.dtype == np.uint8:
        return 0, 255
    tame = first[~wild_values(first)]
    return float(np.fmin.reduce(tame)), float(np.fmax.reduce(tame))


def _resized(frame: Array, size: tuple[int, int]) -> Array:
    return cv2.resize(frame, size[::-1], interpolation=cv2.INTER_AREA)


def _rescaled(points: Array, old: tuple[int, int], new: tuple[int, int]) -> Array:
    """Positions count from the centre of the top left pixel."""
    return (points + 0.5) * np.divide(new, old)[::-1] - 0.5


def _check_length(path: Path, n_frames: int) -> None:
    if n_frames > MAX_FRAMES:
        raise InputError(
            f"{path} has over {MAX_FRAMES:,} frames, the most that points are followed through; "
            "cut out a part first (`ssctv video` finds its shots)"
        )
