"""The frames of a video file or a folder, shrunk as they are decoded."""

import logging
from itertools import islice
from pathlib import Path

import numpy as np
from tqdm import tqdm

from ssctv_cli.core.types import Array
from ssctv_cli.errors import InputError
from ssctv_cli.files.images.listing import is_listing
from ssctv_cli.inputs.collection import Reading
from ssctv_cli.inputs.holes import Holes
from ssctv_cli.inputs.image_files import working_size
from ssctv_cli.inputs.opening import open_input

MAX_FRAMES = 400_000  # over four hours, and 2.6 GiB
log = logging.getLogger(__name__)


def read_frames(path: Path, holes: Holes) -> Array:
    """(n, h, w, channels), with NaN in the holes."""
    if is_listing(path) or path.suffix.lower() in (".npy", ".npz"):
        frames = open_input(path, Reading(holes=holes), lambda n, _: _check_length(path, n)).samples
        if frames.ndim < 3:
            raise InputError(f"{path} must hold frames as (n, h, w) or (n, h, w, channels)")
        return frames.reshape(*frames.shape[:3], -1)
    if holes != Holes():
        raise InputError("holes can be marked in a folder of frames, but not in a video file")
    try:
        import av
    except ImportError as error:
        raise InputError(
            'reading a video file needs the `video` extra: pip install ".[video]" in the checkout'
        ) from error
    try:
        # With an open file and no protocols, a playlist cannot send the decoder elsewhere.
        with (
            path.open("rb") as file,
            av.open(file, "r", options={"protocol_whitelist": "none"}) as container,
        ):
            if not container.streams.video:
                raise InputError(f"{path} has no video in it")
            stream = container.streams.video[0]
            stream.thread_type = "AUTO"
            _check_length(path, stream.frames)
            height, width = working_size(stream.height or 1, stream.width or 1)
            scaler = av.video.reformatter.VideoReformatter()
            decoded = tqdm(
                container.decode(stream), total=stream.frames or None, unit="frame", delay=0.5
            )
            small = (
                scaler.reformat(frame, width, height, "rgb24", interpolation="AREA").to_ndarray()
                for frame in islice(decoded, MAX_FRAMES + 1)
            )
            frames = np.fromiter(small, np.dtype((np.uint8, (height, width, 3))))
            stated = (container.duration or 0) / av.time_base * (stream.average_rate or 0)
            if len(frames) < 0.9 * (stream.frames or stated) - 1:
                log.warning(
                    "%s ends after %d frames, sooner than it says: cut off?", path, len(frames)
                )
    except av.FFmpegError as error:
        raise InputError(f"{path} is not a video, or is damaged: {error.strerror}") from error
    _check_length(path, len(frames))
    if not len(frames):
        raise InputError(f"{path} has no frames")
    return frames


def _check_length(path: Path, n_frames: int) -> None:
    if n_frames > MAX_FRAMES:
        raise InputError(f"{path} has over {MAX_FRAMES:,} frames; split it first")
