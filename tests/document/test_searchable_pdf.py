"""Searchable PDFs, built from given lines: what survives of the input, and what viewers find."""

import base64
import io
import math
import shutil
import zlib

import cv2
import numpy as np
import pikepdf
import pypdfium2 as pdfium
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from output_support import (
    HELVETICA,
    add_scanned_page,
    add_signature,
    add_text_page,
    encode_image,
    extract_with_pdfium,
    extract_with_poppler,
    render_page,
    save_pdf,
)
from pikepdf import Dictionary, Name
from PIL import Image, ImageOps, PngImagePlugin, TiffImagePlugin

from ppocr import ImageError, Line, Page
from ppocr.document.writers import pdf_document
from ppocr.document.writers.pdf_images import strip_jpeg_metadata
from ppocr.document.writers.searchable import PdfOptions, RecognizedDocument, write_searchable_pdf

SIZE = 1200
GRAY = np.tile(np.linspace(60, 250, 400).astype(np.uint8), (200, 1))
COLOR = cv2.resize(np.random.default_rng(0).integers(0, 256, (4, 6, 3), np.uint8), (96, 64))
SENTENCES = [
    "The night train left the northern station a little after ten and",
    "crossed the river by the old iron bridge before it turned towards",
    "the hills where snow had been falling since the early afternoon",
    "列车缓缓驶过铁桥随后转向远处正在下雪的群山之间",
]
EXTRACTORS = [
    extract_with_pdfium,
    pytest.param(extract_with_poppler, marks=pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs Poppler")),
]


def make_line(text, left, top, right, bottom, **fields):
    return Line(text, 1, ((left, top), (right, top), (right, bottom), (left, bottom)), **fields)


def make_page(text="scanned words", size=(400, 200), number=1):
    return Page.from_lines([make_line(text, 20, 20, 300, 50)] if text else [], *size, number=number)


def build_pdf(*documents, **options):
    """Each document is a source, followed by its pages."""
    file = io.BytesIO()
    inputs = [RecognizedDocument(source, "input", pages) for source, *pages in documents]
    write_searchable_pdf(file, inputs, PdfOptions(**options))
    with pikepdf.open(io.BytesIO(file.getvalue()), password=options.get("password", "")) as pdf:
        assert pdf.check_pdf_syntax() == []
    return file.getvalue()


def build_from_lines(lines):
    blank = encode_image(np.full((SIZE, SIZE), 255, np.uint8), dpi=(144, 144))
    return build_pdf((blank, Page.from_lines(lines, SIZE, SIZE)))


def make_scan(page_count=1, **operators):
    pdf = pikepdf.new()
    for index in range(page_count):
        add_scanned_page(pdf, GRAY - index, **operators)
    return pdf


def list_image_streams(data):
    with pikepdf.open(io.BytesIO(data)) as pdf:
        streams = (item for item in pdf.objects if isinstance(item, pikepdf.Stream))
        return sorted(item.read_raw_bytes() for item in streams if item.get("/Subtype") == "/Image")


def locate_characters(data, scale):
    """Return the center of each character on page 1 as displayed, in pixels at `scale` per point."""
    with pdfium.PdfDocument(data) as pdf:
        page = pdf[0]
        text_page, (width, height) = page.get_textpage(), page.get_size()
        converter = pdfium.PdfPosConv(page, (0, 0, round(width * scale), round(height * scale), 0))
        boxes = [text_page.get_charbox(index) for index in range(text_page.count_chars())]
        return np.array([converter.to_bitmap((box[0] + box[2]) / 2, (box[1] + box[3]) / 2) for box in boxes])


def rotate_line(line, degrees):
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    points = (np.array(line.points) - SIZE / 2) @ [[cos, sin], [-sin, cos]] + SIZE / 2
    return Line(line.text, 1, tuple(map(tuple, points.round().astype(int).tolist())), alignment=line.alignment)


@pytest.mark.parametrize("extract", EXTRACTORS)
@pytest.mark.parametrize("degrees", [0, 0.5, 1, 2, -2, 3, -4, 4, 90, 180, 183, 268])
def test_phrases_are_found_in_order_on_rotated_page(extract, degrees):
    lines = [make_line(text, 100, 400 + 44 * row, 1100, 436 + 44 * row) for row, text in enumerate(SENTENCES)]
    data = build_from_lines([rotate_line(line, degrees) for line in lines])
    assert extract(data) == [" ".join(SENTENCES)]
    assert pdfium.PdfDocument(data)[0].get_rotation() == -round(degrees / 90) * 90 % 360


@pytest.mark.parametrize("extract", EXTRACTORS)
def test_vertical_columns_are_found_from_right_to_left(extract):
    texts = ["白日依山尽黄河", "入海流欲穷千里", "目更上一层楼"]
    lines = [
        make_line(text, 800 - 60 * index, 100, 845 - 60 * index, 100 + 40 * len(text), vertical=True)
        for index, text in enumerate(texts)
    ]
    data = build_from_lines(lines)
    assert extract(data) == [" ".join(texts)]
    assert pdfium.PdfDocument(data)[0].get_rotation() == 0
    assert np.abs(locate_characters(data, 2)[:7] - [(822, 120 + 40 * index) for index in range(7)]).max() <= 6


@pytest.mark.parametrize("degrees", [0, 4])
def test_each_character_lies_on_its_print(degrees):
    text, widths = "单号：20260131，合计１２元", [40, 40, 90, *[18] * 8, 20, 60, 60, 40, 40, 40]
    edges = np.cumsum([0, *widths]) / sum(widths)
    alignment = np.column_stack([np.ones(len(text)), edges[:-1], edges[1:]])
    line = rotate_line(make_line(text, 100, 500, 100 + sum(widths), 550, alignment=alignment), degrees)
    data = build_from_lines([line])
    assert extract_with_pdfium(data) == [text]
    expected = [np.mean(character.points, axis=0) for character in line.characters]
    assert np.abs(locate_characters(data, 2) - expected).max() <= 8


@settings(max_examples=30, derandomize=True, deadline=None)
@given(
    st.text(min_size=1, max_size=12),
    st.sampled_from([4, 6, 8]).flatmap(lambda n: st.tuples(*[st.tuples(st.integers(0, 3), st.integers(0, 900))] * n)),
    st.booleans(),
)
def test_any_line_gives_valid_pdf(text, points, vertical):
    data = build_pdf((encode_image(GRAY), Page.from_lines([Line(text, 1, points, vertical)], 400, 200)))
    assert len(extract_with_pdfium(data)) == 1


@pytest.mark.parametrize("rotation", [0, 90, 180, 270, -90])
def test_text_follows_crop_box_and_rotation(rotation):
    pdf = make_scan(after="2 0 0 2 9 9 cm")  # the content leaves its transform behind
    pdf.pages[0].CropBox, pdf.pages[0].Rotate = [108, 64, 18, 10], rotation
    size = (150, 250) if rotation % 180 else (250, 150)
    source = save_pdf(pdf)
    data = build_pdf((source, Page.from_lines([make_line("口口", 20, 30, 100, 70)], *size)))
    assert np.abs(locate_characters(data, 200 / 72) - [(40, 50), (80, 50)]).max() <= 2
    assert np.array_equal(render_page(data, 100), render_page(source, 100))


def test_everything_else_in_pdf_survives():
    pdf = make_scan()
    text_page = add_text_page(pdf, "Exact text")
    pdf.docinfo.Title = "Minutes"
    pdf.attachments["fees.csv"] = b"year,fee"
    pdf.Root.StructTreeRoot = pdf.make_indirect(Dictionary(Type=Name.StructTreeRoot))
    link = Dictionary(Subtype=Name.Link, Rect=[0, 0, 9, 9], A=Dictionary(S=Name.URI, URI="https://example.org/"))
    field = pdf.make_indirect(Dictionary(Subtype=Name.Widget, FT=Name.Tx, T="member", V="Ada", Rect=[0, 0, 1, 1]))
    text_page.Annots, pdf.Root.AcroForm = [link, field], Dictionary(Fields=[field])
    with pdf.open_outline() as outline:
        outline.root.append(pikepdf.OutlineItem("Second page", 1))
    source = save_pdf(pdf)
    document = source, make_page(), make_page("not added", (834, 278), number=2)
    single, combined = build_pdf(document), build_pdf(document, (encode_image(GRAY), make_page("image")))
    assert extract_with_pdfium(single) == ["scanned words", "Exact text"]
    assert extract_with_pdfium(combined) == ["scanned words", "Exact text", "image"]
    for data in single, combined:
        result = pikepdf.open(io.BytesIO(data))
        assert result.attachments["fees.csv"].get_file().read_bytes() == b"year,fee"
        assert [item.title for item in result.open_outline().root] == ["Second page"]
        assert result.pages[1].Annots[0].A.URI == "https://example.org/"
        assert [str(field.value) for field in result.acroform.fields] == ["Ada"]
        assert result.pages[1].Contents.read_bytes() == text_page.Contents.read_bytes()
    result = pikepdf.open(io.BytesIO(single))
    assert result.docinfo.Title == "Minutes"
    assert "/StructTreeRoot" in result.Root


@pytest.mark.parametrize("encoding", ["flate", "none", "ascii85"])
def test_image_streams_are_kept_byte_for_byte(encoding):
    pdf = make_scan()
    image = pdf.pages[0].Resources.XObject.Scan
    if encoding == "none":
        image.write(GRAY.tobytes())
    elif encoding == "ascii85":
        image.write(base64.a85encode(zlib.compress(GRAY)) + b"~>", filter=[Name.ASCII85Decode, Name.FlateDecode])
    source = save_pdf(pdf, compress_streams=False)
    assert list_image_streams(build_pdf((source, make_page()))) == list_image_streams(source)


def test_unselected_pages_leave_nothing_behind():
    pdf = make_scan(2)
    pdf.pages[1].Resources.XObject.Other = pdf.pages[0].Resources.XObject.Scan
    data = build_pdf((save_pdf(pdf), make_page(number=2)))
    assert extract_with_pdfium(data) == ["scanned words"]
    assert [zlib.decompress(stream) for stream in list_image_streams(data)] == [(GRAY - 1).tobytes()]


@pytest.mark.parametrize("kind", ["own", "inline", "form", "covered"])
def test_earlier_ocr_layer_is_kept_unless_forced(kind):
    old_text = "/F1 9 Tf 9 55 Td (old layer) Tj ET"
    stamp = "BT 0 Tr /F1 9 Tf 9 9 Td (stamp) Tj ET"
    before = {"inline": f"BT 3 Tr {old_text}", "form": "/Layer Do", "covered": f"BT {old_text}"}.get(kind, "")
    pdf = make_scan(before=before, after=stamp)
    if kind == "form":
        resources = Dictionary(Font=Dictionary(F1=Dictionary(HELVETICA)))
        form = pdf.make_stream(f"BT 3 Tr {old_text}".encode(), Subtype=Name.Form, BBox=[0, 0, 144, 72])
        form.Resources, pdf.pages[0].Resources.XObject.Layer = resources, form
    source = save_pdf(pdf)
    if kind == "own":
        source = build_pdf((source, make_page("old layer")))
    page = Page.from_lines([make_line("new layer", 20, 20, 300, 50), make_line("stamp", 22, 152, 95, 182)], 400, 200)
    assert extract_with_pdfium(build_pdf((source, page))) == ["old layer stamp"]
    forced = build_pdf((source, page), force_ocr=True)
    assert extract_with_pdfium(forced) == ["new layer stamp"]
    assert np.array_equal(render_page(forced, 200), render_page(source, 200))


def test_signed_pdf_is_refused_unless_allowed():
    add_signature(pdf := make_scan())
    document = save_pdf(pdf), make_page()
    with pytest.raises(ImageError, match="input: the PDF is digitally signed"):
        build_pdf(document)
    assert extract_with_pdfium(build_pdf(document, invalidate_signatures=True)) == ["scanned words"]
    del pdf.Root.AcroForm.Fields[0].V  # a field that is yet to be signed
    assert extract_with_pdfium(build_pdf((save_pdf(pdf), make_page()))) == ["scanned words"]


@pytest.mark.parametrize("is_combined", [False, True])
@pytest.mark.parametrize("password", ["secret", ""])
def test_encrypted_pdf_stays_encrypted(is_combined, password):
    encryption = pikepdf.Encryption(user=password, owner="owner", allow=pikepdf.Permissions(print_highres=False))
    documents = [(encode_image(GRAY), make_page("image"))] if is_combined else []
    data = build_pdf(*documents, (save_pdf(make_scan(), encryption=encryption), make_page()), password=password)
    assert extract_with_pdfium(data, password)[-1] == "scanned words"
    result = pikepdf.open(io.BytesIO(data), password=password)
    assert result.is_encrypted
    assert not result.allow.print_highres
    if password:
        with pytest.raises(pikepdf.PasswordError):
            pikepdf.open(io.BytesIO(data))


@pytest.mark.parametrize("mode", ["RGB", "L", "CMYK"])
@pytest.mark.parametrize("progressive", [False, True])
def test_jpeg_keeps_its_pixels_and_loses_its_metadata(mode, progressive):
    exif = Image.Exif()
    exif[0x013B] = "PRIVATE artist"
    exif.get_ifd(0x8825)[0x12] = "PRIVATE position"
    metadata = {"exif": exif, "comment": "PRIVATE comment", "xmp": b"PRIVATE xmp", "icc_profile": b"PRIVATE profile"}
    image = Image.fromarray(COLOR).convert(mode)
    source = encode_image(image, "JPEG", progressive=progressive, restart_marker_rows=1, **metadata)
    source = source[:-2] + b"\xff\xfe\x00\x09PRIVATE\xff\xd9" + b"PRIVATE trailer\xff\xd9"
    data = build_pdf((source, make_page("", (96, 64))))
    (stream,) = list_image_streams(data)
    assert b"PRIVATE" not in data
    assert np.array_equal(Image.open(io.BytesIO(stream)), Image.open(io.BytesIO(source)))
    assert cv2.absdiff(render_page(data, 150), np.asarray(image.convert("RGB"))).mean() < (40 if mode == "CMYK" else 5)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.integers(2, 700), st.binary(max_size=6), st.booleans())
