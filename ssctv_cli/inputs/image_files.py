"""Images in a folder or zip: clustered at a working size, restored at their own."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path, PurePosixPath
from typing import TypeVar

import numpy as np
from PIL import Image
from tqdm import tqdm

from ssctv_cli.core.repair.pyramid import fill_from_small, shrink, to_planes
from ssctv_cli.core.types import Array, Shape
from ssctv_cli.errors import InputError
from ssctv_cli.files.images.listing import Entry
from ssctv_cli.files.images.pictures import Picture, output_names, read_picture, write_picture
from ssctv_cli.inputs.collection import Collection, Reading
from ssctv_cli.notation import dimensions

Result = TypeVar("Result")
MAX_NATIVE_PIXELS = 64 * 64  # images of one size up to this are not shrunk
WORKING_PIXELS = 48 * 48
_SIZE_PROBES = 9
_WORTH_A_THREAD = 10_000  # pixels; on smaller images, threads only compete for the interpreter
_PIXELS_IN_FLIGHT = 16_000_000  # about 1 GiB while being restored


class ImageFiles(Collection):
    """Only the small copies are kept; a file is decoded again when it is restored."""

    def __init__(self, entries: list[Entry], skipped: list[str], reading: Reading) -> None:
        self.entries, self.skipped, self.holes = entries, skipped, reading.holes
        self.names = [entry.name for entry in entries]
        folders = [str(PurePosixPath(name).parent) for name in self.names]
        self.labels = np.array(folders) if len(set(folders)) > 1 else None

        probes = entries[:: len(entries) // _SIZE_PROBES + 1]
        sizes = np.array([read_picture(entry).pixels.shape[:2] for entry in probes])
        self.size = reading.shape or working_size(*np.median(sizes, axis=0))
        largest = int(sizes.prod(axis=1).max())
        cores = (os.cpu_count() or 1) if largest > _WORTH_A_THREAD else 1
        self.threads = min(max(_PIXELS_IN_FLIGHT // largest, 1), cores)
        smalls, whites, counts = zip(*self._each("Reading", self._small), strict=True)
        pixels, missing, masked = np.sum(counts, axis=0)
        if not self.holes.is_explicit:
            worst = self.names[int(np.argmax([count[2] / count[0] for count in counts]))]
            self.holes.check_sense(
                masked / pixels, f"the mask {self.holes.mask} (most of all for {worst})"
            )
        self.missing_share = float(missing / pixels)

        self.gains = max(whites) / np.array(whites)  # mixed depths share the deepest one's range
        is_colour = any(len(s) == 3 and np.nanmax(np.ptp(s, axis=0), initial=0) > 0 for s in smalls)
        self.samples = np.empty((len(entries), *self.size, 3 if is_colour else 1), np.float32)
        for sample, small, gain in zip(self.samples, smalls, self.gains, strict=True):
            sample[:] = np.moveaxis(small[: sample.shape[2]], 0, 2) * gain
        self.samples = self.samples if is_colour else self.samples[..., 0]
        kind = "colour" if is_colour else "grey"
        self.notes = [f"Read {len(entries)} images; working size {dimensions(self.size)}, {kind}"]
        if skipped:
            examples = ", ".join(skipped[:3]) + ", ..." * (len(skipped) > 3)
            self.notes.append(f"Skipped {len(skipped)} other file(s): {examples}")

    def _each(self, doing: str, work: Callable[[int], Result]) -> Iterator[Result]:
        pool, count = ThreadPoolExecutor(self.threads), len(self.entries)
        try:
            results = (pool.map if self.threads > 1 else map)(work, range(count))
            yield from tqdm(results, doing, count, unit="image", delay=0.5)
        finally:
            pool.shutdown(cancel_futures=True)

    def _load(self, index: int) -> tuple[Picture, Array, int]:
        """The picture, all of its holes, and how many of them its mask marks."""
        picture = read_picture(self.entries[index])
        holes = picture.holes | self.holes.by_value(picture.pixels)
        mask = self.holes.for_image(self.names, index, holes.shape)
        if mask is None:
            return picture, holes, 0
        return picture, holes | mask, int(np.count_nonzero(mask))

    def _small(self, index: int) -> tuple[Array, float, tuple[int, int, int]]:
        picture, holes, masked = self._load(index)
        small = shrink(to_planes(picture.pixels, holes), self.size)
        if picture.pixels.dtype.kind == "f" and np.isinf(picture.pixels[~holes]).any():
            raise InputError(f"{self.names[index]} holds an infinity; mark missing pixels with NaN")
        return small, picture.white, (holes.size, int(np.count_nonzero(holes)), masked)

    def restored_names(self) -> list[str]:
        return [f"restored/{name}" for name in output_names(self.names)]

    def write_restored(self, restored: Array, folder: Path) -> None:
        names = self.restored_names()

        def write(index: int) -> None:
            picture, holes, _ = self._load(index)
            small = restored[index].reshape(*self.size, -1) / self.gains[index]
            write_picture(folder / names[index], _repaired(picture, holes, small), picture.profile)

        list(self._each("Restoring", write))

    def damaged_names(self) -> list[str]:
        return [f"damaged/{name}" for name in output_names(self.names, {".png", ".tif", ".tiff"})]

    def write_damaged(self, missing: Array, folder: Path) -> None:
        names = self.damaged_names()

        def write(index: int) -> None:
            picture, holes, _ = self._load(index)
            drawn = Image.fromarray(missing[index]).resize(
                holes.shape[::-1], Image.Resampling.NEAREST
            )
            seen = ~(holes | np.asarray(drawn))[..., None]
            if picture.pixels.dtype in (np.uint8, np.uint16):
                opaque = np.full_like(picture.pixels[..., :1], picture.white)
                damaged = np.dstack([picture.pixels, opaque]) * seen
            else:
                damaged = np.where(seen, picture.pixels, np.nan).astype(np.float32)
            write_picture(folder / names[index], damaged, picture.profile)

        list(self._each("Writing", write))


def working_size(height: float, width: float) -> Shape:
    scale = 1 if height * width <= MAX_NATIVE_PIXELS else np.sqrt(WORKING_PIXELS / (height * width))
    return max(round(height * scale), 1), max(round(width * scale), 1)


def _repaired(picture: Picture, holes: Array, small: Array) -> Array:
    """The picture with its holes filled from `small`, its (h, w, channels) restored copy."""
    pixels = picture.pixels.copy()
    if not holes.any():
        return pixels
    if small.shape[2] != pixels.shape[2]:
        small = small.mean(axis=2, keepdims=True).repeat(pixels.shape[2], axis=2)
    small = np.ascontiguousarray(np.moveaxis(small, 2, 0), dtype=np.float32)
    if small.shape[1:] != holes.shape:
        small = fill_from_small(to_planes(pixels, holes), small)
    where = np.flatnonzero(holes)
    values = small.reshape(len(small), -1)[:, where].T
    if pixels.dtype.kind != "f":
        values = np.rint(values, dtype=float).clip(
            np.iinfo(pixels.dtype).min, np.iinfo(pixels.dtype).max
        )
    pixels.reshape(-1, pixels.shape[2])[where] = values
    return pixels
