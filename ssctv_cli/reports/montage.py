"""Many small images as one picture."""

from pathlib import Path

import numpy as np
from PIL import Image

from ssctv_cli.core.types import Array
from ssctv_cli.files.atomic import atomic_file

HOLE_COLOUR = (230, 60, 140)
MARK_COLOUR = (255, 200, 0)


def to_rgb(images: Array, low: float, high: float) -> Array:
    """(n, h, w, 3) bytes, with NaN in the hole colour."""
    values = np.asarray(images, float).reshape(*images.shape[:3], -1)
    scaled = np.nan_to_num((values - low) / ((high - low) or 1)).clip(0, 1)
    if scaled.shape[3] != 3:
        scaled = scaled.mean(axis=3, keepdims=True).repeat(3, axis=3)
    rgb = np.rint(255 * scaled).astype(np.uint8)
    rgb[np.isnan(values).any(axis=3)] = HOLE_COLOUR
    return rgb


def montage(tiles: Array, columns: int, marked: Array | None = None, gap: int = 2) -> Array:
    """Lay RGB tiles out in rows on white, outlining the `marked` ones."""
    n, height, width, _ = tiles.shape
    rows = -(-n // columns)
    framed = np.full((rows * columns, height + 2 * gap, width + 2 * gap, 3), 255, np.uint8)
    if marked is not None:
        framed[:n][marked] = MARK_COLOUR
    framed[:n, gap : gap + height, gap : gap + width] = tiles
    grid = framed.reshape(rows, columns, *framed.shape[1:]).swapaxes(1, 2)
    return grid.reshape(rows * (height + 2 * gap), -1, 3)


def save_mask_preview(path: Path, images: Array, missing: Array) -> None:
    """Forty images from across the set, with their holes."""
    shown = np.unique(np.linspace(0, len(images) - 1, 40).astype(int))
    damaged = images[shown].astype(np.float32)
    low, high = np.nanmin(damaged), np.nanmax(damaged)
    damaged[missing[shown]] = np.nan
    picture = Image.fromarray(montage(to_rgb(damaged, low, high), 10, gap=1))
    size = (1000, max(1, round(1000 * picture.height / picture.width)))
    with atomic_file(path) as file:
        picture.resize(size, Image.Resampling.NEAREST).save(file, "PNG")
