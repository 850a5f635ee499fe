"""GeoTIFFs that GDAL wrote have the values and the holes that GDAL reads."""

import numpy as np
import pytest
import rasterio
from numpy.testing import assert_array_equal
from rasterio.windows import Window

from ssctv_cli.errors import InputError
from ssctv_cli.inputs.collection import Reading
from ssctv_cli.inputs.opening import open_input

RNG = np.random.default_rng(0)
VALUES = RNG.integers(1, 250, (4, 40, 36))
GAPS = RNG.random(VALUES.shape) < 0.1
PLACE = {"crs": "EPSG:32633", "transform": rasterio.Affine(10, 0, 5e5, 0, -10, 5e6)}
TILES = {"tiled": True, "blockxsize": 16, "blockysize": 16}


def create(path, count, dtype, **options):
    return rasterio.open(path, "w", "GTiff", 36, 40, count, dtype=dtype, **PLACE, **options)


def assert_read_as_by_gdal(path):
    with rasterio.open(path) as file:
        wanted = file.read(masked=True).astype("f4").filled(np.nan)
    assert 0 < np.isnan(wanted).mean() < 1
    for source in (path, path.parent):
        found = open_input(source, Reading())
        assert_array_equal(np.atleast_3d(found.samples[0]), np.moveaxis(wanted, 0, 2))
        assert not found.skipped


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "float32"])
def test_no_data_holds_band_by_band(tmp_path, dtype):
    with create(tmp_path / "a.tif", 3, dtype, nodata=0) as file:
        file.write((VALUES * ~GAPS)[:3].astype(dtype))
    assert_read_as_by_gdal(tmp_path / "a.tif")


@pytest.mark.parametrize("compress", ["lerc", "lerc_zstd", "lerc_deflate"])
@pytest.mark.parametrize("layout", [{}, TILES, TILES | {"interleave": "band"}])
def test_nan_under_lerc(tmp_path, compress, layout):
    gaps = GAPS if "interleave" in layout else GAPS[:1]
    with create(tmp_path / "a.tif", 4, "float32", compress=compress, **layout) as file:
        file.write(np.where(gaps, np.nan, VALUES).astype("f4"))
    assert_read_as_by_gdal(tmp_path / "a.tif")


def test_lerc_with_a_mask_for_each_band_of_a_pixel_is_refused(tmp_path):
    with create(tmp_path / "a.tif", 4, "float32", compress="lerc") as file:
        file.write(np.where(GAPS, np.nan, VALUES).astype("f4"))
    with pytest.raises(InputError, match="LERC"):
        open_input(tmp_path, Reading())


@pytest.mark.parametrize("layout", [TILES, {"blockysize": 16}, TILES | {"compress": "deflate"}])
@pytest.mark.parametrize(
    ("dtype", "nodata"), [("float32", np.nan), ("float32", -3.4028234e38), ("int16", -9999)]
)
def test_tiles_that_were_never_written(tmp_path, layout, dtype, nodata):
    with create(tmp_path / "a.tif", 1, dtype, nodata=nodata, sparse_ok=True, **layout) as file:
        file.write(VALUES[:1, :16, :16].astype(dtype), window=Window(0, 0, 16, 16))
    assert_read_as_by_gdal(tmp_path / "a.tif")


@pytest.mark.parametrize("is_inside", [True, False])
def test_a_mask_in_the_file_or_beside_it(tmp_path, is_inside):
    with rasterio.Env(GDAL_TIFF_INTERNAL_MASK=is_inside):
        with create(tmp_path / "a.tif", 2, "int16") as file:
            file.write(VALUES[:2].astype("i2"))
            file.write_mask(~GAPS[0])
        with rasterio.open(tmp_path / "a.tif", "r+") as file:
            file.build_overviews([2])
    assert_read_as_by_gdal(tmp_path / "a.tif")


def test_no_data_beside_the_file(tmp_path):
    with create(tmp_path / "a.tif", 1, "uint16", nodata=7, profile="baseline") as file:
        file.write(np.where(GAPS, 7, VALUES)[:1].astype("u2"))
    assert (tmp_path / "a.tif.aux.xml").exists()
    assert_read_as_by_gdal(tmp_path / "a.tif")


def test_infrared_that_is_tagged_as_alpha(ssctv, tmp_path):
    with create(tmp_path / "a.tif", 4, "uint8") as file:
        file.write(VALUES.astype("u1"))
        file.update_tags(1, STATISTICS_MEAN=3, WAVELENGTH=665)
    with pytest.raises(InputError, match="--no-alpha"):
        open_input(tmp_path, Reading())
    ssctv("repair", tmp_path / "a.tif", "--no-alpha", "--out", tmp_path / "out")
    with rasterio.open(tmp_path / "out/restored/a.tif") as file:
        assert_array_equal(file.read(), VALUES)
        assert file.read_masks().all() and file.tags(1) == {"WAVELENGTH": "665"}
        assert (file.crs, file.transform) == tuple(PLACE.values())
