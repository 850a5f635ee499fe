"""Measure the filling of satellite series: `python scripts/clouds_study.py [PART ...]`.

The folder that SSCTV_MIRROR names must hold the cubes that docs/series.md lists. A test hides
seen pixels of some dates, and its score is the mean over those dates of the RMSE there.
`picture` draws docs/series.png from a made-up scene.
"""

import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import pandas as pd
import xarray as xr
from scipy import ndimage
from scipy.linalg import solveh_banded
from threadpoolctl import threadpool_limits

from parts import MIRROR, SEED, Row, run_parts
from ssctv_cli import SubspaceImputer
from ssctv_cli.core.repair.repairing import repair
from ssctv_cli.core.repair.rims import find_rim
from ssctv_cli.core.samples import SampleSet, grown
from ssctv_cli.core.types import Array
from ssctv_cli.reports.canvas import save_strips
from ssctv_cli.reports.montage import montage, to_rgb

DRAWS = 2
RANKS = (1, 2, 3, 4, 6, 8, 11, 15, 20, 30, 45)
SMOOTHINGS = (1e1, 1e3, 1e5, 1e7)


class Cube(NamedTuple):
    values: Array  # (dates, h, w, bands), NaN under clouds and on land
    days: Array

    @classmethod
    def of(cls, values: Array, dates: Array) -> "Cube":
        return cls(values, dates.astype("datetime64[s]").astype(float) / 86_400)

    @property
    def holes(self) -> Array:
        return np.isnan(self.values).any(axis=3)

    @property
    def cloudiness(self) -> Array:
        return self.holes[:, ~self.holes.all(axis=0)].mean(axis=1)


def landsat() -> Cube:
    stored = np.load(MIRROR / "landsat106.npz")
    return Cube.of(stored["X"][..., None], stored["times"])


def romania(clear: tuple[int, ...] = (4, 5, 7)) -> Cube:
    cube = xr.load_dataset(MIRROR / "sentinel2_cube_subset_romania_10m.nc")
    bands = cube[["B2", "B3", "B4", "B8"]].where(cube.SCL.isin(clear)).to_dataarray()
    return Cube.of(np.moveaxis(bands.values, 0, 3), cube.time.values)


def alboran() -> Cube:
    cube = xr.load_dataset(MIRROR / "alboranSST_small.nc")
    return Cube.of(cube.SST.values[..., None], cube.time.values)


def linear(table: Array, days: Array) -> Iterator[Array]:
    """The rivals take (dates, values), and yield a fill for each of their settings."""
    yield np.transpose([np.interp(days, days[v == v], v[v == v]) for v in table.T])


def whittaker(table: Array, days: Array) -> Iterator[Array]:
    """Eilers 2003: least squares, with a penalty on the second divided differences."""
    slopes = np.diff(np.eye(len(days)), axis=0) / np.diff(days)[:, None]
    bends = np.diff(slopes, axis=0) / np.sqrt(days[2:] - days[:-2])[:, None]
    penalty = np.array([np.pad(np.diag(bends.T @ bends, k), (k, 0)) for k in (2, 1, 0)])
    means = np.nanmean(table, axis=0)
    for smoothing in SMOOTHINGS:
        filled = np.empty_like(table)
        for column, values in enumerate((table - means).T):
            system = smoothing * penalty
            system[2] += (values == values) + 1e-6
            filled[:, column] = solveh_banded(system, np.nan_to_num(values), check_finite=False)
        yield filled + means


def dineof(table: Array, days: Array) -> Iterator[Array]:
    """Beckers and Rixen 2003: a truncated SVD, iterated, at one rank after the other."""
    means = np.nanmean(table, axis=0)
    holes, filled = np.isnan(table), np.nan_to_num(table - means)
    for rank in (rank for rank in RANKS if rank < len(table)):
        modes = np.linalg.eigh(filled @ filled.T)[1][:, -rank:]
        for _ in range(30):
            np.copyto(filled, modes @ (weights := modes.T @ filled), where=holes)
            modes = np.linalg.qr(filled @ weights.T)[0]
        yield filled + means


def compared(cube: Cube, hidden: Array) -> Row:
    """A rival gets the best of its settings by the true error; its time is that of them all."""
    values, dates = np.where(hidden[..., None], np.nan, cube.values), hidden.any(axis=(1, 2))
    given = SampleSet(
        values, cube.days, wanted=np.isnan(values) & ~np.isnan(cube.values).all(axis=0)
    )

    def score(filled: Array) -> float:
        errors = zip(filled[dates] - cube.values[dates], hidden[dates], strict=True)
        return float(np.mean([np.sqrt(np.mean(error[where] ** 2)) for error, where in errors]))

    def best(rival: Callable[[Array, Array], Iterator[Array]], values: Array) -> float:
        seen, filled = ~np.isnan(values).all(axis=0), np.full_like(values, np.nanmean(values))
        scores = []
        for table in rival(values[:, seen], cube.days):
            filled[:, seen] = table
            scores.append(score(filled))
        return min(scores)

    start = time.process_time()
    result = repair(given, validate=True)
    seconds, restored = time.process_time() - start, np.asarray(result.restored)
    errors = np.abs(restored - cube.values)[hidden]
    deviations = result.quality.uncertainty(np.isnan(values))[hidden]
    row = {
        "ssctv": score(restored),
        "ssctv_seconds": seconds,
        "covered": np.mean(errors <= 1.645 * deviations),
        "estimate_off_dB": 10 * np.log10(np.mean(errors**2) / np.mean(deviations**2)),
    }
    for rival in (linear, whittaker, dineof):
        start = time.process_time()
        row[rival.__name__] = best(rival, values)
        row[f"{rival.__name__}_seconds"] = time.process_time() - start
    rim = find_rim(given)
    return row | {
        "dineof_no_rims": best(dineof, given.changed(rim.removed).samples) if rim else np.nan
    }


