"""Images as planes with NaN in their holes, and from one size to another."""

import cv2
import numpy as np

from ssctv_cli.core.jit import kernel
from ssctv_cli.core.types import Array, Shape

MAX_NATIVE_PIXELS = 64 * 64  # images up to this size are compared as they are
WORKING_PIXELS = 48 * 48  # larger ones are shrunk to about this


def working_size(height: float, width: float) -> Shape:
    """The size at which images of this size are compared, completed and clustered."""
    scale = 1 if height * width <= MAX_NATIVE_PIXELS else np.sqrt(WORKING_PIXELS / (height * width))
    return max(round(height * scale), 1), max(round(width * scale), 1)


def working_copies(samples: Array, shape: Shape | None) -> tuple[Array, Shape | None]:
    """Rows of planes of `shape` at the working size, and that size. Plain vectors stay."""
    if shape is None or (size := working_size(*shape)) == shape:
        return samples, shape
    return shrink(samples.reshape(-1, *shape), size).reshape(len(samples), -1), size


def working_samples(samples: Array) -> Array:
    """(n, h, w) or (n, h, w, bands) images at the working size. Plain vectors stay."""
    if samples.ndim == 2 or (size := working_size(*samples.shape[1:3])) == samples.shape[1:3]:
        return samples
    planes = (np.ascontiguousarray(np.moveaxis(np.atleast_3d(image), 2, 0)) for image in samples)
    smalls = np.array([shrink(each, size) for each in planes])
    return np.moveaxis(smalls, 1, 3) if samples.ndim == 4 else smalls[:, 0]


def to_planes(pixels: Array, holes: Array) -> Array:
    """(h, w, c) pixels as (c, h, w) floats that are wide enough, with NaN in the holes."""
    planes = np.moveaxis(pixels, 2, 0).astype(np.result_type(pixels, np.float32), order="C")
    np.copyto(planes, np.nan, where=np.moveaxis(np.atleast_3d(holes), 2, 0))
    return planes


@kernel
def shrink(planes: Array, size: Shape) -> Array:
    """Average the observed pixels of each cell. Only a cell with none is missing.

    OpenCV's resize knows no holes, and would need two passes and two more copies of the image.
    """
    channels, height, width = planes.shape
    small = np.empty((channels, size[0], size[1]), planes.dtype)
    sums, counts = np.empty(width, planes.dtype), np.empty(width, np.float32)
    lefts = np.arange(size[1] + 1) * width // size[1]
    for c in range(channels):
        for y in range(size[0]):
            top = y * height // size[0]
            bottom = max((y + 1) * height // size[0], top + 1)
            sums[:], counts[:] = 0, 0
            for line in planes[c, top:bottom]:
                for x in range(width):
                    sums[x] += line[x] if line[x] == line[x] else np.float32(0)
                    counts[x] += np.float32(line[x] == line[x])
            for x in range(size[1]):
                total, count, right = 0.0, 0.0, max(lefts[x + 1], lefts[x] + 1)
                for t in range(lefts[x], right):
                    total, count = total + sums[t], count + counts[t]
                small[c, y, x] = total / count if count else np.nan
    return small


def resize(planes: Array, size: Shape) -> Array:
    """Planes without holes at another size, by cubic interpolation."""
    if planes.shape[1:] == size:
        return planes
    return np.array([cv2.resize(p, size[::-1], interpolation=cv2.INTER_CUBIC) for p in planes])


def with_bands(planes: Array, bands: int) -> Array:
    """The planes themselves or, if there are not `bands` of them, that many of their mean."""
    return planes if len(planes) == bands else planes.mean(axis=0)[None].repeat(bands, axis=0)
