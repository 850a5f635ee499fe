"""Complete vectors, from their neighbours and from the subspaces that they lie near."""

from functools import cached_property

import numpy as np

from ssctv_cli.core.mixture.union import Subspaces, fit_subspaces
from ssctv_cli.core.repair.completion import complete
from ssctv_cli.core.types import Array

_CONSTANT = 0.5  # over a vector's mean length; more makes its neighbours those nearest in distance


class VectorCompletion:
    """Rows in `Units.of_each`, and the two predictors of their holes.

    `count` is the number of subspaces, if it is known. With `earlier`, the subspaces of that
    completion are adapted to these rows, in place of a new search.
    """

    def __init__(
        self, rows: Array, count: int | None = None, earlier: "VectorCompletion | None" = None
    ) -> None:
        self.rows, self._count, self._earlier = rows, count, earlier
        self._constant = _CONSTANT * float(np.sqrt(np.nanmean(rows**2) * rows.shape[1])) or 1.0
        filled, self.donors = complete(self._extended(rows), None)
        self._from_neighbours = filled[:, :-1]

    @cached_property
    def subspaces(self) -> Subspaces | None:
        """None if held-out entries show that they add nothing to the neighbours."""
        if self._earlier:
            found = self._earlier.subspaces
            return found.refitted(self.rows) if found else None

        def rival(rows: Array) -> Array:
            return complete(self._extended(rows), None)[0][:, :-1]

        # Without the constant, -x is a neighbour of x, which gives the search a better start.
        return fit_subspaces(self.rows, complete(self.rows, None)[0], rival, self._count)

    @cached_property
    def filled(self) -> Array:
        """The rows without holes."""
        return self._mixed(self.rows, self._from_neighbours)

    def fill(self, rows: Array) -> Array:
        """New rows, with their holes filled."""
        return self._mixed(rows, self.donors.fill(self._extended(rows))[:, :-1])

    def _mixed(self, rows: Array, filled: Array) -> Array:
        if not (np.isnan(rows).any() and (subspaces := self.subspaces)):
            return filled
        mixed = filled + subspaces.weight * (subspaces.predict(rows)[0] - filled)
        return np.where(np.isnan(rows), mixed, rows).astype(rows.dtype)

    def _extended(self, rows: Array) -> Array:
        """With a constant entry, so that a vector's donors get weights that add up to about 1."""
        return np.insert(rows, rows.shape[1], self._constant, axis=1)
