"""The stages of the page pipeline, alone or behind a detector whose boxes are known."""

import math
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from page_support import Canvas, draw_lines, draw_receipt

from ppocr import DecodeOptions, Reader
from ppocr.detection.region import Detection, Region
from ppocr.document.models import RecognitionModel
from ppocr.document.pipeline import OcrPipeline
from ppocr.document.stages.boxes import TextBox
from ppocr.document.stages.detection import DetectionOptions, detect_boxes, expand_line_crop, remove_known_boxes
from ppocr.document.stages.filtering import FilterOptions, compute_features, filter_boxes
from ppocr.document.stages.merging import MergingOptions, merge_fragments
from ppocr.document.stages.orientation import OrientationOptions, estimate_page_angle, orient_box
from ppocr.document.stages.splitting import SplittingOptions, split_boxes
from ppocr.imaging.polygon import compute_angle, compute_axes, rotate_polygon
from ppocr.recognition.prediction import LinePrediction


def make_polygon(left, top, width, height=20, degrees=0):
    corners = np.float32([[0, 0], [width, 0], [width, height], [0, height]])
    return corners @ compute_axes(math.radians(degrees)) + np.float32([left, top])


def make_detector(polygons, score=0.8):
    """A detector with `detect` alone, as a third party's is."""
    return SimpleNamespace(detect=lambda image: [Region(polygon, score) for polygon in polygons])


def make_prediction(text, score=0.0, angle=0):
    return LinePrediction(text, math.exp(score * len(text)), angle, score * len(text))


def estimate_angle(polygons, predictions):
    """`predictions` has the recognizer's output for each polygon."""
    by_id = {id(polygon): prediction for polygon, prediction in zip(polygons, predictions, strict=True)}

    def recognize(boxes):
        return [box._replace(prediction=by_id[id(box.polygon)]) for box in boxes]

    angle, _ = estimate_page_angle(list(map(TextBox, polygons)), recognize, OrientationOptions())
    return None if angle is None else round(math.degrees(angle)) % 360


def test_degenerate_boxes_are_not_recognized():
    polygons = [make_polygon(0, 0, 0, 0), make_polygon(0, 0, 9000, 4), make_polygon(0, 0, 100)]
    boxes, rules = detect_boxes(make_detector(polygons), np.zeros((50, 200, 3), np.uint8))
    assert [box.polygon.tolist() for box in boxes] == [polygons[2].tolist()]
    assert rules.shape == (0, 2, 2)


def test_detection_at_an_angle_returns_original_coordinates():
    detection = Detection([Region(make_polygon(0, 0, 50), 1)], np.float32([[[0, 30], [50, 30]]]))
    detector = SimpleNamespace(detect_page=lambda image: detection)
    (box,), rules = detect_boxes(detector, np.zeros((100, 200, 3), np.uint8), math.pi)
    assert np.allclose(box.polygon, [[200, 100], [150, 100], [150, 80], [200, 80]], atol=0.01)
    assert np.allclose(rules, [[[200, 70], [150, 70]]], atol=0.01)


@pytest.mark.parametrize(
    ("image_size", "polygons", "is_expanded"),
    [
        ((200, 30), [], True),
        ((200, 30), [make_polygon(40, 2, 160, 26)], True),
        ((200, 30), [make_polygon(150, 2, 40, 26)], False),  # a small label in a wide strip
        ((200, 30), [make_polygon(0, 2, 120, 26), make_polygon(160, 2, 40, 26)], False),  # a table's row
        ((800, 600), [], False),
        ((9000, 4), [], False),
    ],
)
def test_small_image_is_taken_as_one_line(image_size, polygons, is_expanded):
    boxes = expand_line_crop(list(map(TextBox, polygons)), image_size, DetectionOptions())
    expected = [make_polygon(0, 0, *image_size)] if is_expanded else polygons
    assert [box.polygon.tolist() for box in boxes] == [polygon.tolist() for polygon in expected]


def test_boxes_over_known_text_are_removed():
    boxes = [TextBox(make_polygon(5, 5, 110, 30)), TextBox(make_polygon(5, 40, 110, 30))]
    (box,) = remove_known_boxes(boxes, [make_polygon(10, 10, 50), make_polygon(55, 10, 55)], (200, 100))
    assert box is boxes[1]


@pytest.mark.parametrize(("skew", "recognized_angle", "expected"), [(0, 0, 0), (4, 0, 4), (-3, 180, 177)])
def test_page_angle_combines_skew_with_recognized_direction(skew, recognized_angle, expected):
    polygons = [make_polygon(0, 30 * index, 200, degrees=skew) for index in range(6)]
    assert estimate_angle(polygons, [make_prediction("Coffee", angle=recognized_angle)] * 6) == expected


@pytest.mark.parametrize(("text", "expected"), [("春眠不觉晓", 0), ("Coffee", 90)])
def test_tall_boxes_are_columns_or_a_sideways_page(text, expected):
    polygons = [make_polygon(30 * index, 0, 20, 200) for index in range(4)]
    assert estimate_angle(polygons, [make_prediction(text, angle=90)] * 4) == expected


