"""Find and read configs, and apply the flags that override them."""

import sys
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from ssctv_cli.datasets.catalog import own_data
from ssctv_cli.errors import InputError, located, unknown
from ssctv_cli.estimators.registry import method_name
from ssctv_cli.experiments.keys import ANY_SET, Config, Entry, Selection
from ssctv_cli.files.yaml_file import read_yaml

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the standard configs inside the package; a checkout has them at the top.
STANDARD_CONFIGS = next(
    (folder for folder in [_PACKAGE / "configs"] if folder.is_dir()), _PACKAGE.parent / "configs"
)
_TEXT_KEYS = ("dataset", "name", "labels", "variable")  # a folder may be called 007
TABLE1 = tuple(f"{name}_L{count}" for name in ("yale", "usps", "coil") for count in (3, 5, 8))


def config_path(name: str) -> Path:
    """A file, or the name of a standard config such as `yale_L5` or `configs/yale_L5.yaml`."""
    path = Path(name)
    if path.is_file():
        return path
    standard = {config.stem.lower(): config for config in sorted(STANDARD_CONFIGS.glob("*.yaml"))}
    stem = path.name.lower().removesuffix(".yaml")
    if stem in standard and path.parent in (Path(), Path("configs")):  # as outside a checkout
        return standard[stem]
    if path.suffix or path.parent != Path():
        raise InputError(f"no such config file: {name}")
    raise unknown("config", name, [config.stem for config in standard.values()])


def load_config(path: Path, **overrides: Any) -> Config:
    """Read and check a config. An override of `methods` picks the file's own entries first."""
    try:
        wanted = overrides.pop("methods", ())
        datasets = overrides.pop("dataset", ())
        config = Config.model_validate(read_yaml(path, _TEXT_KEYS) | overrides)
        if datasets:
            config = _with_datasets(config, datasets)
        if "spa" in overrides:
            config = config.model_copy(update={"damage": dict.fromkeys(config.damage)})
        if "trials" in overrides and config.summary.trials:
            summary = config.summary.model_copy(update={"trials": None})
            config = config.model_copy(update={"summary": summary})
        if "spa" in overrides and config.summary.spa not in (None, *config.spa):
            config = config.model_copy(update={"summary": Selection()})
        picked = [entry for name in dict.fromkeys(wanted) for entry in _named(name, config.methods)]
        return config.model_copy(update={"methods": picked or config.methods})
    except ValidationError as error:
        first = error.errors()[0]
        steps = [f"item {at + 1}" if isinstance(at, int) else at for at in first["loc"]]
        keys_only = [step for step in steps if step not in (ANY_SET, "[key]")]
        problem = ": ".join([*keys_only, first["msg"].removeprefix("Value error, ")])
    except InputError as error:
        problem = str(error)
    raise InputError(f"{path}: {problem}")


def load_configs(names: tuple[str, ...], out: Path, **flags: Any) -> list[tuple[Path, Config]]:
    """The configs that a command with the folder `out` names, overridden by its given flags."""
    overrides = {key: value for key, value in flags.items() if value not in (None, ())}
    configs = [(path, load_config(path, **overrides)) for path in map(config_path, names)]
    for path, config in configs:
        with located(path):
            sources = [own_data(text, path.parent) for text in config.dataset]
            if any(source and source.resolve() == out.resolve() for source in sources):
                raise InputError(f"the results would join the data in {out}; choose another --out")
    # A config may name a method or score in a module of the user's, here or beside the config.
    sys.path += [str(Path.cwd()), *(str(path.parent.resolve()) for path, _ in configs)]
    return configs


def _with_datasets(config: Config, given: tuple[str, ...]) -> Config:
    """The same experiment on other data, whose paths start at the current folder."""
    names = [str(path.resolve()) if (path := own_data(text, Path())) else text for text in given]
    per_class = {key: n for key, n in config.per_class.items() if key in (ANY_SET, *names)}
    return config.model_copy(update={"dataset": names, "per_class": per_class})


def _named(name: str, entries: list[Entry]) -> list[Entry]:
    """The entries with this name, or else of this method, or else the plain method."""
    if named := [entry for entry in entries if (entry.name or "").lower() == name.lower()]:
        return named
    method = method_name(name)
    return [entry for entry in entries if entry.method == method] or [Entry(method=method)]
