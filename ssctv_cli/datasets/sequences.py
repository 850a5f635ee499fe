"""The motion sets as trials, with our own protocol for lost and corrupted tracks."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from ssctv_cli.core.types import Array
from ssctv_cli.datasets.catalog import SOURCES, load_prepared
from ssctv_cli.datasets.damage import spoil
from ssctv_cli.datasets.protocol import Problem
from ssctv_cli.datasets.seeds import stream
from ssctv_cli.files.saved_arrays import content_digest

GROSS_ERROR = 0.1  # the standard deviation, in half widths of the frame


@dataclass(frozen=True)
class Sequence:
    """One clip's tracks, and the motion that each belongs to."""

    tracks: Array  # (points, frames, 2), with NaN where a point was not seen
    labels: Array
    half_frame: float = 1  # half the frame's width, in the tracks' units

    @property
    def scored(self) -> Array:
        """Which tracks count: label 0 is an outlier, which belongs to no motion."""
        return self.labels != 0

    @property
    def n_motions(self) -> int:
        """The true number of motions."""
        return len(np.unique(self.labels[self.scored]))


def load_sequences(data_dir: Path, dataset: str = "hopkins155") -> dict[str, Sequence]:
    """The sequences of a fetched motion set, by name."""
    content = load_prepared(dataset, data_dir, "names", "sizes", "tracks", "labels")
    sizes = content["sizes"]
    tracks = np.split(content["tracks"], 2 * sizes.prod(axis=1).cumsum()[:-1])
    labels = np.split(content["labels"], sizes[:, 0].cumsum()[:-1])
    return {
        name.decode(): Sequence(
            tracks[i].reshape(*sizes[i], 2), labels[i], SOURCES[dataset].half_frame
        )
        for i, name in enumerate(content["names"])
    }


@dataclass(frozen=True)
class SequenceTrials:
    """A trial is a sequence. `lost` and `corrupted` are shares of its (point, frame) pairs."""

    sequences: dict[str, Sequence]
    lost: float
    corrupted: float
    seed: int
    count: int | None = None  # only the first so many

    @property
    def names(self) -> list[str]:
        """The sequences' names."""
        return list(self.sequences)[: self.count]

    @cached_property
    def digest(self) -> str:
        """Covers the tracks, their labels and the damage."""
        arrays = [a for s in self.sequences.values() for a in (s.tracks, s.labels)]
        return content_digest([np.array([self.lost, self.corrupted]), *arrays])

    def problem(self, name: str) -> Problem:
        """The sequence as rows of x and y, frame after frame. Its real gaps stay."""
        sequence, rng = self.sequences[name], stream("tracks", name, self.seed)
        order = rng.permutation(len(sequence.labels))  # the files list one motion after another
        points, frames = sequence.tracks.shape[:2]
        clean = sequence.tracks[order].reshape(points, -1)
        wrong = (rng.random((points, frames)) < self.corrupted).repeat(2, axis=1)
        jumps = wrong * rng.normal(0, GROSS_ERROR * sequence.half_frame, clean.shape)

        # A tracker finds a point late or loses it early: each track lacks a run at one end.
        widest = min(2 * self.lost, 2 * (1 - self.lost))
        gaps = np.rint(frames * (self.lost + widest * (rng.random((points, 1)) - 0.5)))
        missing = np.arange(frames) < np.minimum(gaps, frames - 2)
        missing = np.where(rng.random((points, 1)) < 0.5, missing, missing[:, ::-1])
        missing = missing.repeat(2, axis=1) | np.isnan(clean)
        seen = spoil(clean + jumps, missing)
        return Problem(clean, missing, sequence.labels[order], None, seen, sequence.scored[order])
