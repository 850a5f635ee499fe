import json
import shutil
import zipfile

import imagecodecs
import numpy as np
import pandas as pd
import pytest
import tifffile
from PIL import Image
from scipy import ndimage

from samples import assert_refused, balls, read_labels, with_holes, write_images
from ssctv_cli import AutoSSC
from ssctv_cli.core.metrics import clustering_error, psnr

IMAGES, MISSING, TRUTH = balls()
MASKS = MISSING * np.uint8(255)


@pytest.fixture(autouse=True)
def in_tmp(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def cluster(ssctv):
    return lambda *flags, source="in": ssctv("cluster", source, "-k", 3, "--out", "out", *flags)


@pytest.fixture(scope="module")
def expected():
    return AutoSSC(3).fit(with_holes(IMAGES, MISSING))


def restored(tmp_path, name="{}.png"):
    return [np.asarray(Image.open(tmp_path / "out/restored" / name.format(i))) for i in range(60)]


@pytest.mark.parametrize(
    "holes",
    ["alpha", "soft alpha", "255", "0/1", "bool", "soft", "painted", "inverted", "npz", "value"],
)
def test_every_way_to_mark_holes_gives_the_classs_result(cluster, tmp_path, expected, holes):
    junk = np.where(
        MISSING, np.random.default_rng(0).integers(256, size=MISSING.shape), IMAGES
    ).astype(np.uint8)
    flags = ["--mask", "masks"]
    if "alpha" in holes:
        write_images(
            tmp_path / "in",
            np.stack([junk, 255 - MASKS // (1 if holes == "alpha" else 255)], axis=3),
        )
        flags = []
    elif holes == "value":
        write_images(tmp_path / "in", np.where(MISSING, np.uint16(999), IMAGES))
        flags = ["--missing-value", 999]
    elif holes == "npz":
        write_images(tmp_path / "in", junk)
        np.savez("masks.npz", missing=MISSING)
        flags = ["--mask", "masks.npz"]
    else:
        write_images(tmp_path / "in", junk)
        masks = {
            "255": MASKS,
            "0/1": MASKS // 255,
            "bool": MISSING,
            "soft": MISSING * (junk | 1),
            "inverted": ~MASKS,
        }
        masks["painted"] = MASKS[..., None] * np.uint8([0, 0, 0, 1])
        write_images(tmp_path / "masks", masks[holes], name="{}.PNG")
        flags += ["--mask-marks", "observed"] * (holes == "inverted")
    assert "Missing: 15.0%" in cluster(*flags).stdout
    np.testing.assert_array_equal(read_labels(tmp_path / "out"), expected.labels_)
    np.testing.assert_allclose(restored(tmp_path), expected.restored_, atol=0.51)


def test_one_mask_for_all_even_inside_the_folder(cluster, tmp_path):
    write_images(tmp_path / "in", IMAGES)
    Image.fromarray(MASKS[0]).save("in/mask.png")
    assert f"Missing: {MISSING[0].mean():.1%}" in cluster("--mask", "in/mask.png").stdout
    assert clustering_error(TRUTH, read_labels(tmp_path / "out")) == 0


@pytest.mark.parametrize("packed", [False, True])
def test_a_messy_folder_or_zip(cluster, tmp_path, packed):
    suffixes = [".PNG", ".tif", ".pgm", ".bmp", ".jpeg"]
    names = [f"café {i // 20}/my photo {i}{suffixes[i % 5]}" for i in range(60)]
    write_images(tmp_path / "in", IMAGES, name=names.__getitem__)
    for stray in ["Thumbs.db", ".DS_Store", "café 0/._my photo 1.png", "notes.txt"]:
        (tmp_path / "in" / stray).write_text("stray")
    source = shutil.make_archive("in", "zip", "in") if packed else "in"
    output = cluster("--truth", "subfolders", source=source).stdout
    assert "Skipped 4" in output and "SCE 0.00%   NMI 1.000   ARI 1.000" in output
    assert list(pd.read_csv("out/labels.csv")["name"]) == names
    from_jpeg = Image.open("out/restored/café 0/my photo 4.png")
    np.testing.assert_array_equal(from_jpeg, Image.open(f"in/{names[4]}"))


@pytest.mark.parametrize(
    "kind", ["rgb", "palette", "grey16", "rgb16.png", "rgb16.tif", "float.tif", "rotated"]
)
def test_restored_at_their_own_depth_and_channels(cluster, tmp_path, kind):
    rgb = (IMAGES[..., None] * [1, 0.7, 0.4]).astype(np.uint8)
    wanted = {"grey16": IMAGES.astype(np.uint16) * 250, "float.tif": IMAGES / np.float32(255)}.get(
        kind, rgb
    )
    wanted = rgb.astype(np.uint16) * 250 if "rgb16" in kind else wanted.copy()
    suffix = "tif" if "tif" in kind else "png"
    write_images(tmp_path / "masks", MASKS)
    (tmp_path / "in").mkdir()
    for i, image in enumerate(wanted):
        if "rgb16" in kind:
            (tifffile if suffix == "tif" else imagecodecs).imwrite(f"in/{i}.{suffix}", image)
        elif kind == "palette":
            (indexed := Image.fromarray(image).quantize()).save(f"in/{i}.png")
            image[:] = indexed.convert("RGB")
        elif kind == "rotated":
            (exif := Image.Exif())[0x0112] = 6
            Image.fromarray(np.rot90(image)).save(f"in/{i}.png", exif=exif)
        else:
            Image.fromarray(image).save(f"in/{i}.{suffix}")
    assert cluster("--mask", "masks").exit_code == 0
    found = np.stack([imagecodecs.imread(f"out/restored/{i}.{suffix}") for i in range(60)])
    assert found.dtype == wanted.dtype
    np.testing.assert_array_equal(found[~MISSING], wanted[~MISSING])
    assert psnr(wanted, found, MISSING, float(wanted.max())) > 24


def test_mixed_and_large_sizes_and_depths(cluster, tmp_path):
    zooms = [5 + i % 3 for i in range(60)]
    large = [ndimage.zoom(image, zoom, order=1) for image, zoom in zip(IMAGES, zooms, strict=True)]
    holes = [
        mask.repeat(zoom, 0).repeat(zoom, 1) for mask, zoom in zip(MISSING, zooms, strict=True)
    ]
    write_images(tmp_path / "in", [*large[:-1], large[-1].astype(np.uint16) * 257])
    write_images(tmp_path / "masks", holes)
    assert "working size 48x48" in cluster("--mask", "masks").stdout
    assert clustering_error(TRUTH, read_labels(tmp_path / "out")) == 0
    found = restored(tmp_path)
    found[-1] = found[-1] / 257
    found, large, holes = (
        np.concatenate([a.ravel() for a in arrays]) for arrays in (found, large, holes)
    )
    np.testing.assert_array_equal(found[~holes], large[~holes])
    assert psnr(large, found, holes, 255) > 28


def test_blank_images_are_flagged_by_name(cluster, tmp_path):
    write_images(tmp_path / "in", IMAGES, MISSING)
    Image.new("L", (20, 20)).save("in/black.png")
    Image.new("LA", (20, 20)).save("in/lost.png")
    assert "black.png is constant" in cluster().stdout
    flagged = json.loads((tmp_path / "out/summary.json").read_text())["flagged"]
    assert flagged == {"black.png": "constant", "lost.png": "wholly missing"}


def test_more_components_than_clusters_get_a_note(ssctv, tmp_path):
    write_images(tmp_path / "in", balls(4, 40)[0])
    assert "4 unconnected parts" in ssctv("cluster", "in", "-k", 2, "--out", "out").stdout
    assert (np.ptp(read_labels(tmp_path / "out").reshape(4, 40), axis=1) == 0).all()


@pytest.mark.parametrize("method", ["SSC-TV", "ssc-0", "ssc-ave", "ssc", "lrsc", "ssc-tv-printed"])
def test_every_method_on_request(cluster, tmp_path, method):
    write_images(tmp_path / "in", IMAGES, MISSING)
    assert f"{method.lower()} found 3" in cluster("--method", method).stdout


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda p: (p / "masks/7.png").unlink(), ["no mask", "7.png"]),
        (lambda p: Image.new("L", (5, 9)).save(p / "masks/7.png"), ["7.png", "size 9x5"]),
        (lambda p: write_images(p / "masks", ~MASKS), ["masks", "inverted", "--mask-marks"]),
        (
            lambda p: (p / "in/7.png").write_bytes((p / "in/7.png").read_bytes()[:150]),
            ["7.png", "truncated"],
        ),
        (lambda p: (p / "in/7.png").write_text("<html>"), ["7.png", "not an image"]),
        (lambda p: Image.new("1", (16000, 16000)).save(p / "in/7.png"), ["7.png", "limit"]),
        (lambda p: [f.unlink() for f in (p / "in").iterdir()], ["no images"]),
        (lambda p: [f.unlink() for f in sorted((p / "in").iterdir())[2:]], ["3 clusters of 2"]),
    ],
)
def test_bad_folders_get_one_line_and_no_output(cluster, tmp_path, spoil, words):
    write_images(tmp_path / "in", IMAGES)
    write_images(tmp_path / "masks", MASKS)
    spoil(tmp_path)
    assert_refused(cluster("--mask", "masks"), *words)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("name", "size", "cause"),
    [("../x.png", 9, "outside"), ("/x.png", 9, "outside"), ("x.png", 2**28 + 1, "bomb")],
)
def test_hostile_zips(cluster, name, size, cause):
    with zipfile.ZipFile("in.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(name, bytes(size))
    assert_refused(cluster(source="in.zip"), cause)


def test_too_many_for_a_dense_method_is_refused_before_reading(cluster, tmp_path):
    (tmp_path / "in").mkdir()
    for i in range(8001):
        (tmp_path / f"in/{i}.png").touch()
    assert_refused(cluster("--method", "ssc-tv"), "GiB", "ssc-auto")


def test_nothing_of_the_users_is_overwritten(ssctv, cluster, tmp_path):
    write_images(tmp_path / "in", IMAGES)
    assert_refused(ssctv("cluster", "in", "--out", "in"), "overwrite the input")
    assert cluster().exit_code == 0
    assert_refused(cluster(source="out/restored"), "overwrite the input")
    (tmp_path / "out/restored/mine.txt").write_text("mine")
    (tmp_path / "in/0.png").unlink()
    assert cluster().exit_code == 0
    assert (tmp_path / "out/restored/mine.txt").exists() and not (
        tmp_path / "out/restored/0.png"
    ).exists()
    (tmp_path / "out/labels.csv").write_text("edited")
    assert_refused(cluster(), "labels.csv", "--out")
    assert (tmp_path / "out/labels.csv").read_text() == "edited"


def test_results_inside_the_input_are_not_read_again(ssctv, tmp_path):
    write_images(tmp_path / "in", IMAGES)
    for _ in range(2):
        assert "Read 60 images" in ssctv("cluster", "in", "--out", "in/result").stdout


def test_a_jpeg_and_a_png_of_one_name_stay_apart(cluster, tmp_path):
    write_images(tmp_path / "in", IMAGES)
    Image.fromarray(IMAGES[30]).save("in/0.jpg")
    cluster()
    np.testing.assert_array_equal(Image.open("out/restored/0.png"), IMAGES[0])
    np.testing.assert_array_equal(Image.open("out/restored/0.jpg.png"), Image.open("in/0.jpg"))


@pytest.mark.parametrize("layout", ["plain", "spreadsheet", "labels only"])
def test_truth_files(cluster, tmp_path, layout):
    write_images(tmp_path / "in", IMAGES)
    text = {
        "plain": "name,label\n" + "".join(f"{i}.png,{TRUTH[i]}\n" for i in reversed(range(60))),
        "spreadsheet": "\ufeffMy labels;\r\n;\r\nClass;File\r\n"
        + "".join(f"Ball {TRUTH[i]};{i}.PNG\r\n" for i in range(60)),
        "labels only": "\n".join(map(str, TRUTH + 1)),
    }[layout]
    (tmp_path / "truth.csv").write_bytes(text.encode())
    assert "SCE 0.00%" in cluster("--truth", "truth.csv").stdout
    (tmp_path / "truth.csv").write_bytes(text.strip().rpartition("\n")[0].encode())
    assert_refused(cluster("--truth", "truth.csv"), "truth.csv", "label")


def test_corrupt_then_cluster(ssctv, cluster, tmp_path):
    write_images(tmp_path / "in", IMAGES, name="{}.bmp")
    assert (
        ssctv("corrupt", "in", "--spa", 0.2, "--out", "holes", "--data-dir", "data").exit_code == 0
    )
    missing = np.load("data/masks/in_spa20_seed0.npz")["missing"]
    np.testing.assert_array_equal(
        np.asarray(Image.open("holes/damaged/5.png"))[..., 1] == 0, missing[5]
    )
    assert f"Missing: {missing.mean():.1%}" in cluster(source="holes/damaged").stdout


@pytest.mark.parametrize(
    ("dtype", "gain"), [("f8", 1 / 255), ("f2", 1), ("u4", 2**24), ("i1", 0.4), ("i2", -9)]
)
def test_tiff_of_any_sample_format(cluster, tmp_path, dtype, gain):
    write_images(tmp_path / "masks", MASKS)
    (tmp_path / "in").mkdir()
    for i, image in enumerate(wanted := (IMAGES * float(gain)).astype(dtype)):
        tifffile.imwrite(f"in/{i}.tif", image)
    cluster("--mask", "masks")
    found = np.stack([tifffile.imread(f"out/restored/{i}.tif") for i in range(60)])
    assert found.dtype == dtype and psnr(wanted, found, MISSING, 255 * abs(gain)) > 22
    np.testing.assert_array_equal(found[~MISSING], wanted[~MISSING])


def test_jpeg_masks_in_a_zip_that_wraps_its_folder(cluster, tmp_path):
    write_images(tmp_path / "in", IMAGES)
    write_images(tmp_path / "masks", MASKS, name="{}.jpg", quality=90)
    assert (
        "Missing: 15.0%" in cluster("--mask", shutil.make_archive("m", "zip", ".", "masks")).stdout
    )


@pytest.mark.parametrize("flags", [[], ["--no-repair"]])
def test_folders_hold_the_repaired_images_or_the_originals(ssctv, tmp_path, flags):
    images, missing, _ = balls(2, 8)
    name = "{}.jpg" if flags else "{}.png"
    write_images(tmp_path / "in/a", images, None if flags else missing, name)
    ssctv("cluster", tmp_path / "in", "-k", 2, "--folders", *flags, "--out", out := tmp_path / "o")
    labels = read_labels(out)
    assert len(list(out.glob("clusters/*/a/*"))) == 16
    for index, label in enumerate(labels):
        file = f"a/{name.format(index)}"
        source = tmp_path / "in" / file if flags else out / "restored" / file
        assert (out / f"clusters/{label}" / file).read_bytes() == source.read_bytes()
