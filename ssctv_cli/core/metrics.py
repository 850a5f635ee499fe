"""Every score, defined once: how far a labelling, or a restoration, is from the truth.

A new score is a function here, and a line in one of the tuples at the end.
Each function imports its own library, so that naming the scores costs nothing.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ssctv_cli.core.types import Array, Matrix

# SSIM's window and its two stabilising constants (Wang et al. 2004), as in scikit-image.
_WINDOW, _C1, _C2 = 7, 0.01**2, 0.03**2
_DENSE_EIGEN = 300  # up to this many samples, LAPACK is quicker than Lanczos


@dataclass(frozen=True)
class Score:
    """A measure of one trial. Its `name` is its column in trials.csv."""

    name: str
    label: str
    unit: str
    higher_is_better: bool | None  # None where a score of the user's does not say
    decimals: int  # shown in tables
    compute: Callable[..., float] = float
    more_decimals: int = 2  # that trials.csv keeps

    def recorded(self, *arguments: object) -> float:
        """The score, with the digits that trials.csv keeps."""
        return round(self.compute(*arguments), self.decimals + self.more_decimals)


def mistakes(truth: Array, labels: Array) -> Array:
    """Mark the samples that are wrong under the best one-to-one matching of labels."""
    from scipy.optimize import linear_sum_assignment

    classes = np.unique(truth, return_inverse=True)[1]
    clusters = np.unique(labels, return_inverse=True)[1]
    counts = np.zeros((clusters.max() + 1, classes.max() + 1), dtype=int)
    np.add.at(counts, (clusters, classes), 1)
    matched = np.zeros(counts.shape, dtype=bool)
    matched[linear_sum_assignment(counts, maximize=True)] = True
    return ~matched[clusters, classes]


def clustering_error(truth: Array, labels: Array) -> float:
    """The subspace clustering error (SCE): the share of `mistakes`, in percent."""
    return 100 * float(mistakes(truth, labels).mean())


def nmi(truth: Array, labels: Array) -> float:
    """Mutual information over the mean of the two entropies, from 0 to 1."""
    from sklearn.metrics import normalized_mutual_info_score

    return float(normalized_mutual_info_score(truth, labels))


def ari(truth: Array, labels: Array) -> float:
    """The adjusted Rand index: agreement on pairs, 0 by chance and 1 when exact."""
    from sklearn.metrics import adjusted_rand_score

    return float(adjusted_rand_score(truth, labels))


def subspace_error(truth: Array, coefficients: Matrix) -> float:
    """The mean share of a row's l1 norm that lies on other classes, in percent (You et al. 2016).

    A row of zeros expresses nothing, and counts as wholly wrong.
    """
    weights, classes = abs(coefficients), np.unique(truth, return_inverse=True)[1]
    by_class = weights @ np.eye(classes.max() + 1, dtype=np.float32)[classes]
    own, total = by_class[np.arange(len(classes)), classes], by_class.sum(axis=1)
    return 100 * float(np.mean(1 - own / np.where(total > 0, total, 1), dtype=float))


def connectivity(truth: Array, coefficients: Matrix) -> float:
    """The least algebraic connectivity of a class in the graph |C| + |C|' (You et al. 2016).

    That is the second eigenvalue of its normalised Laplacian: 0 if the class falls into parts.
    """
    from scipy.sparse import csr_array, eye_array
    from scipy.sparse.csgraph import connected_components, laplacian
    from scipy.sparse.linalg import eigsh

    links = abs(csr_array(coefficients, dtype=float)).tocoo()
    links.data *= truth[links.row] == truth[links.col]
    graph = csr_array(links + links.T)
    graph.eliminate_zeros()
    classes = [np.flatnonzero(truth == label) for label in np.unique(truth)]
    if connected_components(graph)[0] > len(classes):
        return 0.0
    whole = csr_array(laplacian(graph, normed=True))  # a block for each class

    def of_class(members: Array) -> float:
        matrix = whole[members][:, members]
        if len(members) <= _DENSE_EIGEN:
            return float(np.linalg.eigvalsh(matrix.toarray())[1])
        start = np.random.default_rng(0).random(len(members))
        # ARPACK's tolerance is relative, so the eigenvalues are moved away from zero.
        shifted = matrix + eye_array(len(members))
        return float(eigsh(shifted, 2, which="SA", v0=start, tol=1e-6)[0].max() - 1)

    return min((of_class(members) for members in classes if len(members) > 1), default=np.nan)


def completion_error(original: Array, restored: Array, missing: Array) -> float:
    """|restored - original| / |original| over the `missing` entries: 1 for a fill with zeros."""
    true, errors = _in_holes(original, restored, missing)
    return float(np.linalg.norm(errors) / np.linalg.norm(true)) if true.any() else float("nan")


def _in_holes(original: Array, restored: Array, missing: Array) -> tuple[Array, Array]:
    """The true values of the `missing` entries that have one, and their errors."""
    true = original[missing].astype(float)
    known = ~np.isnan(true)
    return true[known], (true - restored[missing])[known]


def psnr(original: Array, restored: Array, missing: Array, peak: float) -> float:
    """10 log10(peak^2 / mean squared error) in dB, over the `missing` entries.

    Entries that the original lacks too are left out. The result is NaN if none remain, or if
    `restored` leaves one of them unfilled.
    """
    errors = _in_holes(original, restored, missing)[1]
    if not errors.size:
        return float("nan")
    error = np.mean(errors**2)
    return float(10 * np.log10(float(peak) ** 2 / error)) if error else float("inf")


def ssim(original: Array, restored: Array, missing: Array, peak: float) -> float:
    """Structural similarity of whole images, (n, h, w) or (n, h, w, channels).

    The mean over all 7x7 windows of (2 mx my + C1)(2 cov + C2) / (mx^2 + my^2 + C1)(vx + vy + C2).
    It is NaN for vectors, for images smaller than the window, and when nothing is `missing`.
    scikit-image gives the same figure, but one image at a time, which would outlast most trials.
    """
    import cv2

    if original.ndim < 3 or min(original.shape[1:3]) < _WINDOW or not missing.any():
        return float("nan")
    height, width, rim = *original.shape[1:3], _WINDOW // 2

    def planes(images: Array) -> Array:
        return np.moveaxis(images, (1, 2), (-2, -1)).astype(np.float32).reshape(-1, width) / peak

    def local_mean(tall: Array) -> Array:
        means = cv2.blur(tall, (_WINDOW, _WINDOW)).reshape(-1, height, width)
        return means[:, rim:-rim, rim:-rim]

    x, y = planes(original), planes(restored)
    x = np.where(np.isnan(x), y, x)  # what the original lacks cannot be wrong
    level = x.mean()  # taken out, or float32 would lose the variances of data far from zero
    x, y = x - level, y - level
    mx, my = local_mean(x), local_mean(y)
    unbiased = _WINDOW**2 / (_WINDOW**2 - 1)
    covariance = unbiased * (local_mean(x * y) - mx * my)
    variances = unbiased * (local_mean(x * x + y * y) - mx * mx - my * my)
    mx, my = mx + level, my + level
    brightness = (2 * mx * my + _C1) / (mx * mx + my * my + _C1)
    return float(np.mean(brightness * (2 * covariance + _C2) / (variances + _C2), dtype=float))


# compute(truth, labels)
CLUSTERING_SCORES = (
    Score("sce", "SCE", "%", higher_is_better=False, decimals=2, compute=clustering_error),
    Score("nmi", "NMI", "", higher_is_better=True, decimals=3, compute=nmi),
    Score("ari", "ARI", "", higher_is_better=True, decimals=3, compute=ari),
)
# compute(truth, coefficients)
COEFFICIENT_SCORES = (
    Score("subspace_error", "Subspace-preserving error", "%", False, 2, subspace_error),
    Score("connectivity", "Connectivity", "", True, 3, connectivity),
)
# compute(original, restored, missing). Exact completion shows only in the later decimals.
COMPLETION = Score("completion_error", "Completion error", "", False, 3, completion_error, 5)
# compute(original, restored, missing, peak)
IMAGE_SCORES = (
    Score("psnr", "PSNR", "dB", higher_is_better=True, decimals=2, compute=psnr),
    Score("ssim", "SSIM", "", higher_is_better=True, decimals=3, compute=ssim),
)
SCORES = {s.name: s for s in (*CLUSTERING_SCORES, *IMAGE_SCORES, COMPLETION, *COEFFICIENT_SCORES)}
