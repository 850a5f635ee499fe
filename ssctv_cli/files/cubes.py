"""NetCDF and Zarr: variables over time and two axes of space, read and written in blocks.

The result is a copy of the file in which only the repaired values differ, so that all else stays
as it was: other variables, groups, attributes, chunks and compression.
"""

import shutil
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from itertools import count
from pathlib import Path
from typing import Any, Self

import numpy as np

from ssctv_cli.core.types import Array
from ssctv_cli.errors import InputError
from ssctv_cli.files.arrays.names import TIME_HEADS

_SUFFIXES = {".nc", ".nc3", ".nc4", ".cdf", ".netcdf", ".zarr"}
_BAND_AXES = ("band", "bands", "channel", "variable", "wavelength")
_MEAN_DAYS = {"month": 365.2422 / 12, "year": 365.2422}  # as CF defines these units
_BLOCK_BYTES = 2**24
_INHERITED = ("units", "grid_mapping", "coordinates")  # by the uncertainty


def is_cube(path: Path) -> bool:
    """Whether `path` is a NetCDF file or a Zarr store."""
    is_store = any((path / name).is_file() for name in ("zarr.json", ".zgroup"))
    return is_store or path.suffix.lower() in _SUFFIXES


@contextmanager
def open_cube(path: Path) -> Iterator[Any]:
    """The file as a lazy xarray Dataset of the stored numbers."""
    if not all(map(find_spec, ("xarray", "dask", "zarr" if path.is_dir() else "netCDF4"))):
        raise InputError(f'{path} needs the `netcdf` extra: pip install ".[netcdf]"')
    import xarray as xr

    source = {"engine": "zarr", "consolidated": False} if path.is_dir() else {"engine": "netcdf4"}
    stored: dict[str, Any] = dict.fromkeys(["mask_and_scale", "decode_times", "cache"], False)
    try:
        with xr.open_dataset(path, decode_timedelta=False, **stored, **source) as dataset:
            if path.is_file():
                with path.open("rb") as file:  # the classic format reads zeros past its end
                    if file.read(3) == b"CDF" and path.stat().st_size < dataset.nbytes:
                        raise ValueError("it is shorter than its header says")
            yield dataset
    except InputError:
        raise
    except (OSError, ValueError, RuntimeError, KeyError) as error:
        raise InputError(f"cannot read {path}: {error}") from error


@dataclass(frozen=True)
class Packing:
    """Between a variable's stored numbers and its values, by the CF conventions."""

    stored: np.dtype
    scale: float
    offset: float
    gaps: Array  # the stored numbers that stand for "missing"
    low: float
    high: float

    @classmethod
    def of(cls, variable: Any) -> Self:
        """From the variable's attributes."""
        notes, declared = variable.attrs, variable.dtype.newbyteorder("=")
        is_unsigned = declared.kind == "i" and str(notes.get("_Unsigned")).lower() == "true"
        stored = np.dtype(f"u{declared.itemsize}") if is_unsigned else declared
        scale, offset = float(notes.get("scale_factor", 1)), float(notes.get("add_offset", 0))

        def as_stored(value: Any) -> Array:
            with np.errstate(all="ignore"):
                return np.ravel(value).astype(declared).view(stored)

        gaps = [as_stored(notes[key]) for key in ("_FillValue", "missing_value") if key in notes]
        if "_FillValue" not in notes and stored.kind == "f":
            gaps.append(as_stored(9.969209968386869e36))  # NetCDF's, for what was never written
        limits = np.finfo(stored) if stored.kind == "f" else np.iinfo(stored)
        ends = [float(limits.min), float(limits.max)]
        stated = notes.get("valid_range", [notes.get("valid_min"), notes.get("valid_max")])
        for at, end in enumerate(stated):
            if isinstance(end, float | np.floating) and stored.kind != "f":  # so not yet packed
                ends[at] = float(np.clip(np.rint((end - offset) / scale), limits.min, limits.max))
            elif isinstance(end, int | float | np.number):
                ends[at] = float(as_stored(end)[0])
        return cls(stored, scale, offset, np.concatenate([as_stored([]), *gaps]), *sorted(ends))

    def unpacked(self, numbers: Array, dtype: np.dtype) -> Array:
        """The values, with NaN for the gaps and for whatever is out of the valid range."""
        numbers = numbers.astype(self.stored, copy=False)
        is_valid = (numbers >= self.low) & (numbers <= self.high) & ~np.isin(numbers, self.gaps)
        values = numbers * np.float64(self.scale) + self.offset
        return np.where(is_valid, values, np.nan).astype(dtype)

    def with_changes(self, numbers: Array, values: Array) -> Array:
        """The stored `numbers`, changed wherever they do not hold `values`."""
        before, after = self.unpacked(numbers, values.dtype), numbers.astype(self.stored)
        is_filled = (values != before) & ~np.isnan(values)
        after[is_filled] = self._packed(values[is_filled])
        if len(self.gaps):
            after[np.isnan(values) & ~np.isnan(before)] = self.gaps[0]
        return after.astype(numbers.dtype)

    def _packed(self, values: Array) -> Array:
        """Clipped into the valid range, and moved towards its middle off any gap."""
        numbers = ((values.astype(float) - self.offset) / self.scale).clip(self.low, self.high)
        is_whole, middle = self.stored.kind != "f", self.low / 2 + self.high / 2
        numbers = (np.rint(numbers) if is_whole else numbers).astype(self.stored)
        inwards = np.where(numbers <= middle, 1, -1)
        while (at := np.isin(numbers, self.gaps)).any():
            limit = (inwards[at] * np.inf).astype(np.float32)
            numbers[at] = (
                numbers[at] + inwards[at] if is_whole else np.nextafter(numbers[at], limit)
            )
        return numbers


