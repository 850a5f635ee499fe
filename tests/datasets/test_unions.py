import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import subspace_angles

from ssctv_cli.datasets.damage import Damage
from ssctv_cli.datasets.unions import Union, UnionTrials


def trials(spa=0.3, count=2, **union):
    return UnionTrials(Union(**union), 3, Damage(spa, kind="pixels"), count)


@given(st.integers(1, 5), st.integers(0, 3), st.none() | st.floats(5, 90))
def test_classes_have_their_dimension_and_share_what_is_asked(own, shared, angle):
    problem = trials(dim=own + shared, shared=shared, angle=angle, points=20).problem("0")
    np.testing.assert_allclose(np.linalg.norm(problem.samples, axis=1), 1)
    assert np.linalg.matrix_rank(problem.samples[problem.truth == 0]) == own + shared
    assert np.linalg.matrix_rank(problem.samples[problem.truth < 2]) == 2 * own + shared


def test_the_angle_between_two_subspaces_follows_from_that_to_the_common_one():
    first, second = Union(ambient=5000, angle=20).bases(2, np.random.default_rng(0))
    expected = np.arccos(np.cos(np.radians(20)) ** 2)
    np.testing.assert_allclose(subspace_angles(first.T, second.T), expected, rtol=0.05)


def test_every_trial_is_new_and_the_same_under_any_damage():
    first, second = (trials(noise=0.2).problem(name) for name in "01")
    whole = trials(spa=0, count=9, noise=0.2).problem("1")
    assert np.linalg.matrix_rank(np.vstack([first.samples, second.samples])) == 30
    np.testing.assert_array_equal(whole.seen[~second.missing], second.seen[~second.missing])
    assert np.isnan(second.seen).mean() == 0.3 and (np.diff(second.truth) < 0).any()
    assert np.linalg.norm(whole.seen - whole.samples, axis=1).mean() == pytest.approx(0.2, 0.05)


@pytest.mark.parametrize(
    "keys", [{"dim": 50}, {"shared": 5}, {"dim": 26, "angle": 9}, {"points": 10**9}]
)
def test_impossible_unions_are_refused(keys):
    with pytest.raises(ValueError, match="ambient"):
        Union(**keys).check(3)
