"""The graphs over tracks that propose partitions and judge them."""

from dataclasses import dataclass

import numpy as np

from ssctv_cli.core.graphs.links import strongest_links
from ssctv_cli.core.motion import affinities
from ssctv_cli.core.motion.pairs import FramePair
from ssctv_cli.core.types import Array, Matrix

_LINKS = 10  # of each track in the local graph


@dataclass(frozen=True)
class Graphs:
    """With H, F, S and V the affinities by homographies, epipolar geometry, subspaces and velocity.

    The powers were chosen on the benchmarks. Higher ones keep fewer, surer links.
    """

    joint: Array  # (H F)^2: tracks that both kinds of model put together
    planar: Array  # H^6
    subspace: Array  # S
    local: Matrix  # the strongest links of (H F)^2 S V, nearly all of which stay within a motion


def build_graphs(filled: Array, seen: Array, pairs: list[FramePair], seed: int) -> Graphs:
    """Without any pair of frames, as with under ten tracks, subspaces stand in for the rest."""
    subspace = affinities.subspace_affinity(filled, seen)
    if pairs:
        planar, epipolar = affinities.preference_affinities(len(seen), pairs, seed)
        velocity = affinities.velocity_affinity(len(seen), pairs)
    else:
        planar = epipolar = velocity = subspace.copy()
    np.fill_diagonal(planar, 0)
    np.fill_diagonal(epipolar, 0)
    both = planar * epipolar
    local = strongest_links(np.maximum(both**2 * subspace * velocity, 1e-30), _LINKS)
    return Graphs(_sharpen(both, 2), _sharpen(planar, 6), subspace, local)


def links_between(graph: Matrix, labels: Array) -> Array:
    """The total weight between each two groups."""
    members = np.eye(labels.max() + 1, dtype=np.float32)[labels]
    return members.T @ (graph @ members)


def _sharpen(affinity: Array, power: int) -> Array:
    """Scale each row to a largest value of 1, raise it to the power, and add the transpose."""
    scaled = affinity / (affinity.max(axis=1, keepdims=True) + 1e-12)
    links = np.maximum(scaled, 1e-3) ** power  # the floor avoids denormal numbers, which are slow
    return links + links.T
