import numpy as np
import pandas as pd
import pytest
import tifffile
from scipy.io import savemat

from samples import rigid_tracks
from ssctv_cli.errors import InputError
from ssctv_cli.inputs.footage import open_footage
from ssctv_cli.inputs.tracks import read_tracks

TRACKS = rigid_tracks((9, 6), frames=8)[0]
SEEN = np.arange(8) < np.random.default_rng(0).integers(5, 10, (15, 1))
WITH_GAPS = np.where(SEEN[..., None], TRACKS, np.nan)
JUNK, ZEROS = np.where(SEEN[..., None], TRACKS, TRACKS[::-1]), np.nan_to_num(WITH_GAPS)


@pytest.mark.parametrize("suffix", [".npz", ".mat"])
@pytest.mark.parametrize(
    "arrays",
    [
        {"anything": WITH_GAPS},
        {"tracks": ZEROS},
        {"tracks": np.nan_to_num(WITH_GAPS, nan=-1)},
        {"x": JUNK.transpose(2, 0, 1), "m": SEEN},
        {"tracks": JUNK, "visibility": SEEN.T},
        {"anything": JUNK, "mask": ~SEEN},
        {"tracks": ZEROS, "mask": SEEN},
        {"tracks": JUNK.reshape(15, -1), "missing": ~SEEN.repeat(2, axis=1)},
    ],
)
def test_every_way_to_mark_gaps(tmp_path, suffix, arrays):
    path = tmp_path / f"in{suffix}"
    savemat(path, arrays) if suffix == ".mat" else np.savez(path, **arrays)
    np.testing.assert_array_equal(read_tracks(path).points, WITH_GAPS)


def test_a_mask_that_seems_inverted_needs_its_sense(tmp_path):
    np.savez(path := tmp_path / "in.npz", tracks=JUNK, mask=SEEN, depth=JUNK)
    with pytest.raises(InputError, match="--mask-marks observed"):
        read_tracks(path)
    tracks = read_tracks(path, "observed")
    np.testing.assert_array_equal(tracks.points, WITH_GAPS)
    assert "left out depth" in tracks.notes[-1]


def test_every_form_of_table(tmp_path):
    point, frame = np.indices(SEEN.shape).reshape(2, -1)
    x, y = TRACKS.reshape(-1, 2).T
    whole = pd.DataFrame({"point": point, "frame": frame + 1, "x": x, "y": y})
    table = whole[SEEN.ravel()]
    table.to_csv(tmp_path / "index.csv")
    table.to_csv(tmp_path / "bare.txt", sep=" ", header=False, index=False)
    table.set_axis(["Track ID", "Frame #", "X (px)", "Y (px)"], axis=1).iloc[:, ::-1].to_csv(
        tmp_path / "excel.csv", sep=";", decimal=",", encoding="utf-8-sig", index=False
    )
    whole.assign(visible=SEEN.ravel()).to_csv(tmp_path / "flagged.csv", index=False)
    whole.assign(x=x * SEEN.ravel(), y=y * SEEN.ravel()).to_csv(tmp_path / "zeros.csv", index=False)
    for path in tmp_path.iterdir():
        np.testing.assert_allclose(read_tracks(path).points, WITH_GAPS, err_msg=path.name)


def test_no_data_values_leave_the_frames_their_contrast(tmp_path):
    frame = np.linspace(0, 1, 400, dtype=np.float32).reshape(20, 20)
    frame[5:9, 5:9] = -9999
    tifffile.imwrite(tmp_path / "frames.tif", [frame, frame])
    shown = next(open_footage(tmp_path / "frames.tif").frames())
    assert (shown[0, 0, 0], shown[-1, -1, 0]) == (0, 255)
