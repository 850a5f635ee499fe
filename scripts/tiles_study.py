"""Time and memory of `ssctv repair` on cloudy cubes of 100 dates, into results/tiles.

Run with `make tiles-study`, or one part with `PARTS=small`. `full` needs 12 GiB of disk.
"""

import resource
import subprocess
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import netCDF4
import numpy as np
import psutil

from parts import SSCTV, Row, run_parts

DATES = 100


def scene(side: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Each date's image and clouds: four patterns that follow the seasons, haze, and noise."""
    rng = np.random.default_rng(0)

    def field(width: int) -> np.ndarray:
        coarse = rng.normal(size=(side // width + 2,) * 2).astype(np.float32)
        return cv2.resize(coarse, None, None, width, width, cv2.INTER_CUBIC)[:side, :side]

    patterns = np.stack([field(width) + 0.3 * field(3) for width in (40, 20, 60, 10)])
    for angle in np.arange(DATES) * 5 * 2 * np.pi / 365:
        weights = np.float32([1, np.sin(angle), np.cos(angle), 0.3 * rng.normal()])
        image = 2000 + 200 * np.tensordot(weights, patterns, 1) + 30 * field(100) + 10 * field(1)
        yield image, field(200) + 0.3 * field(15) > rng.normal(0.6, 0.7)


def measured(side: int) -> Row:
    """The whole command. Its memory is the sum over all its processes, ten times a second."""
    with TemporaryDirectory() as folder:
        with netCDF4.Dataset(f"{folder}/cube.nc", "w") as file:
            for axis, length in {"time": DATES, "y": side, "x": side}.items():
                file.createDimension(axis, length)
            file.createVariable("time", "i4", "time")[:] = 5 * np.arange(DATES)
            file["time"].units = "days since 2020-01-01"
            red = file.createVariable("red", "u2", ("time", "y", "x"), fill_value=0)
            for date, (image, clouds) in enumerate(scene(side)):
                red[date] = np.rint(image).clip(1) * ~clouds
        before, start, peak = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter(), 0
        command = [*SSCTV, "repair", f"{folder}/cube.nc", "--out", f"{folder}/out"]
        process = psutil.Popen(command, stdout=subprocess.DEVNULL)
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
            time.sleep(0.1)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, command)
        seconds, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
        sums = np.zeros(3)
        with netCDF4.Dataset(f"{folder}/out/restored.nc") as file:
            for date, (image, clouds) in enumerate(scene(side)):
                errors = (file["red"][date].filled(0) - image)[clouds]
                expected = file["red_uncertainty"][date].filled(np.nan)[clouds]
                sums += len(errors), errors @ errors, expected @ expected
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return {
        "side": side,
        "missing": sums[0] / (DATES * side**2),
        "seconds": seconds,
        "cpu_seconds": cpu,
        "cpu_seconds_per_megapixel": cpu / side**2 * 1e6,
        "GiB": peak / 2**30,
        "rmse": np.sqrt(sums[1] / sums[0]),
        "expected_rmse": np.sqrt(sums[2] / sums[0]),
    }


def small() -> Iterator[Row]:
    """Nine tiles, of about the size of the 64 in `full`."""
    yield measured(780)


def full() -> Iterator[Row]:
    """100 dates of 2,000 x 2,000."""
    yield measured(2000)


if __name__ == "__main__":
    run_parts(Path("results/tiles"), small, full)
