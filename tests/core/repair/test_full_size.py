import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

from samples import with_holes
from ssctv_cli.core.metrics import psnr
from ssctv_cli.core.repair.full_size import stream
from ssctv_cli.core.repair.full_size.mixing import Candidate, choose
from ssctv_cli.core.repair.pyramid import shrink, with_bands
from ssctv_cli.core.repair.repairing import repair
from ssctv_cli.core.samples import Damaged, SampleSet
from ssctv_cli.datasets.damage import Damage
from ssctv_cli.errors import InputError


def texture(size, seed=0):
    noise = np.random.default_rng(seed).normal(size=size)
    image = ndimage.gaussian_filter(noise, 1.5) + 3 * ndimage.gaussian_filter(noise, 5)
    return (image - image.min()) / np.ptp(image) * 255


def grainy(images):
    return (images + np.random.default_rng(0).normal(0, 2, np.shape(images))).clip(0, 255)


def blocks(images, spa=0.15):
    return Damage(spa, per_image=True, max_side=images.shape[2] // 5).draw("test", images.shape)


def repaired(images, missing):
    result = repair(SampleSet(with_holes(images, missing), white=255))
    restored, quality = result.restored, result.quality
    np.testing.assert_array_equal(restored[~missing], images[~missing])
    return psnr(images, restored, missing, 255), quality


def streamed(images):
    planes = (np.moveaxis(image.floats(), 2, 0).copy() for image in images)
    smalls = np.array([with_bands(shrink(each, (8, 8)), 1)[0] for each in planes])
    return SampleSet(smalls, load=images.__getitem__)


def inpainted(images, missing):
    pairs = zip(images.astype(np.uint8), missing.astype(np.uint8), strict=True)
    filled = [cv2.inpaint(image, holes, 3, cv2.INPAINT_TELEA) for image, holes in pairs]
    return psnr(images, np.array(filled, float), missing, 255)


@pytest.fixture(params=["drafts", "tiles"])
def either_size(request, monkeypatch):
    """Small images take the path of large ones, if the drafts must be smaller still."""
    if request.param == "tiles":
        monkeypatch.setattr(stream, "_MOST_DRAFT", 1)
    monkeypatch.setattr("ssctv_cli.core.repair.full_size.rounds._TRIALS", 2)
    monkeypatch.setattr("ssctv_cli.core.repair.full_size.rounds._MOST_ROUNDS", 2)


def test_a_still_scene_is_repaired_as_well_as_by_its_median(either_size):
    images = grainy([texture((90, 100))] * 9)
    missing = blocks(images)
    found, quality = repaired(images, missing)
    median = np.broadcast_to(np.nanmedian(with_holes(images, missing), axis=0), images.shape)
    assert found > psnr(images, median, missing, 255) - 0.3
    assert abs(quality.expected_psnr - found) < 2
    assert not quality.no_donor.any()


def test_so_is_a_still_scene_of_many_small_frames(monkeypatch):
    monkeypatch.setattr("ssctv_cli.core.repair.full_size.rounds._TRIALS", 1)
    images = grainy([texture((20, 20))] * 32)
    missing = blocks(images)
    median = np.broadcast_to(np.nanmedian(with_holes(images, missing), axis=0), images.shape)
    assert repaired(images, missing)[0] > psnr(images, median, missing, 255) - 0.3


def test_shifted_crops_show_a_hole_that_is_in_the_same_place_in_all(either_size):
    scene = texture((130, 130))
    corners = np.random.default_rng(0).integers(30, size=(7, 2))
    images = grainy([scene[y : y + 96, x : x + 96] for y, x in corners])
    missing = np.zeros(images.shape, bool)
    missing[:, 40:54, 40:54] = True
    assert repaired(images, missing)[0] > inpainted(images, missing) + 6


def test_unrelated_images_are_inpainted_and_named(either_size):
    images = np.array([texture((90, 100), seed) for seed in range(4)])
    missing = blocks(images)
    found, quality = repaired(images, missing)
    assert found > inpainted(images, missing)
    assert abs(quality.expected_psnr - found) < 2
    assert quality.no_donor.all()
    np.testing.assert_allclose(quality.unseen, missing.sum(axis=(1, 2)), rtol=0.01)


@pytest.mark.parametrize(("count", "side"), [(6, 40), (40, 20)])
def test_pixels_that_no_image_shows_are_counted_and_inpainted(count, side):
    shares = np.linspace(0, 1, count)[:, None, None]
    images = grainy(shares * texture((side, side)) + (1 - shares) * texture((side, side), 1))
    missing = np.zeros(images.shape, bool)
    missing[:, 8:13, 8:14] = True
    found, quality = repaired(images, missing)
    assert found > inpainted(images, missing)
    assert quality.unseen.tolist() == [30] * count


def test_the_least_certain_image_is_the_stranger():
    images = grainy([texture((48, 48))] * 8 + [texture((48, 48), 1)])
    missing = blocks(images)
    missing[0] = False
    quality = repaired(images, missing)[1]
    assert np.isnan(quality.image_psnr[0])
    assert np.nanargmin(quality.image_psnr) == 8
    assert np.flatnonzero(quality.no_donor).tolist() == [8]


def test_bands_with_holes_of_their_own_are_repaired_from_each_other():
    shares = np.linspace(0, 1, 20)
    cube = texture((40, 40))[..., None] * shares + texture((40, 40), 1)[..., None] * (1 - shares)
    missing = np.broadcast_to(
        np.random.default_rng(0).random((1, 1, 40, 20)) < 0.2, (1, 40, 40, 20)
    )
    found, quality = repaired(cube[None], missing)
    assert found > 45
    assert quality.image_psnr.shape == quality.unseen.shape == (1,)


sides = st.sampled_from([1, 2, 5, 33, 70])
kinds = st.sampled_from([(np.uint8, 255), (np.uint16, 65535), (np.int16, 1000), (np.float64, 1)])


@settings(max_examples=20, deadline=None)
@given(
    st.lists(st.tuples(sides, sides, st.sampled_from([1, 3, 5]), kinds), min_size=1, max_size=3),
    st.sampled_from([0, 0.1, 0.9, 1]),
)
def test_any_mix_of_images_comes_back_in_its_own_form(forms, share):
    rng, images, shares = np.random.default_rng(0), [], []
    for *shape, (dtype, white) in [(33, 33, 1, (np.uint8, 255)), *forms]:
        holes = rng.random(shape[:2]) < (share if images else 0.1)
        pixels = (rng.random(shape) * white).astype(dtype)
        pixels[holes] = np.nan if white == 1 else 0
        images.append(Damaged(pixels, holes[..., None], 1 / white))
    saved = repair(streamed(images), shares.append).restored
    assert shares == sorted(shares)
    assert shares[-1] == 1
    for index, (pixels, holes, gain, _) in enumerate(images):
        holes, white = holes[..., 0], 1 / gain
        assert (saved[index].shape, saved[index].dtype) == (pixels.shape, pixels.dtype)
        np.testing.assert_array_equal(saved[index][~holes], pixels[~holes])
        assert ((saved[index] >= -1e-6) & (saved[index] <= white + 1e-6)).all()


def test_neither_the_hidden_values_nor_the_cores_change_the_result(either_size, monkeypatch):
    images = grainy([texture((90, 100))] * 3)[..., None].astype(np.uint8)
    missing, results = blocks(images), []
    for cores, under in [(1, 0), (3, 255)]:
        monkeypatch.setattr(cv2, "getNumThreads", lambda cores=cores: cores)
        images[missing] = under
        saved = repair(streamed(list(map(Damaged, images, missing[..., None])))).restored
        results.append([saved[index] for index in range(3)])
    np.testing.assert_array_equal(*results)


def test_nothing_seen_is_refused():
    with pytest.raises(InputError, match="every value is missing"):
        repair(SampleSet(np.full((2, 8, 8), np.nan)))


def test_a_mix_joins_candidates_whose_errors_cancel():
    error = np.random.default_rng(0).normal(size=50)
    errors = np.array([5 + error, error, -2 * error])
    candidates = [Candidate(name, "none") for name in "abc"]
    mix = choose(candidates, [errors])
    assert mix == pytest.approx({candidates[1]: 2 / 3, candidates[2]: 1 / 3})
