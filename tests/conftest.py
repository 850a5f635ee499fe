import os
import sys
from pathlib import Path

import numpy as np
import pytest
import yaml
from click.testing import CliRunner
from hypothesis import settings
from threadpoolctl import threadpool_limits

from samples import balls
from ssctv_cli.commands.main import main
from ssctv_cli.datasets.catalog import SOURCES
from ssctv_cli.datasets.fetch import fetch

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")
threadpool_limits(1)  # the tests themselves run in parallel

MIRROR = Path(os.environ.get("SSCTV_MIRROR") or "no mirror").resolve()


@pytest.fixture(autouse=True)
def offline(monkeypatch, tmp_path_factory):
    """No test reaches a public source or the checkout's data folder."""
    empty = tmp_path_factory.mktemp("offline")
    monkeypatch.setenv("SSCTV_MIRROR", str(empty))
    monkeypatch.setenv("SSCTV_DATA", str(empty / "data"))
    monkeypatch.setattr(sys, "path", sys.path.copy())  # reading a config adds its folder


@pytest.fixture(scope="session")
def mirror():
    """The folder with the real archives."""
    if not MIRROR.is_dir():
        pytest.skip("needs the real data: set SSCTV_MIRROR to a folder with the archives")
    return MIRROR


@pytest.fixture
def ssctv():
    """Run a command in this process. An exception that would print a traceback fails the test."""
    return lambda *args: CliRunner().invoke(main, list(map(str, args)), catch_exceptions=False)


@pytest.fixture(scope="session")
def real_data(mirror, tmp_path_factory):
    """A data folder with every benchmark prepared."""
    folder = tmp_path_factory.mktemp("data")
    for name in SOURCES:
        fetch(name, folder, str(mirror))
    return folder


@pytest.fixture
def experiment(tmp_path):
    """Write a config for a small labelled set of the user's own, and return its path."""
    images, _, labels = balls(n_classes=6, per_class=15, side=16)
    np.savez(tmp_path / "balls.npz", images=images, labels=labels)

    def write(**keys):
        config = {"dataset": "balls.npz", "n_clusters": 3, "spa": 0.2, "trials": 3, "max_side": 5}
        (tmp_path / "config.yaml").write_text(yaml.dump(config | {"methods": ["ssc-tv"]} | keys))
        return tmp_path / "config.yaml"

    return write
