import pickle
import tracemalloc

import numpy as np
import pytest
from sklearn.datasets import load_digits
from sklearn.metrics import roc_auc_score

from samples import balls, subspaces, with_holes
from ssctv_cli import LRSC, SSC, SSCTV, AutoSSC
from ssctv_cli.core.auto import choice
from ssctv_cli.core.metrics import clustering_error, mistakes, psnr
from ssctv_cli.datasets.damage import Damage
from ssctv_cli.estimators.auto_pipeline import AutoPipeline


@pytest.mark.parametrize("side", [12, 32, 90])
def test_finds_the_number_of_clusters_and_restores_at_any_size(side):
    images, missing, truth = balls(4, 30, side, spa=0.25)
    model = AutoSSC().fit(with_holes(images, missing))
    assert model.n_clusters_ == max(model.n_clusters_scores_, key=model.n_clusters_scores_.get) == 4
    assert clustering_error(truth, model.labels_) < 1
    assert psnr(images, model.restored_, missing, 255) > 25
    assert max(model.graph_scores_, key=model.graph_scores_.get) == f"{model.view_}/{model.graph_}"


def test_a_range_of_minus_one_to_one_gives_the_same():
    damaged = with_holes(*balls()[:2])
    plain, shifted = AutoSSC(3).fit(damaged), AutoSSC(3).fit(damaged / 127.5 - 1)
    np.testing.assert_array_equal(shifted.labels_, plain.labels_)
    np.testing.assert_allclose((shifted.restored_ + 1) * 127.5, plain.restored_, atol=0.1)


def test_unequal_clusters_are_not_evened_out():
    images, missing, truth = balls(3, 120)
    rows = np.r_[0:120, 120:150, 240:255]
    assert (
        clustering_error(truth[rows], AutoSSC(3).fit_predict(with_holes(images, missing)[rows]))
        == 0
    )


@pytest.mark.parametrize("count", [15, 90])
def test_images_that_differ_only_in_colour(count):
    images, missing, _ = balls(1, count)
    truth = np.arange(count) % 3
    colour = with_holes(images, missing)[..., None] * (0.3 + 0.7 * np.eye(3))[truth][:, None, None]
    assert clustering_error(truth, AutoSSC(3).fit_predict(colour)) == 0


def test_predict_and_transform_new_images():
    images, missing, truth = balls(3, 50, spa=0.3)
    damaged = with_holes(images, missing)
    model = pickle.loads(pickle.dumps(AutoSSC(3).fit(damaged[::2])))
    np.testing.assert_array_equal(model.predict(damaged[1::2]), truth[1::2])
    restored = model.transform(damaged[1::2])
    np.testing.assert_array_equal(restored[~missing[1::2]], images[1::2][~missing[1::2]])
    assert psnr(images[1::2], restored, missing[1::2], 255) > 25
    assert np.isfinite(model.transform(np.full((1, 20, 20), np.nan))).all()
    with pytest.raises(ValueError, match="image_shape"):
        model.predict(damaged.reshape(-1, 10, 40))


def test_low_confidence_marks_the_mistakes():
    digits = load_digits(n_class=5)
    missing = Damage(0.25, max_side=4).draw("digits", digits.images.shape)
    model = AutoSSC(5).fit(with_holes(digits.images, missing))
    assert roc_auc_score(mistakes(digits.target, model.labels_), -model.confidence_) > 0.85


def test_large_inputs_need_no_square_matrix():
    points, truth = subspaces((6000, 5000, 4000), dim=5, noise=0.05)
    AutoSSC(3).fit(points[::50])  # compile first
    tracemalloc.start()
    labels = AutoSSC(3).fit_predict(points)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert clustering_error(truth, labels) < 0.1
    assert peak < len(points) ** 2 / 2


def test_many_small_classes_are_counted_past_fifty():
    images, missing, truth = balls(70, 8, 24)
    model = AutoSSC().fit(with_holes(images, missing))
    assert 0.9 * 70 <= model.n_clusters_ <= 1.1 * 70
    assert clustering_error(truth, model.labels_) < 10
    assert len(model.n_clusters_scores_) > 1


@pytest.mark.parametrize("shape", [(300, 16, 16), (300, 40)])
def test_noise_is_one_cluster(shape):
    assert AutoSSC().fit(np.random.default_rng(0).normal(size=shape)).n_clusters_ == 1


