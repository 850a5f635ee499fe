"""How far the damage reaches past the masks: a cloud's haze, a blurred edge, a JPEG's bleeding.

Validation cannot see a rim, since its own holes have clean edges. But around a real hole, the
steps between adjacent pixels lean towards it, ring after ring, until the damage has faded. The set
gives the shape of that lean, and each hole its own strength. Steps are measured against the image's
ordinary step, so units do not matter.
"""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from ssctv_cli.core.rows import evenly
from ssctv_cli.core.samples import Damaged, SampleSet
from ssctv_cli.core.types import Array
from ssctv_cli.core.units import as_images

_RINGS = 20  # of one pixel each; the outer half shows what is usual
_IMAGES, _VALUES = 96, 2**23  # that are looked at, at most
_LEAST_LEAN = 0.25  # of the first ring; the shapes of things in an image lean by up to 0.2
_ROUGH = 1.7  # or its squared steps over those of the next rings, whatever their signs
_CORRELATED, _SURE = (
    2,
    2.5,
)  # adjacent steps that count as one; standard errors that chance explains
_FADED = 0.05  # a lean that no longer counts
_LEAST_DAMAGE = 1.3  # ordinary steps in an image; masks that follow the scene's edges show less
# A ring is dropped if its damage exceeds this over the hole's mean depth. A deep hole
# loses little by growing, and has more to be spoilt.
_TOLERATED = 0.7
_BANDS = 4  # that are judged: a cloud shows best in blue, and its shadow in infrared
_RINGING = 1.15  # in a lossy image, the squared steps near the holes over those far from them
_SMOOTHED, _SMOOTHING = 4, 0.9  # the rings that are then smoothed, and by how many pixels
_ISLAND = 0.25  # of the image; a smaller patch between holes may be damage altogether
_UNUSUAL = 5  # median deviations by which it must then differ from the other images


class _Steps(NamedTuple):
    """Of one image. A pixel belongs to the ring at its distance from the nearest hole."""

    distances: Array
    owners: Array  # each pixel's nearest hole
    counts: Array  # (holes, rings) of the pairs of adjacent pixels that lead towards the hole
    sums: Array  # (bands, holes, rings) of their steps
    squares: Array  # (bands, rings)


@dataclass(frozen=True)
class Rim:
    """The damage around a set's holes, in the bands where it shows best."""

    bands: Array
    leans: Array  # (bands, rings): the typical mean step of each ring
    signs: Array  # 1 where the damage is bright
    unusual: Array  # a level, times the sign, that sound images do not have
    is_lossy: bool  # then colour has bled into the first ring, and ripples lie beyond

    @property
    def width(self) -> int:
        """In pixels, around a typical hole; 0 if its damage is less than an ordinary step."""
        damage = self._damage[self._damage[:, 0] > 1]
        return int((damage > _TOLERATED / 4).sum(axis=1).max(initial=0))

    @property
    def _damage(self) -> Array:
        return self.leans[:, ::-1].cumsum(axis=1)[:, ::-1]

    def removed(self, image: Damaged) -> Damaged:
        """The image with its rims as holes that are not to be filled."""
        holes = image.to_fill.max(axis=2)
        if not holes.any() or image.holes.max(axis=2).all():
            return image
        bands = self.bands % image.pixels.shape[2]
        steps = _steps(image, bands)
        inside = cv2.distanceTransform(holes.view(np.uint8), cv2.DIST_L2, 3)[holes]
        areas, sums = (
            np.bincount(steps.owners[holes], w, len(steps.counts)) for w in (None, inside)
        )
        limits = _TOLERATED * np.maximum(areas, 1) / np.maximum(sums, 1)
        damage = self._strengths(steps)[..., None] * self._damage[:, None]
        widths = (
            (damage > limits[:, None]).sum(axis=2).max(axis=0, initial=self.is_lossy)[steps.owners]
        )
        untrusted = image.holes | (steps.distances <= widths)[..., None]
        untrusted |= self._stray_islands(image.floats()[..., bands], untrusted)[..., None]
        pixels = image.pixels
        if self.is_lossy:
            pixels = _smoothed(pixels, untrusted, steps.distances <= widths + _SMOOTHED)
        return Damaged(pixels, untrusted, image.gain, image.to_fill)

    def _stray_islands(self, values: Array, holes: Array) -> Array:
        """Small patches between the holes that are all damage, and so show no step."""
        count, labels = cv2.connectedComponents((~holes.max(axis=2)).view(np.uint8), connectivity=4)
        is_unusual = (self.signs * values > self.unusual).any(axis=2)
        areas, unusual = (np.bincount(labels.ravel(), w, count) for w in (None, is_unusual.ravel()))
        is_stray = (2 * unusual > areas) & (areas < _ISLAND * labels.size)
        return is_stray[labels] & (labels > 0)

    def _strengths(self, steps: _Steps) -> Array:
        """(bands, holes) multiples of the typical lean, by least squares.

        A hole gets at least its image's strength, since a narrow gap that is all haze shows no
        step. An image that shows little leans on the typical strength.
        """
        found = np.einsum("bhr,br,b->bh", steps.sums, self.leans, self.signs)
        weights = self.leans**2 @ steps.counts.T
        found = np.where(found < -_SURE * np.sqrt(_CORRELATED * weights), -found, found)
        of_image = (np.abs(found.sum(axis=1)) + _CORRELATED) / (weights.sum(axis=1) + _CORRELATED)
        if not (of_image * self._damage[:, 0] > _LEAST_DAMAGE).any():
            return np.zeros_like(found)
        return np.maximum(found / (weights + _CORRELATED), of_image[:, None])


