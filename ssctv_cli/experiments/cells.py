"""From configs to cells: one variant of a method under one condition."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import prod
from pathlib import Path
from typing import Any

from ssctv_cli.datasets.damage import KINDS
from ssctv_cli.errors import InputError, located
from ssctv_cli.estimators.base import SubspaceClustering
from ssctv_cli.estimators.registry import METHODS, has_parameter
from ssctv_cli.experiments.conditions import Condition, conditions
from ssctv_cli.experiments.formats import ANSWERS
from ssctv_cli.experiments.keys import Config
from ssctv_cli.experiments.source_code import code_digest, users_digest
from ssctv_cli.experiments.variants import Variant, variants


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
        optional = {
            "union": condition.union,
            "view": variant.view,
            "own_fill": self._own_fill,
            "code": users_digest(variant.method),
            "scores": {s.column: s.model_dump(exclude={"name"}) for s in condition.scores},
            "tuning": self.tuning,
        }
        return {
            "dataset": condition.dataset,
            "n_clusters": condition.n_clusters,
            "damage": condition.damage,
            "spa": condition.spa,
            "method": variant.name,
            **condition.protocol,
            "runs": variant.method,
            "fill": variant.fill,
            "settings": variant.settings,
            **variant.sweep,
            **{key: value for key, value in optional.items() if value},
            "key": self.key,
            "planned": len(condition.trials.names),
        }

    @property
    def _own_fill(self) -> str | None:
        """The fill that a built-in method applies to the holes, if none comes before it."""
        kind, variant = KINDS.get(self.condition.damage), self.variant
        has_holes = self.condition.spa and not (kind and kind.paint)
        if not has_holes or variant.fill or variant.view or variant.method not in METHODS:
            return None
        return getattr(variant.model(), "fill", None)

    @cached_property
    def key(self) -> str:
        """Changes with anything that could change a result, but not with a display name."""
        condition, variant = self.condition, self.variant
        parts: list[Any] = [str(condition), condition.protocol, code_digest(variant.method)]
        parts += [variant.method, variant.fill, variant.view, variant.settings, variant.stages]
        parts += [condition.is_tuning]
        parts += [[s.column, s.score, code_digest(s.score)] for s in condition.own_scores]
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
            yield Cell(condition, _with_dimension(variant, condition))


def _with_dimension(variant: Variant, condition: Condition) -> Variant:
    """A method that needs the subspaces' dimension is told a union's, unless it was given one."""
    if not (condition.union and has_parameter(variant.method, "subspace_dim")):
        return variant
    return replace(variant, settings={"subspace_dim": condition.union["dim"]} | variant.settings)


def _check_suited(variant: Variant, condition: Condition) -> None:
    """Refuse a fill, view or method that no trial of the condition could take."""
    candidates = variant.candidates()
    for each in candidates if not condition.image_shape else ():
        if each.fill == "biharmonic":
            raise InputError("the fill biharmonic needs images")
        if each.view:
            raise InputError(f"the view {each.view} needs images")
    model = candidates[0].model()
    if condition.shape and isinstance(model, SubspaceClustering):
        model.check_size(condition.shape[0], prod(condition.shape[1:]))
