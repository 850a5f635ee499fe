"""Tiles give nearly the repair of the whole, without seams, here and on a cluster."""

import subprocess
import sys
import time

import numpy as np
import psutil
import pytest
import xarray as xr
from distributed import Client, LocalCluster
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from samples import assert_refused, cloudy_series, with_holes
from ssctv_cli.core.repair import tiled
from ssctv_cli.core.repair.overlaps import cut_tiles
from ssctv_cli.core.repair.repairing import repair
from ssctv_cli.core.samples import SampleSet

IMAGES, CLOUDS, DAYS = cloudy_series(12, (40, 150))
IMAGES[5] += 0.4 * (IMAGES[5] - 10)  # so that its neighbours in time do not tell
CLOUDS[5, :, 45:] = True  # over two whole tiles
DAMAGED = with_holes(IMAGES, CLOUDS)


@pytest.fixture(autouse=True)
def small_tiles(monkeypatch):
    monkeypatch.setattr(tiled, "TILE_VALUES", 1)
    monkeypatch.setattr("ssctv_cli.core.scratch._IN_MEMORY", 1)
    monkeypatch.setattr("ssctv_cli.commands.steps.CORES", 1)


def rmse(values, where):
    return np.sqrt(np.mean((values - IMAGES)[where] ** 2))


@given(st.integers(1, 700), st.integers(1, 700), st.integers(64, 300))
def test_the_weights_add_up_to_one_and_never_jump(height, width, side):
    total = np.zeros((height, width))
    for tile in cut_tiles(height, width, side):
        total[tile.box] += np.outer(tile.down, tile.across)
        assert max(len(tile.down), len(tile.across)) <= side
        along = np.zeros(width)
        along[tile.box[1]] = tile.across
        assert np.abs(np.diff(along)).max(initial=0) <= 1 / 8
    assert_allclose(total, 1, atol=1e-6)


def test_tiles_are_nearly_as_good_as_the_whole():
    series = SampleSet(DAMAGED, DAYS)
    result = tiled.repair_in_tiles(series, lambda share: None)
    whole = repair(series).restored
    assert_array_equal(result.restored[~CLOUDS], IMAGES[~CLOUDS])
    assert rmse(result.restored, CLOUDS) < max(1.5 * rmse(whole, CLOUDS), 0.1 * IMAGES.std())
    deviations = result.quality.uncertainty(CLOUDS)[CLOUDS]
    assert_allclose(result.quality.expected_rmse, np.sqrt(np.mean(deviations**2)), rtol=1e-3)
    assert result.quality.missing.sum() == CLOUDS.sum()


@pytest.fixture
def cube(tmp_path):
    values = DAMAGED.copy()
    values[:, :, 90:] = np.nan  # land, over a whole tile
    xr.Dataset({"v": (("time", "y", "x"), values)}, {"time": DAYS}).to_netcdf(tmp_path / "in.nc")
    return tmp_path / "in.nc"


def test_a_cluster_gives_the_same_cube(ssctv, tmp_path, cube):
    ssctv("repair", cube, "--out", tmp_path / "here")
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as cluster:
        ssctv("repair", cube, "--scheduler", cluster.scheduler_address, "--out", tmp_path / "there")
        with Client(cluster) as client:
            done = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert list(done.values()) == [1, 1]
    here, there = (xr.load_dataset(tmp_path / out / "restored.nc") for out in ("here", "there"))
    xr.testing.assert_allclose(here, there, atol=1e-3)
    assert np.isnan(here.v[:, :, 90:]).all() and np.isfinite(here.v[:, :, :90]).all()
    assert np.isfinite(here.v_uncertainty[:, :, :90]).all()


def test_a_table_has_no_tiles(ssctv, tmp_path):
    np.save(tmp_path / "in.npy", DAMAGED[:, 0])
    result = ssctv("repair", tmp_path / "in.npy", "--scheduler", "x", "--out", tmp_path / "out")
    assert_refused(result, "--scheduler needs images")


def test_a_kill_leaves_the_input_and_no_worker(ssctv, tmp_path, cube):
    program = (
        "from ssctv_cli.commands import main, steps; from ssctv_cli.core.repair import tiled;"
        "import time; steps.CORES, tiled.TILE_VALUES = 2, 1;"
        "tiled._Mosaic.cut = lambda *_: print('tiling', flush=True) or time.sleep(600); main.main()"
    )
    before, arguments = cube.read_bytes(), ["repair", cube, "--out", tmp_path / "out"]
    with psutil.Popen(
        [sys.executable, "-c", program, *arguments], stdout=subprocess.PIPE
    ) as process:
        assert b"tiling\n" in process.stdout
        workers = process.children(recursive=True)
        process.kill()
    deadline = time.monotonic() + 60
    while any(w.is_running() and w.status() != psutil.STATUS_ZOMBIE for w in workers):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    assert len(workers) >= 2 and cube.read_bytes() == before
    assert not (tmp_path / "out/restored.nc").exists()
    assert ssctv(*arguments).exit_code == 0
