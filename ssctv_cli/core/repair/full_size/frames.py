"""Drafts that are consecutive frames of one shot, and so have one more predictor."""

from typing import NamedTuple

import cv2
import numpy as np

from ssctv_cli.core.repair.full_size.drafts import WITH_DONORS, Drafts
from ssctv_cli.core.repair.full_size.mixing import Candidate, Target
from ssctv_cli.core.repair.full_size.propagation import Propagation
from ssctv_cli.core.repair.full_size.stream import Stream
from ssctv_cli.core.repair.uncertainty import Comparison, cues
from ssctv_cli.core.shifts import Box
from ssctv_cli.core.types import Array

# These need no donors and no rounds, and so take a tenth of the time.
QUICK = [Candidate("traced", "near"), Candidate("traced", "none"), Candidate("base", "tension")]


class _Traced(NamedTuple):
    prediction: Array
    variance: Array  # (h, w), up to a factor
    reached: Array  # (h, w)


class Frames(Drafts):
    """The `planes` are those of the `stream`, or a copy in which more is hidden."""

    candidates = tuple(dict.fromkeys(QUICK + WITH_DONORS))

    def __init__(self, planes: Array, stream: Stream) -> None:
        super().__init__(planes)
        clearance = 0 if stream.is_draft(0) else 1  # a shrunk pixel beside a hole is partly missing
        self.propagation = Propagation(self.filled, self.holes, stream.map_drafts, clearance)
        self._known: dict[int, _Traced] = {}

    def has_donor(self, index: int) -> bool:
        """Any frame may show what another lacks."""
        return True

    def unseen(self, index: int) -> Array:
        """The frame's holes that no path through the shot leads out of."""
        return self.holes[index] & ~self._traced(index).reached

    def to_inpaint(self, index: int) -> Array:
        """None, since "traced" inpaints what it cannot reach."""
        return np.zeros_like(self.holes[index])

    def reveal(self, index: int, planes: Array) -> None:
        """Paths may now end sooner, in every frame."""
        super().reveal(index, planes)
        self.propagation.set_holes(index, self.holes[index].any(axis=0))
        self._known.clear()

    def cues(self, index: int) -> Array:
        """The sources' precision stands in for the donors' agreement. All bands share the cues."""
        filled, residuals = (a[index].mean(axis=0) for a in (self.filled, self.residuals))
        holes = self.propagation.holes[index]
        rim = cv2.dilate(holes.view(np.uint8), np.ones((3, 3), np.uint8))  # all that is predicted
        comparison = Comparison(np.where(rim, residuals, np.nan)[None, None])
        comparison.add(np.sqrt(self._traced(index).variance), np.zeros_like(holes))
        logs = cues(filled[None, None], holes[None, None], comparison)[:, 0]
        return np.broadcast_to(logs, (len(logs), *self.holes[index].shape))

    def target(self, index: int) -> Target:
        """Adds "traced", which also stands in for the others if no frame is similar."""
        target = super().target(index)
        names = ["traced"] if super().has_donor(index) else ["traced", *target.predictors]
        target.predictors.update(dict.fromkeys(names, lambda: self._traced(index).prediction))
        return target

    def _traced(self, index: int) -> _Traced:
        if index not in self._known:
            sources = self.propagation.sources(index)
            prediction = sources.prediction(self.seen(index), self._read, self.shape)
            self._known[index] = _Traced(prediction, sources.variance, sources.reached)
        return self._known[index]

    def _read(self, index: int, box: Box) -> Array:
        return np.where(self.holes[index][:, *box], np.nan, self.filled[index][:, *box])
