import numpy as np
import pytest
from sklearn.impute import KNNImputer, SimpleImputer

from samples import balls, subspaces, with_holes
from ssctv_cli.errors import InputError
from ssctv_cli.estimators.fills import FILLS, fill_holes

IMAGES, MISSING, _ = balls()
DAMAGED = with_holes(IMAGES, MISSING)


def vectors(share):
    points = subspaces((200, 200, 200), 2, 40)[0]
    return points, with_holes(points, np.random.default_rng(0).random(points.shape) < share)


@pytest.mark.parametrize("fill", FILLS)
def test_every_fill_keeps_shape_units_and_what_was_seen(fill):
    damaged = DAMAGED[:20, ..., None] * [1, 0.5] + 1000
    damaged[0], damaged[:, 3, 3] = np.nan, np.nan
    filled, seen = fill_holes(damaged, fill), ~np.isnan(damaged)
    np.testing.assert_array_equal(filled[seen], damaged[seen])
    assert filled.min() >= 1000 and filled.max() < 1256


@pytest.mark.parametrize(
    ("fill", "imputer"),
    [
        ("zero", SimpleImputer(strategy="constant")),
        ("mean", SimpleImputer()),
        ("kNN", KNNImputer()),
    ],
)
def test_against_scikit_learn(fill, imputer):
    damaged = vectors(0.2)[1]
    is_close = np.isclose(fill_holes(damaged, fill), imputer.fit_transform(damaged), atol=1e-4)
    assert is_close.mean() > 0.999  # float32 may swap two donors that are equally far


def test_low_rank_completes_a_low_rank_matrix():
    points, damaged = vectors(0.2)
    error = fill_holes(damaged, "low_rank") - points
    assert np.linalg.norm(error) < 0.05 * np.linalg.norm(points[np.isnan(damaged)])


def test_biharmonic_continues_a_cubic_surface():
    y, x = np.mgrid[:16, :20]
    surface = np.stack([x**3 - 4 * x * y**2, x * y]).astype(float)
    holes = np.broadcast_to((abs(x - 9) < 4) & (abs(y - 7) < 3), surface.shape)
    np.testing.assert_allclose(
        fill_holes(with_holes(surface, holes), "biharmonic"), surface, atol=1
    )


def test_refusals():
    with pytest.raises(InputError, match="did you mean 'low-rank'"):
        fill_holes(DAMAGED, "lowrank")
    with pytest.raises(InputError, match="needs images"):
        fill_holes(vectors(0.2)[1], "biharmonic")
