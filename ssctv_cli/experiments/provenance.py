"""The library versions and hardware that record.json names."""

import os
import platform
import re
from importlib.metadata import version
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_info

_LIBRARIES = ("ssctv", "numpy", "scipy", "scikit-learn", "numba", "pillow")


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
