"""A PDF's own text and ruling lines, and the choice between them and OCR."""

import random
import string

import numpy as np
import pytest
from pdf_support import PdfBuilder, get_texts, load_page, measure_foreground, measure_points, show_text
from pikepdf import Dictionary, Name

from ppocr.document.sources.document import Document
from ppocr.errors import ImageError

SENTENCE = "The quick brown fox jumps over a lazy dog."
WHOLE_PAGE = [(0, 0, 600, 400)]
NOISE = np.random.default_rng(0).integers(130, 256, (100, 100))


def test_born_digital_page_needs_no_ocr():
    content = load_page(show_text("Total 1,183.25") + show_text("Café – €5", y=130))
    assert get_texts(content) == ["Total 1,183.25", "Café – €5"]
    assert {(line.source, line.confidence) for line in content.lines} == {("pdf", 1)}
    assert content.ocr_regions == []
    assert not content.has_ocr_layer


def test_force_ocr_ignores_text_and_rules():
    content = PdfBuilder().add_page(show_text("Total") + "20 50 m 200 50 l S").load_content(force_ocr=True)
    assert (content.lines, len(content.rules), content.ocr_regions) == ([], 0, WHOLE_PAGE)
    assert content.ocr_image is content.image


@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
@pytest.mark.parametrize("angle", [0, 30, 90, 180, 270])
def test_word_boxes_match_rendered_page(rotation, angle):
    cosine, sine = np.cos(np.radians(angle)), np.sin(np.radians(angle))
    matrix = f"{cosine:.5f} {sine:.5f} {-sine:.5f} {cosine:.5f} 150 100 cm "
    entries = {"Rotate": rotation, "CropBox": [30, 10, 280, 195]}
    (line,) = load_page(matrix + show_text("Help Mill", x=0, y=0, size=16), **entries).lines
    assert line.text == "Help Mill"
    first_word = load_page(matrix + show_text("Help", x=0, y=0, size=16), **entries).image
    direction = np.radians(rotation - angle)
    to_text_frame = np.array([[np.cos(direction), -np.sin(direction)], [np.sin(direction), np.cos(direction)]])
    left, top, right, bottom = measure_points(np.argwhere(first_word[..., 0] < 128)[:, ::-1] @ to_text_frame)
    expected = [(left, top), (right, top), (right, bottom), (left, bottom)]
    assert np.abs(line.words[0].points @ to_text_frame - expected).max() <= 8


@pytest.mark.parametrize("angle_matrix", ["1 0 0 1", "0 1 -1 0", "-1 0 0 -1", "0 -1 1 0"])
def test_separately_painted_characters_form_one_line(angle_matrix):
    characters = [show_text(text, 7.2 * index, 0, font="Mono") for index, text in enumerate("one two") if text != " "]
    random.Random(0).shuffle(characters)
    assert get_texts(load_page(f"{angle_matrix} 150 100 cm " + "".join(characters))) == ["one two"]


def test_reports_font_size_and_style():
    fonts = ["Sans", "Bold", "Italic", "Mono"]
    page = "".join(show_text("Sample", y=80 - 15 * index, size=5, font=font) for index, font in enumerate(fonts))
    content = load_page("2 0 0 2 0 0 cm " + page + show_text("Stroked", y=10, size=5, state="2 Tr 0.1 w"))
    assert [tuple(line.font) for line in content.lines] == [
        (20, False, False, False),
        (20, True, False, False),
        (20, False, True, False),
        (20, False, False, True),
        (20, True, False, False),
    ]


def test_line_is_split_at_wide_gaps_and_vertical_rules():
    row = "BT /Sans 10 Tf 20 150 Td [(Bank) -280 (transfer) -3000 (1,183.25)] TJ ET "
    cells = show_text("12", 20, 100, 10) + show_text("34", 36, 100, 10)
    assert get_texts(load_page(row + cells)) == ["Bank transfer", "1,183.25", "12 34"]
    for rotation in (0, 90, 180, 270):
        assert sorted(get_texts(load_page(cells + "33.5 90 m 33.5 115 l S", Rotate=rotation))) == ["12", "34"]


def test_superscripts_and_subscripts_stay_in_line():
    page = "BT /Sans 12 Tf 20 150 Td (H) Tj /Sans 8 Tf -3 Ts (2) Tj /Sans 12 Tf 0 Ts (O per m) Tj "
    (line,) = load_page(page + "/Sans 8 Tf 5 Ts (3) Tj ET").lines
    assert (line.text, line.font.size) == ("H2O per m3", 24)


