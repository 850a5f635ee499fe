"""PGM and PPM with their own maximum, which Pillow would stretch to 255 or 65,535."""

import re

import numpy as np

from ssctv_cli.files.images.picture import Picture, check_extent

SIGNATURES = (b"P2", b"P3", b"P5", b"P6")
_COMMENT = rb"#[^\r\n]*+"
_HEADER = re.compile(rb"P(\d)" + 3 * (rb"(?:\s|%s)++(\d+)" % _COMMENT) + rb"\s")


def decode(raw: bytes) -> Picture:
    """Grey or RGB, as text (P2, P3) or binary (P5, P6)."""
    header = _HEADER.match(raw)
    if not header or not 0 < int(header[4]) < 2**16:
        raise ValueError("its header is damaged")
    kind, width, height, white = map(int, header.groups())
    shape, body = (height, width, 3 if kind in (3, 6) else 1), raw[header.end() :]
    check_extent(*shape)
    stored, count = _stored_type(white), height * width * shape[2]
    if kind in (2, 3):
        values = np.array(re.sub(_COMMENT, b"", body).split(), stored)
    else:
        if header[0].endswith(b"\r") and len(body) == count * stored.itemsize + 1:
            body = body.removeprefix(b"\n")  # a header written on Windows
        values = np.frombuffer(body, stored, len(body) // stored.itemsize)
    if len(values) < count:
        raise ValueError("the file is truncated")
    if len(values) > 2 * count:
        raise ValueError("it holds several images; save each as its own file")
    return Picture(values[:count].reshape(shape).astype(stored.newbyteorder("=")), float(white))


def encode(picture: Picture) -> bytes:
    """Binary PGM or PPM."""
    (height, width, bands), white = picture.pixels.shape, int(picture.white)
    header = f"P{5 if bands == 1 else 6}\n{width} {height}\n{white}\n"
    return header.encode() + picture.pixels.astype(_stored_type(white)).tobytes()


def _stored_type(white: int) -> np.dtype:
    return np.dtype("u1" if white < 256 else ">u2")
