"""The picture that shows what a mask does, kept away from the user's own images."""

from pathlib import Path
from tempfile import mkdtemp

import numpy as np
from PIL import Image

from ssctv_cli.core.rows import evenly
from ssctv_cli.core.types import Array
from ssctv_cli.files.images.listing import IMAGE_SUFFIXES
from ssctv_cli.files.output import staged_results
from ssctv_cli.reports.montage import montage, to_rgb

_SHOWN, _COLUMNS, _WIDTH = 40, 10, 1000


def save_preview(damaged: Array, mask: Path, source: Path | None) -> Path:
    """Save samples from across the set beside their `mask` file, and return the picture's path.

    It is recorded there as a result, which no command takes for input. Where that folder lies in
    `source` or holds the user's images, it goes to a temporary folder instead.
    """
    picture, name = _picture(damaged), mask.with_suffix(".png").name
    folder = Path(mkdtemp(prefix="ssctv-")) if _is_the_users(mask.parent, source) else mask.parent
    with staged_results(folder, f"corrupt {mask.stem}", keep_edits=True) as staging:
        picture.save(staging / name)
    return folder / name


def _is_the_users(folder: Path, source: Path | None) -> bool:
    images = (path for path in folder.rglob("*") if path.suffix.lower() in IMAGE_SUFFIXES)
    has_others = any(not path.with_suffix(".npz").exists() for path in images)
    return has_others or bool(source and folder.resolve().is_relative_to(source.resolve()))


def _picture(damaged: Array) -> Image.Image:
    """A sheet of images, or vectors as the rows of one."""
    shown = damaged[evenly(len(damaged), _SHOWN)]
    low, high = np.fmin.reduce(shown, None), np.fmax.reduce(shown, None)
    if shown.ndim == 2:
        pixels, height = to_rgb(shown[None, :, :_WIDTH], low, high)[0], 10 * len(shown)
    else:
        pixels = montage(to_rgb(shown, low, high), _COLUMNS, gap=1)
        height = max(1, round(_WIDTH * pixels.shape[0] / pixels.shape[1]))
    return Image.fromarray(pixels).resize((_WIDTH, height), Image.Resampling.NEAREST)
