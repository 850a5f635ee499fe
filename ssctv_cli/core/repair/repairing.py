"""The one way to repair, for every command and class."""

from dataclasses import dataclass
from functools import cached_property
from typing import cast

import numpy as np

from ssctv_cli.core.repair.clips import Piece, clip_pieces
from ssctv_cli.core.repair.full_size.images import Progress, repair_images
from ssctv_cli.core.repair.quality import Quality
from ssctv_cli.core.repair.relatives import find_relatives
from ssctv_cli.core.repair.rims import find_rim
from ssctv_cli.core.repair.series import series_dates
from ssctv_cli.core.repair.small import Completion, suits_completion
from ssctv_cli.core.repair.spool import Patches, Spool
from ssctv_cli.core.samples import SampleSet
from ssctv_cli.core.types import Array
from ssctv_cli.core.units import as_images
from ssctv_cli.errors import InputError


@dataclass
class Repair:
    """A repaired set.

    `restored` has the shape and type of samples that were in memory. Images that were loaded one
    by one are in a `Spool`, each as (h, w, bands) in its own type, and only their holes count.
    """

    restored: Array | Spool
    rim: int  # how many pixels around a typical hole were found to be damaged too
    empty: Array  # for each band or column, whether it has no value at all, and so stays NaN
    _engine: Completion | Quality
    _rows: Array  # each sample's place among those that the engine saw
    _peak: float

    @cached_property
    def quality(self) -> Quality:
        """What to expect in the holes. A completion is validated only when this is asked for."""
        engine = self._engine
        found = engine if isinstance(engine, Quality) else engine.quality(self._peak)
        return found.take(self._rows)

    def of_new(self, samples: Array) -> Array:
        """More samples, repaired from these."""
        assert isinstance(self.restored, np.ndarray)
        if not np.isnan(samples).any():
            return samples.copy()
        both = SampleSet(np.concatenate([samples, self.restored], dtype=samples.dtype))
        if isinstance(self._engine, Completion):
            new = both.tame().subset(np.arange(len(samples)))
            if rim := find_rim(new):
                new = new.changed(rim.removed)
            filled = self._engine.fill(np.where(self.empty, 0, new.samples))
            return np.where(np.isnan(samples) & ~self.empty, filled, samples)
        return np.array(np.asarray(repair(both).restored)[: len(samples)])


def repair(
    given: SampleSet,
    progress: Progress = lambda share: None,
    *,
    validate: bool = False,
    is_piece: bool = False,
) -> Repair:
    """Fill the holes of a set. Seen values never change, and wild ones are ignored.

    `progress` is told the share of the work that is done, from 0 to 1. With `validate`, the
    quality is measured at once, and not only when it is asked for. A clip is repaired in
    pieces, each of which comes here again with `is_piece`.
    """
    count, samples = len(given.samples), given.samples
    if np.isnan(samples).all():
        raise InputError("every value is missing")
    tame = given.tame()
    peak, empty = _peak(tame), np.isnan(as_images(tame.samples)).min(axis=(0, 1, 2))
    if empty.any():  # nothing tells what they would hold, not even their unit
        tame = tame.changed(lambda sample: sample.with_zeros(empty))
    elif not is_piece and (pieces := clip_pieces(tame)):
        return _repair_pieces(given, tame, pieces, peak, progress)
    relatives = find_relatives(tame)
    originals, rows = np.unique(relatives.original, return_inverse=True)
    distinct = tame.subset(originals) if len(originals) < count else tame
    family = relatives.family[originals]
    if rim := find_rim(distinct):
        distinct = distinct.changed(rim.removed)

    restored: Array | Spool = Spool() if given.load else samples.copy()

    def save(row: int, filled: Array) -> None:
        for index in members[row]:
            gain, offset = relatives.gain[index], relatives.offset[index]
            values = filled if (gain, offset) == (1, 0) else gain * filled + offset
            values = np.where(empty, np.nan, values) if empty.any() else values
            if isinstance(restored, Spool):
                restored[index] = values
            else:
                own = restored[index]
                np.copyto(own, values.reshape(own.shape), where=np.isnan(own))

    members = np.split(np.argsort(rows, kind="stable"), np.bincount(rows).cumsum()[:-1])
    engine: Completion | Quality
    dates = None if is_piece else series_dates(distinct)
    if dates is None and suits_completion(distinct):
        engine = Completion(distinct, family)
        for row, filled in enumerate(engine.restored(distinct.samples)):
            save(row, filled)
        if validate:
            progress(0.5)
            engine = engine.quality(peak)
    else:
        engine = repair_images(distinct, family, peak, save, progress, is_piece, dates)
    progress(1)
    return Repair(restored, rim.width if rim else 0, empty, engine, rows, peak)


def _repair_pieces(
    given: SampleSet, tame: SampleSet, pieces: list[Piece], peak: float, progress: Progress
) -> Repair:
    """Repair a clip. Only the values of its holes are stored, and on disk."""
    count, shape = len(given.samples), given.damaged(0).pixels.shape
    restored = Patches(shape) if given.load else given.samples.copy()
    variances, rim = Patches(shape, as_planes=True), 0
    errors, missing = np.zeros((2, count, shape[2]))
    no_donor, blank, averaged = np.zeros((3, count), bool)
    unseen = np.zeros(count, int)
    for done, piece in enumerate(pieces):
        part = piece.cut_from(tame)
        result = repair(part, lambda s, k=done: progress((k + s) / len(pieces)), is_piece=True)  # type: ignore[misc]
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
    whole = Repair(restored, rim, np.zeros(shape[2], bool), quality, np.arange(count), peak)
    whole.quality = quality
    return whole


def _peak(given: SampleSet) -> float:
    """The PSNR's peak. Deeper types than bytes seldom use their range, so the values set it."""
    if given.white == 255:
        return 255.0
    if given.load:  # small copies do not show the range, so the engine finds it
        return 0.0
    return float(np.nanmax(given.samples)) - float(np.nanmin(given.samples)) or 1.0
