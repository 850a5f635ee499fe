"""The true labels that a result is scored by."""

import logging
from collections import Counter
from pathlib import Path
from unicodedata import normalize

import numpy as np

from ssctv_cli.core.types import Array
from ssctv_cli.errors import InputError, listing
from ssctv_cli.files.arrays.names import LABEL_COLUMNS, is_vector
from ssctv_cli.files.arrays.numerals import GAPS, is_number, is_word, number
from ssctv_cli.files.arrays.variables import is_array_file, read_variables
from ssctv_cli.inputs.arrays.parts import described, labels_name
from ssctv_cli.inputs.lists import read_list

OWN_TRUTH = ("subfolders", "subfolder", "folders", "input")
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
        path, labels = input_path, _complete(own, names, input_path)
    elif path.is_file():
        labels = read_labels(path, names)
    else:
        raise InputError(f"no such file of labels: {source} (or say `subfolders`)")
    if len(np.unique(labels)) == len(labels) > 2:
        raise InputError(f"{path} holds no labels: no two samples have the same, as with names")
    return labels


def read_labels(path: Path, names: list[str]) -> Array:
    """A label for each of `names`, from an array, a list in their order, or a table by name."""
    if is_array_file(path):
        return _complete(_from_array(path, len(names)), names, path)
    # pandas calls an unnamed column 0.
    cells = read_list(path, names, "label", LABEL_COLUMNS, lambda c: is_number(c) and c != "0")
    return _complete(same_spelling(cells, path), names, path)


def same_spelling(labels: list[str], source: Path) -> Array:
    """`Cat` and `cat` are one class, and so are `1` and `1.0`. A missing label is empty."""
    spelling = {label: _spelling(label) for label in set(labels)}
    words = sum(map(is_word, labels))
    if not words or (2 * words < len(labels) and any(map(is_number, spelling))):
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
