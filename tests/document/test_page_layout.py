"""Orientation, rectification and reading order, with the real recognizer and a detector whose boxes are known."""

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

from ppocr import Reader
from ppocr.imaging.polygon import rectify_crop, rotate_polygon


class CanvasDetector:
    def detect(self, image):
        return self.canvas.detect(image)


@pytest.fixture(scope="module")
def read():
    reader = Reader(detector=CanvasDetector(), threads=1)

    def read(canvas):
        reader.detector.canvas = canvas
        return next(reader.read(canvas.image))

    return read


def make_box(left, top, width, height=20):
    return np.float32([[left, top], [left + width, top], [left + width, top + height], [left, top + height]])


@pytest.mark.parametrize("degrees", [0, 3, -20, 45, 90, 180, 225])
def test_rows_keep_their_pairs_at_any_angle(read, degrees):
    assert get_rows(read(draw_receipt().rotate(degrees))) == normalize_texts(map("".join, PAIRS))


@pytest.mark.parametrize("degrees", [0, 4, 270])
def test_a_title_comes_before_the_left_column_and_then_the_right(read, degrees):
    assert get_rows(read(draw_two_columns().rotate(degrees))) == normalize_texts([TITLE, *LEFT, *RIGHT])


def test_columns_are_read_downwards_from_the_right_and_keep_their_top_left(read):
    page = read(draw_vertical_verses())
    assert page.text.split("\n") == VERSES
    first = page.lines[0]
    assert first.vertical and np.abs(np.subtract(first.points[0], (257, 40))).max() <= 1
    tops = [character.points[0][1] for character in first.characters]
    assert np.abs(np.subtract(tops, 43 + 33.6 * np.arange(5))).max() < 12


@pytest.mark.parametrize("angle_error", [90, 180, 270])
def test_incorrect_box_direction_is_corrected(read, angle_error):
    texts = ["Order number 4821", "Delivery on Monday", "6", "99", "1", "Thank you very much"]
    page = draw_lines(texts)
    expected, page.polygons = page.polygons, [rotate_polygon(outline, angle_error) for outline in page.polygons]
    result = read(page)
    assert result.text.split("\n") == texts
    assert np.abs(np.subtract([line.points for line in result.lines], expected)).max() < 3


def test_boxes_without_text_are_dropped(read):
    page = draw_lines(["Only this line"], pitch=200)
    page.gray[120:200, 300:500] = cv2.GaussianBlur(
        np.random.default_rng(0).integers(0, 256, (80, 200), np.uint8), (0, 0), 2
    )
    page.polygons += [
        make_box(300, 130, 200, 40),
        make_box(30, 150, 100),
        make_box(700, 900, 50),
        make_box(10, 10, 0, 0),
    ]
    assert read(page).text == "Only this line"


def test_a_curved_line_is_read_along_its_curve(read):
    flat = 255 - np.pad(render_text_mask("GOLDEN DRAGON HOTEL", 40), ((0, 0), (6, 6)))
    (height, width), radius = flat.shape, 200
    y, x = np.mgrid[-280:20, -280:280].astype(np.float32)
    page = Canvas(560, 300)
    page.gray = cv2.remap(
        flat,
        np.arctan2(x, -y) * radius + width / 2,
        radius + height / 2 - np.hypot(x, y),
        cv2.INTER_LINEAR,
        borderValue=255,
    )
    angles = np.linspace(-1, 1, 9) * width / 2 / radius
    arc = np.stack([np.sin(angles), -np.cos(angles)], axis=1)
    page.polygons = [np.float32([*arc * (radius + height / 2), *arc[::-1] * (radius - height / 2)]) + 280]
    (line,) = read(page).lines
    assert normalize_texts([line.text]) == ["goldendragonhotel"] and len(line.points) == 18
    assert np.linalg.norm(np.mean(line.characters[0].points, axis=0) - 280) == pytest.approx(radius, abs=4)


def test_a_crop_is_the_same_whether_it_is_sliced_or_warped():
    image = np.random.default_rng(0).integers(0, 256, (40, 60, 3), np.uint8)
    for outline in (make_box(5, 8, 40), make_box(-4, 30, 70)):
        for angle in (90, 180, 270):
            assert np.array_equal(
                rectify_crop(image, rotate_polygon(outline, angle)), np.rot90(rectify_crop(image, outline), angle // 90)
            )
