"""What the validation images show at full size: the mixes for tiles, and the errors to expect."""

from typing import NamedTuple

import numpy as np

from ssctv_cli.core.repair import uncertainty
from ssctv_cli.core.repair.full_size import tiles
from ssctv_cli.core.repair.full_size.mixing import Candidate, Mix, choose
from ssctv_cli.core.repair.full_size.rounds import Rounds, ValidationImage
from ssctv_cli.core.repair.quality import Quality
from ssctv_cli.core.repair.uncertainty import ErrorModel, Errors, cues
from ssctv_cli.core.types import Array

_LARGE_PIXELS = 16_000_000  # of the large images that are measured at full size, but at least six
_TILES = 3  # in each of them
_TILE_VALUES = 20_000  # of each tile


class _Repaired(NamedTuple):
    """A validation image's draft."""

    filled: Array
    cues: Array
    counts: Array  # which of its values were repaired in the way that is being measured


class _Tile(NamedTuple):
    """The hidden values in a tile."""

    errors: Array  # (candidates, values)
    cues: Array
    bands: Array


class Assessment:
    """Made between `Rounds.validate` and `Rounds.finish`."""

    def __init__(self, rounds: Rounds) -> None:
        self.rounds, self.stream = rounds, rounds.stream
        self.tiles_alone, self.alone = self._measure(rounds.lone, tiles.ALONE, uncertainty.ALONE)
        candidates = tiles.WITH_DONORS
        if rounds.is_clip:
            candidates = tiles.TRACED if rounds.is_quick else tiles.TRACED + tiles.DETAIL
        self.tiles_with_donors, self.with_donors = self._measure(
            rounds.helped, candidates, uncertainty.WITH_DONORS
        )

    def quality(self, peak: float, blank_variances: Array, averaged: Array) -> Quality:
        """Of the finished drafts."""
        stream, drafts = self.stream, self.rounds.drafts
        variances, unseen = np.zeros_like(drafts.filled), np.zeros(stream.count)
        blank, damaged = drafts.holes.min(axis=(1, 2, 3)), self.rounds.damaged
        for index, found in zip(damaged, stream.map_drafts(self._expected, damaged), strict=True):
            variances[index], unseen[index] = found
        variances[blank] = blank_variances
        shares = stream.lost.sum(axis=(1, 2), dtype=float)[:, None] + 1e-12
        pairs = zip(variances, stream.lost, strict=True)
        sums = np.array([(v * lost).sum(axis=(1, 2), where=lost > 0) for v, lost in pairs])
        has_donor = np.array([drafts.has_donor(index) for index in range(stream.count)])
        return Quality(
            variances=variances,
            errors=sums / shares * stream.missing,
            missing=stream.missing,
            no_donor=~has_donor & stream.missing.any(axis=1) & ~blank,
            unseen=np.rint(unseen * stream.missing.mean(axis=1) * ~blank).astype(int),
            blank=blank,
            averaged=averaged,
            scales=stream.units.scale,
            peak=peak,
        )

    def _expected(self, index: int) -> tuple[Array, float]:
        """An image's variances, and the share of its holes that no donor shows."""
        drafts, lost = self.rounds.drafts, self.stream.lost[index].astype(np.float32) + 1e-9
        guessed = np.ones(drafts.shape, np.float32)
        variances = np.zeros_like(drafts.filled[index])
        if drafts.has_donor(index):
            guessed = drafts.unseen(index).mean(axis=0, dtype=np.float32)
            is_still = not (self.rounds.is_clip or drafts.matches[index].shifts.any())
            if is_still:  # holes too fine to show in a draft
                guessed = np.maximum(guessed, np.minimum(self.stream.never / lost, 1))
        share = 1 - guessed if self.with_donors else np.zeros_like(guessed)
        if self.rounds.is_clip and self.with_donors:  # one model covers all their holes
            share[:] = 1
        if self.with_donors and share.any():
            variances += share * self.with_donors.variances(drafts.cues(index))
        if (share < 1).any():
            logs = cues(drafts.filled[[index]], drafts.holes[[index]])[:, 0]
            variances += (1 - share) * (self.alone.variances(logs) if self.alone else np.nan)
        return variances, float((lost * guessed).sum() / lost.sum())

    def _measure(
        self, images: list[ValidationImage], candidates: list[Candidate], prior: tuple[float, ...]
    ) -> tuple[Mix, ErrorModel | None]:
        stream = self.stream
        large = [image for image in images if not stream.is_draft(image.index)]
        large = large[: max(_LARGE_PIXELS // stream.sizes[:, :2].prod(axis=1).max(), 6)]
        tried = [
            t for some in stream.map(lambda i: self._tiles(i, candidates), large) for t in some
        ]
        mix = choose(candidates, (tile.errors for tile in tried))
        weights = np.array([mix.get(candidate, 0) for candidate in candidates])
        found = [Errors((weights @ tile.errors) ** 2, tile.cues, tile.bands) for tile in tried]
        found += stream.map_drafts(self._draft, [i for i in images if stream.is_draft(i.index)])
        is_clip = self.rounds.is_clip
        return mix, ErrorModel.fit(found, prior, stream.bands, are_pixels=True, are_frames=is_clip)

    def _repaired(self, image: ValidationImage) -> _Repaired:
        if (filled := image.inpainted) is not None:
            logs = cues(filled[None], np.isnan(image.seen)[None])[:, 0]
            return _Repaired(filled, logs, np.ones(filled.shape, bool))
        drafts, index = image.drafts, image.index
        return _Repaired(drafts.filled[index], drafts.cues(index), ~drafts.to_inpaint(index))

    def _draft(self, image: ValidationImage) -> Errors:
        filled, logs, counts = self._repaired(image)
        hidden = counts & np.isnan(image.seen) & ~np.isnan(image.truth)
        return Errors.at(hidden, filled - image.truth, logs)

    def _tiles(self, image: ValidationImage, candidates: list[Candidate]) -> list[_Tile]:
        filled, logs, counts = self._repaired(image)
        large = tiles.Enlargement(self.stream, image.drafts, image.index, filled)
        hidden, shown = self.rounds.hidden(image.hiding), counts.min(axis=0, keepdims=True)
        boxes, found = list(large.boxes(hidden.max(axis=2))), []
        for box, core in boxes[:: -(-len(boxes) // _TILES) or 1]:
            planes, gaps = large.image.planes(box), np.moveaxis(hidden[box], 2, 0)
            is_shown = large.enlarged(shown.astype(np.float32), box) > 0.5
            scored = np.zeros(planes.shape, bool)
            scored[:, *core] = (gaps & is_shown)[:, *core]
            target = large.target(box, np.where(gaps, np.nan, planes))
            errors = target.errors(candidates, np.where(scored, planes, np.nan))
            some = slice(None, None, errors.shape[1] // _TILE_VALUES + 1)
            band, y, x = (place[some] for place in np.nonzero(scored))
            y, x = (np.array([y + box[0].start, x + box[1].start]).T / large.zoom).T.astype(int)
            band %= len(filled)
            found.append(_Tile(errors[:, some].copy(), logs[:, band, y, x], band))
        return found
