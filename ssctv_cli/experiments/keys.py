"""The keys of an experiment's YAML file, and their checks. docs/configs.md describes them."""

import re
from math import prod
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationInfo,
    field_validator,
    model_validator,
)

from ssctv_cli.core.metrics import SCORES
from ssctv_cli.datasets.patterns import PAPER_MAX_SIDE
from ssctv_cli.datasets.unions import Union
from ssctv_cli.errors import unknown
from ssctv_cli.estimators.fills import fill_name
from ssctv_cli.estimators.registry import method_name
from ssctv_cli.experiments.formats import COLUMNS
from ssctv_cli.notation import fraction, image_size

MAX_TRIALS = 10_000
MAX_GRID = 1000
ANY_SET = "*"  # in `per_class`
TABLE_SCORES = (*SCORES, "seconds")
_TAKEN_NAMES = {*COLUMNS, *Union.__annotations__, "summary", "by_damage", "other_scores", "table1"}


def _listed(value: Any) -> list[Any]:
    """One value, a list, or values separated by commas."""
    if isinstance(value, str):
        return re.split(r",\s+|,(?=[a-zA-Z])", value)  # 0,2 is no list
    return list(value) if isinstance(value, list | tuple) else [value]


def _not_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("must be a number")
    return value


def _class_count(value: Any) -> int | str:
    text = str(value).strip().lower().removesuffix(".0")
    if text != "all" and not (text.isdecimal() and int(text)):
        raise ValueError(f"must be a whole number from 1, or `all`, not {value}")
    return text if text == "all" else int(text)


def _keyed(value: Any) -> dict[Any, Any]:
    """A list as a mapping with no values."""
    return value if isinstance(value, dict) else dict.fromkeys(map(str, _listed(value)))


def _stages(value: Any) -> list[Any]:
    return [grid for grid in (value if isinstance(value, list) else [value]) if grid != {}]


def _lower(text: Any) -> str:
    return str(text).lower()


def _size(grid: dict[str, list[Any]]) -> int:
    return prod(map(len, grid.values()))


def _for_any_set(value: Any) -> dict[Any, Any]:
    return value if isinstance(value, dict) else {ANY_SET: value}


_SEVERAL = (
    Field(min_length=1),
    BeforeValidator(_listed),
    AfterValidator(lambda values: [v for i, v in enumerate(values) if v not in values[:i]]),
)
Fraction = Annotated[float, BeforeValidator(fraction)]
Fractions = Annotated[list[Fraction], *_SEVERAL]
Whole = Annotated[int, BeforeValidator(_not_boolean)]
Count = Annotated[Whole, Field(ge=1)]
MethodName = Annotated[str, AfterValidator(method_name)]
Direction = Annotated[Literal["rows", "columns"], BeforeValidator(_lower)]
Amount = Annotated[float, BeforeValidator(_not_boolean), Field(ge=0, allow_inf_nan=False)]
Name = Annotated[str, Field(pattern=r"^\w[\w .-]*$")]
Grid = dict[str, Annotated[list[Any], Field(min_length=1)]]


