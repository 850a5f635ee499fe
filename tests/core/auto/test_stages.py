import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from skimage.data import camera
from sklearn.linear_model import Ridge
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from sklearn.neighbors import NearestNeighbors

from ssctv_cli.core.auto.judging import unexplained
from ssctv_cli.core.auto.metric import first_metric, learned_metric
from ssctv_cli.core.auto.straightening import straightened
from ssctv_cli.core.rows import unit_rows


@pytest.mark.parametrize("seed", range(3))
def test_unexplained_is_scikit_learns_leave_one_out_error(seed):
    rng = np.random.default_rng(seed)
    labels = rng.permutation(np.repeat([0, 1, 2], [5, 9, 16]))
    points = unit_rows(rng.normal(size=(30, 6)) + 2 * np.eye(6)[labels]).astype(np.float32)
    wanted = np.eye(3)[labels] / np.sqrt([5, 9, 16])
    rule, known = Ridge(0.3, fit_intercept=False), np.c_[points, np.ones(30)]
    misses = wanted - cross_val_predict(rule, known, wanted, cv=LeaveOneOut())
    assert unexplained(points, labels) == pytest.approx(np.sum(misses**2) / 2, rel=1e-3)


@given(st.integers(0, 999))
def test_the_first_metric_is_the_inverse_of_the_damped_scatter(seed):
    points = np.random.default_rng(seed).normal(size=(40, 5)).astype(np.float32) * np.arange(1, 6)
    scatter, metric = points.T @ points, first_metric(points.astype(np.float32))
    damped = np.eye(5) + 4 * scatter / np.linalg.eigvalsh(scatter).mean()
    np.testing.assert_allclose(metric @ metric.T @ damped, np.eye(5), atol=1e-4)


def test_learning_fades_what_varies_within_the_classes():
    rng, labels = np.random.default_rng(0), np.repeat(np.arange(40), 6)
    light = np.pad(2.5 * rng.normal(size=(240, 6)), [(0, 0), (0, 24)])
    points = unit_rows(rng.normal(size=(40, 30))[labels] + light).astype(np.float32)

    def neighbours(rows):
        return NearestNeighbors(n_neighbors=4, metric="cosine").fit(rows).kneighbors()[1]

    moved = points @ learned_metric(points, neighbours(points).astype(np.int32))
    before, after = (np.mean(labels[neighbours(x)] == labels[:, None]) for x in (points, moved))
    assert before < 0.7 and after > 0.95


def test_straightening_undoes_small_shifts_turns_and_zooms():
    rng, original = (
        np.random.default_rng(0),
        ndimage.gaussian_filter(camera()[60:260:5, 160:360:5] / 255, 0.7),
    )

    def askew():
        turn, zoom = rng.uniform(-0.05, 0.05, 2)
        linear = np.array([[1 + zoom, -turn], [turn, 1 + zoom]])
        offset = 20 - linear @ [20, 20] + rng.uniform(-0.6, 0.6, 2)
        return ndimage.affine_transform(original, linear, offset, mode="nearest").ravel()

    def spread(rows):
        return rows.reshape(-1, 40, 40)[:, 3:-3, 3:-3].std(axis=0).mean()

    rows = unit_rows(np.float32([askew() for _ in range(70)]))
    known = straightened(rows[:60], (40, 40))
    assert spread(np.vstack([known, straightened(rows[60:], (40, 40), known)])) < spread(rows) / 3
