"""Folders, stacks and their masks give the right samples and the right holes."""

from io import BytesIO

import numpy as np
import pytest
import tifffile
from PIL import Image
from scipy.ndimage import binary_dilation
from skimage.data import astronaut

from footage import write_lossless
from samples import balls, write_images
from ssctv_cli.errors import InputError
from ssctv_cli.files.output import staged_results
from ssctv_cli.files.saved_arrays import save_arrays
from ssctv_cli.inputs.collection import Reading
from ssctv_cli.inputs.holes import Holes
from ssctv_cli.inputs.opening import open_input

IMAGES, MISSING, _ = balls(per_class=4)
MISSING[3] = False
MASKS = MISSING * np.uint8(255)


def opened(path, **holes):
    return open_input(path, Reading(holes=Holes(**holes)))


def write_tiffs(folder, images, **options):
    folder.mkdir()
    for i, image in enumerate(images):
        tifffile.imwrite(folder / f"{i}.tif", image, **options)
    return folder


@pytest.mark.parametrize(
    ("masks", "name", "marks"),
    [
        (MASKS | 1, "{}.png", None),
        (~MASKS | 1, "{}.png", "observed"),
        (np.uint8(~MISSING), "{}.png", "observed"),
        (MASKS, "{}.webp", None),
        (~MASKS, "{}.jpg", "observed"),
        (np.stack([IMAGES, ~MASKS], axis=3), "{}.png", "observed"),
    ],
    ids=["1 and 255", "255 and 1", "1 and 0", "lossy", "lossy inverse", "erased"],
)
def test_masks_leave_an_intact_image_alone(tmp_path, masks, name, marks):
    folder = write_images(tmp_path / "masks", masks, name=name, quality=90)
    found = opened(write_images(tmp_path / "in", IMAGES), mask=folder, marks=marks)
    np.testing.assert_array_equal(np.isnan(found.samples), MISSING)


def test_ripples_are_no_holes_even_in_a_png(tmp_path):
    def once_jpeg(mask):
        Image.fromarray(mask).save(file := BytesIO(), "JPEG", quality=80)
        return np.asarray(Image.open(file))

    folder = write_images(tmp_path / "masks", np.stack([once_jpeg(mask) for mask in MASKS]))
    found = opened(write_images(tmp_path / "in", IMAGES), mask=folder)
    np.testing.assert_array_equal(np.isnan(found.samples), MISSING)


def test_a_soft_edge_without_mid_tones_is_no_ripple(tmp_path):
    edge = np.zeros(IMAGES.shape[1])
    edge[2:9] = 0.1, 0.3, 0.9, 1, 0.95, 0.8, 0.2
    mask = np.uint8(255 * np.outer(edge, edge))
    Image.fromarray(mask).save(tmp_path / "mask.png")
    found = opened(write_images(tmp_path / "in", IMAGES), mask=tmp_path / "mask.png")
    np.testing.assert_array_equal(np.isnan(found.samples[0]), mask > 0)


def test_a_negative_mask_value_marks_a_hole(tmp_path):
    folder = write_tiffs(tmp_path / "masks", -np.int16(MISSING))
    found = opened(write_images(tmp_path / "in", IMAGES), mask=folder)
    np.testing.assert_array_equal(np.isnan(found.samples), MISSING)


def test_a_hole_that_is_erased_from_a_white_on_black_mask_is_gone(tmp_path):
    folder, wanted = write_images(tmp_path / "masks", MASKS), MISSING.copy()
    Image.fromarray(np.dstack([MASKS[0], ~MASKS[0]])).save(folder / "0.png")
    wanted[0] = False
    found = opened(write_images(tmp_path / "in", IMAGES), mask=folder)
    np.testing.assert_array_equal(np.isnan(found.samples), wanted)


def test_masks_that_were_written_as_results_never_seem_inverted(tmp_path):
    damaged = opened(write_images(tmp_path / "in", IMAGES, ~MISSING))
    with staged_results(tmp_path / "out", "repair") as staging:
        damaged.write_holes(staging)
    found = opened(tmp_path / "in", mask=tmp_path / "out/holes")
    np.testing.assert_array_equal(np.isnan(found.samples), ~MISSING)


def test_32_bit_counts_have_no_white(tmp_path):
    assert opened(write_tiffs(tmp_path / "in", np.uint32(IMAGES))).white is None


def test_the_least_float_is_read_quietly_as_no_data(tmp_path, caplog):
    images = np.where(MISSING, np.finfo(np.float32).min, IMAGES)
    folder = write_tiffs(tmp_path / "in", images, extratags=[(42113, "s", 0, "-3.4028235e+38")])
    np.testing.assert_array_equal(np.isnan(opened(folder).samples), MISSING)
    assert not caplog.records


def test_a_wild_value_beyond_float32_is_named_as_it_is(tmp_path):
    images = IMAGES / 255
    images[2, 0, 0] = -1e300
    assert opened(write_tiffs(tmp_path / "in", images)).wild_examples == {"2.tif": -1e300}


