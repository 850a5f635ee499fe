"""From a photo with holes down to the working size, and its restoration back up."""

import numpy as np
from PIL import Image

from ssctv_cli.core.jit import kernel
from ssctv_cli.core.repair.inpaint import blend
from ssctv_cli.core.types import Array, Shape

MAX_NATIVE_PIXELS = 64 * 64  # images up to this size are compared as they are
WORKING_PIXELS = 48 * 48  # larger ones are shrunk to about this
_STEPS_A_LEVEL = 8


def working_size(height: float, width: float) -> Shape:
    """The size at which images of this size are compared, completed and clustered."""
    scale = 1 if height * width <= MAX_NATIVE_PIXELS else np.sqrt(WORKING_PIXELS / (height * width))
    return max(round(height * scale), 1), max(round(width * scale), 1)


def to_planes(pixels: Array, holes: Array) -> Array:
    """(h, w, c) pixels as (c, h, w) floats with NaN in the holes."""
    planes = np.ascontiguousarray(np.moveaxis(pixels, 2, 0)).astype(np.float32)
    np.copyto(planes, np.nan, where=np.moveaxis(np.atleast_3d(holes), 2, 0))
    return planes


@kernel
def shrink(planes: Array, size: Shape) -> Array:
    """Average the observed pixels of each cell. Only a cell with none is missing.

    OpenCV's resize knows no holes, and would need two passes and two more copies of the image.
    """
    channels, height, width = planes.shape
    small = np.empty((channels, size[0], size[1]), np.float32)
    sums, counts = np.empty(width, np.float32), np.empty(width, np.float32)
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


def fill_from_small(planes: Array, small: Array) -> Array:
    """Fill the holes from `small`, a restored thumbnail, matching the edges at every scale."""
    height, width = planes.shape[1:]
    half = (max(height // 2, small.shape[1]), max(width // 2, small.shape[2]))
    if height * width > 6 * small[0].size and half[0] * half[1] < height * width:
        small = fill_from_small(shrink(planes, half), small)
    enlarged = np.empty_like(planes)
    for plane, thumbnail in zip(enlarged, map(Image.fromarray, small), strict=True):
        plane[:] = np.asarray(thumbnail.resize((width, height), Image.Resampling.BILINEAR))
    return blend(planes, enlarged, (height, width), _STEPS_A_LEVEL)
