"""Every depth and layout reads with the right values and holes, and comes back with its tags."""

import struct
import zlib

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps, PngImagePlugin

from ssctv_cli.errors import InputError
from ssctv_cli.files.images import png, tiff
from ssctv_cli.files.images.listing import file_entry, list_images
from ssctv_cli.files.images.picture import Picture, check_extent
from ssctv_cli.files.images.pictures import page_places, read_picture, write_picture

RNG = np.random.default_rng(0)
RGB = RNG.integers(256, size=(6, 8, 3), dtype=np.uint8)
GEO_TAGS = [
    (33550, "d", 3, (30.0, 30.0, 0.0)),
    (33922, "d", 6, (0, 0, 0, 440720.5, 3751320.25, 0)),
    (34735, "H", 8, (1, 1, 0, 1, 3072, 0, 1, 32611)),
    (34737, "s", 0, "WGS 84 / UTM zone 11N|"),
    (42113, "s", 0, "7"),
]


def read(path):
    entry = file_entry(path, path.name)
    return read_picture(entry, *page_places(entry))


def rewritten(path, suffix=None):
    copy = path.with_name(f"copy{suffix or path.suffix}")
    write_picture(copy, read(path))
    return copy


@pytest.mark.parametrize(
    ("bits", "bands"), [(1, 1), (2, 1), (4, 1), (8, 1), (16, 1), (8, 3), (16, 3)]
)
def test_png_with_one_transparent_colour(tmp_path, bits, bands):
    values = RNG.integers(2**bits, size=(6, 8, bands))
    digits = values.reshape(6, -1, 1) >> np.arange(bits)[::-1] & 1
    rows = b"".join(b"\0" + np.packbits(row).tobytes() for row in digits)
    chunks = {
        b"IHDR": struct.pack(">IIBBBBB", 8, 6, bits, bands - 1, 0, 0, 0),
        b"tRNS": values[0, 0].astype(">u2").tobytes(),
        b"IDAT": zlib.compress(rows),
        b"IEND": b"",
    }
    (tmp_path / "a.png").write_bytes(
        png.SIGNATURE + b"".join(map(png.chunk, chunks, chunks.values()))
    )
    picture = read(tmp_path / "a.png")
    np.testing.assert_allclose(picture.pixels / picture.white, values / (2**bits - 1))
    grey = Picture(picture.pixels[..., 0].copy()[..., None], picture.white)
    np.testing.assert_array_equal(png.decode(png.encode(grey)).pixels, grey.pixels)
    np.testing.assert_array_equal(picture.alpha == 0, (values == values[0, 0]).all(axis=2))


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".webp", ".tif"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_turned_upright_as_pillow_does_and_only_once(tmp_path, suffix, orientation):
    (exif := Image.Exif())[274] = orientation
    Image.fromarray(RGB).save(path := tmp_path / f"a{suffix}", exif=exif)
    with path.open("rb") as file:
        shown = np.asarray(ImageOps.exif_transpose(Image.open(file)))
    np.testing.assert_array_equal(read(path).pixels, shown)
    copy = rewritten(path, ".tif" if suffix == ".tif" else ".png")
    np.testing.assert_array_equal(read(copy).pixels, shown)


@pytest.mark.parametrize("suffix", [".png", ".jpg"])
def test_profile_resolution_and_exif_are_kept(tmp_path, suffix, monkeypatch):
    (exif := Image.Exif())[271] = "Camera maker"
    profile = bytes(1_200_000)
    path = tmp_path / f"a{suffix}"
    Image.fromarray(RGB).save(path, exif=exif, icc_profile=profile, dpi=(300, 300))
    copy = rewritten(rewritten(path, ".png"))
    monkeypatch.setattr(PngImagePlugin, "MAX_TEXT_CHUNK", 2**21)
    with Image.open(copy) as image:
        assert image.info["icc_profile"] == profile and image.getexif()[271] == "Camera maker"
        assert round(image.info["dpi"][0]) == 300


