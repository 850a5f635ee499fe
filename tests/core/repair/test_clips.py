"""Clips: what following the motion restores, and how a clip is cut into pieces."""

import cv2
import numpy as np
import pytest
from scipy import ndimage
from skimage import data as photos

from ssctv_cli.core.repair import clips
from ssctv_cli.core.repair.full_size import propagation, rounds, stream
from ssctv_cli.core.repair.repairing import repair
from ssctv_cli.core.samples import SampleSet

PHOTO = np.float32(photos.camera())


@pytest.fixture(autouse=True)
def one_trial(monkeypatch):
    monkeypatch.setattr(rounds, "_TRIALS", 1)


def panning(count=12, speed=2.5, size=(72, 96), scene=PHOTO):
    moves = (np.c_[np.eye(2), (-150 - speed * t, -120)] for t in range(count))
    return np.array([cv2.warpAffine(scene, move, size[::-1]) for move in moves])


def clip_of(frames, box=np.s_[:, 24:44, 36:56], timed=True):
    damaged = frames.copy()
    damaged[box] = np.nan
    return SampleSet(damaged, np.arange(len(frames)) / 25 / 86400 if timed else None, 255)


def psnr(restored, frames, given):
    return 10 * np.log10(255**2 / np.mean((restored - frames)[np.isnan(given.samples)] ** 2))


@pytest.mark.parametrize("timed", [True, False])
def test_what_a_fixed_logo_hides_is_brought_back(timed):
    given = clip_of(frames := panning(), timed=timed)
    result, holes = repair(given), np.isnan(given.samples)
    assert psnr(result.restored, frames, given) > 33
    np.testing.assert_array_equal(result.restored[~holes], frames[~holes])
    np.testing.assert_array_equal(result.quality.uncertainty(holes) > 0, holes)


def test_large_frames_take_their_detail_from_other_frames(monkeypatch):
    monkeypatch.setattr(stream, "_MOST_DRAFT", 64 * 64)
    monkeypatch.setattr(stream, "_LEAST_DRAFT", 64 * 64)
    frames = panning(12, 6, (128, 160))
    given = clip_of(frames, np.s_[:, 40:70, 60:90])
    assert psnr(repair(given).restored, frames, given) > 30


def test_nothing_is_taken_from_another_shot():
    frames = np.concatenate([panning(10), panning(10, scene=np.float32(photos.brick()))])
    pieces = clips.clip_pieces(clip_of(frames))
    assert [piece.frames for piece in pieces] == [range(10), range(10, 20)]


@pytest.mark.parametrize("hold", [1, 3])
def test_runs_join_without_a_gap(monkeypatch, hold):
    for name, value in {"_SHORTEST_RUN": 18, "_LONGEST_RUN": 18, "_OVERLAP": 4}.items():
        monkeypatch.setattr(clips, name, value)
    given = clip_of(frames := panning(24 // hold, 4).repeat(hold, axis=0), np.s_[:, 24:44, 40:46])
    pieces = clips.clip_pieces(given)
    assert [index for piece in pieces for index in piece.kept] == list(range(24))
    assert max(len(piece.frames) for piece in pieces) <= 18
    assert psnr(repair(given).restored, frames, given) > 33


@pytest.mark.parametrize("seed", range(5))
def test_the_boxes_hold_every_hole_once(seed):
    rng = np.random.default_rng(seed)
    size = tuple(rng.integers(40, 1500, 2))
    holes = rng.random((*size, 1)) < 4 / np.prod(size)
    covered = np.zeros(holes.shape, int)
    for box in clips._boxes(clips._pooled(holes).view(np.uint8), size):
        covered[box] += 1
    assert covered.max() <= 1 and covered[holes].all()


def test_shuffled_or_relit_images_are_no_clip():
    frames = panning()
    shuffled = np.random.default_rng(0).permutation(frames)
    relit = frames[0] * np.linspace(0.5, 1, 12, dtype=np.float32)[:, None, None]
    for images in (shuffled, relit):
        assert clips.clip_pieces(clip_of(images, timed=False)) is None


def test_interpolation_is_exact_for_a_quadratic_and_steps_over_holes():
    y, x = np.float32(np.indices((9, 9)))
    places = np.random.default_rng(0).uniform(1, 7, (50, 2))
    found = propagation._interpolated((x * x - 2 * x * y)[None], places)[0]
    np.testing.assert_allclose(found, places[:, 1] ** 2 - 2 * places.prod(axis=1), atol=1e-4)
    holed = np.where(x > 4, np.nan, np.float32(1))
    nearest = ndimage.map_coordinates(holed, places.T, order=0)
    np.testing.assert_allclose(propagation._interpolated(holed[None], places)[0], nearest, 1e-6)


def test_the_error_of_a_hole_that_lasts_a_while_is_foreseen():
    frames = panning(36, 0.0) * np.linspace(0.9, 1, 36, dtype=np.float32)[:, None, None]
    frames += np.random.default_rng(0).normal(0, 8, frames.shape)
    given = clip_of(frames, np.s_[12:24, 24:44, 36:56])
    result = repair(given)
    assert result.quality.expected_psnr == pytest.approx(
        psnr(result.restored, frames, given), abs=2.5
    )
