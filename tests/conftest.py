import os
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings
from threadpoolctl import threadpool_limits

from ssctv_cli.commands.main import main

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