@pytest.mark.parametrize("ligature", ["\ufb00", "ff"])
def test_ligature_is_expanded(ligature):
    builder = PdfBuilder().add_font("Ligatures", to_unicode={"H": ligature})
    (line,) = builder.add_page(show_text("oHer", font="Ligatures")).load_content().lines
    assert line.text == "offer"
    assert (np.diff(line.alignment[:, 1]) > 0).all()


@pytest.mark.parametrize("hyphen", ["-", "\xad"])
def test_hyphen_at_line_end_is_kept(hyphen):
    builder = PdfBuilder().add_font("Hyphens", to_unicode={"-": hyphen})
    builder.add_page(show_text("the tra-", font="Hyphens") + show_text("dition", y=136, font="Hyphens"))
    assert get_texts(builder.load_content()) == ["the tra-", "dition"]


def test_overprinted_accent_is_composed():
    page = "BT /Sans 12 Tf 20 150 Td [(caf) -110 <b4> 443 (e and `ls`)] TJ ET"
    assert get_texts(load_page(page)) == ["café and `ls`"]


def test_text_painted_twice_is_read_once():
    texts = [f"Line {index} has all 1100 bolts" for index in range(8)]
    page = "".join(show_text(text, 20 + shift, 180 - 15 * k) for shift in (0, 0.4) for k, text in enumerate(texts))
    assert get_texts(load_page(page)) == texts


def test_no_space_is_inserted_between_han_characters():
    spread = "".join(show_text(text, 20 + 17 * index, font="Han") for index, text in enumerate("年度报告"))
    kerned = f"BT /Han 12 Tf 20 100 Td [<{'合计'.encode('utf-16-be').hex()}> -400 <91d1989d>] TJ ET "
    content = load_page(spread + kerned + show_text("张三 李四", y=50, font="Han"))
    assert get_texts(content) == ["年度报告", "合计金额", "张三 李四"]


def test_vertical_text_is_read_downwards():
    stacked = "".join(show_text(text, 100, 150 - 12 * index, font="Han") for index, text in enumerate("处处闻啼鸟"))
    table_column = "".join(show_text(text, 30, 150 - 16 * index, font="Han") for index, text in enumerate("男女"))
    content = load_page(show_text("春眠不觉晓", 200, 180, font="Column") + stacked + table_column)
    lines = [(line.text, line.vertical) for line in content.lines]
    assert lines == [("春眠不觉晓", True), ("处处闻啼鸟", True), ("男", False), ("女", False)]
    assert measure_points(content.lines[0].points) == pytest.approx([388, 40, 412, 160], abs=4)


@pytest.mark.parametrize("rotation", [90, 180, 270])
def test_vertical_text_on_rotated_page(rotation):
    stacked = "".join(show_text(text, 100, 150 - 12 * index, font="Han") for index, text in enumerate("处处闻啼鸟"))
    content = load_page(show_text("春眠不觉晓", 200, 180, font="Column") + stacked, Rotate=rotation)
    assert sorted(get_texts(content)) == ["处处闻啼鸟", "春眠不觉晓"]


def test_cjk_font_that_is_not_embedded_never_gives_blank_page():
    builder = PdfBuilder().add_page(show_text("增值税发票", font="Han"))
    assert get_texts(builder.load_content()) == ["增值税发票"]
    try:
        outcome = "rendered" if builder.load_content(force_ocr=True).image.min() < 128 else "blank"
    except ImageError as error:  # on a machine without a CJK font
        outcome = str(error)
    assert outcome == "rendered" or "test.pdf: page 1: the font 'STSong-Light' is not embedded" in outcome


def test_font_without_glyphs_or_unicode_is_reported():
    builder = PdfBuilder()
    builder.resources.Font.Han.Encoding = Name("/Identity-H")
    builder.resources.Font.Han.DescendantFonts[0].CIDSystemInfo.Ordering = "Identity"
    with pytest.raises(ImageError, match="page 1: the font 'STSong-Light' is not embedded"):
        builder.add_page(show_text("发票", font="Han")).load_content()
    builder.pdf.pages.remove(p=1)
    content = builder.add_page(show_text("Invoice") + show_text("发票", y=50, font="Han")).load_content()
    assert get_texts(content) == ["Invoice", "\ufffd\ufffd"]


