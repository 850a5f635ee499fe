"""Repair a stream of images: rounds on the drafts, then each image at its own size."""

from collections.abc import Callable
from itertools import count as counter

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import reverse_cuthill_mckee
from threadpoolctl import threadpool_limits

from ssctv_cli.core.repair.full_size.assessment import Assessment
from ssctv_cli.core.repair.full_size.rounds import Rounds
from ssctv_cli.core.repair.full_size.stream import Stream
from ssctv_cli.core.repair.full_size.tiles import Enlargement
from ssctv_cli.core.repair.quality import Quality
from ssctv_cli.core.repair.series import fill_blanks
from ssctv_cli.core.samples import Damaged, SampleSet
from ssctv_cli.core.types import Array

Progress = Callable[[float], None]
Save = Callable[[int, Array], None]
_READING, _ROUNDS = 0.1, 0.6  # the shares of the progress at which these stages end
_SPLIT_VALUES = 2**27  # in a set whose bands are repaired as images, which is done in memory


def repair_images(
    given: SampleSet,
    family: Array,
    peak: float,
    save: Save,
    progress: Progress,
    is_clip: bool = False,
    dates: Array | None = None,
) -> Quality:
    """Repair the images, with only some of them in memory at a time.

    An image may be loaded several times, and `save(index, pixels)` is called once, both from any
    thread and in any order. The pixels have the shape and type that were loaded. With
    `is_clip`, they are consecutive frames of one shot. With `dates`, they show one scene.
    """
    count, read = len(given.samples), counter(1)
    with threadpool_limits(1):  # the cores work on different images
        stream = Stream(given, lambda: progress(_READING * next(read) / count))
        peak = peak or stream.value_range
        if not stream.missing.any():
            list(stream.map(lambda index: save(index, stream.image(index).pixels), range(count)))
            return Quality.of_whole(count)
        is_alike = (stream.sizes[:, 2] == stream.bands).all()
        if stream.bands_differ and is_alike and stream.sizes.prod(axis=1).sum() <= _SPLIT_VALUES:
            return _repair_bands(given, stream, peak, save, progress)
        rounds = Rounds(
            stream, family, lambda s: progress(_READING + s * (_ROUNDS - _READING)), is_clip, dates
        )
        rounds.validate()
        assessment = Assessment(rounds)
        rounds.finish()
        drafts = rounds.drafts
        quality = assessment.quality(peak, *fill_blanks(drafts.filled, drafts.holes, given.times))

        def finish(index: int) -> None:
            if stream.is_draft(index):
                image = stream.image(index)
                pixels = image.pixels.copy()
                image.put(drafts.filled[index], pixels, image.wanted)
            else:
                is_guess = quality.unseen[index] > quality.missing[index].mean() / 2
                is_alone = is_guess or quality.blank[index]
                mix = assessment.tiles_alone if is_alone else assessment.tiles_with_donors
                pixels = Enlargement(stream, drafts, index, drafts.filled[index]).repair(mix)
            save(int(index), pixels)

        order = _donors_together([match.still[: stream.most_donors] for match in drafts.matches])
        for done, _ in enumerate(stream.map(finish, range(count) if is_clip else order), 1):
            progress(_ROUNDS + (1 - _ROUNDS) * done / count)
    return quality


def _repair_bands(
    given: SampleSet, stream: Stream, peak: float, save: Save, progress: Progress
) -> Quality:
    """Repair each band as an image of its own, so that an image's other bands are its donors."""
    count, bands = stream.count, stream.bands
    images = [stream.image(index) for index in range(count)]
    planes = [image.planes() for image in images]

    def load(place: int) -> Damaged:
        index, band = divmod(place, bands)
        values, wanted = planes[index][band, ..., None], images[index].wanted
        return Damaged(values, np.isnan(values), wanted=wanted[..., [band % wanted.shape[2]]])

    repaired: dict[int, Array] = {}
    apart = SampleSet(stream.planes.reshape(-1, *stream.shape), load=load)
    found = repair_images(apart, np.arange(count * bands), 1, repaired.__setitem__, progress)
    for index, image in enumerate(images):
        pixels = image.pixels.copy()
        filled = [repaired.pop(index * bands + band)[..., 0] for band in range(bands)]
        image.put(np.array(filled), pixels, image.wanted)
        save(index, pixels)

    def joined(values: Array) -> Array:
        return values.reshape(count, bands, *values.shape[2:])

    is_helped = joined(~found.no_donor & found.missing.any(axis=1)).max(axis=1)
    return Quality(
        variances=joined(found.variances),
        errors=joined(found.errors),
        missing=stream.missing,
        no_donor=~is_helped & stream.missing.any(axis=1),
        unseen=np.rint(joined(found.unseen).mean(axis=1)).astype(int),
        blank=joined(found.blank).min(axis=1),
        averaged=joined(found.averaged).min(axis=1),
        scales=stream.units.scale,
        peak=peak,
    )


def _donors_together(donors: list[Array]) -> Array:
    """An order in which an image's donors are likely to be in memory still."""
    starts = np.cumsum([0, *map(len, donors)])
    links = csr_array((np.ones(starts[-1]), np.concatenate(donors), starts), (len(donors),) * 2)
    return reverse_cuthill_mckee(links)
