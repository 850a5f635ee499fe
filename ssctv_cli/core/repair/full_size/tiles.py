"""From a repaired draft to the image's own size, in tiles around the holes.

A draft holds all but the finest detail, so a tile needs only a narrow margin.
"""

from collections.abc import Iterator
from functools import cache, cached_property

import cv2
import numpy as np

from ssctv_cli.core.repair.full_size.drafts import Drafts
from ssctv_cli.core.repair.full_size.flow import warp
from ssctv_cli.core.repair.full_size.frames import Frames
from ssctv_cli.core.repair.full_size.mixing import SPREADS, Candidate, Mix, Target
from ssctv_cli.core.repair.full_size.predictions import consensus, likenesses
from ssctv_cli.core.repair.full_size.propagation import Sources
from ssctv_cli.core.repair.full_size.stream import Stream
from ssctv_cli.core.repair.pyramid import with_bands
from ssctv_cli.core.shifts import Box
from ssctv_cli.core.types import Array

ALONE = [
    *(Candidate("base", spread) for spread in ("near", "tension", "biharmonic")),
    *(Candidate("blurred", spread) for spread in ("tension", "biharmonic")),
]
DETAIL = [Candidate(p, s) for p in ("mean", "flow") for s in ("near", "none")]
WITH_DONORS = ALONE + DETAIL
TRACED = [Candidate("base", "near"), Candidate("traced", "near"), Candidate("traced", "none")]
_TILE = 256
_REACH = 3  # pixels of the draft within which a misfit fades
_MARGIN = 4  # and those that surround a tile


class Enlargement:
    """The tiles of image `index`, whose repaired draft is `draft`."""

    def __init__(self, stream: Stream, drafts: Drafts, index: int, draft: Array) -> None:
        self.draft, self.drafts, self.load = draft, drafts, cache(stream.image)
        self.index, self.image = index, self.load(index)
        self.size, self.bands = self.image.pixels.shape[:2], self.image.pixels.shape[2]
        self.zoom = np.divide(self.size, drafts.shape)
        self.still, self.warped, _ = (part[: stream.most_donors] for part in drafts.matches[index])

    def boxes(self, wanted: Array) -> Iterator[tuple[Box, Box]]:
        """For each tile with `wanted` pixels: their bounds with a margin, and those within it."""
        margin = int(_MARGIN * max(*self.zoom, 3))
        for top in range(0, self.size[0], _TILE):
            for left in range(0, self.size[1], _TILE):
                tile = wanted[top : top + _TILE, left : left + _TILE]
                x, y, width, height = cv2.boundingRect(tile.astype(np.uint8))
                if width:
                    y, x = top + y, left + x
                    up, back = min(y, margin), min(x, margin)
                    yield (
                        np.s_[y - up : y + height + margin, x - back : x + width + margin],
                        np.s_[up : up + height, back : back + width],
                    )

    def enlarged(self, small: Array, box: Box, interpolation: int = cv2.INTER_LINEAR) -> Array:
        """What `box` would hold if the planes were resized to the image's size."""
        rows, columns = (range(side)[part] for side, part in zip(self.size, box, strict=True))
        steps = np.divide(small.shape[1:], self.size)
        y, x = np.add((rows.start, columns.start), 0.5) * steps - 0.5
        move, size = np.array([[steps[1], 0, x], [0, steps[0], y]]), (len(columns), len(rows))
        flags, border = interpolation | cv2.WARP_INVERSE_MAP, cv2.BORDER_REPLICATE
        return np.array([cv2.warpAffine(p, move, size, None, flags, border) for p in small])

    def target(self, box: Box, planes: Array) -> Target:
        """The part of the image in `box`, which holds `planes`, with its predictions."""
        size, corner = planes.shape[1:], (box[0].start, box[1].start)
        base = with_bands(self.enlarged(self.draft, box, cv2.INTER_CUBIC), self.bands)

        def blurred() -> Array:
            """Under scattered loss, a draft's pixels rest on so few that its detail is noise."""
            return np.array([cv2.GaussianBlur(plane, (0, 0), self.zoom.max()) for plane in base])

        def with_detail(details: list[Array], weights: Array) -> Array:
            shown = consensus(details, list(self.enlarged(weights, box)))
            return base + np.array([SPREADS["tension"](plane, screen) for plane in shown])

        def mean() -> Array:
            alike = [self.load(j).pixels.shape == self.image.pixels.shape for j in self.still]
            details = [self.load(j).planes(box) - base for j in self.still[alike]]
            return with_detail(details, self._likenesses[alike]) if details else base

        def flow() -> Array:
            if not len(self.warped):
                return base
            offsets, lows, weights = self._flows
            details, grid = [], np.ogrid[: size[0], : size[1]]
            for j, offset, low in zip(self.warped, offsets, lows, strict=True):
                donor = self.load(j)
                sides, where = donor.pixels.shape[:2], []
                for axis, move in enumerate(self.enlarged(offset, box)[::-1]):
                    share = (grid[axis] + corner[axis] + 0.5) / self.size[axis]
                    at = (share + move / self.drafts.shape[axis]) * sides[axis]
                    where.append(at.astype(np.intp).clip(0, sides[axis] - 1))
                low = with_bands(self.enlarged(low, box, cv2.INTER_CUBIC), self.bands)
                details.append(with_bands(donor.planes(tuple(where)), self.bands) - low)
            return with_detail(details, weights)

        def traced() -> Array:
            return self._sources.prediction(planes, self._read, self.size, corner)

        screen = float(_REACH * max(*self.zoom, 1)) ** -2
        predictors = {"base": lambda: base, "blurred": blurred, "mean": mean, "flow": flow}
        return Target(planes, predictors | {"traced": traced}, screen)

    def repair(self, mix: Mix) -> Array:
        """The image's own pixels, with the holes filled tile by tile."""
        pixels = self.image.pixels.copy()
        for box, core in self.boxes(self.image.wanted.max(axis=2)):
            filled = self.target(box, self.image.planes(box)).fill(mix)
            self.image.put(filled[:, *core], pixels[box][core], self.image.wanted[box][core])
        return pixels

    def _read(self, index: int, box: Box) -> Array:
        return self.load(index).planes(box)

    @cached_property
    def _sources(self) -> Sources:
        assert isinstance(self.drafts, Frames)
        return self.drafts.propagation.sources(self.index)

    @cached_property
    def _likenesses(self) -> Array:
        return likenesses(self.draft, [self.drafts.filled[j] for j in self.still])

    @cached_property
    def _flows(self) -> tuple[list[Array], list[Array], Array]:
        """For each warped donor: the (x, y) planes of its flow, its warped draft, its weights."""
        places = self.drafts.places(self.index)[: len(self.warped)]
        lows = [warp(self.drafts.filled[j], at) for j, at in zip(self.warped, places, strict=True)]
        grid = np.indices(self.drafts.shape, np.float32)[::-1]
        return [np.moveaxis(at, 2, 0) - grid for at in places], lows, likenesses(self.draft, lows)