@dataclass(frozen=True)
class Variable:
    """One variable, as some of the bands of a (time, y, x, band) array."""

    name: str
    stored: Any  # a lazy DataArray
    axes: tuple[Any, ...]  # the names of time, y, x and band; None for one that it lacks
    first_band: int

    @classmethod
    def of(cls, dataset: Any, name: str, first_band: int, grid: tuple[Any, ...] = ()) -> Self:
        """`grid` names the axes of time, y and x, if another variable has settled them."""
        stored = dataset[name]
        if not grid and stored.ndim > 2:
            time = next((d for d in stored.dims if time_name(dataset, d)), stored.dims[0])
            others = [d for d in stored.dims if d != time and d not in _BAND_AXES]
            grid = (time, *sorted(others, key=lambda axis: stored.sizes[axis] > 1)[-2:])
        rest = [axis for axis in stored.dims if axis not in grid and stored.sizes[axis] > 1]
        if len(grid) < 3 or len(rest) > 1 or not {*grid[1:]} <= {*stored.dims}:
            wanted = ", ".join(grid) if len(grid) == 3 else "time, y, x"
            raise InputError(f"{name} has the axes ({', '.join(stored.dims)}), not ({wanted})")
        if stored.dtype.kind not in "biuf":
            raise InputError(f"{name} does not hold numbers")
        stored = stored.astype("u1") if stored.dtype == bool else stored
        time = grid[0] if grid[0] in stored.dims else None
        return cls(name, stored, (time, *grid[1:], rest[0] if rest else None), first_band)

    @property
    def band_names(self) -> list[str]:
        """Its own name, or the labels along its axis of bands."""
        return [str(b) for b in self.stored[self.axes[3]].values] if self.axes[3] else [self.name]

    def read(self, cube: Any, *, is_classes: bool) -> None:
        """Put its values into `cube`, and classes as they are. Without time, it holds always."""
        packing = Packing.of(self.stored)
        for block, place in self._blocks():
            numbers = self.stored[block].values
            values = self._upright(numbers if is_classes else packing.unpacked(numbers, cube.dtype))
            for date in [place[0]] if self.axes[0] else range(len(cube)):
                cube[date, *place[1:]] = values if self.axes[0] else values[0]

    def write(self, target: Any, cube: Any, packing: Packing | None = None) -> None:
        """Write its part of `cube` into `target`, an array of a file that lies as it does."""
        for block, place in self._blocks():
            values = self._as_stored(cube[place], block)
            target[block] = packing.with_changes(target[block], values) if packing else values

    def _blocks(self) -> Iterator[tuple[tuple[slice, ...], tuple[slice, ...]]]:
        """Runs of whole chunks, so that none is unpacked twice, and their places in the cube."""
        from dask.array.core import normalize_chunks, slices_from_chunks

        stored = self.stored
        own = stored.encoding.get("preferred_chunks") or {stored.dims[0]: 1}
        sides = tuple(own.get(axis, side) for axis, side in stored.sizes.items())
        sides = stored.encoding.get("shards") or sides
        chunks = normalize_chunks("auto", stored.shape, _BLOCK_BYTES, stored.dtype, sides)
        for block in slices_from_chunks(chunks):
            by_axis = dict(zip(stored.dims, block, strict=True))
            *place, bands = (by_axis.get(axis, slice(0, 1)) for axis in self.axes)
            yield (
                block,
                (*place, slice(self.first_band + bands.start, self.first_band + bands.stop)),
            )

    def _upright(self, values: Array) -> Array:
        dims = self.stored.dims
        sides = [values.shape[dims.index(axis)] if axis else 1 for axis in self.axes]
        return values.transpose(self._order()).reshape(sides)

    def _as_stored(self, values: Array, block: tuple[slice, ...]) -> Array:
        sides = [block[at].stop - block[at].start for at in self._order()]
        return values.reshape(sides).transpose(np.argsort(self._order()))

    def _order(self) -> list[int]:
        """The stored axes in the cube's order, and then those of length 1."""
        dims = self.stored.dims
        return [dims.index(axis) for axis in dict.fromkeys([*self.axes, *dims]) if axis]


