"""The detector's geometry, its training, and the pages that it trains on. test_pages.py has what it must read."""

import json
import math
from random import Random

import cv2
import numpy as np
import pytest
from support import ROOT, load_bundled_faces, render_text, run_python

from ppocr.config.loading import load_config
from ppocr.data.ruling import RULE
from ppocr.detection import maps
from ppocr.detection.crops import choose_view, sample_crop, warp_view
from ppocr.detection.decoding import Centerline, decode_centerlines
from ppocr.detection.matching import compute_coverage, match_polygons
from ppocr.detection.outlines import create_regions
from ppocr.detection.polygons import parse_polygons
from ppocr.detection.predictor import Detector
from ppocr.detection.rules import decode_rules
from ppocr.detection.scales import merge_scales, run_scales
from ppocr.detection.spec import DetectionSpec
from ppocr.detection.targets import KERNEL_WEIGHT, create_geometry, draw_targets
from ppocr.detection.tiling import ScaleResult, TiledInference
from ppocr.errors import InputError
from ppocr.synth.pages.assets import Assets
from ppocr.synth.pages.canvas import IGNORED
from ppocr.synth.pages.synthesizer import KINDS, draw_page

CONFIG = ROOT / "configs/det/det.yml"


def create_box(x, y, width, height, degrees=0):
    """Clockwise from the top left, about its center."""
    linear = cv2.getRotationMatrix2D((0, 0), -degrees, 1)[:, :2]
    return np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * (width / 2, height / 2) @ linear.T + (x, y)


def create_labels(*regions):
    return create_geometry(*parse_polygons([(points, text, text == "###") for points, text in regions], words=False))


def draw_perfect_maps(*regions):
    output = draw_targets(create_labels(*regions), 320, 320)[0]
    probabilities = output[..., : maps.SIZE].clip(0.001, 0.999)
    return np.concatenate([np.log(probabilities / (1 - probabilities)), maps.GAIN * output[..., maps.SIZE :]], axis=2)


def decode_boxes(output):
    return [region.points for region in create_regions(decode_centerlines(output, 0.4, 0.6), margin=0)]


@pytest.mark.parametrize("seed", range(20))
def test_perfect_maps_decode_to_the_line_at_any_angle(seed):
    random = Random(seed)
    height = random.uniform(9, 40)
    line = create_box(160, 160, height * random.uniform(5, 7), height, random.uniform(-180, 180))
    (found,) = decode_boxes(draw_perfect_maps((line, "text")))
    assert np.abs(found - line).max() < 2 + 0.1 * height


def test_vertical_line_is_upright_and_narrow_digit_is_not_vertical():
    column, digit = create_box(100, 160, 24, 200), create_box(200, 160, 6, 20)
    first, second = sorted(
        decode_boxes(draw_perfect_maps((column, "床前明月光"), (digit, "1"))), key=lambda points: points[0, 0]
    )
    assert np.abs(first - column).max() < 4
    assert np.abs(second - create_box(200, 160, 20, 20)).max() < 3  # a narrow character gets a square


