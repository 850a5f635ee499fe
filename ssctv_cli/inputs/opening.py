"""Open whatever the user brings."""

from collections.abc import Callable
from math import prod
from pathlib import Path

from ssctv_cli.core.repair.pyramid import WORKING_PIXELS
from ssctv_cli.errors import InputError, located
from ssctv_cli.files.cubes import is_cube
from ssctv_cli.inputs.array_file import ArrayFile
from ssctv_cli.inputs.clip import Clip
from ssctv_cli.inputs.collection import Collection, Reading
from ssctv_cli.inputs.cube import Cube
from ssctv_cli.inputs.image_files import ImageFiles
from ssctv_cli.inputs.pages import has_pages, is_clip, open_pages
from ssctv_cli.inputs.times import read_times, span, times_in_names


def open_input(
    path: Path, reading: Reading, check_size: Callable[[int, int], None] | None = None
) -> Collection:
    """Read a folder, zip, image, stack, video, cube or array file.

    `check_size` may refuse the number of images before any is decoded.
    """
    collection: Collection
    if is_cube(path):
        collection = Cube(path, reading)
    elif is_clip(path):
        collection = Clip(path, reading, check_size)
    elif has_pages(path):
        pages, skipped = open_pages(path, [reading.holes.mask] if reading.holes.mask else [])
        if check_size:
            check_size(len(pages), prod(reading.shape or [WORKING_PIXELS]))
        times = None if reading.times else times_in_names([page.file for page in pages])
        collection = ImageFiles(pages, skipped, reading)
        collection.times = times
    else:
        collection = ArrayFile(path, reading, check_size)
    if collection.missing_share == 1:
        raise InputError("every value is missing: marked as a hole, or even partly transparent")
    if reading.times:
        given = read_times(reading.times, collection.names)
        with located(reading.times):
            collection.take_times(given)
    if collection.times is not None and (reading.times or not isinstance(collection, Clip)):
        collection.notes.append(span(collection.times))
    if reading.unseen == "leave" or (reading.unseen is None and collection.is_series):
        collection.leave_unseen(only_no_data=reading.unseen is None)
    return collection
