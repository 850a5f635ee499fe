import csv
import errno
import hashlib
import io
import json
import os
import shutil
import sys
import threading
from itertools import count
from pathlib import Path

import pytest
from click.testing import CliRunner

from samples import balls, write_images
from ssctv_cli.commands.main import main
from ssctv_cli.errors import InputError
from ssctv_cli.files.manifest import MANIFEST
from ssctv_cli.files.output import results_in, staged_results
from ssctv_cli.files.spreadsheet import csv_text

OLD = {"labels.csv": "old", "restored/a.png": "old", "restored/sub/b.png": "old", "gone/c": "old"}
NEW = {"labels.csv": "new", "restored/a.png": "new", "restored/d.png": "new", "page.html": "new"}


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def put(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def write(out, files, source="photos", command="cluster", **options):
    with staged_results(out, command, [out.parent / source], **options) as staging:
        put(staging, files)


def held(folder, hidden=True):
    paths = {p.relative_to(folder).as_posix(): p for p in folder.rglob("*") if p.is_file()}
    return {
        name: path.read_text()
        for name, path in paths.items()
        if path.name != MANIFEST and (hidden or not name.startswith("."))
    }


@pytest.mark.parametrize("mine", [{}, {"notes.txt": "mine"}, {"restored/notes.txt": "mine"}])
def test_a_rerun_replaces_the_results_and_nothing_else(out, mine):
    write(out, OLD)
    put(out, mine)
    write(out, NEW)
    assert held(out) == NEW | mine
    assert os.listdir(out.parent) == ["out"] and not (out / "gone").exists()
    assert {out / name for name in NEW} <= results_in(out)
    assert not {out / name for name in mine} & results_in(out)


def killed_at(step, work):
    """Whether `work` was still going when it was killed before its `step`th change on disk."""
    if child := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 9
    steps = count()
    changes = {"os.rename", "os.remove", "os.rmdir", "os.mkdir", "os.link", "ctypes.dlsym"}
    sys.addaudithook(lambda event, _: event in changes and next(steps) == step and os._exit(9))
    try:
        work()
    finally:
        os._exit(0)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux exchanges two folders in one step")
@pytest.mark.parametrize("mine", [{}, {"notes.txt": "mine"}])
def test_a_kill_at_any_step(out, mine):
    for step in count():
        shutil.rmtree(out, ignore_errors=True)
        write(out, OLD)
        put(out, mine)
        if not killed_at(step, lambda: write(out, NEW)):
            break
        assert mine or held(out, hidden=False) in (OLD, NEW)
        assert len(set(held(out / "restored").values())) == 1 and len(held(out / "restored")) == 2
        write(out, {"labels.csv": "next"})
        assert held(out) == {"labels.csv": "next"} | mine and os.listdir(out.parent) == ["out"]
    assert step > 10 and held(out) == NEW | mine


def test_where_folders_cannot_be_exchanged(out, monkeypatch):
    monkeypatch.setattr("ssctv_cli.files.output.exchange", lambda *_: False)
    write(out, OLD)
    write(out, NEW)
    assert held(out) == NEW and os.listdir(out.parent) == ["out"]


def test_the_current_folder_stays_in_place(out, monkeypatch):
    write(out, OLD)
    monkeypatch.chdir(out)
    write(out, NEW)
    assert held(Path()) == NEW


def test_a_failure_leaves_nothing(out):
    with pytest.raises(KeyboardInterrupt), staged_results(out / "deep", "cluster") as staging:
        put(staging, NEW)
        raise KeyboardInterrupt
    assert not out.exists()


@pytest.mark.parametrize("name", ["labels.csv", "page.html", "restored/d.png"])
def test_an_edit_while_it_works_survives(out, name):
    write(out, OLD)
    with (
        pytest.raises(InputError, match="in the way"),
        staged_results(out, "cluster", [out.parent / "photos"]) as staging,
    ):
        put(staging, NEW)
        put(out, {name: "own"})
    assert held(out) == OLD | {name: "own"}


def test_an_edit_stops_a_rerun_before_its_work(out):
    write(out, OLD)
    put(out, {"labels.csv": "own"})
    with pytest.raises(InputError, match=r"labels\.csv"), staged_results(out, "cluster"):
        pytest.fail("the work began")


def test_edited_tables_stay_with_a_warning(out, caplog):
    write(out, OLD, keep_edits=True)
    put(out, {"labels.csv": "own", "gone/c": "own"})
    for _ in range(2):
        write(out, NEW, keep_edits=True)
        assert held(out) == NEW | {"labels.csv": "own", "gone/c": "own"}
    assert "Kept your" in caplog.text


def test_a_second_run_waits_for_the_first(out):
    second = threading.Thread(target=write, args=(out, NEW))
    with staged_results(out, "cluster", [out.parent / "photos"]) as staging:
        second.start()
        second.join(0.2)
        assert second.is_alive()
        put(staging, OLD)
    second.join()
    assert held(out) == NEW


@pytest.mark.parametrize("other", [{"source": "scans"}, {"command": "repair"}])
def test_the_results_of_another_input_or_command_are_set_aside(out, other):
    write(out, OLD)
    write(out, {"demo.png": "demo"}, command="demo")
    write(out, NEW, **other)
    aside = {f"earlier/photos/{name}": text for name, text in OLD.items()}
    assert held(out) == NEW | aside | {"demo.png": "demo"}
    assert out / "earlier/photos/restored/a.png" in results_in(out / "earlier/photos")


@pytest.mark.parametrize("source", ["out", "out/restored", "out/restored/a.png"])
def test_an_input_is_never_overwritten(out, source):
    write(out, OLD)
    with pytest.raises(InputError, match="overwrite the input"):
        write(out, NEW, source)
    assert held(out) == OLD


def test_a_copied_folder_is_still_known(out, tmp_path):
    write(out, OLD)
    shutil.copytree(out, tmp_path / "moved/out", copy_function=shutil.copy)
    write(tmp_path / "moved/out", NEW)
    assert held(tmp_path / "moved/out") == NEW


def test_format_1(out):
    put(out, {"labels.csv": "old", "table1.md": "old", "figure5.csv": "old", "../mine": "old"})
    status, sha = (out / "labels.csv").stat(), hashlib.sha256(b"old").hexdigest()
    files = {
        "cluster": {"labels.csv": [status.st_size, status.st_mtime_ns]},
        "regenerated": {"table1.md": sha, "figure5.csv": sha, "../mine": sha},
    }
    (out / MANIFEST).write_text(json.dumps({"format": 1, "files": files}))
    with staged_results(out, "table", keep_edits=True) as staging:
        put(staging, {"table1.md": "new"})
    write(out, {"labels.csv": "new"})  # format 1 does not say whose labels it holds
    assert held(out) == {
        "labels.csv": "new",
        "table1.md": "new",
        "figure5.csv": "old",
        "earlier/cluster/labels.csv": "old",
    }
    assert (out.parent / "mine").exists()


def test_a_newer_format_is_refused(out):
    put(out, {MANIFEST: json.dumps({"format": 99, "files": {}})})
    with pytest.raises(InputError, match="newer ssctv"):
        write(out, NEW)


@pytest.mark.parametrize("code", [errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP])
def test_a_file_system_without_locks(tmp_path, monkeypatch, code):
    def refuse(*_):
        raise OSError(code, "no locks")

    monkeypatch.setattr("fcntl.flock", refuse)
    with staged_results(tmp_path / "out", "repair") as staging:
        (staging / "a.txt").write_text("new")
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == [MANIFEST, "a.txt"]


def test_a_full_disk_is_named(tmp_path):
    with pytest.raises(OSError, match=r"no space.*out"), staged_results(tmp_path / "out", "repair"):
        raise OSError(errno.ENOSPC, "No space left on device")
    assert not (tmp_path / "out").exists()


def test_a_carriage_return_stays_in_its_cell():
    rows = csv.reader(io.StringIO(csv_text({"name": ["a\rb"], "n": [1]}), newline=""))
    assert list(rows) == [["name", "n"], ["a\rb", "1"]]


def test_a_name_that_the_console_cannot_print(tmp_path):
    write_images(tmp_path / "in", balls(per_class=2)[0])
    (tmp_path / "in/\u8bf4.txt").touch()
    arguments = ["cluster", str(tmp_path / "in"), "--no-repair", "--out", str(tmp_path / "out")]
    result = CliRunner(charset="cp1252").invoke(main, arguments, catch_exceptions=False)
    assert r"\u8bf4.txt" in result.stdout
