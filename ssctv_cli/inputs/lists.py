"""Text files with a value for each sample: in the samples' order, or beside their names."""

import logging
import re
from collections import Counter
from collections.abc import Callable
from pathlib import Path, PurePosixPath
from unicodedata import normalize

from ssctv_cli.errors import InputError
from ssctv_cli.files.arrays.names import NAME_HEADS
from ssctv_cli.files.arrays.numerals import is_count, is_word
from ssctv_cli.files.arrays.rows import has_header, read_lines, table_rows
from ssctv_cli.inputs.holes import fold, stem

log = logging.getLogger(__name__)


def read_list(
    path: Path,
    names: list[str],
    what: str,
    headings: tuple[str, ...],
    is_value: Callable[[str], bool],
) -> list[str]:
    """The cell for each of `names`. Its column may have one of `headings`.

    Spare lines above a plain list are left out, unless one `is_value`. `what` is for messages.
    """
    heads, columns = _columns(path, names)
    value_at = next((heads.index(head) for head in headings if head in heads), None)
    if len(columns) == 1:
        return _in_order(path, columns[0], len(names), what, is_value)
    keyed = {at: _rows_of(names, keys) for at, keys in enumerate(columns) if at != value_at}

    def fitness(at: int) -> tuple[bool, ...]:
        """Of the columns that name most samples, file names beat an index that happens to fit."""
        is_fitting = 2 * sum(map(bool, keyed[at])) > len(names)
        return is_fitting, is_fitting and is_word(columns[at][-1]), heads[at] in NAME_HEADS

    name_at = max(keyed, key=fitness)
    if value_at is None:
        if len(columns) > 2:
            raise InputError(f"{path} has {len(columns)} columns; call one of them `{what}`")
        value_at, has_names = 1 - name_at, not is_count(columns[name_at])
    else:
        has_names = any(_may_be_names(heads[at], columns[at]) for at in keyed)
    if not has_names and not all(keyed[name_at]):
        return _in_order(path, columns[value_at], len(names), what, is_value)
    values = columns[value_at]
    for name, rows in zip(names, keyed[name_at], strict=True):
        if not rows:
            raise InputError(
                f"{path} has no {what} for {name}: none of its {len(columns)} columns has that name"
            )
        if len({values[row].casefold() for row in rows}) > 1:
            raise InputError(f"{path} gives {name} two {what}s")
    return [values[rows[0]] for rows in keyed[name_at]]


def _columns(path: Path, names: list[str]) -> tuple[list[str], list[list[str]]]:
    """The headings, and the columns that hold anything. Spaces may separate a name from a value."""
    rows = table_rows(path, read_lines(path), ",\t;|")
    cells = [row.cells for row in rows]
    heads = [""] * rows[-1].width
    if len(rows) == 1 < len(names):
        return [""], [cells[0][0].split() if rows[0].width == 1 else cells[0]]
    if len(heads) > 1 and has_header(rows):
        heads = (heads + [head.lower() for head in cells.pop(0)])[-len(heads) :]
    if len(heads) == 1:
        pairs = [re.fullmatch(r'(.+?)\s+"?((?<=")[^"]+|[^\s"]+)"?', row[0]) for row in cells]
        split = [list(pair.groups()) for pair in pairs if pair]
        if all(pairs[1:]) and all(_rows_of(names, [key for key, _ in split])):
            heads, cells = ["", ""], split
    columns = list(map(list, zip(*cells, strict=True)))
    used = [at for at, column in enumerate(columns) if heads[at] or any(column)]
    return [heads[at] for at in used], [columns[at] for at in used]


def _may_be_names(head: str, cells: list[str]) -> bool:
    """Remarks repeat, and an index with no heading only counts the rows."""
    return head in NAME_HEADS or not (
        2 * len(set(cells)) <= len(cells) or (not head and is_count(cells))
    )


def _in_order(
    path: Path, cells: list[str], count: int, what: str, is_value: Callable[[str], bool]
) -> list[str]:
    top, values = cells[:-count], cells[-count:]
    if len(cells) < count or any(cell in values or is_value(cell) for cell in top):
        hint = f"; if its first line is a heading, make that `{what}`" if len(top) == 1 else ""
        raise InputError(f"{path} has {len(cells)} {what}s for {count} samples{hint}")
    if top:
        log.info("%s: left out the heading %r", path, ", ".join(top))
    return values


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
