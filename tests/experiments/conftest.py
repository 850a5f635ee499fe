import json
import sys
import textwrap

import pandas as pd
import pytest

from ssctv_cli.experiments.source_code import code_digest


@pytest.fixture
def no_reports(monkeypatch):
    """Tables and plots have tests of their own, and would take most of the time here."""
    monkeypatch.setattr("ssctv_cli.reports.experiments.write.write_reports", lambda *_: "")


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def run(ssctv, out, no_reports):
    return lambda config, *flags: ssctv("run", config, "--jobs", 1, "--out", out, *flags)


@pytest.fixture
def trials(out):
    return lambda: pd.read_csv(out / "trials.csv")


@pytest.fixture
def cells(out):
    return lambda: json.loads((out / "record.json").read_text())["cells"]


@pytest.fixture
def mine(tmp_path):
    """Write the module `mine` beside the config."""

    def write(code):
        (tmp_path / "mine.py").write_text("import numpy as np\n" + textwrap.dedent(code))

    yield write
    sys.modules.pop("mine", None)
    code_digest.cache_clear()
