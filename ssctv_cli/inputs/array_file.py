"""Images or vectors in one array file: open it, choose its parts, orient them, cut the holes."""

from collections.abc import Callable
from math import prod
from pathlib import Path

import numpy as np

from ssctv_cli.core.repair.pyramid import working_size
from ssctv_cli.core.repair.whole import Repair
from ssctv_cli.core.types import Array, Shape
from ssctv_cli.core.units import as_images
from ssctv_cli.errors import InputError, located
from ssctv_cli.files.archives import check_arrays
from ssctv_cli.files.arrays.rows import is_table
from ssctv_cli.files.arrays.variables import read_variables
from ssctv_cli.files.atomic import write_text
from ssctv_cli.files.images.listing import is_listing
from ssctv_cli.files.images.picture import Picture
from ssctv_cli.files.images.pictures import write_picture
from ssctv_cli.files.spreadsheet import csv_text
from ssctv_cli.inputs.arrays.layout import (
    few,
    find_layout,
    is_column_major,
    is_transparency,
    likely_shape,
)
from ssctv_cli.inputs.arrays.parts import Parts, choose_parts, described, find, title
from ssctv_cli.inputs.collection import Collection, Reading
from ssctv_cli.inputs.marking import cut_out, filled
from ssctv_cli.notation import dimensions

_WHITE = {"uint8": 255, "uint16": 65535}


