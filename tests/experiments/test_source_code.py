import sys

import pytest

from ssctv_cli.experiments import source_code


@pytest.mark.parametrize(
    ("edited", "matters"),
    [
        ("entry.py", True),
        ("helper.py", True),
        ("deep/late/solver.py", True),
        ("ours/core/solvers/tv.py", True),
        ("named.py", True),
        ("lib/late.py", True),
        ("by_variable.py", True),
        ("tools/by_path.py", True),
        ("unrelated.py", False),
        ("lib/unrelated.py", False),
    ],
)
def test_results_depend_on_all_the_code_behind_them(tmp_path, monkeypatch, edited, matters):
    for name, code in {
        "entry.py": "import json, numpy, helper\ndef f(X, k): pass\n",
        "helper.py": "def g():\n    from deep.late import solver\n    import absent\n",
        "deep/late/solver.py": "import entry\nimportlib.import_module('named')\n",
        "ours/core/solvers/tv.py": "",
        "named.py": "sys.path.append('lib')\nimport late\nX = 'by_variable', 'tools/by_path.py'\n",
        "unrelated.py": "",
        "lib/late.py": "",
        "lib/unrelated.py": "",
        "by_variable.py": "",
        "tools/by_path.py": "",
    }.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(code)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(source_code, "_PACKAGE", tmp_path / "ours")
    digest = source_code.code_digest.__wrapped__
    try:
        before = digest("entry.f")
        with (tmp_path / edited).open("a") as file:
            file.write("CHANGED = True\n")
        assert (digest("entry.f") != before) == matters
    finally:
        del sys.modules["entry"], sys.modules["helper"]
