"""Rendered point tracks under strong perspective, whose motions are known."""

import numpy as np
from scipy.spatial.transform import Rotation

from ssctv_cli.core.types import Array

_FOCAL, _FRAME = 600, np.array([1000, 500])  # in pixels
_SHORTEST = 5  # frames in which a point is seen


def street_tracks(
    n_motions: int,
    seed: int,
    frames: int = 20,
    background: int = 300,
    life: int = 20,
    noise: float = 0.3,
    scattered: bool = False,
) -> tuple[Array, Array]:
    """(points, frames, 2) tracks with NaN in their gaps, and their motions. 0 is the background.

    A camera drives forward and turns, among boxes that move. The background is a road between
    walls or, if `scattered`, points at any depth. A track lasts for about `life` frames.
    """
    rng = np.random.default_rng(seed)
    time = np.linspace(0, 1, frames)[:, None]
    shake = rng.normal(0, 0.001, (frames, 3))
    turns = Rotation.from_rotvec(time * rng.normal(0, [0.01, 0.1, 0.01]) + shake).as_matrix()
    camera = time * [rng.normal(0, 0.7), 0, rng.uniform(4, 10)]

    still = rng.uniform([-12, -6, 8], [12, 1.6, 45], (3 * background, 3))
    if not scattered:
        on_road = rng.random(len(still)) < 0.3
        still[on_road, 1] = 1.6
        still[~on_road, 0] = np.copysign(rng.uniform(8, 12, (~on_road).sum()), still[~on_road, 0])
    bodies, sizes = [np.broadcast_to(still[:, None], (len(still), frames, 3))], [background]
    for lane in rng.permutation(np.linspace(-6, 6, max(n_motions - 1, 4)))[: n_motions - 1]:
        sizes.append(int(background * rng.uniform(0.1, 0.35)))
        box = rng.uniform(-1, 1, (3 * sizes[-1], 3)) * [1, 0.8, 1.5]
        spin = Rotation.from_rotvec(time * rng.normal(0, [0.03, 0.25, 0.03])).as_matrix()
        velocity = [rng.choice([-1, 1]) * rng.uniform(0.7, 3), 0, rng.uniform(-4, 8)]
        path = [lane, 0.7, rng.uniform(17, 26)] + time * velocity + time**2 * rng.normal(0, 0.3, 3)
        bodies.append(np.einsum("fij,pj->pfi", spin, box) + path)

    tracks = []
    for body, size in zip(bodies, sizes, strict=True):
        rays = np.einsum("fji,pfj->pfi", turns, body - camera)
        pixels = _FOCAL * rays[..., :2] / rays[..., 2:] + _FRAME / 2
        middle, span = rng.uniform([0, 0.5 * life], [frames, 1.5 * life], (len(body), 2)).T
        seen = np.abs(np.arange(frames) - middle[:, None]) < span[:, None] / 2
        seen &= (rays[..., 2] > 1) & ((pixels > 0) & (pixels < _FRAME)).all(axis=2)
        pixels = np.where(seen[..., None], rng.normal(pixels, noise), np.nan)
        tracks.append(pixels[seen.sum(axis=1) >= _SHORTEST][:size])
    labels = np.repeat(np.arange(n_motions), list(map(len, tracks)))
    order = rng.permutation(len(labels))
    return np.concatenate(tracks)[order], labels[order]
