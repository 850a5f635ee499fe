"""`find_holes=True`: turn the damage that nothing marks into holes."""

import numpy as np

from ssctv_cli.core.damage.finding import find_damage
from ssctv_cli.core.types import Array
from ssctv_cli.estimators.layout import Layout


def with_found_holes(
    rows: Array, image_shape: tuple[int, ...] | None, known: Array | None = None
) -> Array:
    """A copy of the user's `rows` with NaN where they are damaged.

    They are judged against each other or, if given, against the restored rows `known`.
    """
    layout = Layout(image_shape, origin=0, scale=1)
    samples = layout.to_solver(rows)
    shape = (layout.channels, *layout.plane) if layout.plane else rows.shape[1:]
    images = samples.reshape(-1, *shape)
    sound = None if known is None else layout.to_solver(known).reshape(-1, *shape)
    masks = find_damage(images.__getitem__, len(images), sound)
    for index, image in enumerate(images):
        image[..., masks[index]] = np.nan
    return np.where(np.isnan(layout.to_user(samples, samples.dtype)), np.nan, rows)
