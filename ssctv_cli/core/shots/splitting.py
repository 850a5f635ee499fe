"""Split a video into shots: at hard cuts, dissolves and fades."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ssctv_cli.core.shots import cuts, dissolves
from ssctv_cli.core.shots.fades import find_pauses
from ssctv_cli.core.shots.scenes import key_frames, scene_labels
from ssctv_cli.core.types import Array
from ssctv_cli.errors import InputError

_CHUNK = 256  # frames that are floats at a time
_REPEAT = 0.003  # the mean change that compression alone makes, where 1 spans black to white
_LONGEST_HOLD = 8  # a picture that is shown for longer is a still, which counts again
_FADE_SCORE = 2.0  # as sure as a clear cut


@dataclass(frozen=True)
class Shots:
    """The first frame of each shot, how it begins, and the scene that it shows."""

    starts: list[int]
    transitions: list[str]  # "start", "cut", "dissolve" or "fade"
    scenes: list[int]
    scores: Array  # the evidence for a new shot at each frame, which is 1 at the threshold


def find_shots(frames: Array, count: int | None) -> Shots:
    """Split small (n, h, w, channels) uint8 frames into `count` shots or, with None, into all.

    Repeated and blank frames are set aside first, since they say nothing about what changes.
    """
    n = len(frames)
    if count and count > n:
        raise InputError(f"cannot make {count} segments of {n} frame(s)")
    change, contrast = _in_chunks(_change_and_contrast, frames, np.arange(n), 1).T
    fresh = _without_repeats(change)
    pauses = list(find_pauses(contrast[fresh], fresh))
    is_shown = np.ones(len(fresh), bool)
    for pause in pauses:
        is_shown[pause.span] = False
    shown = fresh[is_shown] if is_shown.any() else fresh

    cut = _in_chunks(cuts.cut_scores, frames, shown, cuts.REACH)
    dissolve, reach = _in_chunks(dissolves.dissolve_scores, frames, shown, dissolves.REACH).T
    is_dissolve = dissolve > np.maximum(cut, 1)
    scores, places = np.where(is_dissolve, dissolve, cut), shown.copy()
    kinds = np.where(is_dissolve, "dissolve", "cut")
    for pause in pauses:
        if 0 < (after := np.searchsorted(shown, pause.boundary)) < len(shown):
            places[after] = pause.boundary
            if pause.fades:
                scores[after], kinds[after] = max(scores[after], _FADE_SCORE), "fade"
    reach = np.where(kinds == "dissolve", reach, 1).astype(int)
    peaks = _peaks(scores, reach)

    timeline = np.zeros(n)
    timeline[places] = scores
    if count:
        order = np.lexsort((-timeline, ~np.isin(np.arange(n), places[peaks])))
        starts = [0, *sorted(order[order > 0][: count - 1].tolist())]
    else:
        starts = [0, *places[peaks & (scores > 1)].tolist()]
    kind_at = dict(zip(places.tolist(), kinds.tolist(), strict=True)) | {0: "start"}
    # A frame within a dissolve shows two scenes.
    is_pure = np.ones(len(shown), bool)
    for middle in np.flatnonzero(peaks & (kinds == "dissolve")):
        is_pure[max(middle - 2 * reach[middle], 0) : middle + 2 * reach[middle]] = False
    keys = key_frames([*starts, n], shown[is_pure])
    scenes = scene_labels(frames[keys] / np.float32(255))
    return Shots(starts, [kind_at.get(start, "cut") for start in starts], scenes, timeline)


def _in_chunks(measure: Callable[[Array], Array], frames: Array, used: Array, reach: int) -> Array:
    """`measure(frames[used])`, whose row for a frame depends on those within `reach` of it."""
    parts = []
    for start in range(0, len(used), _CHUNK):
        first = max(start - reach, 0)
        chunk = frames[used[first : start + _CHUNK + reach]] * np.float32(1 / 255)
        parts.append(measure(chunk)[start - first :][:_CHUNK])
    return np.concatenate(parts)


def _change_and_contrast(frames: Array) -> Array:
    """Each frame's mean difference from the one before, and the spread of its colours."""
    change = np.abs(np.diff(frames, axis=0)).mean(axis=(1, 2, 3))
    planes = np.moveaxis(frames, 3, 1).reshape(len(frames), frames.shape[3], -1)
    return np.c_[np.r_[1, change], np.sqrt(planes.var(axis=2).mean(axis=1))]


def _without_repeats(change: Array) -> Array:
    """The numbers of the frames that do not merely hold the picture before them."""
    numbers = np.arange(len(change))
    held_for = numbers - np.maximum.accumulate(np.where(change > _REPEAT, numbers, 0))
    return numbers[held_for % _LONGEST_HOLD == 0]


def _peaks(scores: Array, reach: Array) -> Array:
    """Mark the best places, no one of which is within the reach of another."""
    is_peak, is_claimed = np.zeros((2, len(scores)), bool)
    for t in np.argsort(-scores, kind="stable").tolist():
        span = slice(max(t - reach[t], 0), t + reach[t] + 1)
        if t and not is_claimed[t] and not is_peak[span].any():
            is_peak[t] = is_claimed[span] = True
    return is_peak
