"""Values as people type them, on the command line and in configs."""

import re
from contextlib import suppress
from typing import NamedTuple

from ssctv_cli.errors import InputError


def fraction(value: object) -> float:
    """A share from 0 up to 1, written as 0.2 or 20%."""
    text = str(value).strip()
    try:
        share = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        share = -1
    if not 0 <= share < 1:
        raise InputError(f"must be at least 0 and below 1, written as 0.2 or 20%, not {text}")
    return round(share, 12)


def image_size(value: object) -> tuple[int, int]:
    """Height and width, written as 48x42."""
    match = re.fullmatch(r"\W*([1-9]\d*)\s*[xX\u00d7,]\s*([1-9]\d*)\W*", str(value))
    if not match:
        raise InputError(f"must be HEIGHTxWIDTH, such as 48x42, not {value}")
    return int(match[1]), int(match[2])


def numbers(value: object) -> tuple[float, ...]:
    """One number, or several with commas between them."""
    try:
        return tuple(float(part) for part in str(value).split(","))
    except ValueError as error:
        raise InputError(f"must be a number, or a colour such as 255,0,255, not {value}") from error


class Classes(NamedTuple):
    """Some values of a variable or band."""

    layer: str
    values: tuple[float, ...]


def classes(value: object) -> Classes:
    """A name and its values, written as SCL=4,5,7."""
    layer, _, values = str(value).partition("=")
    with suppress(InputError):
        if layer.strip():
            return Classes(layer.strip(), numbers(values))
    raise InputError(f"must be a name and its values, such as SCL=4,5,7, not {value}")


def dimensions(shape: tuple[int, ...]) -> str:
    """A shape as people write it, such as 48x42."""
    return "x".join(map(str, shape))


def spelled(settings: dict[str, object]) -> str:
    """Settings as text, such as `alpha=10, error=noise`."""
    return ", ".join(f"{key}={value}" for key, value in settings.items())