@pytest.mark.parametrize("degrees", [60, 150, 270])
def test_polygon_follows_an_arc(degrees):
    angles = np.radians(np.linspace(-degrees / 2, degrees / 2, 15))
    spokes = np.stack([np.sin(angles), -np.cos(angles)], axis=1)
    arch = 160 + np.concatenate([130 * spokes, 106 * spokes[::-1]])
    (found,) = decode_boxes(draw_perfect_maps((arch, "text")))
    assert min(compute_coverage(arch, [found]), compute_coverage(found, [arch])) > 0.85
    assert min(math.dist(found[0], arch[0]), math.dist(found[len(found) // 2], arch[0])) < 8


@pytest.mark.parametrize("degrees", [0, 3, -20])
def test_rule_targets_decode_to_their_end_points(degrees):
    corners = create_box(161, 158, 200, 120, degrees)
    expected = corners[[[0, 1], [3, 2], [0, 3], [1, 2]]]
    geometry = create_geometry([], [], expected.astype(np.float32))
    probabilities = draw_targets(geometry, 320, 320)[0][..., maps.RULES].clip(0.001, 0.999)
    result = ScaleResult(1, [], np.empty((0, 3)), math.inf, np.log(probabilities / (1 - probabilities)))
    rules = decode_rules([result])
    assert len(rules) == 4
    for rule in expected:
        assert np.abs(rules - rule).max((1, 2)).min() < 1.5 * maps.CELL
        assert np.abs(rules.mean(1) - rule.mean(0)).max(1).min() < maps.CELL


def test_touching_kernels_are_split():
    rows = [create_box(160, y, 200, 16) for y in (100, 116)]
    output = draw_perfect_maps(*((row, "text") for row in rows))
    output[25:29, 40, maps.KERNEL] = np.maximum(output[25:29, 40, maps.KERNEL], 0.5)
    assert len(match_polygons(decode_boxes(output), rows).pairs) == 2


def test_words_join_across_a_space_but_not_across_a_gutter_or_between_rows():
    words = [
        create_box(50, 50, 60, 20),
        create_box(120, 50, 60, 20),
        create_box(240, 50, 60, 20),
        create_box(50, 74, 60, 20),
    ]
    lines, _ = parse_polygons([(word, "word", False) for word in words], words=True)
    assert sorted(round(line.length) for line in lines) == [60, 60, 130]


def test_ignored_regions_have_no_loss_weight_and_no_score():
    ignored, line, elsewhere = create_box(60, 60, 80, 40), create_box(200, 200, 80, 20), create_box(200, 60, 80, 20)
    weight = draw_targets(create_labels((ignored, "###")), 320, 320)[1]
    assert not weight[15, 15].any()
    assert weight[50, 50, KERNEL_WEIGHT] == 1
    assert match_polygons([ignored, line, line, elsewhere], [line, create_box(60, 260, 80, 20)], [ignored]) == (
        [(1, 0)],
        [2, 3],
        [1],
    )


@pytest.mark.parametrize("seed", range(12))
def test_crop_targets_align_with_foreground(seed):
    image, rng = np.full((500, 700, 3), 255, np.uint8), np.random.default_rng(seed)
    image[200:240, 250:450] = 0
    lines = create_labels((create_box(350, 220, 200, 40), "text"))
    view = choose_view(image.shape, lines, 128, 192, rng)
    crop = warp_view(image, view, 128, 192, rng)
    kernel = maps.from_cells(draw_targets(lines.transform(view), 128, 192)[0][..., maps.KERNEL])
    assert (crop[::2, ::2, 0][kernel > 0.9] < 100).all()


def test_tight_crop_of_a_narrow_mark_is_never_empty(monkeypatch):
    monkeypatch.setattr("ppocr.detection.crops._TIGHT_CROP_PROBABILITY", 1)
    image, labels = np.full((64, 64, 3), 255, np.uint8), create_labels((create_box(32, 32, 0.5, 11), "l"))
    for seed in range(300):
        assert sample_crop(image, labels, 64, 64, np.random.default_rng(seed))[0].shape == (64, 64, 3)


def test_tiles_leave_no_seams():
    def detect_dark_pixels(cells):
        quarters = cells[0].transpose(1, 2, 0).reshape(*cells.shape[2:], 4, 4, 3)[:, :, ::2, ::2, 0]
        output = np.zeros((*cells.shape[2:], maps.CHANNELS), np.float32)
        output[..., maps.KERNEL] = np.where(quarters.reshape(*cells.shape[2:], 4) < 128, 5, -5)
        return output[None]

    image = np.full((1500, 2300, 3), 255, np.uint8)
    image[20:1480, 10:18] = image[764:772, 100:2200] = image[1400:1408, 100:200] = 0
    inference = TiledInference(
        image, detect_dark_pixels, DetectionSpec(architecture={}, threshold=0.4, least_score=0.6, margin=0)
    )
    assert sorted(round(line.length) for line in inference.run_scale(1).centerlines) == [106, 1466, 2106]
    mask = inference.select_blocks_at(1, np.array([[110, 1404], [190, 1404]]))
    assert [round(line.length) for line in inference.run_scale(1, mask).centerlines] == [106]


def test_small_text_cut_by_the_block_mask_is_detected_whole():
    def detect_gray_only_at_fine_scale(cells):
        """Black is text at any scale. Grey is text only from close: the first scan is 88 cells a side."""
        darkest = cells[0].min(0)
        output = np.zeros((*darkest.shape, maps.CHANNELS), np.float32)
        is_text = darkest < (60 if cells.shape[2:] == (88, 88) else 160)
        output[..., : maps.SIZE], output[..., maps.SIZE] = np.where(is_text, 5, -5)[..., None], -maps.GAIN
        return output[None]

    image = np.full((1024, 1024, 3), 255, np.uint8)
    image[900:908, 100:900], image[900:908, 840:900] = 120, 0
    inference = TiledInference(
        image, detect_gray_only_at_fine_scale, DetectionSpec(architecture={}, threshold=0.4, least_score=0.6, margin=0)
    )
    assert [round(line.length, -2) for line in merge_scales(run_scales(inference))] == [800]


def test_small_lines_survive_a_coarse_line_that_covers_them():
    def create_result(scale, *lines):
        centerlines = [
            Centerline(np.array([[left, y], [right, y]], float), np.full(2, thickness), np.array([0, -1]), 0.8)
            for left, right, y, thickness in lines
        ]
        return ScaleResult(scale, centerlines, np.empty((0, 3)), math.inf, np.empty((0, 0, 2)))

    coarse = create_result(0.1, (0, 2000, 200, 300))
    small_lines, stroke, fragment = [(100, 400, y, 25) for y in (150, 200)], (900, 940, 200, 30), (1000, 1600, 200, 250)
    merged = merge_scales([coarse, create_result(0.5, *small_lines, stroke, fragment)])
    assert sorted(line.thickness for line in merged) == [25, 25, 300]


def test_uniform_blocks_are_not_selected():
    image = np.full((128, 256, 3), 250, np.uint8)
    image[70, 200, 2] = 200
    inference = TiledInference(image, None, None)
    assert np.argwhere(inference.select_nonuniform_blocks(0.5)).tolist() == [[1, 3]]


@pytest.fixture(scope="module")
def assets():
    return Assets(load_bundled_faces())


@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.__name__)
def test_synthetic_polygons_contain_foreground(assets, kind):
    page = kind(assets, Random(3))
    assert bool(page.lines) != (kind.__name__ == "draw_textless")
    for text, points in page.lines:
        if text in (RULE, IGNORED):
            continue
        mask = cv2.fillPoly(np.zeros(page.image.shape[:2], np.uint8), [np.rint(points).astype(np.int32)], 1)
        assert text.strip()
        assert cv2.meanStdDev(page.image, mask=mask)[1].max() > 3


def test_page_is_deterministic_for_a_seed(assets):
    first, again, other = (draw_page(assets, seed, 0).image.tobytes() for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize("shape", [(1, 1), (1, 3000), (3000, 2), (33, 31)])
def test_blank_image_of_any_shape_has_no_lines(shape):
    assert Detector().detect(np.full((*shape, 3), 255, np.uint8)) == []


def test_small_line_is_detected_beside_a_large_one():
    image = np.full((1080, 1920, 3), 255, np.uint8)
    for text, zoom, x, y in (("Welcome", 4, 100, 100), ("Page 12", 0.35, 1800, 1000)):
        line = cv2.resize(render_text(text), None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
        image[y : y + len(line), x : x + line.shape[1]] = line
    assert sorted(region.points[0, 0] > 1700 for region in Detector().detect(image)) == [False, True]


def test_boxy_characters_are_text():
    assert len(Detector().detect(render_text("出口", margin=40))) == 1


def test_recognizer_is_refused_as_a_detector():
    with pytest.raises(InputError, match="is a line model"):
        Detector("lite")


@pytest.mark.paddle
@pytest.mark.slow
def test_the_embedded_detector_trains_on_and_exports(tmp_path):
    from ppocr.engine.checkpoint import load_checkpoint
    from ppocr.engine.export import export_model
    from ppocr.engine.model import Model
    from ppocr.engine.trainer import train

    assert (
        run_python("ppocr", "synth-pages", "--out", tmp_path / "pages", "--count", 3, "--fonts", "bundled").returncode
        == 0
    )
    labels = json.dumps([str(tmp_path / "pages/Label.txt")])
    settings = (
        "Global.pretrained_model=det",
        "Global.epoch_num=2",
        "Global.freeze_norm_from=0",
        "Global.use_visualdl=false",
    )
    data = (f"{part}.dataset.label_file_list={labels}" for part in ("Train", "Eval"))
    config = load_config(CONFIG, [*settings, *data, f"Global.save_model_dir={tmp_path / 'run'}"])
    assert train(config).best > 0.6

    export_model(Model.from_checkpoint(load_checkpoint(tmp_path / "run/latest"), "latest"), tmp_path / "model", config)
    assert (tmp_path / "model/model.int8.onnx").stat().st_size < 2e6
    assert len(Detector(tmp_path / "model").detect(render_text("One line", margin=30))) == 1
