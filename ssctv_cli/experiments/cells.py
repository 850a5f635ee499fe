"""From configs to cells: one method on the trials of one data set, L and missing fraction."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from ssctv_cli.datasets.catalog import dataset_name, load_images
from ssctv_cli.datasets.masks import Damage
from ssctv_cli.datasets.protocol import ImageTrials, Trials
from ssctv_cli.errors import InputError
from ssctv_cli.estimators.base import SubspaceClustering
from ssctv_cli.estimators.registry import make_method
from ssctv_cli.experiments.config import Config
from ssctv_cli.experiments.provenance import code_digest
from ssctv_cli.experiments.store import CELL_COLUMNS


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
            for cell in _cells(config, data_dir):
                if cells.setdefault(str(cell.place), cell).key != cell.key:
                    raise InputError("repeats an earlier config's cell with other settings")
        except InputError as error:
            raise InputError(f"{path}: {error}") from error
    return list(cells.values())


def _cells(config: Config, data_dir: Path) -> Iterator[Cell]:
    for method in config.methods:
        estimator = make_method(method, 2, 0, **config.settings.get(method, {}))
        if isinstance(estimator, SubspaceClustering):
            estimator._check_parameters()
    data = load_images(dataset_name(config.dataset), data_dir)
    for spa in config.spa:
        damage = Damage(spa, config.seed, config.per_image, config.max_side)
        missing = damage.mask(data.name, data.images.shape, data_dir)
        for n_clusters in config.n_clusters:
            trials = ImageTrials(data, missing, n_clusters, config.seed, config.trials)
            for method in config.methods:
                settings = config.settings.get(method, {})
                cell = Cell(data.name, n_clusters, spa, method, settings, config.seed, trials)
                if cell.trials.names:
                    yield cell
