"""Decode and encode video files."""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ssctv_cli.errors import InputError
from ssctv_cli.files.clips import VIDEO_SUFFIXES
from ssctv_cli.files.images.picture import upright

MAX_FRAMES = 400_000  # over four hours
USUAL_RATE = Fraction(25)  # for a file that states none
log = logging.getLogger(__name__)


class Frame(NamedTuple):
    """An upright picture, and the seconds from the first frame at which it appears and goes."""

    pixels: NDArray[np.uint8]
    start: float
    end: float


@dataclass(frozen=True)
class Video:
    """A video file. `height` and `width` are as it is shown, turned upright."""

    path: Path
    height: int
    width: int
    is_lossy: bool  # or its codec may be, as H.264 is
    rate: Fraction  # frames a second, on average
    seconds: float  # as the file states it, or 0
    orientation: int  # as in EXIF; from 5 on, height and width are swapped

    @property
    def stated_frames(self) -> int:
        """About how many frames the file says it has, or 0. Only decoding gives the number."""
        return round(self.seconds * self.rate)

    def frames(
        self,
        size: tuple[int, int] | None = None,
        *,
        grey: bool = False,
        quiet: bool = False,
        draft: bool = False,
    ) -> Iterator[Frame]:
        """Decode to (height, width, 3) RGB, or (height, width) if `grey`, at full or given `size`.

        Frames that cannot be decoded are left out, with a warning unless `quiet`. A `draft`
        skips the decoder's smoothing of block edges, which much smaller frames do not show.
        """
        height, width = size or (self.height, self.width)
        if self.orientation > 4:
            height, width = width, height
        scaler, layout = pyav().video.reformatter.VideoReformatter(), "gray" if grey else "rgb24"
        for frame, start, end in self.timed_frames(quiet=quiet, draft=draft):
            picture = scaler.reformat(frame, width, height, layout, interpolation="AREA", threads=1)
            yield Frame(upright(picture.to_ndarray(), self.orientation), start, end)

    def timed_frames(
        self, *, quiet: bool = False, draft: bool = False
    ) -> Iterator[tuple[Any, float, float]]:
        """PyAV's frames as they are stored, each with its `start` and `end` as in `Frame`."""
        count, origin, end = 0, None, 0.0
        with opened(self.path) as stream:
            if draft:
                stream.codec_context.options = {"skip_loop_filter": "all"}
            for frame in decoded(stream, quiet):
                check_length(self.path, count := count + 1)
                shown = frame.time if frame.time is not None else end + (origin or 0)
                origin = shown if origin is None else origin
                start = shown - origin
                end = start + float((frame.duration or 0) * stream.time_base or 1 / self.rate)
                yield frame, start, end
        if end < 0.9 * self.seconds - 2 / self.rate and not quiet:
            log.warning("%s ends after %d frames, sooner than it says: cut off?", self.path, count)


def check_length(path: Path, n_frames: int) -> None:
    """Refuse a clip that is longer than any command takes."""
    if n_frames > MAX_FRAMES:
        raise InputError(f"{path} has over {MAX_FRAMES:,} frames; split it first")


def is_video(path: Path) -> bool:
    """Whether the name is that of a video file."""
    return path.suffix.lower() in VIDEO_SUFFIXES and not path.is_dir()


def open_video(path: Path) -> Video:
    """Describe the file by its header and its first frame."""
    with opened(path) as stream:
        first = next(decoded(stream, quiet=True), None)
        if first is None:
            raise InputError(f"{path} has no frames that can be decoded")
        turn = _orientation(first)
        height, width = (first.width, first.height) if turn > 4 else (first.height, first.width)
        # The container's duration is that of its longest stream, which may be the sound.
        whole = stream.container.duration if len(stream.container.streams) == 1 else 0
        seconds = (stream.duration or 0) * stream.time_base or (whole or 0) / pyav().time_base
        rate = stream.average_rate or stream.guessed_rate or USUAL_RATE
        is_lossy = stream.codec_context.codec.lossy
        return Video(path, height, width, is_lossy, rate, float(seconds), turn)


def write_video(path: Path, frames: Iterable[NDArray[np.uint8]], rate: Fraction | int) -> None:
    """Encode grey or RGB frames as H.264."""
    av, frames = pyav(), iter(frames)
    first = next(frames)
    layout = "gray" if first.ndim == 2 else "rgb24"
    # Players want colour at half resolution, which needs even sides.
    height, width = (side + side % 2 for side in first.shape[:2])
    with path.open("wb") as file, av.open(file, "w") as container:
        rate, options = Fraction(rate).limit_denominator(1001), {"preset": "veryfast"}
        stream = container.add_stream("h264", rate, options, height=height, width=width)
        for pixels in chain([first], frames):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), layout)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())


def display_matrix(frame: Any) -> NDArray[np.int32] | None:
    """The nine numbers that turn or mirror a frame for showing, if it has them."""
    matrix = frame.side_data.get("DISPLAYMATRIX")
    return None if matrix is None else np.frombuffer(bytes(matrix), np.int32)


def _orientation(frame: Any) -> int:
    """The nearest of EXIF's eight to the matrix, which shows (x, y) at (a x + c y, b x + d y)."""
    matrix = display_matrix(frame)
    a, b, _, c, d = (1, 0, 0, 0, 1) if matrix is None else matrix[:5].tolist()
    if abs(a) >= abs(b):
        return ((1, 2), (4, 3))[d < 0][a < 0]
    return ((5, 6), (8, 7))[b < 0][c < 0]


def pyav() -> Any:
    """The library, or an error that says how to get it."""
    try:
        import av
    except ImportError as error:
        raise InputError(
            'video files need the `video` extra: pip install ".[video]" in the checkout'
        ) from error
    return av


@contextmanager
def opened(path: Path) -> Iterator[Any]:
    """The file's main video stream."""
    av = pyav()
    # With an open file and no protocols, a playlist cannot send the decoder elsewhere.
    options = {"protocol_whitelist": "none"}
    # PyAV 18 stops at a title that is not UTF-8 unless told otherwise. 19 has no such argument.
    lenient = {"metadata_errors": "replace"} if av.__version__.startswith("18.") else {}
    try:
        with path.open("rb") as file, av.open(file, "r", options=options, **lenient) as container:
            stream = container.streams.best("video")
            if stream is None or stream.codec_context is None:
                raise InputError(f"{path} has no video in it")
            stream.codec_context.thread_type = "AUTO"
            yield stream
    except av.FFmpegError as error:
        raise InputError(f"{path} is not a video, or is damaged: {error.strerror}") from error


def decoded(stream: Any, quiet: bool, others: Callable[[Any], None] | None = None) -> Iterator[Any]:
    """The stream's frames, without those that fail. `others` gets the other streams' packets."""
    lacking, failed = 0, False
    for packet in stream.container.demux() if others else stream.container.demux(stream):
        if others and packet.stream.index != stream.index:
            others(packet)
            continue
        lacking += packet.size > 0 and not packet.is_discard
        try:
            frames = packet.decode()
        except pyav().FFmpegError:
            frames, failed = [], True
        lacking -= len(frames)
        yield from frames
    if failed and not quiet:
        log.warning("%s: left out %d damaged frame(s)", stream.container.name, max(lacking, 1))
