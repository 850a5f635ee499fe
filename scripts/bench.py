"""Time and memory, beside the peers'. Run with `make bench [PARTS="methods scale"]`.

G is the time of one float32 product (512 x 2016) @ (2016 x 512) on one thread, in the same run.
"""

import shutil
import sys
import time
import timeit
import warnings
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage
from scipy.io import loadmat
from sklearn.cluster import SpectralClustering
from sklearn.impute import KNNImputer
from sklearn.preprocessing import normalize
from threadpoolctl import threadpool_limits

from parts import (
    CONFIGS,
    MIRROR,
    SSCTV,
    Row,
    images,
    measure,
    problems,
    run_parts,
    settings,
    unit,
)
from ssctv_cli import SubspaceImputer
from ssctv_cli.core.metrics import clustering_error, psnr
from ssctv_cli.datasets.damage import Damage
from ssctv_cli.datasets.rendered import painted_balls
from ssctv_cli.estimators.registry import make_method

OUT = Path("results/benchmark")
FIT = """
import sys, time, numpy as np
from ssctv_cli import AutoSSC
model, images = AutoSSC(int(sys.argv[1])), np.load(sys.argv[2])
AutoSSC().fit(images[:300])
start = time.perf_counter()
np.save(sys.argv[2], model.fit(images).labels_)
print(time.perf_counter() - start)
"""


class LibraryPeer:
    """What scikit-learn alone offers: `KNNImputer`, then spectral clustering of ten neighbours."""

    def __init__(self, n_clusters: int) -> None:
        self.spectral = SpectralClustering(n_clusters, affinity="nearest_neighbors", random_state=0)

    def fit(self, images: NDArray) -> None:
        """Set `restored_` and `labels_`."""
        rows = KNNImputer().fit_transform(images.reshape(len(images), -1))
        self.restored_ = rows.reshape(images.shape)
        self.labels_ = self.spectral.fit_predict(normalize(rows))


def methods() -> Iterator[Row]:
    """L=8, 30% missing, one thread: the median time and the mean scores of Table 1's 20 trials."""
    for dataset in CONFIGS:
        trials, rows = problems(dataset, 8, 0.3), []
        models = {
            name: make_method(name, 8, 0, **settings(dataset, name))
            for name in ("ssc-ave", "ssc-tv", "ssc-auto")
        }
        models["peer"] = LibraryPeer(8)
        for name, fill in product(("ssc-omp", "ensc"), ("mean", "low-rank")):
            models[f"{name}, {fill} fill"] = make_method(name, 8, 0, fill=fill)
        with threadpool_limits(1):
            for model in models.values():
                model.fit(trials[0].damaged()[:100])
            for trial in trials:  # methods take turns, so that all meet the same machine load
                for name, model in models.items():
                    seconds = timeit.timeit(lambda m=model, t=trial: m.fit(t.damaged()), number=1)
                    quality = psnr(trial.samples, model.restored_, trial.missing, trial.peak)
                    rows.append(
                        (name, seconds, clustering_error(trial.truth, model.labels_), quality)
                    )
        table = pd.DataFrame(rows, columns=["method", "seconds", "sce", "psnr"])
        table = table.groupby("method", sort=False).agg(
            {"seconds": "median", "sce": "mean", "psnr": "mean"}
        )
        table["G"] = (table["seconds"] / unit()).round()
        table["over_peer"] = table["seconds"] / table["seconds"]["peer"]
        table["G_ms"] = 1000 * unit()
        yield from ({"dataset": dataset} | row for row in table.reset_index().to_dict("records"))


