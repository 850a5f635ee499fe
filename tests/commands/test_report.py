"""report.html in a real browser."""

import re
import shutil
from io import BytesIO

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from PIL import Image
from playwright.sync_api import expect, sync_playwright
from scipy import ndimage
from sklearn.datasets import load_wine

from samples import balls, cloudy_series, with_holes, write_images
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
    page = browser.new_page(viewport={"width": 1200, "height": 900}, has_touch=True)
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


def assert_fits_a_phone(page):
    """Nothing reaches past 390 pixels, and only tables and the zoomed picture may scroll."""
    page.set_viewport_size({"width": 390, "height": 800})
    cut = """() => [...document.querySelectorAll("html, body *:not(.scroll, .scroll *, .name *)")]
        .filter(e => e.getBoundingClientRect().right > 391 || e.matches("html, nav, #frame")
            && e.scrollWidth > e.clientWidth).map(e => e.id || e.tagName).join()"""
    for _ in range(50):  # the viewer is drawn again after a resize
        if not page.evaluate(cut):
            return
        page.wait_for_timeout(100)
    assert page.evaluate(cut) == ""


def swipe(page, start, end):
    device = page.context.new_cdp_session(page)
    for at, (x, y) in enumerate(np.linspace(start, end, 12).tolist()):
        touch = {"type": "touchMove" if at else "touchStart", "touchPoints": [{"x": x, "y": y}]}
        device.send("Input.dispatchTouchEvent", touch)
    device.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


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
        section.locator(".more").click()
    assert page.locator(".cluster figure").count() == 91
    assert set(HOSTILE.values()) <= set(page.locator(".cluster bdi").all_text_contents())
    assert page.locator("#doubtful bdi").first.text_content() == "black.png"
    assert "black.png: constant" in page.inner_text("#flagged")
    assert "k = 3" in page.inner_text("#evidence") and "ssc-auto" in page.inner_text("#settings")
    assert page.evaluate("document.querySelector('#affinity img').naturalWidth") == 91
    assert "'=1+1.png" in set(pd.read_csv(tmp_path / "out/labels.csv")["name"])

    page.click("#doubtful .more")
    assert page.locator("#doubtful figure").count() == 91

    # A tile opens its own image in the viewer, which goes back when it is closed.
    index = next(i for i in range(30, 60) if missing[i].mean() > 0.1)
    page.locator(f".cluster figure[title='{index}.png'] canvas").click()
    expect(page.locator("#caption b")).to_have_text(f"{index}.png")
    share = float(re.search(r"([\d.]+)% marked", page.inner_text("dialog #caption"))[1])
    assert share == pytest.approx(100 * missing[index].mean(), abs=0.06)
    page.fill("#slider", "100")
    np.testing.assert_array_equal(is_pink(seen(page, 20)), missing[index])
    page.keyboard.press("Escape")
    expect(page.locator("#repairs #stage")).to_be_visible()

    page.fill("#search", "black")
    expect(page.locator("#found figure")).to_contain_text("confidence 0.00no holes")
    page.fill("#search", hostile := HOSTILE[2])
    expect(page.locator("#found p")).to_have_text(f"1 of 91 names contain \u201c{hostile}\u201d")
    assert_fits_a_phone(page)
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
    expect(page.locator("#caption")).to_contain_text("no holes")

    page.select_option("#order", "time")
    page.click("#slider")
    share = page.input_value("#slider")
    for name in ("1.png", "2.png", "3.png"):
        page.keyboard.press("ArrowRight")
        expect(page.locator("#caption b")).to_have_text(name)
    assert page.input_value("#slider") == share
    assert all(event.startswith((tmp_path / "out").as_uri()) for event in page.events)

    # Zoomed in, the mouse and a finger move the picture, and the line has a grip of its own.
    assert_fits_a_phone(page)
    page.check("#zoom")
    expect(page.locator("#caption")).to_contain_text("shown at 200%")
    (frame := page.locator("#frame")).scroll_into_view_if_needed()
    y = frame.bounding_box()["y"] + 100

    def drag(start, end):
        page.mouse.move(*start)
        page.mouse.down()
        page.mouse.move(*end, steps=3)
        page.mouse.up()

    for move in (drag, lambda start, end: swipe(page, start, end)):
        frame.evaluate("frame => frame.scrollLeft = 100")
        move((150, y), (50, y))
        page.wait_for_function("frame => frame.scrollLeft > 150", arg=frame.element_handle())
        assert page.input_value("#slider") == share
    page.reload()
    page.check("#zoom")
    expect(page.locator("#caption")).to_contain_text("shown at 200%")
    frame.scroll_into_view_if_needed()
    x, y = page.locator("#divider").bounding_box()["x"] + 15, frame.bounding_box()["y"] + 100
    swipe(page, (x, y), (x + 80, y))
    expect(page.locator("#slider")).to_have_value("60")

    shutil.rmtree(tmp_path / "out/report")
    page.reload()
    expect(page.locator("#caption")).to_contain_text("report/ must stay beside")


