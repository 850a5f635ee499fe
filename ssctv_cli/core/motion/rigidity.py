"""How well one rigid motion explains a group of tracks, under any perspective."""

from collections.abc import Callable

import numpy as np

from ssctv_cli.core.motion.pairs import FEWEST_POINTS, FramePair, homography_equations
from ssctv_cli.core.types import Array

_ROUNDS = 2  # the second gives less weight to the points that the first fits badly
_IN_PLANE = np.diag([1.0, 1.0, 0.0])


class Rigidity:
    """Fits a fundamental matrix to a group in each pair of frames, and remembers the errors."""

    def __init__(self, n: int, pairs: list[FramePair]) -> None:
        # Padded to one width, so that all pairs are fitted in one call. Point n stands for none.
        shape = len(pairs), max((len(pair.points) for pair in pairs), default=0)
        self._n, self._points = n, np.full(shape, n)
        self._before, self._after = np.zeros((2, *shape, 3))
        self._products = np.zeros((*shape, 9))
        for i, pair in enumerate(pairs):
            used = i, slice(len(pair.points))
            self._points[used], self._products[used] = pair.points, pair.products
            self._before[used], self._after[used] = pair.before, pair.after
        self._known: dict[bytes, Array] = {}

    def errors(self, group: Array) -> Array:
        """Each track's mean Sampson distance from the motion of the tracks marked in `group`.

        A member's distance is from the fit without it, so a small group gains nothing by fitting
        its noise. It is NaN for a track that is never seen together with enough of the group.
        """
        if (key := group.tobytes()) not in self._known:
            self._known[key] = self._means(self._sampson_distances, group)
        return self._known[key]

    def parallax(self, group: Array) -> Array:
        """As `errors`, but from the group's homography, which ignores depth."""
        return self._means(self._transfer_distances, group)

    def _means(self, distances: Callable[[Array], Array], group: Array) -> Array:
        members = np.r_[group, False][self._points]
        enough = members.sum(axis=1, keepdims=True) >= FEWEST_POINTS
        points = np.where(enough, self._points, self._n).ravel()
        total = np.bincount(points, distances(members).ravel(), self._n + 1)
        counts = np.bincount(points, minlength=self._n + 1)
        return (total / np.where(counts, counts, np.nan))[:-1]

    def _transfer_distances(self, members: Array) -> Array:
        """|x2 - H x1|, for the H that solves x2 x H x1 = 0 by least squares."""
        equations = homography_equations(self._before, self._after)
        weights = members
        for _ in range(_ROUNDS):
            scatter = sum(_scatter(rows, weights) for rows in equations)
            h = np.linalg.eigh(scatter)[1][..., :1]
            errors = np.hypot(*(equations @ h)) / (np.abs(self._before @ h[:, 6:]) + 1e-15)
            weights = _robust_weights(errors[..., 0], members)
        return errors[..., 0]

    def _sampson_distances(self, members: Array) -> Array:
        """Taubin's fit: the f with the least sum (a'f)^2 / sum |gradient|^2, a being `products`."""
        before, after, products = self._before, self._after, self._products
        slopes = np.einsum("ij,pkl->pikjl", _IN_PLANE, _scatter(before, members))
        slopes += np.einsum("pij,kl->pikjl", _scatter(after, members), _IN_PLANE)
        weights = members
        for _ in range(_ROUNDS):
            whiten = np.linalg.inv(
                np.linalg.cholesky(_scatter(products, weights) + 1e-10 * np.eye(9))
            )
            back = whiten.swapaxes(1, 2)
            axes = back @ np.linalg.eigh(whiten @ slopes.reshape(-1, 9, 9) @ back)[1]
            f, along = axes[..., -1].reshape(-1, 3, 3), products @ axes
            slope = _squares(before @ f[:, :2].swapaxes(1, 2)) + _squares(after @ f[..., :2])
            leverage = weights * _squares(along[..., :-1])
            distances = np.abs(along[..., -1]) / np.sqrt(slope + 1e-30)
            distances /= np.maximum(1 - leverage, 1e-3)
            weights = _robust_weights(distances, members)
        return distances


def _robust_weights(distances: Array, members: Array) -> Array:
    """Cauchy's weights, at the scale of the members' mean distance in each pair."""
    scale = (distances * members).sum(axis=1) / np.maximum(members.sum(axis=1), 1) + 1e-7
    return members / (1 + (distances / scale[:, None]) ** 2 / 2)


def _scatter(rows: Array, weights: Array) -> Array:
    return (rows * weights[..., None]).swapaxes(1, 2) @ rows


def _squares(rows: Array) -> Array:
    return np.einsum("pni,pni->pn", rows, rows)
