"""The page's pictures: every sample after its repair, and a layer of what its holes held before.

Small images share a sheet, so that neither Python nor a browser handles 10,000 files. A large one
has a sheet of its own, which the browser loads only when it is looked at.
"""

import shutil
from base64 import b64encode
from functools import reduce
from math import isqrt
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image

from ssctv_cli.core.repair.pyramid import working_size
from ssctv_cli.core.types import Array
from ssctv_cli.core.units import as_images
from ssctv_cli.files.images.picture import Picture
from ssctv_cli.files.images.pictures import write_picture
from ssctv_cli.inputs.collection import Collection, Comparison
from ssctv_cli.inputs.holes import resampled
from ssctv_cli.reports.montage import HOLE_COLOUR

Sheet = dict[str, Any]
FOLDER = "report"
_SHEET_PIXELS = 2**20
_MAX_INLINE_BYTES = 2**24  # up to this, the pictures go into the page itself
_JPEG_SIDES = range(257, 2**16 - 36)  # smaller images are shown enlarged, where JPEG would show
_UNREPAIRED_SIDE = 512  # without repairs to judge, larger images are shown at up to twice this
_THUMBNAIL_POINTS = 8  # a thumbnail's pixel is the mean of at least this many, squared
_CLIPPED = 0.1  # percent of the values at either end, in data that has no white
_LAND_COLOUR = np.array([222, 205, 165], np.uint8)
_HOLE_RGBA = np.array([*HOLE_COLOUR, 255], np.uint8).view(np.uint32)[0]


