"""Crops that hold several rows or one small line, which `Recognizer` reads with the detector."""

import math

import numpy as np
import pytest
from page_support import LEFT, Canvas, normalize_texts, render_text_mask

from ppocr import DecodeOptions, Recognizer, Result
from ppocr.document.crop_rows import read_rows
from ppocr.document.crops import needs_detection
from ppocr.document.pipeline import OcrPipeline


@pytest.fixture(scope="module")
def recognizer():
    return Recognizer(threads=1)


def draw_plate():
    return Canvas(250, 140).draw_text("京A", 80, 6, 44).draw_text("82356", 30, 56, 64).image


def test_crop_of_several_rows_gives_all_rows_with_character_boxes(recognizer):
    canvas = Canvas(340, 100).draw_text(LEFT[0], 8, 4).draw_text(LEFT[1], 8, 34).draw_text(LEFT[2], 8, 64)
    result = recognizer.read(canvas.image)
    assert normalize_texts(result.text.split("\n")) == normalize_texts(LEFT[:3])
    assert "".join(character.text for character in result.characters) == result.text
    assert result.characters[0].box[3] < 45 < result.characters[-1].box[1]


def test_plate_gives_both_rows(recognizer):
    assert normalize_texts(recognizer.read(draw_plate()).text.split("\n")) == ["京a", "82356"]


@pytest.mark.parametrize(("second_row", "size", "gray"), [("Due on 14 March", 11, 0), ("Reference 88213", 14, 190)])
def test_small_or_faint_second_row_is_kept(recognizer, second_row, size, gray):
    image = Canvas(314, 64).draw_text("Payment received", 4, 0, 36).draw_text(second_row, 4, 45, size).image
    image[45:] = gray + image[45:] * (1 - gray / 255)
    assert normalize_texts(recognizer.read(image).text.split("\n")) == normalize_texts(["Payment received", second_row])


def test_pattern_spans_the_rows_of_a_plate(recognizer):
    assert recognizer.read(draw_plate(), DecodeOptions(pattern="[京沪][A-Z][0-9]{5}")).text == "京A82356"


def test_allow_list_restricts_every_row(recognizer):
    canvas = Canvas(240, 100).draw_text("Meter", 8, 4).draw_text("48213", 8, 34).draw_text("90577", 8, 64)
    text = recognizer.read(canvas.image, DecodeOptions(allow="0123456789")).text
    assert set(text) <= set("0123456789\n")
    assert text.endswith("48213\n90577")


def test_small_line_in_a_large_image_is_read(recognizer):
    result = recognizer.read(Canvas(800, 600).draw_text("Closed on Sunday", 420, 380, 28).image)
    assert result.text == "Closed on Sunday"
    assert result.confidence > 0.5
    assert 410 < result.characters[0].box[0] < 430


@pytest.mark.parametrize("margin", [4, 18])
def test_ordinary_crops_do_not_load_the_detector(monkeypatch, margin):
    monkeypatch.setattr("ppocr.document.models.load_detector", pytest.fail)
    texts = "Invoice 2024", "欢迎光临", "42"
    crops = [255 - np.pad(render_text_mask(text, size), margin) for text in texts for size in (16, 32, 64)]
    assert all(result.text for result in Recognizer(threads=1).read_many(crops))


def make_result(text, confidence):
    return Result(text, confidence, 0, math.log(confidence))


@pytest.mark.parametrize(
    ("height", "bands", "text", "confidence", "expected"),
    [
        pytest.param(18, [(1, 8), (10, 17)], "", 0.1, False, id="too thin for two rows"),
        pytest.param(26, [(2, 10), (14, 24)], "Payment", 0.9, False, id="low and filled by its letters"),
        pytest.param(60, [(4, 34), (40, 48)], "Payment", 0.9, True, id="a second inner row"),
        pytest.param(60, [(4, 44), (50, 52)], "Payment", 0.9, False, id="an underline"),
        pytest.param(60, [(0, 28), (32, 60)], "Payment", 0.9, False, id="filled by its letters"),
        pytest.param(60, [(0, 28), (32, 60)], "Payment received in full", 0.9, True, id="too many letters for a row"),
        pytest.param(60, [(0, 28), (32, 60)], "Payment", 0.2, True, id="two rows and a low confidence"),
        pytest.param(60, [(0, 14), (20, 54)], "Payment", 0.2, False, id="a sliver of the row above"),
        pytest.param(60, [(5, 35), (44, 60)], "Payment", 0.2, False, id="a sliver of the row below"),
        pytest.param(60, [(0, 32), (40, 54)], "Payment", 0.2, True, id="a smaller row inside the border"),
        pytest.param(60, [(0, 28), (32, 60)], "l", 0.7, True, id="two rows misread as one letter"),
        pytest.param(60, [(20, 36)], "Payment", 0.2, True, id="a small line"),
        pytest.param(120, [(10, 110)], "Payment", 0.9, False, id="large and read well"),
        pytest.param(120, [(10, 110)], "Payment", 0.2, True, id="large with a low confidence"),
        pytest.param(120, [(10, 110)], "l", 0.7, True, id="large with one doubtful letter"),
    ],
)
def test_needs_detection(height, bands, text, confidence, expected):
    image = np.full((height, 300, 3), 255, np.uint8)
    for top, bottom in bands:
        image[top:bottom, ::6] = 0
    assert needs_detection(image, make_result(text, confidence)) == expected


@pytest.mark.parametrize(
    ("height", "line_text", "is_replaced"),
    [
        pytest.param(36, "Closed", True, id="more text"),
        pytest.param(36, "Closed on Sunday", False, id="slightly more text"),
        pytest.param(90, "Closed on Sunday", True, id="a small line read with more confidence"),
    ],
)
def test_detected_lines_replace_the_crop_result_only_if_better(recognizer, height, line_text, is_replaced):
    canvas = Canvas(260, height).draw_text("Closed on Sundays", 8, 3)
    pipeline = OcrPipeline(lambda: canvas, recognizer.recognition_model.get_predictor)
    result = read_rows(pipeline, canvas.image, make_result(line_text, 0.4), None)
    assert result.text == ("Closed on Sundays" if is_replaced else line_text)


def test_detected_line_must_gain_most_of_a_character(recognizer):
    canvas = Canvas(60, 36).draw_text("42", 8, 3)
    pipeline = OcrPipeline(lambda: canvas, recognizer.recognition_model.get_predictor)
    line_result = make_result("4Z", 0.5)
    assert read_rows(pipeline, canvas.image, line_result, None) is line_result
