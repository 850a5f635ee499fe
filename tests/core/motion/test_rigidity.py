import cv2
import numpy as np

from ssctv_cli.core.motion.pairs import frame_pairs, sampson_squares
from ssctv_cli.core.motion.rigidity import Rigidity
from ssctv_cli.datasets.streets import street_tracks


def paired(tracks):
    return frame_pairs(tracks / 500 - 1, ~np.isnan(tracks[..., 0]), 0.4)


def test_sampson_distances_are_opencvs():
    pair = paired(street_tracks(1, 0, background=40)[0])[0]
    model = np.random.default_rng(0).normal(size=(3, 3))
    expected = [
        cv2.sampsonDistance(*ends, model) for ends in zip(pair.before, pair.after, strict=True)
    ]
    np.testing.assert_allclose(sampson_squares(pair, model.reshape(1, 9))[:, 0], expected)


def test_a_rigid_body_errs_by_its_noise_however_few_its_points():
    for size in (40, 400):
        tracks, _ = street_tracks(1, 0, background=size, life=200, noise=0.5, scattered=True)
        errors = 500 * Rigidity(size, paired(tracks)).errors(np.ones(size, bool))
        assert 0.36 < np.nanmean(errors) < 0.52  # E|N(0, 0.5)| is 0.4


def test_a_plane_has_no_parallax_but_what_slides_over_it_has():
    rng = np.random.default_rng(0)
    start = rng.uniform(0, 1000, (1, 60, 2))
    warps = np.eye(3) + np.arange(10)[:, None, None] * rng.normal(
        0, [[0.01], [0.01], [1e-5]], (3, 3)
    )
    tracks = np.stack([cv2.perspectiveTransform(start, warp)[0] for warp in warps], axis=1)
    tracks[50:, :, 0] += 3 * np.arange(10)
    parallax = 500 * Rigidity(60, paired(tracks)).parallax(np.arange(60) < 50)
    assert parallax[:50].max() < 1e-3
    np.testing.assert_allclose(parallax[50:], 12, rtol=0.1)
