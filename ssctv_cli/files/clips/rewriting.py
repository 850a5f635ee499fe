"""Write a video again with other pixels in its holes, and all else as it was."""

import logging
from collections.abc import Callable, Iterator
from io import BytesIO
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np

from ssctv_cli.core.types import Array
from ssctv_cli.errors import InputError
from ssctv_cli.files.images.picture import upright
from ssctv_cli.files.video import Video, decoded, display_matrix, opened, pyav

Restored = Callable[[int], tuple[Array, Array]]  # a frame's upright pixels and (h, w) holes

COLOUR_TAGS = ("colorspace", "color_range", "color_primaries", "color_trc")
_QUICK = {"preset": "veryfast"}
# By codec: the encoder, with settings whose loss is hard to see, and with those for no loss.
_ENCODERS: dict[str, tuple[str, dict[str, str], dict[str, str]]] = {
    "h264": ("libx264", _QUICK | {"crf": "16"}, _QUICK | {"qp": "0"}),
    "hevc": (
        "libx265",
        _QUICK | {"crf": "18", "x265-params": "log-level=none"},
        _QUICK | {"x265-params": "log-level=none:lossless=1"},
    ),
    "vp9": (
        "libvpx-vp9",
        {"cpu-used": "5", "crf": "18", "b": "0"},
        {"cpu-used": "5", "lossless": "1"},
    ),
    "vp8": ("libvpx", {"cpu-used": "5", "qmax": "8", "b": "100M"}, {}),
}
_FINEST = {"qmin": "2", "qmax": "2"}  # for the older lossy codecs, such as MPEG-4 and Motion JPEG
_UNDONE = {6: 8, 8: 6}  # the orientations that are not their own inverse
log = logging.getLogger(__name__)


class _Encoding(NamedTuple):
    encoder: str
    options: dict[str, str]
    layout: str  # FFmpeg's pixel format


def rewrite(video: Video, path: Path, restored: Restored) -> Path:
    """Keep the container and codec if they can be written, or else take the nearest that can."""
    av = pyav()
    with opened(video.path) as source:
        first = next(decoded(source, quiet=True))
        encodings = list(_encodings(source.codec_context.codec, first, _is_lossless(video)))
        others = [stream for stream in source.container.streams if stream.index != source.index]
        for target in (path, path.with_suffix(".mkv")):
            if fitting := next((e for e in encodings if _fits(target, source, first, e)), None):
                break
        else:
            raise InputError(f"no codec here can write the frames of {video.path}")
        # A second picture, such as a cover, would still show what was removed.
        kept = [s for s in others if s.type != "video" and _fits(target, source, first, fitting, s)]
        if target != path:
            log.warning("Wrote %s: a %s file cannot hold these frames", target.name, path.suffix)
        for stream in (stream for stream in others if stream not in kept):
            log.warning(
                "%s lacks stream %d (%s) of the input", target.name, stream.index, stream.type
            )
        numbers = [stream.index for stream in kept]

    with opened(video.path) as source, target.open("wb") as file, av.open(file, "w") as output:
        writer = _Writer(output, source, first, fitting)
        copies = {n: _copy(output, source.container.streams[n]) for n in numbers}

        def copy(packet: Any) -> None:
            if packet.stream.index in copies and packet.size:
                packet.stream = copies[packet.stream.index]
                output.mux(packet)

        for index, frame in enumerate(decoded(source, quiet=True, others=copy)):
            stored = (upright(a, _UNDONE.get(o := video.orientation, o)) for a in restored(index))
            writer.add(frame, _patched(frame, *stored, layout=fitting.layout))
        writer.finish()
    return target


class _Writer:
    """A video stream with the tags, shape and timestamps of the `source`."""

    def __init__(self, output: Any, source: Any, first: Any, encoding: _Encoding) -> None:
        rate = source.guessed_rate or source.average_rate or 25
        self.output, self.source = output, source
        self.stream = stream = output.add_stream(encoding.encoder, rate, dict(encoding.options))
        codec = stream.codec_context
        codec.width, codec.height, codec.pix_fmt = first.width, first.height, encoding.layout
        codec.time_base = stream.time_base = source.time_base
        if _is_rgb(first.format) == _is_rgb(codec.format):
            codec.colorspace, codec.color_range = first.colorspace, first.color_range
        codec.color_primaries, codec.color_trc = first.color_primaries, first.color_trc
        if source.sample_aspect_ratio:
            codec.sample_aspect_ratio = source.sample_aspect_ratio
        if output.format.name == "avi":
            codec.max_b_frames = 0  # it has no timestamps to reorder frames by
        if encoding.encoder == "libx265" and output.format.name in ("mp4", "mov", "ipod"):
            codec.codec_tag = "hvc1"  # the only tag that Apple's players accept
        if (matrix := display_matrix(first)) is not None:
            stream.set_display_matrix(matrix.tolist())
        _copy_tags(source, stream)
        output.metadata.update(source.container.metadata)
        output.set_chapters(source.container.chapters())
        self._step = max(round(1 / (rate * source.time_base)), 1)
        self._last: int | None = None
        self._durations: dict[int, int] = {}

    def add(self, original: Any, frame: Any) -> None:
        """Encode `frame` at the time of the `original`."""
        stamp = original.pts
        if self._last is not None and (stamp is None or stamp <= self._last):
            stamp = self._last + (self._step if stamp is None else 1)
        self._last = frame.pts = stamp or 0
        self._durations[frame.pts] = original.duration or self._step
        frame.time_base, frame.pict_type = self.source.time_base, 0
        self._mux(self.stream.encode(frame))

    def finish(self) -> None:
        """Write the frames that the encoder still holds."""
        self._mux(self.stream.encode())

    def _mux(self, packets: list[Any]) -> None:
        for packet in packets:
            packet.duration = self._durations.pop(packet.pts, self._step)
            self.output.mux(packet)