def test_of_ten_thousand_images_few_are_drawn_and_any_can_be_found(ssctv, page, tmp_path):
    np.save(tmp_path / "in.npy", with_holes(*balls(4, 2500, side=12)[:2]))
    ssctv("repair", tmp_path / "in.npy", "--out", tmp_path / "out")
    page.goto(url := (tmp_path / "out/report.html").as_uri())
    assert page.locator("figure").count() == 24
    page.fill("#search", "9999")
    expect(page.locator("#caption b")).to_have_text("9999")
    assert page.locator("#found figure").count() == 1 and page.events == [url]
    assert (tmp_path / "out/report.html").stat().st_size < 6e6


def test_a_search_gives_the_group_and_enlarges_without_repairs(ssctv, page, tmp_path):
    images = ndimage.zoom(balls(2, 12)[0], (1, 6, 6), order=1)
    write_images(tmp_path / "in", images, name=lambda i: f"{'ab'[i < 12]}/{i}.png")
    ssctv("cluster", tmp_path / "in", "-k", 2, "--no-repair", "--out", tmp_path / "out")
    page.goto((tmp_path / "out/report.html").as_uri())
    page.fill("#search", "3.PNG")
    assert page.locator("#found bdi").all_text_contents() == ["b/3.png", "a/13.png", "a/23.png"]
    label = pd.read_csv(tmp_path / "out/labels.csv", index_col="name").loc["b/3.png"]
    said = page.locator("#found figcaption span").nth(1).inner_text()
    assert said.startswith(f"cluster {label.cluster:.0f}, confidence ")
    assert float(said.split()[-1]) == pytest.approx(label.confidence, abs=0.006)
    page.keyboard.press("Enter")
    expect(page.locator("dialog #caption b")).to_have_text("b/3.png")
    assert np.abs(seen(page, 120)[..., 0] - images[3]).mean() < 0.5
    page.keyboard.press("ArrowRight")
    expect(page.locator("#caption b")).to_have_text("a/13.png")
    page.click("#close")
    page.fill("#search", "cat")
    assert page.inner_text("#found") == "No name contains \u201ccat\u201d"


def test_found_damage_is_tinted_and_has_its_share(ssctv, page, tmp_path):
    images = balls(2, 25)[0]
    images[7, 8:13, 6:12] = 255 * (np.indices((5, 6)).sum(axis=0) % 2)
    write_images(tmp_path / "in", images)
    ssctv("repair", tmp_path / "in", "--find-holes", "--out", tmp_path / "out")
    page.goto((tmp_path / "out/report.html").as_uri())
    page.fill("#search", "7")
    found = np.asarray(Image.open(tmp_path / "out/holes/7.png")) > 0
    assert found[8:13, 6:12].mean() > 0.4
    expect(page.locator("#caption b")).to_have_text("7.png")
    share = float(re.search(r"([\d.]+)% marked by the search", page.inner_text("#caption"))[1])
    assert share == pytest.approx(100 * found.mean(), abs=0.06)
    page.fill("#slider", "100")
    picture = seen(page, 20)
    np.testing.assert_array_equal(picture[..., 0] - picture[..., 1] > 40, found)


