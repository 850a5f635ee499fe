"""Which pixels of a mask are holes, however it was painted and saved."""

from dataclasses import dataclass
from functools import cached_property, reduce
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from ssctv_cli.core.types import Array
from ssctv_cli.files.images.picture import Picture
from ssctv_cli.inputs.pages import Page

_NEAR_BLACK = 1 / 8  # of a mask's brightest value; a background up to this counts as zero
_MID_TONES = 0.4, 0.6  # of its brightest value: soft edges cross them, and ripples do not
_RIPPLE = 1 / 4  # the least peak, over the lightest dark tone; less takes in resized masks


def marked(values: Array, marks: str | None, levels: tuple[float, float] | None = None) -> Array:
    """The holes of a mask. A partly hidden pixel is missing, whichever way the mask is meant.

    `levels` are the darkest and brightest value that such masks have, by default its own.
    """
    values = _unsigned(values)
    dark, bright = levels or _levels(values)
    if marks == "observed":
        return ~(values >= (bright or 1))
    return ~(values <= (dark if dark <= _NEAR_BLACK * bright else 0))


class _Style(NamedTuple):
    """How a set of masks was made."""

    levels: tuple[float, float]
    has_transparency: bool
    is_white_on_black: bool


@dataclass(frozen=True)
class MaskPictures:
    """Masks in image files. Where one alone is ambiguous, it is read like the others."""

    pages: list[Page]
    marks: str | None

    def values(self, picture: Picture) -> Array:
        """One mask's (h, w) values."""
        if self.marks != "observed" and _is_erased(picture) and self._style.is_white_on_black:
            return _paint(picture) * (picture.alpha != 0)  # corrected with an eraser
        return _brightness(picture)

    def holes(self, picture: Picture) -> Array:
        """One mask's (h, w) holes."""
        values = self.values(picture)
        dark, bright = _levels(values)
        if self.marks == "observed" and not _has_transparency(picture):
            is_two_tone = dark < bright and ((values == dark) | (values == bright)).all()
            if not is_two_tone and self._style.has_transparency:
                return np.zeros(values.shape, bool)  # holes are erased, and here nothing is
        levels = self._style.levels if dark == bright != 0 else (dark, bright)
        return marked(values, self.marks, levels)

    @cached_property
    def _style(self) -> _Style:
        pictures = (page.read() for page in self.pages)
        traits = [
            (*_levels(_brightness(p)), _has_transparency(p), _is_white_on_black(p))
            for p in pictures
        ]
        darks, brights, transparent, white_on_black = zip(*traits, strict=True)
        return _Style((min(darks), max(brights)), any(transparent), any(white_on_black))


def _brightness(picture: Picture) -> Array:
    """A mask's (h, w) values. It may be painted in any colour, even on a transparent layer."""
    if picture.alpha is not None and _has_transparency(picture):
        return picture.alpha
    values = _paint(picture)
    dark, bright = _levels(values)
    if dark < bright and (picture.is_lossy or _has_ripples(values, bright)):
        return (values > (dark + bright) / 2) * np.uint8(255)
    return values


def _has_ripples(values: Array, bright: float) -> bool:
    """Whether two tones were once saved lossily.

    White has then sagged, black has peaks of its own, and nothing lies between them. A soft edge
    instead climbs towards its hole, well above any such peak.
    """
    if values.dtype != np.uint8:
        return False
    used = np.flatnonzero(Image.fromarray(values).histogram())
    darks, brights = used[used < _MID_TONES[0] * bright], used[used > _MID_TONES[1] * bright]
    if len(darks) + len(brights) < len(used) or len(darks) < 3 or brights[0] == 255:
        return False
    peaks = values[cv2.dilate(values, np.ones((3, 3), np.uint8)) == values]
    return bool(((peaks > darks[-1] * _RIPPLE) & (peaks <= darks[-1])).any())


def _has_transparency(picture: Picture) -> bool:
    return picture.alpha is not None and bool(picture.alpha.min() < picture.white)


def _is_erased(picture: Picture) -> bool:
    """Whether it is opaque but for a lesser part."""
    return picture.alpha is not None and 0 < (picture.alpha < picture.white).mean() < 0.5


def _is_white_on_black(picture: Picture) -> bool:
    """Whether it shows only black and, in a lesser part, white."""
    shown = _paint(picture) if picture.alpha is None else _paint(picture)[picture.alpha > 0]
    whites = np.count_nonzero(shown == picture.white)
    return bool(0 < whites == np.count_nonzero(shown) < shown.size / 2)


def _paint(picture: Picture) -> Array:
    return reduce(np.maximum, np.moveaxis(_unsigned(picture.pixels), 2, 0))


def _unsigned(values: Array) -> Array:
    return values if values.dtype.kind in "bu" else np.abs(values, dtype=float)


def _levels(values: Array) -> tuple[float, float]:
    return float(np.fmin.reduce(values, None)), float(np.fmax.reduce(values, None))
