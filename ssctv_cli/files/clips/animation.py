"""Animated GIF, PNG and WebP files, through Pillow."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from ssctv_cli.core.types import Array
from ssctv_cli.errors import InputError
from ssctv_cli.files.clips import ANIMATION_FORMATS
from ssctv_cli.files.images.picture import Picture, with_alpha_last

MAX_PIXELS = 500_000_000  # of all frames together; each takes 8 bytes
_PALETTE = 256
_USUAL_DURATION = 100  # milliseconds, as browsers show a frame that states none


def is_animation(path: Path) -> bool:
    """Whether the file is a GIF, PNG or WebP with several frames."""
    if path.suffix.lower() not in ANIMATION_FORMATS or not path.is_file():
        return False
    try:
        with Image.open(path, formats=list(ANIMATION_FORMATS.values())) as image:
            return getattr(image, "is_animated", False)
    except (OSError, Image.DecompressionBombError):  # the reader of images says what is wrong
        return False


class Animation:
    """Frames as they are shown, each drawn over those before it. They are held in memory."""

    def __init__(self, path: Path) -> None:
        self.suffix = path.suffix.lower()
        self._frames: list[Array] = []
        self._durations: list[float] = []
        try:
            with Image.open(path) as image:
                self.size, self.kind = (image.height, image.width), f"an animated {image.format}"
                self._kept = {k: image.info[k] for k in ("loop", "icc_profile") if k in image.info}
                self._read(image)
        except (OSError, EOFError, SyntaxError, ValueError, IndexError) as error:
            raise InputError(f"cannot read {path}: {error}") from error
        self.times = np.cumsum([0, *(d or _USUAL_DURATION for d in self._durations[:-1])]) / 1000

    def picture(self, index: int) -> Picture:
        """A frame with its transparency."""
        return with_alpha_last(self._frames[index])

    def rewrite(self, path: Path, restored: Callable[[int], tuple[Array, Array]]) -> Path:
        """Write it again without loss. `restored(i)` gives a frame's pixels and (h, w) holes."""
        form = ANIMATION_FORMATS[path.suffix.lower()]

        def frame(index: int) -> Image.Image:
            pixels, holes = restored(index)
            return _paletted(pixels, holes) if form == "GIF" else Image.fromarray(pixels)

        first, *rest = map(frame, range(len(self.times)))
        options: dict[str, Any] = {"loop": 1} if form != "GIF" else {}  # a GIF plays once unasked
        options |= self._kept | {"duration": self._durations, "lossless": True}
        first.save(path, form, save_all=True, append_images=rest, **options)
        return path

    def _read(self, image: Any) -> None:
        if image.n_frames * image.height * image.width > MAX_PIXELS:
            raise ValueError(f"its frames have over {MAX_PIXELS:,} pixels; save it as a video")
        # An animated PNG may begin with a poster that is not played.
        for number in range(image.info.get("default_image", 0), image.n_frames):
            image.seek(number)
            self._frames.append(np.asarray(image.convert("RGBA")))
            self._durations.append(image.info.get("duration", 0))


def _paletted(rgb: Array, holes: Array) -> Image.Image:
    """The frame in 256 colours. If the seen pixels have no more, they keep theirs."""
    from scipy.spatial import KDTree

    counted = Image.fromarray(rgb[~holes][None]).getcolors(_PALETTE) if not holes.all() else []
    if counted is None:
        return Image.fromarray(rgb).quantize(_PALETTE)
    palette = np.array([colour for _, colour in counted], np.uint8).reshape(-1, 3)
    if holes.any() and (spare := _PALETTE - len(palette)):
        fills = Image.fromarray(rgb[holes][None]).quantize(spare).getpalette() or []
        palette = np.r_[palette, np.array(fills, np.uint8).reshape(-1, 3)[:spare]]
    image = Image.fromarray(KDTree(palette).query(rgb)[1].astype(np.uint8))
    image.putpalette(palette.tobytes())
    return image
