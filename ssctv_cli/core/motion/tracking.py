"""Find corners in a video and follow them (Shi and Tomasi 1994; Lucas and Kanade 1981)."""

from collections.abc import Container, Iterable

import cv2
import numpy as np

from ssctv_cli.core.rows import unit_rows
from ssctv_cli.core.types import Array

_POINTS = 700  # followed at a time
_SEARCH_EVERY = 5  # frames
_WEAKEST_CORNER = 0.005  # as a share of the strongest
_PATCH = 11  # pixels a side; a larger patch is steadier, but more often spans two objects
_ROUND_TRIP = 0.4  # pixels by which a point may miss its start, when it is followed back
_SAME_LOOK = 0.8  # the least correlation of a point's patch with that of the last search
_SHORTEST = 8  # frames


def track_points(frames: Iterable[Array], cuts: Container[int], most: int) -> Array:
    """The longest `most` tracks through RGB uint8 frames, as (points, frames, 2) with NaN gaps.

    A track ends at a cut, or when it cannot be followed back, or when its patch has changed, as it
    does where one object covers another. New corners take the place of those that are lost.
    """
    names, points = np.zeros(0, int), np.zeros((0, 2), np.float32)
    looks = np.zeros((0, _PATCH**2), np.float32)
    history: list[tuple[Array, Array]] = []
    count, age, previous = 0, 0, np.zeros((0, 0), np.uint8)
    for number, colours in enumerate(frames):
        frame: Array = cv2.cvtColor(colours, cv2.COLOR_RGB2GRAY)
        kept = np.zeros(len(points), bool)
        if len(points) and number not in cuts:
            points, kept = _followed(previous, frame, points)
            kept &= (looks * _looks(frame, points)).sum(axis=1) > _SAME_LOOK
        names, points, looks = names[kept], points[kept], looks[kept]
        age = (age + 1) % _SEARCH_EVERY if len(points) else 0
        if not age:
            corners = _corners(frame, points)
            names, points = np.r_[names, count + np.arange(len(corners))], np.r_[points, corners]
            count, looks = count + len(corners), _looks(frame, points)
        history.append((names, points))
        previous = frame
    return _longest(history, count, most)


def _followed(before: Array, after: Array, points: Array) -> tuple[Array, Array]:
    """Where the points went, and which of them are inside the frame and lead back."""

    def flow(source: Array, target: Array, start: Array) -> tuple[Array, Array]:
        end, found, _ = cv2.calcOpticalFlowPyrLK(
            source, target, start, start.copy(), winSize=(_PATCH, _PATCH), maxLevel=4
        )
        return end, found.ravel() > 0

    moved, found = flow(before, after, points)
    back, found_back = flow(after, before, moved)
    is_inside = (moved >= _PATCH // 2) & (moved < np.array(after.shape[::-1]) - _PATCH // 2 - 1)
    returns = np.linalg.norm(back - points, axis=1) < _ROUND_TRIP
    return moved, found & found_back & is_inside.all(axis=1) & returns


def _looks(frame: Array, points: Array) -> Array:
    """The patch around each point, centred and of unit length."""
    if not len(points):
        return np.zeros((0, _PATCH**2), np.float32)
    down, across = np.indices((_PATCH, _PATCH), np.float32).reshape(2, -1) - _PATCH // 2
    patches = cv2.remap(frame, points[:, :1] + across, points[:, 1:] + down, cv2.INTER_LINEAR)
    return unit_rows(patches - patches.mean(axis=1, keepdims=True, dtype=np.float32))


def _corners(frame: Array, taken: Array) -> Array:
    """New corners, away from the `taken` points and spread over the frame."""
    spacing = max(round(0.5 * (frame.size / _POINTS) ** 0.5), 3)
    free = np.full(frame.shape, 255, np.uint8)
    for x, y in np.rint(taken).astype(int).tolist():
        cv2.circle(free, (x, y), spacing, 0, -1)
    wanted = _POINTS - len(taken)
    corners = cv2.goodFeaturesToTrack(frame, wanted, _WEAKEST_CORNER, spacing, mask=free)
    return taken[:0] if corners is None or not wanted else corners.reshape(-1, 2)


def _longest(history: list[tuple[Array, Array]], count: int, most: int) -> Array:
    lengths = np.bincount(np.concatenate([names for names, _ in history]), minlength=count)
    chosen = np.argsort(-lengths, kind="stable")[:most]
    chosen = np.sort(chosen[lengths[chosen] >= np.clip(len(history) // 2, 2, _SHORTEST)])
    tracks = np.full((len(chosen), len(history), 2), np.nan)
    for number, (names, points) in enumerate(history):
        kept = np.isin(names, chosen)
        tracks[np.searchsorted(chosen, names[kept]), number] = points[kept]
    return tracks
