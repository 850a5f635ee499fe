"""The parts of the search, each against something independent."""

from itertools import product

import numpy as np
import pytest
from scipy import stats

from ssctv_cli.core.damage import field
from ssctv_cli.core.damage.evidence import FREEDOM, LEVELS, weigh
from ssctv_cli.core.damage.predictors import Prediction, adjacent
from ssctv_cli.core.damage.tones import Tones, searched_bands, seen_median, spread_places


@pytest.mark.parametrize("shape", [(1, 1, 7), (1, 7, 1)])
def test_propagation_is_exact_on_a_line_of_pixels(shape):
    rng, correlation, coupling, width = np.random.default_rng(0), 0.6, 2.5, 0.1
    misfit, levels = 3 * rng.normal(size=7), rng.integers(0, LEVELS, 7).astype(np.uint8)
    sound = width * stats.t(FREEDOM).pdf(misfit)
    rates, pairs = rng.uniform(0, 0.01, LEVELS), rng.uniform(0.5, 4, (LEVELS, LEVELS))
    joint = stats.multivariate_t(shape=[[1, correlation], [correlation, 1]], df=FREEDOM)
    both = width**2 * joint.pdf(np.column_stack([misfit[:-1], misfit[1:]]))
    both_sound = coupling * np.sqrt(both / (sound[:-1] * sound[1:]))

    states = np.array(list(product([False, True], repeat=7)))
    first, second = states[:, :-1], states[:, 1:]
    edges = np.select(
        [first & second, ~first & ~second], [pairs[levels[:-1], levels[1:]], both_sound], 1
    )
    weights = np.where(states, rates[levels], sound).prod(axis=1) * edges.prod(axis=1)

    planes = (np.float32(a).reshape(shape) for a in (misfit, np.full(7, width), sound))
    tables = map(np.float32, (rates, pairs, coupling, correlation))
    odds = field._propagate(levels.reshape(shape), *planes, *tables)
    np.testing.assert_allclose(odds[0], (weights @ states) / (weights @ ~states), rtol=1e-3)


def test_the_share_of_black_damage_is_learnt_despite_a_black_background():
    rng = np.random.default_rng(0)
    expected = np.zeros((40, 1, 30, 30), np.float32)
    expected[..., 10:20] = 0.7
    tones = expected * rng.normal(1, 0.02, expected.shape).astype(np.float32)
    spoilt = rng.random(tones.shape) < 0.15
    tones[spoilt] = 0
    evidence = weigh(tones, Prediction(expected, 0 * expected), np.ones_like(tones), 1, 0.12)
    assert evidence.rates[0] == pytest.approx(0.15, abs=0.02)
    assert evidence.rates[1:].sum() < 0.02
    assert ((evidence.odds() > 1) == (spoilt & (expected > 0))).mean() > 0.999


def test_the_scale_follows_the_spread():
    rng = np.random.default_rng(1)
    spread = rng.choice(np.float32([0.01, 0.04]), (20, 1, 30, 30))
    expected = np.full_like(spread, 0.5)
    tones = (expected + spread * rng.standard_t(2, spread.shape)).clip(0, 1).astype(np.float32)
    misfit = weigh(tones, Prediction(expected, spread), np.ones_like(tones), 1, 0.12).misfit
    narrow, wide = (np.median(abs(misfit[chosen])) for chosen in (spread < 0.02, spread > 0.02))
    assert 0.5 < wide / narrow < 2  # with one scale for all, it would be 4
    assert np.median(abs(misfit)) == pytest.approx(stats.t(2).ppf(0.75), rel=0.1)


def test_medians_agree_with_numpy():
    planes = np.random.default_rng(0).random((5, 1, 6, 7), np.float32)
    around = [
        planes[..., :-2, 1:-1],
        planes[..., 2:, 1:-1],
        planes[..., 1:-1, :-2],
        planes[..., 1:-1, 2:],
    ]
    inner = adjacent(planes, planes).expected[..., 1:-1, 1:-1]
    np.testing.assert_allclose(inner, np.median(around, axis=0), rtol=1e-6)
    planes[:2, 0, 3] = np.nan
    np.testing.assert_array_equal(seen_median(planes), np.nanmedian(planes, axis=0))


def test_wild_values_do_not_squeeze_the_tones():
    values = np.append(np.arange(100.0), [-9999, 65535] * 20)
    tones = Tones.of(values, images=False)(values)
    assert np.ptp(tones[:100]) > 0.45
    assert tones[-2:].tolist() == [0, 1]


def test_sampled_places_are_distinct_and_visit_every_column():
    places = spread_places(32 * 32 * 100, 3200)
    assert len(set(places)) == 3200
    assert len(set(places % 32)) == 32
    assert searched_bands(3).tolist() == [0, 1, 2]
    assert searched_bands(200).tolist() == [25, 75, 125, 175]
