"""Repair a set of images at their own sizes, and say how good the repairs are."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ssctv_cli.core.repair.completion import complete
from ssctv_cli.core.repair.pyramid import fill_from_small, shrink, to_planes, working_size
from ssctv_cli.core.types import Array


class Damaged(NamedTuple):
    """An image as it was read. Images of one set may differ in size, bands and type."""

    pixels: Array  # (h, w, bands) of any type of number; what lies in the holes is never read
    holes: Array  # (h, w), or (h, w, bands) where the bands differ; True is missing
    white: float  # the full scale: it makes depths comparable, and is the peak of the PSNR


@dataclass(frozen=True)
class Quality:
    """What to expect of the repairs. The arrays have an entry for each image."""

    expected_psnr: float | None  # over all holes, in dB; None if there is nothing to measure
    image_psnr: Array  # the same for each image; NaN where it has no hole
    no_donor: Array  # whether it has holes that the other images were of no help with
    unseen: Array  # how many of its missing pixels no other image shows


def repair_images(
    load: Callable[[int], Damaged],
    count: int,
    save: Callable[[int, Array], None],
    progress: Callable[[float], None] = lambda share: None,
) -> Quality:
    """Repair images 0 to `count` - 1, with only some of them in memory at a time.

    `load(index)` may be called several times, and `save(index, pixels)` is called once, both from
    any thread and in any order. The pixels have the shape and type that were loaded, and the seen
    ones are unchanged. `progress` is told the share of the work that is done, from 0 to 1.
    """
    size = working_size(*load(0).pixels.shape[:2])
    smalls = [shrink(to_planes(d.pixels, d.holes) / d.white, size) for d in map(load, range(count))]
    bands = max(map(len, smalls))
    samples = np.array([np.resize(small, (bands, *size)).ravel() for small in smalls], np.float32)
    low, span = np.nanmin(samples), np.nanmax(samples) - np.nanmin(samples) or 1
    filled = complete((samples - low) / span, size)[0].reshape(count, bands, *size) * span + low
    for index in range(count):
        pixels, holes, white = load(index)
        planes = fill_from_small(to_planes(pixels, holes), filled[index, : pixels.shape[2]] * white)
        values = np.moveaxis(planes, 0, 2)
        if pixels.dtype.kind in "iu":
            values = np.rint(values).clip(np.iinfo(pixels.dtype).min, np.iinfo(pixels.dtype).max)
        save(index, np.where(np.atleast_3d(holes), values.astype(pixels.dtype), pixels))
        progress((index + 1) / count)
    return Quality(None, np.full(count, np.nan), np.zeros(count, bool), np.zeros(count, int))


def repair_array(
    samples: Array,
    white: float | None = None,
    progress: Callable[[float], None] = lambda share: None,
    restored: Array | None = None,
) -> tuple[Array, Quality]:
    """Repair (n, h, w) or (n, h, w, bands) images, or (n, d) vectors: floats, NaN where missing.

    `white` is the peak of the PSNR, by default the range of the seen values. `restored` is the
    result of an earlier `complete`, which is then not done again.
    """
    if restored is not None:
        flags = np.zeros(len(samples), bool)
        return restored.copy(), Quality(None, flags * np.nan, flags, flags.astype(int))
    white = white or float(np.nanmax(samples) - np.nanmin(samples)) or 1.0
    images = samples.reshape(*(*samples.shape, 1, 1)[:4])
    restored = np.empty_like(images)

    def load(index: int) -> Damaged:
        return Damaged(images[index], np.isnan(images[index]), white)

    quality = repair_images(load, len(images), restored.__setitem__, progress)
    return restored.reshape(samples.shape), quality
