"""From configs to cells: one variant of a method under one condition."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from math import prod
from pathlib import Path
from typing import Any

from ssctv_cli.errors import InputError, located
from ssctv_cli.estimators.base import SubspaceClustering
from ssctv_cli.experiments.conditions import Condition, conditions
from ssctv_cli.experiments.config import Config
from ssctv_cli.experiments.formats import ANSWERS
from ssctv_cli.experiments.source_code import code_digest, users_digest
from ssctv_cli.experiments.variants import Variant, points, variants


@dataclass(frozen=True)
class Cell:
    """One number of a table."""

    condition: Condition
    variant: Variant
    tuning: dict[str, Any] = field(default_factory=dict)  # what `tune` tried, and its choice

    @property
    def description(self) -> dict[str, Any]:
        """The cell as record.json shows it."""
        condition, variant = self.condition, self.variant
        return {
            "dataset": condition.dataset,
            "n_clusters": condition.n_clusters,
            "damage": condition.damage,
            "spa": condition.spa,
            "method": variant.name,
            **condition.protocol,
            "runs": variant.method,
            **({"code": code} if (code := users_digest(variant.method)) else {}),
            "fill": variant.fill,
            "settings": variant.settings,
            **variant.sweep,
            **({"tuning": self.tuning} if self.tuning else {}),
            "key": self.key,
        }

    @cached_property
    def key(self) -> str:
        """Changes with anything that could change a result, but not with a display name."""
        condition, variant = self.condition, self.variant
        parts: list[Any] = [str(condition), condition.protocol, code_digest(variant.method)]
        parts += [variant.method, variant.fill, variant.settings, variant.grid]
        parts += [variant.name] if variant.method == ANSWERS else []  # all that is known of it
        return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]


def plan(configs: list[tuple[Path, Config]], data_dir: Path) -> list[Cell]:
    """Every cell of the configs. Whatever can be refused is refused here, before any trial runs."""
    cells: dict[tuple[str, str], Cell] = {}
    for path, config in configs:
        with located(path):
            for cell in _cells(config, path.parent, data_dir):
                if cells.setdefault((str(cell.condition), cell.variant.name), cell).key != cell.key:
                    raise InputError(
                        f"repeats {cell.variant.name} on {cell.condition} with other settings or "
                        "data; give the method or your data another `name`, or use another --out"
                    )
    return list(cells.values())


def _cells(config: Config, base: Path, data_dir: Path) -> Iterator[Cell]:
    rows = variants(config)
    for condition in conditions(config, base, data_dir):
        for variant in rows:
            with located(f"methods: {variant.name} on {condition.dataset}"):
                _check_suited(variant, condition)
            yield Cell(condition, variant)


def _check_suited(variant: Variant, condition: Condition) -> None:
    """Refuse a fill or a method that no trial of the condition could take."""
    fills = {variant.at(point).fill for point in points(variant.grid)}
    if "biharmonic" in fills and not condition.image_shape:
        raise InputError("the fill biharmonic needs images")
    model = variant.at(points(variant.grid)[0]).model()
    if condition.shape and isinstance(model, SubspaceClustering):
        model.check_size(condition.shape[0], prod(condition.shape[1:]))
