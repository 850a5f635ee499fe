"""`ssctv repair`, and what `cluster` shares with it."""

import json
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import ExifTags, Image, ImageOps
from scipy import ndimage
from sklearn.datasets import load_wine

from footage import write_lossless
from samples import assert_refused, balls, read_labels, with_holes, write_images
from ssctv_cli import AutoSSC, SubspaceImputer
from ssctv_cli.core.metrics import clustering_error, psnr

IMAGES, MISSING, TRUTH = balls(n_classes=2)
LARGE = ndimage.zoom(IMAGES[:12], (1, 4, 4), order=1)
LARGE_MISSING = MISSING[:12].repeat(4, 1).repeat(4, 2)


@pytest.fixture(autouse=True)
def in_tmp(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def summary(folder="out"):
    return json.loads(Path(folder, "summary.json").read_text())


def pictures(folder):
    paths = sorted(Path(folder).iterdir(), key=lambda path: int(path.stem))
    return np.stack([np.asarray(Image.open(path)) for path in paths])


def assert_repaired(found, wanted, missing, peak=255):
    assert found.dtype == wanted.dtype
    np.testing.assert_array_equal(found[~missing], wanted[~missing])
    assert psnr(wanted, found, missing, peak) > 22


def test_both_commands_repair_alike_and_say_how_well(ssctv):
    write_images(Path("in"), LARGE, LARGE_MISSING)
    assert " dB" in ssctv("repair", "in", "--out", "out").stdout
    assert_repaired(found := pictures("out/restored"), LARGE, LARGE_MISSING)
    assert abs(summary()["expected_psnr"] - psnr(LARGE, found, LARGE_MISSING, 255)) < 4
    ssctv("cluster", "in", "--out", "both")
    np.testing.assert_array_equal(pictures("both/restored"), found)
    assert summary("both")["expected_psnr"] == summary()["expected_psnr"]
    ssctv("cluster", "in", "--no-repair", "--out", "both")
    assert sorted(p.name for p in Path("both").glob("[!.]*")) == [
        *("labels.csv", "report.html", "summary.json")
    ]


def test_large_images_of_one_grey_are_filled_with_it(ssctv):
    write_images(Path("in"), np.full_like(LARGE[:3], 7), LARGE_MISSING[:3])
    ssctv("repair", "in", "--out", "out")
    assert (pictures("out/restored") == 7).all()


def test_a_geotiff_stack_comes_back_as_one(ssctv):
    wanted = np.int16(IMAGES[..., None] * [10, 8, 6, 4, 2])
    tags = [(33550, "d", 3, (30.0, 30.0, 0.0)), (42113, "s", 0, "-9999")]
    damaged = np.where(MISSING[..., None], np.int16(-9999), wanted)
    tifffile.imwrite("in.tif", damaged, planarconfig="contig", extratags=tags)
    ssctv("repair", "in.tif", "--out", "out")
    with tifffile.TiffFile("out/restored/in.tif") as file:
        assert_repaired(file.asarray(), wanted, MISSING, 2550)
        assert file.pages.first.tags.valueof(33550) == (30, 30, 0)


def test_a_video_comes_back_as_frames(ssctv):
    write_lossless(Path("in.mkv"), IMAGES * ~MISSING, 25)
    np.save("masks.npy", MISSING)
    ssctv("repair", "in.mkv", "--mask", "masks.npy", "--out", "out")
    assert_repaired(pictures("out/restored"), IMAGES, MISSING)


@pytest.mark.parametrize("shape", [(20, 20), (400,)])
def test_an_array_comes_back_in_its_own_form(ssctv, shape):
    np.save("in.npy", with_holes(IMAGES, MISSING).reshape(-1, *shape) / 7)
    ssctv("repair", "in.npy", "--out", "out")
    found = np.load("out/restored.npy")
    assert found.shape[1:] == shape
    assert_repaired(found.reshape(IMAGES.shape), IMAGES / 7, MISSING, 255 / 7)


def test_guesses_are_named(ssctv):
    missing = np.zeros(LARGE[:3].shape, bool)
    missing[:, 30:40, 30:40] = True
    write_images(Path("in"), LARGE[:3], missing)
    assert "300 missing pixel(s) are guesses" in ssctv("repair", "in", "--out", "out").stdout
    assert summary()["unseen"] == {"0.png": 100, "1.png": 100, "2.png": 100}
    ssctv("repair", "in/0.png", "--out", "alone")
    assert summary("alone")["no_donor"] == ["0.png"]


@pytest.mark.parametrize("source", ["in.tif", "in.npy"])
@pytest.mark.parametrize(("images", "missing"), [(IMAGES, MISSING), (LARGE[:6], LARGE_MISSING[:6])])
def test_a_wild_value_is_kept_named_and_harms_nothing(ssctv, source, images, missing):
    wanted = images / np.float32(255)
    wanted[tuple(np.argwhere(~missing)[200])] = -9999
    save, load = (np.save, np.load) if source == "in.npy" else (tifffile.imwrite, tifffile.imread)
    save(source, np.where(missing, np.nan, wanted))
    assert "--missing-value=-9999" in ssctv("cluster", source, "--out", "out").stdout
    assert_repaired(load(next(Path("out").rglob(f"*{source[2:]}"))), wanted, missing, 1)


def test_nothing_or_everything_missing(ssctv):
    write_images(Path("in"), IMAGES[:3])
    assert "no holes" in ssctv("repair", "in", "--out", "out").stdout
    np.testing.assert_array_equal(pictures("out/restored"), IMAGES[:3])
    write_images(Path("in"), IMAGES[:3], np.ones(IMAGES.shape, bool))
    assert_refused(ssctv("repair", "in", "--out", "out"), "every value is missing")


def test_large_images_with_nine_tenths_missing_are_grouped(ssctv):
    large = ndimage.zoom(IMAGES, (1, 8, 8), order=1)
    write_images(Path("in"), large, np.random.default_rng(0).random(large.shape) < 0.9)
    ssctv("cluster", "in", "-k", 2, "--no-repair", "--out", "out")
    assert clustering_error(TRUTH, read_labels(Path("out"))) == 0


@pytest.mark.parametrize(("source", "holes"), [("in", "holes"), ("in.npy", "holes.npy")])
def test_found_holes_can_be_passed_back(ssctv, source, holes):
    salt = np.random.default_rng(0).random(IMAGES.shape) < 0.1
    spoilt = np.where(salt, np.uint8(255), IMAGES)
    write_images(Path("in"), spoilt, MISSING)
    np.save("in.npy", with_holes(spoilt, MISSING))
    load = pictures if source == "in" else lambda path: np.load(Path(path).with_suffix(".npy"))
    assert "try --find-holes" in ssctv("cluster", source, "--no-repair", "--out", "plain").stdout

    assert "Found unmarked damage" in ssctv("repair", source, "--find-holes", "--out", "out").stdout
    marked, restored = load(f"out/{holes}") > 0, load("out/restored")
    assert marked[MISSING].all() and marked[salt].mean() > 0.9
    np.testing.assert_array_equal(restored[~marked], spoilt[~marked])
    assert psnr(IMAGES, restored, salt, 255) > 22
    again = ssctv("repair", source, "--mask", f"out/{holes}", "--out", "again")
    assert "--find-holes" not in again.stdout
    np.testing.assert_array_equal(load("again/restored"), restored)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_turned_photo_with_transparent_holes_comes_back_upright(ssctv, orientation):
    exif, alpha = Image.Exif(), np.uint8(255) * ~LARGE_MISSING[0, :, :70]
    exif[ExifTags.Base.Orientation] = orientation
    Image.fromarray(np.dstack([LARGE[0, :, :70]] * 3 + [alpha])).save("0.png", exif=exif)
    assert ssctv("repair", "0.png", "--out", "out").exit_code == 0
    upright = np.asarray(ImageOps.exif_transpose(Image.open("0.png")))
    seen = upright[..., 3] > 0
    np.testing.assert_array_equal(pictures("out/restored")[0][seen], upright[seen][:, :3])


@pytest.mark.parametrize("kind", ["table", "images"])
def test_both_commands_and_both_classes_give_the_same_values(ssctv, tmp_path, kind):
    samples = load_wine().data if kind == "table" else balls()[0].astype(float)
    samples[np.random.default_rng(0).random(samples.shape) < 0.2] = np.nan
    np.save(tmp_path / "in.npy", samples)
    wanted = SubspaceImputer().fit_transform(samples)
    np.testing.assert_allclose(AutoSSC(3).fit(samples).restored_, wanted, rtol=1e-5)
    for command in (["repair"], ["cluster", "-k", 3, "--method", "ssc"]):
        ssctv(*command, tmp_path / "in.npy", "--out", tmp_path / command[0])
        np.testing.assert_allclose(
            np.load(tmp_path / command[0] / "restored.npy"), wanted, rtol=1e-5
        )
