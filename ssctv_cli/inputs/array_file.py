"""Images or vectors in one array file: open it, choose its parts, orient them, cut the holes."""

from collections.abc import Callable
from math import prod
from pathlib import Path

import numpy as np

from ssctv_cli.core.types import Array
from ssctv_cli.errors import InputError
from ssctv_cli.files.arrays.limits import check_arrays
from ssctv_cli.files.arrays.rows import is_table
from ssctv_cli.files.arrays.variables import read_variables
from ssctv_cli.files.images.listing import is_listing
from ssctv_cli.inputs.arrays import orientation
from ssctv_cli.inputs.arrays.parts import Parts, choose_parts, described, title
from ssctv_cli.inputs.arrays.transparency import is_transparency
from ssctv_cli.inputs.collection import Collection, Reading
from ssctv_cli.notation import dimensions

_WHITE = {"uint8": 255, "uint16": 65535}


class ArrayFile(Collection):
    """An array's samples. They are written back a sample a row, each in the form it came in."""

    def __init__(
        self, path: Path, reading: Reading, check_size: Callable[[int, int], None] | None = None
    ) -> None:
        """`check_size` may refuse the number and size of the samples before they are converted."""
        self.path, self.reading, self.skipped = path, reading, []
        parts = _parts(path, reading)
        stored = parts.data
        self._stored_shape, self.white = stored.shape, _WHITE.get(stored.dtype.name)
        self._samples_last = (
            reading.samples == "columns"
            if reading.samples
            else orientation.has_samples_last(path, parts, reading.shape)
        )
        sample = stored.shape[:-1] if self._samples_last else stored.shape[1:]
        self._bands_first = orientation.has_bands_first(sample, reading.shape)
        self._is_flat, self._column_major = stored.ndim == 2, False
        count = stored.size // prod(sample)
        check_arrays(path, [(stored.shape, 1)])
        if check_size:
            check_size(count, prod(sample))

        axis = "columns" if self._samples_last else "rows"
        what = f"{title(path, parts.name)}, {dimensions(stored.shape)}"
        self.notes = [f"Read {what}: {count} samples in {axis}", *parts.notes]
        given_names = parts.column_names if self._samples_last else parts.row_names
        self.names = given_names or [str(row) for row in range(count)]
        labels_name = parts.labels(count)
        if parts.labels_name and not labels_name and reading.label_column:
            raise InputError(f"{parts.labels_name} of {path} is no vector of {count} labels")
        self.labels = parts.others[labels_name].ravel() if labels_name else None
        mask_name = None if reading.holes.mask else parts.mask()
        self.notes += [f"Its labels are {labels_name}"] * bool(labels_name)
        self.notes += [f"Its mask is {mask_name}"] * bool(mask_name)
        if unused := {k: v for k, v in parts.others.items() if k not in (labels_name, mask_name)}:
            self.notes.append(f"Not used: {described(unused)}")

        values = self._upright(stored).astype(np.result_type(stored.dtype, np.float32), order="C")
        self.samples = self._with_holes(values, self._mask(parts, mask_name))
        self.missing_share = float(np.isnan(self.samples).mean())

    def damaged_names(self) -> list[str]:
        return ["damaged.npy"]

    def write_restored(self, restored: Array, folder: Path) -> None:
        """Write restored.npy."""
        np.save(folder / "restored.npy", self._as_given(restored))

    def write_holes(self, holes: Array, folder: Path) -> None:
        """Write holes.npy, which lies as restored.npy does."""
        holes = self._as_given(holes)
        if self._samples_last and holes.shape == self._stored_shape:
            holes = np.moveaxis(holes, 0, -1)  # since a mask of that shape is read as the data is
        np.save(folder / "holes.npy", holes)

    def write_damaged(self, missing: Array, folder: Path, paint: Array | None = None) -> None:
        """Write damaged.npy."""
        damaged = self.samples.copy()
        damaged[missing] = np.nan if paint is None else paint[missing]
        np.save(folder / "damaged.npy", self._as_given(damaged))

    def _upright(self, array: Array) -> Array:
        """An array that lies as the data does, with its samples first and its bands last."""
        array = np.moveaxis(array, -1, 0) if self._samples_last else array
        return np.moveaxis(array, 1, 3) if self._bands_first else array

    def _as_given(self, samples: Array) -> Array:
        samples = samples.swapaxes(1, 2) if self._column_major else samples
        samples = np.moveaxis(samples, 3, 1) if self._bands_first else samples
        return samples.reshape(len(samples), -1) if self._is_flat else samples

    def _mask(self, parts: Parts, inner: str | None) -> Array | None:
        """The holes that --mask marks, or else the file's own mask."""
        holes = self.reading.holes
        if holes.mask and is_listing(holes.mask):
            raise InputError(f"the mask of {self.path} must be one image or array, not a folder")
        if holes.mask:
            values, is_explicit = holes.array, holes.is_explicit
        elif inner:
            values, is_explicit = parts.others[inner], inner.lower().endswith("missing")
        else:
            return None
        if values.dtype.kind not in "buif" or not values.size:
            raise InputError(f"the mask in {holes.mask or self.path} is no array of numbers")
        mask = holes.marked(values)
        if not is_explicit:
            holes.check_sense(float(mask.mean()), f"the mask in {holes.mask or self.path}")
        return mask

    def _with_holes(self, values: Array, mask: Array | None) -> Array:
        """Holes go in before anything is judged, so that the values under them decide nothing."""
        values = self._without_alpha(values, mask)
        pixels = values if values.ndim == 4 else values[..., None]
        pixels[self.reading.holes.by_value(pixels)] = np.nan
        if mask is not None and (fitted := self._fitted(mask, values.shape)) is not None:
            values[fitted], mask = np.nan, None
        samples = self._as_images(values, mask)
        if mask is not None:  # one in the shape of the images that flat vectors hold
            if (fitted := self._fitted(mask, samples.shape)) is None:
                raise InputError(
                    f"the mask in {self.reading.holes.mask or self.path} has the size "
                    f"{dimensions(mask.shape)}, but the samples have {dimensions(samples.shape)}"
                )
            samples[fitted] = np.nan
        return samples

    def _fitted(self, mask: Array, shape: tuple[int, ...]) -> Array | None:
        """A mask for each value, for each pixel or for all samples alike, spread over `shape`."""
        if mask.shape == self._stored_shape:
            return self._upright(mask)[..., : shape[-1]]  # without any alpha band
        ways = [mask, np.moveaxis(mask, -1, 0)] if self._samples_last and mask.ndim else [mask]
        if self._bands_first or (self._samples_last and mask.ndim == len(shape) == 4):
            ways += [np.moveaxis(way, 1, 3) for way in ways if way.ndim == 4]
        for way in (way.squeeze() for way in ways):
            for axes in (range(len(shape)), range(3), range(1, 3), range(1, 4)):
                spread = [side if axis in axes else 1 for axis, side in enumerate(shape)]
                if way.shape == tuple(side for side in spread if side > 1):
                    return np.broadcast_to(way.reshape(spread), shape)
        return None

    def _without_alpha(self, values: Array, mask: Array | None) -> Array:
        """Make holes of the transparent pixels of RGBA images."""
        if values.shape[3:] != (4,):
            return values
        if mask is not None and (fitted := self._fitted(mask, values.shape)) is not None:
            values[fitted] = np.nan
        is_alpha = self.reading.alpha
        if not (is_transparency(values) if is_alpha is None else is_alpha):
            self.notes.append("Its fourth band is data; if it is transparency, give --alpha")
            return values
        self.notes.append("Its fourth band is transparency; if it is data, give --no-alpha")
        alpha = values[..., 3:]
        return np.where(alpha == np.fmax.reduce(alpha, axis=None), values[..., :3], np.nan)

    def _as_images(self, values: Array, mask: Array | None) -> Array:
        """Fold flat vectors into images of the size that the user gave."""
        size, found = self.reading.shape, values.shape[1:]
        is_matlab = self.path.suffix.lower() == ".mat"
        if not self._is_flat:
            if size and size != found[:2]:
                raise InputError(
                    f"--shape is {dimensions(size)}, but the images are {dimensions(found[:2])}"
                )
            bands = f", with {found[2]} band(s)" if found[2:] else ""
            self.notes.append(f"Each is an image of {dimensions(found[:2])}{bands}")
            return values
        if size is None:
            guess = orientation.likely_shape(values, is_matlab)
            hint = f"; they look like images, so try --shape {dimensions(guess)}" if guess else ""
            self.notes.append(f"With no --shape, each is a plain vector of {found[0]} values{hint}")
            return values
        if prod(size) != found[0]:
            hint = "; if one column holds labels, give --label-column"
            raise InputError(
                f"--shape {dimensions(size)} needs {prod(size)} values a sample, "
                f"but {self.path} has {found[0]}{hint if found[0] == prod(size) + 1 else ''}"
            )
        seen = orientation.few(values).copy()
        if mask is not None and (fitted := self._fitted(mask, (len(values), *size))) is not None:
            for hidden in (orientation.few(fitted), orientation.few(fitted).swapaxes(1, 2)):
                seen[hidden.reshape(seen.shape)] = np.nan  # in either order
        self._column_major = (
            self.reading.pixel_order == "columns"
            if self.reading.pixel_order
            else orientation.is_column_major(seen, size, in_doubt=is_matlab)
        )
        order = "column-major" if self._column_major else "row-major"
        self.notes.append(f"Each is an image of {dimensions(size)}, in {order} order")
        if self._column_major:
            return np.ascontiguousarray(values.reshape(-1, *size[::-1]).swapaxes(1, 2))
        return values.reshape(-1, *size)


def _parts(path: Path, reading: Reading) -> Parts:
    if not is_table(path):
        return choose_parts(path, read_variables(path), reading.variable, reading.label_column)
    from ssctv_cli.inputs.arrays.columns import table_parts  # which imports pandas

    return table_parts(path, reading.label_column, reading.shape)
