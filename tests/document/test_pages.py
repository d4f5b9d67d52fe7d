"""Whole images, through the embedded detector and recognizer."""

import cv2
import numpy as np
import pytest
from page_support import (
    LEFT,
    PAIRS,
    RIGHT,
    TITLE,
    VERSES,
    Canvas,
    draw_lines,
    draw_receipt,
    draw_two_columns,
    draw_vertical_verses,
    get_rows,
    normalize_texts,
    render_text_mask,
)
from support import ROOT

from ppocr import DecodeOptions, Reader, Recognizer
from ppocr.detection.outlines import extend_to_edge_marks
from ppocr.detection.region import Region


@pytest.fixture(scope="module")
def reader():
    return Reader(threads=1)


@pytest.fixture(scope="module")
def read_canvas(reader):
    return lambda canvas, options=None: next(reader.read(canvas.image, options))


def test_single_characters_are_detected(read_canvas):
    canvas = Canvas(600, 420)
    rows = [("Apples", "1"), ("Bread rolls", "7"), ("Milk", "4")]
    for index, (item, quantity) in enumerate(rows):
        canvas.draw_text(item, 40, 40 + 50 * index).draw_text(quantity, 400, 40 + 50 * index)
    canvas.draw_text("3", 560, 380, 20)
    assert read_canvas(canvas).text.split("\n") == [*map(" ".join, rows), "3"]


def test_filter_keeps_cells_of_repeated_characters_and_symbols(read_canvas):
    canvas = Canvas(520, 380)
    rows = [("Branch code", "1111"), ("Card number", "XXXX"), ("Floor", "7"), ("Closing mark", "}"), ("Pin", "88888")]
    for index, (label, value) in enumerate(rows):
        canvas.draw_text(label, 40, 40 + 60 * index, 28).draw_text(value, 340, 40 + 60 * index, 28)
    page = read_canvas(canvas)
    assert get_rows(page) == normalize_texts(map(" ".join, rows))
    assert page.rejected_count == 0


@pytest.mark.parametrize("constraint", [{"pattern": r"[A-Z]{2}\d{4}"}, {"allow": "AB0123456789"}])
def test_lines_that_do_not_match_a_constraint_are_kept_as_read(read_canvas, constraint):
    texts = ["Delivery note", "AB1234", "Total 3.50"]
    page = read_canvas(draw_lines(texts), DecodeOptions(**constraint))
    assert page.text.split("\n") == texts
    assert [character.text for character in page.lines[0].characters] == list(texts[0])


def test_unreadable_script_stays_as_replacement_characters(read_canvas):
    canvas = draw_lines(["Invoice total 120.00", "Thank you for coming"], pitch=100)
    korean_line = cv2.imread(str(ROOT / "tests/fixtures/korean_line.png"), cv2.IMREAD_GRAYSCALE)
    canvas.gray[78 : 78 + korean_line.shape[0], 30 : 30 + korean_line.shape[1]] = korean_line
    first, korean, last = read_canvas(canvas).text.split("\n")
    assert (first, last) == ("Invoice total 120.00", "Thank you for coming")
    assert korean.count("\ufffd") >= 6


def test_long_screenshot_gives_each_line_once_and_in_order(read_canvas):
    texts = [f"Message {number}" for number in range(100, 230)]
    assert get_rows(read_canvas(draw_lines(texts, pitch=62, width=300))) == normalize_texts(texts)


def test_line_that_touches_every_edge_is_read_whole(read_canvas):
    text = "Shipping address and payment method must be confirmed by Friday morning"
    mask = render_text_mask(text, 23)
    x, y, width, height = cv2.boundingRect(mask)
    canvas = Canvas(width, height)
    canvas.gray = 255 - mask[y : y + height, x : x + width]
    assert get_rows(read_canvas(canvas)) == normalize_texts([text])


def test_line_crops_give_the_same_text_as_the_recognizer(reader):
    paths = sorted((ROOT / "dataset/samples").glob("*.jpg"))
    assert [page.text for page in reader.read_many(paths)] == [result.text for result in Recognizer().read_many(paths)]


def test_wide_strip_of_two_rows_gives_two_rows(read_canvas):
    texts = [" ".join(LEFT[:3]), " ".join(RIGHT[:3])]
    canvas = Canvas(1200, 60).draw_text(texts[0], 5, 1).draw_text(texts[1], 5, 30)
    assert get_rows(read_canvas(canvas)) == normalize_texts(texts)