@pytest.mark.parametrize("prediction", [make_prediction("********", 0, 180), make_prediction("a/o*k8", -2, 180)])
def test_symmetric_or_illegible_lines_do_not_invert_the_page(prediction):
    polygons = [make_polygon(0, 30 * index, 400) for index in range(4)]
    assert estimate_angle(polygons, [prediction] * 4) is None


def test_three_distinct_characters_do_not_decide_the_page_angle():
    assert estimate_angle([make_polygon(0, 0, 60)], [make_prediction("691", angle=180)]) is None


def test_sample_reaches_past_long_separator_rows():
    polygons = [make_polygon(0, 30 * index, 400 - index) for index in range(24)]
    assert estimate_angle(polygons, [make_prediction("********")] * 4 + [make_prediction("Coffee")] * 20) == 0


def test_lines_in_several_directions_leave_the_page_angle_undecided():
    polygons = [make_polygon(0, 0, 200, degrees=degrees) for degrees in (0, 0, 60, 120)]
    assert estimate_angle(polygons, [make_prediction("Coffee")] * 4) is None
    parallel = [make_polygon(0, 30 * index, 200) for index in range(2)]
    assert estimate_angle(parallel, [make_prediction("Coffee"), make_prediction("Coffee", angle=180)]) is None


@pytest.mark.parametrize(
    ("polygon", "expected_degrees", "is_upright"),
    [
        (make_polygon(0, 0, 22), 5, True),  # short
        (make_polygon(0, 0, 22, degrees=30), 5, True),
        (make_polygon(0, 0, 300, degrees=8), 8, True),  # as in perspective
        (make_polygon(0, 0, 300, degrees=185), 5, True),  # detected upside down
        (make_polygon(0, 0, 300, degrees=40), 40, False),
        (make_polygon(0, 0, 300, degrees=95), 5, False),  # a note up the margin
    ],
)
def test_box_takes_the_direction_of_its_page(polygon, expected_degrees, is_upright):
    box = orient_box(TextBox(polygon), math.radians(5), OrientationOptions())
    assert math.degrees(compute_angle(box.polygon)) == pytest.approx(expected_degrees, abs=0.01)
    assert box.is_upright == is_upright
    assert np.allclose(box.polygon.mean(axis=0), polygon.mean(axis=0), atol=0.01)


def test_upside_down_digits_follow_their_page():
    canvas = draw_lines(["Opening balance", "Closing balance", "6", "9", "66", "1906"]).rotate(180)
    detect = canvas.detect

    def detect_rightwards(image):  # like a detector that does not predict direction
        regions = detect(image)
        return [
            r._replace(points=rotate_polygon(r.points, 180)) if abs(compute_angle(r.points)) > 2 else r for r in regions
        ]

    page = next(Reader(detector=SimpleNamespace(detect=detect_rightwards), threads=1).read(canvas.image))
    assert page.text.split("\n") == ["Opening balance", "Closing balance", "6", "9", "66", "1906"]


@pytest.mark.parametrize("degrees", [45, 90, 180])
def test_rotated_page_is_detected_again_upright(degrees):
    canvas = draw_receipt().rotate(degrees)

    def detect(image):  # misses half of the lines unless they are upright
        regions = canvas.detect(image)
        return regions[::2] if np.array_equal(image, canvas.image) else regions

    page = next(Reader(detector=SimpleNamespace(detect=detect), threads=1).read(canvas.image))
    assert len(page.lines) == len(canvas.polygons)


def test_each_box_is_recognized_once_and_only_the_sample_tries_rotations():
    canvas = draw_receipt()
    predictor = RecognitionModel().get_predictor()
    predict, rotation_flags = predictor.predict, []

    def record_predict(crops, options, *, try_rotations):
        rotation_flags.extend([try_rotations] * len(crops))
        return predict(crops, options, try_rotations=try_rotations)

    predictor.predict = record_predict
    OcrPipeline(lambda: canvas, lambda: predictor).read_image(canvas.image)
    assert rotation_flags == [True] * 4 + [False] * (len(canvas.polygons) - 4)


@pytest.mark.parametrize("degrees", [0, 7, 90, 180])
@pytest.mark.parametrize(
    ("rule", "expected_spans"),
    [
        ([[80, -10], [80, 30]], [(0, 78), (82, 200)]),
        ([[197, 30], [197, -10]], [(0, 195)]),  # a cell's border in the margin
        ([[80, 3], [80, 17]], [(0, 200)]),  # the stem of a letter
        ([[80, 12], [80, 60]], [(0, 200)]),  # belongs to the next row
        ([[0, 18], [200, 18]], [(0, 200)]),  # an underline
        ([[40, -10], [120, 30]], [(0, 200)]),  # a diagonal
        ([[230, -10], [230, 30]], [(0, 200)]),
    ],
)
def test_box_is_split_only_where_a_rule_crosses_it(rule, expected_spans, degrees):
    basis = compute_axes(math.radians(degrees))
    box = TextBox(make_polygon(0, 0, 200, degrees=degrees), is_upright=True)
    parts = split_boxes([box], np.float32([rule]) @ basis, SplittingOptions())
    assert [tuple((part.polygon @ basis.T)[:2, 0].round()) for part in parts] == expected_spans


