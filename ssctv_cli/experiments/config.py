"""An experiment's YAML file, validated."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal

import yaml
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from ssctv_cli.datasets.masks import PAPER_MAX_SIDE
from ssctv_cli.errors import InputError, unknown
from ssctv_cli.estimators.registry import method_name
from ssctv_cli.notation import fraction, image_size

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the standard configs inside the package; a checkout has them at the top.
STANDARD_CONFIGS = next(
    (folder for folder in [_PACKAGE / "configs"] if folder.is_dir()), _PACKAGE.parent / "configs"
)
MAX_TRIALS = 10_000


def _listed(value: Any) -> list[Any]:
    """One value, a list, or values separated by commas."""
    if isinstance(value, str):
        return value.split(", ")
    return list(value) if isinstance(value, list | tuple) else [value]


def _not_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("must be a number")
    return value


Fraction = Annotated[float, BeforeValidator(fraction)]
Whole = Annotated[int, BeforeValidator(_not_boolean)]
Method = Annotated[str, AfterValidator(method_name)]
_SEVERAL = (BeforeValidator(_listed), AfterValidator(lambda values: list(dict.fromkeys(values))))


class Config(BaseModel):
    """docs/commands.md describes the keys."""

    model_config = ConfigDict(frozen=True)

    format: Literal[1] = 1
    dataset: str
    n_clusters: Annotated[list[Annotated[Whole, Field(ge=1)]], Field(min_length=1), *_SEVERAL]
    spa: Annotated[list[Fraction], Field(min_length=1), *_SEVERAL] = [0.1, 0.2, 0.3]
    methods: Annotated[list[Method], Field(min_length=1), *_SEVERAL] = [
        "ssc-0",
        "ssc-ave",
        "ssc-tv",
        "ssc-auto",
    ]
    settings: dict[Method, dict[str, Any]] = {}
    trials: Whole = Field(20, ge=1, le=MAX_TRIALS)
    seed: Whole = Field(0, ge=0)
    per_image: bool = False
    max_side: Whole = Field(PAPER_MAX_SIDE, ge=1)
    per_class: Annotated[Whole, Field(ge=1)] | None = None
    gross_errors: Fraction = 0.0  # for Hopkins 155
    # For a user's own data:
    name: Annotated[str, Field(pattern=r"^\w[\w .-]*$")] | None = None
    labels: str = "input"
    shape: Annotated[tuple[int, int], BeforeValidator(image_size)] | None = None


def config_path(name: str) -> Path:
    """A file, or the name of a standard config such as `yale_L5`."""
    path = Path(name)
    if path.is_file():
        return path
    standard = {config.stem.lower(): config for config in sorted(STANDARD_CONFIGS.glob("*.yaml"))}
    if name.lower().removesuffix(".yaml") in standard:
        return standard[name.lower().removesuffix(".yaml")]
    if path.suffix or path.parent != Path():
        raise InputError(f"no such config file: {name}")
    raise unknown("config", name, [config.stem for config in standard.values()])


def load_config(path: Path, **overrides: Any) -> Config:
    try:
        keys = yaml.load(path.read_bytes(), _Loader)
        if not isinstance(keys, dict):
            raise InputError("expected lines of `key: value`")
        keys = {str(key).lower().replace("-", "_"): value for key, value in keys.items()}
        for key in keys:
            if key not in Config.model_fields:
                raise unknown("key", key, Config.model_fields)
        return Config(
            **{key: value for key, value in keys.items() if value is not None} | overrides
        )
    except ValidationError as error:
        first = error.errors()[0]
        problem = f"{first['loc'][0]}: {first['msg'].removeprefix('Value error, ')}"
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        problem = f"line {line}: {error.problem}"
        if "double-quoted" in str(error.context):
            problem += "; write a Windows path without quotes, or in single ones"
    except yaml.YAMLError:
        problem = "not text in UTF-8 or UTF-16; save it as UTF-8"
    except InputError as error:
        problem = str(error)
    raise InputError(f"{path}: {problem}")


class _Loader(yaml.SafeLoader):
    """Safe YAML that refuses a repeated key, where PyYAML would silently keep the last."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        keys = [str(key.value).lower() for key, _ in node.value]
        for key in keys:
            if keys.count(key) > 1:
                raise InputError(f"the key {key!r} appears twice")
        return super().construct_mapping(node, deep)


# YAML 1.1 reads 1e-4 as text.
_Loader.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"[-+]?\d+\.?\d*[eE][-+]?\d+$"), list("-+0123456789")
)
