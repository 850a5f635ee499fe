"""TIFF: stacks of pages, any depth, any number of bands, and tags such as GeoTIFF's."""

import logging
import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple
from xml.etree import ElementTree

import imagecodecs
import numpy as np
from PIL.TiffImagePlugin import TiffImageFile
from tifffile import (
    COMPRESSION,
    DATATYPE,
    PHOTOMETRIC,
    RESUNIT,
    TIFF,
    TiffFile,
    TiffPage,
    TiffWriter,
)

from ssctv_cli.core.types import Array
from ssctv_cli.files.images.listing import Entry
from ssctv_cli.files.images.picture import Picture, check_extent, upright

SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_ALPHA_KINDS = (1, 2)  # of an extra sample; the other kind, 0, is data
_ORIENTATION, _PROFILE, _GDAL_METADATA, _NO_DATA = 274, 34675, 42112, 42113
_RECODED = (PHOTOMETRIC.PALETTE, PHOTOMETRIC.MINISWHITE)  # stored values are not those shown
_JPEG = (COMPRESSION.JPEG, COMPRESSION.OJPEG, COMPRESSION.JPEG_LOSSY)
# Tags that tell how the old file was stored, or point into it; 512 to 532 are those of JPEG.
_STORAGE_TAGS = {254, 255, 280, 281, 292, 293, 297, 320, 332, 340, 341, 347, 50674}
# XMP and Photoshop's tags hold the orientation again, thumbnails, and layers.
_OUTDATED_TAGS = {_ORIENTATION, 700, 34377, 37724}
_DROPPED_TAGS = {*TIFF.TAG_FILTERED, *_STORAGE_TAGS, *range(512, 533), *_OUTDATED_TAGS}
_STATISTIC = re.compile(r'\s*<Item name="STATISTICS_.*?</Item>')
_BAND_NAME = re.compile(r'<Item name="DESCRIPTION" sample="(\d+)"[^>]*>([^<]*)')
_GRID_TAGS = {33550, 33922, 34264}  # the pixels' size, and their place on the map
_GEO_TAGS = _GRID_TAGS | {34735, 34736, 34737, 50844}
_WRITER_ARGUMENTS = {270: "description", 296: "resolutionunit", 305: "software"}
_RESOLUTION = (282, 283)
_MAX_CLASSIC_BYTES = 2**31  # of pixels; past 4 GiB, a file must be a BigTIFF
# tifffile objects to no-data values as GDAL writes them, which `_no_data` reads well.
logging.getLogger("tifffile").addFilter(lambda record: "GDAL_NODATA" not in record.getMessage())


class Place(NamedTuple):
    """Where one image lies in a file, so that it can be read without passing all before it."""

    number: int
    offset: int
    layer: int = 0  # in a page that is a volume
    mask_offset: int | None = None  # of the page that holds its mask
    shift: int = 0  # bytes from the page's own pixels, in a stack with one header for all frames


def places(stream: BinaryIO) -> list[Place]:
    """The file's images. Thumbnails, overviews and transparency masks are none."""
    found: list[Place] = []
    with TiffFile(stream) as file:
        for index, listed in enumerate(file.pages):
            page = listed.aspage()
            if page.is_reduced:
                continue
            if page.is_mask and found:
                found[-1] = found[-1]._replace(mask_offset=page.offset)
            else:
                found += [Place(index, page.offset, layer) for layer in range(page.imagedepth)]
        if len(found) == 1 and (file.is_imagej or file.is_shaped or file.is_stk):
            found = _frames_after(found[0], file) or found
        stated = (file.imagej_metadata or {}).get("images", 1)
        if stated > len(found) or _is_cut_off(file):
            raise ValueError(f"only {len(found)} of its pages are there: is it truncated?")
        return found or [Place(0, file.pages.first.offset)]


