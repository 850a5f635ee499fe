"""report.html in a real browser."""

import shutil

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from playwright.sync_api import sync_playwright

from samples import balls, with_holes, write_images

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs chromium on the PATH")
HOSTILE = {
    0: "<script>alert(1)<script>.png",
    1: "=1+1.png",
    2: '"><img src=x onerror=alert(1)>.png',
}


@pytest.fixture
def page():
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM).new_page()
        page.events = []
        page.on("dialog", lambda dialog: (page.events.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda r: r.url.startswith("data:") or page.events.append(r.url))
        yield page


def test_the_page_shows_everything_and_names_stay_text(ssctv, page, tmp_path):
    images, missing, _ = balls(per_class=30)
    write_images(tmp_path / "in", images, missing, name=lambda i: HOSTILE.get(i, f"{i}.png"))
    Image.new("L", (20, 20)).save(tmp_path / "in/black.png")
    ssctv("cluster", tmp_path / "in", "--out", tmp_path / "out")
    page.goto(url := (tmp_path / "out/report.html").as_uri())
    assert page.events == [url]
    assert page.locator(".cluster").count() == 3 and page.locator(".cluster figure").count() == 91
    assert set(HOSTILE.values()) <= set(page.locator(".cluster bdi").all_text_contents())
    assert page.locator("#doubtful bdi").first.text_content() == "black.png"
    assert "black.png: constant" in page.inner_text("#flagged")
    assert "k = 3" in page.inner_text("#evidence") and "ssc-auto" in page.inner_text("#settings")
    assert page.evaluate("document.querySelector('#affinity img').naturalWidth") == 91
    assert "'=1+1.png" in set(pd.read_csv(tmp_path / "out/labels.csv")["name"])

    # A tile really shows its own image: holes on the left, none on the right.
    page.locator("#cluster-1 summary").click()
    index = next(i for i in range(30, 60) if missing[i].mean() > 0.1)
    page.locator(f".cluster figure[title='{index}.png'] i").screenshot(path=tmp_path / "tile.png")
    tile = np.asarray(Image.open(tmp_path / "tile.png").convert("RGB").resize((40, 20), 0), int)
    is_pink = tile[..., 0] - tile[..., 1] > 90
    assert np.mean(is_pink[:, :20] == missing[index]) > 0.95 and not is_pink[:, 21:].any()


def test_ten_thousand_images_start_folded(ssctv, page, tmp_path):
    np.save(tmp_path / "in.npy", with_holes(*balls(4, 2500, side=12)[:2]))
    ssctv("cluster", tmp_path / "in.npy", "-k", 4, "--out", tmp_path / "out")
    page.goto((tmp_path / "out/report.html").as_uri())
    assert page.locator(".cluster figure").count() == 10_000
    shown = page.evaluate(
        "[...document.querySelectorAll('figure')].filter(f => f.checkVisibility()).length"
    )
    assert shown == 16 + 4 * 24
    assert (tmp_path / "out/report.html").stat().st_size < 6e6
