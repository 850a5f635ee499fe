"""Repair a stream of images: rounds on the drafts, then each image at its own size."""

from collections.abc import Callable
from itertools import count as counter
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import reverse_cuthill_mckee
from threadpoolctl import threadpool_limits

from ssctv_cli.core.repair.full_size import tiles
from ssctv_cli.core.repair.full_size.quality import Quality
from ssctv_cli.core.repair.full_size.recipes import Recipe, choose
from ssctv_cli.core.repair.full_size.rounds import Probe, Rounds
from ssctv_cli.core.repair.full_size.stream import Damaged, Stream
from ssctv_cli.core.types import Array

Progress = Callable[[float], None]
_READING, _ROUNDS = 0.1, 0.6  # the shares of the progress at which these stages end
_SPLIT_VALUES = 2**27  # in a set whose bands are repaired as images, which is done in memory
_PROBED_PIXELS = 40_000_000  # of the large images that are measured at full size, but at least six
_PROBED_TILES = 6  # in each of them


class _Finding(NamedTuple):
    recipe: Recipe  # for tiles
    rate: float  # the squared error that a unit of doubt stands for; NaN if nothing was measured


def repair_images(
    load: Callable[[int], Damaged],
    count: int,
    save: Callable[[int, Array], None],
    progress: Progress = lambda share: None,
) -> Quality:
    """Repair images 0 to `count` - 1, with only some of them in memory at a time.

    `load(index)` may be called several times, and `save(index, pixels)` is called once, both from
    any thread and in any order. The pixels have the shape and type that were loaded, and the seen
    ones are unchanged. `progress` is told the share of the work that is done, from 0 to 1.
    """
    read = counter(1)
    with threadpool_limits(1):  # the cores work on different images
        stream = Stream(load, count, lambda: progress(_READING * next(read) / count))
        if not stream.missing.any():
            list(stream.map(lambda index: save(index, load(index).pixels), range(count)))
            progress(1)
            return Quality.of_whole(count)
        if stream.bands_differ and stream.sizes.prod(axis=1).sum() <= _SPLIT_VALUES:
            return _repair_bands([load(index) for index in range(count)], save, progress)
        rounds = Rounds(stream, lambda share: progress(_READING + share * (_ROUNDS - _READING)))
        rounds.rehearse()
        with_donors, without = _measure(stream, rounds, False), _measure(stream, rounds, True)
        rounds.reveal()
        drafts = rounds.drafts

        def finish(index: int) -> None:
            image = stream.scaled(index)
            if stream.is_draft(index):
                pixels = image.pixels.copy()
                image.put(drafts.filled[index], pixels, image.holes)
            else:
                large = tiles.Enlargement(stream, drafts, index, drafts.filled[index])
                is_guess = rounds.unseen[index] > stream.missing[index] / 2
                pixels = large.repair((without if is_guess else with_donors).recipe)
            save(int(index), pixels)

        order = _donors_together([match.still[: stream.most_donors] for match in drafts.matches])
        for done, _ in enumerate(stream.map(finish, order), 1):
            progress(_ROUNDS + (1 - _ROUNDS) * done / count)
    no_donor = np.array([not drafts.has_donor(index) for index in range(count)])
    rates = np.nan_to_num([with_donors.rate, without.rate], nan=without.rate) * stream.span**2
    return Quality.of(rounds.doubts @ rates, stream.missing, no_donor, rounds.unseen)


def _repair_bands(
    images: list[Damaged], save: Callable[[int, Array], None], progress: Progress
) -> Quality:
    """Repair each band as an image of its own, so that an image's other bands are its donors."""
    bands = [
        Damaged(pixels[..., [k]], holes[..., k] if holes.shape == pixels.shape else holes, white)
        for pixels, holes, white in images
        for k in range(pixels.shape[2])
    ]
    missing = np.array([np.count_nonzero(band.holes) for band in bands])
    repaired: dict[int, Array] = {}
    quality = repair_images(bands.__getitem__, len(bands), repaired.__setitem__, progress)
    owners = np.repeat(np.arange(len(images)), [image.pixels.shape[2] for image in images])
    for index in range(len(images)):
        save(index, np.dstack([repaired.pop(k) for k in np.flatnonzero(owners == index).tolist()]))
    return quality.grouped(owners, missing)


def _measure(stream: Stream, rounds: Rounds, alone: bool) -> _Finding:
    """Try the probes at full size, with their donors or `alone`."""
    candidates = tiles.ALONE if alone else tiles.HELPED
    probes = [one for one in rounds.probes if alone or one.drafts.has_donor(one.index)]
    large = [one for one in probes if not stream.is_draft(one.index)]
    large = large[: max(_PROBED_PIXELS // stream.sizes[:, :2].prod(axis=1).max(), 6)]

    def state(one: Probe) -> tuple[Array, Array, Array]:
        """Its repaired draft, its doubts, and 1 where it counts: with donors, where they show."""
        if alone:
            return one.alone, one.doubts[1:], np.ones_like(one.doubts[1:])
        shown = ~one.drafts.unseen(one.index).max(axis=0, keepdims=True)
        return one.drafts.filled[one.index], one.doubts[:1], shown.astype(np.float32)

    def in_tiles(one: Probe) -> list[tuple[Array, float]]:
        draft, doubts, counts = state(one)
        image = tiles.Enlargement(stream, one.drafts, one.index, draft)
        hidden = one.hidden(image.image.holes)
        boxes = list(image.boxes(hidden.max(axis=2)))
        found = []
        for box, core in boxes[:: -(-len(boxes) // _PROBED_TILES) or 1]:
            planes, gaps = image.image.planes(box), np.moveaxis(hidden[box], 2, 0)
            scored = np.zeros(planes.shape, bool)
            scored[:, *core] = (gaps & (image.enlarged(counts, box) > 0.5))[:, *core]
            patient = image.patient(box, np.where(gaps, np.nan, planes))
            errors = patient.errors(candidates, np.where(scored, planes, np.nan))
            doubt = (scored * image.enlarged(doubts, box)).sum()
            found.append((errors / len(planes), doubt / len(planes)))
        return found

    found = [tile for some in stream.map(in_tiles, large) for tile in some]
    recipe = choose(candidates, (errors for errors, _ in found))
    weights = np.array([recipe.get(candidate, 0) for candidate in candidates])
    sums = [(weights @ errors @ weights, doubt) for errors, doubt in found]
    for one in probes:
        if stream.is_draft(one.index):
            draft, doubts, counts = state(one)
            scored = counts * (one.drafts.holes[one.index] & ~np.isnan(one.truth)) / len(draft)
            sums.append((np.nansum(scored * (draft - one.truth) ** 2), (scored * doubts).sum()))
    error, doubt = np.sum([(0, 0), *sums], axis=0)
    return _Finding(recipe, error / doubt if doubt else np.nan)


def _donors_together(donors: list[Array]) -> Array:
    """An order in which an image's donors are likely to be in memory still."""
    starts = np.cumsum([0, *map(len, donors)])
    links = csr_array((np.ones(starts[-1]), np.concatenate(donors), starts), (len(donors),) * 2)
    return reverse_cuthill_mckee(links)
