"""Random unions of subspaces, drawn afresh in every trial."""

from dataclasses import astuple, dataclass
from functools import cached_property

import numpy as np
from numpy.random import Generator

from ssctv_cli.core.rows import unit_rows
from ssctv_cli.core.types import Array
from ssctv_cli.datasets.damage import Damage, spoil
from ssctv_cli.datasets.protocol import Problem
from ssctv_cli.datasets.seeds import stream
from ssctv_cli.errors import InputError
from ssctv_cli.files.saved_arrays import content_digest

MAX_VALUES = 2**28  # in one trial


@dataclass(frozen=True)
class Union:
    """Unit-length points, uniform on each of several random subspaces."""

    ambient: int = 50
    dim: int = 5
    points: int = 50  # on each subspace
    noise: float = 0  # the root mean square length of the Gaussian noise on a point
    angle: float | None = None  # in degrees, between each subspace and one common subspace
    shared: int = 0  # dimensions that lie in all the subspaces

    def check(self, count: int) -> None:
        """Refuse `count` subspaces that cannot be drawn."""
        if not self.shared < self.dim < self.ambient:
            raise InputError(
                f"needs shared < dim < ambient, not {self.shared}, {self.dim} and {self.ambient}"
            )
        if self.angle is not None and (least := 2 * self.dim - self.shared) > self.ambient:
            raise InputError(f"an angle at dim {self.dim} needs an ambient of at least {least}")
        if count * max(self.points, self.dim) * self.ambient > MAX_VALUES:
            raise InputError(f"n_clusters x points x ambient may be at most {MAX_VALUES:,}")

    def bases(self, count: int, rng: Generator) -> Array:
        """Orthonormal rows, (count, dim, ambient).

        With an angle a, the rows that are not shared are cos(a) B + sin(a) B_k, for one common B
        and a random B_k orthogonal to it.
        """
        fixed = self.shared if self.angle is None else self.dim
        start = rng.standard_normal((self.ambient, fixed))
        bases = []
        for _ in range(count):
            drawn = rng.standard_normal((self.ambient, self.dim - self.shared))
            rows = np.linalg.qr(np.hstack([start, drawn]))[0].T
            own = rows[fixed:]
            if self.angle is not None:
                angle = np.radians(self.angle)
                own = np.cos(angle) * rows[self.shared : fixed] + np.sin(angle) * own
            bases.append(np.vstack([rows[: self.shared], own]))
        return np.array(bases)

    def draw(self, count: int, rng: Generator) -> tuple[Array, Array, Array]:
        """The points of `count` subspaces in random order: clean, with noise, and their labels."""
        bases = self.bases(count, rng)
        clean = np.concatenate(rng.standard_normal((count, self.points, self.dim)) @ bases)
        order = rng.permutation(len(clean))
        clean = unit_rows(clean[order])
        noise = rng.normal(0, self.noise / np.sqrt(self.ambient), clean.shape)
        return clean, clean + noise, order // self.points


@dataclass(frozen=True)
class UnionTrials:
    """Trial t has the same points under every damage."""

    union: Union
    n_clusters: int
    damage: Damage
    count: int

    @property
    def names(self) -> list[str]:
        """The trials' numbers."""
        return [str(trial) for trial in range(self.count)]

    @cached_property
    def digest(self) -> str:
        """Covers the parameters and the damage, through the first trial's mask."""
        return content_digest([np.array(astuple(self.union), float), self.problem("0").missing])

    def problem(self, name: str) -> Problem:
        """Draw the trial's subspaces, points and damage. The clean samples have no noise."""
        rng = stream("union", self.n_clusters, self.damage.seed, name)
        clean, noisy, truth = self.union.draw(self.n_clusters, rng)
        trial = f"union/trial {name}"
        missing = self.damage.draw(trial, clean.shape)
        seen = spoil(noisy, missing, self.damage.paint(trial, noisy))
        return Problem(clean, missing, truth, None, seen)