@pytest.mark.parametrize("degrees", [0, 7, 180])
@pytest.mark.parametrize(
    ("others", "expected_count"),
    [
        ([make_polygon(180, 0, 60), make_polygon(90, 2, 100)], 1),
        ([make_polygon(99, 0, 100)], 2),  # an adjacent cell
        ([make_polygon(90, 12, 100)], 2),  # the next row
        ([make_polygon(90, -10, 100, 40)], 2),  # a larger font
        ([make_polygon(90, -2, 10, 24)], 2),  # a column
    ],
)
def test_only_overlapping_fragments_of_one_line_are_merged(others, expected_count, degrees):
    angle = math.radians(degrees)
    boxes = [TextBox(polygon @ compute_axes(angle)) for polygon in [make_polygon(0, 0, 100), *others]]
    assert len(merge_fragments(boxes, angle, MergingOptions())) == expected_count


def test_overlapping_fragments_are_read_as_one_line():
    canvas = Canvas(500, 260).draw_text("International Airport", 30, 20, 32)
    detector = make_detector([make_polygon(26, 20, 140, 38), make_polygon(140, 20, 215, 38)])
    assert next(Reader(detector=detector, threads=1).read(canvas.image)).text == "International Airport"


def test_tall_box_is_split_at_horizontal_rules():
    parts = split_boxes([TextBox(make_polygon(0, 0, 20, 60))], np.float32([[[-50, 30], [50, 30]]]), SplittingOptions())
    assert np.allclose(
        [part.polygon for part in parts], [make_polygon(0, 0, 20, 28.4), make_polygon(0, 31.6, 20, 28.4)], atol=0.01
    )


def test_cells_under_one_box_are_read_separately():
    canvas = Canvas(260, 90).draw_text("1,250", 30, 30).draw_text("432", 100, 30)
    cv2.line(canvas.gray, (94, 20), (94, 70), 0)
    detection = Detection([Region(make_polygon(27, 30, 118, 29), 0.8)], np.float32([[[94.5, 20], [94.5, 70]]]))
    detector = SimpleNamespace(detect_page=lambda image: detection)
    page = next(Reader(detector=detector, threads=1).read(canvas.image))
    assert [line.text for line in page.lines] == ["1,250", "432"]


def is_accepted(text, score, detector_score=0.75, other_text=""):
    boxes = [
        TextBox(make_polygon(0, 0, 100), detector_score, prediction=make_prediction(text, score)),
        TextBox(make_polygon(0, 30, 100), 0.8, prediction=make_prediction(other_text)),
    ]
    accepted, _ = filter_boxes(boxes, FilterOptions())
    return any(box is boxes[0] for box in accepted)


@pytest.mark.parametrize("text", ["1111", "XXXX", "----", "}{}{", "\ufffd" * 4])
def test_filter_does_not_depend_on_which_characters_were_read(text):
    scores = np.linspace(-3, 0, 31)
    decisions = [is_accepted(text, score) for score in scores]
    assert decisions == [is_accepted("Milk", score) for score in scores]
    assert set(decisions) == {False, True}


@pytest.mark.parametrize(
    "weaker_evidence",
    [{"text": "7"}, {"detector_score": 0.5}, {"other_text": ""}],
    ids=lambda change: next(iter(change)),
)
def test_filter_requires_a_higher_score_when_other_evidence_is_weaker(weaker_evidence):
    evidence = {"text": "Green tea", "other_text": "Thank you for your order"}

    def count_accepted(arguments):
        return sum(is_accepted(score=score, **arguments) for score in np.linspace(-3, 0, 61))

    assert count_accepted(evidence | weaker_evidence) < count_accepted(evidence)


def test_page_evidence_counts_only_legible_characters_up_to_a_limit():
    def compute_evidence(text, score):
        box = TextBox(make_polygon(0, 0, 100), prediction=make_prediction(text, score))
        other = TextBox(make_polygon(0, 50, 100), prediction=make_prediction("Tea", -1))
        features, other_features = compute_features([box, other], FilterOptions())
        assert features.page_evidence == 0  # a box is no evidence for itself
        return other_features.page_evidence

    assert compute_evidence("Coffee", -1) == 0
    assert 0 < compute_evidence("Coffee", 0) < compute_evidence("Coffee" * 10, 0) == compute_evidence("Coffee" * 99, 0)


def test_page_reports_its_rejected_boxes():
    canvas = draw_lines(["Green tea", "Tomato soup"])
    blank_polygon = make_polygon(400, 60, 120, 30)
    page = next(Reader(detector=make_detector([*canvas.polygons, blank_polygon]), threads=1).read(canvas.image))
    assert page.text == "Green tea\nTomato soup"
    assert page.rejected_count == 1
    assert np.allclose(page.rejected_boxes, [blank_polygon])


def test_pattern_decides_between_lookalikes_on_a_page():
    canvas = draw_lines(["Order number", "4O25"])
    page = next(Reader(detector=canvas, threads=1).read(canvas.image, DecodeOptions(pattern=r"\d{4}")))
    assert page.text == "Order number\n4025"
