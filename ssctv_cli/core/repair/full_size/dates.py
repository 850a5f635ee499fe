"""Drafts that show one scene on many dates, and so have one more predictor."""

import numpy as np

from ssctv_cli.core.repair.full_size.drafts import Drafts
from ssctv_cli.core.repair.full_size.kriging import Others, krige
from ssctv_cli.core.repair.full_size.matching import Match
from ssctv_cli.core.repair.full_size.mixing import Candidate, Target
from ssctv_cli.core.repair.series import fit_stretches
from ssctv_cli.core.types import Array

_TREND_DATES = 128  # those with the largest weights
_NEAREST = 8  # dates that become the donors of one that shows too little to be matched


class Dates(Drafts):
    """`times` are in days."""

    candidates = (
        Candidate("kriged", "none"),
        Candidate("loose", "tension"),
        Candidate("flow", "near"),
    )

    def __init__(self, planes: Array, times: Array) -> None:
        super().__init__(planes)
        self.stretches = fit_stretches(self.filled, self.holes, times)
        self.gaps, self.never = self.holes.max(axis=1), self.holes.min(axis=0)
        for index, stretch in enumerate(self.stretches):
            if not self.has_donor(index):
                order = stretch.known[np.argsort((stretch.lost - 1) * stretch.nearness(index))]
                near = order[order != index][:_NEAREST]
                self.matches[index] = Match(
                    near, near[:1], np.zeros((len(near[:1]), 2), np.float32)
                )

    def unseen(self, index: int) -> Array:
        """Every date is a donor."""
        return self.never & super().unseen(index) if self.never.any() else self.never

    def target(self, index: int) -> Target:
        """Adds "kriged"."""
        target = super().target(index)
        target.predictors["kriged"] = lambda: self._kriged(index)
        return target

    def _kriged(self, index: int) -> Array:
        """The trend, which the times alone predict, corrected by what the date shows."""
        stretch = self.stretches[index]
        weights, rest = stretch.weights(index).astype(np.float32), stretch.known != index
        most = np.argsort(-np.abs(weights))[:_TREND_DATES]
        trend = np.tensordot(
            weights[most] / weights[most].sum(), self.filled[stretch.known[most]], 1
        )
        others = Others(stretch.known[rest], stretch.nearness(index)[rest], self.filled, self.gaps)
        wanted = self.gaps[index] & ~self.unseen(index).all(axis=0)
        return krige(self.seen(index), wanted, trend, others)
