"""The subspaces that samples span."""

import numpy as np

from ssctv_cli.core.types import Array

_ENOUGH = 400  # members to count dimensions in; the time grows with the cube of this


def subspace_dimension(members: Array) -> int:
    """The dimension of the probabilistic PCA of complete `members` with the highest evidence.

    This is the model of `core.mixture`, whose variational fit has a closed form for one cluster
    without holes (Nakajima, Sugiyama, Babacan and Tomioka 2013), given the noise.
    """
    if min(members.shape) > _ENOUGH:
        members = members[np.random.default_rng(0).permutation(len(members))[:_ENOUGH]]
    members = members[:, members.any(axis=0)]  # a column of zeros is not even noise
    if not members.size:
        return 0
    squares = np.linalg.eigvalsh(_smaller_gram(members / np.abs(members).max()))
    aspect = min(members.shape) / max(members.shape)
    # For each noise level, down to float32's rounding: each direction's variance over it.
    ratios = squares.clip(1e-13 * squares[-1]) / np.geomspace(1e-13, 1, 300)[:, None] / squares[-1]
    least = 2.5129 * np.sqrt(aspect)  # the signal at which a direction starts to pay its cost
    is_kept = ratios > (1 + least) * (1 + aspect / least)
    excess = np.where(is_kept, ratios - 1 - aspect, 2)
    signals = (excess + np.sqrt(excess**2 - 4 * aspect)) / 2
    savings = signals - np.log1p(signals) - aspect * np.log1p(signals / aspect)
    free_energy = np.sum(ratios - np.log(ratios) - is_kept * savings, axis=1)
    return max(int(is_kept[free_energy.argmin()].sum()), 1)


def subspace_basis(members: Array) -> Array:
    """Orthonormal rows that span `members`, up to noise."""
    axes = left_singular(members.T / (np.abs(members).max() or 1))[0]
    return axes[:, : subspace_dimension(members)].T


def left_singular(samples: Array) -> tuple[Array, Array]:
    """Left singular vectors and values, descending, without those at float32's noise level.

    The smaller Gram matrix gives them several times faster than an SVD.
    """
    squares, vectors = np.linalg.eigh(_smaller_gram(samples))
    kept = _above_rounding(squares)
    values, vectors = np.sqrt(squares[kept]), vectors[:, kept]
    return vectors if len(vectors) == len(samples) else samples @ vectors / values, values


def _smaller_gram(samples: Array) -> Array:
    rows = samples.astype(float)
    return rows.T @ rows if len(rows) > rows.shape[1] else rows @ rows.T


def _above_rounding(squares: Array) -> Array:
    """Of ascending eigenvalues, the places of those that float32 can tell from zero, descending."""
    return np.flatnonzero(squares > 1e-12 * squares[-1])[::-1]


def principal_axes(rows: Array, count: int) -> tuple[Array, Array]:
    """The mean, and orthonormal columns that roughly span the `count` widest directions.

    Subspace iteration (Halko, Martinsson and Tropp 2011), from random mixes of a few rows each.
    """
    mean = rows.mean(axis=0)
    centred = rows - mean
    sums = np.zeros((count, rows.shape[1]), np.float32)
    mixed = centred * np.random.default_rng(0).uniform(-1, 1, (len(rows), 1)).astype(np.float32)
    for first in range(0, len(rows), count):
        sums[: len(rows) - first] += mixed[first : first + count]
    return mean, _orthonormal(centred.T @ _orthonormal(centred @ sums.T))


def _orthonormal(columns: Array) -> Array:
    """By Cholesky, several times faster than QR. Dependent columns come out shorter."""
    tall = columns.astype(float)
    gram = tall.T @ tall
    gram[np.diag_indices_from(gram)] += 1e-12 * np.trace(gram) + 1e-30
    return columns @ inverse_root(gram).astype(np.float32)


def inverse_root(matrix: Array) -> Array:
    """The upper triangular M with M M' = the inverse of a positive definite `matrix`."""
    return _inverse_upper(np.linalg.cholesky(matrix).T)


def _inverse_upper(upper: Array) -> Array:
    """By halves. NumPy has no triangular solver, and SciPy's BLAS threads would fight NumPy's."""
    if (half := len(upper) // 2) <= 20:
        return np.linalg.inv(upper)
    first, second = _inverse_upper(upper[:half, :half]), _inverse_upper(upper[half:, half:])
    inverse = np.zeros(upper.shape, upper.dtype)
    inverse[:half, :half], inverse[half:, half:] = first, second
    inverse[:half, half:] = -first @ upper[:half, half:] @ second
    return inverse
