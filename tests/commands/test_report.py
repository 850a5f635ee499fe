"""report.html in a real browser."""

import shutil
from io import BytesIO

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright
from scipy import ndimage

from samples import balls, with_holes, write_images
from ssctv_cli.reports import gallery

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs chromium on the PATH")
HOSTILE = {
    0: "<script>alert(1)<script>.png",
    1: "=1+1.png",
    2: '"><img src=x onerror=alert(1)>.png',
    3: "<!--</script>.png",
}


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def page(browser):
    page = browser.new_page(viewport={"width": 1200, "height": 900})
    page.events = []
    page.on("dialog", lambda dialog: (page.events.append(dialog.message), dialog.dismiss()))
    page.on("pageerror", lambda error: page.events.append(error.message))
    page.on("request", lambda r: r.url.startswith("data:") or page.events.append(r.url))
    yield page
    page.close()


def seen(page, size):
    """What the viewer shows, as (size, size, 3)."""
    (stage := page.locator("#stage")).scroll_into_view_if_needed()
    box = {key: int(value + 0.5) for key, value in stage.bounding_box().items()}
    shot = Image.open(BytesIO(page.screenshot(clip=box))).convert("RGB")
    return np.asarray(shot.resize((size, size), Image.Resampling.NEAREST), int)


def is_pink(picture):
    return (picture[..., 0] - picture[..., 1] > 90) & (picture[..., 2] > 90)


def test_the_page_shows_everything_and_names_stay_text(ssctv, page, tmp_path):
    images, missing, _ = balls(per_class=30)
    write_images(tmp_path / "in", images, missing, name=lambda i: HOSTILE.get(i, f"{i}.png"))
    Image.new("L", (20, 20)).save(tmp_path / "in/black.png")
    ssctv("cluster", tmp_path / "in", "--out", tmp_path / "out")
    page.goto(url := (tmp_path / "out/report.html").as_uri())
    assert page.locator(".cluster").count() == 3
    for section in page.locator(".cluster").all():
        section.scroll_into_view_if_needed()
        section.locator("button").click()
    assert page.locator(".cluster figure").count() == 91
    assert set(HOSTILE.values()) <= set(page.locator(".cluster bdi").all_text_contents())
    assert page.locator("#doubtful bdi").first.text_content() == "black.png"
    assert "black.png: constant" in page.inner_text("#flagged")
    assert "k = 3" in page.inner_text("#evidence") and "ssc-auto" in page.inner_text("#settings")
    assert page.evaluate("document.querySelector('#affinity img').naturalWidth") == 91
    assert "'=1+1.png" in set(pd.read_csv(tmp_path / "out/labels.csv")["name"])

    # A tile opens its own image in the viewer.
    index = next(i for i in range(30, 60) if missing[i].mean() > 0.1)
    page.locator(f".cluster figure[title='{index}.png'] canvas").click()
    expect(page.locator("#caption b")).to_have_text(f"{index}.png")
    page.fill("#slider", "100")
    np.testing.assert_array_equal(is_pink(seen(page, 20)), missing[index])
    assert page.events == [url]


def test_large_repairs_flip_slide_and_come_least_certain_first(ssctv, page, tmp_path, monkeypatch):
    monkeypatch.setattr(gallery, "_MAX_INLINE_BYTES", 0)
    images = ndimage.zoom(balls(1, 5)[0], (1, 20, 20), order=1)
    images[3] = np.random.default_rng(0).integers(256, size=(50, 50)).repeat(8, 0).repeat(8, 1)
    missing = np.zeros(images.shape, bool)
    for i in range(1, 5):
        missing[i, 60 * i : 60 * i + 24, 188:212] = True
    write_images(tmp_path / "in", images, missing)
    ssctv("repair", tmp_path / "in", "--out", tmp_path / "out")
    page.goto((tmp_path / "out/report.html").as_uri())
    expect(page.locator("#caption")).to_contain_text("3.png \u00b7 1 of 5 \u00b7 shown at 100%")
    np.testing.assert_array_equal(is_pink(seen(page, 400))[:, :197], missing[3, :, :197])
    assert not is_pink(seen(page, 400))[:, 202:].any()

    page.keyboard.press("f")
    is_yellow = (seen(page, 400) == (255, 200, 0)).all(axis=2)
    np.testing.assert_array_equal(is_yellow, ndimage.binary_dilation(missing[3]) & ~missing[3])
    page.uncheck("#outline")
    restored = np.asarray(Image.open(tmp_path / "out/restored/3.png"))
    assert np.abs(seen(page, 400)[..., 0] - restored).mean() < 2
    page.keyboard.press("ArrowLeft")
    expect(page.locator("#caption b")).to_have_text("0.png")
    assert all(event.startswith((tmp_path / "out").as_uri()) for event in page.events)


def test_of_ten_thousand_images_few_are_drawn_and_any_can_be_found(ssctv, page, tmp_path):
    np.save(tmp_path / "in.npy", with_holes(*balls(4, 2500, side=12)[:2]))
    ssctv("repair", tmp_path / "in.npy", "--out", tmp_path / "out")
    page.goto(url := (tmp_path / "out/report.html").as_uri())
    assert page.locator("figure").count() == 24
    page.fill("#search", "9999")
    expect(page.locator("#caption b")).to_have_text("9999")
    assert page.locator("figure").count() == 1 and page.events == [url]
    assert (tmp_path / "out/report.html").stat().st_size < 6e6
