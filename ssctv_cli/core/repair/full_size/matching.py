"""Which images can lend to which, and by what shift they lie on each other."""

from typing import NamedTuple

import numpy as np

from ssctv_cli.core.filters import blur
from ssctv_cli.core.graphs.neighbours import nearest
from ssctv_cli.core.rows import unit_rows
from ssctv_cli.core.shifts import best_shifts, overlap
from ssctv_cli.core.types import Array

_DONORS = 30  # for each image, as they lie; changing light needs many
_WARPED = 5  # how many of them are also moved onto it; more cost time
_WARPED_IF_SHIFTED = 8  # these cover less of it, and the others are of no use
_SEARCHED = 10  # how many of them are tried at every shift
LIKENESS = 0.4  # the least correlation of a donor's detail; unrelated photos stay below it
_LIKENESS_AMONG_KIN = 0.3  # enough in a set where most images have a donor
_SHIFT_GAIN = 0.15  # the correlation that a shift must add, or the flow is left to find it
_DETAIL = 3.0  # pixels of a thumbnail; anything broader is lighting, which every image has


class Match(NamedTuple):
    """An image's donors, best first. An image that nothing resembles has none."""

    still: Array
    warped: Array
    shifts: Array  # of `warped`: (x, y) from a pixel to its place there, in shares of the sides


def details(thumbnails: Array) -> Array:
    """(n, bands, h, w) images as (n, h, w): grey, less their local mean, and zero in the holes."""
    seen = (thumbnails == thumbnails).sum(axis=1, dtype=np.float32)
    greys = np.nansum(thumbnails, axis=1) / np.maximum(seen, 1)
    weights = np.minimum(seen, 1)
    return greys - weights * blur(greys, _DETAIL) / (blur(weights, _DETAIL) + 1e-9)


def match(thumbnails: Array, completed: Array) -> list[Match]:
    """Match (n, bands, h, w) images with holes, given a first guess at what the holes hide."""
    count, detail = len(thumbnails), details(thumbnails)
    seen = (thumbnails == thumbnails).any(axis=1)
    rows, atoms = thumbnails.reshape(count, -1), unit_rows(completed.reshape(count, -1))
    holes = np.isnan(rows).astype(np.float32)
    ranked = nearest(rows, atoms, atoms, _DONORS, same=True, mirrored=False, atom_holes=holes)[0]
    found = [_place(detail, seen, index, others) for index, others in enumerate(ranked)]
    least = _LIKENESS_AMONG_KIN if np.median([best for _, best in found]) > LIKENESS else LIKENESS
    return [one if best > least else Match(*(part[:0] for part in one)) for one, best in found]


def _place(detail: Array, seen: Array, index: int, others: Array) -> tuple[Match, float]:
    """The donors with their shifts, and the highest correlation of their detail."""
    size = np.array(detail.shape[1:])
    reach = (size[0] * 3 // 4, size[1] * 3 // 4)
    peaks = -best_shifts(detail[[index]], detail[others[:_SEARCHED]], reach)[1][0]

    def likeness(other: int, shift: Array) -> float:
        here, there = overlap(detail.shape[1:], shift)
        a, b = detail[index][here] * seen[other][there], detail[other][there] * seen[index][here]
        share = (a.size / size.prod()) ** 0.5  # small parts are alike by chance
        return float(share * np.vdot(a, b) / np.sqrt(np.vdot(a, a) * np.vdot(b, b) + 1e-20))

    shifts, scores = np.zeros((len(peaks), 2), int), np.zeros(len(peaks))
    for j, shift in enumerate(peaks):
        scores[j] = likeness(others[j], shifts[j])
        if shift.any() and (moved := likeness(others[j], shift)) > scores[j] + _SHIFT_GAIN:
            shifts[j], scores[j] = shift, moved
    alike = np.flatnonzero(scores > 0.5 * scores.max(initial=0))
    if shifts[alike].any():  # the ranking knew nothing of what a shifted donor shows
        shown = [_shown(~seen[index], seen[others[j]], shifts[j]) for j in alike]
        alike = alike[np.argsort((1.2 - scores[alike]) / np.add(shown, 0.01), kind="stable")]
    alike = alike[: _WARPED_IF_SHIFTED if shifts[alike[:1]].any() else _WARPED]
    moves = (shifts[alike] / size)[:, ::-1].astype(np.float32)
    return Match(others, others[alike], moves), scores.max(initial=0)


def _shown(holes: Array, seen: Array, shift: Array) -> float:
    """The share of the holes that a donor shows under this shift."""
    here, there = overlap(holes.shape, shift)
    return float((holes[here] & seen[there]).sum() / (holes.sum() or 1))
