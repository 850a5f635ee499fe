"""Images or vectors in one array file."""

from math import prod
from pathlib import Path

import numpy as np

from ssctv_cli.core.types import Array, Shape
from ssctv_cli.errors import InputError, unknown
from ssctv_cli.files.arrays.variables import LABEL_NAMES, is_vector, named, read_variables
from ssctv_cli.files.images.listing import is_listing
from ssctv_cli.inputs.collection import Collection, Reading
from ssctv_cli.inputs.flat_images import is_column_major, likely_shape
from ssctv_cli.inputs.holes import MASK_NAMES, Holes
from ssctv_cli.notation import dimensions

_DATA_NAMES = ("images", "fea", "x", "data", "y")


class ArrayFile(Collection):
    def __init__(self, path: Path, reading: Reading) -> None:
        self.path, self.reading, self.skipped = path, reading, []
        self.is_matlab = path.suffix.lower() == ".mat"
        variables = read_variables(path, reading.label_column)
        name = self._data_name(variables)
        stored = variables.pop(name)
        self.labels = own_labels(variables, stored.shape)
        if name == "table":
            stored = _without_empty_end(stored, reading.shape)
        self.last = self._samples_last(name, stored.shape)
        values = self._samples_first(stored).astype(np.result_type(stored.dtype, np.float32))
        if self.labels is not None and len(self.labels) != len(values):
            self.labels = None
        has_alpha = values.shape[3:] == (4,) and _is_alpha(values[..., 3], stored.dtype)
        if has_alpha:
            values = np.where(values[..., 3:] < values[..., 3].max(), np.nan, values[..., :3])
        self.given_shape, self.names = values.shape, [str(row) for row in range(len(values))]
        what = path.name if name in ("array", "table") else f"{name} of {path.name}"
        axis = "columns" if self.last else "rows"
        self.notes = [f"Read {what}, {dimensions(stored.shape)}: {len(values)} samples in {axis}"]
        self.notes += ["Its fourth channel is transparency"] * has_alpha

        # Holes in the array's own layout go in first, so that hidden values decide nothing.
        holes, inner = reading.holes, named(variables, MASK_NAMES)
        values[holes.by_value(values if values.ndim == 4 else values[..., None])] = np.nan
        mask = self._mask(holes, variables[inner] if inner else None, inner == "missing")
        if mask is not None and mask.shape == stored.shape:
            mask = self._samples_first(mask)
        applied = mask is None or _hide(values, mask)
        self.column_major = False
        self.samples = self._as_images(values)
        if not applied and mask is not None and not _hide(self.samples, mask):
            raise InputError(
                f"the mask {holes.mask or inner} has the size {dimensions(mask.shape)}, "
                f"but the samples have {dimensions(self.samples.shape)}"
            )
        self.missing_share = float(np.isnan(self.samples).mean())

    def _data_name(self, variables: dict[str, Array]) -> str:
        tables = {k: v for k, v in variables.items() if 2 <= v.ndim <= 4 and v.dtype.kind in "buif"}
        if self.reading.variable:
            if self.reading.variable not in tables:
                raise unknown("variable", self.reading.variable, tables)
            return self.reading.variable
        tables = {k: v for k, v in tables.items() if k.lower() not in MASK_NAMES and v.size}
        tables = {k: v for k, v in tables.items() if not is_vector(v)} or tables
        known = [name for name in tables if name.lower() in _DATA_NAMES] or list(tables)
        if not known:
            raise InputError(f"{self.path} holds no real-valued array with 2 to 4 axes")
        if len(known) > 1:
            raise InputError(f"{self.path} holds {', '.join(known)}; choose one with --variable")
        return known[0]

    def _samples_last(self, name: str, shape: tuple[int, ...]) -> bool:
        if self.reading.samples:
            return self.reading.samples == "columns"
        clues = []  # each says whether (first, last) would fit
        if size := self.reading.shape:
            clues.append(tuple(prod(rest[:2]) == prod(size) for rest in (shape[1:], shape[:-1])))
        if self.labels is not None:
            clues.append((len(self.labels) == shape[0], len(self.labels) == shape[-1]))
        if len(shape) == 4:
            clues.append((shape[3] in (1, 3), shape[2] in (1, 3)))
        if len(shape) == 3 and self.is_matlab:
            clues.append((shape[1] == shape[2], shape[0] == shape[1]))
        for first, last in clues:
            if first != last:
                return last
        if self.is_matlab and name.lower() != "fea":
            raise InputError(
                f"{self.path}: {name} is {dimensions(shape)}, which could be {shape[0]} or "
                f"{shape[-1]} samples; give --samples rows or --samples columns"
            )
        return False

    def _samples_first(self, array: Array) -> Array:
        return np.moveaxis(array, -1, 0) if self.last else array

    def _mask(self, holes: Holes, inner: Array | None, explicit: bool) -> Array | None:
        if holes.mask and is_listing(holes.mask):
            raise InputError(f"the mask of {self.path} must be one image or array, not a folder")
        values = holes.array if holes.mask else inner
        if values is None:
            return None
        if not (holes.is_explicit if holes.mask else explicit):
            holes.check_sense(
                float(holes.marked(values).mean()), f"the mask in {holes.mask or self.path}"
            )
        return holes.marked(values)

    def _as_images(self, values: Array) -> Array:
        size, found = self.reading.shape, values.shape[1:]
        if values.ndim == 4 and found[2] > 4:
            raise InputError(
                f"{self.path}: colour images must be (n, h, w, channels), not {values.shape}"
            )
        if values.ndim > 2:
            if size and size != found[:2]:
                raise InputError(
                    f"--shape is {dimensions(size)}, but the images are {dimensions(found)}"
                )
            self.notes.append(f"Each is an image of {dimensions(found)}")
            return values
        if size is None:
            guess = likely_shape(values, self.is_matlab)
            hint = f"; they look like images, so try --shape {dimensions(guess)}" if guess else ""
            self.notes.append(f"With no --shape, each is a plain vector of {found[0]} values{hint}")
            return values
        if prod(size) != found[0]:
            hint = "; if one column holds labels, give --label-column" * (
                found[0] == prod(size) + 1
            )
            raise InputError(
                f"--shape {dimensions(size)} needs {prod(size)} values a sample, "
                f"but {self.path} has {found[0]}{hint}"
            )
        self.column_major = is_column_major(values, size, in_doubt=self.is_matlab)
        if self.reading.pixel_order:
            self.column_major = self.reading.pixel_order == "columns"
        order = "column-major" if self.column_major else "row-major"
        self.notes.append(f"Each is an image of {dimensions(size)}, in {order} order")
        if self.column_major:
            return values.reshape(-1, *size[::-1]).swapaxes(1, 2)
        return values.reshape(-1, *size)

    def restored_names(self) -> list[str]:
        return ["restored.npy"]

    def write_restored(self, restored: Array, folder: Path) -> None:
        self._save(folder / "restored.npy", restored)

    def damaged_names(self) -> list[str]:
        return ["damaged.npy"]

    def write_damaged(self, missing: Array, folder: Path) -> None:
        damaged = self.samples.copy()
        damaged[missing] = np.nan
        self._save(folder / "damaged.npy", damaged)

    def _save(self, path: Path, images: Array) -> None:
        """A sample a row, each in the form in which it came."""
        np.save(
            path, (images.swapaxes(1, 2) if self.column_major else images).reshape(self.given_shape)
        )


