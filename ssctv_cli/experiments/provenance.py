"""What produced a result: code, library versions and hardware."""

import hashlib
import inspect
import os
import platform
import re
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_info

from ssctv_cli.estimators.registry import METHODS, method_class

_PACKAGE = Path(__file__).parents[1]
_RESULT_CODE = ("core/**/*.py", "estimators/**/*.py", "datasets/**/*.py", "experiments/trial.py")
_LIBRARIES = ("ssctv", "numpy", "scipy", "scikit-learn", "numba", "pillow")


@cache
def code_digest(method: str) -> str:
    """A hash of the source files behind a method's results, the user's own included."""
    files = [path for pattern in _RESULT_CODE for path in sorted(_PACKAGE.glob(pattern))]
    if method not in METHODS:
        module = Path(inspect.getfile(method_class(method)))
        is_package = module.with_name("__init__.py").exists()
        files += sorted(module.parent.rglob("*.py")) if is_package else [module]
    text = b"".join(path.read_bytes().replace(b"\r\n", b"\n") for path in files)
    return hashlib.sha256(text).hexdigest()


def environment() -> dict[str, Any]:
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
