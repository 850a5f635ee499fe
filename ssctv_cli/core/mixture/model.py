"""The mixture, and one round of EM for it (Tipping and Bishop 1999; Ghahramani and Beal 2000).

A sample of component k is W_k (1, z) + noise, with z standard normal. So the first column of W_k
is its offset, and the others span its subspace. Each feature has one noise variance for all
components. Rows are float64 with NaN in their holes, and their features have unit variance.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from ssctv_cli.core.jit import kernel
from ssctv_cli.core.types import Array

_LEAST_NOISE, _EXACT = 1e-7, 1e-5  # variances
_POOLING = 30  # entries at the mean noise that each feature's own estimate is averaged with
_NEGLIGIBLE = 1e-3  # a sample adds nothing to a component with less responsibility for it


class Posterior(NamedTuple):
    """What a mixture makes of some samples."""

    scores: Array  # (samples, components): the log joint densities; -inf where not evaluated
    shares: Array  # (samples, components): the responsibilities
    moments: Array  # (components, rank + 1, rank + 1): the sum of y y', with y = (1, z)
    grams: Array  # the same for each feature, over the samples that show it
    products: Array  # (components, features, rank + 1): the sum of y times the feature


@dataclass(frozen=True)
class Mixture:
    """The parameters. Under a variational fit, the loadings W are uncertain."""

    loadings: Array  # (components, features, rank + 1)
    squares: Array  # E[w w'] for each row w of the loadings
    priors: Array  # (components, rank + 1): the prior variance of each column's entries
    noise: Array  # the variance in each feature
    log_weights: Array
    costs: Array  # each component's divergence from the prior: what it costs to describe

    @classmethod
    def random(cls, count: int, features: int, rank: int, noise: float) -> Self:
        """Equal weights, no offsets and small random loadings."""
        loadings = np.random.default_rng(0).normal(0, 0.3 / rank**0.5, (count, features, rank + 1))
        loadings[..., 0] = 0
        priors, zeros = np.ones((count, rank + 1)), np.zeros(count)
        return cls(loadings, _outer(loadings), priors, np.full(features, noise), zeros, zeros)

    @property
    def dimensions(self) -> Array:
        """For each component, how many directions the data determine more than the prior does."""
        strengths = np.mean(self.loadings**2, axis=1)[:, 1:]
        return np.sum(strengths > np.maximum(self.priors[:, 1:] / 2, _LEAST_NOISE), axis=1)

    @property
    def is_exact(self) -> bool:
        """Whether the samples lie in the subspaces, up to rounding."""
        return bool(self.noise.mean() < _EXACT)

    def only(self, components: Array, rank: int | None = None) -> Self:
        """Some of the components, with their `rank` strongest directions."""
        kept = slice(None if rank is None else rank + 1)
        return replace(
            self,
            loadings=np.ascontiguousarray(self.loadings[components, :, kept]),
            squares=np.ascontiguousarray(self.squares[components, :, kept, kept]),
            priors=self.priors[components, kept],
            log_weights=self.log_weights[components],
            costs=self.costs[components],
        )

    def widened(self, places: Array, features: int) -> Self:
        """The mixture with its features at `places` among more, of which it knows nothing yet."""
        count, _, size = self.loadings.shape
        loadings, squares = (
            np.zeros((count, features, size)),
            np.zeros((count, features, size, size)),
        )
        noise = np.full(features, self.noise.mean())
        loadings[:, places], squares[:, places], noise[places] = (
            self.loadings,
            self.squares,
            self.noise,
        )
        return replace(self, loadings=loadings, squares=squares, noise=noise)

    def infer(self, rows: Array, allowed: Array | None = None, sharpness: float = 1) -> Posterior:
        """The E-step, over the `allowed` pairs of sample and component.

        Responsibilities are tempered: they go with the density to the power `sharpness`.
        """
        return self._infer(rows, allowed, sharpness, np.zeros((2, 0, 0)))

    def predict(self, rows: Array) -> tuple[Array, Array]:
        """The mean and the variance of every entry, given the seen entries of its row."""
        means, squares = expected = np.zeros((2, *rows.shape))
        self._infer(rows, None, 1, expected)
        return means, np.maximum(squares - means**2, 0) + self.noise

    def _infer(
        self, rows: Array, allowed: Array | None, sharpness: float, expected: Array
    ) -> Posterior:
        count, _, size = self.loadings.shape
        pairs = (len(rows), count)
        found = Posterior(
            np.full(pairs, -np.inf),
            np.zeros(pairs),
            np.zeros((count, size, size)),
            np.zeros(self.squares.shape),
            np.zeros(self.loadings.shape),
        )
        allowed = np.ones(pairs, bool) if allowed is None else allowed
        given = (rows, self.loadings, self.squares, 1 / self.noise, self.log_weights, allowed)
        _infer(*given, float(sharpness), *found, expected)
        return found

    def bound(self, rows: Array, found: Posterior) -> float:
        """The variational lower bound on the log evidence, up to a constant."""
        densities = found.scores.max(axis=1) - np.log(found.shares.max(axis=1))
        seen = np.sum(rows == rows, axis=0)
        return float(densities.sum() - seen @ np.log(self.noise) / 2 - self.costs.sum())

    def updated(self, rows: Array, found: Posterior, doubt: float) -> Self:
        """The M-step. `doubt` is 0 for the likeliest loadings, and 1 for their whole posterior.

        The priors become the columns' mean squares, so that needless directions shrink to nothing
        (automatic relevance determination).
        """
        count, features, size = self.loadings.shape
        covariances = found.grams / self.noise[:, None, None]
        covariances[..., range(size), range(size)] += 1 / self.priors[:, None]
        log_precisions = _invert(covariances.reshape(-1, size, size)).reshape(count, -1).sum(axis=1)
        loadings = (covariances @ (found.products / self.noise[:, None])[..., None])[..., 0]
        squares = _outer(loadings) + doubt * covariances

        misfits = np.nansum(rows**2, axis=0) - 2 * np.einsum("kdi,kdi->d", loadings, found.products)
        misfits = np.maximum(misfits + np.einsum("kdij,kdij->d", squares, found.grams), 0)
        seen = np.sum(rows == rows, axis=0)
        noise = (misfits + _POOLING * misfits.sum() / seen.sum()) / (seen + _POOLING)

        # Making the latents standard again speeds EM up greatly (Liu, Rubin and Wu 1998). They are
        # then turned onto the principal axes, the strongest first.
        sizes = found.moments[:, 0, 0]
        change = np.linalg.cholesky((found.moments + np.eye(size)) / (sizes + 1)[:, None, None])
        spread = change.mT @ squares.mean(axis=1) @ change
        variances, axes = np.linalg.eigh(spread[:, 1:, 1:])
        change[..., 1:] = change[..., 1:] @ axes[..., ::-1]
        for _ in range(2):
            squares = (squares.reshape(count, -1, size) @ change).reshape(squares.shape).mT
        priors = np.maximum(np.column_stack([spread[:, 0, 0], variances[:, ::-1]]), 1e-14)
        volumes = np.log(priors).sum(axis=1) - 2 * np.linalg.slogdet(change)[1]
        return type(self)(
            loadings @ change,
            np.ascontiguousarray(squares),
            priors,
            np.maximum(noise, _LEAST_NOISE),
            np.log((sizes + 1) / (len(rows) + count)),
            (log_precisions + features * volumes) / 2,
        )


def _outer(loadings: Array) -> Array:
    return np.einsum("kdi,kdj->kdij", loadings, loadings)


@kernel
def _sweep(matrix: Array, first: int, pivot_row: Array) -> float:
    """Gauss-Jordan elimination in place, from the pivot `first` on; returns the log determinant.

    With `first` = 1, [[c, b'], [b, P]] becomes [[c - b' P^-1 b, -b' P^-1], [P^-1 b, P^-1]].
    """
    size, logarithm, product = len(matrix), 0.0, 1.0
    for p in range(first, size):
        pivot, matrix[p, p] = matrix[p, p], 1
        product *= pivot
        if product > 1e100:
            logarithm, product = logarithm + np.log(product), 1.0
        for j in range(size):
            pivot_row[j] = matrix[p, j] / pivot
        for i in range(size):
            factor, matrix[i, p] = matrix[i, p], 0
            for j in range(size):
                matrix[i, j] -= factor * pivot_row[j]
        for j in range(size):
            matrix[p, j] = pivot_row[j]
    return logarithm + np.log(product)


@kernel
def _invert(matrices: Array) -> Array:
    """Invert positive definite matrices in place; returns their log determinants."""
    logarithms, scratch = np.empty(len(matrices)), np.empty(matrices.shape[1])
    for i in range(len(matrices)):
        logarithms[i] = _sweep(matrices[i], 0, scratch)
    return logarithms


@kernel
def _infer(
    rows: Array,
    loadings: Array,
    squares: Array,
    precisions: Array,
    log_weights: Array,
    allowed: Array,
    sharpness: float,
    scores: Array,
    shares: Array,
    moments: Array,
    grams: Array,
    products: Array,
    expected: Array,
) -> None:
    """Fill in a `Posterior`, and each entry's first two moments unless `expected` is empty.

    Each pair of sample and component is one small ridge regression.
    """
    count, features, size = loadings.shape
    systems, scratch = np.zeros((count, size, size)), np.zeros(size)
    flat, flat_squares = systems.reshape(count, -1), squares.reshape(count, features, -1)
    flat_grams, seen = grams.reshape(count, features, -1), np.zeros(features, np.uint32)
    for i in range(len(rows)):
        n_seen, best, total = 0, -np.inf, 0.0
        for d in range(features):
            seen[n_seen] = d
            n_seen += rows[i, d] == rows[i, d]
        for k in range(count):
            if not allowed[i, k]:
                continue
            flat[k], scratch[:], energy, system = 0, 0, 0.0, systems[k]
            for d in seen[:n_seen]:
                precision, value = precisions[d], rows[i, d]
                energy += precision * value * value
                for j in range(size * size):
                    flat[k, j] += precision * flat_squares[k, d, j]
                for j in range(size):
                    scratch[j] += precision * value * loadings[k, d, j]
            system[0, 0] += energy - 2 * scratch[0]
            for j in range(1, size):
                system[j, 0] = system[0, j] = scratch[j] - system[0, j]
                system[j, j] += 1
            log_determinant = _sweep(system, 1, scratch)
            scores[i, k] = log_weights[k] - (log_determinant + system[0, 0]) / 2
            best = max(best, scores[i, k])
        for k in range(count):
            if allowed[i, k]:
                shares[i, k] = np.exp(max(sharpness * (scores[i, k] - best), -50))
                total += shares[i, k]
        for k in range(count):
            share = shares[i, k] = shares[i, k] / total
            if share < _NEGLIGIBLE:
                continue
            system, latent = systems[k], scratch
            for j in range(size):
                latent[j] = system[j, 0] if j else 1.0
                system[j, 0] = system[0, j] = 0
            for a in range(size):
                for b in range(size):
                    system[a, b] = share * (system[a, b] + latent[a] * latent[b])
                    moments[k, a, b] += system[a, b]
            for d in seen[:n_seen]:
                value = share * rows[i, d]
                for j in range(size * size):
                    flat_grams[k, d, j] += flat[k, j]
                for j in range(size):
                    products[k, d, j] += value * latent[j]
            for d in range(expected.shape[2]):
                for j in range(size):
                    expected[0, i, d] += share * loadings[k, d, j] * latent[j]
                for j in range(size * size):
                    expected[1, i, d] += flat[k, j] * flat_squares[k, d, j]
