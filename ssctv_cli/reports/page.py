"""report.html: a page for judging repairs and clusters, which works offline."""

from base64 import b64encode
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader

from ssctv_cli.core.repair.quality import Quality
from ssctv_cli.core.repair.whole import Repair
from ssctv_cli.core.types import Array, Matrix
from ssctv_cli.files.atomic import write_text
from ssctv_cli.files.images import png
from ssctv_cli.files.images.picture import Picture
from ssctv_cli.inputs.collection import Collection, Comparison
from ssctv_cli.reports.findings import Findings, write_summary
from ssctv_cli.reports.gallery import Gallery
from ssctv_cli.reports.repairs import Repairs, decibels
from ssctv_cli.reports.values import PixelSeries, table_values

PAGE = "report.html"
_AFFINITY_SIDE = 400
_INK, _TINT, _PAPER = (12, 40, 110), (226, 236, 250), (255, 255, 255)


def write_report(
    folder: Path, source: Path, repairs: Repairs, findings: Findings | None = None
) -> None:
    """Write summary.json, the labels if there are any, and the page."""
    if findings:
        findings.write(folder, **repairs.summary)
    else:
        write_summary(folder, source, repairs.summary)
    _write_page(folder, source, repairs, findings)


def _write_page(folder: Path, source: Path, repairs: Repairs, findings: Findings | None) -> None:
    """The page's scripts draw the samples from `data`, as they come into view."""
    collection, result, affinity = repairs.collection, repairs.result, None
    data: dict[str, Any] = {"names": collection.names, "dates": collection.dates}
    if collection.times is not None:
        data["days"] = (collection.times - collection.times.min()).tolist()
    if findings:
        model = findings.model
        data["clusters"] = {
            "order": np.argsort(model.confidence_, kind="stable").tolist(),
            "labels": model.labels_.tolist(),
            "confidence": model.confidence_.astype(float).round(2).tolist(),
        }
        picture = Picture(affinity_picture(model.affinity_matrix_, model.labels_), 255)
        affinity = b64encode(png.encode(picture)).decode()
    if result:
        data["repairs"] = _expected(result.quality)
    if collection.samples.ndim == 2:
        order = data["repairs" if result else "clusters"]["order"]
        data["table"] = table_values(collection, result, np.array(order))
    else:
        data |= _pictures(collection, result, folder)
    templates = Environment(loader=PackageLoader("ssctv_cli.reports", "viewer"), autoescape=True)
    page = templates.get_template("page.html").render(
        input=source.resolve().name,
        version=version("ssctv"),
        repairs=repairs,
        findings=findings,
        affinity=affinity,
        data=data,
    )
    write_text(folder / PAGE, page)


def _expected(quality: Quality) -> dict[str, Any]:
    """For each sample. In `order` the mere guesses come first, and those without holes last."""
    is_guess, is_whole = quality.no_donor | quality.averaged, ~quality.missing.any(axis=1)
    return {
        "order": np.lexsort([quality.image_psnr, is_whole, ~is_guess]).tolist(),
        "psnr": [decibels(psnr) for psnr in quality.image_psnr.tolist()],
        "noDonor": quality.no_donor.astype(int).tolist(),
        "averaged": quality.averaged.astype(int).tolist(),
        "unseen": quality.unseen.tolist(),
    }


def _pictures(collection: Collection, result: Repair | None, folder: Path) -> dict[str, Any]:
    """One pass over the images gives the sheets and, for a series, the pixels' courses."""
    gallery = Gallery(collection, folder, is_repaired=result is not None)
    series = PixelSeries(collection, result.quality) if result and collection.is_series else None

    def show(comparison: Comparison) -> None:
        gallery.add(comparison)
        if series:
            series.add(comparison)

    collection.compare(result, show)
    return {
        "sheets": gallery.finish(),
        "shares": [[float(f"{share:.3g}") for share in pair] for pair in gallery.shares.tolist()],
        "series": series and series.finish(),
    }


def affinity_picture(affinity: Matrix, labels: Array) -> Array:
    """The matrix in cluster order, summed into at most a few hundred bins a side."""
    from scipy.sparse import csr_array

    n, side = len(labels), min(len(labels), _AFFINITY_SIDE)
    order = np.argsort(labels, kind="stable")
    bins = csr_array((np.ones(n), (np.arange(n) * side // n, order)))
    weights = (bins @ csr_array(affinity) @ bins.T).toarray()
    top = np.quantile(weights[weights > 0], 0.9) if weights.any() else 1
    ink = np.sqrt(weights / top).clip(0, 1)[..., None]
    owner = labels[order][np.arange(side) * n // side]
    paper = np.where((owner[:, None] == owner)[..., None], _TINT, _PAPER)
    return (paper + ink * (np.array(_INK) - paper)).astype(np.uint8)
