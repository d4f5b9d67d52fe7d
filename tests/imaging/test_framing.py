import cv2
import numpy as np
import pytest
from support import render_text

from ppocr.imaging.framing import trim_and_deskew
from ppocr.imaging.gray import convert_to_legible_gray


def render_gray(text, margin=0):
    return np.pad(render_text(text, 1)[..., 0], margin, constant_values=255)


@pytest.mark.parametrize("seed", range(30))
def test_trimming_keeps_all_the_foreground_and_returns_its_span(seed):
    margins = np.random.default_rng(seed).integers(12, 200, (2, 2))
    line = render_gray("合计金额大写", margins)
    image, start, end = trim_and_deskew(line)
    assert (255 - image).sum() == (255 - line).sum()
    assert len(image) < 1.3 * len(render_gray("合计金额大写"))
    assert (start * line.shape[1], (1 - end) * line.shape[1]) == pytest.approx(margins[1], abs=14)


def test_faint_print_beside_black_is_not_trimmed_away():
    line = np.pad(np.hstack([render_gray("1234"), 215 + render_gray("1234") // 255 * 40]), 60, constant_values=255)
    assert (trim_and_deskew(line).image == 215).sum() == (line == 215).sum()


@pytest.mark.parametrize("degrees", [-15, -6, 4, 15])
def test_a_slanted_line_is_deskewed(degrees):
    line = render_gray("明天上午九点在三楼开会", 90)
    matrix = cv2.getRotationMatrix2D((line.shape[1] / 2, len(line) / 2), degrees, 1)
    assert len(trim_and_deskew(cv2.warpAffine(line, matrix, line.shape[::-1], borderValue=255)).image) < 52


def test_marks_and_photographs_are_left_alone():
    photograph = np.random.default_rng(0).integers(256, size=(60, 200), dtype=np.uint8)
    for image in (render_gray("-", 20), render_gray(".", 20), photograph, np.full((30, 90), 200, np.uint8)):
        assert trim_and_deskew(image).image.shape == image.shape


def test_text_as_bright_as_its_background_is_visible_in_gray():
    image = np.where(render_text("Sale") < 128, (0, 0, 255), (0, 130, 0)).astype(np.uint8)
    assert (np.ptp(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)), np.ptp(convert_to_legible_gray(image))) == (0, 255)


def test_a_phrase_of_small_letters_is_widened_and_han_characters_are_not():
    small, square = render_gray("a quiet evening by the lake", 3), render_gray("明天上午九点在三楼开会", 3)
    assert trim_and_deskew(small).image.shape[1] > 1.1 * small.shape[1]
    assert trim_and_deskew(square).image.shape == square.shape
