from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

from ssctv_cli.core.graphs.count import count_scores
from ssctv_cli.core.graphs.merging import Links, coarsenings, partitions, totals
from ssctv_cli.core.metrics import clustering_error


def planted(sizes, inside, outside, seed=0):
    truth = np.repeat(np.arange(len(sizes)), sizes)
    draws, weights = np.random.default_rng(seed).random((2, len(truth), len(truth)))
    links = np.triu(weights * (draws < np.where(truth[:, None] == truth, inside, outside)), 1)
    return links + links.T, truth


def association(W, labels, power):
    members = np.eye(labels.max() + 1)[labels]
    between = members.T @ W @ members / W.sum()
    return np.sum(np.diag(between) / between.sum(axis=1) ** power)


@pytest.mark.parametrize("power", [0.1, 0.7, 1.0])
def test_the_partition_is_nearly_always_the_best_of_all_on_small_graphs(power):
    every, shares = [np.array([0, *rest]) for rest in product([0, 1], repeat=8) if any(rest)], []
    for seed in range(20):
        W = planted([4, 5], 1, 0.15, seed)[0]
        (labels,) = partitions(Links.of(csr_array(W)), 2, (power,))
        shares.append(association(W, labels, power) / max(association(W, p, power) for p in every))
    assert np.mean(np.isclose(shares, 1)) >= 0.9 and min(shares) > 0.9


@given(st.integers(0, 999))
def test_every_coarsening_is_smaller_and_its_totals_are_the_matrix_products(seed):
    W, count = planted([10, 20, 15], 0.6, 0.1, seed)[0], 45
    links = Links.of(csr_array(W))
    for labels in coarsenings(links, 1, 0.7, finely_below=10):
        assert len(set(labels)) == labels.max() + 1 < count
        count, (inner, volume) = labels.max() + 1, totals(links, labels)
        assert np.sum(inner / volume**0.7) == pytest.approx(association(W, labels, 0.7))
    assert count == 1


@pytest.mark.parametrize("sizes", [[40] * 2, [30, 60, 20, 25], [15] * 80])
def test_planted_clusters_are_counted_and_found(sizes):
    W, truth = planted(sizes, 0.7, 0.7 / sum(sizes))
    assert next(iter(count_scores(csr_array(W)))) == len(sizes)
    for labels in partitions(Links.of(csr_array(W)), len(sizes), (0.7, 1.0)):
        assert clustering_error(truth, labels) == 0


def test_a_random_graph_is_one_cluster():
    assert next(iter(count_scores(csr_array(planted([400], 0.04, 0)[0])))) == 1
