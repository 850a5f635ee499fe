import hashlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from ssctv_cli.datasets.damage import KINDS, Damage, damage_kind, spoil
from ssctv_cli.errors import InputError


@pytest.mark.parametrize("kind", ["blocks", "pixels", "stripes", "one-block"])
@given(st.floats(0, 0.95), st.integers(1, 30), st.integers(1, 30), st.booleans())
def test_masks_stop_within_one_step_of_their_share(kind, spa, height, width, per_image):
    step = {"blocks": 100, "pixels": 1, "stripes": width, "one-block": height}[kind]
    missing = Damage(spa, per_image=per_image, kind=kind).draw("set", (9, height, width))
    for part in missing if per_image else [missing]:
        assert -1e-4 <= part.sum() - spa * part.size <= step


def test_holes_are_squares_of_every_side_up_to_ten():
    sides = set()
    for seed in range(150):
        rows, columns = np.nonzero(Damage(1e-4, seed).draw("set", (1, 16, 12))[0])
        assert np.ptp(rows) == np.ptp(columns) and len(rows) == (np.ptp(rows) + 1) ** 2
        sides.add(np.ptp(rows) + 1)
    assert sides == set(range(1, 11))


def test_the_papers_masks_and_their_files_are_as_in_format_1(tmp_path):
    damages = [Damage(0.2), Damage(0.1, 3, True, 5)]
    drawn = b"".join(damage.draw("yaleb", (50, 48, 42)).tobytes() for damage in damages)
    assert hashlib.sha256(drawn).hexdigest()[:16] == "913ca57a853e3007"
    (tmp_path / "masks").mkdir()
    stored = np.eye(4, dtype=bool)[None]
    np.savez(tmp_path / "masks/a_spa10_seed3_side5_per-image.npz", format=1, missing=stored)
    np.testing.assert_array_equal(damages[1].mask("a", (1, 4, 4), tmp_path), stored)


def test_stripes_are_whole_rows_and_one_block_is_one_rectangle_an_image():
    stripes = Damage(0.3, kind="stripes").draw("set", (20, 12, 9))
    np.testing.assert_array_equal(stripes.any(axis=2), stripes.all(axis=2))
    corners = set()
    for mask in Damage(0.3, kind="one-block").draw("set", (20, 24, 18)):
        rows, columns = np.nonzero(mask)
        height, width = np.ptp(rows) + 1, np.ptp(columns) + 1
        assert len(rows) == height * width and abs(height - width) <= 1
        corners.add((rows[0], columns[0]))
    assert len(corners) > 10


@pytest.mark.parametrize("bands", [(), (3,), (5,)])
def test_unmarked_damage_paints_the_pixels_of_its_marked_twin(bands):
    images = np.random.default_rng(0).uniform(50, 200, (30, 16, 16, *bands))
    values = {}
    for kind, twin in {"salt": "pixels", "black": "blocks", "patches": "blocks"}.items():
        damage = Damage(0.2, kind=kind)
        missing = damage.draw("set", images.shape)
        np.testing.assert_array_equal(missing, Damage(0.2, kind=twin).draw("set", images.shape))
        seen = spoil(images, missing, damage.paint("set", images))
        np.testing.assert_array_equal(seen[~missing], images[~missing].astype(np.float32))
        values[kind] = np.unique(seen[missing])
    assert values["black"].tolist() == [0]
    np.testing.assert_allclose(values["salt"], [0, images.max()], rtol=1e-6)
    assert (
        len(values["patches"]) > 100
        and 0 <= values["patches"].min() < values["patches"].max() < 201
    )


@pytest.mark.parametrize("kind", KINDS)
def test_vectors_take_only_the_kinds_of_single_values(kind):
    damage = Damage(0.25, kind=kind)
    if kind in ("pixels", "salt"):
        assert damage.draw("set", (10, 8)).sum() == 20
    else:
        with pytest.raises(InputError, match=r"vectors.*`pixels`"):
            damage.draw("set", (10, 8))


def test_kinds_as_people_type_them(tmp_path):
    assert [damage_kind(text, tmp_path) for text in ("One Block", "one_block ")] == [
        "one-block"
    ] * 2
    with pytest.raises(InputError, match="did you mean 'stripes'"):
        damage_kind("stripe", tmp_path)
    with pytest.raises(InputError, match="no such file"):
        damage_kind("masks.npy", tmp_path)


MASKS = np.eye(4, dtype=bool)[:, None].repeat(4, axis=1)  # mask i hides column i


def hidden_columns(path, count, files=(), side=4):
    missing = Damage(0, kind=path).draw("set", (count, side, side), files)
    assert missing.mean() == 0.25
    return (missing[:, 0].argmax(axis=1) * 4 // side).tolist()


def test_own_masks_go_to_their_images_or_are_dealt_evenly(tmp_path):
    np.save(tmp_path / "masks.npy", MASKS)
    assert hidden_columns(tmp_path / "masks.npy", 4, side=8) == [0, 1, 2, 3]
    dealt = hidden_columns(tmp_path / "masks.npy", 12)
    assert np.bincount(dealt).tolist() == [3] * 4 and dealt != [0, 1, 2, 3] * 3

    (folder := tmp_path / "folder").mkdir()
    for name, mask in zip("abcd", MASKS, strict=True):
        Image.fromarray(mask).save(folder / f"{name}.png")
    assert hidden_columns(folder, 3, ("D.jpg", "a.jpg", "c.jpg")) == [3, 0, 2]
    assert sorted(hidden_columns(folder, 4, ("w.jpg", "x.jpg", "y.jpg", "z.jpg"))) == [0, 1, 2, 3]
    with pytest.raises(InputError, match=r"x\.jpg"):
        hidden_columns(folder, 2, ("a.jpg", "x.jpg"))


def test_own_masks_are_read_afresh_and_fit_vectors(tmp_path):
    for mask in (np.eye(3, 5), 1 - np.eye(3, 5)):
        np.save(path := tmp_path / "masks.npy", mask)
        np.testing.assert_array_equal(Damage(0, kind=path).mask("set", (3, 5), tmp_path), mask)
    with pytest.raises(InputError, match="rows of 6 values"):
        Damage(0, kind=path).draw("set", (3, 6))
