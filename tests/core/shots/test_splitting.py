import numpy as np
import pytest

from footage import dissolve, pan, pans
from ssctv_cli.core.shots import cuts
from ssctv_cli.core.shots.splitting import find_shots

A, B = pan(60, 0, 0.1), pan(60, 1, 0.1)
BLACK = np.random.default_rng(0).integers(0, 3, A.shape, np.uint8)


def starts(*clips):
    return find_shots(np.concatenate(clips), None).starts


def test_the_misfit_is_that_of_ridge_regression():
    atoms = np.random.default_rng(0).normal(size=(15, 9))
    atoms /= np.linalg.norm(atoms, axis=1, keepdims=True)
    before, after = atoms[2:8].T, atoms[8:11].T
    fit = np.linalg.lstsq(np.r_[before, 0.1 * np.eye(6)], np.r_[after, np.zeros((6, 3))])[0]
    expected = np.linalg.norm(after - before @ fit, axis=0).min()
    assert cuts._from_before(atoms)[7] == pytest.approx(expected)


def test_cuts_at_the_edges_of_chunks():
    assert starts(pans([255, 257, 257, 9])) == [0, 255, 512, 769]


def test_flashes_stills_and_tiny_clips_have_no_cut():
    frames = pan(40, 0)
    frames[20], frames[30] = 255, frames[30] // 2 + 128
    for clip in (frames, frames[[0] * 30], frames * 0, BLACK, frames[:1], frames[:2]):
        assert starts(clip) == [0]


@pytest.mark.parametrize("hold", [2, 3, 7])
def test_held_frames_add_no_cut(hold):
    assert starts(pan(30, 0, 1.5).repeat(hold, 0), pan(30, 1, 1.5).repeat(hold, 0)) == [
        0,
        30 * hold,
    ]


def test_slides_and_plain_colours_are_shots():
    assert starts(pans([1, 1, 1, 1]).repeat(12, axis=0)) == [0, 12, 24, 36]
    colours = np.broadcast_to(255 * np.eye(3, dtype=np.uint8)[:, None, None], (3, 8, 8, 3))
    assert starts(colours.repeat(20, axis=0)) == [0, 20, 40]


@pytest.mark.parametrize("length", [1, 2, 6])
def test_a_few_black_frames_are_no_shot(length):
    black = BLACK[:length]
    assert starts(black, A, black, B, black) == [0, length + 60 + length // 2]


def test_a_long_black_stretch_between_cuts_is_a_shot():
    assert starts(A, BLACK, B) == [0, 60, 120]


@pytest.mark.parametrize("blank", [BLACK, 255 - BLACK])
@pytest.mark.parametrize("length", [4, 25])
def test_a_fade_is_one_boundary(blank, length):
    blank = blank[: length + 8]
    frames = np.concatenate([dissolve(A, blank, length), dissolve(blank, B, length)])
    shots = find_shots(frames, None)
    assert shots.transitions == ["start", "fade"]
    assert abs(shots.starts[1] - 68) <= 2
    assert starts(dissolve(dissolve(blank, A, length), blank, length)) == [0]


@pytest.mark.parametrize("length", [2, 6, 15, 40])
def test_a_dissolve_is_one_boundary(length):
    shots = find_shots(dissolve(A, B, length), None)
    assert (shots.transitions, shots.scenes) == (["start", "dissolve"], [0, 1])
    assert abs(shots.starts[1] - (60 - length / 2)) <= 1 + length / 8


def test_a_scene_returns_after_the_camera_has_turned():
    first, second = pan(45, 0), pan(45, 1)
    frames = np.concatenate([first[:20], second[:20], first[25:], pan(20, 2), second[25:]])
    assert find_shots(frames, None).scenes == [0, 1, 0, 2, 1]


@pytest.mark.parametrize("count", [1, 2, 5, 24])
def test_any_count_of_shots(count):
    found = find_shots(pans([12, 12]), count).starts
    assert len(set(found)) == count and (12 in found or count == 1)


@pytest.mark.parametrize("speed", [0, 1, 3])
@pytest.mark.parametrize("tints", [[(20, 0, -20), (-20, 0, 20)], [(0, 0, 0), (40, -20, -20)]])
def test_a_cut_between_colours_of_equal_brightness(speed, tints):
    frames = pan(40, 0, speed) // 2 + 64 + np.repeat(tints, 20, axis=0)[:, None, None]
    assert starts(np.uint8(frames)) == [0, 20]


def test_a_flash_or_drift_of_colour_is_no_cut():
    tints = np.linspace((30, 0, -30), (-30, 0, 30), 40)
    tints[20:22] = -40, 60, -20
    assert starts(np.uint8(pan(40, 0) // 2 + 64 + tints[:, None, None])) == [0]
