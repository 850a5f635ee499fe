"""The one way to repair, for every command and class."""

import pickle
from dataclasses import dataclass
from functools import cached_property
from tempfile import TemporaryFile
from threading import Lock
from weakref import finalize

import numpy as np

from ssctv_cli.core.repair.full_size.images import Progress, repair_images
from ssctv_cli.core.repair.quality import Quality
from ssctv_cli.core.repair.relatives import find_relatives
from ssctv_cli.core.repair.small import Completion, suits_completion
from ssctv_cli.core.samples import SampleSet
from ssctv_cli.core.types import Array
from ssctv_cli.core.units import as_images
from ssctv_cli.errors import InputError


class Spool:
    """Arrays by index, kept in a temporary file."""

    def __init__(self) -> None:
        self._file, self._lock = TemporaryFile(), Lock()  # noqa: SIM115 (it lives as long as we do)
        self._places: dict[int, int] = {}
        finalize(self, self._file.close)

    def __setitem__(self, index: int, values: Array) -> None:
        with self._lock:
            self._places[index] = self._file.seek(0, 2)
            pickle.dump(values, self._file, protocol=5)

    def __getitem__(self, index: int) -> Array:
        with self._lock:
            self._file.seek(self._places[index])
            return pickle.load(self._file)


@dataclass
class Repair:
    """A repaired set.

    `restored` has the shape and type of samples that were in memory. Images that were loaded one
    by one are in a `Spool`, each as (h, w, bands) in its own type, and only their holes count.
    """

    restored: Array | Spool
    rims: Array  # for each sample, how many pixels around its holes were found to be damaged too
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
            filled = self._engine.fill(both.tame().with_zeros(self.empty).samples[: len(samples)])
            return np.where(np.isnan(samples) & ~self.empty, filled, samples)
        return np.array(np.asarray(repair(both).restored)[: len(samples)])


def repair(
    given: SampleSet, progress: Progress = lambda share: None, *, validate: bool = False
) -> Repair:
    """Fill the holes of a set. Seen values never change, and wild ones are ignored.

    `progress` is told the share of the work that is done, from 0 to 1. With `validate`, the
    quality is measured at once, and not only when it is asked for.
    """
    count, samples = len(given.samples), given.samples
    if np.isnan(samples).all():
        raise InputError("every value is missing")
    tame = given.tame()
    peak, empty = _peak(tame), np.isnan(as_images(tame.samples)).min(axis=(0, 1, 2))
    if empty.any():  # nothing tells what they would hold, not even their unit
        tame = tame.with_zeros(empty)
    relatives = find_relatives(tame)
    originals, rows = np.unique(relatives.original, return_inverse=True)
    distinct = tame.subset(originals) if len(originals) < count else tame
    family, rims = relatives.family[originals], np.zeros(len(originals), int)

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
    if suits_completion(distinct):
        engine = Completion(distinct, family)
        for row, filled in enumerate(engine.restored(distinct.samples)):
            save(row, filled)
        if validate:
            progress(0.5)
            engine = engine.quality(peak)
    else:
        engine = repair_images(distinct, family, peak, save, progress)
    progress(1)
    return Repair(restored, rims[rows], empty, engine, rows, peak)


def _peak(given: SampleSet) -> float:
    """The PSNR's peak. Deeper types than bytes seldom use their range, so the values set it."""
    if given.white == 255:
        return 255.0
    return float(np.nanmax(given.samples)) - float(np.nanmin(given.samples)) or 1.0