def test_dense_small_lines_are_all_detected(read_canvas):
    texts = [f"Record {number} was saved" for number in range(10, 80)]
    rows = get_rows(read_canvas(draw_lines(texts, size=12, pitch=16, width=240)))
    assert len(rows) == 70
    assert sum(row == expected for row, expected in zip(rows, normalize_texts(texts), strict=True)) >= 67


def test_rows_without_leading_stay_separate(read_canvas):
    texts = [*LEFT, RIGHT[0]]
    assert get_rows(read_canvas(draw_lines(texts, pitch=24))) == normalize_texts(texts)


def test_ruled_cells_are_separate_lines(read_canvas):
    canvas = (
        Canvas(420, 220).draw_text("姓\u3000名", 30, 30, 28).draw_text("12", 40, 120, 28).draw_text("34", 96, 120, 28)
    )
    cv2.rectangle(canvas.gray, (28, 112), (140, 162), 0, 2)
    cv2.line(canvas.gray, (84, 112), (84, 162), 0, 2)
    page = read_canvas(canvas)
    assert get_rows(page) == ["姓名", "1234"]
    assert [line.text for line in page.lines[-2:]] == ["12", "34"]


def test_headline_is_one_line(read_canvas):
    page = read_canvas(Canvas(1100, 300).draw_text("GRAND SALE", 60, 60, 140))
    assert normalize_texts(line.text for line in page.lines) == ["grandsale"]


def test_descenders_and_underscores_are_inside_the_box(read_canvas):
    canvas = draw_lines(["LOT 52Q", "max_len_"], size=28, pitch=60, width=300)
    page = read_canvas(canvas)
    assert page.text.split("\n") == ["LOT 52Q", "max_len_"]
    cv2.fillPoly(canvas.gray, [np.int32(line.points) for line in page.lines], 255)
    assert canvas.gray.min() > 128


@pytest.mark.parametrize(("mark_y", "bottom"), [(39, 41), (40, 42), (30, 40), (44, 40), (slice(40, 52), 40)])
def test_box_grows_to_include_a_mark_at_its_bottom_but_not_the_next_row(mark_y, bottom):
    image = np.full((60, 200, 3), 255, np.uint8)
    image[mark_y, 90:100] = 0
    box = Region(np.float32([[20, 20], [180, 20], [180, 40], [20, 40]]), 1)
    assert extend_to_edge_marks(box, image).points[:, 1].tolist() == [20, 20, bottom, bottom]


def test_columns_are_not_interleaved(read_canvas):
    assert get_rows(read_canvas(draw_two_columns())) == normalize_texts([TITLE, *LEFT, *RIGHT])


@pytest.mark.parametrize("degrees", [0, 3, 45, 90, 180, 270])
def test_rotated_receipt_keeps_its_rows_and_points(read_canvas, degrees):
    canvas = draw_receipt().rotate(degrees)
    page = read_canvas(canvas)
    assert get_rows(page) == normalize_texts(map("".join, PAIRS))
    assert np.abs(page.lines[0].points - canvas.polygons[0]).max() < 12


def test_vertical_text_is_read_from_the_right(read_canvas):
    page = read_canvas(draw_vertical_verses())
    assert page.text.split("\n") == VERSES
    assert all(line.vertical for line in page.lines)


@pytest.mark.parametrize("kind", ["foliage", "bricks", "shapes", "blank"])
def test_image_without_text_has_no_lines(reader, kind):
    rng = np.random.default_rng(0)
    image = np.full((360, 480, 3), 235, np.uint8)
    if kind == "foliage":
        for x, y, angle, green in rng.integers(0, (480, 360, 180, 160), (2500, 4)).tolist():
            cv2.ellipse(image, (x, y), (12, 5), angle, 0, 360, (20, 60 + green, 40), -1, cv2.LINE_AA)
    elif kind == "bricks":
        for row, column in np.ndindex(15, 10):
            x, y = 60 * column - 30 * (row % 2), 24 * row
            cv2.rectangle(image, (x, y), (x + 55, y + 19), (50, 70, int(rng.integers(130, 190))), -1)
    elif kind == "shapes":
        for index in range(5):
            cv2.circle(image, (60 + 90 * index, 100), 22, (200, 120, 30), -1, cv2.LINE_AA)
            triangle = np.add([[0, 0], [36, 20], [0, 40]], (45 + 90 * index, 220))
            cv2.fillPoly(image, [triangle], (60, 60, 60), cv2.LINE_AA)
    assert next(reader.read(image)).lines == []