def decode(stream: BinaryIO, place: Place) -> Picture:
    """Every band is data, unless it is declared alpha. Palettes, inks and the like become RGB."""
    with TiffFile(stream) as file:
        page = _page_at(file, place.offset)
        check_extent(page.imagelength, page.imagewidth, page.samplesperpixel * page.imagedepth)
        pixels, white, alpha = _bands(page, place, stream)
        hidden = _hidden(_page_at(file, place.mask_offset)) if place.mask_offset else None
        orientation = page.tags.valueof(_ORIENTATION, 1)
        is_same_shape = alpha is None and orientation < 5
        return Picture(
            upright(pixels, orientation),
            white,
            None if alpha is None else upright(alpha, orientation),
            None if page.photometric in _RECODED else _no_data(page),
            page.compression in _JPEG or page.compression == COMPRESSION.WEBP,
            {"tiff": _writer_arguments(page, is_same_shape)},
            None if hidden is None else upright(hidden, orientation),
            _band_names(page, pixels.shape[2]),
        )


def with_sidecars(picture: Picture, sidecars: dict[str, Entry]) -> Picture:
    """The picture with the mask and the no-data value that GDAL keeps in files beside it."""
    if mask := sidecars.get(".msk"):
        with mask.open() as stream, TiffFile(stream) as file:
            if file.pages.first.shaped[2:4] != picture.pixels.shape[:2]:
                raise ValueError(f"its mask {mask.name} has another size")
            picture = replace(picture, hidden=_hidden(file.pages.first))
    if notes := sidecars.get(".aux.xml"):
        with notes.open() as stream:
            stated = {item.text or "nan" for item in ElementTree.parse(stream).iter("NoDataValue")}
        if len(stated) > 1:
            raise ValueError(f"{notes.name} gives its bands different no-data values")
        picture = replace(picture, no_data=float(*stated)) if stated else picture
    return picture


def write(path: Path, pictures: Iterable[Picture], count: int = 1) -> None:
    """Write `count` pictures as the pages of one file, each with its tags."""
    pages = iter(pictures)
    first = next(pages)
    is_big = count * first.pixels.nbytes > _MAX_CLASSIC_BYTES
    byte_order = first.metadata.get("tiff", {}).get("byteorder")
    with TiffWriter(path, bigtiff=is_big, byteorder=byte_order) as file:
        _write_page(file, first)
        for picture in pages:
            _write_page(file, picture)


def floats_in_place_of(picture: Picture, values: Array) -> Picture:
    """A picture of other values, with NaN for no-data, that lies on the map where this one does."""
    own = picture.metadata.get("tiff", {})
    tags = [tag for tag in own.get("extratags", ()) if tag[0] in _GEO_TAGS]
    arguments = {
        "byteorder": own.get("byteorder"),
        "photometric": PHOTOMETRIC.MINISBLACK,
        "extratags": [*tags, (_NO_DATA, 2, 0, "nan", True)],
    }
    return Picture(values.astype(np.float32), 1.0, metadata={"tiff": arguments})


def grid(picture: Picture) -> tuple[float, ...]:
    """Numbers that are equal for GeoTIFFs whose pixels lie at the same places."""
    own = picture.metadata.get("tiff", {})
    doubles = b"".join(
        packed
        for code, kind, _, packed, _ in own.get("extratags", ())
        if code in _GRID_TAGS and kind == DATATYPE.DOUBLE
    )
    return (*picture.pixels.shape[:2], *np.frombuffer(doubles, f"{own.get('byteorder', '=')}f8"))


def _band_names(page: TiffPage, count: int) -> list[str] | None:
    """GDAL's descriptions, and for the bands without one their numbers."""
    names = dict(_BAND_NAME.findall(str(page.tags.valueof(_GDAL_METADATA))))
    return [names.get(str(band), str(band + 1)) for band in range(count)] if names else None


def _frames_after(first: Place, file: TiffFile) -> list[Place]:
    """ImageJ, MetaMorph and tifffile may store all frames of a stack behind its first header."""
    page, series = file.pages.first, file.series[0]
    if not series.is_truncated:
        return []
    if page.dataoffsets[0] + series.nbytes > file.filehandle.size:
        raise ValueError("the file is truncated")
    return [first._replace(shift=shift) for shift in range(0, series.nbytes, page.nbytes)]


