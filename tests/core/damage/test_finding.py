"""What is found and what is left alone, in small images, vectors and large images."""

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter
from skimage import data as photos

from samples import balls, subspaces
from ssctv_cli.core.damage import finding, full_size
from ssctv_cli.core.damage.finding import find_damage, looks_damaged
from ssctv_cli.errors import InputError

CLEAN, BLOCKS, _ = balls(per_class=40, side=24)
CLEAN = CLEAN.astype(np.float32)
SPECKS = np.random.default_rng(0).random(CLEAN.shape) < 0.1


def masks(samples, known=None):
    return list(find_damage(samples.__getitem__, len(samples), known))


def find(images, known=None):
    """For (n, h, w) or (n, bands, h, w)."""
    planes = np.float32(images).reshape(len(images), -1, *images.shape[-2:])
    found = np.array(masks(planes, None if known is None else known.reshape(-1, *planes.shape[1:])))
    return np.broadcast_to(found[:, None], planes.shape).reshape(images.shape)


def assert_found(found, seen, clean, *, false=0.02, most=0.95):
    """Nearly all of the error is marked, and few sound pixels. Black on black may go either way."""
    errors = (seen - clean) ** 2
    assert np.sum(errors * found) > most * errors.sum()
    assert np.mean(found & (errors == 0) & (clean != 0)) < false


def corridor(count=24, side=96):
    """A fixed camera's colour frames: empty, and with a slow passer-by."""
    rng, scene = (
        np.random.default_rng(0),
        np.float32(photos.coffee()[: 4 * side : 4, : 4 * side : 4]),
    )
    empty = np.moveaxis(scene, 2, 0) * rng.uniform(0.9, 1, (count, 1, 1, 1))
    empty = np.float32(empty + rng.normal(0, 1, empty.shape))
    seen = empty.copy()
    for i, frame in enumerate(seen):
        frame[:, 30:70, 3 * i : 3 * i + 14] = np.array([40, 90, 200])[:, None, None]
    return seen, empty


@pytest.mark.parametrize("where", [BLOCKS, SPECKS], ids=["blocks", "specks"])
@pytest.mark.parametrize(
    "paint",
    [0, 255, np.random.default_rng(0).uniform(0, 255, (120, 1, 1))],
    ids=["black", "white", "grey"],
)
def test_damage_is_found(where, paint):
    seen = np.where(where, paint, CLEAN)
    assert_found(find(seen), seen, CLEAN, false=0.04)


@pytest.mark.parametrize("count", [1, 2, 3, 10, 30, 120])
def test_clean_sets_are_left_alone(count):
    assert find(CLEAN[:count]).mean() < 0.01


def test_given_holes_are_neither_marked_nor_in_the_way():
    seen, holes = np.where(BLOCKS, 255, CLEAN), np.roll(BLOCKS, 1, axis=0)
    holes[5] = True
    found = find(np.where(holes, np.nan, seen))
    assert not found[holes].any()
    assert_found(found, np.where(holes, CLEAN, seen), CLEAN)


def test_units_and_order_do_not_matter():
    seen = np.where(BLOCKS, 255, CLEAN)
    assert (find(seen[::-1] / 256 - 4)[::-1] != find(seen)).mean() < 0.002


@pytest.mark.parametrize("wild", [-9999, 65535])
def test_wild_values_are_found(wild):
    assert find(np.where(BLOCKS, wild, CLEAN))[BLOCKS].mean() > 0.99


def test_a_copy_does_not_vouch_for_damage():
    seen = np.where(BLOCKS, 255, CLEAN)
    np.testing.assert_array_equal(find(np.tile(seen, (3, 1, 1)))[:120], find(seen))


@pytest.mark.parametrize("bands", [2, 3, 9])
def test_damage_is_found_in_any_number_of_bands(bands):
    clean = CLEAN[:, None] * np.linspace(0.5, 1, bands)[:, None, None]
    seen = np.where(BLOCKS[:, None], np.linspace(255, 0, bands)[:, None, None], clean)
    found = find(seen)
    assert_found(found, seen, clean)


def test_pixels_stuck_in_every_image_are_found():
    seen = np.where(SPECKS[0] & SPECKS[1], 255, CLEAN)
    assert_found(find(seen), seen, CLEAN, most=0.9)


def test_new_images_are_judged_by_known_ones():
    seen = np.where(BLOCKS, 255, CLEAN)[:2]
    assert_found(find(seen, known=CLEAN[2:]), seen, CLEAN[:2])
    assert find(CLEAN[:2], known=CLEAN[2:]).mean() < 0.01


