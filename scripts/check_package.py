"""Install the committed code as users do, and run it from outside the checkout.

Once from a wheel, once from git, and once on the lowest declared dependency versions, where the
tests run too. Run with `make check-package`.
"""

import os
import subprocess
import sys
import tomllib
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parents[1]
TABLE1 = [f"{name}_L{count}" for name in ("yale", "usps", "coil") for count in (3, 5, 8)]
IMAGES = """
import numpy as np
from sklearn.datasets import load_digits
np.save("digits.npy", load_digits(n_class=3).images)
"""


def check(name: str, folder: Path, *requirements: str) -> Path:
    def run(*command: str) -> None:
        subprocess.run([folder / "venv/bin" / command[0], *command[1:]], cwd=folder, check=True)

    subprocess.run([sys.executable, "-m", "venv", folder / "venv"], check=True)
    run("pip", "install", "--quiet", *requirements)
    run("ssctv", "demo")
    run("python", "-c", IMAGES)
    run("ssctv", "corrupt", "digits.npy", "--spa", "0.1", "--max-side", "3", "--out", "holes")
    run("ssctv", "cluster", "holes/damaged.npy", "-k", "3", "--out", "result")
    run("ssctv", "fetch")
    run("ssctv", "run", *TABLE1, "--trials", "1")
    print(f"PASSED: {name}", flush=True)
    return folder / "venv/bin"


def main() -> None:
    os.environ.pop("SSCTV_DATA", None)
    if Path(mirror := os.environ.get("SSCTV_MIRROR", "no mirror")).exists():
        os.environ["SSCTV_MIRROR"] = str(Path(mirror).resolve())
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    declared = project["dependencies"] + extras["cluster"] + extras["video"]
    with TemporaryDirectory() as scratch:
        subprocess.run([sys.executable, "-m", "build", "--outdir", scratch, ROOT], check=True)
        (wheel,) = Path(scratch).glob("*.whl")
        check("the wheel", Path(scratch, "wheel"), str(wheel))
        check("git", Path(scratch, "git"), f"git+{ROOT.as_uri()}")
        lowest = [requirement.replace(">=", "==") for requirement in declared]
        tools = check("the lowest versions", Path(scratch, "lowest"), f"{wheel}[dev]", *lowest)
        subprocess.run([tools / "pytest", "-q", "-n", "2", ROOT / "tests"], cwd=scratch, check=True)


if __name__ == "__main__":
    main()
