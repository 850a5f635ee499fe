"""Open whatever the user brings."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from ssctv_cli.files.images.listing import is_listing, list_images
from ssctv_cli.inputs.array_file import ArrayFile
from ssctv_cli.inputs.collection import Collection, Reading
from ssctv_cli.inputs.image_files import WORKING_PIXELS, ImageFiles


def open_input(
    path: Path, reading: Reading, check_size: Callable[[int, int], None] | None = None
) -> Collection:
    """`check_size` may refuse the number of images before any is decoded."""
    if not is_listing(path):
        return ArrayFile(path, reading)
    entries, skipped = list_images(path, [reading.holes.mask] if reading.holes.mask else [])
    if check_size:
        check_size(len(entries), int(np.prod(reading.shape or WORKING_PIXELS)))
    return ImageFiles(entries, skipped, reading)
