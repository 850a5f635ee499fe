"""What a small frame looks like. Frames are (n, h, w, channels) floats from 0 to 1."""

import numpy as np

from ssctv_cli.core.filters import pooled
from ssctv_cli.core.rows import unit_rows
from ssctv_cli.core.types import Array

_COLOUR_CELLS, _EDGE_CELLS = 16, 8  # along the side of a square frame
POOLING = 0.5  # the blur before sampling, in cells
_EDGE_POWER = 0.4  # below 1, so that a few strong edges do not outweigh the rest
_LEVEL_KEPT = 0.2  # of the mean brightness: enough to tell plain frames apart
_FLAT = 0.01  # the contrast under which a frame is noise; raise it for grainy footage


def colour_view(frames: Array) -> Array:
    """Coarse brightness and colour, as unit rows."""
    return _unit(pooled(np.moveaxis(frames, 3, 1), _COLOUR_CELLS, POOLING), _LEVEL_KEPT)


def edge_view(frames: Array) -> Array:
    """Pooled strengths of edges in eight directions, as unit rows. Small shifts change little."""
    across, down = slopes(frames)
    edges = np.stack([across, down, 0.7 * (across + down), 0.7 * (across - down)], axis=1)
    signed = pooled(edges, _EDGE_CELLS, POOLING)
    strength = pooled(np.abs(edges, out=edges), _EDGE_CELLS, POOLING)
    sides = np.abs(np.stack([strength + signed, strength - signed], axis=1))
    return _unit((sides + _FLAT / 4) ** np.float32(_EDGE_POWER), 0)


def slopes(frames: Array) -> tuple[Array, Array]:
    """The differences of brightness across and down, two pixels apart, and 0 at the border."""
    grey = brightness(frames)
    across, down = np.zeros_like(grey), np.zeros_like(grey)
    across[:, :, 1:-1] = grey[:, :, 2:] - grey[:, :, :-2]
    down[:, 1:-1] = grey[:, 2:] - grey[:, :-2]
    return across, down


def brightness(frames: Array) -> Array:
    """The mean over channels."""
    channels = frames.shape[-1]
    flat = frames.reshape(-1, channels) @ np.full(channels, 1 / channels, np.float32)
    return flat.reshape(frames.shape[:-1])


def _unit(features: Array, kept: float) -> Array:
    """Unit rows with a `kept` share of their mean, and a constant coordinate to drown noise."""
    rows = features.reshape(len(features), -1)
    constant = np.full((len(rows), 1), _FLAT * rows.shape[1] ** 0.5, np.float32)
    return unit_rows(np.hstack([rows - (1 - kept) * rows.mean(axis=1, keepdims=True), constant]))
