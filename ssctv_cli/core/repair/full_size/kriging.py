"""Predict how one date departs from its trend: a Gaussian process over its pixels.

A pixel's features z are the other dates' departures from that same trend, weighted by how near
they are in time and by how much of the holes they show. The slopes of the best dates are features
too, since dates are seldom registered to less than a pixel. Pixels p and q have the covariance

    1 + z(p) . z(q) + share exp(-sqrt(|z(p) - z(q)|^2 + |p - q|^2 / reach^2))

So the date is an offset, plus a mix of the others, plus what nearby pixels with a similar history
have in common. Each tile is fitted to a few hundred seen pixels, most of them near its holes.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from ssctv_cli.core.jit import kernel
from ssctv_cli.core.repair.overlaps import cut_tiles
from ssctv_cli.core.samples import depths
from ssctv_cli.core.types import Array

_AROUND = ((0, -1), (0, 1), (-1, 0), (1, 0))
_SIDE = 64  # of a tile
_FITTED = 300  # seen pixels of each; 200 leave 2% more error
_NEAR = 4  # pixels from a hole; beyond, the chance to be fitted falls with the distance cubed
_FEATURES = 192  # bands of other dates; half as many leave 3% more error
_COMPARED = 24  # the heaviest of them, by which pixels are similar
_SLOPED = 3  # the heaviest dates, whose slopes and curvatures are features
_SHARE, _REACH, _NOISE = 0.5, 10, 0.03  # fitting these to each date gained under 1%


class Others(NamedTuple):
    """The other dates: those at `indices` of the whole series."""

    indices: Array
    nearness: Array  # of each in time, from 0 to 1
    filled: Array  # (n, bands, h, w)
    gaps: Array  # (n, h, w)

    def features(self, trend: Array, pixels: Array, targets: Array) -> Array:
        """(features, pixels) at flat `pixels`, for filling those of them that are `targets`."""
        count, bands, height, width = self.filled.shape
        some = targets[:: len(targets) // _SIDE + 1]
        shown = 1 - self.gaps.reshape(count, -1)[:, some].mean(axis=1)[self.indices]
        weights = (shown + 0.02) ** 3 * (self.nearness + 0.1) ** 2
        most = np.argsort(weights)[-max(_FEATURES // bands, 4) :]
        sloped, planes = most[-_SLOPED:], self.filled.reshape(count, bands, -1)
        y, x = np.divmod(pixels, width)
        sides = [np.ravel_multi_index((y + a, x + b), (height, width), "clip") for a, b in _AROUND]
        left, right, up, down, middle = (
            _gather(planes, self.indices[sloped], at) for at in [*sides, pixels]
        )
        slopes = np.vstack([right - left, down - up, left + right + up + down - 4 * middle])
        values, base = _gather(planes, self.indices[most], pixels), trend[None, :, pixels]
        features = np.vstack([slopes, values - base, base])
        shares = np.append(weights[most], weights.max())
        slope_shares = np.tile(shown[sloped] ** 3 / len(slopes), 3)
        variances = np.concatenate([slope_shares, shares / shares.sum()]).repeat(bands) / bands
        return _standardised(features.reshape(len(variances), -1), variances)


def krige(image: Array, wanted: Array, trend: Array, others: Others) -> Array:
    """The prediction at the (h, w) `wanted` pixels of a (bands, h, w) image with NaN in its holes.

    A pixel that was fitted gets its prediction from the other ones, and other seen pixels get NaN.
    """
    (bands, height, width), holes = image.shape, np.isnan(image).any(axis=0)
    trend = trend.reshape(bands, -1)
    departures = image.reshape(bands, -1) - trend
    found = np.where(holes.ravel(), np.float32(0), np.full_like(departures, np.nan))
    tiles = [tile for tile in cut_tiles(height, width, _SIDE) if wanted[tile.box].any()]
    # All tiles draw from one pool by the same lots, so that adjacent ones agree.
    seen, distances = np.flatnonzero(~holes), depths(~wanted)[~holes] + _NEAR
    lots = np.cbrt(np.random.default_rng(0).standard_exponential(len(seen), np.float32))
    pool = _least(lots * distances, 2 * _FITTED * len(tiles))
    seen, distances, lots = seen[pool], distances[pool], lots[pool]
    places = np.array(np.divmod(seen, width), np.float32)
    for tile in tiles if len(seen) else ():
        first, last = np.array([(side.start, side.stop) for side in tile.box], np.float32).T[
            ..., None
        ]
        outside = np.linalg.norm(places - places.clip(first, last), axis=0)
        fitted = np.sort(seen[_least(lots * (distances + outside), _FITTED)])
        y, x = np.nonzero(wanted[tile.box])
        targets = (y + tile.box[0].start) * width + x + tile.box[1].start
        pixels = np.concatenate([fitted, targets])
        features = others.features(trend, pixels, targets)
        where = (np.array(np.divmod(pixels, width), np.float32) - first) / _REACH
        found[:, fitted], values = _posterior(features, where, departures[:, fitted])
        found[:, targets] += values * (tile.down[y] * tile.across[x])
    return (trend + found).reshape(image.shape)


def _posterior(features: Array, places: Array, values: Array) -> tuple[Array, Array]:
    """Given (bands, m) `values` of the first pixels: their means when left out, and the rest's."""
    count, main = values.shape[1], features[-_COMPARED:]
    points = np.vstack([main / np.sqrt(np.vdot(main, main) / main.shape[1] + 1e-9), places])
    squares, ones = np.einsum("ij,ij->j", points, points), np.ones(points.shape[1], np.float32)
    # One product gives all the squared distances.
    local = np.vstack([-2 * points, ones, squares])[:, :count].T @ np.vstack(
        [points, squares, ones]
    )
    np.sqrt(np.abs(local, out=local), out=local)
    np.exp(np.negative(local, out=local), out=local)
    fitted = np.ascontiguousarray(features[:, :count])
    covariance = 1 + fitted.T @ fitted + _SHARE * local[:, :count]
    covariance.flat[:: count + 1] += _NOISE
    root = lapack.strtri(lapack.spotrf(covariance.T, lower=True)[0], lower=True)[0]
    alphas = values @ root.T @ root
    means = _SHARE * alphas @ local + alphas @ fitted.T @ features + alphas.sum(axis=1)[:, None]
    return values - alphas / np.einsum("ij,ij->j", root, root), means[:, count:]


def _least(keys: Array, count: int) -> Array:
    return np.argpartition(keys, count)[:count] if count < len(keys) else np.arange(len(keys))


@kernel
def _gather(planes: Array, dates: Array, pixels: Array) -> Array:
    """planes[dates][..., pixels], without the copy."""
    values = np.empty((len(dates), planes.shape[1], len(pixels)), np.float32)
    for place in range(len(dates)):
        for band in range(planes.shape[1]):
            row, plane = values[place, band], planes[dates[place], band]
            for at in range(len(pixels)):
                row[at] = plane[np.uint64(pixels[at])]
    return values


def _standardised(rows: Array, variances: Array) -> Array:
    rows -= rows.mean(axis=1, keepdims=True)
    rows *= np.sqrt(variances * rows.shape[1] / (np.vecdot(rows, rows) + 1e-12), dtype=np.float32)[
        :, None
    ]
    return rows
