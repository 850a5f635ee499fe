"""Which rows and columns of a table are the data, the labels and the samples' names."""

import re
from collections import Counter
from math import prod
from pathlib import Path

import numpy as np
import pandas as pd
from natsort import natsorted
from pandas.api.types import is_numeric_dtype

from ssctv_cli.core.types import Array
from ssctv_cli.errors import InputError, listing
from ssctv_cli.files.arrays.names import LABEL_COLUMNS, NAME_HEADS
from ssctv_cli.files.arrays.numerals import GAPS, is_count, is_number, number
from ssctv_cli.files.arrays.rows import Row, leave_out
from ssctv_cli.files.arrays.tabular import Table, numeric, read_table
from ssctv_cli.inputs.arrays.layout import few
from ssctv_cli.inputs.arrays.parts import Parts
from ssctv_cli.inputs.collection import Reading
from ssctv_cli.inputs.truth import same_spelling

_NAME_HEAD = re.compile(rf"({'|'.join(NAME_HEADS)})|.*[ _.](id|name)|no\.?|unnamed: [\d.]+")
# The start of a row of totals, or of statistics as spreadsheets and pandas' `describe` name them.
_SUMMARY = re.compile(
    r"\W*((?P<total>(grand |sub)?totals?)|sum|mean|average|avg|median|min(imum)?|max(imum)?|sd|std"
    r"|std?\W*dev|count|[257][05]%)[:.]?\"?(\s*[\t;|,]|\s+[-\d])",
    re.IGNORECASE,
)
# Text that stands for a number must not pass for a remark: $5, 12%, 3 kg, or two cells in one.
_ALMOST_A_NUMBER = re.compile(
    r"[-+ ]*([$€£][-\d.,' ]+|[\d.,' ]+([%$€£]| [a-zµ°]{1,2})|[\d.,]+ [-+\d.,e ]+)"
)
_ROUNDING = 0.02  # of the spread: how far a printed sum or mean may be from the true one
_MANY = 8  # so many rows do not count 0, 1, 2, ..., or sum up the others, by chance


def table_parts(path: Path, reading: Reading) -> Parts:
    """Every column of numbers is data, but for those of labels, names and sums."""
    table = _without_totals(read_table(path, reading.header), reading.totals)
    frame = table.frame
    heads = table.heads or [""] * frame.shape[1]
    headings = table.headings or heads
    titles = [heading or f"column {at}" for at, heading in enumerate(headings, start=1)]
    series = _series(heads)
    label_at = _label_column(path, heads, series, reading.label_column)
    unheaded = next((at for at, head in enumerate(heads) if head), 0)  # pandas' index, or R's
    ids = [
        at
        for at, head in enumerate(heads)
        if at != label_at and (_NAME_HEAD.fullmatch(head) or at < unheaded)
    ]
    kept = _data_columns(frame, heads, series, {label_at, *ids}, reading)
    if len(kept) < min(2, len(heads)):
        raise InputError(f"{path} needs two or more columns of numbers, but has {listing(titles)}")

    ids.sort(key=lambda at: is_numeric_dtype(frame.iloc[:, at]))  # words before an index
    names = next(filter(_are_names, (_texts(frame.iloc[:, at]) for at in ids)), None)
    cells, labels = numeric(frame.iloc[:, kept], path).set_axis(kept, axis=1), {}
    if label_at is not None:
        labels = {titles[label_at]: frame.iloc[:, label_at]}
    elif names and (name := next((n for n in names if n.lower() in LABEL_COLUMNS), None)):
        line = cells.index[names.index(name)]  # a table with a sample a column
        labels, cells = {name: cells.loc[line]}, cells.drop(index=line)
        names.remove(name)

    parts = Parts("table", cells.to_numpy(), table=(table, cells), row_names=names)
    parts.others = {name: same_spelling(_texts(values), path) for name, values in labels.items()}
    parts.labels_name = next(iter(labels), None)
    parts.column_names = next(filter(_are_names, [[headings[at] for at in kept]]), None)
    if table.heads:
        parts.notes.append("The first row is its header")
    if kept != sorted(kept):
        parts.notes.append(f"Its columns are put in order: {listing([heads[at] for at in kept])}")
    if left_out := sorted(set(range(len(heads))) - {label_at, *kept}):
        parts.notes.append(f"Not taken as data: {listing([titles[at] for at in left_out])}")
    if strays := _strays(parts.data, kept, series):
        parts.notes.append(
            f"Taken as data: {listing([titles[at] for at in strays])}; "
            "if that holds labels, give --label-column"
        )
    return parts


def _without_totals(table: Table, totals: str | None) -> Table:
    """Rows are left out if their names and their values both say that they sum up the others.

    With only one of those signs, the user has to say.
    """
    named = _named_as_totals(table.rows)
    suspects = named or table.rows[-1:]
    if totals == "keep" or len(table.rows) <= (len(named) or _MANY):
        return table
    rest = table.without(suspects)
    above = rest.frame if named else table.frame.iloc[:-1]
    has_heading = [bool(head) for head in table.heads] or True  # an index is not summed
    columns = np.flatnonzero(above.dtypes.map(is_numeric_dtype).to_numpy(bool) & has_heading)
    values = np.array([[number(r.cells[at], table.decimal) for at in columns] for r in suspects])
    adds_up = all(_sums_up(row, above.iloc[:, columns]) for row in values.astype(float))
    if not named and not adds_up:
        return table
    if not (totals == "skip" or (named and adds_up)):
        lines = listing([str(row.line) for row in suspects])
        raise InputError(
            f"{table.path}, line {lines}: {suspects[0].text[:40]!r} could be a sample, or a "
            "summary of the other rows; give --totals keep or --totals skip"
        )
    for row in suspects:
        leave_out(table.path, row, "a summary")
    return rest


