from math import comb

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ssctv_cli.datasets.catalog import ImageSet
from ssctv_cli.datasets.damage import Damage
from ssctv_cli.datasets.protocol import ImageTrials
from ssctv_cli.datasets.sequences import Sequence, SequenceTrials


@given(st.floats(0, 0.95), st.integers(1, 30), st.integers(1, 30), st.booleans())
def test_masks_stop_within_one_block_of_their_share(spa, height, width, per_image):
    missing = Damage(spa, per_image=per_image).draw("set", (9, height, width))
    for part in missing if per_image else [missing]:
        assert -1e-5 <= part.sum() - spa * part.size < 101


def test_holes_are_squares_of_every_side_up_to_ten():
    sides = set()
    for seed in range(150):
        rows, columns = np.nonzero(Damage(1e-4, seed).draw("set", (1, 16, 12))[0])
        assert np.ptp(rows) == np.ptp(columns) and len(rows) == (np.ptp(rows) + 1) ** 2
        sides.add(np.ptp(rows) + 1)
    assert sides == set(range(1, 11))


def trials(n_clusters, count, **protocol):
    labels = np.repeat(np.arange(38), 5)
    data = ImageSet("set", np.arange(190.0).reshape(-1, 1, 1), labels, **protocol)
    return ImageTrials(data, np.zeros((190, 1, 1), bool), n_clusters, 0, count)


def test_subsets_stay_in_a_group_never_repeat_and_do_not_depend_on_the_count():
    every = trials(8, 1000, groups=(10, 10, 10, 8)).subsets
    assert len(set(every)) == len(every) == 3 * comb(10, 8) + 1
    assert all(subset[0] // 10 == subset[-1] // 10 for subset in every)
    assert trials(8, 5, groups=(10, 10, 10, 8)).subsets == every[:5]


def test_a_trial_draws_per_class_and_shuffles():
    truth = trials(6, 1, per_class=3).problem("0").truth
    assert set(np.unique(truth, return_counts=True)[1]) == {3}
    assert np.count_nonzero(np.diff(truth)) > 5


def test_track_damage_has_the_stated_shares():
    sequence = Sequence(np.zeros((500, 30, 2)), np.zeros(500))
    problem = SequenceTrials({"a": sequence}, lost=0.2, corrupted=0.05, seed=0).problem("a")
    assert problem.missing.mean() == pytest.approx(0.2, abs=0.02)
    assert (problem.seen[~problem.missing] != 0).mean() == pytest.approx(0.05, abs=0.01)
    assert not problem.samples.any()
