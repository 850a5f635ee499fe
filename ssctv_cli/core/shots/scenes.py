"""Which shots show the same scene."""

from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ssctv_cli.core.rows import unit_rows
from ssctv_cli.core.shots.views import colour_view, edge_view, slopes
from ssctv_cli.core.types import Array

KEY_FRAMES = 4  # of a shot
_CANDIDATES = 8  # the earlier shots, most alike as a whole, that a shot is compared with
_MARGIN = 0.2  # of each side: how far the camera may have turned meanwhile
_SAME_EDGES = 0.72  # the cosine between matching pictures; lower joins more shots
_SAME_COLOUR = 0.15  # the most that their mean colours differ, where 1 spans black to white


def scene_labels(keys: Array) -> list[int]:
    """Number the scenes of (shots, key frames, h, w, channels) by first appearance.

    A shot takes the scene of the earlier shot whose edges best match its own, if they do: the
    middle of one key frame is sought in another at every shift.
    """
    n, _, height, width, _ = keys.shape
    frames = keys.reshape(-1, *keys.shape[2:])
    summaries = np.hstack([colour_view(frames), edge_view(frames)])
    summaries = unit_rows(summaries.reshape(n, KEY_FRAMES, -1).mean(axis=1))
    colours = keys.mean(axis=(1, 2, 3))
    edges = np.stack(slopes(frames), axis=-1).reshape(n, KEY_FRAMES, height, width, 2)
    top, left = int(_MARGIN * height), int(_MARGIN * width)
    middles = edges[:, :, top : height - top, left : width - left]
    labels = [0]
    for shot in range(1, n):
        near = np.abs(colours[:shot] - colours[shot]).max(axis=1) < _SAME_COLOUR
        earlier = np.argsort(-(summaries[:shot] @ summaries[shot] + 2 * near))[:_CANDIDATES]
        windows = sliding_window_view(edges[shot], middles.shape[2:], axis=(1, 2, 3))
        cosines = _rows(middles[earlier]) @ _rows(windows).T
        match = near[earlier] * cosines.reshape(len(earlier), -1).max(axis=1)
        is_known = match.max() > _SAME_EDGES
        labels.append(labels[earlier[match.argmax()]] if is_known else max(labels) + 1)
    return labels


def key_frames(bounds: list[int], candidates: Array) -> Array:
    """For each shot between `bounds`, a few of the `candidates` in it, spread from end to end."""
    chosen = []
    for start, end in pairwise(bounds):
        inside = candidates[slice(*np.searchsorted(candidates, [start, end]))]
        inside = inside if len(inside) else np.arange(start, end)
        chosen.append(inside[np.linspace(0, len(inside) - 1, KEY_FRAMES).astype(int)])
    return np.array(chosen)


def _rows(patches: Array) -> Array:
    rows = patches.reshape(-1, np.prod(patches.shape[-3:]))
    return unit_rows(rows - rows.mean(axis=1, keepdims=True))
