"""Let adjacent pixels decide together: a Markov field, solved by belief propagation.

An edge weighs its two pixels being both sound, or both damaged, against one of each. A shadow is
badly predicted but fades in smoothly, so it stays sound. A sticker begins with a jump.
"""

import numpy as np

from ssctv_cli.core.damage.evidence import FREEDOM, LEVELS, Evidence
from ssctv_cli.core.jit import kernel
from ssctv_cli.core.types import Array, Single

# A pixel has four edges, so their factors are tempered, or its evidence would count many times.
_COUPLING = 0.28
_MOST_CORRELATION = 0.95
_PAIRS = 50_000  # to learn from


def joint_odds(evidence: Evidence, damaged: Array) -> Array:
    """The odds that each pixel is damaged. `damaged`, the last guess, tells how damage clumps."""
    step = damaged.size // _PAIRS + 1 | 1
    marks, outlying, levels, misfit = (
        a.reshape(-1, a.shape[-1])[::step]
        for a in (damaged, evidence.outlying, evidence.levels, evidence.misfit)
    )
    coupling, clumping = clumps(marks)
    share = evidence.rates.sum()
    histogram = evidence.rates / share
    # The field itself makes a blot pay for its outline, so only specks pay the prior in full.
    prior = (share / (1 - share)) ** (1 - clumping)
    both_damaged = _damaged_pairs(levels, outlying, histogram) ** (clumping / 2)
    planes = -1, *damaged.shape[2:]
    odds = _propagate(
        evidence.levels.reshape(planes),
        evidence.misfit.reshape(planes),
        evidence.width.reshape(planes),
        evidence.sound.reshape(planes),
        np.float32(prior) * histogram,
        (coupling * both_damaged).astype(np.float32),
        np.float32(coupling),
        np.float32(_correlation(misfit, marks)),
    )
    return odds.reshape(damaged.shape)


def clumps(marks: Array) -> tuple[float, float]:
    """The edges' coupling, from the odds ratio of adjacent marks, and those marks' correlation."""
    share = marks.mean() + 1e-6
    both = (marks[..., 1:] & marks[..., :-1]).mean() + 1e-7
    one = max(share - both, 1e-6)
    ratio = max((1 - share - one) * both / one**2, 1)
    return ratio**_COUPLING, float(np.clip((both / share - share) / max(1 - share, 1e-6), 0, 1))


def _damaged_pairs(levels: Array, outlying: Array, histogram: Array) -> Array:
    """P(a, b) / (P(a) P(b)) for adjacent damaged levels, from the steps between outlying pixels."""
    steps = np.abs(np.diff(levels.astype(np.intp)))[outlying[:, 1:] & outlying[:, :-1]]
    chances = (np.bincount(steps, minlength=LEVELS) + 1) / (len(steps) + LEVELS)
    chances[1:] /= 2  # up or down
    a, b = np.indices((LEVELS, LEVELS), sparse=True)
    ratio = chances[abs(a - b)] / np.sqrt(histogram[a] * histogram[b])
    return np.minimum(ratio, 1 / np.maximum(histogram[a], histogram[b]))


def _correlation(misfit: Array, marks: Array) -> float:
    """Between the misfits of adjacent sound pixels."""
    misfit = np.where(marks, np.nan, misfit.clip(-2, 2))
    products = misfit[:, 1:] * misfit[:, :-1]
    seen = products == products
    energy = np.sum(misfit[:, 1:] ** 2, where=seen) + 1e-9
    return float(np.clip(products.sum(where=seen) / energy, 0, _MOST_CORRELATION))


@kernel
def _propagate(
    levels: Array,
    misfit: Array,
    width: Array,
    sound: Array,
    rates: Array,
    damaged_pairs: Array,
    coupling: Single,
    correlation: Single,
) -> Array:
    """Sum-product on each plane, along the columns, the rows and the columns again."""
    count, h, w = misfit.shape
    size, one = h * w, np.float32(1)
    odds = np.empty((count, size), np.float32)
    # Of the edges from each pixel to the one below it (0) and to its right (1).
    both_sound, both_damaged = np.empty((2, size), np.float32), np.empty((2, size), np.float32)
    # The messages, as odds, that each pixel has got, by the way in which they travel.
    down, up = np.empty(size, np.float32), np.empty(size, np.float32)
    right, left = np.empty(size, np.float32), np.empty(size, np.float32)
    unshared = one - correlation * correlation
    peak = one / (np.float32(2 * np.pi) * np.sqrt(unshared))
    stretch, twice = one / (np.float32(FREEDOM) * unshared), correlation + correlation
    for i in range(count):
        level, u, wide = levels[i].ravel(), misfit[i].ravel(), width[i].ravel()
        chance, own = sound[i].ravel(), odds[i]
        for p in range(size):
            own[p] = rates[level[p]] / chance[p] if u[p] == u[p] else one
            down[p] = up[p] = right[p] = left[p] = one
        for axis in range(2):
            step = 1 if axis else w
            v, next_wide = u[step:], wide[step:]
            next_chance, next_level = chance[step:], level[step:]
            for p in range(size - step):
                # The bivariate Student-t over its margins; no pair is likelier than its parts.
                base = one + stretch * (u[p] * (u[p] - twice * v[p]) + v[p] * v[p])
                pair = peak * wide[p] * next_wide[p] / (base * base * base)
                pair = min(pair, chance[p], next_chance[p])
                factor = coupling * np.sqrt(pair / (chance[p] * next_chance[p]))
                both_sound[axis, p] = factor if base == base else one
            for p in range(size - step):
                seen = u[p] == u[p] and v[p] == v[p]
                both_damaged[axis, p] = damaged_pairs[level[p], next_level[p]] if seen else one
        for sweep in range(3):
            if sweep == 1:
                for x in range(w - 1):
                    _send(own, up, down, right, both_sound[1], both_damaged[1], x, 1, w, h)
                for x in range(w - 1, 0, -1):
                    _send(own, up, down, left, both_sound[1], both_damaged[1], x, -1, w, h)
            else:
                for y in range(h - 1):
                    _send(own, left, right, down, both_sound[0], both_damaged[0], y * w, w, 1, w)
                for y in range(h - 1, 0, -1):
                    _send(own, left, right, up, both_sound[0], both_damaged[0], y * w, -w, 1, w)
        for p in range(size):
            own[p] *= down[p] * up[p] * right[p] * left[p] if u[p] == u[p] else np.float32(0)
    return odds


@kernel
def _send(
    own: Array,
    side: Array,
    other_side: Array,
    onward: Array,
    both_sound: Array,
    both_damaged: Array,
    start: int,
    step: int,
    stride: int,
    count: int,
) -> None:
    """Pass the `onward` messages of a line of pixels on by `step`."""
    for t in range(count):
        p = np.uint64(start + t * stride)
        q, edge = np.uint64(start + t * stride + step), np.uint64(start + t * stride + min(step, 0))
        belief = min(own[p] * side[p] * other_side[p] * onward[p], np.float32(1e20))
        onward[q] = (np.float32(1) + both_damaged[edge] * belief) / (both_sound[edge] + belief)
