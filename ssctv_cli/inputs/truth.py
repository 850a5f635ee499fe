"""The true labels that a result is scored by."""

from pathlib import Path, PurePosixPath
from unicodedata import normalize

import numpy as np

from ssctv_cli.core.types import Array
from ssctv_cli.errors import InputError
from ssctv_cli.files.arrays.tabular import read_rows
from ssctv_cli.files.arrays.variables import ARRAY_SUFFIXES, LABEL_NAMES, read_variables
from ssctv_cli.inputs.array_file import own_labels
from ssctv_cli.inputs.holes import fold, stem

OWN_TRUTH = ("subfolders", "subfolder", "folders", "input")
_LABEL_HEADS = (*LABEL_NAMES[:-2], "cluster", "category", "group", "subject")
_NAME_HEADS = ("name", "file", "filename", "path", "image", "id", "row", "point", "index")


def read_truth(source: str, input_path: Path, names: list[str], own: Array | None) -> Array:
    """A label for each of `names`: from a file, or the input's `own`."""
    path = Path(source)
    if (
        source.lower() in OWN_TRUTH and not path.is_file()
    ) or path.resolve() == input_path.resolve():
        if own is None:
            raise InputError(f"{input_path} has no subfolders or labels to take the truth from")
        return own
    if not path.is_file():
        raise InputError(f"no such file of labels: {source} (or say `subfolders`)")
    if path.suffix.lower() not in ARRAY_SUFFIXES:
        return _table_truth(path, names)
    labels = own_labels(read_variables(path), (len(names),))
    if labels is None:
        raise InputError(f"{path} holds no vector of {len(names)} labels")
    return labels


def _table_truth(path: Path, names: list[str]) -> Array:
    """One label a line in input order, or a name and a label in any order."""
    rows = read_rows(path)
    used = [i for i, column in enumerate(zip(*rows, strict=True)) if any(column)]
    rows = [[row[i] for i in used] for row in rows]
    if len(rows) == 1:
        rows = [[cell] for cell in rows[0]]
    # A header, and whatever titles stand above it.
    heads = next(
        (i for i, row in enumerate(rows[:9]) if {c.lower() for c in row} & {*_LABEL_HEADS}), None
    )
    head = [cell.lower() for cell in rows[heads]] if heads is not None else []
    rows = rows[heads + 1 :] if heads is not None else rows
    label_at = next((head.index(word) for word in _LABEL_HEADS if word in head), len(used) - 1)
    if rows and len(rows[0]) == 1:
        if len(rows) != len(names):
            raise InputError(f"{path} has {len(rows)} labels for {len(names)} samples")
        return _same_spelling([row[0] for row in rows])

    name_at = next((head.index(word) for word in _NAME_HEADS if word in head), int(label_at == 0))
    by_name: dict[str, str] = {}
    for row in rows:
        if by_name.setdefault(fold(row[name_at].removeprefix("'")), row[label_at]) != row[label_at]:
            raise InputError(f"{path} gives {row[name_at]} two labels")
    labels = []
    for name in names:
        spellings = (fold(name), stem(name), fold(PurePosixPath(name).name))
        labels.append(next((by_name[s] for s in spellings if by_name.get(s)), ""))
        if not labels[-1]:
            raise InputError(f"{path} has no label for {name}")
    return _same_spelling(labels)


def _same_spelling(labels: list[str]) -> Array:
    """`Cat` and `cat` are one class, and so are `1` and `1.0`."""
    return np.array(
        [normalize("NFKC", label).casefold().removesuffix(".0").rstrip(".") for label in labels]
    )
