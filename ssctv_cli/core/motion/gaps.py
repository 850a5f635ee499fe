"""Fill the gaps of point tracks and find their gross errors.

The tracks of a few rigid motions have low rank, so one Gaussian with a floor on its noise
predicts a track's gaps from the rest of it. Tracks are (points, frames, 2).
"""

from collections.abc import Iterator

import numpy as np

from ssctv_cli.core.types import Array

_RANK = 16  # four motions of four dimensions each; more fills better and takes longer
_NOISES = np.geomspace(0.1, 1e-3, 24)  # the floor falls, so that the main directions settle first
_GROSS = 0.015  # the least jump that counts as an error
_SEARCHES = 3
_LIVES_A_WINDOW = 3
_SHORTEST_WINDOW = 30  # frames


def is_seen(tracks: Array) -> Array:
    """The (point, frame) pairs that have both an x and a y."""
    return ~(np.isnan(tracks[..., 0]) | np.isnan(tracks[..., 1]))


def placeholders(tracks: Array) -> Array:
    """The (point, frame) pairs whose position only stands for a gap, in any unit.

    That is (0, 0), or a pair such as (-1, -1) beyond all other values that several tracks have.
    """
    found = (tracks == 0).all(axis=2)
    for extreme in (np.fmin, np.fmax):
        there = (tracks == extreme.reduce(tracks, None, initial=np.nan)).all(axis=2)
        found |= there & (there.any(axis=1).sum() > 1)
    return found


def windows(seen: Array) -> Iterator[tuple[Array, slice]]:
    """Stretches of frames, each a few times as long as a track, with the tracks seen in them."""
    frames = seen.shape[1]
    lives = frames - seen.argmax(axis=1) - seen[:, ::-1].argmax(axis=1)
    count = -(-frames // max(_LIVES_A_WINDOW * int(np.median(lives)), _SHORTEST_WINDOW))
    for part in range(count):
        span = slice(part * frames // count, (part + 1) * frames // count)
        if len(rows := np.flatnonzero(seen[:, span].any(axis=1))):
            yield rows, span


def repair_tracks(tracks: Array) -> tuple[Array, Array]:
    """The tracks with their NaNs and jumps replaced, and the (point, frame) pairs to trust.

    The tracks must span about -1 to 1. In a window that never shows a point, it stays
    where it last was or first will be.
    """
    seen = is_seen(tracks)
    filled, trusted = np.full_like(tracks, np.nan), seen.copy()
    for rows, span in windows(seen):
        filled[rows, span], trusted[rows, span] = _repair(tracks[rows, span], seen[rows, span])
    return held(filled), trusted


def held(tracks: Array) -> Array:
    """Each gap takes the position before it or, at the start, the first position."""
    seen, frames = is_seen(tracks), np.arange(tracks.shape[1])
    last = np.maximum.accumulate(np.where(seen, frames, seen.argmax(axis=1)[:, None]), axis=1)
    return np.nan_to_num(np.take_along_axis(tracks, last[..., None], axis=1))


def _repair(tracks: Array, seen: Array) -> tuple[Array, Array]:
    """Fit the Gaussian, and again without the positions that surprise it."""
    filled, trusted = held(tracks), seen
    for search in range(_SEARCHES + 1):
        filled, surprise = _conditional_means(filled, trusted)
        surprise = np.where(trusted, surprise, np.abs(tracks - filled).max(axis=2))
        calm = surprise <= max(_GROSS, 4 * np.median(surprise[seen]))
        calm = np.where(calm.any(axis=1, keepdims=True), calm, seen)
        if search == _SEARCHES or (calm == trusted).all():
            break
        trusted, filled = calm, np.where(calm[..., None], tracks, filled)
    return filled, trusted


def _conditional_means(tracks: Array, known: Array) -> tuple[Array, Array]:
    """Refill what is not `known`, and say how far each position is from its prediction.

    With covariance B B' + noise^2 I and the known rows K, a track is mean + B z, where
    z = (B_K' B_K + noise^2 I)^-1 B_K' (x - mean)_K. B comes from the filled tracks, in turn.
    The prediction of a known value leaves that value out.
    """
    rows, mask = tracks.reshape(len(tracks), -1), known.repeat(2, axis=1)
    rank = min(_RANK, *rows.shape)
    axes = np.random.default_rng(0).standard_normal((rows.shape[1], rank))
    patterns, pattern = np.unique(known, axis=0, return_inverse=True)
    for noise in _NOISES[-1:] if known.all() else _NOISES:
        mean = rows.mean(axis=0)
        centred = rows - mean
        for _ in range(4 if known.all() else 1):  # the power method, from the last step's axes
            axes = np.linalg.qr(centred.T @ (centred @ axes))[0]
        basis = axes @ np.transpose(np.linalg.qr(centred @ axes / len(rows) ** 0.5, mode="r"))
        outer = (basis[:, :, None] * basis[:, None]).reshape(-1, 2, rank**2)
        grams = (patterns @ outer.sum(axis=1)).reshape(-1, rank, rank)
        inverses = np.linalg.inv(grams + noise**2 * np.eye(rank))[pattern.ravel()]
        predicted = mean + np.einsum("pij,pj->pi", inverses, (centred * mask) @ basis) @ basis.T
        rows = np.where(mask, rows, predicted)
    leverage = inverses.reshape(len(rows), -1) @ outer.reshape(-1, rank**2).T
    surprise = np.abs(rows - predicted) / np.maximum(1 - leverage, 1e-9)
    return rows.reshape(tracks.shape), surprise.reshape(tracks.shape).max(axis=2)
