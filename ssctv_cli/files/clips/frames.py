"""Any frame of a video by its number, without storing them all."""

from bisect import bisect_right
from collections.abc import Iterator
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np

from ssctv_cli.errors import InputError
from ssctv_cli.files.clips.rewriting import Restored, rewrite
from ssctv_cli.files.images import png
from ssctv_cli.files.images.picture import Picture, upright, with_alpha_last
from ssctv_cli.files.video import check_length, decoded, open_video, opened, pyav

_CACHE_BYTES, _LEAST_CACHED = 2**26, 4  # of the latest frames, since threads ask out of order
_WORTH_A_SEEK = 16  # frames that it must save
_HDR, _WIDE_GAMUT = (16, 18), (9, 11, 12)  # H.273's codes for transfer curves and for primaries
# By (colour, alpha), FFmpeg's pixel formats of 8 and 16 bits.
_LAYOUTS = {
    (False, False): ("gray", "gray16le"),
    (True, False): ("rgb24", "rgb48le"),
    (True, True): ("rgba", "rgba64le"),
}


class VideoFrames:
    """Making one decodes the file once, which alone tells how many frames it has."""

    def __init__(self, path: Path) -> None:
        self.video = video = open_video(path)
        self.size, self.suffix = (video.height, video.width), path.suffix.lower()
        check_length(path, video.stated_frames)
        stamps, starts, self._keys = [], [], [0]
        for index, (frame, start, _) in enumerate(video.timed_frames()):
            if index == 0:
                self._describe(frame)
            elif frame.key_frame:
                self._keys.append(index)
            stamps.append(frame.pts)
            starts.append(start)
        self.times = np.array(starts)
        # Timestamps that repeat or fall back cannot be sought by.
        is_ordered = None not in stamps and (np.diff(stamps) > 0).all()
        self._stamps, self._keys = stamps, self._keys if is_ordered else [0]
        self._lock, self._next, self._frames = Lock(), len(stamps), iter(list[Any]())
        self._scaler = pyav().video.reformatter.VideoReformatter()
        cached = max(_CACHE_BYTES // (3 * video.height * video.width), _LEAST_CACHED)
        self._recent: dict[int, Any] = {}
        self._cached = min(cached, 4 * _WORTH_A_SEEK)

    def picture(self, index: int) -> Picture:
        """An upright frame at its own depth, from any thread. Reading in order is quickest."""
        with self._lock:
            stored = self.size[::-1] if self.video.orientation > 4 else self.size
            frame = self._scaler.reformat(
                self._frame(index), *stored[::-1], self._layout, threads=1
            )
        pixels = upright(frame.to_ndarray(), self.video.orientation)
        if self._is_grey and pixels.ndim == 3:
            pixels = pixels[..., 2:]
        return with_alpha_last(pixels, is_lossy=self.video.is_lossy, metadata=self._metadata)

    def rewrite(self, path: Path, restored: Restored) -> Path:
        """Write the video again. `restored(i)` gives a frame's pixels and (h, w) holes."""
        return rewrite(self.video, path, restored)

    def _describe(self, frame: Any) -> None:
        parts = frame.format.components
        has_alpha = frame.format.has_palette or any(part.is_alpha for part in parts)
        self._is_grey = len(parts) < 3 and not frame.format.has_palette
        self._layout = _LAYOUTS[has_alpha or not self._is_grey, has_alpha][parts[0].bits > 8]
        self.kind = f"{'grey' if self._is_grey else 'colour'}, {parts[0].bits} bits"
        self._metadata: dict[str, Any] = {}
        if frame.color_trc in _HDR or frame.color_primaries in _WIDE_GAMUT:
            tags = bytes([frame.color_primaries, frame.color_trc, 0, 1])  # RGB, of full range
            self._metadata = {"png": [png.chunk(b"cICP", tags)]}
            self.kind += ", HDR" if frame.color_trc in _HDR else ""

    def _frame(self, index: int) -> Any:
        if index in self._recent:
            return self._recent[index]
        key = self._keys[bisect_right(self._keys, index) - 1]
        if index < self._next or key > self._next + _WORTH_A_SEEK:
            self._frames, self._next = self._from_key(key), key
        while self._next <= index:
            if (frame := next(self._frames, None)) is None:
                raise InputError(f"{self.video.path} changed while it was being read")
            self._recent[self._next], self._next = frame, self._next + 1
            if len(self._recent) > self._cached:
                del self._recent[next(iter(self._recent))]
        return self._recent[index]

    def _from_key(self, key: int) -> Iterator[Any]:
        """The frames from this key frame on.

        Some containers seek only roughly. Then the key frame before is tried, and last the start.
        """
        place = self._keys.index(key)
        for start in dict.fromkeys([key, self._keys[max(place - 1, 0)], 0]):
            with opened(self.video.path) as stream:
                if start:
                    try:
                        stream.container.seek(self._stamps[start], stream=stream)
                    except pyav().FFmpegError:
                        continue
                frames = decoded(stream, quiet=True)
                for frame in frames:
                    if not key or frame.pts == self._stamps[key]:
                        yield frame
                        yield from frames
                        return
                    if frame.pts is None or frame.pts > self._stamps[key]:
                        break
