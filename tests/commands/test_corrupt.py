import tempfile
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from samples import assert_refused, balls, write_images
from ssctv_cli.datasets.catalog import own_data
from ssctv_cli.datasets.damage import KINDS
from ssctv_cli.files.images.listing import list_images

IMAGES = balls(2, 4, side=16)[0]


@pytest.fixture(autouse=True)
def in_a_project(tmp_path, monkeypatch):
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")
    monkeypatch.delenv("SSCTV_DATA")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("source", ["in", "in.npy"])
def test_each_kind_changes_the_pixels_of_its_mask_and_no_others(ssctv, kind, source):
    write_images(Path("in"), IMAGES, name=lambda i: f"{i}.png")
    np.save("in.npy", IMAGES)
    assert ssctv("corrupt", source, "--spa", 0.3, "--damage", kind, "--out", "out").exit_code == 0
    (mask,) = Path("data/masks").glob("*.npz")
    missing = np.load(mask)["missing"]
    if source == "in":
        files = [Image.open(f"out/damaged/{i}.png").convert("LA") for i in range(len(IMAGES))]
        damaged = np.where(np.array(files)[..., 1], np.array(files)[..., 0], np.nan)
    else:
        damaged = np.load("out/damaged.npy")
    np.testing.assert_array_equal(damaged[~missing], IMAGES[~missing])
    assert np.isnan(damaged[missing]).mean() == (0 if KINDS[kind].paint else 1)
    assert np.mean(damaged[missing] != IMAGES[missing]) > 0.5 and 0.3 <= missing.mean() < 0.36


def test_vectors_lose_single_values(ssctv):
    np.save("in.npy", np.random.default_rng(0).normal(size=(20, 7)))
    assert ssctv("corrupt", "in.npy", "--spa", 0.25, "--out", "out").exit_code == 0
    assert np.isnan(np.load("out/damaged.npy")).sum() == 35
    assert_refused(ssctv("corrupt", "in.npy", "--spa", 0.25, "--damage", "stripes"), "vectors")


@pytest.mark.parametrize(("folder", "source"), [("data", "data"), (".", "."), ("data", "data/0")])
@pytest.mark.parametrize("classes", [["0", "1"], ["0", "masks"]])
def test_the_preview_never_joins_the_users_images(ssctv, folder, source, classes):
    write_images(Path(folder), IMAGES, name=lambda i: f"{classes[i // 4]}/{i}.png")
    result = ssctv("corrupt", source, "--spa", 0.2)
    preview = Path(result.stdout.partition("Preview: ")[2].strip()).resolve()
    assert Image.open(preview).width == 1000
    assert not preview.is_relative_to(Path(source).resolve())
    assert list(preview.parent.glob("*.png")) == [preview]
    assert len(list_images(Path(folder))[0]) == len(IMAGES)


def test_the_mask_of_large_images_is_accepted_by_cluster(ssctv):
    large = IMAGES.repeat(7, axis=1).repeat(9, axis=2)
    write_images(Path("in"), large, name=lambda i: f"{i}.png")
    ssctv("corrupt", "in", "--spa", 0.2, "--out", "holes")
    ssctv("cluster", "in", "--mask", "data/masks/in_spa20_seed0.npz", "-k", 2, "--out", "out")
    holes = np.array([Image.open(f"holes/damaged/{i}.png") for i in range(8)])[..., 1] == 0
    changed = np.array([Image.open(f"out/restored/{i}.png") for i in range(8)]) != large
    assert changed.any() and not changed[~holes].any()


def test_a_folder_of_images_keeps_its_name_unless_the_paper_has_it():
    for name in ("fashion", "usps"):
        write_images(Path(name), IMAGES, name=lambda i: f"{i}.png")
    Path("orl").mkdir()  # say, with the download in it
    found = [own_data(name, Path()) for name in ("fashion", "usps", "orl", "./usps")]
    assert found == [Path("fashion"), None, None, Path("usps")]
