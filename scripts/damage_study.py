"""The measurements behind docs/finding-damage.md, all from seed 0.

Run with `python scripts/damage_study.py [PART ...]`.
"""

import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy.ndimage import gaussian_filter
from skimage import data as photos
from skimage.transform import resize
from threadpoolctl import threadpool_limits

from parts import Row, images, run_parts, unit
from ssctv_cli import LRSC, AutoSSC
from ssctv_cli.core.damage.finding import find_damage, looks_damaged
from ssctv_cli.core.metrics import clustering_error
from ssctv_cli.core.types import Array
from ssctv_cli.datasets.damage import Damage
from ssctv_cli.datasets.protocol import ImageTrials, Problem
from ssctv_cli.datasets.seeds import stream
from ssctv_cli.estimators.rivals import RobustPCA

OUT = Path("results/damage")
SEED = 0
KINDS = ("patches", "black", "salt")
# Classes a trial, for about 500 images. The constants were chosen on the first five sets.
CLASSES = {"yaleb": 8, "coil20": 8, "usps": 8, "mnist": 8, "orl": 40}
CLASSES |= {"umist": 20, "ar": 36, "pie": 12, "fashion": 8}


def trials(dataset: str, kind: str, share: float, count: int) -> list[Problem]:
    """Trials with a `share` of the pixels spoilt, and nothing to mark them."""
    data, damage = images(dataset), Damage(share, SEED, kind=kind)
    data = replace(data, per_class=data.per_class or 72)
    missing = damage.draw(dataset, data.images.shape)
    cell = ImageTrials(data, missing, CLASSES[dataset], SEED, count, damage)
    return [cell.problem(name) for name in cell.names]


def found_in(seen: Array) -> Array:
    """The mask of small grey images."""
    return np.array(find_damage(seen[:, None].__getitem__, len(seen)))


def scores(trial: Problem) -> Row:
    """PSNR over the whole image, and SCE: as the images are, and with their damage found."""
    k, found = len(np.unique(trial.truth)), found_in(trial.seen)
    model = AutoSSC(k).fit(np.where(found, np.nan, trial.seen))
    return {
        "psnr_plain": whole_psnr(trial, trial.seen),
        "psnr": whole_psnr(trial, model.restored_),
        "sce_plain": clustering_error(trial.truth, AutoSSC(k).fit_predict(trial.seen)),
        "sce": clustering_error(trial.truth, model.labels_),
        "found": 100 * found[trial.missing].mean(),
        "false": 100 * found[~trial.missing].mean(),
        "suggested": looks_damaged(trial.seen.reshape(len(found), -1), found.shape[1:]),
    }


def whole_psnr(trial: Problem, restored: Array) -> float:
    """Over all pixels, since false marks change sound ones."""
    return float(10 * np.log10((trial.peak or 1) ** 2 / np.mean((restored - trial.samples) ** 2)))


def mean_scores(problems: list[Problem]) -> Row:
    """The mean of each of the `scores`."""
    rows = [scores(trial) for trial in problems]
    return {name: np.mean([row[name] for row in rows]) for name in rows[0]}


def in_g(work: Callable[..., Any], *arguments: Any) -> float:
    """The processor time of one call."""
    start = time.process_time()
    work(*arguments)
    return (time.process_time() - start) / unit()


def table() -> Iterator[Row]:
    """L=8 and 20% spoilt, over five trials. Robust PCA runs on the first alone."""
    for dataset in ("yaleb", "coil20"):
        for kind in KINDS:
            problems = trials(dataset, kind, 0.2, 5)
            rival = whole_psnr(problems[0], RobustPCA(8).fit(problems[0].seen).cleaned_)
            yield {"dataset": dataset, "damage": kind, "psnr_rpca": rival} | mean_scores(problems)


def other_sets() -> Iterator[Row]:
    """20% spoilt, one trial."""
    for dataset in list(CLASSES)[2:]:
        for kind in KINDS:
            yield {"dataset": dataset, "damage": kind} | mean_scores(trials(dataset, kind, 0.2, 1))