def test_stripping_damaged_jpeg_terminates_and_is_idempotent(offset, inserted, is_truncated):
    source = encode_image(COLOR[:16, :16], "JPEG")
    stripped = strip_jpeg_metadata(source[:offset] + inserted + (b"" if is_truncated else source[offset:]))
    assert stripped is None or strip_jpeg_metadata(stripped) == stripped


@pytest.mark.parametrize("image_format", ["JPEG", "PNG", "TIFF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation_is_applied(image_format, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    image, options = Image.fromarray(COLOR), {}
    if image_format == "TIFF":
        image, options = Image.fromarray(COLOR[..., 0] > 128), {"compression": "group4"}
    source = encode_image(image, image_format, exif=exif, dpi=(300, 300), **options)
    expected = np.asarray(ImageOps.exif_transpose(Image.open(io.BytesIO(source))).convert("RGB"))
    assert cv2.absdiff(render_page(build_pdf((source, make_page(""))), 300), expected).mean() < 2


def test_damaged_exif_is_ignored():
    source = encode_image(COLOR, "JPEG", exif=b"Exif\0\0not a TIFF header")
    assert render_page(build_pdf((source, make_page("", (96, 64)))), 150).shape == COLOR.shape


@pytest.mark.parametrize(
    ("mode", "image_format", "options"),
    [
        *[(mode, "PNG", {}) for mode in ("1", "L", "P", "RGB", "RGBA")],
        ("RGB", "WEBP", {"lossless": True}),
        ("RGB", "BMP", {"dpi": (150, 150)}),
        ("L", "TIFF", {"compression": "tiff_lzw"}),
        ("1", "TIFF", {"compression": "group3"}),
        ("1", "TIFF", {"compression": "group4", "strip_size": 120}),
        ("1", "TIFF", {"compression": "group4", "tiffinfo": {262: 0}}),
        ("1", "TIFF", {"compression": "group4", "tiffinfo": {266: 2}}),
    ],
)
def test_image_becomes_page_without_loss(mode, image_format, options):
    info = PngImagePlugin.PngInfo()
    info.add_text("Author", "PRIVATE")
    source = encode_image(Image.fromarray(COLOR).convert(mode), image_format, pnginfo=info, **options)
    data = build_pdf((source, make_page("", (96, 64))))
    assert np.array_equal(render_page(data, 150), Image.open(io.BytesIO(source)).convert("RGB"))
    assert b"PRIVATE" not in data


def test_tiff_frames_keep_their_data_and_resolutions():
    file, frames = io.BytesIO(), [((408, 196), (204, 98)), ((150, 150), (75, 75)), ((300, 300), None)]
    with TiffImagePlugin.AppendingTiffWriter(file) as writer:
        for size, dpi in frames:
            image = Image.fromarray(cv2.resize(COLOR[..., 0], size) > 128)
            image.save(writer, "TIFF", compression="group4", **({"dpi": dpi} if dpi else {}))
            writer.newFrame()
        source = file.getvalue()
    data = build_pdf((source, *(make_page("", (300, 300), number) for number in (1, 2, 3))))
    assert [page.get_size() for page in pdfium.PdfDocument(data)] == [(144, 144)] * 3
    assert all(stream in source for stream in list_image_streams(data))


def test_group3_fax_is_not_resampled():
    image = Image.fromarray(cv2.resize(COLOR[..., 0], (408, 196)) > 128)
    data = build_pdf((encode_image(image, "TIFF", compression="group3", dpi=(204, 98)), make_page("", (408, 408))))
    page = pdfium.PdfDocument(data)[0]
    assert page.get_size() == (144, 144)
    assert np.array_equal(next(page.get_objects()).get_bitmap().to_numpy() > 0, image)


def test_malformed_objects_are_tolerated_or_refused():
    outcomes = set()
    for key in "/CropBox", "/Rotate", "/Resources", "/Annots", "/AcroForm", "/Perms", "/Names", "/Outlines", "/Info":
        for value in 1.5, "text", [1], Dictionary(Fields=3, Font=[], First=1):
            pdf = make_scan(before="BT 3 Tr /F1 9 Tf (a) Tj Tj ET /a /b 1 1 1 1 cm 3 Do")
            for owner in pdf.pages[0].obj, pdf.Root, pdf.trailer:
                owner[key] = value
            documents = [RecognizedDocument(save_pdf(pdf), "input", [make_page()])]
            for count in 1, 2:
                try:
                    write_searchable_pdf(io.BytesIO(), documents * count, PdfOptions(force_ocr=True))
                    outcomes.add("written")
                except ImageError as error:
                    outcomes.add(str(error).partition(":")[0])
    assert {"written"} <= outcomes <= {"written", "input"}


def test_spooled_images_give_same_pdf(monkeypatch):
    palette_image = encode_image(Image.fromarray(COLOR).convert("P"))
    documents = (palette_image, make_page()), (save_pdf(make_scan()), make_page())
    expected = build_pdf(*documents)
    monkeypatch.setattr(pdf_document, "MAX_BUFFERED_BYTES", 0)
    assert build_pdf(*documents) == expected
