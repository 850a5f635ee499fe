"""The embedded demo set: painted balls under changing light.

Like faces under changing light, each ball's images lie near a subspace of low dimension.
"""

import numpy as np

from ssctv_cli.datasets.catalog import ImageSet
from ssctv_cli.datasets.seeds import stream


def painted_balls(
    n_classes: int = 5, per_class: int = 48, side: int = 32, seed: int = 0
) -> ImageSet:
    """Matte balls, a pattern for each class: pixel = paint * (0.1 + max(normal . light, 0))."""
    rng = stream("painted balls", seed)
    y, x = np.mgrid[-1.05 : 1.05 : side * 1j, -1.05 : 1.05 : side * 1j]
    normals = np.stack([x, y, np.sqrt(np.clip(1 - x**2 - y**2, 0, 1))], axis=-1)
    images = []
    for _ in range(n_classes):
        waves = np.sin(normals @ rng.normal(0, 4, (3, 3)) + rng.uniform(0, 7, 3)).sum(axis=-1)
        paint = (0.7 + 0.3 * np.tanh(3 * waves)) * (normals[..., 2] > 0)
        lights = rng.normal(0, 0.9, (per_class, 3))
        lights[:, 2] = 1
        lights *= rng.uniform(0.65, 0.95, (per_class, 1)) / np.linalg.norm(lights, axis=1)[:, None]
        images.append(paint * (0.1 + np.einsum("hwc,nc->nhw", normals, lights).clip(0)))
    noisy = np.concatenate(images) + rng.normal(0, 0.01, (n_classes * per_class, side, side))
    pixels = np.rint(255 * noisy.clip(0, 1)).astype(np.uint8)
    return ImageSet("balls", pixels, np.repeat(np.arange(n_classes), per_class))
