"""The one way to repair, for every command and class. A set that is too large goes in parts."""

from functools import partial
from typing import cast

import numpy as np

from ssctv_cli.core.repair.clips import Piece, clip_pieces
from ssctv_cli.core.repair.full_size.images import Progress
from ssctv_cli.core.repair.quality import Quality
from ssctv_cli.core.repair.rims import find_rim
from ssctv_cli.core.repair.small import Completion
from ssctv_cli.core.repair.spool import Patches
from ssctv_cli.core.repair.tiled import needs_tiles, repair_in_tiles
from ssctv_cli.core.repair.whole import Repair, repair_whole
from ssctv_cli.core.samples import SampleSet
from ssctv_cli.core.types import Array
from ssctv_cli.errors import InputError


def repair(
    given: SampleSet,
    progress: Progress = lambda share: None,
    *,
    validate: bool = False,
    scheduler: str | None = None,
    workers: int = 1,
) -> Repair:
    """Fill the holes of a set. Seen values never change, and wild ones are ignored.

    `progress` is told the share of the work that is done, from 0 to 1. With `validate`, the
    quality is measured at once, and not only when it is asked for. A large series' tiles go to
    the Dask `scheduler`, or else to at most so many local `workers`.
    """
    if np.isnan(given.samples).all():
        raise InputError("every value is missing")
    if scheduler or (given.is_series and needs_tiles(given)):
        return repair_in_tiles(given, progress, scheduler, workers)
    if pieces := clip_pieces(given):
        return _repair_pieces(given, pieces, progress)
    return repair_whole(given, progress, validate=validate)


def repair_new(fitted: Repair, samples: Array, times: Array | None = None) -> Array:
    """More samples, repaired from `fitted` ones. `times` are theirs, and then the fitted ones'."""
    assert isinstance(fitted.restored, np.ndarray)
    if not np.isnan(samples).any():
        return samples.copy()
    both = SampleSet(np.concatenate([samples, fitted.restored], dtype=samples.dtype), times)
    if isinstance(fitted.engine, Completion):
        new = both.tame().subset(np.arange(len(samples)))
        if rim := find_rim(new):
            new = new.changed(rim.removed)
        filled = fitted.engine.fill(np.where(fitted.empty, 0, new.samples))
        return np.where(np.isnan(samples) & ~fitted.empty, filled, samples)
    return np.array(np.asarray(repair(both).restored)[: len(samples)])


def _repair_pieces(given: SampleSet, pieces: list[Piece], progress: Progress) -> Repair:
    """Repair a clip. Only the values of its holes are stored, and on disk."""
    tame = given.tame()
    peak = tame.peak or float(np.nanmax(tame.samples) - np.nanmin(tame.samples)) or 1.0
    count, shape = len(given.samples), given.damaged(0).pixels.shape
    restored = Patches(shape) if given.load else given.samples.copy()
    variances, rim = Patches(shape, as_planes=True), 0
    errors, missing = np.zeros((2, count, shape[2]))
    no_donor, blank, averaged = np.zeros((3, count), bool)
    unseen = np.zeros(count, int)

    def report(done: int, share: float) -> None:
        progress((done + share) / len(pieces))

    for done, piece in enumerate(pieces):
        part = piece.cut_from(tame)
        result = repair_whole(part, is_clip=True, progress=partial(report, done))
        found, rim = result.quality, max(rim, result.rim)
        for index in piece.kept:
            place = index - piece.frames.start
            wanted, values = part.damaged(place).to_fill, result.restored[place]
            if not (pixels := wanted.max(axis=2)).any():
                continue
            if isinstance(restored, Patches):
                restored.add(index, piece.box, pixels, values)
            else:
                np.copyto(np.atleast_3d(restored[index])[piece.box], values, where=wanted)
            squares = (found.deviations(place, pixels.shape) / peak).astype(np.float32) ** 2
            variances.add(index, piece.box, pixels, squares)
            errors[index] += found.errors[place] * (found.scales / peak) ** 2
            missing[index] += found.missing[place]
            unseen[index] += found.unseen[place]
            blank[index], averaged[index] = found.blank[place], found.averaged[place]
    per_frame = cast(Array, variances), errors, missing, no_donor, unseen, blank, averaged
    quality = Quality(*per_frame, scales=np.full(shape[2], peak), peak=peak)
    return Repair(restored, rim, np.zeros(shape[2], bool), quality)
