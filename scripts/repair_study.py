"""Measure repair against simple rivals: `python scripts/repair_study.py [PART ...]`.

The folder that SSCTV_MIRROR names must hold the COIL-20 and Yale B archives, and for footage and
bands `clips/shop.avi`, `clips/escalator.avi`, `bikes.mp4` and `SalinasA_corrected.mat`.
`picture` and `depth` draw docs/repair.png and docs/depth.png from data that comes with
scikit-image.
"""

import re
import time
import warnings
import zipfile
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
from matplotlib import colormaps
from scipy.io import loadmat
from skimage import data as photographs
from skimage.restoration import inpaint_biharmonic
from sklearn.datasets import load_breast_cancer, load_diabetes, load_digits, load_iris, load_wine
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer, KNNImputer
from threadpoolctl import threadpool_limits

from parts import CONFIGS, MIRROR, SEED, Row, problems, run_parts, unit
from ssctv_cli import SubspaceImputer
from ssctv_cli.core.metrics import psnr
from ssctv_cli.core.repair.repairing import repair
from ssctv_cli.core.samples import SampleSet, depths
from ssctv_cli.core.types import Array
from ssctv_cli.datasets.damage import Damage
from ssctv_cli.estimators.fills import fill_holes
from ssctv_cli.files.video import open_video
from ssctv_cli.reports.canvas import new_figure, save_figure, save_strips, show_picture
from ssctv_cli.reports.montage import montage, to_rgb

PHOTOS = "camera astronaut coffee chelsea moon rocket coins brick grass cell retina clock"


def archive(name: str, pattern: str) -> Array:
    with zipfile.ZipFile(MIRROR / name) as files:
        names = [name for name in files.namelist() if re.search(pattern, name)]
        names.sort(key=lambda name: [int(number) for number in re.findall(r"\d+", name)])
        return np.array([cv2.imdecode(np.frombuffer(files.read(n), np.uint8), 0) for n in names])


def coil(objects: str) -> Array:
    return archive("coil-20-proc.zip", rf"obj({objects})__\d+\.png")


def clip(name: str, size: tuple[int, int] | None = None, grey: bool = True) -> Array:
    return np.array([frame.pixels for frame in open_video(MIRROR / name).frames(size, grey=grey)])


def photo(name: str, side: int) -> Array:
    image = getattr(photographs, name)()
    image = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) if image.ndim == 3 else image
    square = image[: min(image.shape), : min(image.shape)]
    return cv2.resize(square, (side, side), interpolation=cv2.INTER_AREA)


def grainy(images: Array) -> Array:
    noise = np.random.default_rng(0).normal(0, 2, images.shape)
    return np.rint(images + noise).clip(0, 255).astype(np.uint8)


