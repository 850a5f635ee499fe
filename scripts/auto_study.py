"""The measurements behind docs/ssc-auto.md. Run with `make auto-study [PARTS="count ablation"]`.

`ablation` and `constants` inform choices, so they use seed 1000. All else is from seed 0.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from functools import cache
from pathlib import Path
from typing import Any
from unittest.mock import patch
from zipfile import ZipFile

import cv2
import numpy as np
import pandas as pd
from PIL import Image
from sklearn.metrics import roc_auc_score

from auto_vectors import limits, tables, unions
from parts import CONFIGS, DATA, MIRROR, Row, images, problems, run_parts
from ssctv_cli import AutoSSC
from ssctv_cli.core.auto.choice import choose
from ssctv_cli.core.graphs.spectral import cut_graph
from ssctv_cli.core.metrics import clustering_error, mistakes, psnr
from ssctv_cli.core.repair.alignment import Lineup
from ssctv_cli.core.repair.completion import Donors, complete
from ssctv_cli.core.repair.fills import mean_fill
from ssctv_cli.core.rows import unit_rows
from ssctv_cli.core.types import Array
from ssctv_cli.datasets.catalog import IMAGE_SETS
from ssctv_cli.datasets.damage import Damage
from ssctv_cli.datasets.protocol import Problem, image_trials
from ssctv_cli.datasets.seeds import stream
from ssctv_cli.datasets.sources.faces import YALE_B

OUT = Path("results/auto")
AUTO = "ssctv_cli.core.auto"
# Each constant of the clustering, with a lower and a higher value.
CONSTANTS = {
    "views._COARSE": (7, 13),
    "views._FINE": (12, 20),
    "spaces._DIMENSIONS": ((4, 150), (4, 500)),
    "spaces._RIDGE": (2, 12),
    "metric._PAIRS": (2, 7),
    "metric._EVENING": (1, 12),
    "metric._FADING": (4, 25),
    "choice._LINKS": ((3, 9), (3, 18)),
    "choice._SHAPE_BONUS": (0, 0.3),
    "judging._BORDERS": (0.3, 0.7),
}


def whole(dataset: str, seed: int = 0, per_class: int | None = None) -> Problem:
    """Every class of a set, with 20% missing."""
    trials = image_trials(images(dataset), Damage(0.2, seed), "all", 1, DATA, per_class)
    return trials.problem("0")


def with_holes(clean: Array, *purpose: object) -> Array:
    """`clean` with 20% missing, in blocks whose sides keep their share of the width."""
    damage = Damage(0.2, max_side=min(10, clean.shape[2] // 3))
    damaged = clean.astype(np.float32)
    damaged[damage.draw("/".join(map(str, purpose)), clean.shape)] = np.nan
    return damaged


def error(damaged: Array, truth: Array) -> float:
    """SSC-Auto's SCE, given the number of clusters."""
    return clustering_error(truth, AutoSSC(len(set(truth))).fit_predict(damaged))


def count() -> Iterator[Row]:
    """The estimated number of clusters at 20% missing."""

    def share(cases: Iterable[tuple[Array, int]]) -> float:
        return 100 * float(np.mean([AutoSSC().fit(X).n_clusters_ == k for X, k in cases]))

    for dataset in IMAGE_SETS:
        found = AutoSSC().fit(whole(dataset).damaged()).n_clusters_
        yield {"case": dataset, "classes": images(dataset).n_classes, "found": found}
    for dataset in ("yaleb", "umist", "ar", "pie"):
        trial = whole(dataset, per_class=13)
        few = trial.damaged()[np.isin(trial.truth, np.unique(trial.truth)[:10])]
        yield {
            "case": f"{dataset}, 13 each",
            "classes": 10,
            "found": AutoSSC().fit(few).n_clusters_,
        }
    for dataset in CONFIGS:
        trials = [(t.damaged(), k) for k in (3, 5, 8) for t in problems(dataset, k, 0.2)]
        yield {"case": f"{dataset}, Table 1", "exact %": share(trials)}
        single = [(trial.damaged(), 1) for trial in problems(dataset, 1, 0.2)]
        yield {"case": f"{dataset}, one class", "exact %": share(single)}
    noise = [(stream("noise", n).random((n, 24, 24)), 1) for n in (50, 100, 200, 400, 800)]
    yield {"case": "noise", "exact %": share(noise)}