@pytest.mark.parametrize(
    "hidden",
    [
        pytest.param(show_text("secret", y=50, state="3 Tr"), id="invisible mode"),
        pytest.param(show_text("secret", y=50, state="1 g"), id="white on white"),
        pytest.param(show_text("secret", y=50, state="/Clear gs"), id="transparent"),
        pytest.param(show_text("secret", y=50, size=0.01), id="microscopic"),
        pytest.param("10 40 100 30 re f " + show_text("secret", y=50), id="black on black"),
        pytest.param(show_text("secret", y=50) + "q 1 g 10 40 100 30 re f Q", id="under rectangle"),
        pytest.param(show_text("secret", y=50) + "q 100 0 0 30 10 40 cm /Photo Do Q", id="under image"),
        pytest.param("q 200 0 50 50 re W n " + show_text("secret", y=50) + "Q", id="clipped"),
        pytest.param("/Cropped Do", id="outside form"),
        pytest.param(show_text("secret", y=-50), id="off page"),
        pytest.param("/OC /Draft BDC " + show_text("secret") + "EMC", id="hidden layer"),
    ],
)
def test_hidden_text_is_omitted(hidden):
    builder = PdfBuilder().add_image("Photo", NOISE).add_form("Cropped", show_text("secret", y=50), BBox=[0, 0, 9, 9])
    builder.resources.ExtGState = Dictionary(Clear=Dictionary(ca=0))
    if "/OC" in hidden:
        layer = builder.pdf.make_indirect(Dictionary(Type=Name.OCG, Name="Draft"))
        builder.pdf.Root.OCProperties = Dictionary(OCGs=[layer], D=Dictionary(OFF=[layer]))
        builder.resources.Properties = Dictionary(Draft=layer)
    assert get_texts(builder.add_page(show_text("Public") + hidden).load_content()) == ["Public"]


def test_redaction_removes_only_covered_words():
    page = show_text("Paid to Smith today", font="Mono") + "76 146 39 15 re f"
    assert get_texts(load_page(page)) == ["Paid to", "today"]


def test_correction_over_white_out_replaces_old_text():
    page = show_text("100.00") + "q 1 g 10 140 100 30 re f Q " + show_text("250.00")
    assert get_texts(load_page(page)) == ["250.00"]


@pytest.mark.parametrize(
    "page",
    [
        pytest.param("10 140 100 30 re f " + show_text("Shown, too.", state="1 g"), id="white on black"),
        pytest.param(show_text("Shown, too.") + "/Multiply gs 1 1 0 rg 10 140 100 30 re f", id="highlighted"),
        pytest.param(show_text("Shown, too.") + "5 5 290 190 re 9 9 282 182 re f*", id="inside frame"),
        pytest.param(show_text("Shown, too.") + "300 0 0 200 0 0 cm /Watermark Do", id="under watermark"),
        pytest.param(show_text("Shown, too.", state="1 g") + show_text("Shown, too."), id="over white copy"),
        pytest.param(("q 1 g 10 140 99 30 re f Q " + show_text("Shown, too.")) * 3, id="repainted"),
        pytest.param(show_text("Shown, too.", state="1 g 1 Tr"), id="outlined"),
    ],
)
def test_visible_text_is_kept(page):
    builder = PdfBuilder()
    builder.add_image("Watermark", NOISE, SMask=builder.create_image(np.full((100, 100), 40)))
    builder.resources.ExtGState = Dictionary(Multiply=Dictionary(BM=Name.Multiply))
    assert get_texts(builder.add_page(page).load_content()) == ["Shown, too."]


@pytest.mark.parametrize("layer", [show_text("g4rb@ge", state="3 Tr"), show_text("g4rb@ge")])
def test_scan_with_hidden_layer_needs_ocr(layer):
    content = PdfBuilder().add_image("Scan", NOISE).add_page(layer + "300 0 0 200 0 0 cm /Scan Do").load_content()
    assert (content.lines, content.ocr_regions, content.has_ocr_layer) == ([], WHOLE_PAGE, True)


def test_only_images_that_can_hold_text_need_ocr():
    builder = PdfBuilder().add_image("Photo", NOISE).add_image("Strip", NOISE[:1]).add_image("Tint", NOISE[:1, :1])
    icon = "q 12 0 0 12 250 170 cm /Photo Do Q q 80 0 0 40 200 100 cm /Tint Do Q "
    strips = "".join(f"q 100 0 0 1 20 {y} cm /Strip Do Q " for y in range(20, 70))
    content = builder.add_page(icon + strips + show_text("Caption", 30, 40) + show_text("Body")).load_content()
    assert get_texts(content) == ["Caption", "Body"]
    (region,) = content.ocr_regions
    assert region == pytest.approx((40, 260, 240, 360), abs=10)
    assert content.ocr_image.shape == content.image.shape
    assert content.ocr_image[300, 100:200].mean() < 250, "the image is rendered"
    assert content.ocr_image.min() > 100, "the caption is not"
    assert content.image[300:330].min() < 50


