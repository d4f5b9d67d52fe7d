import cv2
import numpy as np
import pytest

from ppocr.imaging import augment
from ppocr.imaging.augment import PhotoAug, RecAug

TEXT = "H1.8 mile"
CUTOUTS = [name for name in augment.__all__ if name.startswith("cut_")]
PIPELINES = {"RecAug": RecAug(aug_prob=1), "PhotoAug": PhotoAug(strength=4)}
WARPS = ["warp_distort", "warp_stretch", "warp_perspective"]
GEOMETRY = [*WARPS, "crop_edge", "shift_text", "perturb_framing"]


def apply_augmentation(name, image, seed, text=TEXT):
    rng = np.random.default_rng(seed)
    if name in PIPELINES:
        return PIPELINES[name](image, text, rng)
    if name in CUTOUTS:
        return getattr(augment, name)(image, rng, len(text))
    return getattr(augment, name)(image, rng)


def draw_line(channels=()):
    image = np.full((32, 128), 200, np.uint8)
    cv2.putText(image, TEXT, (4, 24), cv2.FONT_HERSHEY_SIMPLEX, 0.8, 50, 2)
    return np.dstack([image] * 3) if channels else image


def draw_blocks(count):
    """A tightly cropped row of black blocks, whose number stands for the label."""
    cell = np.pad(np.zeros((26, 12), np.uint8), ((3, 3), (0, 8)), constant_values=255)
    return np.pad(np.tile(cell, count)[:, :-8], ((0, 0), (1, 1)), constant_values=255)


def measure_component_areas(image):
    return cv2.connectedComponentsWithStats((image < 100).astype(np.uint8))[2][1:, cv2.CC_STAT_AREA]


@pytest.mark.parametrize("channels", [(), (3,)], ids=["gray", "color"])
@pytest.mark.parametrize("name", augment.__all__)
def test_augmentation_is_visible_deterministic_and_does_not_modify_input(name, channels):
    image = draw_line(channels)
    for seed in range(10):
        result = apply_augmentation(name, image, seed)
        assert result.dtype == np.uint8
        assert result.shape[2:] == channels
        assert result.shape != image.shape or (cv2.absdiff(result, image) >= 6).mean() > 0.005
        assert np.array_equal(result, apply_augmentation(name, image, seed))
    assert np.array_equal(image, draw_line(channels))


@pytest.mark.parametrize("name", augment.__all__)
def test_augmentation_accepts_extreme_sizes_and_labels(name):
    for shape in [(1, 1), (1, 1, 3), (2, 3000), (3000, 2, 3), (1, 7), (3, 3), (200, 30, 3), (40, 14), (1, 33000)]:
        image = np.random.default_rng(0).integers(256, size=shape, dtype=np.uint8)[::-1]
        image.flags.writeable = False
        for seed, text in enumerate(["", "1", "x" * 50]):
            result = apply_augmentation(name, image, seed, text)
            assert result.size
            assert result.dtype == np.uint8
            assert result.shape[2:] == shape[2:]


@pytest.mark.parametrize("count", [2, 6, 50])
@pytest.mark.parametrize("name", GEOMETRY)
def test_geometry_keeps_every_character(name, count):
    for seed in range(20):
        areas = measure_component_areas(apply_augmentation(name, draw_blocks(count), seed))
        assert len(areas) == count
        assert areas.min() > 0.35 * 26 * 12


@pytest.mark.parametrize("name", WARPS)
def test_warps_keep_long_line_inside_image(name):
    image = np.full((32, 1000), 255, np.uint8)
    image[[2, 3, -4, -3], 5:-5] = 0
    for seed in range(20):
        assert (apply_augmentation(name, image, seed)[[0, -1]] > 128).all()


@pytest.mark.parametrize("name", GEOMETRY + CUTOUTS)
def test_tall_line_is_augmented_as_its_transpose(name):
    assert np.array_equal(apply_augmentation(name, draw_line().T, 0), apply_augmentation(name, draw_line(), 0).T)


@pytest.mark.parametrize("name", CUTOUTS)
def test_cutouts_preserve_decimal_points_and_thin_letters(name):
    image = draw_blocks(6)
    image[:, 20:60] = 255
    image[25:28, 26:29] = image[4:28, 45:47] = 0
    for seed in range(50):
        for result in (
            apply_augmentation(name, image, seed, "H.lHHH"),
            ~apply_augmentation(name, ~image, seed, "H.lHHH"),
        ):
            assert (result[25:28, 26:29] == 0).mean() >= 0.5
            assert (result[4:28, 45:47] == 0).mean() >= 0.5


def test_cut_rectangle_covers_whole_length_of_line():
    image = draw_blocks(20)
    touched = np.any(
        [apply_augmentation("cut_rectangle", image, seed, "x" * 20) != image for seed in range(60)], axis=(0, 1)
    )
    assert all(part.any() for part in np.array_split(touched, 8))


@pytest.mark.parametrize("name", sorted(set(augment.__all__) - {*GEOMETRY, *PIPELINES}))
@pytest.mark.parametrize("size", [(48, 12), (128, 32), (512, 128)])
def test_text_stays_legible_at_any_size(name, size):
    image = cv2.resize(draw_line(), size, interpolation=cv2.INTER_AREA)
    for seed in range(5):
        assert abs(np.corrcoef(image.ravel(), apply_augmentation(name, image, seed).ravel())[0, 1]) > 0.7


def test_cutout_is_composed_with_other_steps():
    without = RecAug(use_cutout=False, aug_prob=1)(draw_line(), TEXT, np.random.default_rng(0))
    assert 0 < (apply_augmentation("RecAug", draw_line(), 0) != without).mean() < 0.3


@pytest.mark.parametrize("pipeline", [RecAug(aug_prob=0), PhotoAug(strength=0)])
def test_zero_probability_leaves_image_unchanged(pipeline):
    assert np.array_equal(pipeline(draw_line(), TEXT, np.random.default_rng(0)), draw_line())


def test_out_of_range_settings_are_rejected():
    with pytest.raises(ValueError, match="aug_prob"):
        RecAug(aug_prob=40)
    with pytest.raises(ValueError, match="strength"):
        PhotoAug(strength=-1)
