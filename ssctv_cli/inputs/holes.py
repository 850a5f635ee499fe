"""Holes that are given beside the images: masks, or a value that stands for "missing"."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath
from unicodedata import normalize

import numpy as np

from ssctv_cli.core.types import Array
from ssctv_cli.errors import InputError
from ssctv_cli.files.arrays.variables import named, read_variables
from ssctv_cli.files.images.listing import IMAGE_SUFFIXES, Entry, is_listing, list_images
from ssctv_cli.files.images.pictures import read_picture
from ssctv_cli.notation import dimensions

MASK_NAMES = ("missing", "mask", "masks")
_SUSPICIOUS_SHARE = 0.55


@dataclass(frozen=True)
class Holes:
    mask: Path | None = None
    marks: str | None = None  # what a mask's non-zero pixels are: "missing" or "observed"
    value: tuple[float, ...] | None = None  # one number, or one a colour

    def by_value(self, pixels: Array) -> Array:
        """Where (..., channels) `pixels` have the stated value."""
        if self.value is None:
            return np.zeros(pixels.shape[:-1], bool)
        if 1 not in (len(self.value), pixels.shape[-1]) and len(self.value) != pixels.shape[-1]:
            raise InputError(f"--missing-value needs 1 or {pixels.shape[-1]} numbers")
        kind = pixels.dtype if pixels.dtype.kind == "f" else float
        return (pixels == np.array(self.value, kind)).all(axis=-1)

    def marked(self, values: Array) -> Array:
        """A partly hidden pixel counts as missing, whichever way the mask is meant."""
        return values != 0 if self.marks != "observed" else values < max(values.max(), 1)

    def check_sense(self, share: float, source: object) -> None:
        """Masks that hide most of everything were probably made the other way round."""
        if self.marks is None and share > _SUSPICIOUS_SHARE:
            raise InputError(
                f"{source} marks {share:.0%} of the pixels as missing, so it seems inverted; say "
                "what its non-zero pixels are with --mask-marks observed or --mask-marks missing"
            )

    @cached_property
    def is_explicit(self) -> bool:
        """Whether the file itself says what it marks, as those of `ssctv corrupt` do."""
        return bool(self.mask and not is_listing(self.mask) and self._stored[0] == "missing")

    @property
    def array(self) -> Array:
        """The mask file's values: one mask for all, or one a sample."""
        return self._stored[1]

    @cached_property
    def _stored(self) -> tuple[str, Array]:
        assert self.mask
        if self.mask.suffix.lower() in IMAGE_SUFFIXES:
            return "image", _mask_values(Entry(str(self.mask), self.mask.read_bytes))
        variables = {k: v for k, v in read_variables(self.mask).items() if v.ndim > 1}
        name = named(variables, MASK_NAMES, or_only=True)
        if not name:
            raise InputError(f"{self.mask} should hold one array, or one called `missing`")
        return name, variables[name]

    def for_image(self, names: list[str], index: int, size: tuple[int, ...]) -> Array | None:
        """The mask of the image `names[index]`."""
        if self.mask is None:
            return None
        if is_listing(self.mask):
            is_wrapped = names[0].partition("/")[0] == names[-1].partition("/")[0]
            entry = self._matching(names[index], is_wrapped)
            values, source = _mask_values(entry), f"{self.mask / entry.name}"
        elif self.array.ndim == 3 and len(self.array) != len(names):
            raise InputError(f"{self.mask} holds {len(self.array)} masks for {len(names)} images")
        else:
            values = self.array[index] if self.array.ndim == 3 else self.array
            source = str(self.mask)
        if values.shape != size:
            raise InputError(
                f"the mask {source} has the size {dimensions(values.shape)}, "
                f"but {names[index]} has {dimensions(size)}"
            )
        return self.marked(values)

    @cached_property
    def _entries(self) -> dict[str, list[Entry]]:
        """By stem. A zip often wraps everything in one folder, so that is also left out."""
        assert self.mask
        entries, by_stem = list_images(self.mask)[0], defaultdict(list)
        is_wrapped = len({entry.name.partition("/")[0] for entry in entries}) == 1
        for entry in entries:
            by_stem[stem(entry.name)].append(entry)
            if is_wrapped and "/" in entry.name:
                by_stem[stem(entry.name.partition("/")[2])].append(entry)
        return dict(by_stem)

    def _matching(self, name: str, is_wrapped: bool) -> Entry:
        """The mask of a.jpg is a.jpg, a.png, or a.jpg.png."""
        names = [name, name.partition("/")[2]] if is_wrapped else [name]
        keys = [spell(each) for each in names for spell in (fold, stem)]
        found = next((self._entries[key] for key in keys if key in self._entries), [])
        found = [entry for entry in found if entry.name == name] or found
        if len(found) != 1:
            raise InputError(f"{self.mask} has {len(found) or 'no'} mask(s) for {name}")
        return found[0]


def fold(name: str) -> str:
    """A file's name, whatever the system's letter case, slashes and accents."""
    return normalize("NFC", name).replace("\\", "/").removeprefix("./").casefold()


def stem(name: str) -> str:
    return fold(name).removesuffix(PurePosixPath(fold(name)).suffix)


def _mask_values(entry: Entry) -> Array:
    """A mask may also be painted, in any colour, on a transparent layer."""
    picture = read_picture(entry)
    if picture.alpha is not None and picture.holes.any():
        return picture.alpha
    values = np.maximum.reduce(list(np.moveaxis(picture.pixels, 2, 0)))
    is_lossy = entry.name.lower().endswith((".jpg", ".jpeg", ".jfif"))
    return values > 127 if is_lossy else values  # JPEG leaves faint ripples around every edge
