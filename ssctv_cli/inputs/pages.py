"""The single images in a folder, a zip, a TIFF stack or a video, and their way back into files."""

import pickle
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from ssctv_cli.files.clips.animation import Animation, is_animation
from ssctv_cli.files.clips.frames import VideoFrames
from ssctv_cli.files.images import tiff
from ssctv_cli.files.images.listing import IMAGE_SUFFIXES, Entry, is_listing, list_images, suffix
from ssctv_cli.files.images.picture import Picture
from ssctv_cli.files.images.pictures import output_names, page_places, read_picture, write_picture
from ssctv_cli.files.video import is_video


@dataclass(frozen=True)
class Page:
    """One image. In a stack it is named as if the file were a folder: `stack.tif/0`."""

    name: str
    file: str  # the name of the file that holds it, which the pages of a stack share
    read: Callable[[], Picture]
    entry: Entry | None = None  # the file, if it holds only this image


def has_pages(path: Path) -> bool:
    """Whether `open_pages` is the way to read `path`."""
    return is_listing(path) or is_clip(path) or suffix(path.name) in IMAGE_SUFFIXES


def is_clip(path: Path) -> bool:
    """Whether it is a video, or an animated image."""
    return is_video(path) or is_animation(path)


def open_clip(path: Path) -> VideoFrames | Animation:
    """The frames of a file that `is_clip`."""
    return VideoFrames(path) if is_video(path) else Animation(path)


def frame_pages(clip: VideoFrames | Animation) -> list[Page]:
    """A clip's frames, named by their numbers."""
    return [
        Page(f"{n:06}", f"{n:06}.png", partial(clip.picture, n)) for n in range(len(clip.times))
    ]


def open_pages(path: Path, leave_out: Iterable[Path] = ()) -> tuple[list[Page], list[str]]:
    """The images in order, and the names of the files that are not images."""
    if is_clip(path):
        return frame_pages(open_clip(path)), []
    entries, skipped = list_images(path, leave_out)
    pages = []
    for entry in entries:
        places = page_places(entry)
        for number, place in enumerate(places):
            name = f"{entry.name}/{number}" if len(places) > 1 else entry.name
            read = partial(read_picture, entry, place)
            pages.append(Page(name, entry.name, read, None if len(places) > 1 else entry))
    return pages, skipped


@contextmanager
def page_writer(
    files: list[str], folder: Path, kept: set[str]
) -> Iterator[Callable[[int, Picture], None]]:
    """Yield `write(index, picture)`, which may be called in any order and from any thread.

    Picture i goes to `files[i]`, or to a PNG of that name if the file's format is not `kept`.
    The pages of a stack wait on disk until all of them are there.
    """
    members = defaultdict(list)
    for index, file in enumerate(files):
        members[file].append(index)
    outputs = dict(zip(members, output_names(list(members), kept), strict=True))
    for subfolder in {name.rpartition("/")[0] for name in outputs.values()}:
        (folder / subfolder).mkdir(parents=True, exist_ok=True)

    with TemporaryDirectory(dir=folder.parent) as waiting:

        def write(index: int, picture: Picture) -> None:
            if len(members[files[index]]) == 1:
                write_picture(folder / outputs[files[index]], picture)
            else:
                Path(waiting, str(index)).write_bytes(pickle.dumps(picture))

        yield write
        for file, indices in members.items():
            if len(indices) > 1:
                pages = (pickle.loads(Path(waiting, str(i)).read_bytes()) for i in indices)
                tiff.write(folder / outputs[file], pages, len(indices))
