"""NetCDF, Zarr, dated GeoTIFFs and arrays with times come back in their own form."""

import json
from pathlib import Path

import netCDF4
import numpy as np
import pytest
import rasterio
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from samples import assert_refused, cloudy_series, with_holes
from ssctv_cli.files.cubes import Packing
from ssctv_cli.inputs.collection import Reading
from ssctv_cli.inputs.opening import open_input
from ssctv_cli.notation import classes

pytestmark = pytest.mark.filterwarnings("ignore:Consolidated metadata")
IMAGES, CLOUDS, DAYS = cloudy_series()
DATES = np.datetime64("2020-01-01", "ns") + DAYS.astype("timedelta64[D]")
LAND = np.zeros(IMAGES.shape, bool)
LAND[:, :6, :9] = True
CLOUDS &= ~LAND
SEEN, DAMAGED = ~(CLOUDS | LAND), with_holes(IMAGES, CLOUDS | LAND)
AXES = ("time", "lat", "lon")
PACKED = {"dtype": "i2", "scale_factor": 0.01, "add_offset": 15.0, "_FillValue": -32768}


def cube(**more):
    variables = {
        "SST": (AXES, DAMAGED, {"units": "degC", "grid_mapping": "crs"}),
        "depth": (AXES[1:], IMAGES[0]),
        "crs": ((), 0, {"epsg": 4326}),
    }
    coordinates = {"time": DATES, "lat": np.arange(20.0), "lon": np.arange(24.0)}
    return xr.Dataset(variables | more, coordinates, {"title": "Sea"})


def assert_filled(values):
    assert np.isnan(values[LAND]).all()
    assert np.sqrt(np.mean((values - IMAGES)[CLOUDS] ** 2)) < 0.3 * IMAGES.std()