def _named_as_totals(rows: list[Row]) -> list[Row]:
    """Those called Total, and those near the end that alone are called Mean or the like."""
    matches = [(row, match) for row in rows if (match := _SUMMARY.match(row.text))]
    times = Counter(match[1].lower() for _, match in matches)
    return [
        row
        for row, match in matches
        if match["total"] or (times[match[1].lower()] == 1 and row in rows[-_MANY:])
    ]


def _sums_up(values: Array, others: pd.DataFrame) -> bool:
    """Whether each of `values` is the sum of its column of `others`, or each is the mean."""
    compared = np.flatnonzero(np.isfinite(values))
    values, others = values[compared], others.iloc[:, compared].astype(float)
    with np.errstate(all="ignore"):
        margin = _ROUNDING * others.std().fillna(0).to_numpy()
        is_sum = np.isclose(others.sum(), values, 1e-3, margin)  # it adds up its terms' rounding
        is_mean = np.isclose(others.mean(), values, 1e-9, margin)
    return bool(np.count_nonzero(values * margin) > 1 and (is_sum.all() or is_mean.all()))


def _data_columns(
    frame: pd.DataFrame,
    heads: list[str],
    series: list[int],
    taken: set[int | None],
    reading: Reading,
) -> list[int]:
    """The positions of the data, whose number --shape may have fixed."""
    pixels = prod(reading.shape or [0])
    kept = [
        at
        for at, kind in enumerate(frame.dtypes)
        if at not in taken
        and heads[at] not in LABEL_COLUMNS
        and (is_numeric_dtype(kind) or not _is_prose(frame.iloc[:, at]))
    ]
    if pixels and pixels == len(series):
        kept = [at for at in series if at not in taken]

    def is_spare(at: int) -> bool:
        return len(kept) != pixels and at not in series

    def is_blank(at: int) -> bool:
        return not heads[at] and bool(frame.iloc[:, at].isna().all())

    def is_total(at: int) -> bool:
        if reading.totals == "keep" or not heads[at] or len(frame) <= _MANY or len(kept) < 4:
            return False
        *others, last = few(frame.iloc[:, kept].apply(pd.to_numeric, errors="coerce").values).T
        return _sums_up(last.astype(float), pd.DataFrame(np.array(others)))

    def is_counter(at: int) -> bool:
        return len(frame) >= _MANY and is_count(frame.iloc[:, at].tolist())

    # Lines may end in a separator or their sum, and begin with a separator or their number.
    while kept and is_spare(kept[-1]) and (is_blank(kept[-1]) or is_total(kept[-1])):
        del kept[-1]
    while kept and is_spare(kept[0]) and (is_counter(kept[0]) or (pixels and is_blank(kept[0]))):
        del kept[0]
    return natsorted(kept, key=heads.__getitem__) if kept == series else kept


def _series(heads: list[str]) -> list[int]:
    """The columns of a series such as pixel1, pixel2, ..., if most belong to one."""
    stems = [re.sub(r"\d+", "#", head) for head in heads]
    stem, count = Counter(stems).most_common(1)[0]
    is_series = "#" in stem and 2 * count > len(heads)
    return [at for at, each in enumerate(stems) if is_series and each == stem]


def _label_column(
    path: Path, heads: list[str], series: list[int], wanted: str | None
) -> int | None:
    if wanted is None:
        known = (*LABEL_COLUMNS, "y") if series else LABEL_COLUMNS  # otherwise y is a coordinate
        return next((heads.index(head) for head in known if head in heads), None)
    if wanted.isdecimal() and 1 <= int(wanted) <= len(heads):
        return int(wanted) - 1
    if wanted.lower() in heads:
        return heads.index(wanted.lower())
    raise InputError(f"{path} has no column {wanted!r}; give a name, or a number from 1")


def _is_prose(column: pd.Series) -> bool:
    """Names or remarks: text with no number among it."""
    cells = column.dropna().unique()
    return not any(is_number(cell) or _ALMOST_A_NUMBER.fullmatch(cell) for cell in cells)


def _strays(data: Array, kept: list[int], series: list[int]) -> list[int]:
    """Columns outside the series, or with whole numbers at an edge of a table of fractions."""
    if series:
        return sorted(set(kept) - set(series))
    has_fractions = (np.floor(few(data)) < few(data)).sum(axis=0) > 0
    edges = [kept[end] for end in (0, -1) if not has_fractions[end]]
    return edges if has_fractions.sum() == len(kept) - 1 > 0 else []


def _texts(column: pd.Series) -> list[str]:
    return ["" if pd.isna(cell) else str(cell).removesuffix(".0") for cell in column]


def _are_names(cells: list[str]) -> bool:
    return len(set(cells) - GAPS) == len(cells)