def steadiness() -> Iterator[Row]:
    """The count on five draws of 94% of a set of at most 500 images, at 20% missing."""
    for dataset in IMAGE_SETS:
        trial, rng = whole(dataset), stream("steadiness", dataset, 0)
        classes = rng.permutation(np.unique(trial.truth))[:20]
        damaged = trial.damaged()[np.isin(trial.truth, classes)][:500]
        draws = (rng.permutation(damaged)[: int(0.94 * len(damaged))] for _ in range(5))
        counts = [AutoSSC().fit(draw).n_clusters_ for draw in draws]
        row = {"dataset": dataset, "images": len(damaged), "classes": len(classes)}
        yield row | {"least": min(counts), "most": max(counts)}


def offsets() -> Iterator[Row]:
    """Yale B, L=5, cut from the full-size images up to three working pixels off, 20% missing."""
    with ZipFile(MIRROR / "CroppedYale.zip") as archive:
        names = sorted(n for n in archive.namelist() if re.search(YALE_B.members + "$", n))
        people = np.array([Image.open(archive.open(n)) for n in names]).reshape(38, 64, 192, 168)
    errors = []
    for index in range(40):
        rng = stream("offsets", index, 0)
        order, crops = rng.permutation(5 * 64), []
        for image in np.concatenate(rng.choice(people, 5, replace=False))[order]:
            top, left = rng.integers(0, 25, 2)
            crop = image[top : top + 168, left : left + 144]
            crops.append(cv2.resize(crop, (36, 42), interpolation=cv2.INTER_AREA))
        errors.append(error(with_holes(np.array(crops), "offsets", index), order // 64))
    yield {"trials": len(errors), "mean sce": np.mean(errors), "worst": max(errors)}


def unequal() -> Iterator[Row]:
    """Four classes of unequal sizes at 20% missing, twenty trials."""
    sizes = {"yaleb": (64, 48, 32, 21), "usps": (200, 100, 50, 25), "coil20": (72, 54, 36, 24)}
    for dataset in CONFIGS:
        data, rng, errors = images(dataset), stream("unequal", dataset, 0), []
        damaged = np.where(Damage(0.2).mask(dataset, data.images.shape, DATA), np.nan, data.images)
        for _ in range(20):
            classes = rng.permutation(np.unique(data.labels))
            members = (rng.permutation(np.flatnonzero(data.labels == c)) for c in classes)
            rows = np.concatenate([next(members)[:size] for size in sizes[dataset]])
            errors.append(error(damaged[rows], data.labels[rows]))
        yield {"dataset": dataset, "sizes": sizes[dataset], "sce": np.mean(errors)}


def crops() -> Iterator[Row]:
    """Each image moved by up to so many pixels, turned or scaled, then 20% missing."""
    moves = [(pixels, 0, 0) for pixels in range(4)] + [
        (0, 6, 0),
        (0, 0, 0.06),
        (2, 3, 0.03),
        (3, 6, 0.06),
    ]
    for dataset, trials in {"yaleb": problems("yaleb", 5, 0, 5), "orl": [whole("orl")]}.items():
        for pixels, degrees, zoom in moves:
            scores = []
            for index, trial in enumerate(trials):
                rng, size, moved = stream("crops", index), trial.samples.shape[:0:-1], []
                for image in trial.samples:
                    turn, scale = rng.uniform(-1, 1, 2) * (degrees, zoom)
                    warp = cv2.getRotationMatrix2D((size[0] / 2, size[1] / 2), turn, 1 + scale)
                    warp[:, 2] += rng.integers(-pixels, pixels + 1, 2)
                    moved.append(cv2.warpAffine(image, warp, size, borderMode=cv2.BORDER_REPLICATE))
                damaged = with_holes(np.array(moved), dataset, index)
                model = AutoSSC(len(set(trial.truth))).fit(damaged)
                quality = psnr(np.array(moved), model.restored_, np.isnan(damaged), trial.peak)
                scores.append((clustering_error(trial.truth, model.labels_), quality))
            row = {"dataset": dataset, "pixels": pixels, "degrees": degrees, "zoom": zoom}
            yield row | dict(zip(["sce", "psnr"], np.mean(scores, axis=0), strict=True))


def variants() -> Iterator[Row]:
    """Other forms of the sets, from at most 30 images a class."""
    for dataset in IMAGE_SETS:
        trial, few = whole(dataset, per_class=30), whole(dataset, per_class=6)
        half = [side // 2 for side in trial.samples.shape[:0:-1]]
        tints = stream("tints").uniform(0.5, 1, (len(trial.truth), 1, 1, 3))
        forms = {
            "as it is": trial.samples,
            "half size": np.array(
                [cv2.resize(x, half, interpolation=cv2.INTER_AREA) for x in trial.samples]
            ),
            "random tints": trial.samples[..., None] * tints,
        }
        row = {form: error(with_holes(X, dataset), trial.truth) for form, X in forms.items()}
        row["plain vectors"] = error(trial.damaged().reshape(len(tints), -1), trial.truth)
        yield {"dataset": dataset} | row | {"six a class": error(few.damaged(), few.truth)}


def confidence() -> Iterator[Row]:
    """How well low confidence finds the mistakes, on the whole sets that have some."""
    for dataset in ("orl", "umist", "ar-scarf", "usps", "mnist", "fashion"):
        trial = whole(dataset)
        model = AutoSSC(images(dataset).n_classes).fit(trial.damaged())
        wrong, trust = mistakes(trial.truth, model.labels_), model.confidence_
        low = trust <= np.quantile(trust, 0.1)
        yield {
            "dataset": dataset,
            "auroc": roc_auc_score(wrong, -trust),
            "sce, least confident tenth": 100 * wrong[low].mean(),
            "sce, the rest": 100 * wrong[~low].mean(),
        }


@cache
def completed(dataset: str) -> tuple[Array, Donors, Array]:
    """At most 150 images a class from seed 1000: their rows, their completion, and their labels."""
    trial = whole(dataset, 1000, 150)
    rows = trial.damaged().reshape(len(trial.truth), -1) / np.float32(trial.peak)
    shown = np.fmax.reduce(rows, axis=1) > 0
    return rows[shown], complete(rows[shown], trial.samples.shape[1:])[1], trial.truth[shown]


def errors(change: Any, only: str | None = None, cut: str = "merging", fill: str = "") -> Row:
    """The error on each set while `change`, a context manager, is in force."""
    row = {}
    for dataset in IMAGE_SETS:
        rows, donors, truth = completed(dataset)
        if fill == "mean":
            atoms = unit_rows(mean_fill(rows, donors.shape))
            donors = Donors(atoms, donors.observed, donors.shape, donors.mirrored)
        with change:
            result = choose(Lineup(donors, None), len(set(truth)), only).cut
        if cut == "spectral":
            result = cut_graph(result.graph, len(set(truth)), donors.atoms, seed=0)
        row[dataset] = clustering_error(truth, result.labels)
    return row | {"mean": np.mean(list(row.values()))}


def ablation() -> Iterator[Row]:
    """One stage removed at a time."""
    same = nullcontext()
    unlearned = patch(f"{AUTO}.spaces.learned_metric", lambda x, _: np.eye(x.shape[1], dtype="f4"))
    yield {"variant": "everything"} | errors(same)
    yield {"variant": "mean fill for completion"} | errors(same, fill="mean")
    yield {"variant": "no learned metric"} | errors(unlearned)
    yield {"variant": "spectral cut for merging"} | errors(same, cut="spectral")
    yield {"variant": "only the normalised cut"} | errors(patch(f"{AUTO}.choice._POWERS", (1.0,)))
    for view in ("shape", "texture", "contrast"):
        yield {"variant": f"only the {view} view"} | errors(same, only=view)


def constants() -> Iterator[Row]:
    """Each constant moved both ways, and the error of a value chosen without the set it meets."""
    chosen = errors(nullcontext())
    for name, values in CONSTANTS.items():
        lower, higher = (errors(patch(f"{AUTO}.{name}", value)) for value in values)
        table = pd.DataFrame([chosen, lower, higher]).drop(columns="mean")
        left_out = [table[s][table.drop(columns=s).mean(axis=1).idxmin()] for s in table]
        yield {
            "constant": name,
            "other values": values,
            "lower": lower["mean"],
            "chosen": chosen["mean"],
            "higher": higher["mean"],
            "chosen on the other sets": np.mean(left_out),
        }


if __name__ == "__main__":
    on_images = (count, steadiness, offsets, unequal, crops, variants, confidence)
    run_parts(OUT, unions, limits, tables, *on_images, ablation, constants)
