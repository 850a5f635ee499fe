"""Small data for the tests."""

import numpy as np
import pandas as pd
from PIL import Image

from ssctv_cli.datasets.damage import Damage
from ssctv_cli.datasets.rendered import painted_balls


def subspaces(sizes=(30, 30, 30), dim=3, ambient=30, noise=0.0, seed=0, affine=False):
    """Points of independent subspaces, and their labels."""
    rng = np.random.default_rng(seed)
    parts = [
        rng.normal(size=(n, dim)) @ rng.normal(size=(dim, ambient))
        + affine * rng.normal(size=ambient)
        for n in sizes
    ]
    points = np.vstack(parts) + noise * rng.normal(size=(sum(sizes), ambient))
    return points, np.repeat(np.arange(len(sizes)), sizes)


def balls(n_classes=3, per_class=20, side=20, spa=0.15, seed=1):
    """uint8 images, their mask and their labels."""
    data = painted_balls(n_classes, per_class, side, seed)
    return data.images, Damage(spa, seed, max_side=5).draw("test", data.images.shape), data.labels


def with_holes(images, missing):
    damaged = images.astype(float)
    damaged[missing] = np.nan
    return damaged


def rigid_tracks(sizes=(40, 30), frames=12, seed=0):
    """(points, frames, 2) pixel tracks of rigid bodies under an affine camera, and their labels."""
    from scipy.spatial.transform import Rotation

    rng, bodies = np.random.default_rng(seed), []
    time = np.linspace(0, 1, frames)[:, None]
    for n in sizes:
        turns = Rotation.from_rotvec(time * rng.normal(0, 0.5, 3) + time**2 * rng.normal(0, 0.3, 3))
        path = rng.uniform(100, 400, 2) + time * rng.normal(0, 60, 2)
        cloud = rng.normal(0, 50, (n, 3))
        bodies.append(np.einsum("fij,pj->pfi", turns.as_matrix()[:, :2], cloud) + path)
    return np.vstack(bodies), np.repeat(np.arange(len(sizes)), sizes)


def write_images(folder, images, missing=None, name="{}.png", **options):
    """Holes become transparency."""
    for i, image in enumerate(images):
        path = folder / (name(i) if callable(name) else name.format(i))
        path.parent.mkdir(parents=True, exist_ok=True)
        if missing is not None:
            image = np.dstack([image, np.uint8(255) * ~missing[i]])
        Image.fromarray(image).save(path, **options)
    return folder


def read_labels(folder):
    return pd.read_csv(folder / "labels.csv")["cluster"].to_numpy()


def assert_refused(result, *words, status=1):
    """One line that names the cause."""
    assert result.exit_code == status, result.output
    message = result.stderr.strip().splitlines()[-1]
    assert message.startswith("Error:"), result.stderr
    for word in words:
        assert word in message


def cloudy_series(count=12, shape=(20, 24), seed=0):
    """A scene from about 10 to 20 through irregular days: its images, clouds and days."""
    from scipy.ndimage import gaussian_filter

    rng = np.random.default_rng(seed)

    def fields(number, width):
        smooth = gaussian_filter(rng.normal(size=(number, *shape)), (0, width, width))
        return smooth / smooth.std()

    days = np.cumsum(rng.integers(1, 20, count)).astype(float)
    weights = np.c_[np.ones(count), np.sin(days / 58), np.cos(days / 58)]
    images = 15 + np.tensordot(weights, fields(3, 2), 1) + rng.normal(0, 0.02, (count, *shape))
    return images, fields(count, 3) > 0.9, days
