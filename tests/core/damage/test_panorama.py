"""Passers-by before a camera that shakes or pans."""

import cv2
import numpy as np
import pytest
from skimage import data as photos

from ssctv_cli.core.damage.finding import find_damage

PHOTO = np.float32(photos.coffee())
CORNERS = np.float32([[0, 0], [160, 0], [0, 120], [160, 120]])


def shots(offsets, jitter, seed=0):
    rng, frames = np.random.default_rng(seed), []
    for offset in offsets:
        seen = np.float32(np.add(CORNERS, (offset, 140)) + rng.uniform(-jitter, jitter, (4, 2)))
        view = cv2.getPerspectiveTransform(seen, CORNERS)
        frame = cv2.warpPerspective(PHOTO, view, (160, 120), flags=cv2.INTER_CUBIC)
        frames.append(frame * rng.uniform(0.9, 1) + rng.normal(0, 1, frame.shape))
    return np.float32(frames)


def search(frames):
    masks = find_damage(np.moveaxis(frames, 3, 1).copy().__getitem__, len(frames))
    return np.array([masks[i] for i in range(len(frames))]), masks.notes


@pytest.mark.parametrize("seed", range(3))
def test_a_burst_loses_only_its_passers_by(seed):
    frames = shots([200] * 5, 4, seed)
    assert search(frames)[0].mean() < 0.002
    people = np.zeros(frames.shape[:3], bool)
    for i, person in enumerate(people):
        person[40:80, 15 + 28 * i :][:, :14] = True
    frames[people] = 40, 90, 200
    found, notes = search(frames)
    assert found[people].all() and found[~people].mean() < 0.03 and not notes


def test_a_pan_of_over_two_frames_finds_whom_it_follows():
    frames = shots(range(10, 430, 10), 0.5)
    frames[:, 40:80, 75:85] = 40, 90, 200
    found, _ = search(frames)
    assert found[:, 40:80, 75:85].mean() > 0.95 and found.mean() < 0.07


def test_a_foreground_that_shifts_by_parallax_is_kept():
    frames, face = shots([200] * 5, 3), photos.astronaut()[60:180:3, 160:280:3]
    for frame, shift in zip(frames, [0, 4, -3, 2, -4], strict=True):
        frame[80:, 60 + shift : 100 + shift] = face
    assert search(frames)[0].mean() < 0.005


def test_a_failed_search_marks_nothing_and_says_so():
    frames = np.concatenate([shots([200] * 4, 3), shots([200], 3)[:, ::-1]])
    found, (note,) = search(frames)
    assert found.mean() < 0.002 and "failed in 1 of 5" in note
