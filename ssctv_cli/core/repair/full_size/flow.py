"""Move donors onto an image, by dense optical flow."""

import cv2
import numpy as np

from ssctv_cli.core.repair.inpaint import local_mean
from ssctv_cli.core.types import Array

_LEAST_SIDE = 32  # OpenCV's flow fails on smaller images
_OWN_LEAN = 0.5  # how far each flow in a hole gives way to its surroundings; their common part, all
_MIX_RIDGE = 0.02


def places(image: Array, holes: Array, donors: Array, shifts: Array) -> Array:
    """(donors, h, w, 2): the place (x, y) in each donor of each of the image's pixels.

    Image and donors are filled planes. A donor is first moved by its share of the sides in
    `shifts`, and DIS (Kroeger et al. 2016) finds the rest.
    """
    height, width = image.shape[1:]
    grid = np.dstack(np.meshgrid(np.arange(width), np.arange(height))).astype(np.float32)
    starts = grid + np.rint(shifts * np.array([width, height], np.float32))[:, None, None]
    if min(height, width) < _LEAST_SIDE:
        return starts
    grey = image.mean(axis=0)
    low, gain = grey.min(), 255 / (np.ptp(grey) + 1e-6)

    def as_bytes(plane: Array) -> Array:
        return cv2.convertScaleAbs(np.maximum(plane - low, 0), alpha=gain)

    dis = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
    dis.setFinestScale(1)
    dis.setGradientDescentIterations(8)
    dis.setVariationalRefinementIterations(2)
    target, flows = as_bytes(grey), np.empty_like(starts)
    for flow, donor, start, shift in zip(flows, donors.mean(axis=1), starts, shifts, strict=True):
        moved = warp(donor[None], start, cv2.INTER_NEAREST)[0] if shift.any() else donor
        flow[:] = dis.calc(target, as_bytes(moved), None)  # type: ignore[call-overload]
    edges = cv2.Sobel(grey, -1, 1, 0) ** 2 + cv2.Sobel(grey, -1, 0, 1) ** 2
    return starts + _steadied(flows, holes, edges * ~holes / (edges.mean() + 1e-12))


def _steadied(flows: Array, holes: Array, edges: Array) -> Array:
    """In a hole, the flows only follow an earlier guess, so they lean on the seen `edges` around.

    A guess that is out of place adds the same error to every flow. That error shows in the mix
    sum_j a_j flow_j, sum_j a_j = 1, that best cancels on the seen edges, as the flows to the
    frames before and after do. So that mix leans wholly on its surroundings.
    """
    rows = flows.reshape(len(flows), -1)
    gram = ((rows * edges.repeat(2)) @ rows.T).astype(float)
    mix = np.linalg.solve(gram + np.diag(_MIX_RIDGE * np.diag(gram) + 1e-3), np.ones(len(rows)))
    leans = np.empty_like(flows)
    for j, axis in np.ndindex(len(flows), 2):
        part = flows[j, ..., axis]
        leans[j, ..., axis] = holes * (local_mean(part * edges, edges) - part)
    common = np.tensordot((mix / mix.sum()).astype(np.float32), leans, 1)
    return flows + _OWN_LEAN * leans + (1 - _OWN_LEAN) * common


def warp(planes: Array, at: Array, interpolation: int = cv2.INTER_CUBIC) -> Array:
    """The planes read at the (h, w, 2) places `at`. Their border repeats."""
    x, y, border = at[..., 0].copy(), at[..., 1].copy(), cv2.BORDER_REPLICATE
    return np.array([cv2.remap(plane, x, y, interpolation, borderMode=border) for plane in planes])
