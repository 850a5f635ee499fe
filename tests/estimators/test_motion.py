import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from samples import rigid_tracks
from ssctv_cli import MotionClustering
from ssctv_cli.core.metrics import clustering_error
from ssctv_cli.core.motion import segmentation
from ssctv_cli.datasets.streets import street_tracks


def test_gaps_are_filled_despite_gross_errors():
    rng = np.random.default_rng(0)
    tracks, truth = rigid_tracks((90, 70), frames=20)
    gaps = rng.random((160, 20)) < 0.1
    damaged = tracks + (rng.random((160, 20, 1)) < 0.03) * rng.normal(0, 40, tracks.shape)
    damaged[gaps] = np.nan
    model = MotionClustering(2).fit(damaged)
    assert clustering_error(truth, model.labels_) == 0
    assert np.median(np.abs(model.restored_ - tracks)[gaps]) < 0.5
    np.testing.assert_array_equal(model.restored_[~gaps], damaged[~gaps])
    np.testing.assert_array_equal(model.holes_, np.isnan(damaged))


@pytest.mark.parametrize("count", [1, 3])
def test_a_camera_that_drives_forward(count):
    tracks, truth = street_tracks(count, 0, background=200)
    model = MotionClustering().fit(tracks)
    assert (
        model.n_clusters_ == count == max(model.n_clusters_scores_.items(), key=lambda s: s[1])[0]
    )
    assert clustering_error(truth, model.labels_) < 2
    assert model.background_ == np.median(model.labels_[truth == 0])
    assert np.median(model.confidence_) > 0.7


def test_a_needless_split_has_no_confidence():
    assert MotionClustering(2).fit(street_tracks(1, 0, background=200)[0]).confidence_.mean() < 0.3


def test_points_that_never_move_are_a_motion():
    moving = rigid_tracks((40,))[0]
    still = np.random.default_rng(0).integers(1, 600, (50, 1, 2)).repeat(12, axis=1)
    still[0] = 7
    model = MotionClustering().fit(np.r_[still, moving])
    assert list(model.labels_) == [0] * 50 + [1] * 40 and not model.flagged_


def test_zeros_are_gaps():
    tracks, truth = rigid_tracks()
    tracks[::2, 8:] = 0
    with pytest.warns(UserWarning, match="taken for gaps"):
        assert clustering_error(truth, MotionClustering(2).fit_predict(tracks)) == 0


def test_an_object_that_passes_quickly_through_a_long_clip():
    tracks, truth = rigid_tracks((80, 40), frames=80)
    tracks[80:, :30] = tracks[80:, 42:] = np.nan
    assert clustering_error(truth, MotionClustering(2).fit_predict(tracks)) == 0


@pytest.mark.filterwarnings("error")
def test_two_shots_share_the_label_of_their_backgrounds():
    (first, truth), (second, more) = (street_tracks(2, seed, background=150) for seed in (2, 3))
    tracks = np.full((len(first) + len(second), 40, 2), np.nan)
    tracks[: len(first), :20], tracks[len(first) :, 20:] = first, second
    assert clustering_error(np.r_[truth, more], MotionClustering(2).fit_predict(tracks)) < 3


def test_tracks_past_the_limit_follow_their_neighbours(monkeypatch):
    monkeypatch.setattr(segmentation, "_MOST_LEADERS", 100)
    tracks, truth = rigid_tracks((200, 150))
    assert clustering_error(truth, MotionClustering(2).fit_predict(tracks)) < 1


@settings(max_examples=40)
@pytest.mark.filterwarnings("ignore::UserWarning", "error::RuntimeWarning")
@given(st.integers(3, 30), st.integers(1, 6), st.sampled_from([None, 1, 2, 3]), st.floats(0, 0.7))
def test_any_small_input_gets_a_finite_answer(n, frames, count, lost):
    rng = np.random.default_rng(n)
    tracks = rng.normal(size=(n, frames, 2))
    tracks[3:][rng.random((n - 3, frames)) < lost] = np.nan
    model = MotionClustering(count).fit(tracks)
    assert model.n_clusters_ == (count or model.n_clusters_)
    assert np.isfinite(model.restored_).all()
    assert ((model.confidence_ >= 0) & (model.confidence_ <= 1)).all()
