"""Real processes that die, share a folder or cannot write. The final table is always the same."""

import json
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

import pandas as pd
import psutil
import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux signals and limits")
ROOT = Path(__file__).parents[2]
TRIALS = 8
# Stops inside its third fit, once, until the test has struck.
PAUSING = """
import os, pathlib, time
from ssctv_cli import SSCTV

class Pausing(SSCTV):
    def fit(self, X):
        home = pathlib.Path(__file__).parent
        with (home / "fits").open("a") as fits:
            fits.write(".")
        if (home / "fits").stat().st_size >= 3 and (home / "armed").exists():
            try:
                (home / "armed").rename(home / f"paused-{os.getpid()}")
                time.sleep(120)
            except FileNotFoundError:
                pass
        return super().fit(X)

class Dying(SSCTV):
    def fit(self, X):
        os._exit(9)
"""


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return value


class Lab:
    calm = None

    def __init__(self, folder, config):
        self.folder, self.config, self.processes = folder, config, []

    def start(self, *arguments, **options):
        options = {
            "cwd": self.folder,
            "stdout": subprocess.DEVNULL,
            "stderr": subprocess.PIPE,
        } | options
        command = [sys.executable, *map(str, arguments)]
        self.processes.append(
            subprocess.Popen(command, text=True, start_new_session=True, **options)
        )
        return self.processes[-1]

    def run(self, *flags, out="out", **options):
        return self.start("-m", "ssctv_cli", "run", self.config, "--out", out, *flags, **options)

    def finish(self, process, status=0):
        errors = process.communicate(timeout=240)[1]
        assert process.returncode == status and "Traceback" not in errors, errors
        return errors

    def run_until_paused(self, *flags):
        (self.folder / "armed").touch()
        process = self.run(*flags)
        wait_until(lambda: any(self.folder.glob("paused-*")) or process.poll() is not None)
        assert process.poll() is None, process.stderr.read()
        (paused,) = self.folder.glob("paused-*")
        wait_until(self.stored)
        return process, int(paused.name.split("-")[1])

    def stored(self):
        with closing(sqlite3.connect(self.folder / "out/.store/trials.sqlite")) as store:
            return store.execute("SELECT COUNT(*) FROM trials").fetchone()[0]

    def assert_as_undisturbed(self):
        if not Lab.calm:  # one undisturbed run serves every test
            self.finish(self.run("--jobs", 1, out="calm"))
            Lab.calm = self.folder / "calm"
        folders = self.folder / "out", Lab.calm
        found, calm = (pd.read_csv(folder / "trials.csv") for folder in folders)
        pd.testing.assert_frame_equal(found.drop(columns="seconds"), calm.drop(columns="seconds"))
        assert len(found) == self.stored() == TRIALS
        assert len({(folder / "tables/psnr.md").read_text() for folder in folders}) == 1

    def dask(self):
        """A scheduler and two workers, which work in an empty folder with no data."""
        (empty := self.folder / "elsewhere").mkdir()
        quiet = {
            "cwd": empty,
            "stderr": subprocess.DEVNULL,
            "env": os.environ | {"PYTHONPATH": os.pathsep.join([str(ROOT), str(self.folder)])},
        }
        local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        self.start(
            "-m", "dask", "scheduler", *local, "--port", 0, "--scheduler-file", "s.json", **quiet
        )
        wait_until(
            lambda: (empty / "s.json").exists() and (empty / "s.json").read_text().endswith("}")
        )
        address = json.loads((empty / "s.json").read_text())["address"]
        for _ in range(2):
            self.start(
                "-m", "dask", "worker", address, *local, "--nthreads", 1, "--no-nanny", **quiet
            )
        return address


@pytest.fixture
def lab(tmp_path, experiment):
    (tmp_path / "pausing.py").write_text(PAUSING)
    yield (lab := Lab(tmp_path, experiment(methods=["pausing.Pausing"], trials=TRIALS)))
    for process in lab.processes:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.communicate()


@pytest.mark.parametrize("where", ["local", "dask"])
def test_a_worker_is_killed(lab, where):
    flags = ["--jobs", 2] if where == "local" else ["--scheduler", lab.dask()]
    process, worker = lab.run_until_paused(*flags)
    assert worker != process.pid
    os.kill(worker, signal.SIGKILL)
    lab.finish(process)
    lab.assert_as_undisturbed()


def test_a_trial_that_always_kills_its_worker_is_reported(lab):
    errors = lab.finish(lab.run("--jobs", 2, "--method", "pausing.Dying", "--trials", 1), status=1)
    assert "killed its worker" in errors


@pytest.mark.parametrize("how", ["kill", "ctrl-c"])
def test_the_main_process_is_stopped_and_resumed(lab, ssctv, how):
    process, worker = lab.run_until_paused("--jobs", 2)
    watched = psutil.Process(worker)
    process.kill() if how == "kill" else os.killpg(process.pid, signal.SIGINT)
    lab.finish(process, status=-signal.SIGKILL if how == "kill" else 1)
    wait_until(lambda: not watched.is_running() or watched.status() == psutil.STATUS_ZOMBIE)
    done = lab.stored()
    printed = ssctv("table", lab.folder / "out").stdout
    assert f"trials a cell: {done})" in printed and f"UNFINISHED: {TRIALS - done} " in printed
    assert f"{TRIALS - done} trials to run" in lab.finish(lab.run("--jobs", 1))
    lab.assert_as_undisturbed()


def test_two_runs_share_a_folder(lab):
    for process in [lab.run("--jobs", 1), lab.run("--jobs", 1)]:
        lab.finish(process)
    lab.assert_as_undisturbed()


def test_the_disk_fills_up(lab):
    import resource

    process, worker = lab.run_until_paused("--jobs", 2)
    resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (100, 100))  # every write now fails
    done = lab.stored()
    os.kill(worker, signal.SIGKILL)
    assert "finished trials are kept" in lab.finish(process, status=1)
    assert done <= lab.stored() < TRIALS
    lab.finish(lab.run("--jobs", 1))
    lab.assert_as_undisturbed()


def test_install_and_home_cannot_be_written(lab):
    # Root ignores permissions, so a file stands wherever a cache folder would be made.
    install = lab.folder / "ssctv_cli"
    shutil.copytree(
        ROOT / "ssctv_cli",
        install,
        ignore=shutil.ignore_patterns("__pycache__"),
    )
    for folder in [install, *filter(Path.is_dir, install.iterdir())]:
        (folder / "__pycache__").touch()
    (home := lab.folder / "home").touch()
    env = {k: v for k, v in os.environ.items() if not k.startswith(("XDG_", "NUMBA_"))} | {
        "HOME": str(home)
    }
    lab.finish(lab.run("--jobs", 1, env=env))
    shutil.rmtree(install)
    lab.assert_as_undisturbed()
