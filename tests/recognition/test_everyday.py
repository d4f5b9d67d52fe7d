"""The embedded model on everyday print, rendered afresh."""

import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont
from support import render_ambiguous_word, render_text

from ppocr import DecodeOptions, Recognizer
from ppocr.recognition.views import extract_chroma
from ppocr.runtime.backends import OnnxBackend
from ppocr.runtime.model_directory import INT8_GRAPH, find_model


@pytest.fixture(scope="module")
def recognizer():
    return Recognizer()


def render_in_pillow_font(text, size, margin):
    """In Pillow's own font, which the model was not trained on."""
    font = ImageFont.load_default(size)
    left, top, right, bottom = font.getbbox(text)
    image = Image.new("RGB", (right - left + 2 * margin, bottom - top + 2 * margin), "white")
    ImageDraw.Draw(image).text((margin - left, margin - top), text, "black", font)
    return image


@pytest.mark.parametrize("margin", [1, 5, 24])
@pytest.mark.parametrize(
    "text",
    ["The total will be billed within thirty days", "124,194,000", "0.000035", "https://github.com", "LASIX Revolut"],
)
def test_no_character_is_dropped_or_added_whatever_the_margin(recognizer, text, margin):
    assert recognizer.read(render_in_pillow_font(text, 24, margin)).text == text


@pytest.mark.parametrize(
    "text", ["不離不棄", "臺灣銀行", "Müller Straße", "58.9↓", "温度≥25℃", "国办〔2031〕7号", "①启动②停止", "ΔT=5Ω"]
)
def test_traditional_characters_accents_and_signs_are_read(recognizer, text):
    assert recognizer.read(render_text(text)).text.replace(" ↓", "↓") == text  # the arrow's glyph has a gap of its own


@pytest.mark.parametrize("degrees", [-15, 8])
def test_a_slanted_line_reads_like_a_level_one(recognizer, degrees):
    image = Image.fromarray(render_text("会议改到下午三点")).rotate(degrees, Image.BICUBIC, True, fillcolor="white")
    assert recognizer.read(image).text == "会议改到下午三点"


@pytest.mark.parametrize("text", ["春眠不觉晓", "严禁堆放杂物", "鹽酥雞專賣"])
def test_a_column_is_read_as_well_as_a_row(recognizer, text):
    result = recognizer.read(render_text(text, downwards=True))
    assert (result.text, result.angle) == (text, 90)


@pytest.mark.parametrize("text", ["请勿在此处吸烟", "Emergency exit only", "合计 1,280.50 元"])
def test_an_upside_down_line_is_rotated(recognizer, text):
    result = recognizer.read(cv2.rotate(render_text(text), cv2.ROTATE_180))
    assert (result.text.replace(" ", ""), result.angle) == (text.replace(" ", ""), 180)


def test_boxes_lie_on_the_characters_of_a_trimmed_line(recognizer):
    image = np.pad(render_text("春夏秋冬", 0), ((30, 30), (300, 100), (0, 0)), constant_values=255)
    middles = [(left + right) / 2 for _, _, (left, _, right, _) in recognizer.read(image).characters]
    assert middles == pytest.approx([320, 360, 400, 440], abs=14)


def test_text_as_bright_as_its_background_is_read(recognizer):
    foreground = 1 - render_text("限时特价") / 255
    assert (
        recognizer.read((foreground * (0, 0, 255) + (1 - foreground) * (0, 130, 0)).astype(np.uint8)).text == "限时特价"
    )


@pytest.mark.parametrize("text", ["物业租售中心", "Grand Hotel"])
def test_colored_letters_on_a_busy_background_are_read(recognizer, text):
    foreground = 1 - render_text(text) / 255
    patches = np.random.default_rng(2).integers(20, 235, (5, foreground.shape[1] // 9), np.uint8)
    background = cv2.resize(patches, foreground.shape[1::-1], interpolation=cv2.INTER_NEAREST)[..., None]
    assert recognizer.read((foreground * (40, 40, 220) + (1 - foreground) * background).astype(np.uint8)).text == text


@pytest.mark.parametrize("sigma", [2, 3, 3.5, 4])
def test_an_uncertain_line_keeps_its_black_part_beside_a_colored_one(recognizer, sigma):
    line = render_text("Total 12345678901")
    line[:, 105:, 2] = 255
    line[:, :105] = cv2.GaussianBlur(line[:, :105], (0, 0), sigma)
    assert extract_chroma(line) is not None
    for options in (DecodeOptions(), DecodeOptions(thorough=True)):
        assert recognizer.read(line, options).text.replace(" ", "").removesuffix("12345678901").isalpha()


def test_red_channel_view_reads_most_lines_under_a_stamp(recognizer):
    text, stamp = (
        "本协议经双方签字盖章后生效",
        cv2.resize(render_text("合同专用章", face="Noto Sans CJK SC Bold"), (170, 38)),
    )
    images = []
    for left in range(0, 360, 30):
        image = render_text(text)
        image[5:43, left : left + 170, :2] = np.minimum(image[5:43, left : left + 170, :2], stamp[..., :2] | 32)
        images.append(image)
    assert sum(result.text == text for result in recognizer.read_many(images)) >= 10


def test_blurred_red_digits_are_kept(recognizer):
    price = render_text("合计金额5800元")
    price[:, 165:, 2] = 255
    assert recognizer.read(cv2.GaussianBlur(price, (0, 0), 2), DecodeOptions(thorough=True)).text == "合计金额5800元"


def test_a_box_ticked_by_hand_is_not_read_as_a_han_character(recognizer):
    words = render_text("同意申请")
    line = cv2.copyMakeBorder(words, 0, 0, len(words), 0, cv2.BORDER_REPLICATE)
    box, tick = (
        np.rint(len(words) * np.array(points)).astype(np.int32)
        for points in ([[0.3, 0.3], [0.7, 0.3], [0.7, 0.7], [0.3, 0.7]], [[0.35, 0.55], [0.55, 0.88], [0.9, 0.12]])
    )
    cv2.polylines(line, [box], True, 0, 1)
    cv2.polylines(line, [tick], False, 0, 2, cv2.LINE_AA)
    assert recognizer.read(line).text.replace(" ", "") in ("☑同意申请", "✓同意申请")


def test_an_empty_cell_is_empty(recognizer):
    assert recognizer.read(cv2.rectangle(np.full((36, 160, 3), 250, np.uint8), (1, 1), (158, 34), 0)).text == ""


def test_lines_read_together_are_read_as_they_are_alone(recognizer):
    crops = [
        render_ambiguous_word(),
        *(render_text(f"第{index}行 {'x' * index}") for index in range(10)),
        render_ambiguous_word(),
    ]
    assert list(Recognizer(threads=1).read_many(crops)) == [recognizer.read(crop) for crop in crops]


@pytest.mark.parametrize("text", ["西湖龙井 2 x 38.00", "Latin only"])
def test_the_pruned_graph_gives_what_the_whole_one_does(recognizer, text):
    backend, preprocess = OnnxBackend(find_model(None) / INT8_GRAPH), recognizer.spec.preprocess
    line = preprocess.to_input_tensor(preprocess.convert_color(render_text(text)))[None]
    whole, (pruned, classes) = backend(line), backend.run_all_outputs(line, least=np.array(0.007, np.float32))
    assert len(classes) < 100
    assert pruned == pytest.approx(whole[..., classes], abs=0.02)
    assert np.delete(whole, classes, axis=2).max() < 0.01