def test_new_large_frames_are_judged_by_known_ones():
    seen, empty = corridor()
    assert_found(find(seen[:2], known=empty[2:]), seen[:2], empty[:2], false=0.06)


def test_a_large_set_is_searched_in_parts(monkeypatch):
    monkeypatch.setattr(finding, "_PART_VALUES", CLEAN.size // 2)
    monkeypatch.setattr(finding, "_PART_SAMPLES", 10)
    seen = np.where(BLOCKS, 255, CLEAN)
    assert_found(find(seen), seen, CLEAN)
    seen, empty = corridor()
    assert_found(np.array(masks(seen))[:, None], seen, empty, false=0.06)


@pytest.mark.parametrize("shape", [(1, 1, 1), (4, 1, 9), (4, 9, 1), (5, 2, 2), (3, 80, 70)])
@pytest.mark.parametrize("value", [0, 7, np.nan])
def test_blank_and_tiny_images_have_no_damage(shape, value):
    images = np.full(shape, value, np.float32)
    assert not find(images).any()


def test_wrong_entries_of_vectors_are_found():
    clean = np.float32(subspaces((60, 60, 60), ambient=80, noise=0.02)[0])
    rng = np.random.default_rng(0)
    seen = np.float32(
        np.where(rng.random(clean.shape) < 0.1, rng.uniform(-9, 9, clean.shape), clean)
    )
    assert_found(masks(seen), seen, clean)
    assert_found(masks(seen[:20], clean[20:]), seen[:20], clean[:20])
    assert np.mean(masks(clean)) < 0.01


@pytest.mark.parametrize("shape", [(3, 50), (100, 4)])
def test_too_few_vectors_or_values_are_refused(shape):
    with pytest.raises(InputError, match="at least 10"):
        masks(np.random.default_rng(0).random(shape, np.float32))


def test_a_slow_passer_by_is_found_and_another_scene_is_kept():
    seen, empty = corridor()
    seen[-1] = empty[-1] = empty[-1, :, ::-1].copy()
    found = np.array(masks(seen))[:, None]
    assert_found(found, seen, empty, false=0.06)
    assert found[-1].mean() < 0.01


def test_huge_images_are_searched_on_a_coarser_grid(monkeypatch):
    monkeypatch.setattr(full_size, "_MOST_PIXELS", 50 * 50)
    seen, empty = corridor()
    seen[:, :, 5:90:8, 81] = 255
    assert_found(np.array(masks(seen))[:, None], seen, empty, false=0.15)


def test_large_images_of_mixed_sizes_and_bands():
    def enlarged(images):
        return [
            np.float32(np.kron(image, np.ones((1 + 2 * (i % 2), 3, 3 + i % 3))))
            for i, image in enumerate(images)
        ]

    seen, clean = enlarged(np.where(BLOCKS, 255, CLEAN)), enlarged(CLEAN)
    found = [np.broadcast_to(*pair) for pair in zip(masks(seen), map(np.shape, seen), strict=True)]
    assert_found(
        *(np.concatenate(images, axis=None) for images in (found, seen, clean)), false=0.04
    )


@pytest.mark.parametrize("count", [1, 2, 12])
def test_unrelated_photos_lose_only_their_specks(count):
    photo = gaussian_filter(np.float32(photos.astronaut()[..., 1]), 0.5)
    clean = photo.reshape(4, 128, 4, 128).swapaxes(1, 2).reshape(16, 1, 128, 128)[:count]
    rng = np.random.default_rng(0)
    seen = np.float32(
        np.where(rng.random(clean.shape) < 0.1, 255 * rng.integers(2, size=clean.shape), clean)
    )
    assert np.mean(masks(clean)) < 0.01
    assert_found(np.array(masks(seen))[:, None], seen, clean)


def test_only_damage_suggests_the_search():
    def suggests(images):
        return looks_damaged(np.float32(images).reshape(len(images), -1), (24, 24))

    assert suggests(np.where(BLOCKS, 255, CLEAN))
    assert suggests(np.where(SPECKS, 255, CLEAN))
    for harmless in (CLEAN, CLEAN[:1], np.where(BLOCKS, np.nan, CLEAN), 0 * CLEAN):
        assert not suggests(harmless)
    noise = np.random.default_rng(0).normal(size=(100, 50)).astype(np.float32)
    assert not looks_damaged(noise, None)


@pytest.mark.parametrize("steps", [1, 3])
def test_data_with_few_levels_is_left_alone(steps):
    assert find(np.rint(CLEAN / 255 * steps)).mean() < 0.01
    counts = np.random.default_rng(steps).poisson(0.5, (200, 60)).astype(np.float32)
    assert np.mean(masks(counts)) < 0.01
