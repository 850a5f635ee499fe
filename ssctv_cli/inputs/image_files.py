"""Images in files: clustered at a working size, repaired at their own."""

import logging
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import cached_property
from os.path import splitext
from pathlib import Path
from shutil import disk_usage
from tempfile import gettempdir
from typing import TypeVar

import numpy as np

from ssctv_cli.core.damage.finding import Masks
from ssctv_cli.core.repair.pyramid import working_size
from ssctv_cli.core.repair.spool import Spool
from ssctv_cli.core.repair.whole import Repair
from ssctv_cli.core.samples import Damaged
from ssctv_cli.core.types import Array
from ssctv_cli.core.wild import wild_values
from ssctv_cli.errors import InputError, listing
from ssctv_cli.files.images import tiff
from ssctv_cli.files.images.listing import TIFF_SUFFIXES, suffix
from ssctv_cli.files.images.picture import Picture
from ssctv_cli.files.images.pictures import LOSSLESS, TRANSPARENT
from ssctv_cli.inputs.collection import Collection, Comparison, Reading
from ssctv_cli.inputs.holes import resampled
from ssctv_cli.inputs.marking import (
    NAN,
    cut_out,
    declared_holes,
    filled,
    has_blurred_value,
    no_data_holes,
    with_alpha_settled,
    without_class_band,
)
from ssctv_cli.inputs.pages import Page, page_writer
from ssctv_cli.inputs.progress import CORES, each
from ssctv_cli.inputs.small_copies import HoledImage, SmallCopy, stacked, typical_size
from ssctv_cli.notation import dimensions

Result = TypeVar("Result")
_PROBES = 3  # images from which the working size is guessed, before all have been read
_FLOAT32 = np.finfo(np.float32).max
_SAME_PLACE = 1e-7  # of a coordinate: under a metre
_WORTH_A_THREAD = 10_000  # values; on smaller images, threads only compete for the interpreter
_SPOOL_BYTES = 2**32  # of decoded files, which are read back ten times as fast as they decode
_VALUES_IN_FLIGHT = 80_000_000  # about 0.7 GiB while being shrunk
log = logging.getLogger(__name__)


