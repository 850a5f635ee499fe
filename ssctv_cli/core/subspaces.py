"""The subspaces that samples span."""

import numpy as np

from ssctv_cli.core.types import Array


def subspace_basis(members: Array) -> Array:
    """Orthonormal rows that span `members`, up to noise.

    Exactly low-rank data gives its rank. Otherwise the basis keeps the singular values above
    Gavish and Donoho's (2014) threshold for white noise of unknown level.
    """
    axes, spread = left_singular(members.T / (np.abs(members).max() or 1))
    rank = len(spread)
    if rank and (rank == min(members.shape) or spread[-1] < 1e-2 * spread[0]):
        aspect = min(members.shape) / max(members.shape)
        noise = np.polyval([0.56, -0.95, 1.82, 1.43], aspect) * np.median(spread)
        rank = max(int((spread > noise).sum()), 1)
    return axes[:, :rank].T


def left_singular(samples: Array) -> tuple[Array, Array]:
    """Left singular vectors and values, descending, without those at float32's noise level.

    The smaller Gram matrix gives them several times faster than an SVD.
    """
    rows = samples.astype(float)
    is_tall = len(rows) > rows.shape[1]
    squares, vectors = np.linalg.eigh(rows.T @ rows if is_tall else rows @ rows.T)
    kept = np.flatnonzero(squares > 1e-12 * squares[-1])[::-1]
    values, vectors = np.sqrt(squares[kept]), vectors[:, kept]
    return rows @ vectors / values if is_tall else vectors, values


def principal_axes(rows: Array, count: int) -> tuple[Array, Array]:
    """The mean, and columns that roughly span the `count` directions of greatest variance."""
    sample = rows[:: len(rows) // 2000 + 1]
    mean = sample.mean(axis=0)
    centred = sample - mean
    axes = np.random.default_rng(0).standard_normal((len(mean), count), dtype=np.float32)
    for _ in range(3):
        axes = np.linalg.qr(centred.T @ (centred @ axes))[0]
    return mean, axes
