"""From a config's method entries to variants: the rows of a table."""

import json
import logging
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any, Self

from ssctv_cli.core.auto.views import VIEWS
from ssctv_cli.errors import InputError, located, unknown
from ssctv_cli.estimators.base import SubspaceClustering
from ssctv_cli.estimators.fills import fill_name
from ssctv_cli.estimators.registry import count_parameter, has_parameter, make_method, method_class
from ssctv_cli.experiments.keys import Config, Entry, Grid
from ssctv_cli.notation import spelled

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Variant:
    """A method with its fill, view and settings, under the name that tables show."""

    name: str
    method: str
    fill: str | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    view: str | None = None
    stages: list[Grid] = field(default_factory=list)  # what `tune` picks from, in turn
    # For a swept value: the `entry` that makes a curve, what is `swept`, and its `value`.
    sweep: dict[str, str] = field(default_factory=dict)

    def at(self, point: dict[str, Any]) -> Self:
        """With the settings of one point of a grid, where `fill` and `view` precede the method."""
        settings, fill, view = dict(point), self.fill, self.view
        with suppress(KeyError, InputError):  # any other `fill` is the method's own parameter
            fill = fill_name(settings["fill"])
            del settings["fill"]
        if "view" in settings and not has_parameter(self.method, "view"):
            view = _view_name(settings.pop("view"))
        return replace(self, fill=fill, view=view, settings=self.settings | settings)

    def candidates(self) -> list[Self]:
        """At every value that `tune` may try, each stage taken from the same start."""
        return [self.at(point) for grid in self.stages or [{}] for point in points(grid)]

    def model(self) -> Any:
        """An unfitted estimator with these settings, to check them by."""
        return make_method(self.method, 2, 0, **self.settings)


def _view_name(text: object) -> str | None:
    """None for `pixels`: a method without a view gets the samples as they are."""
    name = str(text or "pixels").strip().lower()
    if name not in VIEWS:
        raise unknown("view", text, VIEWS)
    return None if name == "pixels" else name


def points(grid: Grid) -> list[dict[str, Any]]:
    """Every combination of the grid's values; one empty point for an empty grid."""
    return [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]


def variants(config: Config) -> list[Variant]:
    """A variant for each entry and swept value, with every setting checked."""
    uses = Counter(entry.method for entry in config.methods if not entry.name)
    found: dict[str, Variant] = {}
    for entry in config.methods:
        settings = config.settings.get(entry.method, {}) | entry.settings
        view = settings.pop("view", None)
        base = Variant(
            entry.name or entry.method, entry.method, entry.fill, settings, stages=entry.tune
        )
        marks = _marks(entry) if not entry.name and uses[entry.method] > 1 else {}
        for point in points(entry.sweep):
            with located(f"methods: {base.name}"):
                viewed = base.at({"view": entry.view or view}) if entry.view or view else base
                variant = replace(viewed.at(point), name=_titled(base.name, marks | point))
                candidates = variant.candidates()
            if point:
                *others, (swept, value) = point.items()
                curve = _titled(base.name, marks | dict(others))
                sweep = {"entry": curve, "swept": swept, "value": str(value)}
                variant = replace(variant, sweep=sweep)
            if found.setdefault(variant.name, variant) != variant:
                raise InputError(f"methods: two are called {variant.name!r}; give each a `name`")
            for candidate in candidates:
                _check(candidate)
    for name in dict.fromkeys(entry.method for entry in config.methods):
        if isinstance(method := method_class(name), type) and not count_parameter(method):
            log.warning("%s takes no n_clusters, so it is not told how many there are", name)
    return list(found.values())


def _marks(entry: Entry) -> dict[str, Any]:
    """What tells an entry with no name from the others of its method."""
    before = {key: value for key in ("fill", "view") if (value := getattr(entry, key))}
    return before | entry.settings | {key: "tuned" for grid in entry.tune for key in grid}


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
