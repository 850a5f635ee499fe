"""How alike two tracks move, by four kinds of evidence. Each is an (n, n) array from 0 to 1."""

from collections.abc import Callable, Iterable

import numpy as np

from ssctv_cli.core.graphs.links import interaction_graph
from ssctv_cli.core.motion.gaps import windows
from ssctv_cli.core.motion.pairs import FramePair, homography_equations, sampson_squares
from ssctv_cli.core.rows import unit_rows
from ssctv_cli.core.subspaces import left_singular
from ssctv_cli.core.types import Array

_PREFERRED = 0.075  # the share of the models that a track prefers
_NARROWEST = 0.02  # the least share of the points that a model's sample is drawn from
_SAMPLE = 8  # points, as a fundamental matrix needs
_SCALE_NEIGHBOUR = 7  # whose difference in velocity sets a track's own scale
RIDGE = 0.01  # about the squared singular value that noise reaches
_ANY_ROTATION = np.linalg.qr(np.random.default_rng(0).standard_normal((9, 9)))[0]


def self_expression(filled: Array, ridge: float = RIDGE) -> Array:
    """The C that minimises |X - C X|^2 + ridge |C|^2 with rows that sum to 1."""
    rows = filled.reshape(len(filled), -1)
    vectors, values = left_singular(rows - rows.mean(axis=0))
    factor = (vectors * values / np.sqrt(values**2 + ridge)).astype(np.float32)
    return factor @ factor.T + np.float32(1 / len(rows))


def subspace_affinity(filled: Array, seen: Array, ridge: float = RIDGE) -> Array:
    """(C_ij^2 / C_ii C_jj)^2, averaged over windows of time (after Ji, Salzmann and Li 2015).

    For a distant camera, the tracks of one motion lie in one affine subspace.
    """
    spans = list(windows(seen))
    parts = (
        interaction_graph(self_expression(filled[rows, span], ridge), 4) for rows, span in spans
    )
    return _mean_where_seen(len(seen), [rows for rows, _ in spans], parts)


def velocity_affinity(n: int, pairs: list[FramePair]) -> Array:
    """1 / (1 + d_ij / sqrt(s_i s_j)), with d the mean squared difference of the displacements.

    s_i is the d of one of track i's nearest neighbours.
    """
    parts = (squared_distances(pair.after - pair.before) + 1e-12 for pair in pairs)
    distances = _mean_where_seen(n, [pair.points for pair in pairs], parts)
    distances[distances == 0] = 1e6
    rank = min(_SCALE_NEIGHBOUR, n - 1)
    scale = np.sqrt(np.partition(distances, rank)[:, rank])
    return 1 / (1 + distances / scale / scale[:, None])


def preference_affinities(
    n: int, pairs: list[FramePair], models: int, seed: int
) -> tuple[Array, Array]:
    """The share of their best models that two tracks have in common (Xu, Cheong and Li 2018).

    So many `models` of two kinds are fitted to random samples in each pair of frames: homographies,
    which suit planes and small objects, and fundamental matrices, which suit any rigid body.
    """
    rng = np.random.default_rng(seed)
    samples, points = (
        [_draw_samples(pair, models, rng) for pair in pairs],
        [pair.points for pair in pairs],
    )

    def affinity(errors: Callable[[FramePair, Array], Array]) -> Array:
        return _mean_where_seen(n, points, map(_shared_preferences, map(errors, pairs, samples)))

    return affinity(_homography_errors), affinity(_epipolar_errors)


def _mean_where_seen(n: int, subsets: list[Array], parts: Iterable[Array]) -> Array:
    """Each part relates one subset of the tracks. Tracks that share no subset get 0."""
    total, member = np.zeros((n, n), np.float32), np.zeros((n, len(subsets)), np.float32)
    for i, (rows, part) in enumerate(zip(subsets, parts, strict=True)):
        if len(rows) == n:
            total += part
        else:
            total[np.ix_(rows, rows)] += part
        member[rows, i] = 1
    return total / np.maximum(member @ member.T, 1)


def squared_distances(rows: Array, others: Array | None = None) -> Array:
    """Between each of `rows` and each of `others`, or of `rows` again."""
    others = rows if others is None else others
    squares = (rows**2).sum(axis=1)[:, None] + (others**2).sum(axis=1)
    return np.maximum(squares - 2 * rows @ others.T, 0).astype(np.float32)


def _draw_samples(pair: FramePair, models: int, rng: np.random.Generator) -> Array:
    """Distinct points for each model, from a neighbourhood of random place and size.

    Neighbours in position and displacement are likely to share a motion.
    """
    n, parts = len(pair.points), (pair.before, pair.after - pair.before)
    features = np.hstack([part / (part.std(axis=0).sum() + 1e-12) for part in parts])
    nearest = np.argsort(squared_distances(features[rng.integers(n, size=models)], features))
    sizes = np.maximum(n * _NARROWEST ** rng.random((models, 1)), _SAMPLE)
    borders = (np.arange(_SAMPLE + 1) * sizes / _SAMPLE).astype(int)
    ranks = rng.integers(borders[:, :-1], borders[:, 1:])
    return np.take_along_axis(nearest, rng.permuted(ranks, axis=1), axis=1)


def _shared_preferences(errors: Array) -> Array:
    worst = np.sort(errors, axis=1)[:, int(_PREFERRED * errors.shape[1]) - 1, None]
    prefers = (errors <= worst).astype(np.float32)
    prefers /= np.sqrt(prefers.sum(axis=1, keepdims=True))
    return prefers @ prefers.T


def _null_vectors(systems: Array) -> Array:
    """A solution of each 8 x 9 system, several times faster than by SVD.

    After a random rotation its last entry is not 0, and so can be fixed at 1.
    """
    turned = systems @ _ANY_ROTATION
    head = np.linalg.solve(turned[..., :8] + 1e-10 * np.eye(8), -turned[..., 8:])[..., 0]
    return unit_rows(np.c_[head, np.ones(len(head))] @ _ANY_ROTATION.T).astype(np.float32)


def _homography_errors(pair: FramePair, samples: Array) -> Array:
    """|after - H before|^2 for each point and the H through each sample's first four points."""
    equations = homography_equations(pair.before, pair.after)
    models = _null_vectors(np.hstack([rows[samples[:, :4]] for rows in equations])).T
    across, down = equations.astype(np.float32)
    depth = pair.before.astype(np.float32) @ models[6:]
    return ((across @ models) ** 2 + (down @ models) ** 2) / (depth**2 + 1e-20)


def _epipolar_errors(pair: FramePair, samples: Array) -> Array:
    """The squared Sampson distance of each point from the F through each sample."""
    return sampson_squares(pair, _null_vectors(pair.products[samples]))