def published() -> Iterator[Row]:
    """STFIT's 300 cases: each of 15 masks, on 20 dates at once."""
    cube, rows = landsat(), []
    for mask, cases in pd.read_csv(MIRROR / "landsat106_cases.csv").groupby("mask_frame"):
        hidden = np.zeros_like(cube.holes)
        hidden[cases.target] = cube.holes[mask]
        rows.append({"mask": mask, "stfit": cases.rmse_stfit.mean()} | compared(cube, hidden))
        yield rows[-1]
    yield pd.DataFrame(rows).mean().to_dict() | {"mask": "mean"}


def _drawn(hide: Callable[[Cube, int, np.random.Generator], Array]) -> Iterator[Row]:
    """On a third of each cube's clearest dates."""
    for make in (landsat, romania, alboran):
        cube, rng, rows = make(), np.random.default_rng(SEED), []
        clear = np.flatnonzero(cube.cloudiness <= max(0.01, np.sort(cube.cloudiness)[5]))
        for _ in range(DRAWS):
            hidden = np.zeros_like(cube.holes)
            for date in rng.choice(clear, len(clear) // 3, replace=False):
                hidden[date] = hide(cube, date, rng) & ~cube.holes[date]
            rows.append(compared(cube, hidden))
        yield {"cube": make.__name__} | pd.DataFrame(rows).mean().to_dict()


def clouds() -> Iterator[Row]:
    """A clear date gets the clouds of another, which cover 10 to 90% of it."""

    def hide(cube: Cube, date: int, rng: np.random.Generator) -> Array:
        cloudy = np.flatnonzero(np.abs(cube.cloudiness - 0.5) < 0.4)
        return cube.holes[rng.choice(cloudy[cloudy != date])]

    yield from _drawn(hide)


def empty() -> Iterator[Row]:
    """A clear date is hidden whole."""
    yield from _drawn(lambda cube, date, rng: np.ones_like(cube.holes[date]))


def bright() -> Iterator[Row]:
    """How many of Romania's filled pixels from June to August are as bright as cloud."""
    for clear in [(4, 5, 7), (4, 5, 6, 11)]:
        cube = romania(clear)
        result = repair(SampleSet(cube.values, cube.days))
        in_summer = pd.to_datetime(cube.days, unit="D").month.isin([6, 7, 8])
        blues = np.asarray(result.restored)[..., 0][cube.holes & in_summer[:, None, None]]
        yield {
            "clear": " ".join(map(str, clear)),
            "rim": result.rim,
            "bright": np.mean(blues > 1000),
        }


def picture() -> Iterator[Row]:
    """Made-up fields that grow and are harvested, under clouds whose haze the masks miss."""
    rng, side, days = np.random.default_rng(0), 96, np.arange(0.0, 300, 10)
    corners, places = (
        rng.uniform(0, side, (60, 1, 1, 2)),
        np.moveaxis(np.indices((side,) * 2), 0, 2),
    )
    fields = np.abs(places - corners).sum(axis=3).argmin(axis=0)
    ripe, length = rng.uniform(60, 240, 60), rng.uniform(40, 90, 60)
    green = np.exp(-(((days[:, None] - ripe) / length) ** 2))[:, fields, None]
    soil = (
        rng.uniform(0.6, 1, (60, 1))[fields]
        * (190, 150, 100)
        * rng.normal(1, 0.04, (side, side, 1))
    )
    truth = (
        (1 - green) * soil + green * (40, 110, 30) + rng.normal(0, 1, (len(days), side, side, 3))
    )
    vapour = ndimage.gaussian_filter(rng.normal(size=green.shape), (0, 7, 7, 0))
    vapour = vapour / vapour.std() + rng.normal(0, 0.7, (len(days), 1, 1, 1))
    vapour[16] = 9
    seen = truth + (3 * (vapour - 0.4)).clip(0, 1) * (245 - truth)
    holes = vapour > 0.6
    wider = np.array([grown(mask, 4) for mask in holes])
    strips = {"Six of 30 dates": seen}
    for title, masks in {"ssctv repair": holes, "ssctv repair --grow 4": wider}.items():
        filled = SubspaceImputer().fit_transform(np.where(masks, np.nan, seen), times=days)
        strips[title] = filled
        yield {"command": title, "rmse": np.sqrt(np.mean((filled - truth)[holes[..., 0]] ** 2))}
    shown = {title: montage(to_rgb(part[13:19], 0, 255), 6) for title, part in strips.items()}
    save_strips(shown, Path("docs/series.png"))


if __name__ == "__main__":
    cv2.setNumThreads(1)
    threadpool_limits(1)
    run_parts(Path("results/clouds"), published, clouds, empty, bright, picture)