def test_text_drawn_as_outlines_needs_ocr():
    glyph = "0 0 m 2 0 l 2 4 l 4 4 7 4 7 7 c 7 10 4 10 2 10 c 0 10 l h 2 6 m 2 8 l 5 8 5 6 2 6 c h f* 1 0 0 1 9 0 cm "
    content = load_page(show_text("Body") + "1 0 0 1 100 50 cm " + glyph * 6)
    (region,) = content.ocr_regions
    assert region == pytest.approx((200, 280, 304, 300), abs=18)


@pytest.mark.parametrize(
    "map_character",
    [
        pytest.param(lambda text: chr(0xE000 + ord(text)), id="private use"),
        pytest.param(lambda text: chr(ord(text) - 29), id="glyph indices"),
        pytest.param(lambda text: chr(ord(text) + 1), id="shifted"),
        pytest.param(lambda text: chr(ord(text) + 0x80), id="mojibake"),
        pytest.param(lambda text: chr(0x7280 + ord(text)), id="han"),
        pytest.param(lambda text: "\ufffd", id="replacement"),
    ],
)
def test_text_with_broken_encoding_needs_ocr(map_character):
    builder = PdfBuilder().add_font("Broken", to_unicode={text: map_character(text) for text in string.ascii_letters})
    content = builder.add_page(show_text("Header") + show_text(SENTENCE, y=50, font="Broken")).load_content()
    assert get_texts(content) == ["Header"]
    ((left, top, right, bottom),) = content.ocr_regions
    assert np.abs(measure_foreground(content.ocr_image) - (left, top, right, bottom)).max() <= 20


@pytest.mark.parametrize("seed", range(20))
def test_shuffled_alphabet_is_detected(seed):
    letters = string.ascii_lowercase
    builder = PdfBuilder().add_font("Broken", to_unicode=dict(zip(letters, random.Random(seed).sample(letters, 26))))  # noqa: B905
    content = builder.add_page(show_text(SENTENCE, font="Broken")).load_content()
    assert (content.lines, content.ocr_regions) == ([], WHOLE_PAGE)


@pytest.mark.parametrize("font", ["Sans", "Bold", "Italic", "Mono"])
def test_correct_encoding_is_accepted(font):
    texts = [string.ascii_lowercase, string.ascii_uppercase, string.digits + "().,:;!?", "àéîõüçñ"]
    page = "".join(show_text(text, y=150 - 20 * index, font=font) for index, text in enumerate(texts))
    assert get_texts(load_page(page)) == texts


@pytest.mark.parametrize("font", ["Sans", "Bold", "Italic", "Mono"])
def test_short_text_in_correct_encoding_is_accepted(font):
    generator = random.Random(0)
    builder = PdfBuilder()
    texts = ["".join(generator.sample(string.ascii_letters + string.digits + ".,", 7)) for _ in range(30)] + ["bold"]
    for text in texts:
        builder.add_page(show_text(text, font=font))
    document = Document(builder.to_bytes())
    assert [get_texts(document.load_content(index)) for index in range(len(texts))] == [[text] for text in texts]


def test_supplementary_plane_characters_are_read():
    builder = PdfBuilder().add_font("Math", to_unicode={"x": "\U0001d465", "W": "\U00020bb7"})
    assert get_texts(builder.add_page(show_text("x = W", font="Math")).load_content()) == ["\U0001d465 = \U00020bb7"]


def test_letter_spacing_does_not_become_spaces():
    page = "".join(show_text(text, 20 + 9.5 * k, font="Mono") for k, text in enumerate("ANNUAL REPORT") if text != " ")
    assert get_texts(load_page(page + show_text("NET SALES", y=100, state="3 Tc"))) == ["ANNUAL REPORT", "NET SALES"]


def test_space_without_advance_is_dropped():
    assert get_texts(load_page("BT /Sans 12 Tf 20 150 Td [(hy ) 278 (phen here)] TJ ET")) == ["hyphen here"]