class ArrayFile(Collection):
    """An array's samples. They are written back a sample a row, each in the form it came in."""

    def __init__(
        self, path: Path, reading: Reading, check_size: Callable[[int, int], None] | None = None
    ) -> None:
        """`check_size` may refuse the number and size of the samples before they are converted."""
        self.path, self.reading, self.holes, self.skipped = path, reading, reading.holes, []
        parts = _parts(path, reading)
        self.layout = find_layout(path, parts, reading.shape, reading.samples)
        stored = self.layout.upright(parts.data)
        check_arrays(path, [(stored.shape, 1)])
        if check_size:
            check_size(len(stored), _clustered_values(stored.shape[1:], reading.shape))

        what = f"{title(path, parts.name)}, {dimensions(parts.data.shape)}"
        axis = "columns" if self.layout.samples_last else "rows"
        self.notes = [f"Read {what}: {len(stored)} samples in {axis}", *parts.notes]
        names = parts.column_names if self.layout.samples_last else parts.row_names
        self.names = names or [str(row) for row in range(len(stored))]
        self._table, self.times = parts.table, None
        if not reading.times and (name := parts.times()):
            self.notes.append(f"The array `{name}` gives their times")
            with located(title(path, name)):
                self.take_times(parts.others.pop(name))
        self.labels = self._take_labels(parts)
        mask, cloudy = self._take_mask(parts), self._take_classes(parts)
        if parts.others:
            self.notes.append(f"Not used: {described(parts.others)}")

        values = stored.astype(np.result_type(stored.dtype, np.float32), order="C")
        self._never = np.isnan(values).all(axis=0, keepdims=True)
        if cloudy is not None and not self._hide(values, cloudy):
            raise InputError(f"--clear names an array of {dimensions(cloudy.shape)}, unlike {what}")
        self.samples, self.white = self._with_holes(values, mask), _WHITE.get(stored.dtype.name)
        if (infinite := self.samples[np.isinf(self.samples)]).size:
            raise InputError(
                f"{path} holds infinity; if that marks holes, give --missing-value={infinite[0]}"
            )
        if self.samples.ndim == 2:
            self.band_names = parts.row_names if self.layout.samples_last else parts.column_names
        self.missing_share = float(np.isnan(self.samples).mean())

    def write(self, result: Repair, folder: Path, *, uncertainty: bool = False) -> None:
        """Write restored.npy, a table in its own form too, and uncertainty.npy if asked."""
        restored = self.layout.as_given(self.restored(result))
        np.save(folder / "restored.npy", restored)
        if self._table:
            table, cells = self._table
            fills = np.where(self.layout.as_given(np.isnan(self.samples)), restored, np.nan)
            changes = cells.copy()
            changes[:] = fills.T if self.layout.samples_last else fills
            table.write(folder, changes)
        if uncertainty:
            deviations = result.quality.uncertainty(np.isnan(self.samples))
            deviations = np.where(self._is_left(), np.nan, deviations).astype(self.samples.dtype)
            np.save(folder / "uncertainty.npy", self.layout.as_given(deviations))

    def write_clusters(self, labels: Array, result: Repair | None, folder: Path) -> None:
        """An image is a file named by its row, and a cluster's vectors are one table."""
        samples = self.restored(result) if result else self.samples
        for label in np.unique(labels):
            (own := folder / str(label)).mkdir(parents=True)
            rows = np.flatnonzero(labels == label)
            if samples.ndim == 2:
                heads = self.band_names or map(str, range(samples.shape[1]))
                columns = dict(zip(heads, samples[rows].T, strict=True))
                names = {"name": [self.names[row] for row in rows]}
                write_text(own / "samples.csv", csv_text(names | columns))
                continue
            for row in rows:
                picture = self._picture(np.atleast_3d(samples[row]))
                write_picture(own / f"{row}.{'png' if picture.white > 1 else 'tif'}", picture)

    def no_data(self, index: int) -> Array:
        """Only the NaN that all samples share is known."""
        never, (_, height, width, bands) = self._never, as_images(self.samples).shape
        never = self.layout.folded(never, (height, width)) if never.ndim == 2 else never
        return as_images(never)[0, ..., :bands]

    def write_holes(self, folder: Path) -> None:
        """Write holes.npy, which lies as restored.npy does."""
        holes = self.layout.as_given(np.isnan(self.samples))
        if self.layout.samples_last and holes.shape == self.layout.stored_shape:
            holes = np.moveaxis(holes, 0, -1)  # since a mask of that shape is read as the data is
        np.save(folder / "holes.npy", holes)

    def write_damaged(self, missing: Array, folder: Path, paint: Array | None = None) -> None:
        """Write damaged.npy."""
        damaged = self.samples.copy()
        damaged[missing] = np.nan if paint is None else paint[missing]
        np.save(folder / "damaged.npy", self.layout.as_given(damaged))

    def _picture(self, values: Array) -> Picture:
        """Grey or RGB at the depth that the array had, and anything else as floats."""
        if not self.white or values.shape[2] not in (1, 3):
            return Picture(values, 1.0)
        empty = Picture(np.zeros(values.shape, np.min_scalar_type(int(self.white))), self.white)
        picture = filled(empty, ~(holes := np.isnan(values)), values)
        return cut_out(picture, holes) if holes.any() else picture

    def _take_classes(self, parts: Parts) -> Array | None:
        """The holes that --clear marks."""
        if not (clear := self.reading.clear):
            return None
        return ~np.isin(parts.others.pop(find(parts.others, clear.layer)), clear.values)

    def _take_labels(self, parts: Parts) -> Array | None:
        if name := parts.labels(len(self.names)):
            self.notes.append(f"Its labels are {name}")
            return parts.others.pop(name).ravel()
        if self.reading.label_column:
            raise InputError(
                f"{parts.labels_name} of {self.path} is no vector of {len(self.names)} labels"
            )
        return None

    def _take_mask(self, parts: Parts) -> Array | None:
        """The holes that --mask marks, or else the file's own mask."""
        holes = self.reading.holes
        if holes.mask and is_listing(holes.mask):
            raise InputError(f"the mask of {self.path} must be one image or array, not a folder")
        if holes.mask:
            values, is_explicit = holes.array, holes.is_explicit
        elif name := parts.mask():
            self.notes.append(f"Its mask is {name}")
            values, is_explicit = parts.others.pop(name), name.lower().endswith("missing")
        else:
            return None
        source = f"the mask in {holes.mask or self.path}"
        if values.dtype.kind not in "buif" or not values.size:
            raise InputError(f"{source} is no array of numbers")
        mask = holes.marked(values)
        if not is_explicit:
            holes.check_sense(float(mask.mean()), source)
        return mask

    def _with_holes(self, values: Array, mask: Array | None) -> Array:
        """Holes go in before anything is judged, so that the values under them decide nothing."""
        if values.shape[3:] == (4,):
            self._hide(values, mask)
            values = self._without_alpha(values)
        pixels = values if values.ndim == 4 else values[..., None]
        pixels[self.reading.holes.by_value(pixels)] = np.nan
        if self._hide(values, mask):
            mask = None  # otherwise it may have the shape of the images in flat vectors
        samples = self._from_flat(values, mask) if values.ndim == 2 else self._checked(values)
        if mask is not None and not self._hide(samples, mask):
            raise InputError(
                f"the mask in {self.reading.holes.mask or self.path} has the size "
                f"{dimensions(mask.shape)}, but the samples have {dimensions(samples.shape)}"
            )
        return samples

    def _hide(self, values: Array, mask: Array | None) -> bool:
        """Cut the holes of `mask`, and say whether it fits."""
        holes = None if mask is None else self.layout.spread(mask, values.shape)
        if holes is not None:
            values[holes] = np.nan
        return holes is not None

    def _without_alpha(self, images: Array) -> Array:
        """Make holes of the transparent pixels, if the images are RGBA."""
        if not (is_transparency(images) if self.reading.alpha is None else self.reading.alpha):
            self.notes.append("Its fourth band is data; if it is transparency, give --alpha")
            return images
        self.notes.append("Its fourth band is transparency; if it is data, give --no-alpha")
        alpha = images[..., 3:]
        return np.where(alpha == np.fmax.reduce(alpha, axis=None), images[..., :3], np.nan)

    def _checked(self, images: Array) -> Array:
        size, found = self.reading.shape, dimensions(images.shape[1:3])
        if size and size != images.shape[1:3]:
            raise InputError(f"--shape is {dimensions(size)}, but the images are {found}")
        bands = f", with {images.shape[3]} band(s)" if images.ndim == 4 else ""
        self.notes.append(f"Each is an image of {found}{bands}")
        return images

    def _from_flat(self, rows: Array, mask: Array | None) -> Array:
        """Images of the size that the user gave, or else the plain vectors."""
        size, d, is_matlab = self.reading.shape, rows.shape[1], self.path.suffix.lower() == ".mat"
        if size is None:
            guess = likely_shape(rows, is_matlab)
            hint = f"; they look like images, so try --shape {dimensions(guess)}" if guess else ""
            self.notes.append(f"With no --shape, each is a plain vector of {d} values{hint}")
            return rows
        if prod(size) != d:
            hint = (
                "; if one column holds labels, give --label-column" if d == prod(size) + 1 else ""
            )
            raise InputError(
                f"--shape {dimensions(size)} needs {prod(size)} values a sample, "
                f"but {self.path} has {d}{hint}"
            )
        seen = few(rows).copy()
        if mask is not None and (holes := self.layout.spread(mask, (len(rows), *size))) is not None:
            for either_way in (few(holes), few(holes).swapaxes(1, 2)):
                seen[either_way.reshape(seen.shape)] = np.nan
        wanted = self.reading.pixel_order
        self.layout.column_major = (
            wanted == "columns" if wanted else is_column_major(seen, size, in_doubt=is_matlab)
        )
        order = "column-major" if self.layout.column_major else "row-major"
        self.notes.append(f"Each is an image of {dimensions(size)}, in {order} order")
        return self.layout.folded(rows, size)


def _parts(path: Path, reading: Reading) -> Parts:
    if len(reading.variables) > 1:
        raise InputError("--variable repeats only for NetCDF and Zarr")
    if not is_table(path):
        return choose_parts(path, read_variables(path), reading)
    from ssctv_cli.inputs.arrays.columns import table_parts  # which imports pandas

    return table_parts(path, reading)


def _clustered_values(sample: tuple[int, ...], size: Shape | None) -> int:
    """Large images are clustered as small copies."""
    height, width, *bands = sample if len(sample) > 1 else size or (0, 0)
    return prod([*working_size(height, width), *bands]) if height else sample[0]
