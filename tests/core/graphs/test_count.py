import numpy as np
import pytest
from scipy.sparse import csr_array

from ssctv_cli.core.graphs.count import count_scores, plausible_counts
from ssctv_cli.estimators.checks import DataWarning, check_count


def planted(groups, size, leak, seed):
    """Each node has 8 links, and each of them may go anywhere with probability `leak`."""
    rng, n = np.random.default_rng(seed), groups * size
    own = np.arange(n)[:, None] // size * size + rng.integers(0, size, (n, 8))
    ends = np.where(rng.random((n, 8)) < leak, rng.integers(0, n, (n, 8)), own)
    links = csr_array((np.ones(8 * n), (np.repeat(np.arange(n), 8), ends.ravel())))
    return links + links.T


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("groups", "size"), [(1, 200), (2, 10), (2, 100), (3, 100), (10, 13), (40, 20)]
)
def test_planted_groups_are_counted_and_nothing_else_is_plausible(groups, size, seed):
    scores = count_scores(planted(groups, size, 0 if size == 10 else 0.08, seed))
    assert next(iter(scores)) == groups
    assert plausible_counts(scores) == []


def test_two_plausible_scales_are_named():
    with pytest.warns(DataWarning, match="5 was chosen, but 45 fits about as well"):
        check_count({5: 1.0, 6: 0.95, 45: 0.9, 15: 0.4})
