import numpy as np
import pytest

from ssctv_cli.core.wild import wild_values

RNG = np.random.default_rng(0)


@pytest.mark.parametrize("wild", [[-9999], [65535, 65535], [-3e38, 1e6, -9999], [-9999] * 2000])
@pytest.mark.parametrize("peak", [1, 255])
def test_values_beyond_a_gap_are_wild(wild, peak):
    values = (peak * RNG.random(3000)).astype(np.float32)
    values[: len(wild)], values[-300:] = wild, np.nan
    assert list(np.flatnonzero(wild_values(values))) == list(range(len(wild)))


@pytest.mark.parametrize(
    "values",
    [
        RNG.lognormal(0, 2, 50_000),
        255.0 * (RNG.random(5000) < 0.003),
        (RNG.random(5000) < 0.1) + RNG.normal(0, 1e-3, 5000),
        (RNG.random(5000) < 0.3) * RNG.uniform(200, 210, 5000),
        np.full(5, np.nan),
    ],
    ids=["long tail", "rare dots", "strokes on faint noise", "even shapes on black", "nothing"],
)
def test_sound_data_has_none(values):
    assert not wild_values(values).any()


def test_a_feature_may_have_a_scale_of_its_own():
    rows = RNG.random((50, 300))
    rows[:, 7], rows[3, 9] = 1e6 + rows[:, 7], -9999
    assert np.argwhere(wild_values(rows, are_images=False)).tolist() == [[3, 9]]