def find_rim(given: SampleSet) -> Rim | None:
    """None if the holes' edges are clean."""
    if given.samples.ndim == 2:
        return None
    lost = np.isnan(given.samples).mean(axis=tuple(range(1, given.samples.ndim)))
    # A small copy does not show a thin scratch.
    damaged = np.flatnonzero((lost < 1) & ((lost > 0) | bool(given.load)))
    most = np.clip(_VALUES // given.damaged(0).pixels.size, 3, _IMAGES)
    images = (given.damaged(index) for index in damaged[evenly(len(damaged), most)])
    bands = np.atleast_3d(given.samples[0]).shape[2]
    found = [
        _steps(image, np.arange(bands) % image.pixels.shape[2])[2:]
        for image in images
        if image.to_fill.any()
    ]
    if not found:
        return None
    counts, sums = (np.concatenate([each[k] for each in found], axis=-2) for k in (0, 1))
    totals = np.maximum(counts.sum(axis=0), 1)
    outer = np.flatnonzero(totals > totals[0] / 20)
    if len(outer) < 4:
        return None
    outer, energies = outer[len(outer) // 2 :], sum(each[2] for each in found) / totals
    leans = _leans(counts, sums, energies, outer)
    far = np.average(energies[:, outer], axis=1, weights=totals[outer])
    is_ringing = given.is_lossy and energies[:, :_SMOOTHED].mean() > _RINGING * far.mean()
    if not (leans.any() or is_ringing):
        return None
    best = np.argsort(-leans.sum(axis=1))[: min(leans.any(axis=1).sum(), _BANDS)]
    signs = np.sign(sums[best, :, 0].sum(axis=1))
    shown = signs * as_images(given.samples)[lost < 1][..., best]
    unusual = _unusual(shown) if len(best) else np.empty(0)
    return Rim(best, leans[best], signs, unusual, given.is_lossy)


def _unusual(images: Array) -> Array:
    """For each band, a level that is high for a whole image, and for a single pixel too."""
    levels = np.nanmedian(images, axis=(1, 2))
    middle = np.median(levels, axis=0)
    some = images[evenly(len(images), _IMAGES)]
    low, high = np.nanquantile(some, [0.25, 0.75], axis=(0, 1, 2))
    of_images = middle + _UNUSUAL * np.median(np.abs(levels - middle), axis=0)
    return np.maximum(of_images, high + 1.5 * (high - low))  # Tukey's fence


def _leans(counts: Array, sums: Array, energies: Array, outer: Array) -> Array:
    """(bands, rings): the mean steps towards the holes, as far as they are more than chance."""
    totals, noise = np.maximum(counts.sum(axis=0), 1), _SURE * np.sqrt(_CORRELATED * energies)
    chance, firsts = noise / np.sqrt(totals), sums[..., 0].sum(axis=1) / totals[0]
    is_leaning = np.abs(firsts) > np.maximum(_LEAST_LEAN, chance[:, 0])
    is_rough = energies[:, 0] > (_ROUGH + 10 / np.sqrt(totals[0])) * energies[:, 1:5].min(axis=1)
    # Clouds and their shadows lean opposite ways, so a hole that clearly differs is turned round.
    sums = sums * np.sign(firsts)[:, None, None]
    is_turned = sums[..., :1] < -noise[:, None, :1] * np.sqrt(counts[:, :1])
    leans = np.where(is_turned, -sums, sums).sum(axis=1) / totals
    leans -= np.median(leans[:, outer], axis=1, keepdims=True).clip(0)
    is_real = leans > np.maximum(_FADED, chance)
    is_real[:, 0] &= is_leaning | is_rough
    return leans * np.cumprod(is_real, axis=1)


def _steps(image: Damaged, bands: Array) -> _Steps:
    outside, seen = ~image.to_fill.max(axis=2), ~image.holes.max(axis=2)
    distances, owners = cv2.distanceTransformWithLabels(outside.view(np.uint8), cv2.DIST_L2, 5)
    count, width = int(owners.max()) + 1, seen.shape[1]
    near = np.flatnonzero(seen & (distances <= _RINGS))
    flat, pairs = distances.ravel(), []
    for step in (1, -1, width, -width):
        inner = near[(near + step >= 0) & (near + step < seen.size)]
        inner = inner[np.abs((inner + step) % width - inner % width) <= 1]
        inner = inner[seen.flat[inner + step] & (flat[inner + step] > flat[inner] + 0.5)]
        pairs.append([inner, inner + step])
    inner, outer = np.concatenate(pairs, axis=1)
    ring = np.ceil(flat[inner]).astype(int) - 1
    cell = owners.flat[inner] * _RINGS + ring
    values = image.pixels.reshape(seen.size, -1)
    sums, squares = np.zeros((len(bands), count * _RINGS)), np.zeros((len(bands), _RINGS))
    for place, band in enumerate(bands if len(ring) else ()):
        steps = values[inner, band].astype(float) - values[outer, band]
        steps /= np.abs(steps).max() or 1
        # The outer pairs set the ordinary step, unless they lie in a flat background.
        is_far = ring >= np.median(ring)
        steps /= np.sqrt(max(np.mean(steps[is_far] ** 2), np.mean(steps**2) / 2)) or 1
        sums[place] = np.bincount(cell, steps, count * _RINGS)
        squares[place] = np.bincount(ring, steps**2, _RINGS)
    counts = np.bincount(cell, None, count * _RINGS).reshape(count, _RINGS)
    return _Steps(distances, owners, counts, sums.reshape(-1, count, _RINGS), squares)


def _smoothed(pixels: Array, holes: Array, where: Array) -> Array:
    """`pixels` with local means of the seen ones at `where`."""
    smoothed, seen = pixels.copy(), np.broadcast_to(~holes, pixels.shape)
    for plane, shown in zip(np.moveaxis(smoothed, 2, 0), np.moveaxis(seen, 2, 0), strict=True):
        values = np.where(shown, plane, 0).astype(np.result_type(plane, np.float32))
        sums, weights = (
            cv2.GaussianBlur(a, (0, 0), _SMOOTHING) for a in (values, shown.astype(values.dtype))
        )
        means = sums[where & shown] / weights[where & shown]
        plane[where & shown] = means if plane.dtype.kind == "f" else np.rint(means)
    return smoothed