@pytest.fixture
def repair(ssctv, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: ssctv("repair", *arguments, "--out", "out")


FORMS = {
    "plain.nc": lambda p: cube().to_netcdf(p),
    "packed.nc": lambda p: cube().to_netcdf(
        p, encoding={"SST": PACKED | {"zlib": True, "chunksizes": (12, 5, 5)}}
    ),
    "classic.nc": lambda p: cube().to_netcdf(
        p, format="NETCDF3_CLASSIC", encoding={"SST": PACKED}, unlimited_dims=["time"]
    ),
    "turned.nc": lambda p: (
        cube().expand_dims("z").transpose("lat", "z", "lon", "time").to_netcdf(p)
    ),
    "two.zarr": lambda p: cube().to_zarr(p, zarr_format=2, encoding={"SST": PACKED}),
    "three.zarr": lambda p: cube().to_zarr(p, encoding={"SST": {"_FillValue": -999.0}}),
}


@pytest.mark.parametrize("name", FORMS)
def test_a_cube_comes_back_with_all_that_it_held(repair, monkeypatch, name):
    monkeypatch.setattr("ssctv_cli.files.cubes._BLOCK_BYTES", 3000)
    FORMS[name](name)
    assert f"Missing: {CLOUDS.sum() / (~LAND).sum():.1%}" in repair(name).stdout
    copy = f"out/restored{Path(name).suffix}"
    before, after = (xr.load_dataset(path, decode_cf=False) for path in (name, copy))
    xr.testing.assert_identical(
        after.drop_vars(["SST", "SST_uncertainty"]), before.drop_vars("SST")
    )
    xr.testing.assert_identical(after.SST.copy(data=before.SST.data), before.SST)
    assert after.SST.dtype == before.SST.dtype

    def upright(variable):
        return variable.squeeze().transpose(*AXES).values

    assert_array_equal(upright(after.SST)[~CLOUDS], upright(before.SST)[~CLOUDS])
    decoded = xr.load_dataset(copy)
    assert_filled(upright(decoded.SST))
    errors = upright(decoded.SST_uncertainty)
    assert (errors[CLOUDS] > 0).all() and not errors[SEEN].any() and np.isnan(errors[LAND]).all()
    assert decoded.SST_uncertainty.units == "degC"


def test_bands_under_a_class_layer(repair):
    cloudy = np.where(CLOUDS, 99, IMAGES)
    classes = np.uint8(np.where(CLOUDS, 9, 4 + (IMAGES > 15)))
    cube(red=(AXES, cloudy), nir=(AXES, 1000 * cloudy), SCL=(AXES, classes)).to_netcdf("in.nc")
    with netCDF4.Dataset("in.nc", "a") as file:
        file.createGroup("notes").source = "kept"
    repair("in.nc", "--variable", "red", "--variable", "NIR", "--clear", "SCL=4,5")
    after = xr.load_dataset("out/restored.nc")
    for values in (after.red.values, after.nir.values / 1000):
        assert_filled(np.where(LAND, np.nan, values))
    assert_array_equal(after.SCL, classes)
    assert_array_equal(after.SST, DAMAGED)
    assert xr.load_dataset("out/restored.nc", group="notes").source == "kept"
    summary = json.loads(Path("out/summary.json").read_text())
    assert list(summary["expected_rmse_by_band"]) == ["red", "nir"]


def test_an_axis_of_bands_with_the_classes_among_them(tmp_path):
    stack = np.stack([IMAGES, CLOUDS, 2 * IMAGES], axis=1)
    coordinates = {"time": DATES, "band": ["red", "QA", "nir"]}
    xr.DataArray(stack, coordinates, ("time", "band", "y", "x")).to_netcdf(tmp_path / "in.nc")
    found = open_input(tmp_path / "in.nc", Reading(clear=classes("QA=0")))
    assert_array_equal(found.samples, with_holes(np.stack([IMAGES, 2 * IMAGES], 3), CLOUDS))
    assert_array_equal(found.times, DAYS + 18262)


def test_a_models_calendar_with_repeated_dates(tmp_path):
    days = np.repeat(DAYS[::2], 2)
    time = ("time", days, {"units": "days since 0001-01-01", "calendar": "360_day"})
    cube().assign_coords(time=time).to_netcdf(tmp_path / "in.nc")
    found = open_input(tmp_path / "in.nc", Reading())
    assert_allclose(found.times, days - 1969 * 360)
    assert len(set(found.names)) == len(days)


def test_land_is_filled_on_request(repair):
    cube().to_netcdf("in.nc")
    repair("in.nc", "--unseen", "fill")
    assert np.isfinite(xr.load_dataset("out/restored.nc").SST).all()


def test_a_result_can_be_repaired_again_and_keeps_its_uncertainty(repair):
    cube(SST_uncertainty=(AXES, IMAGES)).to_netcdf("in.nc")
    repair("in.nc", "--variable", "SST", "--grow", 1)
    after = xr.load_dataset("out/restored.nc")
    assert_array_equal(after.SST_uncertainty, IMAGES)
    assert (after.SST_uncertainty_2 > 0).sum() > CLOUDS.sum()
    assert_array_equal(np.isnan(after.SST), LAND)


@given(
    st.floats(-1e6, 1e6),
    st.sampled_from(["u1", "i1", "u2", "i2", "f4"]),
    st.sampled_from([{}, {"valid_range": [0, 100]}, {"missing_value": 1}, {"_Unsigned": "true"}]),
    st.sampled_from([0, 127]),
)
def test_a_fill_is_never_read_as_missing(value, kind, notes, gap):
    numbers = np.array([gap] * 3, kind)
    notes = notes | {"_FillValue": numbers[0], "scale_factor": 0.5}
    packing = Packing.of(xr.DataArray(numbers, attrs=notes))
    values = np.array([value, gap / 2, 20])
    stored = packing.with_changes(numbers, values)
    decoded = xr.decode_cf(xr.Dataset({"v": ("n", stored, notes)})).v.values
    assert_allclose(decoded, values.clip(packing.low / 2, packing.high / 2), rtol=1e-6, atol=1)


def with_time(values, units):
    return cube().assign_coords(time=("time", values, {"units": units}))


def cut_off(path):
    FORMS["classic.nc"](path)
    Path(path).write_bytes(Path(path).read_bytes()[:9000])


@pytest.mark.parametrize(
    ("save", "flags", "words"),
    [
        (cube(wind=(AXES, IMAGES)).to_netcdf, [], ["SST, wind", "--variable"]),
        (cube().to_netcdf, ["--variable", "STT"], ["SST"]),
        (cube().to_netcdf, ["--variable", "depth"], ["depth", "axes"]),
        (cube().to_netcdf, ["--clear", "SCL=4"], ["SCL"]),
        (cube().to_netcdf, ["--times", "times.txt"], ["3 times for 12"]),
        (with_time(DAYS, "moons since ever").to_netcdf, [], ["moons", "--times"]),
        (with_time(DAYS * np.nan, "days since 2000-01-01").to_netcdf, [], ["time 1", "missing"]),
        (lambda p: Path(p).write_text("<html>"), [], ["cannot read in.nc"]),
        (cut_off, [], ["shorter"]),
    ],
)
def test_bad_cubes_get_one_line_and_no_output(repair, save, flags, words):
    save("in.nc")
    Path("times.txt").write_text("1\n2\n3")
    assert_refused(repair("in.nc", *flags), *words)
    assert not Path("out").exists()


def test_the_missing_extra_is_named(repair, monkeypatch):
    cube().to_netcdf("in.nc")
    monkeypatch.setattr("ssctv_cli.files.cubes.find_spec", lambda name: None)
    assert_refused(repair("in.nc"), "`netcdf` extra")


@pytest.mark.parametrize("layer", ["SCL", "1"])
def test_a_folder_of_dated_geotiffs(repair, layer):
    place = {"crs": "EPSG:32633", "transform": rasterio.Affine(10, 0, 5e5, 0, -10, 5e6)}
    bands = np.uint16([np.where(CLOUDS, 9, 4), np.where(CLOUDS, 99, IMAGES) * 100 * ~LAND])
    names = [f"S2_{date}.tif" for date in np.datetime_as_string(DATES, "D")]
    Path("in").mkdir()
    for index, name in enumerate(names):
        with rasterio.open(
            f"in/{name}", "w", "GTiff", 24, 20, 2, dtype="uint16", nodata=0, **place
        ) as file:
            file.write(bands[:, index])
            file.descriptions, file.scales = ("SCL", "red"), (1, 0.01)
    repair("in", "--clear", f"{layer}=4")

    def read(path):
        with rasterio.open(path) as file:
            assert (file.crs, file.transform) == tuple(place.values())
            assert "uncertainty" in path or (file.descriptions[1], file.scales[1]) == ("red", 0.01)
            return file.read(masked=True).astype(float).filled(np.nan)

    after, errors = (
        np.stack([read(f"out/{f}/{n}") for n in names], 1) for f in ("restored", "uncertainty")
    )
    assert_array_equal(after[0], bands[0])
    assert_array_equal(after[1][SEEN], bands[1][SEEN])
    assert_filled(after[1] / 100)
    assert (errors[1][CLOUDS] > 0).all() and np.isnan(errors[1][LAND]).all()


@pytest.mark.parametrize(
    ("arrays", "flags", "is_left"),
    [
        ({"X": DAMAGED, "times": DATES}, [], True),
        ({"X": DAMAGED}, [], False),
        ({"X": DAMAGED}, ["--unseen", "leave"], True),
        ({"X": IMAGES, "times": DATES, "mask": ~SEEN}, [], False),
        ({"X": with_holes(IMAGES, LAND), "times": DAYS, "QA": CLOUDS}, ["--clear", "QA=0"], True),
    ],
)
def test_which_unseen_pixels_of_an_array_stay_empty(repair, arrays, flags, is_left):
    np.savez("in.npz", **arrays)
    repair("in.npz", *flags)
    assert_array_equal(np.isnan(np.load("out/restored.npy")), LAND & is_left)


def test_geotiffs_of_other_places_are_no_series(tmp_path, caplog):
    for index, west in enumerate([5e5, 5e5 + 1e-4, 5e5, 5e5 + 10]):
        place = {"crs": "EPSG:32633", "transform": rasterio.Affine(10, 0, west, 0, -10, 5e6)}
        path = tmp_path / f"2020-01-1{index}.tif"
        with rasterio.open(path, "w", "GTiff", 24, 20, 1, dtype="float32", **place) as file:
            file.write(DAMAGED[[index]])
        assert open_input(tmp_path, Reading()).is_series == (index in (1, 2))
    assert "2020-01-13.tif differs from 2020-01-10.tif" in caplog.text


def test_times_in_months(tmp_path):
    with_time(np.arange(12), "months since 2000-01-01").to_netcdf(tmp_path / "in.nc")
    assert_allclose(np.diff(open_input(tmp_path / "in.nc", Reading()).times), 30.44, rtol=1e-3)


def test_a_folder_of_cubes_is_told_what_to_do(repair):
    Path("in").mkdir()
    cube().to_netcdf("in/a.nc")
    assert_refused(repair("in"), "one NetCDF file")
