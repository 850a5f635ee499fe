import numpy as np

from ssctv_cli.core.graphs import links


def test_graph_rules_on_a_worked_example():
    C = np.array([[0, -4, 2, 1], [1, 0, 0, 0], [0, 3, 0, 9], [0, 0, 0, 0.0]])
    two = np.array([[0, 1, 0.5, 0], [1, 0, 0, 0], [0, 1 / 3, 0, 1], [0, 0, 0, 0]])
    np.testing.assert_allclose(links.strongest_links(C, 2).toarray(), two + two.T)
    two[2, 1] = 0  # 9 of 12 is already over 70%
    np.testing.assert_allclose(links.heaviest_links(C, 0.7).toarray(), two + two.T)
