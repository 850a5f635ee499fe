"""Repair a set in one go: leave out copies and rims, then hand it to one of the two engines."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ssctv_cli.core.repair.full_size.images import Progress, repair_images
from ssctv_cli.core.repair.quality import Quality
from ssctv_cli.core.repair.relatives import find_relatives
from ssctv_cli.core.repair.rims import find_rim
from ssctv_cli.core.repair.series import series_dates
from ssctv_cli.core.repair.small import Completion, suits_completion
from ssctv_cli.core.repair.spool import Spool
from ssctv_cli.core.samples import SampleSet
from ssctv_cli.core.types import Array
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
    engine: Completion | Quality
    rows: Array | None = None  # each sample's place among those that the engine saw, if it differs
    peak: float = 0  # for a completion's quality

    @cached_property
    def quality(self) -> Quality:
        """What to expect in the holes. A completion is validated only when this is asked for."""
        engine = self.engine
        found = engine if isinstance(engine, Quality) else engine.quality(self.peak)
        return found if self.rows is None else found.take(self.rows)


def repair_whole(
    given: SampleSet,
    progress: Progress = lambda share: None,
    *,
    validate: bool = False,
    is_clip: bool = False,
) -> Repair:
    """As `repair`. With `is_clip`, the samples are consecutive frames of one shot."""
    count, samples = len(given.samples), given.samples
    if np.isnan(samples).all():
        raise InputError("every value is missing")
    tame = given.tame()
    peak, empty = tame.peak, tame.empty_bands
    if empty.any():  # nothing tells what they would hold, not even their unit
        tame = tame.changed(lambda sample: sample.with_zeros(empty))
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
    dates = None if is_clip else series_dates(distinct)
    if dates is None and suits_completion(distinct):
        engine = Completion(distinct, family)
        for row, filled in enumerate(engine.restored(distinct.samples)):
            save(row, filled)
        if validate:
            progress(0.5)
            engine = engine.quality(peak)
    else:
        engine = repair_images(distinct, family, peak, save, progress, is_clip, dates)
    progress(1)
    return Repair(
        restored,
        rim.width if rim else 0,
        empty,
        engine,
        rows if len(originals) < count else None,
        peak,
    )