def time_name(dataset: Any, axis: str) -> str | None:
    """The variable that holds the times along `axis`, by its name or its units."""
    along = [name for name, variable in dataset.variables.items() if variable.dims == (axis,)]
    for name in sorted(along, key=lambda name: name != axis):
        if name.lower() in (*TIME_HEADS, "t") or " since " in str(dataset[name].attrs.get("units")):
            return name
    return axis if axis.lower() in TIME_HEADS else None


def read_dates(dataset: Any, name: str) -> Array:
    """A time coordinate as dates, or as it is stored if it has no such units.

    The dates of a model's calendar are cftime's objects.
    """
    import xarray as xr

    try:
        with warnings.catch_warnings(action="ignore"):
            return xr.decode_cf(xr.Dataset({"times": dataset[name].variable}))["times"].values
    except (ValueError, OverflowError) as error:
        units = dataset[name].attrs.get("units")
        if days := _MEAN_DAYS.get(str(units).lower().partition(" since ")[0].removesuffix("s")):
            return dataset[name].values * days
        raise InputError(f"cannot read the dates in {units!r}; give --times") from error


def copy_cube(source: Path, folder: Path) -> Path:
    """Copy the file as restored.nc or restored.zarr, which is writable even if it was not."""
    copy = folder / ("restored.zarr" if source.is_dir() else "restored.nc")
    for file in filter(Path.is_file, source.rglob("*")) if source.is_dir() else [source]:
        (target := copy / file.relative_to(source)).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, target)
    return copy


def write_values(path: Path, variables: list[Variable], cube: Any) -> None:
    """Change the variables in the file wherever `cube` has other values."""
    with _arrays(path) as arrays:
        for variable in variables:
            variable.write(arrays[variable.name], cube, Packing.of(variable.stored))


def write_uncertainty(path: Path, dataset: Any, variables: list[Variable], cube: Any) -> None:
    """Add `NAME_uncertainty` for each variable, with a number after it if that name is taken."""
    for variable in variables:
        stem, like = f"{variable.name}_uncertainty", variable.stored
        name = next(n for i in count(1) if (n := f"{stem}_{i}" if i > 1 else stem) not in dataset)
        inherited = like.encoding | like.attrs
        notes = {key: inherited[key] for key in _INHERITED if inherited.get(key)}
        notes["long_name"] = f"expected error (standard deviation) of {variable.name}; 0 if seen"
        _add_floats(path, dataset, name, like, notes)
        with _arrays(path) as arrays:
            variable.write(arrays[name], cube)


def _add_floats(path: Path, dataset: Any, name: str, like: Any, notes: dict[str, str]) -> None:
    if path.is_dir():
        import dask.array
        import xarray as xr

        empty = dask.array.empty(like.shape, dtype="f4", chunks=like.encoding["chunks"])
        added = xr.Dataset({name: (like.dims, empty, notes)}, attrs=dataset.attrs)
        with warnings.catch_warnings(action="ignore"):  # that Zarr 3 has no consolidated metadata
            added.to_zarr(path, mode="a", compute=False)
        return
    with _arrays(path) as file:
        chunks = like.encoding.get("chunksizes")
        layout = {"zlib": True, "complevel": 1, "chunksizes": chunks} if chunks else {}
        file.createVariable(name, "f4", like.dims, fill_value=np.nan, **layout).setncatts(notes)


@contextmanager
def _arrays(path: Path) -> Iterator[Any]:
    """The file's stored arrays by name, open for writing."""
    if path.is_dir():
        import zarr

        yield zarr.open_group(path, mode="r+", use_consolidated=False)
        return
    import netCDF4

    with netCDF4.Dataset(path, "r+") as file:
        file.set_auto_maskandscale(False)
        yield file
