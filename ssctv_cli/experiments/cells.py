"""From configs to cells: one method on the trials of one data set, L and missing fraction."""

import hashlib
import json
import logging
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from ssctv_cli.datasets.catalog import ImageSet, dataset_name, load_images, own_data
from ssctv_cli.datasets.masks import Damage
from ssctv_cli.datasets.own import as_image_set
from ssctv_cli.datasets.protocol import ImageTrials, Trials
from ssctv_cli.datasets.sequences import SequenceTrials, load_sequences
from ssctv_cli.errors import InputError
from ssctv_cli.estimators.base import SubspaceClustering
from ssctv_cli.estimators.registry import make_method
from ssctv_cli.experiments.config import Config
from ssctv_cli.experiments.provenance import code_digest
from ssctv_cli.experiments.store import CELL_COLUMNS
from ssctv_cli.inputs.collection import Reading
from ssctv_cli.inputs.opening import open_input
from ssctv_cli.inputs.truth import OWN_TRUTH, read_truth

Block = tuple[str, float, int, Trials]  # data set, spa, n_clusters
_IMAGE_KEYS = {"per_image", "max_side", "per_class", "name", "labels", "shape"}
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Cell:
    dataset: str
    n_clusters: int
    spa: float
    method: str
    settings: dict[str, Any]
    seed: int
    trials: Trials

    @property
    def place(self) -> dict[str, Any]:
        return {column: getattr(self, column) for column in CELL_COLUMNS}

    @property
    def description(self) -> dict[str, Any]:
        return self.place | {"seed": self.seed, "settings": self.settings}

    @cached_property
    def key(self) -> str:
        """Changes with anything that could change a result: settings, data, masks or code."""
        parts = [self.description, self.trials.digest, code_digest(self.method)]
        return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()


def plan(configs: list[tuple[Path, Config]], data_dir: Path) -> list[Cell]:
    """Every cell of the configs. Whatever can be refused is refused here, before any trial runs."""
    cells: dict[str, Cell] = {}
    for path, config in configs:
        try:
            for cell in _cells(config, path.parent, data_dir):
                if cells.setdefault(str(cell.place), cell).key != cell.key:
                    raise InputError(
                        "repeats an earlier config's cell with other settings or data; "
                        "give it another --out or, for data of your own, another `name`"
                    )
        except InputError as error:
            raise InputError(f"{path}: {error}") from error
    return list(cells.values())


def _cells(config: Config, base: Path, data_dir: Path) -> Iterator[Cell]:
    for method in config.methods:
        estimator = make_method(method, 2, 0, **config.settings.get(method, {}))
        if isinstance(estimator, SubspaceClustering):
            estimator.check_parameters()
    is_motion = not own_data(config.dataset, base) and dataset_name(config.dataset) == "hopkins155"
    if is_motion:
        blocks, foreign = _sequence_trials(config, data_dir), _IMAGE_KEYS
    else:
        blocks, foreign = _image_trials(config, base, data_dir), {"gross_errors"}
    if misplaced := foreign & config.model_fields_set:
        raise InputError(f"`{min(misplaced)}` does not apply to {config.dataset}")
    for dataset, spa, n_clusters, trials in blocks:
        for method in config.methods:
            settings = config.settings.get(method, {})
            yield Cell(dataset, n_clusters, spa, method, settings, config.seed, trials)


def _image_trials(config: Config, base: Path, data_dir: Path) -> Iterator[Block]:
    data = _image_set(config, base, data_dir)
    data = replace(data, per_class=config.per_class or data.per_class)
    for spa in config.spa:
        damage = Damage(spa, config.seed, config.per_image, config.max_side)
        missing = damage.mask(data.name, data.images.shape, data_dir)
        for n_clusters in config.n_clusters:
            trials = ImageTrials(data, missing, n_clusters, config.seed, config.trials)
            if len(trials.names) < config.trials:
                log.info(
                    "%s has only %d set(s) of %d classes", data.name, len(trials.names), n_clusters
                )
            yield data.name, spa, n_clusters, trials


def _sequence_trials(config: Config, data_dir: Path) -> Iterator[Block]:
    """All sequences with a number of motions or, if `trials` is given, the first so many."""
    sequences = load_sequences(data_dir)
    name = "hopkins155" + f"_gross{100 * config.gross_errors:g}" * bool(config.gross_errors)
    most = config.trials if "trials" in config.model_fields_set else None
    for n_motions in config.n_clusters:
        chosen = [item for item in sequences.items() if item[1].n_motions == n_motions][:most]
        if not chosen:
            raise InputError(f"n_clusters is {n_motions}, but hopkins155 has 2 or 3 motions")
        for spa in config.spa:
            yield (
                name,
                spa,
                n_motions,
                SequenceTrials(dict(chosen), spa, config.gross_errors, config.seed),
            )


def _image_set(config: Config, base: Path, data_dir: Path) -> ImageSet:
    path = own_data(config.dataset, base)
    if path is None:
        if config.model_fields_set & {"name", "labels", "shape"}:
            raise InputError("`name`, `labels` and `shape` are only for data of your own")
        return load_images(dataset_name(config.dataset), data_dir)
    collection = open_input(path, Reading(shape=config.shape))
    log.info("\n".join(collection.notes))
    source = config.labels if config.labels.lower() in OWN_TRUTH else str(base / config.labels)
    labels = read_truth(source, path, collection.names, collection.labels)
    return replace(as_image_set(path, collection, config.name), labels=labels)
