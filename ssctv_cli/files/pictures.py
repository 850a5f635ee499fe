"""One image file, in and out, at its own depth."""

import warnings
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path, PurePosixPath

import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from ssctv_cli.core.types import Array
from ssctv_cli.errors import InputError
from ssctv_cli.files.archives import DAMAGED_ARCHIVE
from ssctv_cli.files.listing import Entry

MAX_PIXELS = 120_000_000
_LOSSLESS = {".png", ".tif", ".tiff", ".bmp", ".pgm", ".ppm", ".pnm"}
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
        RuntimeError,
        Image.DecompressionBombError,
    ) as error:
        raise InputError(f"cannot read {entry.name}: {error}") from error


def _decode(raw: bytes) -> Picture:
    image: Image.Image
    image = file = Image.open(BytesIO(raw), formats=_FORMATS)
    if image.width * image.height > MAX_PIXELS:
        raise ValueError(f"over {MAX_PIXELS:,} pixels: a decompression bomb?")
    if getattr(image, "n_frames", 1) > 1 and image.format != "MPO":
        raise ValueError("it holds several images; save each as its own file")
    profile = image.info.get("icc_profile") if image.mode != "CMYK" else None
    layout = file.tile[0][3] if file.tile else ""
    if len(image.getbands()) > 1 and (
        ";16B" in str(layout) or ";16L" in str(layout) or ";16N" in str(layout)
    ):
        pixels = _deep_colour(raw, image)
    elif (
        image.format == "PPM"
        and image.mode == "RGB"
        and isinstance(layout, tuple)
        and layout[-1] > 255
    ):
        raise ValueError("16-bit PPM is not supported; save it as PNG or TIFF")
    else:
        ImageOps.exif_transpose(image, in_place=True)
        pixels = _plain(image)
    pixels = pixels.reshape(*pixels.shape[:2], -1)
    if pixels.shape[2] in (2, 4):
        return Picture(pixels[..., :-1], pixels[..., -1], profile)
    return Picture(pixels, None, profile)


def _plain(image: Image.Image) -> Array:
    if image.mode == "F" or (image.mode == "I" and image.format == "TIFF"):
        return np.asarray(image)
    if image.mode.startswith("I"):  # converting would clip to 8 bits
        grey = np.asarray(image).astype(np.uint16)
        if "transparency" not in image.info:
            return grey
        return np.dstack([grey, (grey != image.info["transparency"]) * np.uint16(65535)])
    mode = ("L" if image.mode in ("1", "L", "LA") else "RGB") + "A" * image.has_transparency_data
    return np.asarray(image if image.mode == mode else image.convert(mode))


def _deep_colour(raw: bytes, image: Image.Image) -> Array:
    """Pillow keeps only 8 bits of a 16-bit image with several channels."""
    import imagecodecs

    pixels = (imagecodecs.png_decode if image.format == "PNG" else imagecodecs.tiff_decode)(raw)
    if pixels.shape[2] > 4:  # stored plane by plane
        pixels = np.moveaxis(pixels, 0, 2)
    orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
    pixels = pixels.swapaxes(0, 1) if orientation > 4 else pixels
    return pixels[
        :: -1 if orientation in (3, 4, 7, 8) else 1, :: -1 if orientation in (2, 3, 6, 7) else 1
    ]


def output_names(names: list[str], kept: set[str] = _LOSSLESS) -> list[str]:
    """Files keep their names if their format is `kept`; the others become PNG, with no clash."""
    taken = {name.lower() for name in names if PurePosixPath(name).suffix.lower() in kept}
    outputs = []
    for path in map(PurePosixPath, names):
        output = str(path)
        if path.suffix.lower() not in kept:
            output = str(path.with_suffix(".png"))
            while output.lower() in taken:
                output = (
                    f"{path}.png" if output == str(path.with_suffix(".png")) else f"{output}.png"
                )
            taken.add(output.lower())
        outputs.append(output)
    return outputs


def write_picture(path: Path, pixels: Array, profile: bytes | None = None) -> None:
    """Save (h, w, channels) losslessly, in the format of the path's suffix."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if pixels.shape[2] > 1 and pixels.dtype != np.uint8:
        import imagecodecs

        is_png = path.suffix.lower() == ".png"
        encode = imagecodecs.png_encode if is_png else imagecodecs.tiff_encode
        path.write_bytes(encode(np.ascontiguousarray(pixels)))
    else:
        image = Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels)
        # The fastest level: on photos it takes a third of the time, for a tenth more bytes.
        image.save(path, compress_level=1, icc_profile=profile)