@pytest.mark.parametrize("curve_count", [4, 8, 16])
def test_circle_before_line_is_bullet(curve_count):
    angles = np.linspace(0, 2 * np.pi, 3 * curve_count + 1)[1:]
    curves = (2 * np.stack([np.cos(angles), np.sin(angles)], axis=1)).reshape(curve_count, 6)
    circle = "2 0 m " + "".join(" ".join(f"{value:.3f}" for value in curve) + " c " for curve in curves) + "f Q "
    page = show_text("First item", x=40) + "q 1 0 0 1 30 154 cm " + circle + "q 1 0 0 1 30 54 cm " + circle
    assert get_texts(load_page(page)) == ["First item", "•"]


def test_private_use_bullet_becomes_bullet():
    builder = PdfBuilder().add_font("Bullets", "ZapfDingbats", to_unicode={"l": "\uf0b7"})
    content = builder.add_page(show_text("l", font="Bullets") + show_text("First item", x=36)).load_content()
    assert (get_texts(content), content.ocr_regions) == (["• First item"], [])


def test_private_use_symbols_are_decoded():
    builder = PdfBuilder().add_font("Symbol", "Symbol", to_unicode={"1": "\uf0b1", "2": "\uf0b3", "3": "\uf06d"})
    assert get_texts(builder.add_page(show_text("123", font="Symbol")).load_content()) == ["±≥μ"]


def test_actual_text_is_accepted():
    page = "".join(
        f"/Span << /ActualText ({word}) >> BDC {show_text(word, y=y)} EMC "
        for word, y in (("bandage", 150), ("jackpots", 130))
    )
    assert get_texts(load_page(page)) == ["bandage", "jackpots"]


@pytest.mark.parametrize("glyph_scale", [0.01, 1])
def test_type3_font_is_read_at_its_painted_size(glyph_scale):
    builder = PdfBuilder()
    heights = {text: 70 if text in "bdhkl" else 45 for text in string.ascii_lowercase}
    glyphs = {f"/a{ord(text)}": f"50 0 0 0 40 {height} d1 0 0 40 {height} re f" for text, height in heights.items()}
    builder.resources.Font.Bitmap = Dictionary(
        Type=Name.Font,
        Subtype=Name.Type3,
        FontBBox=[0, 0, 40, 70],
        FontMatrix=[glyph_scale, 0, 0, glyph_scale, 0, 0],
        CharProcs=Dictionary({name: builder.pdf.make_stream(data.encode()) for name, data in glyphs.items()}),
        Encoding=Dictionary(Differences=[ord("a"), *map(Name, glyphs)]),
        FirstChar=ord("a"),
        LastChar=ord("z"),
        Widths=[50] * 26,
    )
    page = f"BT /Bitmap {0.1 / glyph_scale} Tf 20 150 Td [(blue) {-30000 * glyph_scale} (handles)] TJ ET"
    (line,) = builder.add_page(page).load_content().lines
    assert (line.text, line.font.size) == ("blue handles", pytest.approx(20, rel=0.1))


def test_invisible_text_beside_visible_text_needs_no_ocr():
    content = load_page(show_text("Body") + show_text("watermark id", y=5, state="3 Tr"))
    assert (get_texts(content), content.ocr_regions, content.has_ocr_layer) == (["Body"], [], True)


@pytest.mark.parametrize("form_type", ["acroform", "xfa", "none"])
@pytest.mark.parametrize("has_appearance", [True, False])
@pytest.mark.filterwarnings("ignore:This document has")  # pikepdf notices the missing /AcroForm
def test_filled_form_field_is_read(form_type, has_appearance):
    builder = PdfBuilder()
    entries = {"Type": Name.Annot, "Subtype": Name.Widget, "FT": Name.Tx, "DA": "/Sans 12 Tf 0 g"}
    field = builder.pdf.make_indirect(Dictionary(T="name", V="Ada", F=4, Rect=[100, 100, 250, 120], **entries))
    hidden = builder.pdf.make_indirect(Dictionary(T="id", V="secret", F=32, Rect=[100, 50, 250, 70], **entries))
    if has_appearance:
        field.AP = Dictionary(N=builder.create_form(show_text("Ada", 2, 5), BBox=[0, 0, 150, 20]))
    if form_type != "none":
        builder.pdf.Root.AcroForm = Dictionary(Fields=[field, hidden], DR=Dictionary(Font=builder.resources.Font))
    if form_type == "xfa":
        builder.pdf.Root.AcroForm.XFA = builder.pdf.make_stream(b"<xdp/>")
    builder.add_page(show_text("Name"), Annots=[field, hidden])
    content = builder.load_content()
    assert (get_texts(content), content.size) == (["Name", "Ada"], (600, 400))
    assert builder.load_content(force_ocr=True).image[160:200, 200:500].min() < 100


