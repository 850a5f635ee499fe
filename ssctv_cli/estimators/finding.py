"""`find_holes=True`: turn the damage that nothing marks into holes."""

import numpy as np

from ssctv_cli.core.damage.finding import find_damage
from ssctv_cli.core.damage.full_size import find_at_full_size
from ssctv_cli.core.repair.pyramid import working_size
from ssctv_cli.core.types import Array
from ssctv_cli.estimators.layout import Layout


def with_found_holes(
    rows: Array, image_shape: tuple[int, ...] | None, known: Array | None = None
) -> Array:
    """A copy of the user's `rows` with NaN where they are damaged.

    They are judged against each other or, if given, against the restored rows `known`.
    """
    layout = Layout(image_shape, origin=0, scale=1)
    samples, shape = layout.to_solver(rows), layout.plane
    if known is None and shape and working_size(*shape) != shape:
        images = samples.reshape(len(samples), -1, *shape)
        masks = find_at_full_size(images.__getitem__, len(images), working_size(*shape))
        for index, image in enumerate(images):
            image[:, masks[index]] = np.nan
    else:
        sound = None if known is None else layout.to_solver(known)
        samples[find_damage(samples, shape, sound)] = np.nan
    return np.where(np.isnan(layout.to_user(samples, samples.dtype)), np.nan, rows)
