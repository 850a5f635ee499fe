"""The leading eigenvectors of a normalised graph."""

import numpy as np
import scipy.linalg
from scipy.sparse import csr_array

from ssctv_cli.core.jit import kernel
from ssctv_cli.core.types import Array, Matrix

_RESIDUAL = 1e-4
_MAX_ROUNDS = 40
_MAX_DEGREE = 100
_MAX_GAIN = 1e4  # a filter that amplifies more would wash the weaker vectors out of float32


def leading_eigenpairs(graph: Matrix, count: int) -> tuple[Array, Array]:
    """The `count` largest eigenvalues of D^-1/2 W D^-1/2, descending, and their vectors.

    Sparse graphs are solved until every residual is small, and by LAPACK if that stalls.
    """
    n = graph.shape[0]
    count = min(count, n)
    degrees = np.asarray(graph.sum(axis=1), dtype=float)
    scale = 1 / np.sqrt(np.where(degrees > 0, degrees, 1))
    width = -(-(count + 6) // 16) * 16  # a few spare vectors, in whole processor registers
    if not isinstance(graph, np.ndarray):
        is_worth_it = n > 4 * width and graph.nnz <= n * n // 4
        if is_worth_it and (found := _iterate(graph, scale, count, width)):
            return found
        graph = graph.toarray()
    values, vectors = scipy.linalg.eigh(
        graph * scale * scale[:, None], subset_by_index=(n - count, n - 1), driver="evx"
    )
    return values[::-1], vectors[:, ::-1]


def _iterate(graph: csr_array, scale: Array, count: int, width: int) -> tuple[Array, Array] | None:
    """Chebyshev-filtered subspace iteration (Zhou and Saad), or None if it does not converge.

    SciPy's `eigsh` can miss the repeated eigenvalues of a disconnected graph, and its `lobpcg`
    takes three to eight times as long.
    """
    n = graph.shape[0]
    weights = graph.data * scale[graph.indices] * np.repeat(scale, np.diff(graph.indptr))
    starts, columns = graph.indptr.astype(np.int32), graph.indices.astype(np.int32)
    operator = csr_array((weights.astype(np.float32), columns, starts), shape=(n, n))
    block = np.random.default_rng(0).standard_normal((n, width), dtype=np.float32)
    edge = 0.5  # eigenvalues below this are damped
    for _ in range(_MAX_ROUNDS):
        growth = np.arccosh((3 - edge) / (1 + edge))  # log of the gain of eigenvalue 1, per degree
        degree = int(np.clip(np.log(2 * _MAX_GAIN) / growth, 2, _MAX_DEGREE))
        block = _filter(starts, columns, operator.data, block, edge, degree)
        values, block, residuals = _rayleigh_ritz(operator, block)
        if residuals[:count].max() < _RESIDUAL:
            return values[:count], block[:, :count].astype(float)
        edge = float(np.clip(min(values[-1], values[count - 1] - 1e-3), -0.9, 0.999))
    return None


def _rayleigh_ritz(operator: csr_array, block: Array) -> tuple[Array, Array, Array]:
    """The best eigenvalues and vectors within the block's span, and their residuals' lengths."""
    basis = block.astype(float)
    spread, axes = np.linalg.eigh(basis.T @ basis)
    block = (basis @ (axes / np.sqrt(np.maximum(spread, 1e-14 * spread[-1])))).astype(np.float32)
    image = operator @ block
    values, rotation = np.linalg.eigh((block.T @ image).astype(float))
    values, rotation = values[::-1], np.ascontiguousarray(rotation[:, ::-1], dtype=np.float32)
    block = block @ rotation
    residual = image @ rotation - block * values.astype(np.float32)
    return values, block, np.sqrt(np.einsum("ij,ij->j", residual, residual))


@kernel
def _filter(
    starts: Array, columns: Array, weights: Array, block: Array, edge: float, degree: int
) -> Array:
    """Apply the Chebyshev polynomial that stays within 1 on [-1, edge] and grows above it."""
    n, width = block.shape
    centre, stretch = np.float32((edge - 1) / 2), np.float32(2 / (edge + 1))
    current, previous = block.copy(), np.zeros_like(block)
    row = np.empty(width, np.float32)
    for step in range(degree):
        factor = stretch + stretch if step else stretch
        for i in range(n):
            for c in range(width):
                row[c] = -centre * current[i, c]
            for e in range(starts[i], starts[i + 1]):
                weight, j = weights[e], np.uint32(columns[e])
                for c in range(width):
                    row[c] += weight * current[j, c]
            for c in range(width):
                previous[i, c] = factor * row[c] - previous[i, c]
        current, previous = previous, current
    return current
