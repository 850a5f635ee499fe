"""One trial of the Table 1 protocol on the embedded set, with a before-and-after picture."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ssctv_cli.core.metrics import clustering_error, psnr
from ssctv_cli.core.types import Array
from ssctv_cli.datasets.damage import Damage
from ssctv_cli.datasets.protocol import ImageTrials
from ssctv_cli.datasets.rendered import painted_balls
from ssctv_cli.experiments.trial import Trial
from ssctv_cli.reports.canvas import save_strips
from ssctv_cli.reports.montage import montage, to_rgb
from ssctv_cli.reports.titles import method_title

METHODS = ("ssc-0", "ssc-ave", "ssc-tv", "ssc-auto")
N_CLUSTERS, SPA, SHOWN_A_CLUSTER = 5, 0.4, 3


def run_demo(picture: Path) -> Iterator[str]:
    """Yield a line of results as each method ends, then save the picture."""
    data = painted_balls(N_CLUSTERS)
    missing = Damage(SPA).draw(data.name, data.images.shape)
    problem = ImageTrials(data, missing, N_CLUSTERS, seed=0, count=1).problem("0")
    shown = np.concatenate(
        [np.flatnonzero(problem.truth == k)[:SHOWN_A_CLUSTER] for k in range(N_CLUSTERS)]
    )

    def strip(images: Array) -> Array:
        return montage(to_rgb(images[shown], 0, 255), len(shown), gap=1)

    strips = {"Original": strip(problem.samples), f"{SPA:.0%} missing": strip(problem.damaged())}
    yield f"{len(missing)} images of {N_CLUSTERS} painted balls, {SPA:.0%} of the pixels missing\n"
    yield f"{'Method':10}{'Error (%)':>10}{'PSNR (dB)':>11}"
    for method in METHODS:
        model, labels = Trial(problem, method, {}, N_CLUSTERS).fit()
        error = clustering_error(problem.truth, labels)
        quality = psnr(problem.samples, model.restored_, problem.missing, 255)
        yield f"{method_title(method):10}{error:10.1f}{quality:11.1f}"
        scores = f"{error:.1f}% in the wrong cluster, {quality:.1f} dB in the holes"
        strips[f"{method_title(method)}: {scores}"] = strip(model.restored_)
    save_strips(strips, picture)
