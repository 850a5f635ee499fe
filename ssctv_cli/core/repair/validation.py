"""Which seen pixels to hide, to measure how well holes like the real ones are repaired."""

from typing import NamedTuple

import cv2
import numpy as np

from ssctv_cli.core.samples import depths
from ssctv_cli.core.types import Array

_HIDDEN = 0.1  # of a sample's seen pixels; more would make its repair harder than the real one
_MOST_MOVES = 8  # of a sparse pattern of holes, to have enough to measure
_ENOUGH = 32  # images; among fewer, it matters that a source cannot show the holes that it lends
_HEAVY = 0.4  # beyond this missing share, an image has no room for holes as large as its own
_CLEAR = 0.25  # of that share: an image that lacks less can take the other's holes whole
_CELLS = 61  # a side of the random pattern by which pieces are drawn; it repeats beyond
_DEPTH_MARGIN = 0.25  # by which thinning must bring that log nearer to the real one
_THINNED = 0.25  # what stays of hidden pixels that would lie deeper than the real holes


class Hiding(NamedTuple):
    """An image that hides pixels."""

    sample: int
    source: int  # whose holes it borrows
    seed: int  # images that borrow from one family share it, and so hide the same pixels
    is_scored: bool = True  # if not, it hides only so as not to show what such an image hides
    in_place: bool = False  # whether the holes stay where they are, or are moved at random


def plan_hiding(missing: Array, family: Array, count: int, trial: int) -> list[Hiding]:
    """Up to `count` images to score, and those that hide along. `missing` is each one's share.

    All holes pass to the image so many places further on. So they stay where such holes lie, and
    one that lasts through some frames lasts through as many others.
    """
    rng, shown = np.random.default_rng(trial), np.flatnonzero(missing < 1)
    order, hosts = shown[np.argsort(family[shown], kind="stable")], np.zeros(len(missing), int)
    hosts[order] = np.roll(order, round(len(order) * rng.uniform(0.25, 0.75)))
    damaged = shown[missing[shown] > 0]
    # Drawn in proportion to their holes, which is how they count in the error.
    sources = damaged[np.argsort(rng.exponential(size=len(damaged)) / missing[damaged])][:count]
    relatives = damaged[np.isin(family[damaged], family[sources])]
    is_single, in_place = np.bincount(family)[family] == 1, len(shown) >= _ENOUGH
    plan: dict[int, Hiding] = {}
    is_free = np.ones(len(missing), bool)
    for place, source in enumerate(dict.fromkeys([*sources.tolist(), *relatives.tolist()])):
        host = int(hosts[source])
        if missing[source] > _HEAVY and is_single[source]:
            clear = missing < _CLEAR * missing[source]
            # Most clear images stay so, or the others would lose their best donors.
            if 3 * np.count_nonzero(clear & ~is_free) + 3 <= np.count_nonzero(clear):
                host = int(rng.choice(np.flatnonzero(clear & is_free)))
        seed = trial * len(family) + int(family[source])
        plan.setdefault(host, Hiding(host, source, seed, place < len(sources), in_place))
        is_free[host] = False
    return list(plan.values())


def hidden_pixels(hiding: Hiding, holes: Array, borrowed: Array) -> Array:
    """What an image with (bands, h, w) `holes` hides of its source's `borrowed` ones."""
    if borrowed.shape != holes.shape:
        places = (
            np.arange(new) * old // new
            for new, old in zip(holes.shape, borrowed.shape, strict=True)
        )
        borrowed = borrowed[np.ix_(*places)]
    own, theirs = (np.count_nonzero(each) / each.size for each in (holes, borrowed))
    rng, wanted = np.random.default_rng(hiding.seed), _HIDDEN * (1 - own) * holes.size
    steps = (rng.random((4 * _MOST_MOVES, 2)) * holes.shape[1:]).astype(int)
    moved = borrowed & ~holes
    is_own_too = np.count_nonzero(moved) / moved.size < theirs * (1 - own) / 2
    if is_own_too or not hiding.in_place:
        moved = np.zeros_like(holes)
        for done, step in enumerate(steps, 1):
            moved |= np.roll(borrowed, step, axis=(1, 2)) & ~holes
            if moved.any() and (done >= _MOST_MOVES or np.count_nonzero(moved) > wanted / 2):
                break
    if not moved.any():
        return moved
    # Between interlaced lines, a hidden line would join two holes into one of thrice the width.
    thinned = moved & (rng.random(holes.shape[1:]) < _THINNED)
    if thinned.any():
        real, whole, thin = _depth(borrowed, borrowed), _depth(moved, holes), _depth(thinned, holes)
        moved = thinned if abs(thin - real) + _DEPTH_MARGIN < abs(whole - real) else moved
    return moved if own < _CLEAR * theirs else _some_pieces(moved, wanted, rng)


def hidden_entries(holes: Array, rows: Array, trial: int) -> Array:
    """What these `rows` of a table hide: entries of the columns that lack most."""
    rng, seen = np.random.default_rng(trial), ~holes[rows]
    with np.errstate(divide="ignore"):
        keys = rng.exponential(size=seen.shape) / (holes.mean(axis=0) * seen)
    counts = np.minimum(np.maximum(_HIDDEN * seen.sum(axis=1), 1), seen.sum(axis=1) - 1)
    return (keys.argsort(axis=1).argsort(axis=1) < counts.astype(int)[:, None]) & np.isfinite(keys)


def _depth(hidden: Array, holes: Array) -> float:
    """The log of the hidden pixels' mean distance from what stays seen."""
    band = np.argmax(hidden.sum(axis=(1, 2)))
    return float(np.log(depths(hidden[band] | holes[band])[hidden[band]].mean()))


def _some_pieces(moved: Array, wanted: float, rng: np.random.Generator) -> Array:
    """About `wanted` values, in connected pieces of `moved`.

    A piece is drawn by the cell that it lies in, so that similar masks keep the same pieces.
    """
    anywhere = moved.max(axis=0)
    _, labels, stats, middles = cv2.connectedComponentsWithStats(
        anywhere.view(np.uint8), connectivity=4
    )
    side = 2 ** np.ceil(np.log2(stats[1:, cv2.CC_STAT_AREA].mean()) / 2)
    keys = rng.random((_CELLS, _CELLS))[*(middles[1:].T // side).astype(int) % _CELLS]
    order = 1 + np.argsort(keys, kind="stable")
    sizes = stats[order, cv2.CC_STAT_AREA] * (np.count_nonzero(moved) / np.count_nonzero(anywhere))
    is_kept = np.zeros(len(stats), bool)
    is_kept[order[sizes.cumsum() - sizes < wanted]] = True
    hidden = moved & is_kept[np.asarray(labels, np.int32)]
    if np.count_nonzero(hidden) > 5 * wanted:  # one piece as large as what is seen: take a part
        hidden.flat[np.flatnonzero(hidden)[max(int(3 * wanted), 1) :]] = False
    return hidden
