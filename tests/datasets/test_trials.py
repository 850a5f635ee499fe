from math import comb

import numpy as np
import pytest

from ssctv_cli.datasets.catalog import ImageSet
from ssctv_cli.datasets.damage import Damage
from ssctv_cli.datasets.protocol import ImageTrials, image_trials
from ssctv_cli.datasets.sequences import Sequence, SequenceTrials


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


def test_real_gaps_stay_and_outliers_are_not_scored():
    tracks = np.ones((6, 4, 2))
    tracks[0, :3] = np.nan
    sequence = Sequence(tracks, np.array([1, 1, 0, 2, 2, 0]))
    problem = SequenceTrials({"a": sequence}, 0, 0, 0).problem("a")
    assert sequence.n_motions == 2 and sorted(problem.truth[problem.scored]) == [1, 1, 2, 2]
    assert problem.missing.sum() == np.isnan(problem.seen).sum() == 6


NUMBERED = ImageSet(
    "set", np.arange(1.0, 25)[:, None, None] * np.ones((9, 9)), np.arange(24) % 4, per_class=2
)


@pytest.mark.parametrize(("n_clusters", "per_class", "size"), [("all", None, 24), (4, 6, 24)])
def test_with_all_classes_every_trial_has_fresh_damage(tmp_path, n_clusters, per_class, size):
    def masks(count):
        cell = image_trials(NUMBERED, Damage(0.3), n_clusters, count, tmp_path, per_class)
        problems = [cell.problem(name) for name in cell.names]
        assert cell.n_clusters == 4 and {len(p.truth) for p in problems} == {size}
        return [p.missing[p.samples[:, 0, 0].argsort()].tobytes() for p in problems]

    assert len(set(masks(5))) == 5 and masks(2) == masks(5)[:2]
    assert masks(1) == [Damage(0.3).draw("set", (24, 9, 9)).tobytes()]  # the stored one


def test_a_number_of_classes_keeps_the_sets_own_sample_size(tmp_path):
    assert len(image_trials(NUMBERED, Damage(0.3), 4, 1, tmp_path).problem("0").truth) == 8


@pytest.mark.parametrize(("kind", "marked"), [("stripes", True), ("black", False)])
def test_the_clean_samples_and_what_a_method_sees_are_apart(tmp_path, kind, marked):
    problem = image_trials(NUMBERED, Damage(0.3, kind=kind), 2, 1, tmp_path).problem("0")
    problem.damaged()[:] = -1  # a method that overwrites its input
    assert problem.marked == marked == np.isnan(problem.seen).any()
    np.testing.assert_array_equal(problem.seen != problem.samples, problem.missing)
