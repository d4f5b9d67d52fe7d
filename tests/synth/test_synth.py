import re
from random import Random

import cv2
import numpy as np
import pytest
from PIL import ImageFont
from support import load_bundled_faces, run_python

from ppocr import InputError, Recognizer
from ppocr.data.labels import read_labels
from ppocr.synth import figures, spelling
from ppocr.synth.atlas import read_atlas, write_atlas
from ppocr.synth.faces import NOTDEF
from ppocr.synth.fonts import BUNDLED, find_faces, read_faces
from ppocr.synth.synthesizer import Synthesizer
from ppocr.synth.typeset import _draw_text
from ppocr.text.metrics import score_predictions


@pytest.fixture(scope="module")
def synthesizer():
    return Synthesizer(load_bundled_faces(), Recognizer().spec.characters)


@pytest.fixture
def latin_font(tmp_path):
    (tmp_path / "latin.ttf").write_bytes(ImageFont.load_default(20).font_bytes)
    return tmp_path / "latin.ttf"


def test_lines_of_every_kind_match_their_labels(synthesizer):
    images, texts = zip(*map(synthesizer.sample_line, range(700)), strict=True)
    assert score_predictions([result.text for result in Recognizer().read_many(images)], texts).similarity > 0.75
    assert "" in texts
    assert any(len(image) > 2 * image.shape[1] and len(text) > 2 for image, text in zip(images, texts, strict=True))
    for pattern in (r"[一-龥]{4}", r"[a-z]{3} [A-Za-z]{3}", r"\d\.\d\d", r"\d\d:\d\d"):
        assert any(re.search(pattern, text) for text in texts)


def test_line_is_deterministic_for_a_seed(synthesizer):
    first, again, other = map(synthesizer.sample_line, (5, 5, 6))
    assert (np.array_equal(first[0], again[0]), first[1] == again[1], first[1] == other[1]) == (True, True, False)


def test_only_characters_that_a_font_has_are_drawn(latin_font):
    synthesizer = Synthesizer(find_faces([latin_font]), "abc中文 ", ["ab中c文 dab"], {"corpus": 1})
    assert {synthesizer.sample_line(seed)[1] for seed in range(20)} == {"abc ab"}
    assert "4 of 6 characters; none has 中文" in synthesizer.describe_coverage()
    with pytest.raises(InputError, match="none of the dictionary's"):
        Synthesizer(find_faces([latin_font]), "中文")


def test_a_face_of_capitals_gets_a_label_in_capitals():
    faces = [face for face in load_bundled_faces() if face.family == "Bebas Neue"]
    assert Synthesizer(faces, "aAgGeE", ["age"], {"corpus": 1}).sample_line(0)[1] == "AGE"


@pytest.mark.parametrize(
    ("drawn", "label"),
    [
        ("５\u00b5m  −３", "5μm -3"),
        ("Index . . . . . . 4 ......... 5", "Index ... 4 ... 5"),
        ("名：______ __init__", "名：__ __init__"),
        ("안녕 5", "\ufffd\ufffd 5"),
    ],
)
def test_label_normalizes_homoglyphs_and_leaders(drawn, label):
    assert spelling.create_label(drawn, {*"345μm -.Indexit_名：", spelling.UNKNOWN}) == label


def test_boxes_for_missing_glyphs_are_drawn_and_labelled_as_unknown(latin_font):
    (face,) = find_faces([latin_font])
    assert face.has_glyphs(NOTDEF) and not face.has_glyphs("中")
    assert Synthesizer([face], "ab" + spelling.UNKNOWN).render_line("ab" + 2 * NOTDEF, Random(0))[1] == "ab\ufffd\ufffd"


def test_font_files_are_also_typeset_at_their_real_size(latin_font):
    synthesizer = Synthesizer(find_faces([latin_font]), "Total:12.50 ", ["Total: 12.50"], {"corpus": 1})
    clean = [synthesizer._render_typeset("Total: 12.50", Random(seed))[0] for seed in range(40)]
    assert len({len(image) for image in clean}) > 10
    assert (
        score_predictions([result.text for result in Recognizer().read_many(clean)], ["Total: 12.50"] * 40).folded > 0.8
    )


def test_checked_box_has_more_foreground_than_empty_box(latin_font):
    def sum_foreground(text, seed):
        return _draw_text(text, list(read_faces(latin_font))[:1], 30, 0, False, Random(seed)).sum()

    assert (
        sum(sum_foreground("☑", seed) > sum_foreground("□", seed) > 0 for seed in range(20)) >= 8
    )  # the rest come from the font


def test_styles_can_be_chosen():
    characters, recognizer = "0123456789", Recognizer()
    right = {}
    for style in "print", "scene":
        synthesizer = Synthesizer(load_bundled_faces(), characters, kinds={"characters": 1}, styles=[style])
        images, texts = zip(*map(synthesizer.sample_line, range(150)), strict=True)
        right[style] = score_predictions([result.text for result in recognizer.read_many(images)], texts).strict
    assert right["print"] > right["scene"] + 0.05
    with pytest.raises(InputError, match="unknown style 'neon'"):
        Synthesizer(load_bundled_faces(), characters, styles=["neon"])


def test_figures_have_no_stray_spaces():
    texts = [figures.sample_figure(Random(seed)) for seed in range(2000)]
    assert all(text and text == " ".join(text.split()) for text in texts)


def test_an_atlas_keeps_its_glyphs_and_the_bundled_one_is_small(latin_font, tmp_path):
    (face,) = find_faces([latin_font])
    write_atlas(tmp_path / "a.glyphs", [(face, "Ag中")])
    (stored,) = read_atlas(tmp_path / "a.glyphs")
    assert stored.get_glyph("中") is None
    assert stored.get_glyph("g")[1:] == pytest.approx(face.get_glyph("g")[1:], abs=0.05)
    assert cv2.absdiff(stored.get_glyph("g").mask, face.get_glyph("g").mask).max() <= 43
    assert BUNDLED.stat().st_size <= 5_000_000


def test_the_command_writes_a_list_and_a_sheet_and_overwrites_nothing(tmp_path):
    (tmp_path / "words.txt").write_text("长安街\nMAIN ST\n", "gbk")
    arguments = (
        "ppocr",
        "synth",
        "--out",
        "out",
        "--count",
        20,
        "--corpus",
        "words.txt",
        "--fonts",
        "bundled",
        "--sheet",
        "sheet.png",
    )
    assert run_python(*arguments, cwd=tmp_path).returncode == 0
    samples = read_labels(tmp_path / "out/labels.txt").samples
    assert (len(samples), {sample.text for sample in samples}) == (20, {"长安街", "MAIN ST"})
    assert cv2.imread(str(tmp_path / "sheet.png")).shape[1] == 1400
    assert "not empty" in run_python(*arguments, cwd=tmp_path).stderr
    assert (
        "words.txt: holds no font"
        in run_python("ppocr", "synth", "--out", "new", "--fonts", "words.txt", cwd=tmp_path).stderr
    )
