"""report.html: one page with no scripts and no outside files.

Thumbnails come in sheets, and all but a cluster's first sheet start folded, so that a browser
decodes and lays out only what is looked at.
"""

from base64 import b64encode
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader
from PIL import Image
from scipy.sparse import csr_array

from ssctv_cli.core.types import Array, Matrix
from ssctv_cli.files.atomic import write_text
from ssctv_cli.inputs.collection import Collection
from ssctv_cli.reports.findings import Findings
from ssctv_cli.reports.montage import montage, to_rgb

_FIRST_SHEET, _SHEET, _SHEET_COLUMNS = 24, 240, 12
_LEAST_CONFIDENT = 16
_THUMBNAIL_SIDE, _SHOWN_SIDE = 64, 64
_AFFINITY_SIDE = 400


def write_page(path: Path, findings: Findings, collection: Collection) -> None:
    model = findings.model
    before, after = _pictures(collection.samples), _pictures(model.restored_)
    low, high = float(np.nanmin(before)), float(np.nanmax(before))
    order = np.argsort(model.confidence_, kind="stable")

    def sheet(rows: Array) -> dict[str, Any]:
        pairs = np.concatenate(
            [to_rgb(images[rows], low, high) for images in (before, after)], axis=2
        )
        tiles = [
            {
                "name": findings.names[row],
                "cluster": model.labels_[row],
                "confidence": model.confidence_[row],
                "x": i % _SHEET_COLUMNS,
                "y": i // _SHEET_COLUMNS,
            }
            for i, row in enumerate(rows)
        ]
        return {"picture": _data_url(montage(pairs, _SHEET_COLUMNS, gap=0), "JPEG"), "tiles": tiles}

    def sheets(rows: Array) -> list[dict[str, Any]]:
        return [sheet(part) for part in np.split(rows, range(_FIRST_SHEET, len(rows), _SHEET))]

    zoom = _SHOWN_SIDE / max(before.shape[1:3])
    templates = Environment(loader=PackageLoader("ssctv_cli.reports", "."), autoescape=True)
    page = templates.get_template("page.html").render(
        summary=findings.summary,
        collection=collection,
        doubtful=sheet(order[:_LEAST_CONFIDENT]),
        clusters=[sheets(order[model.labels_[order] == k]) for k in range(model.n_clusters_)],
        affinity=_data_url(affinity_picture(model.affinity_matrix_, model.labels_), "PNG"),
        width=2 * max(round(zoom * before.shape[2]), 1),
        height=max(round(zoom * before.shape[1]), 1),
        columns=_SHEET_COLUMNS,
    )
    write_text(path, page)


def affinity_picture(affinity: Matrix, labels: Array) -> Array:
    """The matrix in cluster order, summed into at most a few hundred bins a side."""
    n, side = len(labels), min(len(labels), _AFFINITY_SIDE)
    order = np.argsort(labels, kind="stable")
    bins = csr_array((np.ones(n), (np.arange(n) * side // n, order)))
    weights = (bins @ csr_array(affinity) @ bins.T).toarray()
    top = np.quantile(weights[weights > 0], 0.9) if weights.any() else 1
    ink = np.sqrt(weights / top).clip(0, 1)[..., None]
    owner = labels[order][np.arange(side) * n // side]
    paper = np.where((owner[:, None] == owner)[..., None], (226, 236, 250), (255, 255, 255))
    return (paper + ink * (np.array([12, 40, 110]) - paper)).astype(np.uint8)


def _pictures(samples: Array) -> Array:
    """Small images; a plain vector is shown as a bar code."""
    images = samples[:, None] if samples.ndim == 2 else samples
    step = -(-max(images.shape[1:3]) // _THUMBNAIL_SIDE)
    images = images[:, ::step, ::step]
    if samples.ndim > 2:
        return images
    return np.broadcast_to(images, (len(images), images.shape[2] // 2 + 1, images.shape[2]))


def _data_url(picture: Array, kind: str) -> str:
    buffer = BytesIO()
    Image.fromarray(picture).save(buffer, kind, quality=90, subsampling=0)
    return f"data:image/{kind.lower()};base64,{b64encode(buffer.getvalue()).decode()}"
