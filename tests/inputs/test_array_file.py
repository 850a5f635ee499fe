import gzip
import struct
from types import SimpleNamespace

import h5py
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from scipy.io import savemat

from samples import balls, with_holes
from ssctv_cli.errors import InputError
from ssctv_cli.inputs.array_file import ArrayFile
from ssctv_cli.inputs.collection import Reading
from ssctv_cli.inputs.holes import Holes

IMAGES, MISSING, TRUTH = balls(per_class=10)
IMAGES, MISSING = IMAGES[:, :, 2:18], MISSING[:, :, 2:18]
DAMAGED = with_holes(IMAGES, MISSING)
ROWS, GND = DAMAGED.reshape(30, -1), TRUTH[:, None] + 1.0
SHAPE = {"shape": (20, 16)}


@pytest.fixture
def read(tmp_path):
    def read(save, name, content, **reading):
        save(tmp_path / name, content)
        return ArrayFile(tmp_path / name, Reading(**reading))

    return read


def savez(path, arrays):
    np.savez(path, **arrays)


def cell(*items):
    array = np.empty((1, len(items)), object)
    for at, item in enumerate(items):
        array[0, at] = item
    return array


def save_v73(path, variables):
    """As MATLAB lays out structs, cells, text and sparse matrices."""

    def put(group, name, value):
        if isinstance(value, dict):
            for field, child in value.items():
                put(group.require_group(name), field, child)
        elif isinstance(value, str):
            group[name] = np.array([[ord(letter)] for letter in value], "u2")
            group[name].attrs["MATLAB_class"] = np.bytes_("char")
        elif sparse.issparse(value):
            put(group, name, {"data": value.data, "ir": value.indices, "jc": value.indptr})
            group[name].attrs["MATLAB_sparse"] = value.shape[0]
        elif value.dtype == object:
            refs = group.file.require_group("#refs#")
            cells = [put(refs, str(len(refs)), child).ref for child in value.flat]
            group[name] = np.array(cells, h5py.ref_dtype).reshape(value.shape).T
        else:
            group[name] = value.T
        return group[name]

    with h5py.File(path, "w", userblock_size=512) as file:
        for name, value in variables.items():
            put(file, name, value)


MATLAB = {
    "struct": ({"Data": {"X": ROWS.T, "y": GND}}, SHAPE),
    "field": (
        {"test": {"X": ROWS[::-1], "y": GND[::-1]}, "train": {"X": ROWS, "y": GND}},
        SHAPE | {"variable": "train.x"},
    ),
    "sparse": ({"fea": sparse.csc_array(ROWS), "gnd": GND}, SHAPE),
    "one-hot labels": ({"pixels": ROWS, "Y": np.eye(3)[TRUTH].T}, SHAPE),
    "one cell": ({"X": cell(ROWS), "Y": GND}, SHAPE),
    "a view": ({"X": cell(ROWS[:, ::2], ROWS), "Y": GND}, SHAPE | {"variable": "X{2}"}),
    "a cell an image": ({"I": cell(*DAMAGED), "labels": cell(*(f"c{t}" for t in TRUTH))}, {}),
    "two label vectors": (
        {"X": ROWS, "trainlabels": GND, "testlabels": GND[::-1]},
        SHAPE | {"label_column": "trainlabels"},
    ),
    "mask": ({"I": IMAGES.transpose(1, 2, 0), "mask": MISSING.transpose(1, 2, 0), "s": GND}, {}),
}


@pytest.mark.parametrize("save", [savemat, save_v73])
@pytest.mark.parametrize("form", MATLAB)
def test_matlab_forms(read, save, form):
    found = read(save, "in.mat", MATLAB[form][0], **MATLAB[form][1])
    assert_array_equal(found.samples, DAMAGED)
    assert_array_equal(np.unique(found.labels, return_inverse=True)[1], TRUTH)


@pytest.mark.parametrize("save", [savemat, save_v73])
@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ({"X": cell(ROWS, ROWS + 1), "Y": GND}, r"X\{1\}.*--variable"),
        ({"X": ROWS, "mean": np.nanmean(ROWS, axis=0)[None]}, "--samples"),
        ({"X": ROWS, "used": np.arange(320)[None] % 2}, "--samples"),
        ({"fea": ROWS, "feature_class": np.arange(320)[None] % 2}, "--samples"),
        ({"fea": ROWS, "classes": np.arange(320)[None]}, "--samples"),
        ({"note": "scans", "Y": GND}, "no real-valued array.*note"),
        ({"X": sparse.csc_array((10**5, 10**5)), "W": ROWS}, "X of in.mat.*limit"),
    ],
)
def test_matlab_refusals(read, save, variables, cause):
    with pytest.raises(InputError, match=cause):
        read(save, "in.mat", variables)


@pytest.mark.parametrize("save", [savemat, save_v73])
def test_matlab_axes_of_length_one_are_kept(read, save):
    """Readers that squeeze them would take one image for 20 vectors."""
    assert_array_equal(
        read(save, "in.mat", {"X": DAMAGED[:1]}, samples="rows").samples, DAMAGED[:1]
    )