def shares() -> Iterator[Row]:
    """Less and more damage on PIE, one trial."""
    for kind in KINDS:
        for share in (0.02, 0.1, 0.4):
            yield {"damage": kind, "share": share} | mean_scores(trials("pie", kind, share, 1))


def other_damage() -> Iterator[Row]:
    """Stickers of one grey each, stains that halve the light, soft clouds and stuck pixels."""
    for dataset in ("pie", "umist"):
        (trial,) = trials(dataset, "salt", 0, 1)
        clean, peak, rng = trial.seen, trial.peak or 1, stream("other damage", dataset, SEED)
        n, height, width = clean.shape
        y, x = (
            np.ogrid[:height, :width][axis] - rng.uniform(0, height, (n, 1, 1)) for axis in (0, 1)
        )
        discs = np.hypot(y, x) < width / 5
        haze = gaussian_filter(rng.normal(size=clean.shape), (0, 3, 3), mode="wrap")
        covers = {
            "stickers": (discs, peak * rng.random((n, 1, 1))),
            "stains": (discs, clean / 2),
            "clouds": ((2.5 * (haze / haze.std() - 1)).clip(0, 1), 0.9 * peak),
            "stuck": (rng.random((height, width)) < np.full((n, 1, 1), 0.02), peak),
        }
        for kind, (cover, paint) in covers.items():
            seen = (clean + cover * (paint - clean)).astype(np.float32)
            yield {"dataset": dataset, "damage": kind} | scores(
                replace(trial, seen=seen, missing=cover > 0)
            )


def clean() -> Iterator[Row]:
    """The percentage marked in sets with no damage: three trials, whole and in small parts."""
    for dataset in CLASSES:
        problems, row = trials(dataset, "salt", 0, 3), dict[str, Any](dataset=dataset)
        for name, count in {"all": None, "100": 100, "30": 30, "10": 10, "1": 1}.items():
            row[name] = 100 * np.mean([found_in(t.seen[:count]).mean() for t in problems])
        signs = [looks_damaged(t.seen.reshape(len(t.seen), -1), t.seen.shape[1:]) for t in problems]
        yield row | {"suggested": np.mean(signs)}


def speed() -> Iterator[Row]:
    """At L=8 with patches, in G: the least of three runs, and one of the slow LRSC."""
    for dataset in ("yaleb", "coil20"):
        seen = trials(dataset, "patches", 0.2, 1)[0].seen
        works: dict[str, Callable[[Array], Any]] = {
            "plain": AutoSSC(8).fit,
            "find_holes": AutoSSC(8, find_holes=True).fit,
            "search": found_in,
            "lrsc_outliers": LRSC(8, error="outliers").fit,
            "suggestion": lambda x: looks_damaged(x.reshape(len(x), -1), x.shape[1:]),
        }
        times = {
            name: min(in_g(work, seen) for _ in range(1 if "lrsc" in name else 3))
            for name, work in works.items()
        }
        yield {"dataset": dataset} | times


def scale() -> Iterator[Row]:
    """The search alone, in G an image, as the images grow in number and in size."""
    data, damage = images("fashion").images, Damage(0.2, SEED, kind="black")
    seen = np.where(damage.draw("fashion", data.shape), 0, data).astype(np.float32)
    for count in (2000, 5000, 10_000):
        yield {"images": count, "side": 28, "bands": 1, "G": in_g(found_in, seen[:count]) / count}
    for side in (250, 1000):
        scene = resize(photos.coffee(), (side, side)).astype(np.float32).transpose(2, 0, 1)
        frames = np.stack([scene] * 8)
        for i, frame in enumerate(frames):
            frame[:, i * side // 8 : (i + 1) * side // 8, : side // 2] = 0.5
        cost = in_g(find_damage, frames.__getitem__, len(frames))
        yield {"images": len(frames), "side": side, "bands": 3, "G": cost / len(frames)}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        run_parts(OUT, table, other_sets, shares, other_damage, clean, speed, scale)
