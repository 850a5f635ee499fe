"""The true labels that a result is scored by."""

import logging
import re
from collections import Counter
from pathlib import Path, PurePosixPath
from unicodedata import normalize

import numpy as np

from ssctv_cli.core.types import Array
from ssctv_cli.errors import InputError
from ssctv_cli.files.arrays.names import LABEL_COLUMNS, NAME_HEADS, is_vector
from ssctv_cli.files.arrays.numerals import GAPS, is_count, is_number, is_word, number
from ssctv_cli.files.arrays.rows import read_rows
from ssctv_cli.files.arrays.variables import is_array_file, read_variables
from ssctv_cli.inputs.arrays.parts import described, labels_name, listing
from ssctv_cli.inputs.holes import fold, stem

OWN_TRUTH = ("subfolders", "subfolder", "folders", "input")
_HEADER_WITHIN = 9  # rows, since titles may stand above it
Columns = list[list[str]]
log = logging.getLogger(__name__)


def read_truth(source: str, input_path: Path, names: list[str], own: Array | None) -> Array:
    """A label for each of `names`: from a file, or the input's `own`."""
    path = Path(source)
    is_keyword = source.lower() in OWN_TRUTH and not path.is_file()
    if is_keyword or path.resolve() == input_path.resolve():
        if own is None:
            raise InputError(
                f"{input_path} has no subfolders or labels to take the truth from; "
                "--label-column can name a column or variable"
            )
        return _complete(own, names, input_path)
    if not path.is_file():
        raise InputError(f"no such file of labels: {source} (or say `subfolders`)")
    return read_labels(path, names)


def read_labels(path: Path, names: list[str]) -> Array:
    """A label for each of `names`, from an array, a list in their order, or a table by name."""
    labels = _from_array(path, len(names)) if is_array_file(path) else _from_text(path, names)
    return _complete(labels, names, path)


def same_spelling(labels: list[str], source: Path) -> Array:
    """`Cat` and `cat` are one class, and so are `1` and `1.0`. A missing label is empty."""
    spelling = {label: _spelling(label) for label in set(labels)}
    if 2 * sum(map(is_word, labels)) < len(labels) and any(map(is_number, spelling)):
        # Among numbers these are gaps. Among words, `none` and `NA` may well be classes.
        spelling |= {label: "" for label in spelling if label.lower() in GAPS or label[0] == "#"}
    times = Counter(spelling.values())
    if merged := sorted(label for label, same in spelling.items() if same and times[same] > 1):
        log.warning("%s: labels that differ only in spelling are one: %s", source, listing(merged))
    return np.array([spelling[label] for label in labels])


def _spelling(label: str) -> str:
    text = " ".join(normalize("NFKC", label).casefold().split())
    text = text.rstrip(".") or text
    value = number(text, ".") if number(text, ".") is not None else number(text, ",")
    return f"{value:.0f}" if value is not None and value % 1 == 0 and abs(value) < 2**53 else text


def _complete(labels: Array, names: list[str], source: Path) -> Array:
    if labels.dtype.kind in "SU":
        labels = np.char.strip(labels.astype(str))  # MATLAB pads its rows of text
    gaps = labels == "" if labels.dtype.kind == "U" else labels != labels
    if gaps.any():
        raise InputError(f"{source} has no label for {names[gaps.argmax()]}")
    return labels


def _from_array(path: Path, count: int) -> Array:
    variables = read_variables(path)
    name = labels_name(variables, count)
    if name is None and len(variables) == 1:
        ((name, only),) = variables.items()
        if only.dtype == object:
            raise InputError(f"{path} holds {only.item()}")
        name = name if only.size == count and is_vector(only) else None
    if name is None:
        raise InputError(
            f"{path} should hold one vector of {count} labels, or one called `labels`, "
            f"but has {described(variables)}"
        )
    return variables[name].ravel()


