"""When each sample was taken, as days: from a file of times, an array, or the files' names."""

import logging
import re
import warnings
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import numpy as np

from ssctv_cli.core.types import Array
from ssctv_cli.errors import InputError, listing
from ssctv_cli.files.arrays.names import TIME_HEADS, is_vector, named
from ssctv_cli.files.arrays.numerals import decimal_mark, is_number, number
from ssctv_cli.files.arrays.variables import is_array_file, read_variables
from ssctv_cli.inputs.lists import read_list

_DAY, _EPOCH = np.timedelta64(1, "D"), np.datetime64("1970-01-01")
_YEAR, _GAP = r"(?<!\d)((?:19|20)\d\d)", "[-_./]"
_CLOCK = r"(?:[T_ -]?([01]\d|2[0-3])[-_.:]?([0-5]\d)[-_.:]?([0-5]\d)(?:\d{3})?)?(?!\d)"
# As Sentinel, Landsat and cameras write them; by the day of the year, as MODIS does; with
# the year last; by month.
_IN_NAMES = {
    "%Y %m %d": re.compile(rf"{_YEAR}{_GAP}?(\d\d){_GAP}?(\d\d){_CLOCK}"),
    "%Y %j": re.compile(rf"(?<=[A-Za-z._]){_YEAR}([0-3]\d\d){_CLOCK}"),
    "%d %m %Y": re.compile(rf"(?<!\d)(\d\d){_GAP}(\d\d){_GAP}{_YEAR}{_CLOCK}"),
    "%Y %m": re.compile(rf"{_YEAR}[-_](\d\d)(?!\d)"),
}
log = logging.getLogger(__name__)


def read_times(path: Path, names: list[str]) -> Array:
    """A time for each of `names`, from an array, a list in their order, or a table by name."""
    if is_array_file(path):
        variables = read_variables(path)
        if not (name := named(variables, TIME_HEADS, or_only=True)):
            raise InputError(f"{path} should hold one array, or one called `times`")
        return variables[name]
    return np.array(read_list(path, names, "time", TIME_HEADS, _is_time))


def as_days(values: Array, count: int) -> Array:
    """Dates as days since 1970, and numbers as they are."""
    if values.size != count or not is_vector(values):
        raise InputError(f"there are {values.size} times for {count} samples")
    values = values.ravel()
    if values.dtype == object and hasattr(values[0], "calendar"):  # a climate model's dates
        values = (values - values[0].replace(year=1970, month=1, day=1)).astype("timedelta64[s]")
    if values.dtype.kind in "SUO":
        values = _parsed([cell.strip() for cell in values.astype(str).tolist()])
    if values.dtype.kind in "iuf" and (dates := _compact_dates(values)) is not None:
        values = dates
    if values.dtype.kind == "M":
        values = values - _EPOCH
    if values.dtype.kind not in "iufm":
        raise InputError("the times are neither dates nor numbers")
    days = values / _DAY if values.dtype.kind == "m" else values.astype(float)
    if not np.isfinite(days).all():
        raise InputError(f"time {np.isfinite(days).argmin() + 1} of {count} is missing")
    return days


def as_text(values: Array) -> list[str]:
    """Times as they were given, for people to read."""
    if values.dtype.kind == "M":
        return np.datetime_as_string(values.ravel(), "auto").tolist()
    return [text.removesuffix(".0") for text in values.ravel().astype(str).tolist()]


def times_in_names(files: Sequence[str]) -> Array | None:
    """The first date in each file's name, or else in its folders', if all have one."""
    for form, pattern in _IN_NAMES.items():
        matches = [pattern.search(f.rpartition("/")[2]) or pattern.search(f) for f in files]
        dates = [_date(match.groups(), form) if match else None for match in matches]
        if form.startswith("%d"):
            swapped = [_date(match.groups(), "%m %d %Y") if match else None for match in matches]
            if all(dates) and all(swapped) and dates != swapped:
                log.warning("The dates in the names are not used: day and month could be swapped")
                break
            dates = max(dates, swapped, key=lambda found: sum(map(bool, found)))
        if 2 * sum(map(bool, dates)) <= len(files):
            continue
        for file, match, date in zip(files, matches, dates, strict=True):
            if match and not date:
                raise InputError(f"{file}: {match[0]} is no date; rename it, or give --times")
        if undated := [file for file, date in zip(files, dates, strict=True) if not date]:
            log.warning("The dates in the names are not used: %s lack one", listing(undated, 3))
        elif len(set(dates)) > 1:
            return as_days(np.array(dates, "datetime64[s]"), len(files))
        break
    return None


def span(days: Array) -> str:
    """A line on the times, for the user to check."""
    steps = np.diff(np.unique(days))
    usual = f", usually {np.median(steps):.4g} apart" if len(steps) else ""
    return f"The times span {np.ptp(days):.6g} days{usual}"


def _date(fields: Sequence[str | None], form: str) -> datetime | None:
    parts = list(filter(None, fields))
    clock = " %H %M %S" if len(parts) > len(form.split()) else ""
    with suppress(ValueError):
        return datetime.strptime(" ".join(parts), form + clock)
    return None


def _compact_dates(values: Array) -> Array | None:
    """Numbers such as 20200105 are dates, if most of them are."""
    texts = [f"{value:.0f}" if 19e6 < value < 21e6 and value % 1 == 0 else "" for value in values]
    dates = [_date([text], "%Y%m%d") for text in texts]
    if 2 * sum(map(bool, dates)) <= len(dates):
        return None
    if None in dates:
        raise InputError(f"{values[dates.index(None)]:.0f} is no date, as the other times are")
    return np.array(dates, "datetime64[s]")


def _is_time(cell: str) -> bool:
    """pandas calls an unnamed column 0."""
    return cell[:1].isdigit() and cell != "0"


def _parsed(cells: list[str]) -> Array:
    """Numbers, or dates that are all written in one way. 01/02/2020 alone is ambiguous."""
    import pandas as pd
    from pandas.tseries.api import guess_datetime_format

    if 2 * sum(map(is_number, cells)) > len(cells):
        mark = decimal_mark([[cell] for cell in cells], "\t", "the times")
        readings = [np.array([number(cell, mark) for cell in cells], float)]
    else:
        with warnings.catch_warnings(action="ignore"):  # that the day cannot come first
            guessed = [guess_datetime_format(cells[0], dayfirst=first) for first in (False, True)]
        forms = [form for form in guessed if form and "%Y" in form]
        if re.match(r"\d{4}(\D\d|\d{4}T)", cells[0]):
            forms = ["ISO8601"]
        elif re.search(r"[A-Za-z]{3}.*\d\d", cells[0]):  # a month's name leaves no doubt
            forms = ["mixed"]
        dates = (pd.to_datetime(cells, format=f, errors="coerce", utc=True) for f in forms)
        readings = [each.tz_localize(None).to_numpy() for each in dates]
    whole = [reading for reading in readings if not np.isnan(reading).any()]
    if not whole:
        at = max((np.isnan(reading).argmax() for reading in readings), default=0)
        raise InputError(f"time {at + 1}, {cells[at]!r}, is unreadable; write it as 2020-01-31")
    if (whole[0] != whole[-1]).any():
        cell = cells[(whole[0] != whole[-1]).argmax()]
        raise InputError(f"in {cell!r} the day or the month could be first; write 2020-01-31")
    return whole[0]
