"""One image file, in and out, at its own depth."""

import struct
import warnings
from dataclasses import dataclass
from io import BytesIO
from itertools import chain, count
from pathlib import Path, PurePosixPath

import numpy as np
import tifffile
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from ssctv_cli.core.types import Array
from ssctv_cli.errors import InputError
from ssctv_cli.files.archives import DAMAGED_ARCHIVE
from ssctv_cli.files.images.listing import Entry

MAX_PIXELS = 120_000_000
_LOSSLESS = {".png", ".tif", ".tiff", ".bmp", ".pgm", ".ppm", ".pnm"}
_ORIENTATION = int(ExifTags.Base.Orientation)
_FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "PPM", "GIF", "WEBP")
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)  # MAX_PIXELS rules


@dataclass(frozen=True)
class Picture:
    pixels: Array  # (h, w, 1 or 3), upright
    alpha: Array | None
    profile: bytes | None  # of its colours

    @property
    def white(self) -> float:
        return float(np.iinfo(self.pixels.dtype).max) if self.pixels.dtype.kind == "u" else 1.0

    @property
    def holes(self) -> Array:
        """Whatever is not fully opaque, or is NaN."""
        if self.alpha is not None:
            return self.alpha < self.white
        if self.pixels.dtype.kind == "f":
            return np.isnan(self.pixels).max(axis=2)
        return np.zeros(self.pixels.shape[:2], bool)


def read_picture(entry: Entry) -> Picture:
    try:
        return _decode(entry.read())
    except UnidentifiedImageError as error:
        raise InputError(f"{entry.name} is not an image, or is damaged") from error
    except (
        *DAMAGED_ARCHIVE,
        OSError,
        ValueError,
        SyntaxError,
        IndexError,
        struct.error,
        RuntimeError,
        Image.DecompressionBombError,
    ) as error:
        raise InputError(f"cannot read {entry.name}: {error}") from error


def _decode(raw: bytes) -> Picture:
    deep = _deep_tiff(raw) if raw[:2] in (b"II", b"MM") else None
    pixels, profile = _by_pillow(raw) if deep is None else (deep, None)
    pixels = pixels.reshape(*pixels.shape[:2], -1)
    if pixels.shape[2] > 4:
        raise ValueError(f"it has {pixels.shape[2]} channels")
    if pixels.shape[2] in (2, 4):
        return Picture(pixels[..., :-1], pixels[..., -1], profile)
    return Picture(pixels, None, profile)


def _check_extent(pixels: int, pages: int) -> None:
    if pixels > MAX_PIXELS:
        raise ValueError(f"over {MAX_PIXELS:,} pixels: a decompression bomb?")
    if pages > 1:
        raise ValueError("it holds several images; save each as its own file")


def _by_pillow(raw: bytes) -> tuple[Array, bytes | None]:
    image = Image.open(BytesIO(raw), formats=_FORMATS)
    _check_extent(
        image.width * image.height, 1 if image.format == "MPO" else getattr(image, "n_frames", 1)
    )
    # Of several 16-bit channels, Pillow keeps only 8 bits.
    layout = image.tile[0][3] if image.tile and len(image.getbands()) > 1 else None
    if image.format == "PPM" and isinstance(layout, tuple) and layout[1] > 255:
        raise ValueError("16-bit PPM is not supported; save it as PNG or TIFF")
    if image.format == "PNG" and ";16" in str(layout):
        import imagecodecs

        return _upright(imagecodecs.png_decode(raw), image.getexif().get(_ORIENTATION, 1)), None
    profile = image.info.get("icc_profile") if image.mode != "CMYK" else None
    ImageOps.exif_transpose(image, in_place=True)
    return _plain(image), profile


def _deep_tiff(raw: bytes) -> Array | None:
    """The pixels of a TIFF that is not plain 8-bit. Pillow would convert or refuse them."""
    with tifffile.TiffFile(BytesIO(raw)) as file:
        page = file.pages.first
        if page.dtype in (np.uint8, bool):
            return None
        _check_extent(page.size // page.samplesperpixel, len(file.pages) * page.imagedepth)
        if page.photometric > tifffile.PHOTOMETRIC.RGB or not page.dtype or page.dtype.kind == "c":
            raise ValueError("deep TIFF must be grey or RGB")
        pixels = np.moveaxis(page.asarray(), 0, 2) if page.axes == "SYX" else page.asarray()
        if page.photometric == tifffile.PHOTOMETRIC.MINISWHITE:
            pixels = 1 - pixels if pixels.dtype.kind == "f" else ~pixels
        return _upright(pixels, page.tags.valueof(_ORIENTATION, 1))


def _plain(image: Image.Image) -> Array:
    if image.mode == "F":
        return np.asarray(image)
    if image.mode.startswith("I"):  # converting would clip to 8 bits
        grey = np.asarray(image).astype(np.uint16)
        if "transparency" not in image.info:
            return grey
        return np.dstack([grey, (grey != image.info["transparency"]) * np.uint16(65535)])
    mode = ("L" if image.mode in ("1", "L", "LA") else "RGB") + "A" * image.has_transparency_data
    return np.asarray(image if image.mode == mode else image.convert(mode))


def _upright(pixels: Array, orientation: int) -> Array:
    pixels = pixels.swapaxes(0, 1) if orientation > 4 else pixels
    return pixels[
        :: -1 if orientation in (3, 4, 7, 8) else 1, :: -1 if orientation in (2, 3, 6, 7) else 1
    ]


def output_names(names: list[str], kept: set[str] = _LOSSLESS) -> list[str]:
    """Files keep their names if their format is `kept`; the others become PNG, with no clash."""
    taken = {name.lower() for name in names if PurePosixPath(name).suffix.lower() in kept}
    outputs = []
    for name in names:
        path, output = PurePosixPath(name), name
        if path.suffix.lower() not in kept:
            choices = chain([str(path.with_suffix(".png"))], (name + ".png" * n for n in count(1)))
            output = next(choice for choice in choices if choice.lower() not in taken)
            taken.add(output.lower())
        outputs.append(output)
    return outputs


def write_picture(path: Path, pixels: Array, profile: bytes | None = None) -> None:
    """Save (h, w, channels) losslessly, in the format of the path's suffix."""
    path.parent.mkdir(parents=True, exist_ok=True)
    channels, flat = pixels.shape[2], pixels[..., 0] if pixels.shape[2] == 1 else pixels
    if pixels.dtype != np.uint8 and path.suffix.lower() in (".tif", ".tiff"):
        alpha = ["unassalpha"] if channels in (2, 4) else None
        tifffile.imwrite(
            path, flat, photometric="rgb" if channels > 2 else "minisblack", extrasamples=alpha
        )
    elif pixels.dtype != np.uint8 and channels > 1:
        import imagecodecs

        path.write_bytes(imagecodecs.png_encode(np.ascontiguousarray(pixels)))
    else:  # the fastest compression, since writing is most of the time that a photo takes
        Image.fromarray(flat).save(path, compress_level=1, icc_profile=profile)