def test_a_table_shows_its_columns_and_filled_values(ssctv, page, tmp_path):
    table = load_wine(as_frame=True).data.rename(columns={"ash": "<b>Ash</b>"})
    table = table.mask(np.random.default_rng(0).random(table.shape) < 0.1)
    table.insert(0, "name", [f"<i>wine {row}" for row in table.index])
    table.to_csv(tmp_path / "in.csv", index=False)
    ssctv("cluster", tmp_path / "in.csv", "-k", 3, "--uncertainty", "--out", tmp_path / "out")
    page.goto(url := (tmp_path / "out/report.html").as_uri())
    heads = page.locator("#repairs thead th").all_text_contents()
    assert heads == ["", "cluster", "confidence", *table.columns[1:]]
    row = int(table.isna().sum(axis=1).argmax())
    page.fill("#search", f"<i>wine {row}")
    cells = page.locator("#found tbody tr").first.locator("td")
    expect(cells).to_have_count(15)
    restored, errors = (
        np.load(tmp_path / f"out/{n}.npy")[row] for n in ("restored", "uncertainty")
    )
    for text, value, error in zip(cells.all_inner_texts()[2:], restored, errors, strict=True):
        shown, _, margin = text.partition("\u00b1")
        assert float(shown) == pytest.approx(value, abs=error / 10)
        assert float(margin or 0) == pytest.approx(error, rel=0.05)
    assert page.locator("canvas").count() == 0 and page.events == [url]
    assert_fits_a_phone(page)


@pytest.mark.parametrize(("most", "step"), [(10**6, 1), (2000, 2)])
def test_a_series_steps_through_its_dates_and_plots_a_pixel(
    ssctv, page, tmp_path, monkeypatch, most, step
):
    monkeypatch.setattr("ssctv_cli.reports.values._MOST_VALUES", most)
    images, clouds, days = cloudy_series()
    values, shuffled = with_holes(images, clouds), np.random.default_rng(0).permutation(12)
    values[:, :2] = np.nan  # land
    dates = np.datetime64("2020-01-01") + days.astype(int)
    cube = xr.Dataset({"v": (("time", "y", "x"), values)}, {"time": dates.astype("M8[ns]")})
    cube.isel(time=shuffled).to_netcdf(tmp_path / "in.nc")
    ssctv("repair", tmp_path / "in.nc", "--out", tmp_path / "out")
    page.goto(url := (tmp_path / "out/report.html").as_uri())
    for date in dates:
        expect(page.locator("#caption b")).to_have_text(str(date))
        page.keyboard.press("ArrowRight")

    def pick(row, column):
        scale = page.locator("#stage").bounding_box()["width"] / 24
        page.click("#stage", position={"x": (column + 0.5) * scale, "y": (row + 0.5) * scale})
        expect(page.locator("#pixel")).to_contain_text(f"Row {row}, column {column}")

    row, column = 2 * np.argwhere(clouds[:, 2::2, ::2].sum(axis=0) >= 3)[0] + (2, 0)
    pick(row, column)
    result = xr.load_dataset(tmp_path / "out/restored.nc").sortby("time").isel(y=row, x=column)
    values, errors = result.v.values.tolist(), result.v_uncertainty.values.tolist()
    dots = page.locator("#plot circle title").all_text_contents()
    assert [dot.endswith("filled") for dot in dots] == clouds[:, row, column].tolist()
    for dot, value, error in zip(dots, values, errors, strict=True):
        shown, _, margin = dot.split(": ")[1].split(",")[0].partition("\u00b1")
        assert float(shown) == pytest.approx(value, abs=error / 10 + 1e-4)
        assert float(margin or 0) == pytest.approx(error, rel=0.05)
    assert page.locator("#plot line.filled").count() == clouds[:, row, column].sum()
    assert ("one in 2 each way" in page.inner_text("#viewer")) == (step == 2)
    page.locator("#plot circle").last.click()
    expect(page.locator("#caption b")).to_have_text(str(dates[-1]))
    assert_fits_a_phone(page)
    pick(0, 4)
    expect(page.locator("#pixel")).to_contain_text("stays empty")
    assert page.events == [url]


def test_a_run_with_failed_trials_names_them(ssctv, page, tmp_path, experiment):
    (tmp_path / "broken.py").write_text("def f(*_, **__):\n    raise ValueError('<b>no' * 30)\n")
    config = experiment(methods=["lsr", "broken.f"], trials=2, spa=[0.1, 0.2])
    assert ssctv("run", config, "--jobs", 1, "--out", tmp_path / "out").exit_code == 1
    page.goto(url := (tmp_path / "out/report.html").as_uri())
    page.click("text=4 failed.")
    expect(page.locator("#failures")).to_be_in_viewport()
    assert "<b>no" * 10 in page.inner_text("#failures")
    assert_fits_a_phone(page)
    assert page.events == [url]
