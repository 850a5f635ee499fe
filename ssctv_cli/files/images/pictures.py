"""Read and write an image file, whatever its format. A new format is a module and a line here."""

import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import chain, count
from os.path import splitext
from pathlib import Path

from PIL import Image, UnidentifiedImageError

from ssctv_cli.errors import InputError
from ssctv_cli.files.archives import DAMAGED_ARCHIVE
from ssctv_cli.files.images import common, netpbm, png, tiff
from ssctv_cli.files.images.listing import (
    NETPBM_SUFFIXES,
    NOT_SUPPORTED,
    TIFF_SUFFIXES,
    Entry,
    suffix,
)
from ssctv_cli.files.images.picture import Picture

_ENCODERS: dict[str, Callable[[Picture], bytes]] = {".png": png.encode, ".bmp": common.encode_bmp}
_ENCODERS |= dict.fromkeys(NETPBM_SUFFIXES, netpbm.encode)
LOSSLESS = {*_ENCODERS, *TIFF_SUFFIXES}
TRANSPARENT = {".png", *TIFF_SUFFIXES}
_DECODER_ERRORS = (
    *DAMAGED_ARCHIVE,
    *(OSError, ValueError, TypeError, SyntaxError, LookupError, ArithmeticError, RuntimeError),
    struct.error,
    Image.DecompressionBombError,
)


def page_places(entry: Entry) -> list[tiff.Place] | list[None]:
    """What `read_picture` needs to find each image of the file. Only a TIFF may hold several."""
    if suffix(entry.name) not in TIFF_SUFFIXES:
        return [None]
    with _naming(entry), entry.open() as stream:
        is_tiff = stream.read(4) in tiff.SIGNATURES
        stream.seek(0)
        return tiff.places(stream) if is_tiff else [None]


def read_picture(entry: Entry, place: tiff.Place | None = None) -> Picture:
    """Decode a file, or one of its pages. Its first bytes tell the format, not its name."""
    with _naming(entry), entry.open() as stream:
        if place:
            return tiff.with_sidecars(tiff.decode(stream, place), entry.sidecars)
        raw = stream.read()
        if raw.startswith(png.SIGNATURE):
            return png.decode(raw)
        if raw.startswith(netpbm.SIGNATURES):
            return netpbm.decode(raw)
        if raw[4:8] == b"ftyp":
            raise ValueError(f"it is HEIC or AVIF, which {NOT_SUPPORTED}")
        if not raw.startswith(tiff.SIGNATURES):
            return common.decode(raw)
        stream.seek(0)
        place, *others = tiff.places(stream)
        if others:
            raise ValueError("it holds several images where one is expected")
    return read_picture(entry, place)


def write_picture(path: Path, picture: Picture) -> None:
    """Save losslessly, in the format of the path's suffix, into a folder that exists."""
    pixels, ending = picture.pixels, suffix(path.name)
    is_shallow = pixels.dtype == "u1" or (pixels.dtype == "u2" and ending != ".bmp")
    if ending in _ENCODERS and is_shallow and pixels.shape[2] <= 4:
        path.write_bytes(_ENCODERS[ending](picture))
    else:  # TIFF also takes what a misnamed original held beyond its suffix's format
        tiff.write(path, [picture])


def output_names(names: list[str], kept: set[str] = LOSSLESS) -> list[str]:
    """Files keep their names if their format is `kept`; the others become PNG, with no clash."""
    taken = {name.lower() for name in names if suffix(name) in kept}
    outputs = []
    for name in names:
        output = name
        if suffix(name) not in kept:
            choices = chain([splitext(name)[0] + ".png"], (name + ".png" * n for n in count(1)))
            output = next(choice for choice in choices if choice.lower() not in taken)
            taken.add(output.lower())
        outputs.append(output)
    return outputs


@contextmanager
def _naming(entry: Entry) -> Iterator[None]:
    """Turn whatever a decoder raises into one line that names the file."""
    try:
        yield
    except UnidentifiedImageError as error:
        raise InputError(f"{entry.name} is not an image, or is damaged") from error
    except _DECODER_ERRORS as error:
        raise InputError(f"cannot read {entry.name}: {error}") from error
