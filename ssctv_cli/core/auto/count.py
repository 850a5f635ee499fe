"""SSC-Auto's estimate of the number of clusters."""

import numpy as np
from scipy.sparse import csr_array

from ssctv_cli.core.auto.view_graphs import BROAD, FINE, View
from ssctv_cli.core.graphs.eigen import leading_eigenpairs
from ssctv_cli.core.graphs.spectral import most_clusters
from ssctv_cli.core.types import Array


def count_scores(views: list[View]) -> dict[int, float]:
    """For each number of clusters k, how sharply a Laplacian's eigenvalues rise after the k-th."""
    most = most_clusters(len(views[0].features))

    def spectrum(graph: csr_array, tol: float) -> Array:
        return np.maximum(1 - leading_eigenpairs(graph, most + 1, tol)[0], 0)

    broad = {v: spectrum(v.graphs[BROAD], 3e-3) for v in views}
    rises = {v: np.diff(np.log(values + 0.15)) for v, values in broad.items()}
    for v, rise in rises.items():
        if v.name == "pixels" and len(views) > 1:
            rise *= 0.6  # its gaps often count kinds of lighting
        rise[0] /= 2  # the first eigenvalue is zero in any graph, so its rise proves less
    clearest = max(views, key=lambda v: rises[v].max())
    scores = np.max(list(rises.values()), axis=0)
    scores *= np.arange(1, len(scores) + 1) ** 0.35  # a spectrum flattens as it climbs
    if FINE in clearest.scales:
        # Curves part at far smaller eigenvalues. Trust that only where the broad graph agrees.
        rise = 0.3 * np.diff(np.log(spectrum(clearest.graphs[FINE], 3e-4) + 3e-4))
        scores[1:] = np.maximum(scores, rise * (broad[clearest][:-1] < 0.05))[1:]
    return dict(enumerate(map(float, scores), start=1))
