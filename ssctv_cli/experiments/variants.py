"""From a config's method entries to variants: the rows of a table."""

import json
import logging
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any, Self

from ssctv_cli.errors import InputError
from ssctv_cli.estimators.base import SubspaceClustering
from ssctv_cli.estimators.fills import fill_name
from ssctv_cli.estimators.registry import count_parameter, make_method, method_class
from ssctv_cli.experiments.config import Config, Entry, Grid
from ssctv_cli.notation import spelled

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Variant:
    """A method with its fill and settings, under the name that tables show."""

    name: str
    method: str
    fill: str | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    grid: Grid = field(default_factory=dict)  # what `tune` picks from
    # For a swept value: the `entry` that makes a curve, what is `swept`, and its `value`.
    sweep: dict[str, str] = field(default_factory=dict)

    def at(self, point: dict[str, Any]) -> Self:
        """With the settings of one point of a grid, where `fill` may name a stage of its own."""
        settings = dict(point)
        fill = self.fill
        with suppress(KeyError, InputError):  # any other `fill` is the method's own parameter
            fill = fill_name(settings["fill"])
            del settings["fill"]
        return replace(self, fill=fill, settings=self.settings | settings)

    def model(self) -> Any:
        """An unfitted estimator with these settings, to check them by."""
        return make_method(self.method, 2, 0, **self.settings)


def points(grid: Grid) -> list[dict[str, Any]]:
    """Every combination of the grid's values; one empty point for an empty grid."""
    return [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]


def variants(config: Config) -> list[Variant]:
    """A variant for each entry and swept value, with every setting checked."""
    uses = Counter(entry.method for entry in config.methods if not entry.name)
    found: dict[str, Variant] = {}
    for entry in config.methods:
        settings = config.settings.get(entry.method, {}) | entry.settings
        base = Variant(entry.name or entry.method, entry.method, entry.fill, settings, entry.tune)
        marks = _marks(entry) if not entry.name and uses[entry.method] > 1 else {}
        for point in points(entry.sweep):
            variant = replace(base.at(point), name=_titled(base.name, marks | point))
            if point:
                *others, (swept, value) = point.items()
                curve = _titled(base.name, marks | dict(others))
                sweep = {"entry": curve, "swept": swept, "value": str(value)}
                variant = replace(variant, sweep=sweep)
            if found.setdefault(variant.name, variant) != variant:
                raise InputError(f"methods: two are called {variant.name!r}; give each a `name`")
            for candidate in points(variant.grid):
                _check(variant.at(candidate))
    for name in dict.fromkeys(entry.method for entry in config.methods):
        if isinstance(method := method_class(name), type) and not count_parameter(method):
            log.warning("%s takes no n_clusters, so it is not told how many there are", name)
    return list(found.values())


def _marks(entry: Entry) -> dict[str, Any]:
    """What tells an entry with no name from the others of its method."""
    fill = {"fill": entry.fill} if entry.fill else {}
    return fill | entry.settings | dict.fromkeys(entry.tune, "tuned")


def _titled(name: str, point: dict[str, Any]) -> str:
    return f"{name} ({spelled(point)})" if point else name


def _check(variant: Variant) -> None:
    try:
        json.dumps(variant.settings)  # they are recorded, and they make the key of a result
        model = variant.model()
        if isinstance(model, SubspaceClustering):
            model.check_parameters()
    except Exception as error:  # the user's constructor may raise anything
        raise InputError(f"methods: {variant.name}: {error}") from error
