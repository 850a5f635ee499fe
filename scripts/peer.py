"""What a user would put together today: KNNImputer, SSC-OMP and spectral clustering.

SSC-OMP is You, Robinson and Vidal's (2016). Its pursuit runs for all images at once on the Gram
matrix, in float32, so that the peer is not slowed by a Python loop over images.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from skimage.restoration import inpaint_biharmonic
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.cluster import KMeans, SpectralClustering
from sklearn.impute import KNNImputer
from sklearn.manifold import spectral_embedding
from sklearn.preprocessing import normalize


def pursuit(samples: NDArray, n_atoms: int) -> csr_array:
    """Orthogonal matching pursuit of each unit-length row by the others."""
    n, gram = len(samples), samples @ samples.T
    rows, support = np.arange(n)[:, None], np.empty((n, 0), np.int32)
    coefficients = csr_array((n, n), dtype=np.float32)
    for size in range(1, n_atoms + 1):
        correlation = np.abs(gram - coefficients @ gram)
        correlation[rows, rows] = correlation[rows, support] = -1
        support = np.column_stack([support, correlation.argmax(axis=1)]).astype(np.int32)
        system = gram[support[:, :, None], support[:, None, :]] + 1e-6 * np.eye(size)
        weights = np.linalg.solve(system, gram[rows, support][..., None]).astype(np.float32)
        starts = np.arange(n + 1, dtype=np.int32) * size
        coefficients = csr_array((weights.ravel(), support.ravel(), starts), shape=(n, n))
    return coefficients


class Peer(ClusterMixin, BaseEstimator):
    def __init__(self, n_clusters: int = 8, random_state: int = 0) -> None:
        self.n_clusters = n_clusters
        self.random_state = random_state

    def _fill(self, X: NDArray) -> NDArray:
        return KNNImputer(keep_empty_features=True).fit_transform(X.reshape(len(X), -1))

    def _unit_rows(self, X: NDArray) -> NDArray:
        self.restored_ = self._fill(X).reshape(X.shape)
        return normalize(self.restored_.reshape(len(X), -1))

    def fit(self, X: NDArray, y: None = None) -> "Peer":
        links = abs(normalize(pursuit(self._unit_rows(X), n_atoms=5)))
        graph = (links + links.T).astype(float)
        embedding = spectral_embedding(
            graph, n_components=self.n_clusters, drop_first=False, random_state=self.random_state
        )
        means = KMeans(self.n_clusters, n_init=10, random_state=self.random_state)
        self.labels_ = means.fit_predict(normalize(embedding))
        return self


class NeighboursPeer(Peer):
    """scikit-learn alone: the same fill, then spectral clustering of the ten nearest neighbours."""

    def fit(self, X: NDArray, y: None = None) -> "NeighboursPeer":
        spectral = SpectralClustering(
            self.n_clusters, affinity="nearest_neighbors", random_state=self.random_state
        )
        self.labels_ = spectral.fit_predict(self._unit_rows(X))
        return self


class BiharmonicPeer(Peer):
    """scikit-image's inpainting in place of KNNImputer."""

    def _fill(self, X: NDArray) -> NDArray:
        holes = np.isnan(X)
        return np.stack(
            [
                inpaint_biharmonic(image, mask) if mask.any() and not mask.all() else image
                for image, mask in zip(np.nan_to_num(X), holes, strict=True)
            ]
        )
