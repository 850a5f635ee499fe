"""Images in files: clustered at a working size, repaired at their own."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np

from ssctv_cli.core.damage.full_size import Masks
from ssctv_cli.core.repair.full_size import Damaged, Quality, repair_images
from ssctv_cli.core.repair.pyramid import shrink, to_planes, working_size
from ssctv_cli.core.types import Array, Shape
from ssctv_cli.core.wild import wild_values
from ssctv_cli.errors import InputError
from ssctv_cli.files.images.picture import Picture
from ssctv_cli.files.images.pictures import LOSSLESS, TRANSPARENT
from ssctv_cli.inputs.collection import Collection, Comparison, Reading
from ssctv_cli.inputs.holes import resampled
from ssctv_cli.inputs.marking import NAN, cut_out, declared_holes, filled
from ssctv_cli.inputs.pages import Page, page_writer
from ssctv_cli.inputs.progress import CORES, each, progress_bar
from ssctv_cli.notation import dimensions

Result = TypeVar("Result")
_PROBES = 3  # images from which the working size is guessed, before all have been read
_BEYOND_WHITE = 2  # no image that runs from 0 to 1 overshoots so far
_WORTH_A_THREAD = 10_000  # values; on smaller images, threads only compete for the interpreter
_VALUES_IN_FLIGHT = 80_000_000  # about 0.7 GiB while being shrunk


class _Image(NamedTuple):
    """A decoded file, with its holes."""

    picture: Picture
    given: Array  # by the file itself, by its mask or by a stated value
    masked: int  # how many pixels its mask marks
    wild: Array | None  # values that are kept, but never learnt from


class _Summary(NamedTuple):
    """All that stays in memory of a large image."""

    small: Array  # (h, w, bands) at the working size, with NaN in the holes
    points: Array  # the same, but of single pixels in place of averages
    size: Shape
    white: float
    missing: float  # how many pixels
    masked: int
    wild: float | None  # an example


class ImageFiles(Collection):
    """The samples are small copies. A larger image is decoded again whenever it is needed."""

    def __init__(self, pages: list[Page], skipped: list[str], reading: Reading) -> None:
        self.pages, self.skipped, self.holes = pages, skipped, reading.holes
        self.names = [page.name for page in pages]
        folders = [name.rpartition("/")[0] or "." for name in self.names]
        self.labels = np.array(folders) if len(set(folders)) > 1 else None
        self._kept: dict[int, _Image] = {}
        self._found: Masks | None = None

        probes = [page.read().pixels.shape for page in pages[:: len(pages) // _PROBES + 1]]
        largest = int(np.prod(probes, axis=1).max())
        cores = CORES if largest > _WORTH_A_THREAD else 1
        self.threads = min(max(_VALUES_IN_FLIGHT // largest, 1), cores)
        self.size = reading.shape or _typical_size(shape[:2] for shape in probes)
        summaries = self._each("Reading", self._summary)
        if self.size != (size := reading.shape or _typical_size(s.size for s in summaries)):
            self.size, self._kept = size, {}
            summaries = self._each("Reading", self._summary)

        self._areas = np.prod([summary.size for summary in summaries], axis=1)
        self.missing_share = float(sum(s.missing for s in summaries) / self._areas.sum())
        self._check_masks(np.array([summary.masked for summary in summaries]))
        self._set_samples(summaries)
        self._wild = {self.names[i]: s.wild for i, s in enumerate(summaries) if s.wild is not None}
        self.notes = self._describe()

    @property
    def is_small(self) -> bool:
        """Whether every image has the working size, so that the samples are the images."""
        return len(self._kept) == len(self.pages)

    def wild_examples(self) -> dict[str, float]:
        """Those of the large images were set aside before shrinking."""
        return super().wild_examples() | self._wild

    def small_copies(self) -> Array:
        """The samples, with wild values as holes."""
        return self._tame()[0]

    def find_holes(self, folder: Path) -> float:
        """Search each image at its own size, and write holes/."""
        self._as_read, self._found = self.samples, self._search(self.size, self.threads)
        summaries = self._each("Reading", self._summary)
        self._set_samples(summaries)
        self.write_holes(folder)
        return float(sum(s.missing for s in summaries) / self._areas.sum() - self.missing_share)

    def repair(
        self, folder: Path, show: Callable[[Comparison], None], restored: Array | None = None
    ) -> Quality:
        """Repair each image at its own size, and write restored/."""
        if self.is_small:
            return super().repair(folder, show, restored)
        files = [page.file for page in self.pages]
        with (
            page_writer(files, folder / "restored", LOSSLESS) as write,
            progress_bar("Repairing") as progress,
        ):

            def save(index: int, values: Array) -> None:
                image = self._image(index)
                holes = self._holes(index, image)
                write(index, after := filled(image.picture, holes, values))
                before, given, gain = image.picture.pixels, image.given, self._gains[index]
                show(
                    Comparison(
                        index, before[None], after.pixels[None], given[None], holes[None], gain
                    )
                )

            return repair_images(self._damaged, len(files), save, progress)

    def write_restored(self, restored: Array, folder: Path) -> None:
        """Write restored/, for images that have the working size."""
        with page_writer([p.file for p in self.pages], folder / "restored", LOSSLESS) as write:

            def save(index: int) -> None:
                image = self._image(index)
                values = self._in_own_units(restored, index, image.picture)
                write(index, filled(image.picture, self._holes(index, image), values))

            self._each("Writing", save)

    def write_holes(self, folder: Path) -> None:
        """Write holes/, with a mask of each image's own size."""
        with page_writer(self.names, folder / "holes", {".png"}) as write:

            def save(index: int) -> None:
                mask = self._holes(index, self._image(index)).all(axis=2, keepdims=True)
                write(index, Picture(np.multiply(mask, 255, dtype=np.uint8), 255.0))

            self._each("Writing holes", save)

    def write_damaged(self, missing: Array, folder: Path, paint: Array | None = None) -> None:
        """Write damaged/. The holes are enlarged from the working size, and are transparent."""
        with page_writer([p.file for p in self.pages], folder / "damaged", TRANSPARENT) as write:

            def save(index: int) -> None:
                picture, holes, *_ = self._image(index)
                drawn = resampled(missing[index], holes.shape)[..., None]
                if paint is None:
                    holes = holes | drawn
                else:
                    values = resampled(self._in_own_units(paint, index, picture), holes.shape)
                    picture = filled(picture, drawn & ~holes, np.nan_to_num(values))
                write(index, cut_out(picture, holes) if paint is None or holes.any() else picture)

            self._each("Writing", save)

    def _each(self, doing: str, work: Callable[[int], Result]) -> list[Result]:
        return list(each(work, range(len(self.pages)), doing, self.threads))

    def _image(self, index: int) -> _Image:
        if index in self._kept:
            return self._kept[index]
        picture = self.pages[index].read()
        pixels, size = picture.pixels, picture.pixels.shape[:2]
        mask = self.holes.for_image(self.names, index, size)
        given = declared_holes(picture)
        given = given if mask is None else given | mask[..., None]
        given = given | self.holes.by_value(pixels) if self.holes.values else given
        if pixels.dtype.kind == "f" and (np.isinf(pixels) & ~given).any():
            raise InputError(f"{self.names[index]} holds an infinity; mark missing pixels with NaN")
        is_small = size == self.size == working_size(*size)
        # Shrinking would smear a wild value, so that it could no longer be told from the rest.
        is_exposed = not is_small and pixels.dtype != np.uint8
        wild = wild_values(np.where(given, NAN, pixels)) if is_exposed else None
        masked = 0 if mask is None else int(np.count_nonzero(mask))
        image = _Image(picture, given, masked, wild if wild is not None and wild.any() else None)
        if is_small:
            self._kept[index] = image
        return image

    def _holes(self, index: int, image: _Image) -> Array:
        """The values to replace. Wild ones are among them only if damage was searched for."""
        if self._found is None:
            return image.given
        holes = image.given | self._found[index][..., None]
        return holes if image.wild is None else holes | image.wild

    def _damaged(self, index: int) -> Damaged:
        image = self._image(index)
        holes = self._holes(index, image)
        holes = holes if image.wild is None else holes | image.wild
        holes = holes[..., 0] if holes.shape[2] == 1 else holes
        return Damaged(image.picture.pixels, holes, (self.white or self._span) / self._gains[index])

    def _planes(self, index: int) -> Array:
        pixels, holes, _ = self._damaged(index)
        return to_planes(pixels, holes) * np.float32(self._gains[index])

    def _summary(self, index: int) -> _Summary:
        image = self._image(index)
        pixels, holes = image.picture.pixels, self._holes(index, image)
        size, missing = pixels.shape[:2], np.count_nonzero(holes) / holes.shape[2]
        holes = holes if image.wild is None else holes | image.wild
        if size == self.size:
            small = points = np.where(holes, NAN, pixels)
        else:
            small = np.moveaxis(shrink(to_planes(pixels, holes), self.size), 0, 2)
            points = np.where(resampled(holes, self.size), NAN, resampled(pixels, self.size))
        wild = None if image.wild is None else pixels[image.wild][0]
        return _Summary(small, points, size, image.picture.white, missing, image.masked, wild)

    def _set_samples(self, summaries: list[_Summary]) -> None:
        """Stack the small copies. Mixed depths share the deepest one's range."""
        whites, bands = np.array([(s.white, s.small.shape[2]) for s in summaries]).T
        if len(set(bands)) > 1 and set(bands) != {1, 3}:
            few, many = bands.argmin(), bands.argmax()
            raise InputError(
                f"{self.names[few]} has {bands[few]:g} band(s), but {self.names[many]} has "
                f"{bands[many]:g}; only grey and RGB images can be mixed"
            )
        # A type without a white runs from 0 to 1, or else is in the units of the other images.
        in_units = [s.white == 1 and bool((s.small > _BEYOND_WHITE).any()) for s in summaries]
        self._gains = np.where(in_units, 1, whites.max() / whites)
        samples = self._stacked([summary.small for summary in summaries])
        self._points = samples if self.is_small else self._stacked([s.points for s in summaries])
        is_grey = samples.shape[3] in (1, 3) and all(
            np.array_equal(samples[..., 0], samples[..., band], equal_nan=True)
            for band in range(1, samples.shape[3])
        )
        self.samples = np.ascontiguousarray(samples[..., 0]) if is_grey else samples
        self.white = float(whites.max()) if whites.max() > 1 else None
        self._span = float(np.fmax.reduce(samples, None) - np.fmin.reduce(samples, None)) or 1.0

    def _stacked(self, smalls: list[Array]) -> Array:
        bands = max(small.shape[2] for small in smalls)
        stack = np.empty((len(smalls), *self.size, bands), np.float32)
        for index, small in enumerate(smalls):
            stack[index] = small
        stack *= self._gains[:, None, None, None].astype(np.float32)
        return stack

    def _glimpse(self) -> Array:
        return self._points

    def _in_own_units(self, samples: Array, index: int, picture: Picture) -> Array:
        values = np.atleast_3d(samples[index]) / self._gains[index]
        is_fewer = picture.pixels.shape[2] < values.shape[2]
        return values.mean(axis=2, keepdims=True) if is_fewer else values

    def _check_masks(self, masked: Array) -> None:
        if not self.holes.is_explicit:
            worst = self.names[np.argmax(masked / self._areas)]
            source = f"the mask {self.holes.mask} (most of all for {worst})"
            self.holes.check_sense(masked.sum() / self._areas.sum(), source)

    def _describe(self) -> list[str]:
        bands = np.atleast_3d(self.samples[0]).shape[2]
        kind = {1: "grey", 3: "colour"}.get(bands, f"{bands} bands")
        notes = [f"Read {len(self.pages)} images; working size {dimensions(self.size)}, {kind}"]
        if self.skipped:
            examples = ", ".join(self.skipped[:3]) + ", ..." * (len(self.skipped) > 3)
            notes.append(f"Skipped {len(self.skipped)} other file(s): {examples}")
        return notes


def _typical_size(sizes: Iterable[tuple[int, ...]]) -> Shape:
    """The working size of the median image."""
    return working_size(*np.quantile(list(sizes), 0.5, axis=0, method="higher").tolist())
