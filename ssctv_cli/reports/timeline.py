"""A video's shots, as a table and as a picture.

Pillow draws the picture: matplotlib takes longer to import than a short clip takes to split.
"""

from itertools import pairwise
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from ssctv_cli.core.shots.splitting import Shots
from ssctv_cli.core.types import Array
from ssctv_cli.reports.montage import group_colour

_MOST_KEY_FRAMES, _COLUMNS = 48, 6
_WIDTH, _PLOT_HEIGHT, _MARGIN, _LINE = 1000, 130, 12, 20  # in pixels


def segments_csv(shots: Shots, times: Array | None) -> str:
    """A row a shot. `times` holds when each frame starts, and then when the last one ends."""
    lines = ["start,end,cluster,start_seconds,end_seconds,transition"]
    spans = pairwise([*shots.starts, len(shots.scores)])
    for (start, end), scene, transition in zip(spans, shots.scenes, shots.transitions, strict=True):
        seconds = "," if times is None else f"{times[start]:.3f},{times[end]:.3f}"
        lines.append(f"{start},{end},{scene},{seconds},{transition}")
    return "\n".join(lines) + "\n"


def save_timeline(frames: Array, shots: Shots, path: Path) -> None:
    """The evidence for new shots along the timeline, and the middle frame of the longest shots."""
    bounds = np.array([*shots.starts, len(frames)])
    shown = np.sort(np.argsort(-np.diff(bounds), kind="stable")[:_MOST_KEY_FRAMES])
    step = _WIDTH // _COLUMNS
    scale = (step - _MARGIN) / max(frames.shape[1:3])
    height, width = (max(round(side * scale), 1) for side in frames.shape[1:3])
    top, row_height = _PLOT_HEIGHT + 2 * _LINE + _MARGIN, height + _LINE + _MARGIN
    rows = -(-len(shown) // _COLUMNS)
    page = Image.new("RGB", (_WIDTH + 2 * _MARGIN, top + rows * row_height), "white")
    pen = ImageDraw.Draw(page)
    pen.font = ImageFont.load_default(12)
    _plot_scores(pen, shots, bounds)
    for i, k in enumerate(shown):
        x, y = _MARGIN + i % _COLUMNS * step, top + i // _COLUMNS * row_height
        key = frames[(bounds[k] + bounds[k + 1] - 1) // 2]
        picture = Image.fromarray(key if key.shape[2] == 3 else key.mean(axis=2).astype(np.uint8))
        page.paste(picture.resize((width, height), Image.Resampling.BICUBIC), (x, y + _LINE))
        pen.text(
            (x, y + 4), f"{bounds[k]} to {bounds[k + 1] - 1}: scene {shots.scenes[k]}", "black"
        )
    page.save(path, compress_level=1)


def _plot_scores(pen: ImageDraw.ImageDraw, shots: Shots, bounds: Array) -> None:
    n, floor = len(shots.scores), _LINE + _PLOT_HEIGHT
    unit = _PLOT_HEIGHT / (1.05 * max(shots.scores.max(), 1))
    pen.text((_MARGIN, 3), "Evidence for a new shot, over the threshold (grey)", "black")
    for (left, right), scene in zip(pairwise(bounds * _WIDTH / n), shots.scenes, strict=True):
        tint = tuple(191 + level // 4 for level in group_colour(scene))
        pen.rectangle((_MARGIN + left, _LINE, _MARGIN + right, floor), tint)
    pen.line((_MARGIN, floor - unit, _MARGIN + _WIDTH, floor - unit), "grey")
    places = np.c_[_MARGIN + np.arange(n) * _WIDTH / n, floor - unit * shots.scores]
    pen.line(places.ravel().tolist(), "black")
    pen.text((_MARGIN, floor + 3), "frame 0", "black")
    pen.text((_MARGIN + _WIDTH, floor + 3), f"frame {n - 1}", "black", anchor="ra")