class Keys(BaseModel):
    """Keys in any case, with - or _. An unknown one is refused, and an empty one is left out."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True, str_strip_whitespace=True)

    @model_validator(mode="before")
    @classmethod
    def _known(cls, given: Any) -> dict[str, Any]:
        if not isinstance(given, dict):
            raise ValueError(f"expected `key: value`, not {given}")
        keys = {str(key).lower().replace("-", "_"): value for key, value in given.items()}
        for key in keys:
            if key not in cls.model_fields:
                raise unknown("key", key, cls.model_fields)
        return {key: value for key, value in keys.items() if value is not None}


class Entry(Keys):
    """One item of `methods`."""

    method: MethodName
    name: Annotated[str, Field(pattern=r"^[^\x00-\x1f]+$")] | None = None
    fill: Annotated[str, AfterValidator(fill_name)] | None = None
    view: str | None = None
    settings: dict[str, Any] = {}
    sweep: Grid = {}
    tune: Annotated[list[Grid], BeforeValidator(_stages)] = []  # searched one after another

    @model_validator(mode="after")
    def _each_setting_once(self) -> Self:
        fixed = [*self.settings, *(key for key in ("fill", "view") if getattr(self, key))]
        tuned = {key for grid in self.tune for key in grid}
        # A search in stages starts from the fixed value of what a later stage picks.
        given = [*self.sweep, *fixed, *(tuned.difference(fixed) if self.tune[1:] else tuned)]
        for key in given:
            if given.count(key) > 1:
                raise ValueError(f"{key} is given twice among fill, view, settings, sweep and tune")
        if (size := _size(self.sweep) * (sum(map(_size, self.tune)) or 1)) > MAX_GRID:
            raise ValueError(f"sweep and tune make {size:,} combinations; at most {MAX_GRID:,}")
        return self


class Selection(Keys):
    """Some trials under one damage: those that `tune` picks on, or that the summary shows."""

    trials: Annotated[Count, Field(le=MAX_TRIALS)] | None = None
    damage: str | None = None
    spa: Fraction | None = None

    @property
    def is_given(self) -> bool:
        """Whether the config names anything here."""
        return any(value is not None for _, value in self)

    def share(self, usual: float) -> float:
        """The damaged share, which is the `usual` one unless another is named."""
        return usual if self.spa is None else self.spa


class UnionKeys(Keys):
    """The fields of `Union`. Those with several values are swept."""

    ambient: Annotated[list[Count], *_SEVERAL] = [Union.ambient]
    dim: Annotated[list[Count], *_SEVERAL] = [Union.dim]
    points: Annotated[list[Count], *_SEVERAL] = [Union.points]
    noise: Annotated[list[Amount], *_SEVERAL] = [Union.noise]
    angle: Annotated[list[Annotated[Amount, Field(gt=0, le=90)] | None], *_SEVERAL] = [None]
    shared: Annotated[list[Annotated[Whole, Field(ge=0)]], *_SEVERAL] = [Union.shared]

    @model_validator(mode="after")
    def _few_enough(self) -> Self:
        if (size := _size(dict(self))) > MAX_GRID:
            raise ValueError(f"the lists make {size:,} combinations; at most {MAX_GRID:,}")
        return self


class ScoreEntry(Keys):
    """One item of `scores`: a built-in score, or the import path of the user's function."""

    score: str
    name: Name | None = None
    better: Annotated[Literal["higher", "lower"], BeforeValidator(_lower)] | None = None

    @property
    def is_builtin(self) -> bool:
        """Whether every run computes it anyway."""
        return not re.search("[.:]", self.score)

    @property
    def column(self) -> str:
        """Its name in trials.csv and in the tables."""
        return (
            self.score.lower() if self.is_builtin else self.name or re.split("[.:]", self.score)[-1]
        )

    @model_validator(mode="after")
    def _known_or_new(self) -> Self:
        if self.is_builtin and self.column not in TABLE_SCORES:
            raise unknown("score", self.score, TABLE_SCORES)
        if self.is_builtin and (self.name or self.better):
            raise ValueError("`name` and `better` are only for a function of your own")
        if not self.is_builtin and self.column.lower() in _TAKEN_NAMES:
            raise ValueError(f"{self.column!r} is a column or table already; give it a `name`")
        return self


class Config(Keys):
    """A whole experiment. Format 2 only adds keys, so a file of format 1 reads as it is."""

    format: Literal[1, 2] = 2
    dataset: Annotated[list[str], *_SEVERAL]
    n_clusters: Annotated[
        list[Annotated[int | Literal["all"], BeforeValidator(_class_count)]], *_SEVERAL
    ]
    spa: Fractions = [0.1, 0.2, 0.3]
    damage: Annotated[
        dict[str, Fractions | None], Field(min_length=1), BeforeValidator(_keyed)
    ] = {}
    methods: Annotated[list[Entry], *_SEVERAL] = [
        Entry(method=name) for name in ("ssc-0", "ssc-ave", "ssc-tv", "ssc-auto")
    ]
    settings: dict[MethodName, dict[str, Any]] = {}
    tuning: Selection = Selection()
    summary: Selection = Selection()
    scores: Annotated[list[ScoreEntry], BeforeValidator(_listed)] = []
    union: UnionKeys = UnionKeys()
    trials: Count = Field(20, le=MAX_TRIALS)
    seed: Whole = Field(0, ge=0)
    per_image: bool = False
    max_side: Count = PAPER_MAX_SIDE
    per_class: Annotated[dict[str, Count], BeforeValidator(_for_any_set)] = {}
    gross_errors: Fraction = 0.0  # for tracks
    # For a user's own data:
    name: Name | None = None
    labels: str = "input"
    shape: Annotated[tuple[int, int], BeforeValidator(image_size)] | None = None
    variable: str | None = None
    samples: Direction | None = None
    pixel_order: Direction | None = None
    label_column: str | None = None

    @property
    def tunes(self) -> bool:
        """Whether any method has settings to pick."""
        return any(entry.tune for entry in self.methods)

    @field_validator("dataset", mode="before")
    @classmethod
    def _path_is_whole(cls, value: Any) -> Any:
        if any(isinstance(item, dict) for item in _listed(value)):
            raise ValueError("give names or paths; keys such as `shape` stand at the top level")
        return [value] if isinstance(value, str) else value  # a path may hold a comma

    @field_validator("methods", "scores", mode="before")
    @classmethod
    def _bare_names(cls, value: Any, info: ValidationInfo) -> list[Any]:
        key = "method" if info.field_name == "methods" else "score"
        return [{key: item} if isinstance(item, str) else item for item in _listed(value)]

    @field_validator("scores")
    @classmethod
    def _each_column_once(cls, scores: list[ScoreEntry]) -> list[ScoreEntry]:
        if len({score.column.lower() for score in scores}) < len(scores):
            raise ValueError("two have the same name; give each a `name`")
        return scores
