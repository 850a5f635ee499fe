"""What produced a result: code, library versions and hardware."""

import ast
import hashlib
import os
import platform
import re
import site
import sys
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_info

from ssctv_cli.estimators.registry import METHODS, method_class

ANSWERS = "answers"  # stands for a method that ran elsewhere, whose code is unknown
_PACKAGE = Path(__file__).parents[1]
_RESULT_CODE = ("core/**/*.py", "estimators/**/*.py", "datasets/**/*.py", "experiments/trial.py")
_LIBRARIES = ("ssctv", "numpy", "scipy", "scikit-learn", "numba", "pillow")


@cache
def code_digest(method: str) -> str:
    """A hash of the source behind a method's results: ours, the method's and what that imports."""
    files = [path for pattern in _RESULT_CODE for path in sorted(_PACKAGE.glob(pattern))]
    if method not in (*METHODS, ANSWERS):
        method_class(method)  # importing it may extend the path
        files += _users_code(package_of(method))
    text = b"".join(path.read_bytes().replace(b"\r\n", b"\n") for path in files)
    return hashlib.sha256(text).hexdigest()


def package_of(import_path: str) -> str:
    """The top-level module of a dotted name."""
    return re.split("[.:]", import_path)[0]


def _users_code(package: str) -> list[Path]:
    """The files of a package, and of all that it imports, short of installed libraries."""
    libraries = [*site.getsitepackages(), site.getusersitepackages()]
    names = [package]
    files: list[Path] = []
    for name in names:  # grows as imports are found
        places = _places(name)
        installed = any(place.is_relative_to(folder) for place in places for folder in libraries)
        if installed and name != package:
            continue
        own = [file for place in places for file in sorted(place.rglob("*.py")) or [place]]
        files += filter(Path.is_file, own)
        if not installed:
            imported = {name for file in own for name in _imports(file)}
            names += sorted(imported - {*names, *sys.stdlib_module_names, _PACKAGE.name})
    return files


def _places(name: str) -> list[Path]:
    """The folders or the file of a top-level module, found without running it."""
    with suppress(ValueError):  # a module that was made in memory
        if spec := find_spec(name):
            return [Path(p) for p in spec.submodule_search_locations or [spec.origin or ""] if p]
    return []


def _imports(file: Path) -> set[str]:
    """The top-level modules that a file imports, inside its functions too."""
    names = []
    with suppress(SyntaxError, ValueError, OSError):  # compiled, or never imported
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                names += [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                names.append(node.module)
            elif isinstance(node, ast.Call) and ast.unparse(node.func).endswith("import_module"):
                names += [str(a.value) for a in node.args[:1] if isinstance(a, ast.Constant)]
    return {name.partition(".")[0] for name in names} - {""}


def environment() -> dict[str, Any]:
    """The versions and hardware of this process."""
    cpuinfo = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else None
    kernels = {
        f"{pool['internal_api']} {pool.get('architecture', '')}".strip()
        for pool in threadpool_info()
        if pool["user_api"] == "blas"
    }
    return {
        "versions": {"python": platform.python_version()} | {n: version(n) for n in _LIBRARIES},
        "hardware": {
            "cpu": model[1] if model else platform.processor(),
            "cores": os.cpu_count(),
            "system": f"{platform.system()} {platform.machine()}",
            "blas": sorted(kernels),
        },
    }