def _copy(output: Any, stream: Any) -> Any:
    copy = output.add_stream_from_template(stream, opaque=True)
    _copy_tags(stream, copy)
    return copy


def _copy_tags(source: Any, stream: Any) -> None:
    stream.metadata.update(source.metadata)
    stream.disposition = source.disposition


def _fits(path: Path, source: Any, first: Any, encoding: _Encoding, *others: Any) -> bool:
    """Whether a file of this name can hold the frames so encoded, and the other streams."""
    av, trial = pyav(), BytesIO()
    trial.name = path.name  # which tells the container
    try:
        with av.open(trial, "w") as output:
            writer = _Writer(output, source, first, encoding)
            for stream in others:
                _copy(output, stream)
            output.start_encoding()
            if not others:
                writer.add(first, first.reformat(format=encoding.layout))
                writer.finish()
    except (av.FFmpegError, ValueError):
        return False
    return True


def _encodings(codec: Any, frame: Any, is_lossless: bool) -> Iterator[_Encoding]:
    """The input's own codec first. None has less depth, nor any loss where the input had none."""
    av = pyav()
    own, layout = codec.canonical_name, frame.format
    fallbacks = ("ffv1", "h264", "png") if is_lossless else ("h264", "vp9", "vp8", "ffv1")
    for name in dict.fromkeys([own, *fallbacks]):
        # AV1's encoder is slow and prints to the terminal; HEVC's crashes on tiny frames.
        if name == "av1" or (name == "hevc" and min(frame.width, frame.height) < 64):
            continue
        encoder, lossy, lossless = _ENCODERS.get(name, (name, _FINEST, {}))
        encoder = "libx264rgb" if name == "h264" and _is_rgb(layout) else encoder
        try:
            offered = av.Codec(encoder, "w").video_formats or [layout]
        except av.codec.codec.UnknownCodecError:
            continue
        fitting = [each for each in offered if _holds(each, layout)]
        fitting.sort(key=lambda each: (each.name != layout.name, each.bits_per_pixel))
        if fitting:
            yield _Encoding(encoder, lossless if is_lossless else lossy, fitting[0].name)


def _holds(layout: Any, source: Any) -> bool:
    """Whether a pixel format has the colour model, depth and colour resolution of the `source`."""
    if layout.has_palette or layout.name.startswith("nv"):
        return False
    (colours, bits), (source_colours, source_bits) = (
        (3 if _is_rgb(each) or len(each.components) > 2 else 1, each.components[0].bits)
        for each in (layout, source)
    )
    return (
        (_is_rgb(layout), colours) == (_is_rgb(source), source_colours)
        and (layout.is_planar or _is_rgb(layout) or colours == 1)
        and bits >= source_bits
        and layout.chroma_width(8) >= source.chroma_width(8)
        and layout.chroma_height(8) >= source.chroma_height(8)
    )


def _is_rgb(layout: Any) -> bool:
    return layout.is_rgb or layout.has_palette


def _is_lossless(video: Video) -> bool:
    """H.264 and VP9 are so if they quantise by 0, and x265 notes it among its settings."""
    with opened(video.path) as stream:
        codec = stream.codec_context
        if codec.codec.canonical_name == "hevc":
            start = bytes(next(stream.container.demux(stream)))
            return b" lossless " in (codec.extradata or b"") + start
        codec.options = {"export_side_data": "venc_params"}
        coding = next(decoded(stream, quiet=True)).side_data.get("VIDEO_ENC_PARAMS")
        can_be = codec.codec.canonical_name in ("h264", "vp9")
        return not codec.codec.lossy or (can_be and coding is not None and coding.qp == 0)


def _patched(frame: Any, pixels: Array, holes: Array, *, layout: str) -> Any:
    """The frame in `layout`, with the RGB or grey `pixels` in its holes.

    The other samples are copied, since the way through RGB would change them.
    """
    old = frame.reformat(format=layout)
    if not holes.any():
        return old
    grey, deep = pixels.shape[2] == 1, pixels.itemsize == 2
    given = ("gray16le" if deep else "gray") if grey else ("rgb48le" if deep else "rgb24")
    new = pyav().VideoFrame.from_ndarray(pixels[..., 0] if grey else pixels, given)
    new = new.reformat(
        format=layout, dst_colorspace=old.colorspace, dst_color_range=old.color_range
    )
    for tag in COLOUR_TAGS:
        setattr(new, tag, getattr(old, tag))
    if not (new.format.is_planar or len(new.format.components) == 1):
        return new
    new.make_writable()
    kind = np.uint8 if new.format.components[0].bits <= 8 else np.uint16
    for planes in zip(old.planes, new.planes, strict=True):
        before, after = (
            np.frombuffer(plane, kind).reshape(plane.height, -1)[:, : plane.width]
            for plane in planes
        )
        shares = cv2.resize(holes * np.uint8(255), before.shape[::-1], None, 0, 0, cv2.INTER_AREA)
        np.copyto(after, before, where=shares == 0)
    return new
