"""Predict each sample from the samples most like it, with no help from itself."""

import itertools
from functools import cached_property

import numpy as np

from ssctv_cli.core.damage.predictors import Prediction
from ssctv_cli.core.damage.search import GAP, Plan
from ssctv_cli.core.damage.tones import spread_places
from ssctv_cli.core.graphs.neighbours import nearest
from ssctv_cli.core.rows import norms, unit_rows
from ssctv_cli.core.solvers.ridge import combine, local_ridge
from ssctv_cli.core.types import Array

PLAN = Plan((0.7, 0.85, 1.0, 1.15, 1.3, 1.4), GAP, colour_blind=2)
_DONORS = 16  # more would fit part of the damage
_VALUES_A_DONOR = 4  # so short vectors get fewer
_RIDGE = 0.5  # more would dim highlights, which are then marked
_SPREAD_DONORS = 6  # the closest donors, whose disagreement is the spread
_VOTERS = 5  # the closest donors, whose median is the consensus
_FREQUENCY = 6  # f in `_consensus`; tones that differ by half the range are most unlike
_TOLERANCE = 0.1  # a tone that is off by this counts as half explained
_STEPS = 12  # in which tones are counted
_COMPARED = 600  # entries that suffice to choose the donors
_VOTING_ROUNDS = (0, 1, 3)  # later, the consensus rarely wins


class Similar:
    """A predictor that draws on the other `tones` or, if given, on the sound ones `known`.

    `zero` is the tone through which the subspaces pass.
    """

    def __init__(self, tones: Array, known: Array | None = None, zero: float = 0) -> None:
        self.zero = np.float32(zero)
        self.shown = self._rows(tones)
        self.known = None if known is None else self._rows(known)
        self.lengths = norms(np.nan_to_num(self.shown))
        self.places = spread_places(self.shown.shape[1], _COMPARED)
        self.surprise = _surprise(self._few(self.shown))
        self.turns = itertools.count()

    def __call__(self, trusted: Array, filled: Array) -> Prediction:
        """The regression or, for an image of which it explains more, the consensus."""
        own = self._rows(filled)
        pool = own if self.known is None else self.known
        atoms = unit_rows(pool)
        expected, donors = self._regression(self._rows(trusted), own, atoms)
        if filled.shape[2] > 1 and len(pool) > 4 * _VOTERS and next(self.turns) in _VOTING_ROUNDS:
            consensus, voters = self._consensus(own, pool)
            explained = self._explained(consensus)
            # In a varied set it fits some images only by chance, so the whole set must bear it out.
            better = (explained > self._explained(expected)) & (np.median(explained) > 0.5)
            expected[better], donors[better] = consensus[better], voters[better]
        spread = self._spread(expected, atoms, donors[:, :_SPREAD_DONORS])
        expected = (expected + self.zero).clip(0, 1)
        return Prediction(expected.reshape(filled.shape), spread.reshape(filled.shape))

    def _rows(self, tones: Array) -> Array:
        rows = tones.reshape(len(tones), -1)
        return rows - self.zero if self.zero else rows

    def _few(self, rows: Array) -> Array:
        return rows.take(self.places, axis=1)

    def _nearest(self, queries: Array, own: Array, pool: Array) -> tuple[Array, Array]:
        count = min(_DONORS, max(self.shown.shape[1] // _VALUES_A_DONOR, 1))
        same, mirrored = self.known is None, bool(self.zero > 0)
        guides = unit_rows(own)
        return nearest(
            queries,
            guides,
            guides if same else unit_rows(pool),
            count,
            same=same,
            mirrored=mirrored,
        )

    def _regression(self, targets: Array, own: Array, atoms: Array) -> tuple[Array, Array]:
        """Ridge regression of the trusted entries on the donors nearest there; and those donors."""
        donors, cosines = self._nearest(*map(self._few, (targets, own, atoms)))
        penalties = _RIDGE * np.maximum(1 - cosines, 0) ** 1.5 + 1e-4
        weights = local_ridge(targets, atoms, donors, penalties)
        return combine(atoms, donors, weights), donors

    def _consensus(self, own: Array, pool: Array) -> tuple[Array, Array]:
        """The median of the donors with the largest sum of surprise(x) cos(f (x - y)); and those.

        No entry can weigh much in that sum, so it needs no marks. It starts the search, and
        frees an image that wrong marks have tied to the wrong donors.
        """
        waves = self._waves(own)
        voters, _ = self._nearest(
            self._weighted_waves, waves, waves if pool is own else self._waves(pool)
        )
        votes = [pool[voter] for voter in voters.T[:_VOTERS]]
        for i, j in itertools.combinations(range(len(votes)), 2):  # np.median is slow across so few
            votes[i], votes[j] = np.minimum(votes[i], votes[j]), np.maximum(votes[i], votes[j])
        return votes[len(votes) // 2], voters

    def _waves(self, rows: Array) -> Array:
        phases = _FREQUENCY * self._few(rows)
        return np.hstack([np.cos(phases), np.sin(phases)])

    @cached_property
    def _weighted_waves(self) -> Array:
        return np.nan_to_num(self._waves(self.shown)) * np.tile(self.surprise, 2)

    def _explained(self, expected: Array) -> Array:
        """The share of each sample's surprise that `expected` accounts for."""
        errors = (self._few(self.shown) - self._few(expected)) / _TOLERANCE
        kept = np.fmax(self.surprise / (1 + errors * errors), 0)
        return kept.sum(axis=1) / (self.surprise.sum(axis=1) + 1e-9)

    def _spread(self, expected: Array, atoms: Array, donors: Array) -> Array:
        """The donors' mean distance from the prediction, each brought to its length."""
        direction, spread = unit_rows(expected), np.zeros_like(expected)
        for donor in donors.T:
            shown = atoms[donor]
            if self.zero > 0:
                shown *= np.sign(np.einsum("ij,ij->i", shown, direction))[:, None]
            shown -= direction
            spread += np.abs(shown, out=shown)
        # The sample's own length counts too, or marking its highlights would shrink its spread.
        return spread * (np.maximum(norms(expected), self.lengths) / donors.shape[1])


def _surprise(tones: Array) -> Array:
    """-log of how common each tone is: to agree on a blank background proves little."""
    steps = (np.fmax(tones, 0) * (_STEPS - 1) + 0.5).astype(np.uint8)
    counts = np.bincount(steps[tones == tones], minlength=_STEPS) + 1
    return np.log(counts.sum() / counts, dtype=np.float32).take(steps) * (tones == tones)
