"""What the measuring scripts share: data, clocks, and named parts that write a table each."""

import json
import os
import subprocess
import sys
import time
import timeit
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from ssctv_cli.datasets.catalog import ImageSet, load_images
from ssctv_cli.datasets.damage import Damage
from ssctv_cli.datasets.protocol import ImageTrials, Problem
from ssctv_cli.experiments.config import config_path, load_config
from ssctv_cli.experiments.results import environment

DATA = Path(os.environ.get("SSCTV_DATA", "data")).resolve()
CONFIGS = {"yaleb": "yale", "usps": "usps", "coil20": "coil"}
MIRROR = Path(os.environ.get("SSCTV_MIRROR", DATA)).resolve()
SEED = int(os.environ.get("SEED", "0"))  # settings are chosen on 1000 and up
SSCTV = (sys.executable, "-m", "ssctv_cli")
# A child's peak memory includes its parent's at the fork, so a small process starts it.
LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stderr=subprocess.DEVNULL)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 2**20)
"""
Row = dict[str, Any]


@cache
def unit() -> float:
    """G, in seconds of processor time, which other programs hardly change."""
    left, right = np.ones((512, 2016), np.float32), np.ones((2016, 512), np.float32)
    with threadpool_limits(1):
        times = timeit.repeat(lambda: left @ right, timer=time.process_time, number=1, repeat=100)
    return float(np.median(times))


def measure(*command: object, **env: str) -> tuple[Row, list[str]]:
    """What a command took, and the lines that it printed."""
    launch = [sys.executable, "-c", LAUNCHER, *map(str, command)]
    *lines, usage = subprocess.check_output(launch, text=True, env=os.environ | env).splitlines()
    return dict(
        zip(["seconds", "cpu_seconds", "GiB"], map(float, usage.split()), strict=True)
    ), lines


@cache
def images(dataset: str) -> ImageSet:
    """A fetched set."""
    return load_images(dataset, DATA)


def problems(dataset: str, n_clusters: int, spa: float, count: int = 20) -> list[Problem]:
    """The trials of Table 1, from seed 0."""
    data = images(dataset)
    trials = ImageTrials(
        data, Damage(spa).mask(dataset, data.images.shape, DATA), n_clusters, 0, count
    )
    return [trials.problem(name) for name in trials.names]


def settings(dataset: str, method: str) -> dict[str, Any]:
    """Those of the method in Table 1."""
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
