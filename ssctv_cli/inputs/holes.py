"""Holes that are given beside the images: masks, or values that stand for "missing"."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from os.path import splitext
from pathlib import Path
from unicodedata import normalize

import numpy as np

from ssctv_cli.core.types import Array
from ssctv_cli.errors import InputError
from ssctv_cli.files.arrays.names import named
from ssctv_cli.files.arrays.variables import read_variables
from ssctv_cli.files.images.listing import is_listing, suffix
from ssctv_cli.files.output import results_in
from ssctv_cli.inputs.marking import has_value
from ssctv_cli.inputs.masks import MaskPictures, marked
from ssctv_cli.inputs.pages import Page, has_pages, open_pages
from ssctv_cli.notation import dimensions

MASK_NAMES = ("missing", "mask", "masks")
_SUSPICIOUS_SHARE = 0.55  # a mask that hides more was probably made the other way round


@dataclass(frozen=True)
class Holes:
    """What the user said about the holes."""

    mask: Path | None = None
    marks: str | None = None  # what a mask's non-zero pixels are: "missing" or "observed"
    values: tuple[tuple[float, ...], ...] = ()  # each is one number, or one for every band

    def by_value(self, pixels: Array) -> Array:
        """Which of the (..., bands) `pixels` have one of the stated values."""
        holes = np.zeros(pixels.shape, bool)
        for value in self.values:
            if pixels.shape[-1] > 1 and len(value) not in (1, pixels.shape[-1]):
                raise InputError(f"--missing-value needs 1 or {pixels.shape[-1]} numbers")
            holes |= has_value(pixels, value)
        return holes

    def marked(self, values: Array) -> Array:
        """The holes of a mask's `values`, whichever way the user means it."""
        return marked(values, self.marks)

    def check_sense(self, share: float, source: object) -> None:
        """Refuse masks that hide most of everything, unless the user said what they mark."""
        if self.marks is None and share > _SUSPICIOUS_SHARE and not self._is_passed_back():
            raise InputError(
                f"{source} marks {share:.0%} of the pixels as missing, so it seems inverted; say "
                "what its non-zero pixels are with --mask-marks observed or --mask-marks missing"
            )

    @cached_property
    def is_explicit(self) -> bool:
        """Whether the file itself says what it marks, as those of `ssctv corrupt` do."""
        return bool(self.mask and not has_pages(self.mask) and self._stored[0] == "missing")

    @cached_property
    def array(self) -> Array:
        """The mask file's values: one mask for all, or one a sample."""
        assert self.mask
        if not has_pages(self.mask):
            return self._stored[1]
        masks = [self._pictures.values(page.read()) for page in self._pages]
        if len({mask.shape for mask in masks}) > 1:
            raise InputError(f"the masks in {self.mask} differ in size")
        return masks[0] if len(masks) == 1 else np.stack(masks)

    def for_image(self, names: list[str], index: int, size: tuple[int, ...] | None) -> Array | None:
        """The (h, w) holes that the masks give to the image `names[index]`, of `size` if known."""
        if self.mask is None:
            return None
        if has_pages(self.mask) and (is_listing(self.mask) or len(self._pages) > 1):
            page = self._page_for(names, index)
            holes, source = self._pictures.holes(page.read()), f"{page.name} of {self.mask}"
        else:
            holes, source = self._marked_array, str(self.mask)
            if holes.ndim > 2:
                self._check_count(len(holes), len(names))
                holes = holes[index] if holes.ndim == 3 else holes[index].any(axis=2)
            if size and self.is_explicit and self._stored[2]:
                holes = resampled(holes, size)
        if size and holes.shape != size:
            raise InputError(
                f"the mask {source} has the size {dimensions(holes.shape)}, "
                f"but {names[index]} has {dimensions(size)}"
            )
        return holes

    @cached_property
    def _marked_array(self) -> Array:
        return self.marked(self.array)

    @cached_property
    def _stored(self) -> tuple[str, Array, bool]:
        """An array file's mask, its name, and whether ssctv drew it (at the working size)."""
        assert self.mask
        variables = read_variables(self.mask)
        arrays = {k: v for k, v in variables.items() if v.ndim > 1 and v.dtype.kind in "buif"}
        name = named(arrays, MASK_NAMES, or_only=True)
        if not name:
            raise InputError(f"{self.mask} should hold one array, or one called `missing`")
        return name, arrays[name], "format" in variables

    def _is_passed_back(self) -> bool:
        """Whether the masks are a result of ssctv, such as those of --find-holes."""
        if self.mask is None:
            return False
        mask = self.mask.resolve()
        return any(path.is_relative_to(mask) for path in results_in(mask.parent))

    @cached_property
    def _pages(self) -> list[Page]:
        assert self.mask
        return open_pages(self.mask)[0]

    @cached_property
    def _pictures(self) -> MaskPictures:
        return MaskPictures(self._pages, self.marks)

    @cached_property
    def _by_stem(self) -> dict[str, list[Page]]:
        """A zip often wraps everything in one folder, so names count with and without that."""
        by_stem = defaultdict(list)
        is_wrapped = len({page.name.partition("/")[0] for page in self._pages}) == 1
        for page in self._pages:
            by_stem[stem(page.name)].append(page)
            if is_wrapped and "/" in page.name:
                by_stem[stem(page.name.partition("/")[2])].append(page)
        return dict(by_stem)

    def _page_for(self, names: list[str], index: int) -> Page:
        """The mask of a.jpg is a.jpg, a.png or a.jpg.png. Pages and frames take theirs in order."""
        assert self.mask
        name, is_one_folder = names[index], names[0].split("/")[:-1] == names[-1].split("/")[:-1]
        is_sequence = is_one_folder and not suffix(names[0]) and not suffix(names[-1])
        if not is_listing(self.mask) or (is_sequence and len(self._pages) == len(names)):
            self._check_count(len(self._pages), len(names))
            return self._pages[index]
        spellings = [name] if suffix(name) else [name, name.rpartition("/")[0]]  # or its stack's
        if names[0].partition("/")[0] == names[-1].partition("/")[0]:
            spellings += [spelling.partition("/")[2] for spelling in spellings]
        keys = [spell(spelling) for spelling in spellings for spell in (fold, stem)]
        found = next((self._by_stem[key] for key in keys if key in self._by_stem), [])
        found = [page for page in found if page.name == name] or found
        if len(found) != 1:
            rule = "a mask has its image's name, with any image suffix"
            raise InputError(f"{self.mask} has {len(found) or 'no'} mask(s) for {name}; {rule}")
        return found[0]

    def _check_count(self, masks: int, images: int) -> None:
        if masks != images:
            raise InputError(f"{self.mask} holds {masks} masks for {images} images")


def resampled(image: Array, size: tuple[int, ...]) -> Array:
    """A (h, w, ...) array at the height and width `size`, by nearest neighbour."""
    rows, columns = ((2 * np.arange(size[k]) + 1) * image.shape[k] // (2 * size[k]) for k in (0, 1))
    return image[rows][:, columns]


def fold(name: str) -> str:
    """A file's name, whatever the system's letter case, slashes and accents."""
    return normalize("NFC", name).replace("\\", "/").removeprefix("./").casefold()


def stem(name: str) -> str:
    """The folded name without its suffix."""
    return splitext(fold(name))[0]
