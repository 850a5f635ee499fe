"""PNG of any depth and layout. Pillow would cut 16-bit colour to 8 bits, so libpng decodes it."""

import logging
import re
import struct
import zlib
from collections.abc import Iterator

import imagecodecs
import numpy as np
from PIL import ExifTags, Image

from ssctv_cli.files.images.picture import (
    Picture,
    check_extent,
    upright,
    with_alpha_last,
)

SIGNATURE = b"\x89PNG\r\n\x1a\n"
_HEADER_END = 33
_PIXEL_CHUNKS = {b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"IEND"}
_KEPT_CHUNKS = {b"iCCP", b"sRGB", b"gAMA", b"cHRM", b"cICP", b"pHYs", b"tEXt", b"zTXt", b"iTXt"}
# Text with copies of the camera's metadata, and so of its thumbnail and orientation.
_OUTDATED_TEXT = re.compile(rb"XML:com\.adobe\.xmp|Raw profile type|exif[:\0]|tiff:", re.IGNORECASE)
# Several times as fast as zlib's default, and on photos hardly larger.
_FAST = {"strategy": imagecodecs.PNG.STRATEGY.RLE, "filter": imagecodecs.PNG.FILTER.UP}
log = logging.getLogger(__name__)


def decode(raw: bytes) -> Picture:
    """Palettes become RGB, depths below 8 become 8, and any transparency becomes alpha."""
    width, height = struct.unpack_from(">II", raw, 16)
    check_extent(height, width)
    essential, kept, orientation = [SIGNATURE], [], 1
    for kind, whole in _chunks(raw):
        if kind in _PIXEL_CHUNKS:
            essential.append(whole)
        elif kind in _KEPT_CHUNKS and not _OUTDATED_TEXT.match(whole, 8):
            kept.append(whole)
        elif kind == b"eXIf":
            orientation, exif = upright_exif(whole[8:-4])
            kept.append(exif)
        elif kind == b"acTL" and int.from_bytes(whole[8:12]) > 1:
            raise ValueError("it is an animation; save its frames as files, or as a video")
    pixels = imagecodecs.png_decode(b"".join(essential))
    return with_alpha_last(upright(pixels, orientation), metadata={"png": kept})


def encode(picture: Picture) -> bytes:
    """The picture with its colour profile, resolution, EXIF and text."""
    pixels = picture.pixels if picture.alpha is None else np.dstack([picture.pixels, picture.alpha])
    pixels = pixels.ravel().reshape(pixels.shape)  # the encoder minds the strides even of 1 band
    room = 2 * (pixels.nbytes + len(pixels)) + 1024  # the encoder's own guess forgets a byte a row
    raw = memoryview(imagecodecs.png_encode(pixels, level=1, out=room, **_FAST))
    return b"".join([raw[:_HEADER_END], *picture.metadata.get("png", ()), raw[_HEADER_END:]])


def chunk(kind: bytes, data: bytes) -> bytes:
    """A whole chunk: length, kind, data and checksum."""
    return len(data).to_bytes(4) + kind + data + zlib.crc32(kind + data).to_bytes(4)


def upright_exif(block: bytes) -> tuple[int, bytes]:
    """The orientation in an EXIF block, and the rest of the block as a chunk.

    Pillow does not write the thumbnail. The maker's note goes too, since it may hold a preview.
    """
    exif, orientation = Image.Exif(), 1
    try:
        exif.load(block)
        orientation = exif.pop(ExifTags.Base.Orientation, 1)
        exif.pop(ExifTags.Base.XMLPacket, None)
        if ExifTags.IFD.Exif in exif:
            exif.get_ifd(ExifTags.IFD.Exif).pop(ExifTags.IFD.MakerNote, None)
        return orientation, chunk(b"eXIf", exif.tobytes().removeprefix(b"Exif\0\0"))
    except (SyntaxError, ValueError, TypeError, LookupError, OSError, struct.error) as error:
        log.warning("A damaged EXIF block is not kept: %s", error)
        return orientation, b""


def _chunks(raw: bytes) -> Iterator[tuple[bytes, bytes]]:
    """Each chunk's kind, and the whole chunk."""
    start, kind = len(SIGNATURE), b""
    while kind != b"IEND":
        kind, end = raw[start + 4 : start + 8], start + 12 + int.from_bytes(raw[start : start + 4])
        if end > len(raw):
            raise ValueError("the file is truncated")
        yield kind, raw[start:end]
        start = end