@pytest.mark.parametrize("method", [AutoSSC, SSC, SSCTV, LRSC])
@pytest.mark.parametrize("count", [1, 4, 60])
def test_every_class_counts_subspaces(method, count):
    points, _ = subspaces((max(200 // count, 15),) * count, dim=4, ambient=300, noise=0.02)
    assert method().fit(points).n_clusters_ == count


def test_crops_that_are_off_are_grouped_and_repaired_in_their_own_position():
    images, _, truth = balls(4, 40, 40)
    corners = np.random.default_rng(0).integers(2, 7, (len(images), 2))
    crops = np.array([i[y : y + 32, x : x + 32] for i, (y, x) in zip(images, corners, strict=True)])
    missing = Damage(0.2).draw("crops", crops.shape)
    damaged = with_holes(crops, missing)
    model = AutoSSC(4).fit(damaged[::2])
    assert clustering_error(truth[::2], model.labels_) == 0
    assert psnr(crops[::2], model.restored_, missing[::2], 255) > 27
    np.testing.assert_array_equal(model.predict(damaged[1::2]), truth[1::2])
    assert psnr(crops[1::2], model.transform(damaged[1::2]), missing[1::2], 255) > 27


def test_found_holes_join_the_given_ones_and_nothing_else_changes():
    images, missing, truth = balls(3, 40, 24, spa=0.05)
    salt = np.random.default_rng(0).random(images.shape) < 0.1
    damaged = with_holes(np.where(salt, 255, images), missing)
    model = AutoSSC(3, find_holes=True).fit(damaged)
    assert model.holes_[missing].all() and model.holes_[salt].mean() > 0.9
    np.testing.assert_array_equal(model.restored_[~model.holes_], damaged[~model.holes_])
    assert clustering_error(truth, model.labels_) == 0
    assert psnr(images[:9], model.transform(damaged[:9]), salt[:9], 255) > 20
    np.testing.assert_array_equal(AutoSSC(3).fit(damaged).holes_, missing)


@pytest.mark.parametrize(("classes", "per_class"), [(2, 10), (3, 8), (3, 20), (4, 15)])
def test_a_few_dozen_images_are_enough(classes, per_class):
    images, missing, truth = balls(classes, per_class, 24)
    assert clustering_error(truth, AutoSSC().fit_predict(with_holes(images, missing))) == 0


def test_two_similar_classes_are_parted_and_not_a_tight_group_from_the_rest():
    digits = load_digits()
    chosen = np.isin(digits.target, [3, 9])
    images = digits.images[chosen]
    damaged = with_holes(images, np.random.default_rng(0).random(images.shape) < 0.2)
    assert clustering_error(digits.target[chosen], AutoSSC(2).fit_predict(damaged)) < 10


@pytest.mark.filterwarnings("ignore:.*far outside")
def test_a_wild_value_in_a_new_image_spoils_none_of_its_repair():
    images, missing, _ = balls(3, 30)
    damaged = with_holes(images, missing)
    model, new = AutoSSC(3).fit(damaged[::2]), damaged[1::2].copy()
    new[~missing[1::2] & (np.indices(new.shape).sum(axis=0) == 25)] = -9999
    assert psnr(images[1::2], model.transform(new), missing[1::2], 255) > 25


def test_an_image_of_one_colour_is_flagged_and_keeps_it():
    images, missing, _ = balls()
    colour = images[..., None] * np.array([1, 0.8, 0.5])
    colour[7] = (255, 0, 0)
    colour[7, :4, :4] = np.nan
    model = AutoSSC(3).fit(with_holes(colour, missing))
    assert model.flagged_ == {7: "constant"}
    np.testing.assert_allclose(model.restored_[7], np.tile([255, 0, 0], (20, 20, 1)), atol=1e-3)


@pytest.mark.parametrize("view", ["shape", "contrast"])
def test_a_view_learned_from_a_part_serves_the_whole_set(monkeypatch, view):
    monkeypatch.setattr(choice, "_ENOUGH", 60)
    monkeypatch.setattr(choice, "_ENOUGH_A_CLUSTER", 1)
    images, missing, truth = balls(3, 100)
    damaged = with_holes(images, missing)
    model = AutoSSC(3, view=view).fit(damaged[::2])
    assert model.affinity_matrix_.shape[0] == len(model.labels_) > 60
    assert clustering_error(truth, model.predict(damaged)) < 1


def test_the_commands_fit_is_the_estimators():
    damaged = with_holes(*balls()[:2])
    plain, estimator = AutoPipeline().fit(damaged), AutoSSC().fit(damaged)
    np.testing.assert_array_equal(plain.labels_, estimator.labels_)
    np.testing.assert_array_equal(plain.restored_, estimator.restored_)


def test_a_stray_has_little_confidence():
    images = np.concatenate(
        [balls(3, 15)[0], np.random.default_rng(0).integers(0, 255, (1, 20, 20))]
    )
    confidence = AutoSSC(3).fit(images).confidence_
    assert confidence[-1] < 0.5 < np.median(confidence)
