"""How a picture marks its own holes: read the marks, fill the holes, or mark new ones.

Holes are (h, w, 1), or (h, w, bands) where the bands differ.
"""

from dataclasses import replace
from functools import reduce
from typing import NamedTuple

import cv2
import numpy as np

from ssctv_cli.core.types import Array
from ssctv_cli.errors import InputError, listing
from ssctv_cli.files.images.picture import Picture, full_scale

NAN = np.float32("nan")  # which makes floats of integers, but no wider than needed
# Lossy coding keeps the middle of a blot within a few levels. Its edges ripple as far as a JPEG
# block reaches, and its colour, which is stored at half size, bleeds outwards.
_CLOSE, _RIPPLE = 8, 64  # levels
_RIPPLE_REACH, _BLEED = 8, 2  # pixels


def has_value(pixels: Array, value: tuple[float, ...]) -> Array:
    """Where (..., bands) `pixels` equal `value`: band by band, or (..., 1) if it is a colour.

    One number is a colour if there are three bands and a colour can have it: 0 is then black,
    and the zeros in pure red are no holes.
    """
    equal = _equal(pixels, value)
    is_shade = pixels.shape[-1] == 3 and (pixels.dtype.kind == "u" or 0 <= value[0] <= 255)
    if len(value) == 1 and not is_shade:
        return equal
    return reduce(np.logical_and, np.moveaxis(equal, -1, 0))[..., None]


def has_blurred_value(pixels: Array, value: tuple[float, ...]) -> Array:
    """The (h, w, 1) blots of one colour in a lossy 8-bit image, with their ripples and rims."""
    distance = np.abs(pixels - np.array(value, np.float32)).max(axis=2)

    def grown(mask: Array, reach: int) -> Array:
        return cv2.dilate(mask.astype(np.uint8), np.ones((2 * reach + 1,) * 2, np.uint8)) > 0

    solid = ~grown(distance > _CLOSE, 1)
    return grown(grown(solid, _RIPPLE_REACH) & (distance <= _RIPPLE), _BLEED)[..., None]


def with_alpha_settled(picture: Picture, is_alpha: bool | None, name: str) -> Picture:
    """GDAL declares the fourth of four 8-bit bands alpha, even if it is near infrared."""
    alpha = picture.alpha
    if alpha is None or is_alpha:
        return picture
    if is_alpha is False:
        pixels = np.dstack([picture.pixels, alpha.astype(picture.pixels.dtype)])
        return replace(picture, pixels=pixels, alpha=None)
    if "tiff" in picture.metadata and np.count_nonzero(alpha) > 2 * (alpha >= picture.white).sum():
        raise InputError(
            f"{name} declares an alpha band, but most of its values lie between clear and opaque; "
            "give --no-alpha if it is data, such as near infrared, or else --alpha"
        )
    return picture


def declared_holes(picture: Picture) -> Array:
    """What the file itself marks: its no-data, and whatever is not fully opaque."""
    holes = no_data_holes(picture)
    return holes if picture.alpha is None else holes | ~(picture.alpha >= picture.white)[..., None]


def no_data_holes(picture: Picture) -> Array:
    """What is NaN, has the no-data value, or is hidden by a TIFF's mask."""
    pixels = picture.pixels
    holes = np.isnan(pixels) if pixels.dtype.kind == "f" else np.zeros((*pixels.shape[:2], 1), bool)
    if picture.hidden is not None:
        holes = holes | picture.hidden
    return holes if picture.no_data is None else holes | _equal(pixels, (picture.no_data,))


class ClassBand(NamedTuple):
    """The band that --clear names. It is no data, and comes back as it was."""

    at: int
    values: Array  # (h, w)


def without_class_band(picture: Picture, layer: str, name: str) -> tuple[Picture, ClassBand]:
    """`layer` is a band's name, or its number from 1."""
    count, hidden = picture.pixels.shape[2], picture.hidden
    names = picture.band_names or [str(band + 1) for band in range(count)]
    at = next((at for at in range(count) if names[at].lower() == layer.lower()), None)
    at = int(layer) - 1 if at is None and layer.isdecimal() else at
    if at is None or not 0 <= at < count or count == 1:
        raise InputError(f"--clear needs a band {layer} beside others; {name} has {listing(names)}")
    if hidden is not None and hidden.shape[2] > 1:
        hidden = np.delete(hidden, at, axis=2)
    pixels, names = np.delete(picture.pixels, at, axis=2), names[:at] + names[at + 1 :]
    rest = replace(picture, pixels=pixels, hidden=hidden, band_names=names)
    return rest, ClassBand(at, picture.pixels[..., at].copy())


def filled(picture: Picture, holes: Array, values: Array) -> Picture:
    """The picture with `values` in its holes, as near as its type allows, and no transparency."""
    pixels, kind = picture.pixels.copy(), picture.pixels.dtype
    where = np.flatnonzero(holes)
    width = pixels.shape[2] // holes.shape[2]  # the values of one hole: a pixel's, or one
    values = np.broadcast_to(values, pixels.shape).reshape(-1, width)[where]
    if np.isnan(values).any():  # what could not be filled stays as it is
        values = np.where(np.isnan(values), pixels.reshape(-1, width)[where], values)
    if kind.kind in "iu":
        least, most = np.iinfo(kind).min, np.iinfo(kind).max
        most = min(most, int(picture.white)) if kind.kind == "u" else most
        values = (values if values.dtype == kind else np.rint(values)).clip(least, most)
        if (gap := picture.no_data) is not None and least <= gap <= most:  # would read as a hole
            values = np.where(values == gap, int(gap + 1 if gap < most else gap - 1), values)
    pixels.reshape(-1, width)[where] = values
    return replace(picture, pixels=pixels, alpha=None, hidden=None)


def cut_out(picture: Picture, holes: Array) -> Picture:
    """The picture with its no-data value in the holes, or else with them transparent or NaN."""
    pixels = picture.pixels
    with np.errstate(all="ignore"):
        gap = np.array(picture.no_data or 0).astype(pixels.dtype)
    if picture.no_data is not None and _equal(gap[None], (picture.no_data,)).all():
        return replace(picture, pixels=np.where(holes, gap, pixels), alpha=None)
    if pixels.dtype.kind != "u":
        return replace(picture, pixels=np.where(holes, NAN, pixels), alpha=None)
    seen = ~holes.max(axis=2)
    alpha = seen * pixels.dtype.type(full_scale(pixels))
    return replace(picture, pixels=pixels * seen[..., None], alpha=alpha)


def _equal(pixels: Array, value: tuple[float, ...]) -> Array:
    with np.errstate(over="ignore"):
        return pixels == np.array(value, pixels.dtype if pixels.dtype.kind == "f" else float)