@pytest.mark.parametrize("layout", ["contig", "separate"])
@pytest.mark.parametrize(
    ("bands", "dtype"), [(1, ">u2"), (2, "u1"), (3, "f8"), (4, "u1"), (6, ">i2"), (200, "f2")]
)
def test_geotiff_keeps_every_band_and_tag(tmp_path, layout, bands, dtype):
    pixels = RNG.integers(100, size=(6, 8, bands)).astype(dtype)
    stored = np.moveaxis(pixels, 2, 0) if layout == "separate" else pixels
    tifffile.imwrite(
        path := tmp_path / "a.tif",
        stored.squeeze(),
        photometric="minisblack",
        planarconfig=layout if bands > 1 else None,
        extratags=GEO_TAGS,
        tile=(16, 16),
        resolution=(300, 150),
        description="Bj\u00f6rk".encode(),
    )
    picture = read(path)
    assert picture.alpha is None and picture.no_data == 7
    np.testing.assert_array_equal(picture.pixels, pixels)
    with tifffile.TiffFile(path) as old, tifffile.TiffFile(rewritten(path)) as new:
        np.testing.assert_array_equal(new.asarray(), stored.squeeze())
        assert new.geotiff_metadata == old.geotiff_metadata is not None
        for name in ("nodata", "resolution", "description", "dtype"):
            assert getattr(new.pages.first, name) == getattr(old.pages.first, name)


@pytest.mark.parametrize(
    ("mode", "compression"),
    [
        *[(mode, None) for mode in ("1", "P", "PA", "LA", "RGBA", "CMYK", "YCbCr", "LAB")],
        *[("1", "group4"), ("RGB", "tiff_lzw"), ("RGB", "jpeg"), ("YCbCr", "jpeg")],
    ],
)
def test_tiff_colours_agree_with_pillow(tmp_path, mode, compression):
    image = Image.fromarray(RGB).convert(mode)
    if mode in ("PA", "LA", "RGBA"):
        image.putalpha(Image.fromarray(RGB[..., 0] > 99))
    image.save(path := tmp_path / "a.tif", compression=compression)
    if compression == "jpeg":  # it is lossy, so the file shows something else than the image
        with Image.open(path) as saved:
            image = saved.copy()
    shown = np.asarray(image.convert("RGBA" if mode.endswith("A") else "RGB"), int)
    for picture in (read(path), read(rewritten(path))):
        assert np.abs(picture.pixels - shown[..., :3]).max() <= 1
        assert (picture.alpha is None) == (shown.shape[2] == 3)
        assert picture.alpha is None or (picture.alpha == shown[..., 3]).all()


def test_thumbnails_are_no_pages_and_a_mask_page_hides(tmp_path):
    shown = RGB[..., 0] > 99
    with tifffile.TiffWriter(path := tmp_path / "a.tif") as file:
        file.write(RGB[::2, ::2], subfiletype=1, metadata=None)
        file.write(RGB, metadata=None)
        file.write(shown, subfiletype=4, photometric="mask", metadata=None)
    np.testing.assert_array_equal(read(path).pixels, RGB)
    np.testing.assert_array_equal(read(path).hidden[..., 0], ~shown)


def test_a_stack_that_is_cut_off_is_refused(tmp_path):
    tifffile.imwrite(path := tmp_path / "a.tif", np.zeros((9, 40, 40), "u1"), compression="zlib")
    with tifffile.TiffFile(path) as file:
        end = file.pages[5].offset
    path.write_bytes(path.read_bytes()[:end])
    with pytest.raises(InputError, match=r"a\.tif.*truncated"):
        page_places(file_entry(path, "a.tif"))


@pytest.mark.parametrize(("kind", "white"), [(5, 15), (5, 1023), (6, 65535), (2, 100), (3, 4095)])
def test_netpbm_keeps_its_maximum(tmp_path, kind, white):
    bands = 3 if kind in (3, 6) else 1
    values = RNG.integers(white, size=(6, 8, bands)).astype(">u2" if white > 255 else "u1")
    body = values.tobytes() if kind > 4 else " ".join(map(str, values.flat)).encode()
    (path := tmp_path / "a.pnm").write_bytes(
        f"P{kind}\r\n# 1 2\r\n8 6\n{white}\r\n".encode() + body
    )
    np.testing.assert_array_equal(read(path).pixels, values)
    assert rewritten(path).read_bytes().endswith(f"8 6\n{white}\n".encode() + values.tobytes())


