"""Install the committed code as users do, and run it from outside the checkout.

From git; from a wheel on the lowest declared versions; and from a wheel on the newest Python with
the newest libraries. The tests run on the last two. The install must also resolve from wheels on
other platforms. Run with `make check-package`; `PYTHON_NEWEST` may name the newest interpreter.
"""

import json
import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parents[1]
TABLE1 = [f"{name}_L{count}" for name in ("yale", "usps", "coil") for count in (3, 5, 8)]
UV = [sys.executable, "-m", "uv"]
# With the oldest macOS that has all the wheels.
PLATFORMS = {"x86_64-apple-darwin": "13.0", "aarch64-apple-darwin": "15.0", "windows": ""}
IMAGES = """
import numpy as np
from sklearn.datasets import load_digits
np.save("digits.npy", load_digits(n_class=3).images)
"""


def newest_python() -> str:
    """Of those that uv finds: on the PATH, its own, Windows' registered ones, and pyenv's."""
    if chosen := os.environ.get("PYTHON_NEWEST"):
        return chosen
    path = [os.environ["PATH"]]
    if pyenv := shutil.which("pyenv"):
        root = subprocess.check_output([pyenv, "root"], text=True).strip()
        path += map(str, Path(root).glob("versions/*/bin"))
    command = [*UV, "python", "list", "--only-installed", "--output-format", "json"]
    found = json.loads(
        subprocess.check_output(command, env=os.environ | {"PATH": os.pathsep.join(path)})
    )
    newest = max(found, key=lambda python: list(python["version_parts"].values()))
    print(f"The newest Python here is {newest['version']}", flush=True)
    return newest["path"]


def check_wheels(extras: list[str]) -> None:
    """pip takes the newest release, and builds it if it has no wheel. So the two must agree."""
    for platform, macos in PLATFORMS.items():
        env = os.environ | {"MACOSX_DEPLOYMENT_TARGET": macos}
        for python in ("3.11", "3.13"):
            command = [*UV, "pip", "compile", "--quiet", "--no-header", "--no-annotate"]
            command += ["--python-platform", platform, "--python-version", python]
            command += [*(f"--extra={extra}" for extra in extras), str(ROOT / "pyproject.toml")]
            newest, wheels = (
                set(subprocess.check_output([*command, *flags], text=True, env=env).split())
                for flags in ([], ["--only-binary", ":all:"])
            )
            if unbuilt := sorted(newest - wheels):
                sys.exit(f"No wheels on {platform}, Python {python}: {', '.join(unbuilt)}")
    print("PASSED: wheels on other platforms", flush=True)


def check(name: str, folder: Path, *requirements: str, python: str = sys.executable) -> Path:
    def run(*command: str) -> None:
        subprocess.run([folder / "venv/bin" / command[0], *command[1:]], cwd=folder, check=True)

    subprocess.run([python, "-m", "venv", folder / "venv"], check=True)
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
    extras = {k: v for k, v in project["optional-dependencies"].items() if k != "dev"}
    declared = [*project["dependencies"], *(each for extra in extras.values() for each in extra)]
    lowest = [requirement.replace(">=", "==") for requirement in declared]
    check_wheels(list(extras))
    with TemporaryDirectory() as scratch:
        subprocess.run([sys.executable, "-m", "build", "--outdir", scratch, ROOT], check=True)
        (wheel,) = Path(scratch).glob("*.whl")
        check("git", Path(scratch, "git"), f"git+{ROOT.as_uri()}")
        for name, pins, python in [
            ("newest", [], newest_python()),
            ("lowest", lowest, sys.executable),
        ]:
            folder = Path(scratch, name)
            tools = check(f"the {name} versions", folder, f"{wheel}[dev]", *pins, python=python)
            tests = [tools / "pytest", "-q", "-n", "2", ROOT / "tests"]
            subprocess.run(tests, cwd=scratch, check=True)


if __name__ == "__main__":
    main()
