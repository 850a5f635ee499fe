import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import make_blobs

from ssctv_cli.core.graphs.neighbours import nearest
from ssctv_cli.core.lengths import unit_rows

F = np.float32
seeds = st.integers(0, 999)


@given(seeds, st.integers(2, 200), st.booleans())
def test_nearest_against_brute_force(seed, n, mirrored):
    rng = np.random.default_rng(seed)
    atoms = unit_rows(rng.normal(size=(n, 24)).astype(F))
    queries = np.where(rng.random(atoms.shape) < 0.2, np.nan, atoms)
    columns, cosines = nearest(queries, atoms, atoms, 7, same=True, mirrored=mirrored)
    for i in (0, n - 1):
        seen = ~np.isnan(queries[i])
        every = unit_rows(atoms[:, seen]) @ unit_rows(atoms[:, seen])[i]
        every = np.abs(every) if mirrored else every
        np.testing.assert_allclose(cosines[i], np.sort(np.delete(every, i))[::-1][:7], atol=1e-5)
        np.testing.assert_allclose(every[columns[i]], cosines[i], atol=1e-5)


def test_the_narrowed_search_finds_most_true_neighbours():
    atoms = unit_rows(make_blobs(12000, 40, centers=30, cluster_std=4, random_state=0)[0]).astype(F)
    columns, _ = nearest(atoms, atoms, atoms, 10, same=True, mirrored=False)
    true = np.argsort(-atoms[:200] @ atoms.T, axis=1)[:, 1:11]
    assert np.mean([np.isin(true[i], columns[i]) for i in range(200)]) > 0.95