def _is_cut_off(file: TiffFile) -> bool:
    """Whether the last page points to one more."""
    file.filehandle.seek(file.pages.next_page_offset or 0)
    return any(file.filehandle.read(file.tiff.offsetsize))


def _page_at(file: TiffFile, offset: int) -> TiffPage:
    if offset == file.pages.first.offset:
        return file.pages.first
    file.filehandle.seek(offset)
    return TiffPage(file, 1)


def _no_data(page: TiffPage) -> float | None:
    text = page.tags.valueof(_NO_DATA)
    return float(text.replace(",", ".")) if text else None


def _hidden(mask: TiffPage) -> Array:
    return _stored(mask, Place(0, mask.offset)) == 0


def _stored(page: TiffPage, place: Place) -> Array:
    """The page's (h, w, bands) values. As in GDAL, a tile that was never written is no-data."""
    page.dataoffsets = tuple(offset + place.shift for offset in page.dataoffsets)
    if (no_data := _no_data(page)) is not None:
        with np.errstate(all="ignore"):
            page.nodata = np.array(no_data).astype(page.dtype).item()
    planes = page.asarray(squeeze=False, maxworkers=1)
    if page.compression == COMPRESSION.LERC and planes.dtype.kind == "f":
        _restore_nan(page, planes)
    planes = np.moveaxis(planes[:, place.layer], 0, 2)
    return planes.reshape(page.imagelength, page.imagewidth, -1)


def _restore_nan(page: TiffPage, planes: Array) -> None:
    """LERC keeps NaN as a mask for each strip or tile, which tifffile does not read."""
    segments: Any = page.parent.filehandle.read_segments(page.dataoffsets, page.databytecounts)
    for data, index in segments:
        valid = imagecodecs.lerc_decode(data, masks=True)[1] if data else None
        if valid is None:
            continue
        if valid.ndim > 2:
            raise ValueError("LERC with NaN in only some bands needs INTERLEAVE=BAND to be read")
        band, layer, top, left, _ = page.decode(None, index)[1]
        part = planes[band, layer, top:, left:][: len(valid), : valid.shape[1]]
        part[~valid[: len(part), : part.shape[1]]] = np.nan