@pytest.mark.parametrize("masks", ["stack", "folder"])
def test_the_pages_of_a_stack_take_their_masks_in_order(tmp_path, masks):
    tifffile.imwrite(tmp_path / "in.tif", IMAGES)
    tifffile.imwrite(mask := tmp_path / "masks.tif", MASKS, compression="jpeg")
    if masks == "folder":
        mask = write_images(tmp_path / "masks", MASKS, name=lambda i: f"{i + 1}.png")
    found = opened(tmp_path / "in.tif", mask=mask)
    assert found.names[11] == "in.tif/11"
    np.testing.assert_array_equal(found.samples, np.where(MISSING, np.nan, IMAGES))


@pytest.mark.parametrize("bands", [2, 3, 4, 6])
def test_no_data_and_stated_values_are_holes_band_by_band(tmp_path, bands):
    images = np.int16(IMAGES[..., None] + np.arange(bands))
    images[MISSING], images[3, 0, 0, 0], images[3, 1, 1, 1] = -9999, -1, -2
    layout = {"photometric": "minisblack", "planarconfig": "contig"}
    folder = write_tiffs(tmp_path / "in", images, extratags=[(42113, "s", 0, "-9999")], **layout)
    found = opened(folder, values=((-1,), (-2,)))
    np.testing.assert_array_equal(found.samples, np.where(images < 0, np.nan, images))


@pytest.mark.parametrize("quality", [60, 75, 95])
def test_a_stated_colour_is_found_in_a_jpeg(tmp_path, quality):
    photo, hole = astronaut()[100:148, 200:248].copy(), np.zeros((48, 48), bool)
    hole[11:30, 13:35] = True
    photo[hole] = 255, 0, 255
    Image.fromarray(photo).save(tmp_path / "a.jpg", quality=quality)
    found = np.isnan(opened(tmp_path, values=((255, 0, 255),)).samples[0, ..., 0])
    assert found[hole].all() and not found[~binary_dilation(hole, np.ones((7, 7)))].any()


def test_a_stated_value_in_a_lossless_video_is_matched_exactly(tmp_path):
    write_lossless(tmp_path / "a.mkv", (IMAGES | 1) * ~MISSING, 25)
    found = opened(tmp_path / "a.mkv", values=((0,),))
    np.testing.assert_array_equal(np.isnan(found.samples), MISSING)


@pytest.mark.parametrize(("name", "is_noted"), [("{}.jpg", True), ("{}.png", False)])
def test_a_stated_value_in_lossy_images_gets_a_note(tmp_path, name, is_noted):
    found = opened(write_images(tmp_path, IMAGES * ~MISSING, name=name), values=((0,),))
    assert ("give --mask" in found.notes[-1]) == is_noted


def test_one_number_is_a_shade_in_colour_images():
    pixels = np.uint8([[0, 0, 0], [255, 0, 0]])
    assert Holes(values=((0,),)).by_value(pixels).tolist() == [[True] * 3, [False] * 3]


def test_unlike_bands_are_refused_by_name(tmp_path):
    write_images(tmp_path, IMAGES)
    tifffile.imwrite(tmp_path / "x.tif", IMAGES[:5], planarconfig="separate")
    with pytest.raises(InputError, match=r"0\.png has 1 band.*x\.tif has 5"):
        opened(tmp_path)


def test_mixed_depths_share_one_range(tmp_path):
    image = IMAGES[0]
    write_tiffs(tmp_path / "in", [image, image / 255, np.float32(image), np.int16(image)])
    np.testing.assert_allclose(opened(tmp_path / "in").samples, [image] * 4, atol=1e-4)


def test_thumbnails_do_not_set_the_working_size(tmp_path):
    large = IMAGES.repeat(5, 1).repeat(5, 2)
    write_images(tmp_path, [image if i % 5 else image[:4, :4] for i, image in enumerate(large)])
    assert opened(tmp_path).samples.shape == (12, 48, 48)


def test_a_wild_value_is_not_smeared_by_shrinking(tmp_path):
    large = IMAGES.repeat(5, 1).repeat(5, 2) / np.float32(255)
    large[2, 50, 50] = -9999
    found = opened(write_tiffs(tmp_path / "in", large))
    assert found.samples.min() >= 0
    assert found.wild_examples == {"2.tif": -9999}


def test_a_mask_drawn_at_the_working_size_marks_what_the_damaged_copies_lack(tmp_path):
    folder = write_images(tmp_path / "in", IMAGES.repeat(5, 1).repeat(4, 2))
    intact = opened(folder)
    missing = np.random.default_rng(0).random(intact.samples.shape) < 0.2
    save_arrays(tmp_path / "drawn.npz", missing=missing)
    intact.write_damaged(missing, tmp_path)
    np.testing.assert_array_equal(
        opened(folder, mask=tmp_path / "drawn.npz").samples, opened(tmp_path / "damaged").samples
    )
    np.savez(tmp_path / "own.npz", missing=missing)
    with pytest.raises(InputError, match="has the size"):
        opened(folder, mask=tmp_path / "own.npz")


def test_a_subfolder_with_results_keeps_the_users_images(tmp_path):
    write_images(tmp_path / "in/cats", IMAGES[:2])
    with staged_results(tmp_path / "in/cats", "cluster") as staging:
        write_images(staging / "restored", IMAGES)
    Image.fromarray(IMAGES[0]).save(tmp_path / "in/cats/restored/mine.png")
    found = opened(tmp_path / "in")
    assert found.names == ["cats/0.png", "cats/1.png", "cats/restored/mine.png"]
    assert not found.skipped