def mnist(count: int) -> tuple[NDArray, NDArray]:
    """The test set and, past 10,000, shifted and rotated copies of it, which serve timing only."""
    copies, labels = [images("mnist").images], images("mnist").labels
    for copy in range(1, -(-count // 10_000)):
        turned = ndimage.rotate(copies[0], 3 * copy - 10.5, axes=(1, 2), reshape=False, order=1)
        copies.append(np.roll(turned, (copy % 3 - 1, copy // 3 - 1), axis=(1, 2)))
    return np.concatenate(copies)[:count], np.resize(labels, count)


def scale() -> Iterator[Row]:
    """One fit in a process of its own, on all cores."""
    balls = painted_balls(1000, 10)
    runs = [("mnist, clean", *mnist(10_000), 0), ("1,000 classes", balls.images, balls.labels, 0.2)]
    runs += [("mnist", *mnist(count), 0.2) for count in (2500, 10_000, 70_000)]
    for what, clean, truth, spa in runs:
        with TemporaryDirectory() as folder:
            path, missing = Path(folder, "images.npy"), Damage(spa).draw("mnist", clean.shape)
            np.save(path, np.where(missing, np.float32("nan"), clean))
            usage, (seconds,) = measure(sys.executable, "-c", FIT, len(set(truth)), path)
            sce = clustering_error(truth, np.load(path)) if len(truth) <= 10_000 else np.nan
        times = {"seconds": float(seconds), "G": round(float(seconds) / unit())}
        yield {"what": what, "n": len(truth), **times, "GiB": usage["GiB"], "sce": sce}


def cores() -> Iterator[Row]:
    """The fit of 10,000 digits, on one core and on two."""
    clean = mnist(10_000)[0]
    for count in (1, 2):
        with TemporaryDirectory() as folder:
            path = Path(folder, "images.npy")
            np.save(
                path, np.where(Damage(0.2).draw("mnist", clean.shape), np.float32("nan"), clean)
            )
            pinned = ("taskset", "-c", f"0-{count - 1}", sys.executable, "-c", FIT, 10, path)
            yield {"cores": count, "seconds": float(measure(*pinned)[1][0])}


def photos() -> Iterator[Row]:
    """500 colour PNG files of 1000 x 1000 with grain and transparent holes, against Pillow."""
    data, rng = painted_balls(5, 100, side=125), np.random.default_rng(0)
    missing = Damage(0.15, max_side=25).draw("photos", data.images.shape)
    with TemporaryDirectory() as scratch:
        folder, copies = Path(scratch, "photos"), Path(scratch, "copies")
        copies.mkdir()
        for i, (small, label) in enumerate(zip(data.images, data.labels, strict=True)):
            grey = np.asarray(Image.fromarray(small).resize((1000, 1000), Image.Resampling.BICUBIC))
            colour = grey[..., None] * np.float32([0.9, 0.7, 0.5]) + rng.integers(
                0, 8, (1000, 1000, 3)
            )
            alpha = 255 * ~missing[i].repeat(8, axis=0).repeat(8, axis=1)
            (folder / str(label)).mkdir(parents=True, exist_ok=True)
            photo = Image.fromarray(np.dstack([colour, alpha]).astype(np.uint8))
            photo.save(folder / f"{label}/{i}.png", compress_level=1)
        flags = ["-k", 5, "--truth", "subfolders", "--out", Path(scratch, "out")]
        ours, lines = measure(*SSCTV, "cluster", folder, *flags)
        yield {"what": "ssctv cluster", **ours, "result": next(x for x in lines if "SCE" in x)}
        start = time.perf_counter()
        for path in folder.rglob("*.png"):
            Image.open(path).save(copies / path.name, compress_level=1)
        yield {"what": "Pillow, read and rewrite", "seconds": time.perf_counter() - start}


def commands() -> Iterator[Row]:
    """Whole commands, imports included: the first start, which compiles, and a later one."""
    with TemporaryDirectory() as scratch:
        out = ["--out", Path(scratch, "out")]
        for name, data in {
            "small": painted_balls(3, 20, 24),
            "large": painted_balls(10, 1000, 32),
        }.items():
            missing = Damage(0.2).draw(name, data.images.shape)
            (folder := Path(scratch, name)).mkdir()
            for i, image in enumerate(np.stack([data.images, np.uint8(255) * ~missing], axis=3)):
                Image.fromarray(image).save(folder / f"{i}.png")
        imports = (sys.executable, "-c", "import numba, pandas, sklearn.cluster")
        yield {"command": "importing numba, pandas and sklearn.cluster", **measure(*imports)[0]}
        np.save(path := Path(scratch, "large.npy"), np.where(missing, np.nan, data.images))
        yield {
            "command": "the fit of those 10,000",
            "seconds": float(measure(sys.executable, "-c", FIT, 10, path)[1][0]),
        }
        runs = {
            "--help": ["--help"],
            "demo": ["demo", *out],
            "cluster, 60 files": ["cluster", Path(scratch, "small"), *out],
            "cluster, 10,000 files": ["cluster", Path(scratch, "large"), "-k", 10, *out],
            "repair, 60 files": ["repair", Path(scratch, "small"), *out],
            "motion oc1R2RC.mat": ["motion", MIRROR / "oc1R2RC.mat", *out],
            "video bikes.mp4": ["video", MIRROR / "bikes.mp4", *out],
        }
        for i, (what, arguments) in enumerate(runs.items()):
            if any(
                isinstance(a, Path) and a.parent == MIRROR and not a.exists() for a in arguments
            ):
                continue
            starts = []
            for _ in range(2):
                shutil.rmtree(out[1], ignore_errors=True)
                starts.append(measure(*SSCTV, *arguments, NUMBA_CACHE_DIR=f"{scratch}/cache{i}")[0])
            yield {"command": what, "first_seconds": starts[0]["seconds"], **starts[1]}


def bands() -> Iterator[Row]:
    """12 crops of Salinas, 32 x 32 with 100 bands, in processor time."""
    scene = loadmat(MIRROR / "SalinasA_corrected.mat")["salinasA_corrected"][..., :200:2]
    corners = np.random.default_rng(0).integers(50, size=(12, 2))
    crops = np.array([scene[y : y + 32, x : x + 32] for y, x in corners], np.float32)
    crops[Damage(0.2, max_side=8).draw("bands", crops.shape[:3])] = np.nan
    SubspaceImputer().fit(crops[:3, ..., :3])
    start = time.process_time()
    SubspaceImputer().fit(crops)
    yield {"G": round((time.process_time() - start) / unit())}


def busy() -> Iterator[Row]:
    """`ssctv repair` of 4,000 digits: alone, and two at once."""
    with TemporaryDirectory() as folder:
        clean, path = mnist(4000)[0], Path(folder, "digits.npy")
        np.save(path, np.where(Damage(0.2).draw("mnist", clean.shape), np.float32("nan"), clean))

        def repair(out: str) -> float:
            return measure(*SSCTV, "repair", path, "--out", Path(folder, out))[0]["seconds"]

        alone = min(repair("first"), repair("second"))
        with ThreadPoolExecutor(2) as pool:
            both = max(pool.map(repair, ["left", "right"]))
    yield {"alone": alone, "two_at_once": both, "ratio": both / alone}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    run_parts(OUT, methods, commands, photos, bands, busy, cores, scale)