def blocks(images: Array) -> Array:
    """20% lost, in squares with sides up to a quarter of the width."""
    return Damage(0.2, SEED, max_side=images.shape[2] // 4).draw("repair", images.shape)


def centre(images: Array) -> Array:
    missing, (height, width) = np.zeros(images.shape[:3], bool), images.shape[1:3]
    missing[:, 3 * height // 8 : 5 * height // 8, 3 * width // 8 : 5 * width // 8] = True
    return missing


def scattered(images: Array) -> Array:
    return np.random.default_rng(0).random(images.shape[:3]) < 0.9


def interlaced(images: Array) -> Array:
    frames, rows, _ = np.indices(images.shape[:3])
    return (frames + rows) % 2 == 0


def lasting(images: Array) -> Array:
    """Blocks that stay for ten frames."""
    return blocks(images[::10]).repeat(10, axis=0)[: len(images)]


def blanks(images: Array) -> Array:
    missing = blocks(images)
    missing[3::8] = True
    return missing


def with_holes(images: Array, missing: Array) -> Array:
    damaged = images.astype(np.float32)
    damaged[missing] = np.nan
    return damaged


def telea(images: Array, missing: Array) -> Array:
    pairs = zip(np.rint(images).astype(np.uint8), missing.astype(np.uint8), strict=True)
    return np.array([cv2.inpaint(image, holes, 3, cv2.INPAINT_TELEA) for image, holes in pairs])


def rivals(images: Array, missing: Array) -> Iterator[tuple[str, Array]]:
    damaged, bands = with_holes(images, missing), -1 if images.ndim == 4 else None
    yield "telea", telea(np.nan_to_num(damaged), missing)
    if not missing.all(axis=(1, 2)).any():  # it refuses a blank image
        pairs = zip(np.nan_to_num(damaged), missing, strict=True)
        yield "biharmonic", np.array([inpaint_biharmonic(*p, channel_axis=bands) for p in pairs])
    if len(images) > 1:
        with warnings.catch_warnings(action="ignore"):  # of pixels that no image shows
            median = np.nan_to_num(np.nanmedian(damaged, axis=0), nan=float(np.nanmean(damaged)))
        yield "median", np.broadcast_to(median, images.shape)
        yield "knn", fill_holes(damaged, "knn")


def compared(case: str, images: Array, missing: Array) -> Row:
    damaged, start = with_holes(images, missing), time.process_time()
    result = repair(SampleSet(damaged, white=255), validate=True)
    restored, quality = result.restored, result.quality
    cost = (time.process_time() - start) / unit() / len(images)
    scores = {name: psnr(images, filled, missing, 255) for name, filled in rivals(images, missing)}
    ours, errors = psnr(images, restored, missing, 255), np.abs(restored - images)[missing]
    return {
        "case": case,
        "images": len(images),
        "psnr": ours,
        "expected": quality.expected_psnr,
        "covered": np.mean(errors <= 1.645 * quality.uncertainty(np.isnan(damaged))[missing]),
        "lead": ours - max(scores.values()),
        "no_donor": quality.no_donor.sum(),
        "G_an_image": cost,
    } | scores


def sets() -> Iterator[Row]:
    """Whole sets at their own sizes, with blocks missing."""
    for case, images in {
        "COIL-20": coil("3|6|12|18|20"),
        "Yale B": archive("CroppedYale.zip", r"yaleB(03|06|12|19|21)_P00A[+-]"),
        "shop": clip("clips/shop.avi"),
        "escalator": clip("clips/escalator.avi"),
    }.items():
        yield compared(case, images, blocks(images))


def cases() -> Iterator[Row]:
    """Inputs on which a simple method might be better."""
    rng, shop = np.random.default_rng(0), clip("clips/shop.avi")
    unrelated = np.array([photo(name, 160) for name in PHOTOS.split()])
    scene = photo("chelsea", 240)
    crops = grainy(np.array([scene[y:, x:][:160, :160] for y, x in rng.integers(40, size=(12, 2))]))
    for case, images, damage in [
        ("unrelated photos", unrelated, blocks),
        ("one image", photo("astronaut", 256)[None], blocks),
        ("one large image", photographs.retina()[None, 200:1100, 200:1100], blocks),
        ("two images", shop[[10, 30]], blocks),
        ("shifted crops", crops, blocks),
        ("a still scene with grain", grainy(unrelated[[2] * 30]), blocks),
        ("a moving camera, in colour", clip("bikes.mp4", (102, 240), False)[140:180], blocks),
        ("one hole in all: footage", shop[:20], centre),
        ("one hole in all: an object", coil("9")[::3], centre),
        ("one hole in all: crops", crops, centre),
        ("90% scattered: footage", shop[:20], scattered),
        ("90% scattered: unrelated", unrelated[:6], scattered),
        ("interlaced footage", shop[:20], interlaced),
        ("holes that last", shop[:40], lasting),
        ("blank images", coil("9")[::2], blanks),
    ]:
        yield compared(case, images, damage(images))
    bands = loadmat(MIRROR / "SalinasA_corrected.mat")["salinasA_corrected"].transpose(2, 0, 1)
    dead = np.broadcast_to(rng.random((len(bands), 1, bands.shape[2])) < 0.1, bands.shape)
    yield compared("Salinas, dead columns", (bands - bands.min()) / np.ptp(bands) * 255, dead)


def small() -> Iterator[Row]:
    """L=8, 30% missing: the mean scores and the median time of Table 1's 20 trials."""
    for dataset in CONFIGS:
        rows = []
        for problem in problems(dataset, 8, 0.3):
            damaged, start = problem.damaged(), time.process_time()
            model = SubspaceImputer().fit(damaged)
            seconds, peak = time.process_time() - start, float(np.ptp(problem.samples))
            found = psnr(problem.samples, model.restored_, problem.missing, peak)
            rows.append((found, abs((model.expected_psnr_ or np.nan) - found), seconds))
        found, miss, times = np.transpose(rows)
        yield {
            "dataset": dataset,
            "psnr": found.mean(),
            "estimate_off_mean": miss.mean(),
            "estimate_off_most": miss.max(),
            "G": np.median(times) / unit(),
        }


def haze() -> Iterator[Row]:
    """The error in the holes if white fades over three pixels around them, over that without."""
    for case, images in {
        "Yale B": archive("CroppedYale.zip", r"yaleB03_P00A[+-]")[:40, ::2, ::2],
        "COIL-20": coil("9")[::2],
        "shop": clip("clips/shop.avi")[:150:6],
    }.items():
        missing = Damage(0.1, SEED, max_side=images.shape[2] // 4).draw("haze", images.shape)
        cover = (1 - np.array([depths(~holes) for holes in missing]) / 4).clip(0)
        sharp, hazy = (
            psnr(images, repair(SampleSet(with_holes(given, missing))).restored, missing, 255)
            for given in (images, images + cover * (255 - images))
        )
        yield {"case": case, "sharp": sharp, "hazy": hazy, "ratio": 10 ** ((sharp - hazy) / 20)}


def jpegs() -> Iterator[Row]:
    """Photos with scratches of one colour and exact masks, stored as JPEG."""
    names, rng = ("astronaut", "coffee", "chelsea", "rocket"), np.random.default_rng(SEED)
    images = np.array([getattr(photographs, name)()[50:290, 100:420] for name in names])
    for colour, width, quality in product([(255, 255, 255), (255, 0, 0)], (2, 6), (75, 95)):
        lines = np.zeros(images.shape[:3], np.uint8)
        for plane in lines:
            cv2.polylines(plane, rng.integers(300, size=(5, 2, 2), dtype=np.int32), False, 1, width)
        missing = lines > 0
        scratched = np.where(missing[..., None], np.uint8(colour), images)
        options = [cv2.IMWRITE_JPEG_QUALITY, quality]
        coded = [cv2.imencode(".jpg", image[..., ::-1], options)[1] for image in scratched]
        stored = np.array([cv2.imdecode(each, cv2.IMREAD_COLOR)[..., ::-1] for each in coded])
        ours = repair(SampleSet(with_holes(stored, missing), white=255, is_lossy=True)).restored
        yield {
            "colour": "white" if colour[1] else "red",
            "width": width,
            "quality": quality,
            "psnr": psnr(images, ours, missing, 255),
            "telea": psnr(images, telea(stored, missing), missing, 255),
        }


def tables() -> Iterator[Row]:
    """20% missing, five draws: the RMSE in standard deviations. Rivals get standardised columns."""
    for load in (load_iris, load_wine, load_breast_cancer, load_diabetes, load_digits):
        table, rng, rows = load().data, np.random.default_rng(SEED), []
        table = table[:600, table[:600].std(axis=0) > 0]
        truth = (table - table.mean(axis=0)) / table.std(axis=0)
        for _ in range(5):
            missing = rng.random(table.shape) < 0.2
            damaged, model = np.where(missing, np.nan, truth), SubspaceImputer()
            with warnings.catch_warnings(action="ignore"):  # IterativeImputer seldom converges
                errors = {
                    type(each).__name__: np.abs(each.fit_transform(damaged) - truth)[missing]
                    for each in (model, KNNImputer(), IterativeImputer(random_state=0))
                }
            covered = np.mean(errors["SubspaceImputer"] <= 1.645 * model.uncertainty_[missing])
            rows.append(
                {k: np.sqrt(np.mean(e**2)) for k, e in errors.items()} | {"covered": covered}
            )
        yield {"table": load.__name__.removeprefix("load_")} | pd.DataFrame(rows).mean().to_dict()


def picture() -> Iterator[Row]:
    """Three bursts of a hand-held camera, imitated by turning and moving a photograph."""
    rng, bursts = np.random.default_rng(0), []
    for name, middle in {
        "astronaut": (225, 130),
        "chelsea": (235, 150),
        "coffee": (300, 170),
    }.items():
        for _ in range(10):
            move = cv2.getRotationMatrix2D(middle, rng.uniform(-3, 3), rng.uniform(0.97, 1.03))
            move[:, 2] += rng.uniform(-8, 8, 2) + 112 - np.array(middle)
            source = getattr(photographs, name)()
            frame = cv2.warpAffine(
                source, move, (224, 224), None, cv2.INTER_CUBIC, cv2.BORDER_REFLECT
            )
            bursts.append(frame * rng.uniform(0.85, 1))
    images = grainy(np.array(bursts))
    missing = Damage(0.25, per_image=True, max_side=56).draw("picture", images.shape)
    damaged = with_holes(images, missing)
    strips = {"30 photos, a quarter of each missing": damaged}
    for title, filled in {
        "Inpainting (Telea)": telea(images, missing),
        "ssctv repair": repair(SampleSet(damaged, white=255)).restored,
    }.items():
        quality = psnr(images, filled, missing, 255)
        strips[f"{title}: {quality:.1f} dB in the holes"] = filled
        yield {"method": title, "psnr": quality}
    shown = {title: montage(to_rgb(part[::6], 0, 255), 5) for title, part in strips.items()}
    save_strips(shown, Path("docs/repair.png"))


def depth() -> Iterator[Row]:
    """A measured depth map, with the holes that its scanner left. Nobody knows their values."""
    photo, _, disparity = (each[::2, ::2] for each in photographs.stereo_motorcycle())
    given = np.where(np.isinf(disparity), np.nan, disparity)
    model = SubspaceImputer().fit(given[None])
    colours = colormaps["turbo"].with_extremes(bad="white")
    panels = {
        "A scene": photo,
        "Its measured depth; holes are white": colours((given - 5) / 57),
        "ssctv repair": colours((model.restored_[0] - 5) / 57),
        "Where it is unsure": colormaps["Greys"](model.uncertainty_[0] / 8),
    }
    figure = new_figure(11, 2.2)
    for axes, (title, panel) in zip(figure.subplots(1, 4), panels.items(), strict=True):
        show_picture(axes, panel, title)
    save_figure(figure, Path("docs/depth.png"))
    yield {"missing": np.isnan(given).mean(), "expected_rmse": model.quality_.expected_rmse}


if __name__ == "__main__":
    cv2.setNumThreads(1)
    threadpool_limits(1)
    run_parts(Path("results/repair"), sets, cases, small, haze, jpegs, tables, picture, depth)
