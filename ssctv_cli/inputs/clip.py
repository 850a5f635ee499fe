"""A video or an animation: its frames are the images, and it is written back as it plays."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from ssctv_cli.core.repair.pyramid import working_size
from ssctv_cli.core.repair.small_frames import size_within
from ssctv_cli.core.repair.whole import Repair
from ssctv_cli.core.types import Array
from ssctv_cli.errors import InputError
from ssctv_cli.files.atomic import naming_full_disk
from ssctv_cli.files.images.pictures import write_picture
from ssctv_cli.inputs.collection import Comparison, Reading
from ssctv_cli.inputs.image_files import ImageFiles
from ssctv_cli.inputs.marking import filled
from ssctv_cli.inputs.pages import frame_pages, open_clip
from ssctv_cli.inputs.progress import progress_bar
from ssctv_cli.inputs.small_copies import HoledImage, SmallCopy

_DAY = 86_400  # seconds
_SMALL_PIXELS = 2**20  # of all the frames' small copies together, unless they are to be clustered
_LEAST_SMALL = 8 * 8
_SHOWN_SIDE = 640  # the report's page shows larger frames at a fraction of their size
_POINTS = 6  # a small copy's pixel is the mean of at least this many, squared


class Clip(ImageFiles):
    """`check_size` is given if the frames are to be clustered, and may refuse their number."""

    writes_frames = True  # into restored/, beside the clip

    def __init__(
        self, path: Path, reading: Reading, check_size: Callable[[int, int], None] | None
    ) -> None:
        self.file = file = open_clip(path)
        count, size = len(file.times), reading.shape or working_size(*file.size)
        if check_size:
            check_size(count, size[0] * size[1])
        elif not reading.shape:
            size = size_within(*size, max(_SMALL_PIXELS // count, _LEAST_SMALL))
        super().__init__(frame_pages(file), [], replace(reading, shape=size))
        self.times = file.times / _DAY
        self.notes[0] = f"Read {count} frame(s) of {file.size[0]} x {file.size[1]}, {file.kind}"

    def write(self, result: Repair, folder: Path, *, uncertainty: bool = False) -> None:
        """Write restored.mp4, or whatever the input's container is, and the frames."""
        frames = folder / "restored" if self.writes_frames else None
        self._write_clip(result, folder / f"restored{self.file.suffix}", frames)
        if uncertainty:
            self.write_uncertainty(result, folder)

    def write_only_clip(self, result: Repair, path: Path) -> None:
        """Write just the clip, whole or not at all."""
        path.parent.mkdir(parents=True, exist_ok=True)
        with (
            TemporaryDirectory(dir=path.parent, prefix=".ssctv-") as folder,
            naming_full_disk(path),
        ):
            written = self._write_clip(result, Path(folder, path.name))
            if written.name != path.name:
                raise InputError(f"{path.name} cannot hold these frames; name it {written.name}")
            written.rename(path)

    def _write_clip(self, result: Repair, path: Path, frames: Path | None = None) -> Path:
        """Write the clip, and its frames as PNG into the new folder `frames`.

        Returns `path`, or the same with .mkv if that container cannot hold the frames.
        """
        if frames:
            frames.mkdir()
        with progress_bar("Writing") as progress:

            def restored(index: int) -> tuple[Array, Array]:
                image, picture = self._repaired(result, index)
                if frames:
                    write_picture(frames / self.pages[index].file, picture)
                progress((index + 1) / len(self.pages))
                return picture.pixels, image.holes.max(axis=2)

            return self.file.rewrite(path, restored)

    def compare(self, result: Repair | None, show: Callable[[Comparison], None]) -> None:
        """The clip itself shows the full size."""
        if not result or (step := max(self.file.size) // _SHOWN_SIDE) <= 1:
            return super().compare(result, show)

        def compare(index: int) -> None:
            image = _thinned(self._image(index), step)
            after = filled(image.picture, image.holes, result.restored[index][::step, ::step])
            stacks = image.picture.pixels, after.pixels, image.given & image.holes, image.holes
            before, repaired, given, holes = (stack[None] for stack in stacks)
            show(Comparison(index, before, repaired, given, holes))

        self._each("Drawing", compare)

    def _small_copies(self) -> list[SmallCopy]:
        """Means of only some of a large frame's pixels, which is several times as quick."""
        step = max(min(np.floor_divide(self.file.size, self.size)) // _POINTS, 1)

        def small_copy(index: int) -> SmallCopy:
            image = self._image(index)
            missing = np.count_nonzero(holes := image.holes) / holes.shape[2]
            copy = _thinned(image, step).small_copy(self.size)
            return copy._replace(size=self.file.size, missing=missing)

        return self._each("Reading", small_copy)


def _thinned(image: HoledImage, step: int) -> HoledImage:
    """Every `step`th pixel, down and across."""
    parts = {
        name: np.ascontiguousarray(part[::step, ::step])
        for name, part in image._asdict().items()
        if isinstance(part, np.ndarray)
    }
    pixels = np.ascontiguousarray(image.picture.pixels[::step, ::step])
    return image._replace(picture=replace(image.picture, pixels=pixels), **parts)  # type: ignore[arg-type]
