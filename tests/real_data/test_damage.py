"""Finding unmarked damage in real images."""

import numpy as np
import pytest

from ssctv_cli import AutoSSC
from ssctv_cli.core.damage.finding import find_damage
from ssctv_cli.core.metrics import clustering_error
from ssctv_cli.datasets.catalog import load_images
from ssctv_cli.datasets.damage import Damage
from ssctv_cli.datasets.protocol import image_trials
from ssctv_cli.files.video import open_video


@pytest.mark.parametrize(
    ("dataset", "kind", "least_psnr", "most_sce"),
    [("yaleb", "patches", 29, 0.5), ("coil20", "black", 32, 0.5), ("coil20", "salt", 31.5, 0.5)],
)
def test_spoilt_sets_are_restored_and_clean_ones_kept(
    real_data, dataset, kind, least_psnr, most_sce
):
    data = load_images(dataset, real_data)
    trial = image_trials(data, Damage(0.2, kind=kind), 8, 1, real_data).problem("0")
    model = AutoSSC(8, find_holes=True).fit(trial.damaged())
    assert 10 * np.log10(255**2 / np.mean((model.restored_ - trial.samples) ** 2)) > least_psnr
    assert clustering_error(trial.truth, model.labels_) <= most_sce
    assert model.fit(trial.samples[:200]).holes_.mean() < 0.001


def test_no_passer_by_is_left_in_the_shop(mirror):
    video = open_video(mirror / "clips" / "shop.avi")
    frames = np.float32([frame.pixels for frame in video.frames(grey=True)])[::3, None]
    masks = find_damage(frames.__getitem__, len(frames))
    found = np.array([masks[i] for i in range(len(masks))])[:, 10:]  # below the clock
    people = abs(frames - np.median(frames, axis=0))[:, 0, 10:] > 40
    assert found[people].mean() > 0.97
    assert found.mean() < 0.15


@pytest.mark.parametrize("count", [3, 5, 10, 16])
def test_a_few_unlike_objects_are_not_taken_for_damage(real_data, count):
    images, rng = load_images("coil20", real_data).images, np.random.default_rng(count)
    draws = [np.float32(rng.permutation(images)[:count])[:, None] for _ in range(8)]
    assert np.mean([find_damage(draw.__getitem__, count) for draw in draws]) < 0.01