def get_rules(content):
    """Return the rules in points, with y upwards."""
    return {(x0 / 2, 200 - y0 / 2, x1 / 2, 200 - y1 / 2) for x0, y0, x1, y1 in content.rules.reshape(-1, 4).tolist()}


BORDER = {(20, 50, 120, 50), (20, 80, 120, 80), (20, 80, 20, 50), (120, 80, 120, 50)}


@pytest.mark.parametrize(
    "page, expected",
    [
        pytest.param("120 50 m 20 50 l S", {(20, 50, 120, 50)}, id="stroke"),
        pytest.param("20 49.5 100 1 re f", {(20, 50, 120, 50)}, id="thin rectangle"),
        pytest.param("100 0 0 1 20 49.5 cm /Pixel Do", {(20, 50, 120, 50)}, id="thin image"),
        pytest.param("20 50 100 30 re S", BORDER, id="border"),
        pytest.param("0.9 g 20 50 100 30 re f", BORDER, id="shaded cell"),
        pytest.param("0.9 g 20 50 100 30 re f 25 55 90 10 re f", BORDER, id="nested shading"),
        pytest.param("0.9 g 20 50 100 30 re f 1 G 70 50 m 70 80 l S", BORDER | {(70, 80, 70, 50)}, id="white rule"),
        pytest.param("1 0 0 1 10 20 cm /Outer Do", BORDER, id="nested forms"),
        pytest.param("0 0 70 200 re W n 20 50 m 120 50 l S", {(20, 50, 70.6, 50)}, id="clipped"),
        pytest.param("1 g 1 G 20 50 100 30 re B", set(), id="white on white"),
        pytest.param("20 50 m 120 50 l S 1 g 10 40 200 20 re f", set(), id="covered"),
        pytest.param("20 50 m 120 90 l 130 90 150 90 160 90 c S", set(), id="diagonal and curve"),
    ],
)
def test_finds_ruling_lines(page, expected):
    builder = PdfBuilder().add_image("Pixel", np.zeros((1, 1))).add_form("Inner", "0 0 50 15 re S")
    builder.add_form("Outer", "2 0 0 2 0 0 cm /Inner Do", Matrix=[1, 0, 0, 1, 10, 30])
    rules = sorted(get_rules(builder.add_page(page).load_content()))
    assert np.reshape(rules, (-1, 4)) == pytest.approx(np.reshape(sorted(expected), (-1, 4)), abs=0.1)


def test_text_in_form_xobject_is_positioned():
    builder = PdfBuilder().add_form("Stamp", show_text("Help", 0, 5), Matrix=[2, 0, 0, 2, 10, 30])
    content = builder.add_page("1 0 0 1 40 20 cm /Stamp Do").load_content()
    (line,) = content.lines
    assert line.font.size == 48
    assert np.abs(measure_points(line.points) - measure_foreground(content.image)).max() <= 8


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(30))
def test_random_operators_give_consistent_content(seed):
    generator = random.Random(seed)
    numbers = [0, 0, 1, 1, -1, 0.001, 12, 40, 90, 150, -300, 99999999]
    templates = [
        "# # m",
        "# # l",
        "# # # # re",
        "# # # # # # c",
        "f",
        "S",
        "B*",
        "W n",
        "q",
        "Q",
        "Q",
        "# g",
        "/Photo Do",
    ]
    templates += ["# # # # # # cm", "BT /Sans # Tf # # Td (fi x`e) Tj ET", "BT /Column # Tf # # Td <4e2d6587> Tj ET"]
    templates += ["BT /Mono 9 Tf # # # # # # Tm # Tc # Tz [(a) # (b)] TJ ET", show_text("plain text")]
    operators = " ".join(generator.choices(templates, k=60))
    page = "".join(str(generator.choice(numbers)) if text == "#" else text for text in operators)
    content = PdfBuilder().add_image("Photo", NOISE).add_page(page).load_content()
    assert np.isfinite(content.rules).all()
    for left, top, right, bottom in content.ocr_regions:
        assert 0 <= left < right <= 600
        assert 0 <= top < bottom <= 400
    for line in content.lines:
        assert line.text == line.text.strip()
        assert line.alignment.shape == (len(line.text), 3)
        assert ((line.alignment > -1e-3) & (line.alignment < 1.001)).all()