class ImageFiles(Collection):
    """The samples are small copies. A larger image waits on disk, or is decoded again."""

    def __init__(self, pages: list[Page], skipped: list[str], reading: Reading) -> None:
        self.pages, self.skipped, self.holes = pages, skipped, reading.holes
        self.reading = reading
        self.names = [page.name for page in pages]
        folders = [name.rpartition("/")[0] or "." for name in self.names]
        self.labels = np.array(folders) if len(set(folders)) > 1 else None
        self._kept: dict[int, HoledImage] = {}
        self._spool, self._spooled = Spool(), set[int]()
        self._room = min(_SPOOL_BYTES, disk_usage(gettempdir()).free // 4)
        self._added: Masks | None = None

        probes = [page.read().pixels.shape for page in pages[:: len(pages) // _PROBES + 1]]
        largest = int(np.prod(probes, axis=1).max())
        cores = CORES if largest > _WORTH_A_THREAD else 1
        self.threads = min(max(_VALUES_IN_FLIGHT // largest, 1), cores)
        self.size = reading.shape or typical_size(shape[:2] for shape in probes)
        copies = self._small_copies()
        if self.size != (size := reading.shape or typical_size(copy.size for copy in copies)):
            self.size, self._kept, self._spooled = size, {}, set()
            copies = self._small_copies()

        self.band_names = self._image(0).picture.band_names
        self._grids = [copy.grid for copy in copies]
        self._areas = np.prod([copy.size for copy in copies], axis=1)
        self._check_masks(np.array([copy.masked for copy in copies]))
        self.missing_share = self._take(copies)
        self._wild = {self.names[i]: c.wild for i, c in enumerate(copies) if c.wild is not None}
        self.is_lossy = any(copy.is_lossy for copy in copies)
        self.notes = self._describe(sum(copy.is_lossy for copy in copies))
        if len(self._kept) < len(pages):
            self.load = self._damaged

    @cached_property
    def wild_examples(self) -> dict[str, float]:
        """Those of the large images were set aside before shrinking."""
        return super().wild_examples | self._wild

    def points(self) -> Array:
        """Single pixels of every image, at the same places."""
        return self._stack.points

    def add_holes(self, mask_of: Callable[[int], Array]) -> float:
        """The masks have each image's own size."""

        def added(index: int) -> Array:
            mask = np.atleast_3d(mask_of(index)).max(axis=2)
            return mask if self._added is None else mask | self._added[index]

        self._as_read = self.samples if self._as_read is None else self._as_read
        self._added = Masks(each(added, range(len(self.pages)), "Marking", self.threads))
        share = self._take(self._small_copies())
        self._mark_wanted()
        return share / (1 if self.left is None else 1 - self.left.mean()) - self.missing_share

    @cached_property
    def is_series(self) -> bool:
        """Photos and frames may have times too, but only TIFFs lie on one grid."""
        if not super().is_series or any(suffix(p.file) not in TIFF_SUFFIXES for p in self.pages):
            return False
        first = self._grids[0]
        for name, grid in zip(self.names, self._grids, strict=True):
            if len(grid) != len(first) or not np.allclose(grid, first, _SAME_PLACE, 0):
                log.warning(
                    "%s differs from %s in size or place, so they are no series, and all no-data "
                    "is filled; for a series, resample them onto one grid",
                    name,
                    self.names[0],
                )
                return False
        return True

    def no_data(self, index: int) -> Array:
        """Transparency is no such mark."""
        return no_data_holes(self._image(index).picture)

    def write(self, result: Repair, folder: Path, *, uncertainty: bool = False) -> None:
        """Write restored/ and, if asked or for a series, uncertainty/ with TIFFs of floats."""
        with self._writer(folder / "restored") as write:
            self._each("Writing", lambda index: write(index, self.restored_picture(result, index)))
        if uncertainty or self.is_series:
            self.write_uncertainty(result, folder)

    def write_uncertainty(self, result: Repair, folder: Path) -> None:
        """Write uncertainty/."""
        files = [f"{splitext(page.file)[0]}.tif" for page in self.pages]
        if len(set(files)) < len({page.file for page in self.pages}):
            files = [f"{page.file}.tif" for page in self.pages]
        with page_writer(files, folder / "uncertainty", {".tif"}) as write:
            self._each(
                "Writing the uncertainty", lambda i: write(i, self.uncertainty_picture(result, i))
            )

    def write_clusters(self, labels: Array, result: Repair | None, folder: Path) -> None:
        """Without a repair, a file that holds one image is copied byte for byte."""
        files = [f"{label}/{page.file}" for label, page in zip(labels, self.pages, strict=True)]
        with page_writer(files, folder, LOSSLESS) as write:

            def save(index: int) -> None:
                if result:
                    write(index, self.restored_picture(result, index))
                elif entry := self.pages[index].entry:
                    with entry.open() as original:
                        (folder / files[index]).write_bytes(original.read())
                else:
                    write(index, self.pages[index].read())

            self._each("Writing the clusters", save)

    def restored_picture(self, result: Repair, index: int) -> Picture:
        """An image as it is written: with its band of classes, and empty where it is left so."""
        image, picture = self._repaired(result, index)
        if self.left is not None:
            picture = cut_out(picture, self.left)
        if image.classes:
            picture = replace(picture, pixels=np.insert(picture.pixels, *image.classes, axis=2))
        return picture

    def uncertainty_picture(self, result: Repair, index: int) -> Picture:
        """Each value's expected error: 0 where it was seen, and NaN where it is left empty."""
        picture, holes = (image := self._image(index)).picture, image.holes
        deviations = result.quality.deviations(index, holes.shape[:2])
        values = np.where(holes, self._in_own_units(deviations, index, picture), 0)
        values = np.broadcast_to(values, picture.pixels.shape)
        if self.left is not None:
            values = np.where(self.left, np.nan, values)
        if image.classes:
            values = np.insert(values, image.classes.at, 0, axis=2)
        return tiff.floats_in_place_of(picture, values)

    def compare(self, result: Repair | None, show: Callable[[Comparison], None]) -> None:
        """Large images are shown one by one."""

        def compare(index: int) -> None:
            image = self._image(index)
            after = self._filled(image, result, index) if result else image.picture
            stacks = image.picture.pixels, after.pixels, image.given & image.holes, image.holes
            before, repaired, given, holes = (stack[None] for stack in stacks)
            show(Comparison(index, before, repaired, given, holes, self._stack.gains[index]))

        if self.load:
            self._each("Drawing", compare)
        else:
            super().compare(result, show)

    def write_holes(self, folder: Path) -> None:
        """Write holes/, with a mask of each image's own size."""
        with page_writer(self.names, folder / "holes", {".png"}) as write:

            def save(index: int) -> None:
                mask = self._image(index).holes.all(axis=2, keepdims=True)
                write(index, Picture(np.multiply(mask, 255, dtype=np.uint8), 255.0))

            self._each("Writing holes", save)

    def write_damaged(self, missing: Array, folder: Path, paint: Array | None = None) -> None:
        """Write damaged/. The holes are enlarged from the working size, and are transparent."""
        with self._writer(folder / "damaged", TRANSPARENT) as write:

            def save(index: int) -> None:
                picture, holes, *_ = self._image(index)
                drawn = resampled(missing[index], holes.shape)[..., None]
                if paint is None:
                    holes = holes | drawn
                else:
                    values = resampled(
                        self._in_own_units(paint[index], index, picture), holes.shape
                    )
                    picture = filled(picture, drawn & ~holes, np.nan_to_num(values))
                write(index, cut_out(picture, holes) if paint is None or holes.any() else picture)

            self._each("Writing", save)

    def _each(self, doing: str, work: Callable[[int], Result]) -> list[Result]:
        return list(each(work, range(len(self.pages)), doing, self.threads))

    def _writer(
        self, folder: Path, kept: set[str] = LOSSLESS
    ) -> AbstractContextManager[Callable[[int, Picture], None]]:
        return page_writer([page.file for page in self.pages], folder, kept)

    def _image(self, index: int) -> HoledImage:
        image = self._spool[index] if index in self._spooled else self._kept.get(index)
        image = image or self._read(index)
        found = None if self._added is None else self._added[index]
        return image._replace(found=found, left=self.left)

    def _read(self, index: int) -> HoledImage:
        name, clear, classes = self.names[index], self.reading.clear, None
        picture = with_alpha_settled(self.pages[index].read(), self.reading.alpha, name)
        if clear:
            picture, classes = without_class_band(picture, clear.layer, name)
        pixels, size = picture.pixels, picture.pixels.shape[:2]
        mask = self.holes.for_image(self.names, index, size)
        given = declared_holes(picture)
        if clear and classes:
            given = given | ~np.isin(classes.values, clear.values)[..., None]
        given = given if mask is None else given | mask[..., None]
        given = given | self.holes.by_value(pixels) if self.holes.values else given
        for value in self.holes.values if picture.is_lossy and pixels.dtype == np.uint8 else ():
            given = given | has_blurred_value(pixels, value)
        if pixels.dtype.kind == "f" and (np.isinf(pixels) & ~given).any():
            raise InputError(f"{name} holds an infinity; mark missing pixels with NaN")
        is_small = size == self.size == working_size(*size)
        # Shrinking would smear a wild value among the rest, and float32 might not hold it.
        is_exposed = (np.abs(pixels) > _FLOAT32).any() if is_small else pixels.dtype != np.uint8
        wild = wild_values(np.where(given, NAN, pixels)[None])[0] if is_exposed else None
        wild = wild if wild is not None and wild.any() else None
        masked = 0 if mask is None else int(np.count_nonzero(mask))
        picture = replace(picture, pixels=np.ascontiguousarray(pixels))
        image = HoledImage(picture, given, masked, wild, classes)
        if is_small:
            self._kept[index] = image
        elif self.pages[index].entry and self._room > 0:
            self._room -= pixels.nbytes + given.nbytes
            self._spool[index] = image
            self._spooled.add(index)
        return image

    def _small_copies(self) -> list[SmallCopy]:
        return self._each("Reading", lambda index: self._image(index).small_copy(self.size))

    def _take(self, copies: list[SmallCopy]) -> float:
        """Make the copies the samples, and return the share that their images lack."""
        self._stack = stacked(copies, self.names)
        self.samples, self.white = self._stack.samples, self._stack.white
        return float(sum(copy.missing for copy in copies) / self._areas.sum())

    def _damaged(self, index: int) -> Damaged:
        image = self._image(index)
        return Damaged(image.picture.pixels, image.untrusted, self._stack.gains[index], image.holes)

    def _repaired(self, result: Repair, index: int) -> tuple[HoledImage, Picture]:
        image = self._image(index)
        return image, self._filled(image, result, index)

    def _filled(self, image: HoledImage, result: Repair, index: int) -> Picture:
        values = result.restored[index]
        if not self.load:
            values = self._in_own_units(values, index, image.picture)
        return filled(image.picture, image.holes, values)

    def _in_own_units(self, sample: Array, index: int, picture: Picture) -> Array:
        values = np.atleast_3d(sample) / self._stack.gains[index]
        is_fewer = picture.pixels.shape[2] < values.shape[2]
        return values.mean(axis=2, keepdims=True) if is_fewer else values

    def _check_masks(self, masked: Array) -> None:
        if not self.holes.is_explicit:
            worst = self.names[np.argmax(masked / self._areas)]
            source = f"the mask {self.holes.mask} (most of all for {worst})"
            self.holes.check_sense(masked.sum() / self._areas.sum(), source)

    def _describe(self, lossy: int) -> list[str]:
        bands = np.atleast_3d(self.samples[0]).shape[2]
        kind = {1: "grey", 3: "colour"}.get(bands, f"{bands} bands")
        count = f"{len(self.pages)} images" if len(self.pages) > 1 else "1 image"
        notes = [f"Read {count}; working size {dimensions(self.size)}, {kind}"]
        if self.skipped:
            notes.append(f"Skipped {len(self.skipped)} other file(s): {listing(self.skipped, 3)}")
        if lossy and self.holes.values:
            notes.append(
                f"Note: {lossy} image(s) were saved lossily, so blots near the --missing-value "
                "count as holes. Thin ones are missed: for those, give --mask"
            )
        return notes
