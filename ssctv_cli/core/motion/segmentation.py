"""Motion segmentation: propose many partitions, and let three graphs judge them together.

The proposals come from the robust shape interaction matrix (Ji, Salzmann and Li 2015) at each
plausible rank, and from the judges themselves. Each graph alone has a wrong favourite on some
sequences, but seldom the same one.
"""

import numpy as np

from ssctv_cli.core.graphs.eigen import leading_eigenpairs
from ssctv_cli.core.graphs.links import interaction_graph, strongest_links
from ssctv_cli.core.graphs.partitions import candidate_partitions, leaks, vectors_needed
from ssctv_cli.core.graphs.spectral import Cut, cut_graph
from ssctv_cli.core.motion.gaps import repair_tracks
from ssctv_cli.core.subspaces import left_singular
from ssctv_cli.core.types import Array, Expression, Matrix

MOST_MOTIONS = 10  # that an estimate considers
_POWER = 4
_LINKS = 10
_CLEAN_CUT = 0.003
_JUDGES_WEIGHTS = (1, 1, 0.5)


def segment_motions(tracks: Array, count: int | None, seed: int) -> tuple[Expression, Cut]:
    """`tracks` are rows of x and y, frame after frame."""
    centre = np.nanmean(tracks.reshape(-1, 2), axis=0)
    points = tracks.reshape(len(tracks), -1, 2) - centre
    extent = np.nanquantile(np.abs(points), 0.99) or 1
    filled = repair_tracks((points / extent).reshape(tracks.shape))
    # Motions are affine subspaces, so the constant vector comes first, and without any ridge.
    vectors, values = left_singular(filled - filled.mean(axis=0))
    vectors = np.column_stack([np.full(len(tracks), len(tracks) ** -0.5), vectors])

    def ridge_coefficients(penalty: float) -> Array:
        factor = vectors * np.r_[1, values / np.sqrt(values**2 + penalty)]
        return factor @ factor.T

    coefficients = ridge_coefficients(0.01)
    smooth = interaction_graph(coefficients, _POWER)
    scores: dict[int, float] = {}
    if count is None:
        # A blunter graph keeps the parts of one object together.
        blunt = interaction_graph(ridge_coefficients(0.03), 2)
        spectrum = 1 - leading_eigenpairs(blunt, min(MOST_MOTIONS, len(tracks) // 4) + 2)[0]
        rises = enumerate(np.diff(np.log(spectrum + 0.1)).tolist(), start=1)
        scores = {k: rise / k**0.5 for k, rise in rises if k > 1}
        count = max(scores, key=scores.__getitem__, default=1)

    # A motion adds at most four dimensions, and degenerate ones fewer.
    ranks = {min(rank, vectors.shape[1]) for rank in range(count + 1, 4 * count + 2)}
    proposals, consensus = [cut_graph(smooth, count, filled, seed).labels], np.zeros_like(smooth)
    for rank in sorted(ranks):
        graph = interaction_graph(vectors[:, :rank] @ vectors[:, :rank].T, _POWER)
        proposals.append(cut_graph(graph, count, filled, seed).labels)
        consensus += graph
    local = [_nearest(consensus), _nearest(interaction_graph(ridge_coefficients(0.001), _POWER))]
    for sparse in local:
        embedding = leading_eigenpairs(sparse, vectors_needed(count))[1]
        proposals += candidate_partitions(sparse, embedding, count, seed)

    def cost(labels: Array) -> tuple[bool, float]:
        cuts = [np.log(leaks(judge, labels).mean() + _CLEAN_CUT) for judge in (smooth, *local)]
        return labels.max() + 1 < count, float(np.dot(cuts, _JUDGES_WEIGHTS))

    restored = (filled.reshape(points.shape) * extent + centre).reshape(tracks.shape)
    return Expression(coefficients, restored), Cut(local[0], min(proposals, key=cost), scores)


def _nearest(graph: Array) -> Matrix:
    return strongest_links(graph - np.diag(np.diag(graph)), _LINKS)
