"""Motion segmentation of point tracks."""

from typing import Any

from ssctv_cli.core.graphs.spectral import Cut
from ssctv_cli.core.motion.segmentation import segment_motions
from ssctv_cli.core.types import Array, Expression, Shape
from ssctv_cli.errors import InputError
from ssctv_cli.estimators.base import SubspaceClustering

MAX_FRAMES = 1000


class MotionClustering(SubspaceClustering):
    """Group point tracks by rigid motion; `core.motion.segmentation` describes the method.

    Tracks are (points, frames, 2) or (points, 2 frames), in any unit, with NaN in their gaps.

    Parameters
    ----------
    n_clusters : the number of motions, or None to estimate it.
    """

    image_shape = None

    def __init__(self, n_clusters: int | None = None, *, random_state: Any = 0) -> None:
        self.n_clusters = n_clusters
        self.random_state = random_state

    def _cluster(self, samples: Array, shape: Shape | None, seed: int) -> tuple[Expression, Cut]:
        if samples.shape[1] % 2 or (shape and shape[1] != 2) or samples.shape[1] > 2 * MAX_FRAMES:
            raise InputError(
                f"expected tracks with an x and a y in each of at most {MAX_FRAMES:,} frames, "
                f"not {samples.shape[1]} feature(s)"
            )
        return segment_motions(samples, self.n_clusters, seed)
