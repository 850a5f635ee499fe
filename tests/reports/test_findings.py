"""The terminal's lines about a clustering."""

from pathlib import Path

import numpy as np

from ssctv_cli.estimators.auto_pipeline import AutoPipeline
from ssctv_cli.reports.findings import Findings


def lines(sizes, scores):
    labels = np.repeat(np.arange(len(sizes)), sizes)
    model = AutoPipeline()
    vars(model).update(
        n_clusters_=len(sizes),
        n_clusters_scores_=scores,
        labels_=labels,
        holes_=np.zeros((len(labels), 1), bool),
        _filled=np.zeros((len(labels), 1)),
        _originals=np.arange(len(labels)),
        flagged_={},
    )
    return Findings(Path("in"), "ssc-auto", model, list(map(str, labels)), None, []).lines()


def test_a_thousand_clusters_take_two_short_lines():
    scores = {2: 0.1, 40: 0.5, 700: 0.8, 1000: 0.9, 1300: 0.7, 2000: 0.6}
    assert lines([4, 10, 10, 31] * 250, scores) == [
        "Estimated k = 1000. Runners-up, for -k: 40, 700 (coarser); 1300, 2000 (finer)",
        "ssc-auto found 1000 cluster(s) of 4 to 31 samples (median 10)",
    ]


def test_one_cluster_is_said_plainly():
    assert lines([50], {1: 0.0})[0] == "Estimated k = 1: the samples do not fall into groups"
