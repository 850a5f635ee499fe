import subprocess
import sys

import h5py
import numpy as np
import pandas as pd
import pytest
import tifffile
from PIL import Image
from scipy.io import savemat

from samples import assert_refused, balls, read_labels, with_holes
from ssctv_cli import AutoSSC

IMAGES, MISSING, TRUTH = balls()
IMAGES, MISSING = IMAGES[:, :, 2:18], MISSING[:, :, 2:18]
DAMAGED = with_holes(IMAGES, MISSING)
ROWS, COLUMN_MAJOR = DAMAGED.reshape(60, -1), DAMAGED.swapaxes(1, 2).reshape(60, -1)
SHAPE = ["--shape", "20x16"]


@pytest.fixture
def cluster(ssctv, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: ssctv("cluster", *arguments, "-k", 3, "--out", "out")


def save_v73(path, **arrays):
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, array in arrays.items():
            file[name] = array.T


def save_text(path, text):
    with open(path, "wb") as file:
        file.write(text.encode())


def spreadsheet(path):
    body = (
        pd.DataFrame(ROWS)
        .add_prefix("Pixel ")
        .to_csv(sep=";", decimal=",", index=False, lineterminator="\r\n")
    )
    save_text(path, "\ufeffScans of May" + ";" * 319 + "\r\n\r\n" + body + ";" * 319 + "\r\n")


FORMS = {
    "stack.npy": (lambda p: np.save(p, DAMAGED), []),
    "rows.npy": (lambda p: np.save(p, ROWS), SHAPE),
    "columns.npy": (lambda p: np.save(p, ROWS.T), SHAPE),
    "inner mask.npz": (lambda p: np.savez(p, data=IMAGES, mask=MISSING, labels=TRUTH), []),
    "value.npy": (
        lambda p: np.save(p, np.nan_to_num(DAMAGED, nan=-999)),
        ["--missing-value", -999],
    ),
    "fea.mat": (lambda p: savemat(p, {"fea": COLUMN_MAJOR, "gnd": TRUTH[:, None] + 1}), SHAPE),
    "XY.mat": (lambda p: savemat(p, {"X": COLUMN_MAJOR.T, "Y": TRUTH[:, None] + 1}), SHAPE),
    "row-major.mat": (lambda p: savemat(p, {"Y": ROWS.T}), SHAPE),
    "stack.mat": (lambda p: savemat(p, {"I": DAMAGED.transpose(1, 2, 0), "s": TRUTH}), []),
    "v73.mat": (lambda p: save_v73(p, X=COLUMN_MAJOR.T, gnd=TRUTH[:, None]), SHAPE),
    "numpy.csv": (lambda p: np.savetxt(p, ROWS, delimiter=","), SHAPE),
    "spaces.txt": (
        lambda p: np.savetxt(p, np.c_[TRUTH, ROWS], "%6g"),
        [*SHAPE, "--label-column", 1],
    ),
    "pandas.csv": (lambda p: pd.DataFrame(ROWS).to_csv(p), SHAPE),
    "labelled.csv": (
        lambda p: pd.DataFrame(ROWS).add_prefix("p").assign(Label=TRUTH).to_csv(p, index=False),
        SHAPE,
    ),
    "reordered.csv": (
        lambda p: pd.DataFrame(ROWS).add_prefix("p").iloc[:, ::-1].assign(remark="seen").to_csv(p),
        SHAPE,
    ),
    "spreadsheet.CSV": (spreadsheet, SHAPE),
}


@pytest.fixture(scope="module")
def expected():
    return AutoSSC(3).fit(DAMAGED)


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_arrays(cluster, tmp_path, expected, name):
    save, flags = FORMS[name]
    save(name)
    result = cluster(name, *flags)
    assert "60 samples" in result.stdout, result.output
    np.testing.assert_array_equal(read_labels(tmp_path / "out"), expected.labels_)
    restored = np.load("out/restored.npy").reshape(60, -1)
    wanted = (
        expected.restored_.swapaxes(1, 2) if "column-major" in result.stdout else expected.restored_
    )
    np.testing.assert_allclose(restored, wanted.reshape(60, -1), atol=1e-3)


def test_a_mask_file_and_the_files_own_labels(cluster):
    savemat("in.mat", {"fea": IMAGES.swapaxes(1, 2).reshape(60, -1), "gnd": TRUTH[:, None] + 1})
    np.save("mask.npy", MISSING * 255)
    output = cluster("in.mat", *SHAPE, "--mask", "mask.npy", "--truth", "in.mat").stdout
    assert f"Missing: {MISSING.mean():.1%}" in output and "SCE 0.00%" in output


def test_flat_images_get_a_hint(cluster):
    np.save("in.npy", ROWS)
    assert "try --shape 20x16" in cluster("in.npy").stdout


def cut_off(path):
    np.save(path, DAMAGED)
    with open(path, "r+b") as file:
        file.truncate(5000)


BAD = {
    "pickled.npy": (lambda p: np.save(p, np.array([{}, []], object)), "pickled"),
    "pickled.npz": (lambda p: np.savez(p, x=np.array([{}, []], object)), "pickled"),
    "cut.npy": (cut_off, "cut off"),
    "which way.mat": (lambda p: savemat(p, {"X": ROWS}), "--samples"),
    "which one.npz": (lambda p: np.savez(p, a=ROWS, b=ROWS), "--variable"),
    "infinite.npy": (lambda p: np.save(p, np.nan_to_num(DAMAGED, nan=np.inf)), "infinity"),
    "none.npy": (lambda p: np.save(p, DAMAGED[:0]), "no real-valued array"),
    "text.mat": (lambda p: save_text(p, "<html>" * 50), "damaged"),
    "empty.csv": (lambda p: save_text(p, "\n\n"), "empty"),
    "ragged.csv": (lambda p: save_text(p, "1,2,3\n4,5,6\n7,8"), "line 3: 2 values"),
    "word.csv": (lambda p: save_text(p, "1,2,3\n4,five,6\n7,8,9"), "line 2: 'five'"),
    "word on top.csv": (
        lambda p: save_text(p, "1,two,3\n4,5,6\n7,8,9"),
        "could be headings or data",
    ),
    "units.csv": (lambda p: save_text(p, "a,b,c\n-,-,-\n4,5,6\n7,8,9"), "line 2: '-'"),
    "book.xlsx": (lambda p: save_text(p, "PK"), "give a folder"),
}


@pytest.mark.parametrize("name", BAD)
def test_bad_files_get_one_line_and_no_output(cluster, tmp_path, name):
    save, cause = BAD[name]
    save(name)
    assert_refused(cluster(name), cause)
    assert not (tmp_path / "out").exists()


def test_corrupt_an_array(ssctv, tmp_path):
    np.save(tmp_path / "in.npy", IMAGES)
    ssctv("corrupt", tmp_path / "in.npy", "--spa", 0.3, "--out", tmp_path / "out")
    damaged = np.load(tmp_path / "out/damaged.npy")
    assert 0.3 <= np.isnan(damaged).mean() < 0.31
    np.testing.assert_array_equal(damaged[~np.isnan(damaged)], IMAGES[~np.isnan(damaged)])


def test_transparency_in_an_array(cluster):
    np.save("in.npy", np.stack([IMAGES, IMAGES, IMAGES, np.uint8(255) * ~MISSING], axis=3))
    assert f"Missing: {MISSING.mean():.1%}" in cluster("in.npy").stdout


def test_empty_rows_among_the_data_are_counted(cluster):
    pd.DataFrame(np.insert(ROWS, 5, np.nan, axis=0)).to_csv("in.csv", index=False, header=False)
    assert "left out 1 empty row" in cluster("in.csv", *SHAPE).stderr


def test_the_default_method_does_not_wait_for_scikit_learn(tmp_path):
    np.save(tmp_path / "x.npy", with_holes(*balls()[:2]))
    command = ["-X", "importtime", "-m", "ssctv_cli", "cluster", "x.npy", "--out", "out"]
    run = subprocess.run([sys.executable, *command], cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0 and "numba" in run.stderr and "sklearn" not in run.stderr


@pytest.mark.parametrize("form", ["bytes", "floats", "vectors"])
def test_folders_hold_an_arrays_samples(ssctv, tmp_path, form):
    images, missing, _ = balls(2, 8)
    shape = (16, -1) if form == "vectors" else images.shape
    values = images if form == "bytes" else images / 255
    np.savez(tmp_path / "in.npz", images=values.reshape(shape), missing=missing.reshape(shape))
    ssctv("cluster", tmp_path / "in.npz", "-k", 2, "--folders", "--out", out := tmp_path / "out")
    restored = np.load(out / "restored.npy")
    for row, label in enumerate(read_labels(out)):
        if form == "vectors":
            sample = pd.read_csv(out / f"clusters/{label}/samples.csv", index_col="name").loc[row]
        else:
            read = tifffile.imread if form == "floats" else Image.open
            sample = read(out / f"clusters/{label}/{row}.{'tif' if form == 'floats' else 'png'}")
        expected = np.rint(restored[row]).clip(0, 255) if form == "bytes" else restored[row]
        np.testing.assert_allclose(sample, expected)
