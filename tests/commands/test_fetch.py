import gzip
import threading
import time
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from io import BytesIO

import numpy as np
import pytest
from PIL import Image
from scipy.io import savemat

from samples import assert_refused, balls
from ssctv_cli.datasets import fetch
from ssctv_cli.datasets.catalog import SOURCES, load_images
from ssctv_cli.files.saved_arrays import content_digest

IMAGES = balls(2, 3, side=32)[0]


def archive(images, prefix="./some/depth/"):
    with zipfile.ZipFile(buffer := BytesIO(), "w") as packed:
        for i, image in enumerate(images):
            with packed.open(f"{prefix}obj{1 + i // 3}__{i % 3}.png", "w") as member:
                Image.fromarray(image).save(member, "PNG")
    return buffer.getvalue()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requested.append(kind := self.path.split("/")[1])
        if kind == "slow":
            return time.sleep(1)
        body = {"html": b"<html>Moved</html>", "wrong": archive(IMAGES[::-1])}.get(
            kind, archive(IMAGES)
        )
        self.send_response(404 if kind == "gone" else 200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[: len(body) // 2] if kind == "cut" else body)

    def log_message(self, *args):
        pass


@pytest.fixture
def server(monkeypatch):
    """Serves a small stand-in for COIL-20; `use` names the sources to try."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as httpd:
        threading.Thread(target=httpd.serve_forever, args=[0.01], daemon=True).start()
        httpd.requested, httpd.url = [], f"http://127.0.0.1:{httpd.server_port}"
        digest = content_digest([IMAGES, np.repeat(np.uint8([1, 2]), 3)])

        def use(*kinds):
            urls = tuple(f"{httpd.url}/{kind}/x.zip" for kind in kinds)
            downloads = {"coil-20-proc.zip": urls}
            source = replace(SOURCES["coil20"], downloads=downloads, n_members=6, digest=digest)
            monkeypatch.setitem(SOURCES, "coil20", source)

        httpd.use = use
        use("public")
        monkeypatch.delenv("SSCTV_MIRROR")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        monkeypatch.setattr(fetch, "TIMEOUT_SECONDS", 0.5)
        yield httpd
        httpd.shutdown()


def test_moves_on_from_every_kind_of_bad_source(ssctv, server, tmp_path):
    server.use(*(kinds := ["gone", "html", "cut", "wrong", "slow", "good"]), "unneeded")
    result = ssctv("fetch", "COIL-20", "--data-dir", tmp_path)
    assert result.exit_code == 0 and "Nene" in result.stdout
    np.testing.assert_array_equal(load_images("coil20", tmp_path).images, IMAGES)
    ssctv("fetch", "coil20", "--data-dir", tmp_path)
    assert server.requested == kinds


def test_total_failure_lists_the_sources_and_leaves_nothing(ssctv, server, tmp_path):
    server.use("gone", "wrong", "cut")
    result = ssctv("fetch", "coil20", "--data-dir", tmp_path)
    assert_refused(result, "gone/x.zip (HTTP 404)", "content differs", "cut off", "--from FOLDER")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("form", ["url", "folder", "file", "file-url", "unpacked"])
def test_a_mirror_is_the_only_source(ssctv, server, tmp_path, monkeypatch, form):
    (packed := tmp_path / "coil-20-proc.zip").write_bytes(archive(IMAGES, prefix=""))
    zipfile.ZipFile(packed).extractall(tmp_path / "unpacked" / "deep")
    mirrors = {"url": f"{server.url}/mirror/", "folder": tmp_path, "file": packed}
    mirrors |= {"file-url": tmp_path.as_uri(), "unpacked": tmp_path / "unpacked"}
    monkeypatch.setenv("SSCTV_MIRROR", str(mirrors[form]))
    assert ssctv("fetch", "coil20").exit_code == 0
    assert server.requested == ["mirror"] * (form == "url")


def test_damaged_data_is_named_and_fetched_again(ssctv, server, tmp_path):
    corrupt = ["corrupt", "coil20", "--spa", "20%", "--data-dir", tmp_path]
    assert_refused(ssctv(*corrupt), "is missing", "ssctv fetch coil20")
    ssctv("fetch", "coil20", "--data-dir", tmp_path)
    raw = bytearray((tmp_path / "coil20.npz").read_bytes())
    raw[len(raw) // 2] ^= 255
    (tmp_path / "coil20.npz").write_bytes(raw)
    assert_refused(ssctv(*corrupt), "is damaged", "ssctv fetch coil20")
    ssctv("fetch", "coil20", "--data-dir", tmp_path)
    assert ssctv(*corrupt).exit_code == 0
    missing = np.load(tmp_path / "masks/coil20_spa20_seed0.npz")["missing"]
    assert missing.dtype == bool and missing.shape == IMAGES.shape and 0.2 <= missing.mean() < 0.22
    assert Image.open(tmp_path / "masks/coil20_spa20_seed0.png").width == 1000


def test_the_list_names_every_set_and_fetches_none(ssctv, server, tmp_path):
    ssctv("fetch", "coil20", "--data-dir", tmp_path)
    lines = ssctv("fetch", "--list", "--data-dir", tmp_path).stdout.splitlines()
    assert [line.partition(":")[0] for line in lines[::2]] == list(SOURCES)
    assert [line for line in lines if "fetched" in line] == [lines[4]]
    assert "Xiao, Rasul" in "".join(lines) and server.requested == ["public"]


@pytest.mark.parametrize("layout", ["two folders", "prefixed", "unpacked", "packed and unpacked"])
def test_mnist_and_fashion_are_told_apart_by_their_content(ssctv, tmp_path, monkeypatch, layout):
    sets = {
        "mnist": np.full((2, 28, 28), 1, np.uint8),
        "fashion": np.full((2, 28, 28), 2, np.uint8),
    }
    for name, images in sets.items():
        digest = content_digest([images, np.uint8([3, 4])])
        monkeypatch.setitem(SOURCES, name, replace(SOURCES[name], digest=digest))
        is_flat = layout in ("prefixed", "unpacked")
        (folder := tmp_path / "in" / ("" if is_flat else name)).mkdir(parents=True, exist_ok=True)
        start = "fashion-t10k" if is_flat and name == "fashion" else "t10k"
        files = {"images-idx3": bytes(16) + images.tobytes(), "labels-idx1": bytes(8) + b"\3\4"}
        for part, raw in files.items():
            if "unpacked" in layout:
                (folder / f"{start}-{part}-ubyte").write_bytes(raw)
            if layout != "unpacked":
                (folder / f"{start}-{part}-ubyte.gz").write_bytes(gzip.compress(raw))
    ssctv("fetch", "MNIST", "Fashion-MNIST", "--from", tmp_path / "in", "--data-dir", tmp_path)
    for name, images in sets.items():
        np.testing.assert_array_equal(load_images(name, tmp_path).images, images)


@pytest.mark.parametrize("content", [b"", b"<html>Moved</html>" * 20, "cut", "another"])
def test_a_mat_file_that_is_not_the_set_is_named(ssctv, tmp_path, content):
    savemat(path := tmp_path / "ORL_32x32.mat", {"fea": np.ones(1024), "gnd": 1})
    if content != "another":
        path.write_bytes(path.read_bytes()[:300] if content == "cut" else content)
    assert_refused(ssctv("fetch", "orl", "--from", tmp_path), "could not fetch orl", path.name)
