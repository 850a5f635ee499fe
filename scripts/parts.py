"""What the measuring scripts share: named parts, each of which writes one table."""

import json
import os
import sys
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd

from ssctv_cli.datasets.catalog import ImageSet, load_images
from ssctv_cli.datasets.damage import Damage
from ssctv_cli.datasets.protocol import ImageTrials, Problem
from ssctv_cli.experiments.config import config_path, load_config
from ssctv_cli.experiments.provenance import environment

DATA = Path(os.environ.get("SSCTV_DATA", "data")).resolve()
CONFIGS = {"yaleb": "yale", "usps": "usps", "coil20": "coil"}
Row = dict[str, Any]


@cache
def images(dataset: str) -> ImageSet:
    return load_images(dataset, DATA)


def problems(dataset: str, n_clusters: int, spa: float, count: int = 20) -> list[Problem]:
    """The trials of Table 1, from seed 0."""
    data = images(dataset)
    trials = ImageTrials(
        data, Damage(spa).mask(dataset, data.images.shape, DATA), n_clusters, 0, count
    )
    return [trials.problem(name) for name in trials.names]


def settings(dataset: str, method: str) -> dict[str, Any]:
    return load_config(config_path(f"{CONFIGS[dataset]}_L8")).settings.get(method, {})


def run_parts(folder: Path, *parts: Callable[[], Iterator[Row]]) -> None:
    """Run the parts named on the command line, or all, into `folder/<part>.csv`."""
    by_name = {part.__name__: part for part in parts}
    if unknown := set(sys.argv[1:]) - set(by_name):
        sys.exit(f"no part {min(unknown)!r}; choose from {', '.join(by_name)}")
    folder.mkdir(parents=True, exist_ok=True)
    for name in sys.argv[1:] or by_name:
        table = pd.DataFrame(by_name[name]()).round(3)
        table.to_csv(folder / f"{name}.csv", index=False)
        print(f"\n{name}\n{table.to_string(index=False, na_rep='')}", flush=True)
    (folder / "record.json").write_text(json.dumps(environment(), indent=1) + "\n")
