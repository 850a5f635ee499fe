"""Times from a file, from an array, and from the files' names."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from samples import cloudy_series, with_holes, write_images
from ssctv_cli.errors import InputError
from ssctv_cli.inputs.collection import Reading
from ssctv_cli.inputs.opening import open_input
from ssctv_cli.inputs.times import as_days, read_times, times_in_names

DATES = pd.to_datetime(["2020-03-02", "2020-01-05", "2020-01-05", "2021-11-23"])
DAYS = [18323, 18266, 18266, 18954]
NAMES = ["a.tif", "b.tif", "c.tif", "d.tif"]
NAMED = pd.DataFrame({"file": NAMES, "date": DATES})


def lines(form):
    return "\n".join(DATES.strftime(form))


@pytest.fixture
def times(tmp_path):
    def read(text):
        (tmp_path / "times.txt").write_text(text, encoding="utf-8")
        return as_days(read_times(tmp_path / "times.txt", NAMES), len(NAMES))

    return read


@pytest.mark.parametrize(
    "text",
    [
        *map(lines, ["%Y-%m-%d", "%Y%m%d", "%Y/%m/%d", "%d.%m.%Y", "%m/%d/%Y", "%d %b %Y"]),
        *map(lines, ["%Y-%m-%d 00:00", "%Y-%m-%dT02:00:00+02:00", '"%B %d, %Y"', "%Y%m%dT000000"]),
        "\ufeffAcquired\r\n" + lines("%Y-%m-%d \r") + "\n\r\n",
        "\n".join(map(str, DAYS)),
        ",".join(map(str, DAYS)),
        pd.Series(DATES).to_csv(),
        pd.Series(DATES).to_csv(index=False),
        NAMED[::-1].to_csv(index=False, sep=";"),
        NAMED[::-1].assign(cloud=3).to_csv(),
    ],
)
def test_every_times_file_gives_the_same_days(times, text):
    assert_allclose(times(text), DAYS)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1\n2\n3", "3 times for 4 samples"),
        ("2019-01-01\n" + lines("%Y-%m-%d"), "5 times for 4 samples"),
        ("2020-01-01\n2020-13-45\n2020-01-03\n2020-01-04", "time 2, '2020-13-45'"),
        ("1\n2\nsoon\n4", "time 3, 'soon'"),
        ("20200101\n20201345\n20200103\n20200104", "20201345"),
        ("01/02/2020\n01/03/2020\n01/04/2020\n01/05/2020", "day or the month"),
        ("13/02/2020\n02/14/2020\n15/02/2020\n16/02/2020", "unreadable"),
        ("0,5\n1,25\n2,5\n7,5", "2 columns"),
        ("Jan\nFeb\nMar\nApr", "unreadable"),
        ("1\n2\ninf\n4", "time 3"),
        (NAMED[1:].to_csv(index=False), "no time for a.tif"),
    ],
)
def test_bad_times_are_refused(times, text, cause):
    with pytest.raises(InputError, match=cause):
        times(text)


@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%d.tif",
        "ndvi_%Y_%m_%d.tif",
        "S2A_MSIL2A_%Y%m%dT000000_N0214_R036_T35TLM_20230101T101010.tif",
        "LC08_L2SP_013029_%Y%m%d_20220101_02_T1.tif",
        "MOD13Q1.A%Y%j.h19v04.061.2022001120000.tif",
        "HLS.S30.T35TLM.%Y%jT000000.v2.0.tif",
        "%Y/%m/%d/red.tif",
        "ndvi_%d-%m-%Y.tif",
        "%m_%d_%Y.tif",
    ],
)
def test_dates_in_names(form):
    assert_array_equal(times_in_names(list(DATES.strftime(form))), DAYS)


def test_names_with_hours_or_only_months():
    assert_allclose(
        np.diff(times_in_names(["IMG_20200105_060000.jpg", "IMG_20200105_180000.jpg"])), 0.5
    )
    assert_allclose(np.diff(times_in_names(["sst_2020-01.tif", "sst_2020-02.tif"])), 31)


def test_names_without_usable_dates(caplog):
    for names in (NAMES, ["2001.png", "2002.png"], ["20200105_a.png", "20200105_b.png"]):
        assert times_in_names(names) is None
    assert times_in_names(["01-02-2020.tif", "01-03-2020.tif"]) is None and "swapped" in caplog.text
    dated = list(DATES.strftime("%Y%m%d.tif"))
    assert times_in_names([*dated, "mean.tif"]) is None and "mean.tif" in caplog.text
    with pytest.raises(InputError, match=r"20201345\.tif.*--times"):
        times_in_names([*dated, "20201345.tif"])


def test_a_times_file_overrides_the_names(tmp_path):
    write_images(tmp_path / "in", np.zeros((4, 8, 8), "u1"), name="2020-01-1{}.png")
    assert_array_equal(np.diff(open_input(tmp_path / "in", Reading()).times), [1, 1, 1])
    np.save(tmp_path / "times.npy", DATES.to_numpy())
    assert_array_equal(
        open_input(tmp_path / "in", Reading(times=tmp_path / "times.npy")).times, DAYS
    )


def test_an_array_called_times(tmp_path):
    images, clouds, _ = cloudy_series(4)
    np.savez(path := tmp_path / "in.npz", X=with_holes(images, clouds), times=DATES.to_numpy())
    found = open_input(path, Reading())
    assert_array_equal(found.times, DAYS)
    assert found.labels is None
    np.savez(path, X=images, times=DAYS[:3])
    with pytest.raises(InputError, match="3 times for 4 samples"):
        open_input(path, Reading())
