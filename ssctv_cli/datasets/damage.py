"""The kinds of damage by name, and the masks that are stored so that runs can share them."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.random import Generator

from ssctv_cli.core.types import Array
from ssctv_cli.datasets import patterns
from ssctv_cli.datasets.seeds import stream
from ssctv_cli.errors import InputError, unknown
from ssctv_cli.files.saved_arrays import load_arrays, save_arrays

if TYPE_CHECKING:
    from ssctv_cli.datasets.own import OwnMasks


@dataclass(frozen=True)
class Kind:
    """Damage without a paint is marked: a method finds NaN there. With one, it is told nothing."""

    pattern: Callable[[tuple[int, ...], float, Generator, int], Array]
    paint: Callable[[tuple[int, ...], Generator], Array] | None = None


KINDS = {
    "blocks": Kind(patterns.blocks),
    "pixels": Kind(patterns.pixels),
    "stripes": Kind(patterns.stripes),
    "one-block": Kind(patterns.one_block),
    "salt": Kind(patterns.pixels, patterns.black_or_white),
    "black": Kind(patterns.blocks, patterns.black),
    "patches": Kind(patterns.blocks, patterns.photograph),
}


def damage_kind(text: str, base: Path) -> str | Path:
    """The name of a kind, however it was typed, or the path from `base` to the user's masks."""
    name = re.sub(r"[\s_]", "-", text.strip().lower())
    if name in KINDS:
        return name
    path = base / Path(text.replace("\\", "/")).expanduser()
    if text and path.exists():
        return path.resolve()
    if re.search(r"[./\\]", text):
        raise InputError(f"no such file or folder of masks: {path}")
    raise unknown("damage", text, KINDS)


@dataclass(frozen=True)
class Damage:
    """A share `spa` of a set's pixels, spoilt in one way. The same fields give the same damage."""

    spa: float  # ignored for the user's own masks
    seed: int = 0
    per_image: bool = False  # every image reaches `spa`, not just the set
    max_side: int = patterns.PAPER_MAX_SIDE
    kind: str | Path = "blocks"  # from `damage_kind`

    @property
    def label(self) -> str:
        """The kind's name in tables. The user's masks never pass for a kind of ours."""
        if isinstance(self.kind, str):
            return self.kind
        name = (self.kind.name if self.kind.is_dir() else self.kind.stem).lstrip("=+-@") or "masks"
        return f"own-{name}" if name.lower() in KINDS else name

    def share(self, missing: Array) -> float:
        """The damaged share: as asked for or, with the user's own masks, as `missing` has it."""
        return round(float(missing.mean()), 3) if isinstance(self.kind, Path) else self.spa

    def __str__(self) -> str:
        """Names the mask's file and seeds its draws, so a change here changes every result."""
        if isinstance(self.kind, Path):
            return f"{self.label}_seed{self.seed}"
        side = "" if self.max_side == patterns.PAPER_MAX_SIDE else f"_side{self.max_side}"
        each = "_per-image" if self.per_image else ""
        kind = "" if self.kind == "blocks" else f"_{self.kind}"
        return f"spa{100 * self.spa:.10g}_seed{self.seed}{side}{each}{kind}"

    def draw(self, name: str, shape: tuple[int, ...], files: tuple[str, ...] = ()) -> Array:
        """The (n, h, w) or (n, d) mask of the set called `name`; True is damaged.

        `files` names the samples, so that the user's masks can find theirs.
        """
        if isinstance(self.kind, Path):
            return self._own_masks(shape[:3], files).deal(stream("mask", name, self))
        pattern = KINDS[self.kind].pattern
        if not self.spa:
            return np.zeros(shape[:3], bool)
        if len(shape) == 2 and pattern is not patterns.pixels:
            raise InputError(
                f"the damage `{self.kind}` needs images, but {name} holds vectors: "
                "give their shape, or choose the damage `pixels`"
            )
        # Kinds of one pattern spoil the same pixels, which shows what it is worth to be told them.
        marked = next(kind for kind in KINDS if KINDS[kind].pattern is pattern)
        rng = stream("mask", name, replace(self, kind=marked))
        parts = [(1, *shape[1:3])] * shape[0] if self.per_image else [shape[:3]]
        return np.concatenate([pattern(part, self.spa, rng, self.max_side) for part in parts])

    def paint(self, name: str, samples: Array) -> Array | None:
        """What the damaged pixels of `samples` are set to; None if they are marked as missing."""
        paint = None if isinstance(self.kind, Path) else KINDS[self.kind].paint
        if paint is None or not self.spa:
            return None
        black, white = min(float(np.nanmin(samples)), 0), float(np.nanmax(samples))
        return black + (white - black) * paint(samples.shape, stream("paint", name, self))

    def path(self, name: str, data_dir: Path) -> Path:
        """Where the mask of the set called `name` is stored."""
        return data_dir / "masks" / f"{name}_{self}.npz"

    def mask(
        self, name: str, shape: tuple[int, ...], data_dir: Path, files: tuple[str, ...] = ()
    ) -> Array:
        """The stored mask, drawn and stored first if it is absent. The user's are read afresh."""
        path = self.path(name, data_dir)
        if isinstance(self.kind, Path) or not path.exists():
            save_arrays(path, missing=self.draw(name, shape, files))
        remedy = "delete it to have it drawn again"
        missing = load_arrays(path, ["missing"], remedy)["missing"]
        if missing.shape != shape[:3]:
            raise InputError(
                f"{path} is for {missing.shape} images, not {shape[:3]}; {remedy}, "
                "or give these images another name or data folder"
            )
        return missing.astype(bool)

    @cached_property
    def _own_masks(self) -> "Callable[[tuple[int, ...], tuple[str, ...]], OwnMasks]":
        """Reads the user's masks once, however many trials deal them."""
        from ssctv_cli.datasets.own import OwnMasks  # the image readers load slowly

        return cache(partial(OwnMasks, Path(self.kind)))


def spoil(samples: Array, missing: Array, paint: Array | None = None) -> Array:
    """A float32 copy of `samples` with the paint, or else NaN, where `missing` is True."""
    spoilt = samples.astype(np.float32)
    spoilt[missing] = np.nan if paint is None else paint[missing]
    return spoilt
