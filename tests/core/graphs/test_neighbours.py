import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import make_blobs

from ssctv_cli.core.graphs.links import largest
from ssctv_cli.core.graphs.neighbours import nearest
from ssctv_cli.core.rows import unit_rows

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


@pytest.mark.parametrize("count", [200, 3100])
def test_new_queries_find_their_neighbours_among_many_atoms(count):
    points = make_blobs(15000 + count, 40, centers=300, cluster_std=2, random_state=0)[0]
    queries, atoms = np.split(unit_rows(points).astype(F), [count])
    columns, _ = nearest(queries, queries, atoms, 1, same=False, mirrored=False)
    assert (columns[:200, 0] == (queries[:200] @ atoms.T).argmax(axis=1)).mean() > 0.95


@given(seeds, st.integers(1, 300), st.sampled_from([np.float32, np.float64]))
def test_largest_against_a_sort_even_with_ties(seed, width, kind):
    scores = np.random.default_rng(seed).normal(size=(3, width)).round(1).astype(kind)
    columns, values = largest(scores, 9)
    np.testing.assert_allclose(values, -np.sort(-scores)[:, :9], rtol=1e-12)
    np.testing.assert_allclose(np.take_along_axis(scores, columns, axis=1), values, rtol=1e-12)
    assert all(len(set(row)) == len(row) for row in columns)
