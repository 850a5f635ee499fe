"""Predict an image from donors that lie on it. All are (bands, h, w) planes."""

import cv2
import numpy as np

from ssctv_cli.core.jit import kernel
from ssctv_cli.core.repair.inpaint import diffuse
from ssctv_cli.core.repair.pyramid import shrink
from ssctv_cli.core.solvers import windows
from ssctv_cli.core.types import Array, Shape

_CELLS = 100  # in an image; more follow what moves, but see less around a hole
_LEAST_CELL = 4  # pixels a side
_FAR_WEIGHT = 0.05  # of a seen pixel far from any hole; one that holes surround has about 1
_MEDIAN_OF = 400
_DISTRUST = 1.5  # a donor's ridge grows by e to this power where it has the same hole


def cells_of(shape: Shape) -> tuple[Shape, int]:
    """How many square cells cover an image, down and across, and their side."""
    side = max(int(np.ceil(np.sqrt(shape[0] * shape[1] / _CELLS))), _LEAST_CELL)
    return (-(-shape[0] // side), -(-shape[1] // side)), side


def regression(image: Array, donors: list[Array], guessed: list[Array], ridge: float) -> Array:
    """sum_j c_j(x) donor_j(x), with c fitted to the seen pixels in windows (`window_ridge`).

    `guessed` marks each donor's own holes, which were filled.
    """
    (down, across), side = cells_of(image.shape[1:])
    holes, mixing = np.isnan(image), windows.mixing((down, across))
    nearness = cv2.GaussianBlur(holes.mean(axis=0, dtype=np.float32), (0, 0), side / 4)
    weights = np.sqrt(nearness + _FAR_WEIGHT) * ~holes
    stack = np.zeros((len(donors) + 1, len(image) * side**2, len(mixing)), np.float32)
    shared = np.zeros((len(donors) + 1, len(mixing)), np.float32)
    values, gaps = np.where(holes, 0, image), holes.max(axis=0)
    for j, (planes, own) in enumerate(zip([*donors, values], [*guessed, gaps], strict=True)):
        _into_cells(planes, weights, own & gaps, side, stack[j], shared[j])
    shared = shared @ mixing
    ridges = ridge * np.exp(_DISTRUST * shared[:-1] / (shared[-1] + 1e-3))
    fits = windows.window_ridge(stack, mixing, ridges)[:, : down * across]
    rows = windows.shares(down * side, down)[:, : image.shape[1]].T
    columns = windows.shares(across * side, across)[:, : image.shape[2]]
    prediction = np.zeros_like(image)
    for donor, fit in zip(donors, fits.reshape(-1, down, across) @ columns, strict=True):
        prediction += (rows @ fit) * donor
    return prediction


def likenesses(image: Array, donors: list[Array]) -> Array:
    """For each donor and cell, a weight of 1 / (the mean squared difference there)^2."""
    cells = cells_of(image.shape[1:])[0]
    squares = np.array([shrink((donor - image) ** 2, cells).mean(axis=0) for donor in donors])
    squares = np.nan_to_num(squares)
    overall = squares.mean(axis=(1, 2), keepdims=True)
    squares = np.array([cv2.GaussianBlur(s, (0, 0), 0.7) for s in squares]) + 0.01 * overall + 1e-9
    return (squares.min(axis=0) / squares) ** 2 + np.float32(1e-6)


def consensus(donors: list[Array], weights: list[Array]) -> Array:
    """The weighted mean of what the donors really show; NaN where none does."""
    sums, totals = np.zeros_like(donors[0]), np.zeros_like(donors[0])
    for donor, weight in zip(donors, weights, strict=True):
        _add(donor, weight, sums, totals)
    return np.divide(sums, totals, out=np.full_like(sums, np.nan), where=totals > 0)


def median(images: Array) -> Array:
    """Each pixel's median over the images that show it, of at most `_MEDIAN_OF`."""
    planes = images[:: len(images) // _MEDIAN_OF + 1]
    ordered, counts = np.sort(planes, axis=0), (planes == planes).sum(axis=0)[None]
    low, high = (np.take_along_axis(ordered, i, 0)[0] for i in ((counts - 1) // 2, counts // 2))
    return np.array([diffuse(plane) for plane in (low + high) / 2])


@kernel
def _add(donor: Array, weight: Array, sums: Array, totals: Array) -> None:
    for band in range(donor.shape[0]):
        for y in range(donor.shape[1]):
            for x in range(donor.shape[2]):
                value = donor[band, y, x]
                sums[band, y, x] += weight[y, x] * value if value == value else np.float32(0)
                totals[band, y, x] += weight[y, x] if value == value else np.float32(0)


@kernel
def _into_cells(
    planes: Array, weights: Array, marks: Array, side: int, slots: Array, counts: Array
) -> None:
    """Write planes x weights as (slots, cells), and count each cell's marks."""
    bands, height, width = planes.shape
    across = -(-width // side)
    for y in range(height):
        for t in range(across):
            cell, left = np.uint64(y // side * across + t), t * side
            run = min(side, width - left)
            for band in range(bands):
                first = (band * side + y % side) * side
                for offset in range(run):
                    # Unsigned indices need no check for negative ones.
                    x, slot = np.uint64(left + offset), np.uint64(first + offset)
                    slots[slot, cell] = planes[band, y, x] * weights[band, y, x]
            marked = 0
            for offset in range(run):
                marked += marks[y, np.uint64(left + offset)]
            counts[cell] += marked
