"""The graphs over tracks that propose partitions and judge them."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from ssctv_cli.core.graphs.links import strongest_links
from ssctv_cli.core.motion import affinities
from ssctv_cli.core.motion.pairs import FramePair
from ssctv_cli.core.types import Array

_PRECISE = 1e-5  # a ridge for tracks with hardly any noise, whose weak dimensions count too
_LOCAL_LINKS, _WIDE_LINKS = 10, 30  # of each track


@dataclass(frozen=True)
class Graphs:
    """With H, F, S and V the affinities by homographies, epipolar geometry, subspaces and velocity.

    The powers were chosen on the benchmarks. Higher ones keep fewer, surer links.
    """

    joint: Array  # (H F)^2: tracks that both kinds of model put together
    subspace: Array  # S
    local: csr_array  # the strongest links of (H F)^2 S V, which nearly all stay within a motion
    proposers: list[csr_array]  # the strongest links of (H F)^2, of H^6, and of S at two ridges


def build_graphs(
    filled: Array, seen: Array, pairs: list[FramePair], models: int, seed: int
) -> Graphs:
    """Without any pair of frames, as with under ten tracks, subspaces stand in for the rest."""
    subspace = affinities.subspace_affinity(filled, seen)
    if pairs:
        planar, epipolar = affinities.preference_affinities(len(seen), pairs, models, seed)
        velocity = affinities.velocity_affinity(len(seen), pairs)
    else:
        planar = epipolar = velocity = subspace.copy()
    np.fill_diagonal(planar, 0)
    np.fill_diagonal(epipolar, 0)
    both = planar * epipolar
    joint, local = _sharpen(both, 2), _sparse(both**2 * subspace * velocity, _LOCAL_LINKS)
    proposers = [_sparse(graph, _WIDE_LINKS) for graph in (joint, _sharpen(planar, 6), subspace)]
    proposers.append(_sparse(affinities.subspace_affinity(filled, seen, _PRECISE), _LOCAL_LINKS))
    return Graphs(joint, subspace, local, proposers)


def links_between(graph: Array, labels: Array) -> Array:
    """The total weight between each two groups."""
    members = np.eye(labels.max() + 1, dtype=np.float32)[labels]
    return members.T @ (graph @ members)


def _sharpen(affinity: Array, power: int) -> Array:
    """Scale each row to a largest value of 1, raise it to the power, and add the transpose."""
    scaled = affinity / (affinity.max(axis=1, keepdims=True) + 1e-12)
    links = np.maximum(scaled, 1e-3) ** power  # the floor avoids denormal numbers, which are slow
    return links + links.T


def _sparse(graph: Array, links: int) -> csr_array:
    others = np.maximum(graph, 1e-30)
    np.fill_diagonal(others, 1e-30)
    return strongest_links(others, links)