def _from_text(path: Path, names: list[str]) -> Array:
    heads, columns = _without_header(_columns(path, len(names)))
    if len(columns) == 1:
        return same_spelling(_in_order(path, columns[0], len(names)), path)
    label_at = next((heads.index(head) for head in LABEL_COLUMNS if head in heads), None)
    keyed = {at: _rows_of(names, keys) for at, keys in enumerate(columns) if at != label_at}

    def promise(at: int) -> tuple[bool, ...]:
        """Of the columns that name most samples, file names beat an index that happens to fit."""
        is_fitting = 2 * sum(map(bool, keyed[at])) > len(names)
        return is_fitting, is_fitting and is_word(columns[at][-1]), heads[at] in NAME_HEADS

    name_at = max(keyed, key=promise)
    if label_at is None:
        if len(columns) > 2:
            raise InputError(f"{path} has {len(columns)} columns; call that of the labels `label`")
        label_at = 1 - name_at
    elif not all(keyed[name_at]) and not any(_may_be_names(heads[at], columns[at]) for at in keyed):
        return same_spelling(_in_order(path, columns[label_at], len(names)), path)
    labels = same_spelling(columns[label_at], path)
    for name, rows in zip(names, keyed[name_at], strict=True):
        if not rows:
            raise InputError(f"{path} has no label for {name}")
        if len(set(labels[rows])) > 1:
            raise InputError(f"{path} gives {name} two labels")
    return labels[[rows[0] for rows in keyed[name_at]]]


def _columns(path: Path, count: int) -> Columns:
    """The columns that hold anything. Spaces separate only where nothing else can be meant."""
    rows = [row.cells for row in read_rows(path, ",\t;|").rows]
    if len(rows) == 1 < count:
        rows = [[label] for label in (rows[0][0].split() if len(rows[0]) == 1 else rows[0])]
    elif len(rows[-1]) == 1 and len({row[0] for row in rows}) == len(rows):  # so not just labels
        pairs = [re.fullmatch(r'(.+?)\s+"?((?<=")[^"]+|[^\s"]+)"?', row[0]) for row in rows]
        if all(pairs[1:]):
            rows = [list(pair.groups()) for pair in pairs if pair]
    rows[0] = [""] * (len(rows[-1]) - len(rows[0])) + rows[0]
    return [list(column) for column in zip(*rows, strict=True) if any(column)]


def _without_header(columns: Columns) -> tuple[list[str], Columns]:
    """A header has a word such as `label` that does not come again, or pandas' empty corner."""
    if len(columns) == 2 and not columns[0][0] and is_count(columns[0][1:]):
        return ["", "label"], [column[1:] for column in columns]
    for at in range(min(_HEADER_WITHIN, len(columns[0]) - 1)):
        for column in columns:
            if column[at].lower() in LABEL_COLUMNS and column.count(column[at]) == 1:
                heads = [column[at].lower() for column in columns]
                return heads, [column[at + 1 :] for column in columns]
    return [""] * len(columns), columns


def _may_be_names(head: str, cells: list[str]) -> bool:
    """Remarks repeat, and an index with no heading only counts the rows."""
    return head in NAME_HEADS or not (
        2 * len(set(cells)) <= len(cells) or (not head and is_count(cells))
    )


def _in_order(path: Path, cells: list[str], count: int) -> list[str]:
    """A plain list. Lines to spare at its top are headings, if they are no labels."""
    top, labels = cells[:-count], cells[-count:]
    if len(cells) < count or any(c in labels or (is_number(c) and c != "0") for c in top):
        hint = "; if its first line is a heading, make that `label`" * (len(top) == 1)
        raise InputError(f"{path} has {len(cells)} labels for {count} samples{hint}")
    if top:
        log.warning("%s: left out the heading %r", path, ", ".join(top))
    return labels


def _rows_of(names: list[str], keys: list[str]) -> list[list[int]]:
    """For each name, the rows that have it as their key, with or without its folder or suffix."""
    rows: dict[str, list[int]] = {}
    for at, key in enumerate(keys):
        parts = _key(key.removeprefix("'")).split("/")
        for start in range(len(parts)):  # `*/a.png` stands for any longer path to `a.png`
            rows.setdefault("*/" * bool(start) + "/".join(parts[start:]), []).append(at)
    files = Counter(PurePosixPath(name).name for name in names)

    def spellings(name: str) -> list[str]:
        file = PurePosixPath(name).name
        return [name, stem(name), f"*/{name}", *([file, stem(file)] if files[file] == 1 else [])]

    found = [next((rows[k] for k in map(_key, spellings(n)) if k in rows), []) for n in names]
    numbers = sorted(filter(str.isdecimal, rows), key=int)
    if not all(found) and len(numbers) == len(names) and is_count(numbers) and is_count(names):
        return [rows[key] for key in numbers]  # one counts from 0, and the other from 1
    return found


def _key(name: str) -> str:
    return fold(normalize("NFKC", name)).removesuffix(".0")
