"""An xarray DataArray as samples with times, and back."""

from typing import Any

import numpy as np

from ssctv_cli.core.types import Array
from ssctv_cli.errors import InputError
from ssctv_cli.files.cubes import Variable, read_dates, time_name


class Labelled:
    """What a caller passed. Anything but a DataArray goes through as it is."""

    def __init__(self, given: Any, times: Any = None) -> None:
        self.values, self.times = given, times
        self.shape: tuple[int, ...] = ()  # of the values, once they have been read
        self._upright: Any = None
        if not hasattr(given, "dims"):
            return
        if hasattr(given, "data_vars"):
            raise InputError('give one variable of the Dataset, or all as .to_dataarray("band")')
        self._upright, self._dims = given, given.dims
        if given.ndim > 2:
            dataset = given.to_dataset(name="X")
            axes = Variable.of(dataset, "X", 0).axes
            self._upright = given.transpose(*filter(None, axes), ...)
            if times is None and (name := time_name(dataset, axes[0])) in dataset.variables:
                self.times = read_dates(dataset, str(name))
        values = np.asarray(self._upright)
        self.values = values.reshape(*values.shape[:3], -1) if values.ndim > 4 else values

    def like(self, values: Array) -> Any:
        """`values`, one for each of `self.values`, in the caller's shape and type."""
        if self._upright is None:
            return values.reshape(self.shape)
        return self._upright.copy(data=values.reshape(self._upright.shape)).transpose(*self._dims)
