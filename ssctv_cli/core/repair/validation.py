"""Which seen pixels to hide, to measure how well holes like the real ones are repaired."""

from typing import NamedTuple

import cv2
import numpy as np

from ssctv_cli.core.samples import depths
from ssctv_cli.core.types import Array

_HIDDEN = 0.1  # of a sample's seen pixels; more would make its repair harder than the real one
_MOST_MOVES = 8  # of a sparse pattern of holes, to have enough to measure
_HEAVY = 0.4  # beyond this missing share, an image has no room for holes as large as its own
_CLEAR = 0.25  # of that share: an image that lacks less can take the other's holes whole
_THINNED = 0.25  # what stays of hidden pixels that would lie deeper than the real holes


class Hiding(NamedTuple):
    """A sample that hides pixels."""

    sample: int
    source: int  # whose holes it imitates
    seed: int  # relatives share it, and so hide the same pixels
    is_scored: bool  # if not, it hides only so as not to show what a relative hides


def plan_hiding(missing: Array, family: Array, count: int, trial: int) -> list[Hiding]:
    """Up to `count` images to score, with their relatives. `missing` is each one's share."""
    rng = np.random.default_rng(trial)
    damaged = np.flatnonzero((missing > 0) & (missing < 1))
    # Drawn in proportion to their holes, which is how they count in the error.
    sources = damaged[np.argsort(rng.exponential(size=len(damaged)) / missing[damaged])][:count]
    seeds = trial * len(family) + family
    plan: dict[int, Hiding] = {}
    is_free = np.ones(len(missing), bool)
    for source in sources.tolist():
        clear = missing < _CLEAR * missing[source]
        # Most clear images stay so, or the others would lose their best donors.
        has_host = missing[source] > _HEAVY and 3 * (clear & ~is_free).sum() + 3 <= clear.sum()
        sample = int(rng.choice(np.flatnonzero(clear & is_free))) if has_host else source
        plan.setdefault(sample, Hiding(sample, source, int(seeds[source]), True))
        is_free[sample] = False
    families = [family[each.sample] for each in plan.values() if each.sample == each.source]
    for sample in damaged[np.isin(family[damaged], families)].tolist():
        plan.setdefault(sample, Hiding(sample, sample, int(seeds[sample]), False))
    return list(plan.values())


def hidden_pixels(hiding: Hiding, holes: Array, source_holes: Array) -> Array:
    """What an image with (bands, h, w) `holes` hides: its source's holes, or pieces of its own."""
    if hiding.source != hiding.sample and source_holes.shape == holes.shape:
        return source_holes & ~holes
    rng = np.random.default_rng(hiding.seed)
    moves, centre = rng.random((4 * _MOST_MOVES, 2)), rng.random(2)
    wanted = _HIDDEN * np.count_nonzero(~holes)
    needed = min(int(wanted // (np.count_nonzero(holes) or 1)), _MOST_MOVES)
    moved = np.zeros_like(holes)
    for done, move in enumerate((moves * holes.shape[1:]).astype(int), 1):
        moved |= np.roll(holes, move, axis=(1, 2)) & ~holes
        if done >= needed and moved.any():
            break
    if not moved.any():
        return moved
    # Between interlaced lines, a hidden line would join two holes into one of thrice the width.
    thinned = moved & (rng.random(holes.shape[1:]) < _THINNED)
    if thinned.any() and _depth_ratio(thinned, holes) < _depth_ratio(moved, holes) - np.log(1.3):
        moved = thinned
    return _pieces_near(centre, moved, wanted)


def hidden_entries(holes: Array, rows: Array, trial: int) -> Array:
    """What these `rows` of a table hide: entries of the columns that lack most."""
    rng, seen = np.random.default_rng(trial), ~holes[rows]
    with np.errstate(divide="ignore"):
        keys = rng.exponential(size=seen.shape) / (holes.mean(axis=0) * seen)
    counts = np.minimum(np.maximum(_HIDDEN * seen.sum(axis=1), 1), seen.sum(axis=1) - 1)
    return (keys.argsort(axis=1).argsort(axis=1) < counts.astype(int)[:, None]) & np.isfinite(keys)


def _depth_ratio(hidden: Array, holes: Array) -> float:
    """How far the mean depth of the hidden pixels is from that of the real holes, as a log."""
    band = np.argmax(hidden.sum(axis=(1, 2)))
    hidden, holes = hidden[band], holes[band]
    return abs(np.log(depths(hidden | holes)[hidden].mean() / depths(holes)[holes].mean()))


def _pieces_near(centre: Array, moved: Array, wanted: float) -> Array:
    """About `wanted` values, in the connected pieces of `moved` that are nearest to `centre`."""
    anywhere = moved.max(axis=0)
    _, labels, stats, middles = cv2.connectedComponentsWithStats(
        anywhere.view(np.uint8), connectivity=4
    )
    offsets = (middles[1:] / anywhere.shape[::-1] - centre + 0.5) % 1 - 0.5
    order = 1 + np.argsort(np.hypot(*offsets.T), kind="stable")
    sizes = stats[order, cv2.CC_STAT_AREA] * (np.count_nonzero(moved) / np.count_nonzero(anywhere))
    is_kept = np.zeros(len(stats), bool)
    is_kept[order[sizes.cumsum() - sizes < wanted]] = True
    hidden = moved & is_kept[np.asarray(labels, np.int32)]
    if np.count_nonzero(hidden) > 5 * wanted:  # one piece as large as what is seen: take a part
        hidden.flat[np.flatnonzero(hidden)[max(int(3 * wanted), 1) :]] = False
    return hidden
