"""The steps that `cluster` and `repair` share. They import their libraries, so load them late."""

import warnings
from functools import partial
from pathlib import Path
from typing import Any

from ssctv_cli.core.damage.finding import find_damage, looks_damaged
from ssctv_cli.core.repair.repairing import repair
from ssctv_cli.core.repair.whole import Repair
from ssctv_cli.core.samples import grown
from ssctv_cli.core.types import Array
from ssctv_cli.errors import InputError
from ssctv_cli.inputs.collection import Collection
from ssctv_cli.inputs.progress import CORES, each, progress_bar
from ssctv_cli.reports.repairs import Search


def mark_damage(collection: Collection, folder: Path | None, find_holes: bool, grow: int) -> Search:
    """Add the holes that the options ask for. Without a search, only look for signs of damage."""
    search = Search()
    if find_holes:
        searching = partial(each, doing="Finding holes", threads=collection.threads)
        masks = find_damage(collection.planes, len(collection.names), each=searching)
        search = Search(found=collection.add_holes(masks.__getitem__), notes=masks.notes)
    else:
        points = collection.points()
        size = None if points.ndim == 2 else (points.shape[1], points.shape[2])
        search.seems_damaged = looks_damaged(points.reshape(len(points), -1), size)
    if grow:
        if collection.samples.ndim == 2:
            raise InputError("--grow needs images; for images in flat vectors, give --shape")
        collection.add_holes(lambda index: grown(collection.damaged(index).to_fill, grow))
    if find_holes and folder:
        collection.write_holes(folder)
    return search


def repaired(collection: Collection, scheduler: str | None = None) -> Repair:
    """The collection's repair, made and validated under a progress bar."""
    if scheduler and collection.samples.ndim == 2:
        raise InputError("--scheduler needs images, which it cuts into tiles")
    with progress_bar("Repairing") as progress:
        return repair(collection, progress, validate=True, scheduler=scheduler, workers=CORES)


def fit_with_notes(model: Any, samples: Array) -> list[str]:
    """Fit, and return what the user should know."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        model.fit(samples)
    notes = list(dict.fromkeys(str(warning.message) for warning in caught))
    if model.n_components_ > model.n_clusters_:
        notes.append(
            f"The graph falls into {model.n_components_} unconnected parts, more than the "
            f"{model.n_clusters_} cluster(s); similar parts were joined"
        )
    if model.n_clusters_ < (model.n_clusters or 0):
        notes.append(f"The graph parts into only {model.n_clusters_} clusters")
    return notes