class Gallery:
    """Collects comparisons, from any thread and in any order."""

    def __init__(self, collection: Collection, folder: Path, *, is_repaired: bool) -> None:
        self.folder, self.count = folder / FOLDER, len(collection.names)
        self.is_repaired = is_repaired
        self.land = None if collection.left is None else collection.left.min(axis=2, keepdims=True)
        self.folder.mkdir()
        self.low, self.high = _shown_range(collection)
        self.sheets: list[Sheet] = []
        self.shares = np.zeros((self.count, 2))  # of each image's pixels: all holes, and found ones
        size = collection.samples.shape[1:3]
        self.thumbnail_size = working_size(*size)
        self.thumbnails: dict[int, tuple[Array, Array]] = {}
        self.needs_thumbnails = bool(collection.load) or self.thumbnail_size != size

    def add(self, comparison: Comparison) -> None:
        """Write the sheets of these samples."""
        first, *stacks, gain = comparison
        step = 1 if self.is_repaired else max(max(stacks[0].shape[1:3]) // _UNREPAIRED_SIDE, 1)
        stacks = [as_images(stack)[:, ::step, ::step] for stack in stacks]
        for part in _sheet_parts(stacks[0].shape):
            before, after, given, holes = (stack[part] for stack in stacks)
            given, holes = (reduce(np.logical_or, np.moveaxis(m, 3, 0)) for m in (given, holes))
            shown, layer = self._bytes(after, gain), self._hole_layer(before, given, holes, gain)
            area = holes[0].size
            if self.land is not None:
                land = resampled(self.land, holes.shape[1:])
                shown, area = np.where(land, _LAND_COLOUR, shown), area - np.count_nonzero(land)
            for index, masks in enumerate(zip(holes, given, strict=True), first + part.start):
                lacking, marked = map(np.count_nonzero, masks)
                self.shares[index] = np.divide([lacking, lacking - marked], area or 1)
            self.sheets.append(self._write("full", first + part.start, shown, layer))
            if self.needs_thumbnails:
                for index, pair in enumerate(zip(shown, layer, strict=True), first + part.start):
                    self.thumbnails[index] = (self._shrunk(pair[0]), self._shrunk(pair[1]))

    def finish(self) -> dict[str, list[Sheet]]:
        """The sheets at `full` size and, if those are large, `small` ones, with their addresses."""
        sheets = {"full": sorted(self.sheets, key=lambda sheet: sheet["first"]), "small": []}
        for part in _sheet_parts((len(self.thumbnails), *self.thumbnail_size)):
            shown, layers = zip(*map(self.thumbnails.get, range(self.count)[part]), strict=True)
            rgb = [np.broadcast_to(image, (*image.shape[:2], 3)) for image in shown]
            sheets["small"].append(
                self._write("small", part.start, np.stack(rgb), np.stack(layers))
            )
        is_inline = sum(p.stat().st_size for p in self.folder.iterdir()) <= _MAX_INLINE_BYTES
        for sheet in sheets["full"] + sheets["small"]:
            for key in ("after", "holes"):
                path = self.folder / sheet[key]
                sheet[key] = data_url(path) if is_inline else f"{FOLDER}/{path.name}"
        if is_inline:
            shutil.rmtree(self.folder)
        return sheets

    def _bytes(self, values: Array, gain: float) -> Array:
        """(..., bands) values as 8-bit grey or RGB. Of many bands, three stand for the colours."""
        bands = values.shape[-1]
        if bands not in (1, 3):
            values = values[..., [0, 1, 2] if bands == 4 else [bands - 1, bands // 2, 0]]
        if values.dtype == np.uint8 and (self.low, self.high) == (0, 255 * gain):
            return values
        scale = 255 / (self.high - self.low)
        with np.errstate(over="ignore"):  # a wild value is shown as black or white
            shown = np.multiply(values, gain * scale, dtype=np.float32)
        shown += 0.5 - self.low * scale
        return np.fmin(np.fmax(shown, 0, out=shown), 255, out=shown).astype(np.uint8)

    def _hole_layer(self, before: Array, given: Array, holes: Array, gain: float) -> Array:
        """RGBA: clear outside the holes, pink in marked ones, and as it was in found ones."""
        layer = (given * _HOLE_RGBA).view(np.uint8).reshape(*given.shape, 4)
        if (found := holes & ~given).any():
            layer[found, :3], layer[found, 3] = self._bytes(before[found], gain), 255
        return layer

    def _shrunk(self, image: Array) -> Array:
        step = max(len(image) // (_THUMBNAIL_POINTS * self.thumbnail_size[0]), 1)
        image = np.ascontiguousarray(image[::step, ::step])
        return np.atleast_3d(
            cv2.resize(image, self.thumbnail_size[::-1], None, 0, 0, cv2.INTER_AREA)
        )

    def _write(self, kind: str, first: int, shown: Array, layer: Array) -> Sheet:
        count, height, width = shown.shape[:3]
        columns, after = isqrt(count * height // width) + 1 if count > 1 else 1, f"{kind}-{first}"
        picture, holes = _tiled(shown, columns), f"{after}-holes.png"
        if max(height, width) in _JPEG_SIDES:
            image = Image.fromarray(picture[..., 0] if picture.shape[2] == 1 else picture)
            image.save(self.folder / (after := f"{after}.jpeg"), quality=92, subsampling=0)
        else:
            write_picture(self.folder / (after := f"{after}.png"), Picture(picture, 255))
        write_picture(self.folder / holes, Picture(_tiled(layer, columns), 255))
        layout = {"first": first, "columns": columns, "height": height, "width": width}
        return layout | {"after": after, "holes": holes}


def data_url(path: Path) -> str:
    """A PNG or JPEG file as an address that holds it."""
    return f"data:image/{path.suffix[1:]};base64,{b64encode(path.read_bytes()).decode()}"


def _shown_range(collection: Collection) -> tuple[float, float]:
    """The values that are shown as black and white. Only bytes are sure to use their range."""
    if collection.white == 255:
        return 0.0, 255.0
    glimpse = collection.samples[:: len(collection.samples) // 64 + 1]
    seen = glimpse.flat[:: glimpse.size // _SHEET_PIXELS | 1]
    seen = seen[~np.isnan(seen)]
    low, high = np.percentile(seen, [_CLIPPED, 100 - _CLIPPED]) if len(seen) else (0, 1)
    return float(low), float(high if high > low else low + max(abs(low), 1))


def _sheet_parts(shape: tuple[int, ...]) -> list[slice]:
    step = max(_SHEET_PIXELS // (shape[1] * shape[2]), 1)
    return [slice(start, start + step) for start in range(0, shape[0], step)]


def _tiled(tiles: Array, columns: int) -> Array:
    """(n, h, w, bands) tiles, laid out in rows."""
    if spare := -len(tiles) % columns:
        tiles = np.concatenate([tiles, np.zeros((spare, *tiles.shape[1:]), tiles.dtype)])
    grid = tiles.reshape(-1, columns, *tiles.shape[1:]).swapaxes(1, 2)
    return grid.reshape(-1, columns * tiles.shape[2], tiles.shape[3])
