"""JPEG, WebP, GIF, BMP and PBM, through Pillow."""

import struct
import zlib
from io import BytesIO

import numpy as np
from PIL import Image

from ssctv_cli.files.images import png
from ssctv_cli.files.images.picture import (
    MAX_PIXELS,
    Picture,
    check_extent,
    upright,
    with_alpha_last,
)

_FORMATS = ("JPEG", "BMP", "PPM", "GIF", "WEBP")
_INCHES_A_METRE = 1 / 0.0254
Image.MAX_IMAGE_PIXELS = MAX_PIXELS


def decode(raw: bytes) -> Picture:
    """Grey or RGB. The metadata is put in PNG's form, since that is how these files come back."""
    image = Image.open(BytesIO(raw), formats=_FORMATS)
    check_extent(image.height, image.width)
    is_jpeg = image.format in ("JPEG", "MPO")  # the further frames of an MPO are previews
    if not is_jpeg and getattr(image, "is_animated", False):
        raise ValueError("it is an animation; save its frames as files, or as a video")
    mode = ("L" if image.mode in ("1", "L", "LA") else "RGB") + "A" * image.has_transparency_data
    pixels = np.asarray(image if image.mode in (mode, "F") else image.convert(mode))
    orientation, chunks = 1, _png_chunks(image)
    if "exif" in image.info:
        orientation, exif = png.upright_exif(image.info["exif"])
        chunks.append(exif)
    return with_alpha_last(
        upright(pixels, orientation),
        is_lossy=is_jpeg or (image.format == "WEBP" and b"VP8L" not in raw),
        metadata={"png": chunks},
    )


def encode_bmp(picture: Picture) -> bytes:
    """An 8-bit grey or RGB bitmap."""
    pixels, file = picture.pixels, BytesIO()
    Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels).save(file, "BMP")
    return file.getvalue()


def _png_chunks(image: Image.Image) -> list[bytes]:
    """Its colour profile and resolution."""
    chunks = []
    if (profile := image.info.get("icc_profile")) and image.mode != "CMYK":
        chunks.append(png.chunk(b"iCCP", b"ICC profile\0\0" + zlib.compress(profile)))
    if dpi := image.info.get("dpi"):
        across, down = (round(float(dots) * _INCHES_A_METRE) % 2**31 for dots in dpi)
        chunks.append(png.chunk(b"pHYs", struct.pack(">IIB", across, down, 1)))
    return chunks
