"""The code behind a result, as a digest: a stored trial is reused only while that is the same."""

import ast
import hashlib
import os
import re
import site
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec
from pathlib import Path

from ssctv_cli.estimators.registry import METHODS, method_class
from ssctv_cli.experiments.formats import ANSWERS

_PACKAGE = Path(__file__).parents[1]
_RESULT_CODE = (
    "core/**/*.py",
    "estimators/**/*.py",
    "datasets/**/*.py",
    "experiments/trial.py",
    "experiments/scoring.py",
)
_DIGEST_LENGTH = 16


@cache
def code_digest(method: str) -> str:
    """A hash of the source behind a method's results: ours, the method's and what that imports."""
    files = [path for pattern in _RESULT_CODE for path in sorted(_PACKAGE.glob(pattern))]
    if method in (*METHODS, ANSWERS):
        return _digest(files)
    method_class(method)  # importing it may extend the path
    return _digest(files) + _digest(_users_code(package_of(method)))


def users_digest(method: str) -> str:
    """The part of `code_digest` that is not ours; empty for a built-in method."""
    return code_digest(method)[_DIGEST_LENGTH:]


def _digest(files: list[Path]) -> str:
    text = b"".join(path.read_bytes().replace(b"\r\n", b"\n") for path in files)
    return hashlib.sha256(text).hexdigest()[:_DIGEST_LENGTH]


def package_of(import_path: str) -> str:
    """The top-level module of a dotted name."""
    return re.split("[.:]", import_path)[0]


def _users_code(package: str) -> list[Path]:
    """The files of a package, and of all that it loads, short of installed libraries."""
    files = _files(_spec(package))
    for file in files:  # grows as more are found
        if not _is_installed(file):
            loaded = {each for spec in _loaded_by(file) for each in _files(spec)}
            files += sorted(loaded.difference(files))
    return files


def _loaded_by(file: Path) -> Iterator[ModuleSpec]:
    """The user's modules that a file imports, even inside a function, or names in a string.

    A string may be the module's name or file, or the folder that the code adds to `sys.path`.
    """
    imports, texts = _imports_and_texts(file)
    folders = [str(file.parent / text) for text in ["", *sorted(texts)]]
    folders = list(filter(os.path.isdir, folders + list(map(os.path.dirname, folders[1:]))))
    for name in imports - {*sys.stdlib_module_names, _PACKAGE.name}:
        spec = _spec(name) or PathFinder.find_spec(name, folders)
        if spec and not any(map(_is_installed, _places(spec))):
            yield spec
    for name in {package_of(os.path.basename(text)) for text in texts} - {"", _PACKAGE.name}:
        spec = PathFinder.find_spec(name, folders)
        if spec and spec.origin:  # a mere folder of that name is no code
            yield spec


def _imports_and_texts(file: Path) -> tuple[set[str], set[str]]:
    """The top-level modules that a file imports, and its strings that could be paths."""
    names, texts = [], set()
    with suppress(SyntaxError, ValueError, OSError):  # compiled, or never imported
        for node in ast.walk(ast.parse(file.read_bytes())):
            match node:
                case ast.Import():
                    names += [alias.name for alias in node.names]
                case ast.ImportFrom(module=str(module), level=0):
                    names.append(module)
                case ast.Call(args=[ast.Constant(str(module)), *_]):
                    if ast.unparse(node.func).endswith("import_module"):
                        names.append(module)
                case ast.Constant(str(text)) if re.fullmatch(r"[\w ./-]+", text):
                    texts.add(text)
    return set(map(package_of, names)) - {""}, texts


def _spec(name: str) -> ModuleSpec | None:
    """Where a top-level module is, found without running it."""
    with suppress(ValueError):  # a module that was made in memory
        return find_spec(name)
    return None


def _places(spec: ModuleSpec) -> list[Path]:
    places = spec.submodule_search_locations or [spec.origin or ""]
    return [Path(place).resolve() for place in places if place]


def _files(spec: ModuleSpec | None) -> list[Path]:
    places = _places(spec) if spec else []
    return [f for place in places for f in sorted(place.rglob("*.py")) or [place] if f.is_file()]


def _is_installed(path: Path) -> bool:
    libraries = [*site.getsitepackages(), site.getusersitepackages()]
    return any(path.is_relative_to(Path(folder).resolve()) for folder in libraries)