def test_what_is_not_used_is_named_and_turns_nothing(read):
    side = {"mean": np.nanmean(ROWS, axis=0), "paths": np.array([None] * 30), "s": np.r_[:320] / 7}
    found = read(savez, "in.npz", {"X": ROWS} | side)
    assert_array_equal(found.samples, ROWS)
    assert found.labels is None and "Not used: mean (320), paths, s (320)" in found.notes


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.moveaxis(IMAGES[:, 2:18][np.random.default_rng(0).permutation(30)], 0, 2), "--samples"),
        (np.dstack(IMAGES[:3]), "one colour image"),
        (ROWS + 1j, "complex"),
    ],
)
def test_arrays_that_would_be_misread(read, array, cause):
    with pytest.raises(InputError, match=cause):
        read(np.save, "in.npy", array)


@pytest.mark.parametrize("bands", [1, 2, 3, 4, 6, 200])
@pytest.mark.parametrize("axes", [(0, 1, 2, 3), (0, 3, 1, 2), (1, 2, 3, 0)])
def test_every_band_is_data(read, tmp_path, bands, axes):
    images = np.stack([np.roll(IMAGES, band, axis=1) for band in range(bands)], axis=3)
    images[:, :6, :, -1] = 255  # a band that saturates
    np.save(tmp_path / "mask.npy", MISSING)
    found = read(
        np.save, "in.npy", images.transpose(axes), holes=Holes(tmp_path / "mask.npy"), **SHAPE
    )
    assert_array_equal(found.samples, with_holes(images, MISSING))
    found.write(SimpleNamespace(restored=images), tmp_path)
    wanted = images.transpose(axes) if axes[0] == 0 else images
    assert_array_equal(np.load(tmp_path / "restored.npy"), wanted)


@pytest.mark.parametrize("opaque", [1.0, 255.0])
@pytest.mark.parametrize("holes", [MISSING, ~MISSING, MISSING & False], ids=["few", "most", "none"])
def test_transparency_beside_nan(read, opaque, holes):
    images = np.stack([IMAGES / 255 * opaque] * 3 + [np.where(holes, opaque / 2, opaque)], axis=3)
    images[0, 0, 0] = np.nan
    assert_array_equal(read(np.save, "in.npy", images).samples, with_holes(images[..., :3], holes))


@pytest.mark.parametrize(
    ("array", "reading"),
    [
        (IMAGES.swapaxes(1, 2).reshape(30, -1).T, SHAPE),
        (IMAGES[:20, :5, :4].reshape(20, 20), {"samples": "columns"}),
        (np.stack([IMAGES] * 3, axis=1), {}),
        (np.stack([IMAGES] * 3 + [IMAGES * 0 + 255], axis=3), {}),
    ],
)
def test_written_holes_are_read_back(read, tmp_path, array, reading):
    found = read(np.save, "in.npy", array, **reading)
    holes = np.random.default_rng(0).random(found.samples.shape) < 0.02
    found.samples[holes] = np.nan
    found.write_holes(tmp_path)
    again = read(np.save, "in.npy", array, holes=Holes(tmp_path / "holes.npy"), **reading)
    assert_array_equal(np.isnan(again.samples), holes)


def test_values_under_a_mask_do_not_decide_the_pixel_order(read, tmp_path):
    np.save(tmp_path / "mask.npy", MISSING)
    junk = np.where(MISSING, np.random.default_rng(0).normal(0, 1e6, MISSING.shape), IMAGES)
    rows = junk.swapaxes(1, 2).reshape(30, -1)
    found = read(np.save, "in.npy", rows, holes=Holes(tmp_path / "mask.npy"), **SHAPE)
    assert_array_equal(found.samples, DAMAGED)


def test_idx_and_scipys_sparse_files(read):
    def save_idx(path, images):
        path.write_bytes(gzip.compress(struct.pack(">4I", 0x803, 30, 20, 16) + images.tobytes()))

    assert_array_equal(read(save_idx, "t10k-images-idx3-ubyte.gz", IMAGES).samples, IMAGES)
    with pytest.raises(InputError, match="cut off"):
        read(save_idx, "t10k-images-idx3-ubyte.gz", IMAGES[:29])
    assert_array_equal(read(sparse.save_npz, "in.npz", sparse.csr_array(ROWS)).samples, ROWS)


@pytest.mark.parametrize(
    ("name", "save"),
    [("in.npy", np.save), ("in.npz", np.savez), ("in.mat", savemat), ("in.mat", save_v73)],
)
def test_the_size_limit(read, monkeypatch, name, save):
    monkeypatch.setattr("ssctv_cli.files.archives.MAX_VALUES", ROWS.size - 1)
    with pytest.raises(InputError, match="limit"):
        read(save, name, {"fea": ROWS} if name == "in.mat" else ROWS)
