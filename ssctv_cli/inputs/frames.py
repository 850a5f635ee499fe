"""The frames of a video file, a folder or an array, small enough to hold them all."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from sys import stderr
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from ssctv_cli.core.repair.small_frames import SMALL_PIXELS, filled_bytes, size_within
from ssctv_cli.core.types import Array
from ssctv_cli.errors import InputError
from ssctv_cli.files.video import check_length, open_video

if TYPE_CHECKING:
    from ssctv_cli.inputs.holes import Holes

_PICTURE_SUFFIXES = (".zip", ".npy", ".npz", ".tif", ".tiff")
T = TypeVar("T")


@dataclass(frozen=True)
class SmallFrames:
    """Frames without holes, and their times if the input has any."""

    pixels: Array  # (n, h, w, channels) uint8
    times: Array | None  # in seconds: when each frame starts, and then when the last one ends


def holds_pictures(path: Path) -> bool:
    """Whether the input is a folder, archive or array of frames, and so not a video file."""
    return path.is_dir() or path.suffix.lower() in _PICTURE_SUFFIXES


def with_progress(frames: Iterable[T], total: int) -> Iterable[T]:
    """Show a progress bar, if there is a terminal to show it."""
    if not stderr.isatty():
        return frames
    from tqdm import tqdm

    return tqdm(frames, total=total or None, unit="frame", delay=0.5, leave=False)


def read_video_frames(path: Path) -> SmallFrames:
    """Shrink a video file's frames as they are decoded."""
    video = open_video(path)
    check_length(path, video.stated_frames)
    size = size_within(video.height, video.width, SMALL_PIXELS)
    decoded = with_progress(video.frames(size, draft=True), video.stated_frames)
    record = np.dtype([("pixels", np.uint8, (*size, 3)), ("start", float), ("end", float)])
    frames = np.fromiter(decoded, record)
    return SmallFrames(frames["pixels"], np.r_[frames["start"], frames["end"][-1]])


def read_picture_frames(path: Path, holes: "Holes") -> SmallFrames:
    """Read a folder or array of frames at the working size, and fill its holes."""
    from ssctv_cli.core.repair.pyramid import working_samples
    from ssctv_cli.inputs.collection import Reading
    from ssctv_cli.inputs.opening import open_input

    collection = open_input(path, Reading(holes=holes), lambda n, _: check_length(path, n))
    frames = working_samples(collection.tame().samples)
    if frames.ndim < 3:
        raise InputError(f"{path} must hold frames as (n, h, w) or (n, h, w, channels)")
    return SmallFrames(filled_bytes(frames.reshape(*frames.shape[:3], -1)), None)