def own_labels(variables: dict[str, Array], counts: tuple[int, ...]) -> Array | None:
    """The vector with one of `counts` entries that has a label's name, or is the only one."""
    vectors = {k: v for k, v in variables.items() if is_vector(v) and v.size in counts}
    name = named(vectors, LABEL_NAMES, or_only=True)
    return vectors[name].ravel() if name else None


def _hide(values: Array, mask: Array) -> bool:
    """Apply one mask for all or one a sample, if it fits."""
    if mask.shape in (values.shape, values.shape[:3]):
        values[mask] = np.nan
    elif mask.shape == values.shape[1:3] or (
        values.ndim == 2 and mask.shape == (1, values.shape[1])
    ):
        values[:, mask.reshape(values.shape[1:3])] = np.nan
    else:
        return False
    return True


def _is_alpha(channel: Array, stored: np.dtype) -> bool:
    """Transparency is largely opaque, unlike a fourth band of measurements."""
    return bool(np.mean(channel == (np.iinfo(stored).max if stored.kind == "u" else 1)) > 0.2)


def _without_empty_end(table: Array, size: Shape | None) -> Array:
    """Lines that end in a separator add columns that hold nothing."""
    width = table.shape[1]
    while width > 1 and width != prod(size or [0]) and np.isnan(table[:, width - 1]).all():
        width -= 1
    return table[:, :width]