@pytest.mark.parametrize(
    ("name", "shape", "kind"), [("thin.png", (3000, 1, 1), "u1"), ("deep.bmp", (6, 8, 3), "u2")]
)
def test_any_picture_that_was_read_can_be_written(tmp_path, name, shape, kind):
    white = np.iinfo(kind).max
    pixels = np.random.default_rng(0).integers(white, size=shape, dtype=kind)
    write_picture(tmp_path / name, Picture(pixels, white))
    np.testing.assert_array_equal(read(tmp_path / name).pixels, pixels)


@pytest.mark.parametrize("kind", [{"imagej": True}, {}])
def test_a_stack_with_one_header_has_all_its_frames(tmp_path, kind):
    frames = RNG.integers(999, size=(7, 6, 8), dtype=np.uint16)
    tifffile.imwrite(path := tmp_path / "a.tif", frames, truncate=True, **kind)
    entry = file_entry(path, "a.tif")
    pictures = [read_picture(entry, place) for place in page_places(entry)]
    np.testing.assert_array_equal([picture.pixels[..., 0] for picture in pictures], frames)
    tiff.write(tmp_path / "copy.tif", pictures, len(pictures))
    np.testing.assert_array_equal(tifffile.imread(tmp_path / "copy.tif"), frames)
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(InputError, match="truncated"):
        page_places(entry)


def test_the_thumbnail_neither_turns_the_image_nor_survives(tmp_path):
    thumbnail = b"what was removed"
    main = struct.pack("<IH HHI4s I", 8, 1, 271, 2, 4, b"Cam", 26)
    second = struct.pack("<H" + "HHII" * 3 + "I", 3, 274, 3, 1, 6, 513, 4, 1, 68, 514, 4, 1, 16, 0)
    exif = b"Exif\0\0II*\0" + main + second + thumbnail
    Image.fromarray(RGB).save(path := tmp_path / "a.jpg", exif=exif)
    assert read(path).pixels.shape == RGB.shape
    copy = rewritten(path, ".png").read_bytes()
    assert b"Cam" in copy and thumbnail not in copy


@pytest.mark.parametrize("suffix", [".png", ".tif"])
def test_an_orientation_in_xmp_is_not_applied_again(tmp_path, suffix):
    (exif := Image.Exif())[274] = 6
    exif[700] = xmp = b'<x tiff:Orientation="6"/>'
    (text := PngImagePlugin.PngInfo()).add_itxt("XML:com.adobe.xmp", xmp.decode())
    Image.fromarray(RGB).save(path := tmp_path / f"a{suffix}", exif=exif, pnginfo=text)
    with Image.open(rewritten(path)) as copy:
        np.testing.assert_array_equal(ImageOps.exif_transpose(copy), np.rot90(RGB, -1))


def test_a_damaged_exif_block_does_not_stop_the_run(tmp_path):
    Image.fromarray(RGB).save(path := tmp_path / "a.png", exif=b"Exif\0\0nonsense")
    np.testing.assert_array_equal(read(rewritten(path)).pixels, RGB)


def test_heic_is_named_as_unsupported(tmp_path, caplog):
    (tmp_path / "a.HEIC").write_bytes(raw := b"\0\0\0\x18ftypheic\0\0\0\0mif1heic")
    for path in (tmp_path, tmp_path / "a.HEIC"):
        with pytest.raises(InputError, match="HEIC is not a supported format"):
            list_images(path)
    (tmp_path / "b.jpg").write_bytes(raw)
    (misnamed,), skipped = list_images(tmp_path)
    assert skipped == ["a.HEIC"] and "HEIC is not a supported format" in caplog.text
    with pytest.raises(InputError, match="HEIC"):
        read_picture(misnamed)


def test_a_sentinel_2_tile_is_within_the_limits():
    check_extent(10_980, 10_980, 13)
    with pytest.raises(ValueError, match="20,000 x 20,000 pixels"):
        check_extent(20_000, 20_000)
