"""The frames of a video file, a folder or an array, small enough to hold them all."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from sys import stderr
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from ssctv_cli.core.types import Array
from ssctv_cli.errors import InputError
from ssctv_cli.files.video import open_video

if TYPE_CHECKING:
    from ssctv_cli.inputs.holes import Holes

MAX_FRAMES = 400_000  # over four hours, and 1.5 GiB
SMALL_PIXELS = 36 * 36
_PICTURE_SUFFIXES = (".zip", ".npy", ".npz", ".tif", ".tiff")
_CHUNK = 512  # frames whose holes are filled from each other
T = TypeVar("T")


@dataclass(frozen=True)
class SmallFrames:
    """Frames without holes, and their times if the input has any."""

    pixels: Array  # (n, h, w, channels) uint8
    times: Array | None  # in seconds: when each frame starts, and then when the last one ends


def holds_pictures(path: Path) -> bool:
    """Whether the input is a folder, archive or array of frames, and so not a video file."""
    return path.is_dir() or path.suffix.lower() in _PICTURE_SUFFIXES


def size_within(height: int, width: int, pixels: int) -> tuple[int, int]:
    """The size of the same proportions that has at most about so many pixels."""
    scale = min((pixels / (height * width)) ** 0.5, 1)
    return max(round(height * scale), 1), max(round(width * scale), 1)


def with_progress(frames: Iterable[T], total: int) -> Iterable[T]:
    """Show a progress bar, if there is a terminal to show it."""
    if not stderr.isatty():
        return frames
    from tqdm import tqdm

    return tqdm(frames, total=total or None, unit="frame", delay=0.5, leave=False)


def read_video_frames(path: Path) -> SmallFrames:
    """Shrink a video file's frames as they are decoded."""
    video = open_video(path)
    _check_length(path, video.stated_frames)
    size = size_within(video.height, video.width, SMALL_PIXELS)
    decoded = with_progress(video.frames(size, draft=True), video.stated_frames)
    record = np.dtype([("pixels", np.uint8, (*size, 3)), ("start", float), ("end", float)])
    frames = np.fromiter(islice(decoded, MAX_FRAMES + 1), record)
    _check_length(path, len(frames))
    return SmallFrames(frames["pixels"], np.r_[frames["start"], frames["end"][-1]])


def read_picture_frames(path: Path, holes: "Holes") -> SmallFrames:
    """Read a folder or array of frames at the working size, and fill its holes."""
    from ssctv_cli.core.repair.pyramid import working_samples
    from ssctv_cli.inputs.collection import Reading
    from ssctv_cli.inputs.opening import open_input

    collection = open_input(path, Reading(holes=holes), lambda n, _: _check_length(path, n))
    frames = working_samples(collection.tame().samples)
    if frames.ndim < 3:
        raise InputError(f"{path} must hold frames as (n, h, w) or (n, h, w, channels)")
    return SmallFrames(filled_bytes(frames.reshape(*frames.shape[:3], -1)), None)


def filled_bytes(frames: Array) -> Array:
    """(n, h, w, channels) frames in any unit, with NaN in their holes, as whole uint8 frames."""
    low, high = float(np.fmin.reduce(frames, None)), float(np.fmax.reduce(frames, None))
    whole = np.zeros(frames.shape, np.uint8)
    for chunk in np.array_split(np.arange(len(frames)), -(-len(frames) // _CHUNK)):
        planes = np.moveaxis((frames[chunk] - low) / (high - low or 1), 3, 1).astype(np.float32)
        if np.isnan(planes).any() and not np.isnan(planes).all():
            from ssctv_cli.core.repair.completion import complete

            rows = np.ascontiguousarray(planes).reshape(len(planes), -1)
            planes = complete(rows, (planes.shape[2], planes.shape[3]))[0].reshape(planes.shape)
        whole[chunk] = np.rint(255 * np.moveaxis(np.nan_to_num(planes), 1, 3).clip(0, 1))
    return whole


def _check_length(path: Path, n_frames: int) -> None:
    if n_frames > MAX_FRAMES:
        raise InputError(f"{path} has over {MAX_FRAMES:,} frames; split it first")