def _bands(page: TiffPage, place: Place, stream: BinaryIO) -> tuple[Array, float, Array | None]:
    """The page's (h, w, bands) pixels, their white, and their alpha."""
    colours = page.photometric
    if colours in (PHOTOMETRIC.YCBCR, PHOTOMETRIC.CIELAB) and page.compression not in _JPEG:
        stream.seek(0)
        image = TiffImageFile(stream)  # tifffile does not convert these
        image.seek(place.number)
        image.tag_v2.pop(_ORIENTATION, None)
        return np.asarray(image.convert("RGB")), 255.0, None
    if page.dtype is None or page.dtype.kind == "c":
        raise ValueError("its samples are not real numbers")
    pixels = _stored(page, place)
    pixels = pixels.astype(np.uint8) if pixels.dtype == bool else pixels
    bits = int(np.max(page.bitspersample))
    white = float(2**bits - 1) if pixels.dtype.kind == "u" else 1.0

    first_extra, alpha = pixels.shape[2] - len(page.extrasamples), None
    alphas = [first_extra + i for i, kind in enumerate(page.extrasamples) if kind in _ALPHA_KINDS]
    if alphas:
        pixels, alpha = np.delete(pixels, alphas, axis=2), pixels[..., alphas].min(axis=2)
    if colours in _RECODED and (no_data := _no_data(page)) is not None:
        alpha = np.where(pixels[..., 0] == no_data, 0, white if alpha is None else alpha)
    if colours == PHOTOMETRIC.PALETTE and page.colormap is not None:
        table = page.colormap.T >> 8 if page.colormap.max() > 255 else page.colormap.T
        alpha = None if alpha is None else alpha * (255 / white)
        return table.astype(np.uint8)[pixels[..., 0]], 255.0, alpha
    if colours == PHOTOMETRIC.SEPARATED and pixels.shape[2] == 4:
        rgb = (white - pixels[..., :3]) * (1 - pixels[..., 3:] / white)
        pixels = (rgb if pixels.dtype.kind == "f" else rgb.round()).astype(pixels.dtype)
    if colours == PHOTOMETRIC.MINISWHITE and pixels.dtype.kind == "u":
        pixels = pixels.dtype.type(white) - pixels
    if bits < 8:  # as in PNG, such depths are stretched to a byte
        gain = np.uint8(255 // white)
        return pixels * gain, float(white * gain), None if alpha is None else alpha * gain
    return pixels, white, alpha


def _writer_arguments(page: TiffPage, is_same_shape: bool) -> dict[str, Any]:
    """What makes `TiffWriter` give the new page this one's tags."""
    is_grey = page.photometric in (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE)
    dropped = {*_DROPPED_TAGS, *_WRITER_ARGUMENTS, *_RESOLUTION}
    if not is_grey and page.photometric not in (PHOTOMETRIC.RGB, PHOTOMETRIC.YCBCR):
        dropped |= {_PROFILE, _NO_DATA}  # they describe values that have been converted
    arguments = {name: page.tags.valueof(code) for code, name in _WRITER_ARGUMENTS.items()}
    for name in ("description", "software"):  # only as bytes may text be more than ASCII
        arguments[name] = arguments[name].encode() if isinstance(arguments[name], str) else None
    is_plain = is_same_shape and page.imagedepth == 1 and "truncated" not in page.description
    if page.is_shaped and not is_plain:
        arguments["description"] = None  # tifffile's note of the array's shape would be wrong
    if arguments["resolutionunit"] not in tuple(RESUNIT):
        arguments["resolutionunit"] = None
    resolution = tuple(page.tags.valueof(code, (0, 0)) for code in _RESOLUTION)
    tags = [tag.astuple() for tag in page.tags if tag.code not in {*dropped, _GDAL_METADATA}]
    if isinstance(notes := page.tags.valueof(_GDAL_METADATA), str):
        tags.append((_GDAL_METADATA, 2, 0, _STATISTIC.sub("", notes).encode(), True))
    return arguments | {
        "byteorder": page.parent.byteorder,  # that of the tags' packed values
        "photometric": page.photometric if is_grey else PHOTOMETRIC.RGB,
        "planarconfig": "separate" if page.planarconfig == 2 else "contig",
        "resolution": resolution if np.all(resolution) else None,
        "extratags": tags,
    }


def _write_page(file: TiffWriter, picture: Picture) -> None:
    pixels, arguments = picture.pixels, dict(picture.metadata.get("tiff", {}))
    arguments.pop("byteorder", None)
    colours = arguments.pop("photometric", PHOTOMETRIC.RGB)
    if colours == PHOTOMETRIC.RGB and pixels.shape[2] < 3:
        colours = PHOTOMETRIC.MINISBLACK
    if colours == PHOTOMETRIC.MINISWHITE and pixels.dtype.kind == "u":
        pixels = pixels.dtype.type(picture.white) - pixels
    extras = ["unspecified"] * (pixels.shape[2] - (3 if colours == PHOTOMETRIC.RGB else 1))
    if picture.alpha is not None:
        alpha = picture.alpha.astype(pixels.dtype)
        pixels, extras = np.dstack([pixels, alpha]), [*extras, "unassalpha"]
    layout = arguments.pop("planarconfig", "contig")
    if pixels.shape[2] == 1:
        pixels, layout = pixels[..., 0], None
    elif layout == "separate":  # band after band
        pixels = np.moveaxis(pixels, 2, 0)
    file.write(
        pixels,
        photometric=colours,
        planarconfig=layout,
        extrasamples=extras or None,
        compression="zlib",
        compressionargs={"level": 1},
        metadata=None,
        maxworkers=1,
        **arguments,
    )
