"""The docs' examples run, and the docs and the layout agree with the code."""

import inspect
import re
import shlex
import sys
from pathlib import Path

import pytest
from scipy.io import savemat

import ssctv_cli
from samples import balls, write_images
from ssctv_cli.commands.main import COMMANDS, main
from ssctv_cli.experiments.keys import Config

ROOT = Path(__file__).parents[1]
LAYERS = ["core", "files", "inputs", "estimators", "datasets", "experiments", "reports", "commands"]
CORE_LAYERS = ["solvers", "graphs", "mixture", "shots", "motion", "repair", "damage", "auto"]


def text(page):
    return (ROOT / page).read_text(encoding="utf-8")


PAGES = ["README.md", *sorted(f"docs/{page.name}" for page in ROOT.glob("docs/*.md"))]


@pytest.mark.parametrize("page", [p for p in PAGES if re.search("```(sh|python)\n", text(p))])
def test_examples_run(ssctv, tmp_path, monkeypatch, page):
    """`sh` and `python` blocks run; a block that opens with `# name.ext` is that file."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    images, _, labels = balls()
    write_images(tmp_path / "photos", images, name=lambda i: f"{labels[i]}/{i}.png")
    savemat("faces.mat", {"fea": images.reshape(60, -1), "gnd": labels})
    blocks = re.findall(r"```(sh|python|yaml)\n(.*?)```", text(page), re.DOTALL)
    assert blocks
    for language, code in blocks:
        if name := re.match(r"# (\w+\.\w+)\n", code):
            Path(name[1]).write_text(code)
        elif language == "python":
            exec(code, {"images": images})
        else:
            for line in code.splitlines():
                result = ssctv(*shlex.split(line)[1:])
                assert result.exit_code == 0, result.output


def test_the_reference_names_every_option_key_and_parameter():
    manual = "".join(map(text, ROOT.glob("docs/*.md")))
    options = [p.opts[0] for name in COMMANDS for p in main.get_command(None, name).params]
    for name in [
        *(o for o in options if o.startswith("-")),
        *(f"`{k}`" for k in Config.model_fields),
    ]:
        assert name in manual
    for name in ssctv_cli.__all__:
        for parameter in inspect.signature(getattr(ssctv_cli, name)).parameters:
            assert f"`{parameter}" in manual


def test_links_lead_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for target in re.findall(r"\]\(([^)#]+)", text(page)):
            assert (page.parent / target).exists(), f"{page.name}: {target}"


@pytest.mark.parametrize(
    ("package", "layers"), [("ssctv_cli", LAYERS), ("ssctv_cli.core", CORE_LAYERS)]
)
def test_imports_point_down(package, layers):
    folder = ROOT / package.replace(".", "/")
    assert {path.parent.name for path in folder.glob("*/__init__.py")} == set(layers)
    for place, layer in enumerate(layers):
        code = "".join(map(text, folder.glob(f"{layer}/**/*.py")))
        imported = set(re.findall(rf"(?:from|import) {package}\.(\w+)", code))
        assert imported and not imported & set(layers[place + 1 :]), layer
