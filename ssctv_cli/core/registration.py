"""Find the motion between two views of one scene."""

import cv2
import numpy as np

from ssctv_cli.core.types import Array, Shape

LEAST_SIDE = 32  # OpenCV's flow fails on smaller images
_CORNERS, _FEWEST = 300, 10
_PATCH = 11  # pixels a side, by which a corner is followed
_TOLERANCE = 1.0  # pixels by which a corner may miss the homography and still count


def grey_bytes(planes: Array) -> Array:
    """Planes as one grey view of a fixed mean, whatever the exposure. NaN become that mean."""
    grey = planes.mean(axis=0)
    seen = grey == grey
    level = grey[seen].mean() if seen.any() else 0
    return cv2.convertScaleAbs(np.where(seen, grey, level), alpha=100 / (level + 1e-6))


def homography(first: Array, second: Array, holes: Array) -> Array | None:
    """The 3 x 3 map from places (x, y, 1) in one grey uint8 view to those in another.

    Corners away from the `holes` are followed (Lucas and Kanade 1981), and what moves on its own
    is outvoted. None if too few corners agree.
    """
    clear = 1 - cv2.dilate(holes.view(np.uint8), np.ones((_PATCH, _PATCH), np.uint8))
    spacing = max(np.sqrt(first.size / _CORNERS) / 2, 3)
    corners = cv2.goodFeaturesToTrack(first, _CORNERS, 0.005, spacing, mask=clear)
    if corners is None:
        return None
    moved, status, _ = cv2.calcOpticalFlowPyrLK(
        first, second, corners, corners.copy(), winSize=(_PATCH, _PATCH), maxLevel=5
    )
    if np.count_nonzero(found := status.ravel() > 0) < _FEWEST:
        return None
    matrix, agree = cv2.findHomography(corners[found], moved[found], cv2.USAC_MAGSAC, _TOLERANCE)
    return matrix if matrix is not None and agree.sum() >= _FEWEST else None


def dense_flow(first: Array, second: Array, finest: int = 1) -> Array:
    """(h, w, 2): how far each pixel of one grey uint8 view moves, by DIS (Kroeger et al. 2016).

    It is found on a grid of 2^`finest` pixels.
    """
    dis = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
    dis.setFinestScale(finest)
    dis.setGradientDescentIterations(8)
    return dis.calc(first, second, None)  # type: ignore[call-overload]


def warped(image: Array, flow: Array) -> Array:
    """The second view of a `dense_flow`, moved onto the first."""
    places = pixel_grid(flow.shape[:2]) + flow
    return cv2.remap(image, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def pixel_grid(shape: Shape) -> Array:
    """(h, w, 2): each pixel's place (x, y)."""
    return np.dstack(np.meshgrid(np.arange(shape[1]), np.arange(shape[0]))).astype(np.float32)
