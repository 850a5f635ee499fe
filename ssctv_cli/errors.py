"""The error that users can fix, and the wording that its messages share."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class InputError(ValueError):
    """Bad input or settings. Commands print the message as one line, with no traceback."""


def unknown(kind: str, name: object, valid: Iterable[str]) -> InputError:
    """Refuse `name`, pointing to the nearest valid one."""
    valid = list(valid)
    nearest = get_close_matches(str(name).lower(), valid, n=1, cutoff=0.5)
    hint = f"did you mean {nearest[0]!r}?" if nearest else f"choose from {', '.join(valid)}"
    return InputError(f"unknown {kind} {name!r}: {hint}")


def listing(names: list[str], most: int = 8) -> str:
    """The first few `names`, and the number of the others."""
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


@contextmanager
def located(where: object) -> Iterator[None]:
    """Put the file or key that is being read in front of an error's message."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{where}: {error}") from error
