"""A NetCDF or Zarr cube: an image for each date, whose bands are the chosen variables."""

from collections import Counter
from functools import cached_property, partial
from math import prod
from pathlib import Path
from shutil import disk_usage
from tempfile import gettempdir
from typing import Any

import numpy as np

from ssctv_cli.core.repair.whole import Repair
from ssctv_cli.core.scratch import scratch_array
from ssctv_cli.core.types import Array
from ssctv_cli.errors import InputError, listing, located, unknown
from ssctv_cli.files import cubes
from ssctv_cli.files.images.picture import Picture, check_extent
from ssctv_cli.inputs.collection import Reading
from ssctv_cli.inputs.image_files import ImageFiles
from ssctv_cli.inputs.pages import Page
from ssctv_cli.inputs.times import as_days
from ssctv_cli.notation import dimensions

_COPIES = 5  # of the cube in temporary files, at most, while it is repaired in tiles


class Cube(ImageFiles):
    """The values are unpacked once into a scratch array, from which the dates are read."""

    def __init__(self, path: Path, reading: Reading) -> None:
        self.path = path
        with cubes.open_cube(path) as dataset, located(path):
            self.dataset, self.variables = dataset, _chosen(dataset, reading)
            grid, layers = self.variables[0].axes[:3], list(self.variables)
            bands = [name for variable in layers for name in variable.band_names]
            n_chosen = len(bands)
            if (clear := reading.clear) and clear.layer not in bands:
                name = _find(dataset, clear.layer)
                layers.append(cubes.Variable.of(dataset, name, len(bands), grid))
                bands.append(clear.layer)
            shape = (*(dataset.sizes[axis] for axis in grid), len(bands))
            times, names = _dates(dataset, grid[0], is_needed=reading.times is None)
            dtype = np.result_type(np.float32, *(v.stored.dtype for v in layers))
            _check_size(shape, dtype)
            self.values = scratch_array(shape, dtype)
            for layer in layers:
                layer.read(self.values, is_classes=layer.first_band >= n_chosen)

        def read(index: int) -> Picture:
            return Picture(self.values[index], 1.0, band_names=bands)

        pages = [Page(name, f"{name}.tif", partial(read, i)) for i, name in enumerate(names)]
        super().__init__(pages, [], reading)
        self.times, chosen = times, listing([variable.name for variable in self.variables])
        self.notes = [f"Read {chosen} of {path.name}: {shape[0]} dates of {dimensions(shape[1:3])}"]

    @cached_property
    def is_series(self) -> bool:
        """Even without times."""
        return len(self.names) > 1

    def write(self, result: Repair, folder: Path, *, uncertainty: bool = False) -> None:
        """Write restored.nc or restored.zarr, always with the uncertainty."""
        copy = cubes.copy_cube(self.path, folder)
        cube = scratch_array(self.values.shape, self.values.dtype)

        def keep_values(index: int) -> None:
            cube[index] = self.restored_picture(result, index).pixels

        def keep_uncertainty(index: int) -> None:
            cube[index] = self.uncertainty_picture(result, index).pixels

        self._each("Writing", keep_values)
        cubes.write_values(copy, self.variables, cube)
        self._each("Writing the uncertainty", keep_uncertainty)
        cubes.write_uncertainty(copy, self.dataset, self.variables, cube)


def _chosen(dataset: Any, reading: Reading) -> list[cubes.Variable]:
    """Those of --variable, or the only one with three axes or more."""
    if not dataset.data_vars:
        raise InputError("its root group has no variables, and other groups are not read")
    names = list(dict.fromkeys(_find(dataset, name) for name in reading.variables))
    if not names:
        layer = reading.clear.layer.lower() if reading.clear else None
        names = [k for k, v in dataset.data_vars.items() if v.ndim > 2 and k.lower() != layer]
        names = [name for name in names if dataset[name].squeeze().ndim > 2] or names
        if len(names) > 1:
            raise InputError(f"it holds {listing(names, 20)}; choose one or more with --variable")
        if not names:
            raise InputError("no variable in its root group has the axes (time, y, x)")
    variables = [cubes.Variable.of(dataset, names[0], 0)]
    for name in names[1:]:
        first_band = variables[-1].first_band + len(variables[-1].band_names)
        variables.append(cubes.Variable.of(dataset, name, first_band, variables[0].axes[:3]))
        if not variables[-1].axes[0]:
            raise InputError(f"{name} has no axis {variables[0].axes[0]}, which {names[0]} has")
    return variables


def _find(dataset: Any, wanted: str) -> str:
    found = [name for name in dataset.variables if name.lower() == wanted.lower()]
    if wanted not in found and len(found) != 1:
        raise unknown("variable", wanted, dataset.data_vars)
    return wanted if wanted in found else found[0]


def _dates(dataset: Any, axis: str, *, is_needed: bool) -> tuple[Array | None, list[str]]:
    """The times in days, and a name for each date that can also be a file's."""
    count, name = dataset.sizes[axis], cubes.time_name(dataset, axis)
    names = [str(index) for index in range(count)]
    if not is_needed or name is None or name not in dataset.variables:
        return None, names
    with located(name):
        dates = cubes.read_dates(dataset, name)
        days = as_days(dates, count)
    if dates.dtype.kind == "M":
        names = np.datetime_as_string(dates, "D").tolist()
    elif hasattr(dates[0], "calendar"):
        names = [date.strftime("%Y-%m-%d") for date in dates]
    seen: Counter[str] = Counter()
    for index, day in enumerate(names):
        seen[day] += 1
        names[index] = f"{day}_{seen[day]}" if seen[day] > 1 else day
    return days, names


def _check_size(shape: tuple[int, ...], dtype: np.dtype) -> None:
    if not prod(shape):
        raise InputError(f"it is empty: {dimensions(shape[:3])}")
    check_extent(*shape[1:])
    needed, folder = _COPIES * prod(shape) * dtype.itemsize, gettempdir()
    if needed > disk_usage(folder).free:
        raise InputError(
            f"it needs {needed / 2**30:,.1f} GiB of temporary files, more than is free in "
            f"{folder}; set TMPDIR to a larger disk, or cut the cube"
        )
