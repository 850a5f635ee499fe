"""What a benchmark data set has to declare."""

from collections.abc import Callable
from dataclasses import dataclass
from io import BytesIO
from typing import TypeAlias

import numpy as np
from PIL import Image

from ssctv_cli.core.types import Array

Content: TypeAlias = dict[str, Array]


@dataclass(frozen=True)
class Source:
    title: str
    credit: str
    archive: str  # its file name in a mirror
    urls: tuple[str, ...]
    members: str  # the file names that matter, as a regular expression
    n_members: int
    # From the members' bytes, by file name in sorted order, to the content that `digest` covers.
    # One digest thus accepts every packing of the same content.
    decode: Callable[[dict[str, bytes]], Content]
    digest: str
    image_size: tuple[int, int] | None = None  # (height, width) in the experiments
    groups: tuple[int, ...] = ()  # a trial's classes lie within one run of these lengths
    per_class: int | None = None  # a trial draws this many images of a class


def decode_images(files: dict[str, bytes]) -> Array:
    return np.stack([np.asarray(Image.open(BytesIO(raw)).convert("L")) for raw in files.values()])
