from dataclasses import replace

import numpy as np
import pytest
from scipy.special import softmax
from scipy.stats import multivariate_normal

from ssctv_cli.core.mixture.model import Mixture


def random_case(seed):
    rng = np.random.default_rng(seed)
    loadings, rows = rng.normal(size=(3, 7, 3)), rng.normal(size=(40, 7))
    rows[:, 1:][rng.random((40, 6)) < 0.4] = np.nan
    return rows, replace(
        Mixture.random(3, 7, 2, 1),
        loadings=loadings,
        squares=loadings[..., None] * loadings[..., None, :],
        noise=rng.uniform(0.5, 2, 7),
        log_weights=np.log(rng.dirichlet([3] * 3)),
    )


@pytest.mark.parametrize("seed", range(3))
def test_inference_is_that_of_a_mixture_of_gaussians(seed):
    rows, mixture = random_case(seed)
    found = zip(rows, mixture.infer(rows).shares, *mixture.predict(rows), strict=True)
    for row, shares, mean, variance in found:
        seen, logs, means, squares = row == row, [], [], []
        for loadings in mixture.loadings:
            centre, spread = loadings[:, 0], loadings[:, 1:] @ loadings[:, 1:].T
            spread += np.diag(mixture.noise)
            inner, cross = spread[seen][:, seen], spread[:, seen]
            logs.append(multivariate_normal(centre[seen], inner).logpdf(row[seen]))
            means.append(centre + cross @ np.linalg.solve(inner, (row - centre)[seen]))
            squares.append(
                np.diag(spread - cross @ np.linalg.solve(inner, cross.T)) + means[-1] ** 2
            )
        np.testing.assert_allclose(shares, softmax(logs + mixture.log_weights), atol=1e-9)
        # Shares below a thousandth are left out.
        np.testing.assert_allclose(mean[~seen], (shares @ means)[~seen], atol=0.01)
        expected = shares @ squares - (shares @ means) ** 2
        np.testing.assert_allclose(variance[~seen], expected[~seen], rtol=0.02)


@pytest.mark.parametrize("seed", range(3))
def test_variational_em_raises_its_bound(seed):
    rows, mixture = random_case(seed)
    bounds = []
    for _ in range(12):
        mixture = mixture.updated(rows, mixture.infer(rows), doubt=1)
        bounds.append(mixture.bound(rows, mixture.infer(rows)))
    assert np.diff(bounds).min() > -0.05 and bounds[-1] > bounds[0] + 5
