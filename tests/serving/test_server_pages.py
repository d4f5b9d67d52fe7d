"""Whole images and PDFs through `ppocr serve`."""

import base64
import csv
import io
import itertools
import json
import subprocess
import sys

import openpyxl
import pytest
from PIL import ExifTags, Image
from server_support import (
    BLANK,
    BOOK,
    CONVERT,
    OCR_DET,
    OCR_REC,
    OCR_SYSTEM,
    PAGES,
    PDF,
    POSTER,
    READ,
    STATEMENT,
    STATEMENT_PARAGRAPH,
    STATEMENT_ROWS,
    STATEMENT_TITLE,
    build_files,
    build_hub_body,
    draw_line,
    draw_page,
    encode_image,
    encrypt_pdf,
    extract_pdf_words,
    make_line_png,
    start_server,
    wait_until,
)
from support import ROOT

from ppocr import Reader
from ppocr.imaging.decode import load_image
from ppocr.serving.page_schema import PagesResponse


@pytest.fixture(scope="module")
def server():
    with start_server("--threads", "2", "--max-images", "40") as client:
        yield client


def post_json_file(server, body, **fields):
    return server.post(CONVERT, files={"files": ("pages.json", json.dumps(body))}, data=fields)


def test_ocr_system_and_ocr_det_return_one_list_per_image(server):
    (page,) = Reader(threads=1).read(POSTER)
    assert page.text == "Room 2025\n4096"
    expected = [
        {
            "confidence": pytest.approx(line.alignment[:, 0].mean(), abs=1e-4),
            "text": line.text,
            "text_region": [*map(list, line.points)],
        }
        for line in page.lines
    ]
    body = server.post(OCR_SYSTEM, json=build_hub_body(POSTER, BLANK, POSTER)).json()
    assert body == {"msg": "", "results": [expected, [], expected], "status": "000"}
    regions = server.post(OCR_DET, json=build_hub_body(BLANK, POSTER)).json()["results"]
    assert regions == [[], [{"text_region": record["text_region"]} for record in expected]]


def test_ocr_system_names_each_unreadable_image(server):
    body = server.post(OCR_SYSTEM, json=build_hub_body(POSTER, b"words", BOOK)).json()
    assert body["status"] == "101"
    assert "images[1]: not a JPEG" in body["msg"]
    assert "images[2]: holds 3 pages" in body["msg"]


@pytest.mark.parametrize(("path", "expected_width"), [(OCR_SYSTEM, 1000), (OCR_DET, 500)])
def test_client_script_draws_the_results(server, tmp_path, path, expected_width):
    (tmp_path / "poster.png").write_bytes(POSTER)
    flags = f"--server_url={server.base_url.join(path)}", "--image_dir=poster.png", "--visualize=true"
    subprocess.run([sys.executable, ROOT / "tools/test_hubserving.py", *flags], cwd=tmp_path, check=True)
    drawing = load_image(tmp_path / "hubserving_result/poster.png")
    assert drawing.shape[1] == expected_width
    assert (drawing[..., 0] != drawing[..., 1]).any()


def test_each_page_gets_a_record_and_a_bad_file_gets_an_error(server):
    records = server.post(PAGES, files=build_files(POSTER, BOOK[:200], BOOK)).json()["results"]
    assert [record.get("text") for record in records] == ["Room 2025\n4096", None, "1001", "2002", "3003"]
    assert records[1].keys() == {"name", "error"}
    assert records[1]["error"].startswith("图1.png: the PDF is truncated or damaged")


def test_form_selects_pages_resolution_characters_and_previews(server):
    form = {"pages": "3", "dpi": 100, "pictures": True, "characters": True, "allow": "0123456789"}
    (record,) = server.post(PAGES, files=build_files(BOOK), data=form).json()["results"]
    assert (record["page"], record["pages"], record["width"]) == (3, 3, 250)
    assert len(record["lines"][0]["characters"]) == 4
    assert load_image(base64.b64decode(record["picture"].partition(",")[2])).shape == (150, 250, 3)


def test_json_holds_blocks_cells_and_words_as_the_schema_describes(server):
    response = server.post(
        PAGES, files=build_files(STATEMENT, POSTER, b""), data={"characters": True, "pictures": True}
    )
    parsed = PagesResponse.model_validate_json(response.content, strict=True, extra="forbid")
    statement = parsed.results[0]
    assert [block.kind for block in statement.blocks] == ["heading", "paragraph", "table"]
    assert [cell.text for cell in statement.blocks[2].cells] == [text for row in STATEMENT_ROWS for text in row]
    assert [word.text for word in statement.lines[0].words] == STATEMENT_TITLE.split()


def test_force_ocr_ignores_the_text_of_a_pdf(server):
    for force_ocr, expected_source in (False, "pdf"), (True, "ocr"):
        (record,) = server.post(PAGES, files=build_files(STATEMENT), data={"force_ocr": force_ocr}).json()["results"]
        assert {line["source"] for line in record["lines"]} == {expected_source}
        assert record["lines"][0]["text"] == STATEMENT_TITLE


@pytest.mark.parametrize("path", [PAGES, PDF])
def test_password_opens_an_encrypted_pdf(server, path):
    files = build_files(encrypt_pdf(BOOK, "密码"))
    for password in "", "wrong":
        response = server.post(path, files=files, data={"password": password})
        assert response.status_code == 422
        assert "password" in response.text
    assert server.post(path, files=files, data={"password": "密码", "pages": "1"}).status_code == 200


def test_pages_are_returned_as_markdown_csv_and_xlsx(server):
    def fetch_document(document_format, *uploads):
        response = server.post(PAGES, files=build_files(*uploads), data={"format": document_format})
        assert response.headers["Content-Disposition"].startswith("attachment")
        return response

    markdown = fetch_document("markdown", STATEMENT)
    assert markdown.headers["Content-Type"] == "text/markdown; charset=utf-8"
    assert markdown.text.startswith(f"# {STATEMENT_TITLE}\n\n{' '.join(STATEMENT_PARAGRAPH)}\n\n| Payer |")
    assert "<!-- 图1.png -->" in fetch_document("markdown", STATEMENT, POSTER).text
    assert list(csv.reader(fetch_document("csv", STATEMENT).content.decode("utf-8-sig").splitlines())) == STATEMENT_ROWS
    sheet = openpyxl.load_workbook(io.BytesIO(fetch_document("xlsx", STATEMENT).content)).active
    assert [cell.value for cell in sheet[2]] == ["Harbour Ltd", "007123", 1183.25]


@pytest.mark.parametrize(
    ("uploads", "document_format", "message"),
    [
        ([POSTER, b""], "markdown", "图1.png: the file is empty"),
        ([BLANK], "xlsx", "no table"),
        ([BLANK], "doc", "format"),
    ],
    ids=["unreadable file", "no table", "unknown format"],
)
def test_incomplete_or_empty_document_is_an_error(server, uploads, document_format, message):
    response = server.post(PAGES, files=build_files(*uploads), data={"format": document_format})
    assert response.status_code == 422
    assert message in response.json()["detail"]


def test_convert_applies_corrections(server):
    body = server.post(PAGES, files=build_files(STATEMENT)).json()
    expected = server.post(PAGES, files=build_files(STATEMENT), data={"format": "markdown"}).text
    assert post_json_file(server, body).text == expected
    next(line for line in body["results"][0]["lines"] if line["text"] == "Cash")["text"] = "现金"
    assert post_json_file(server, body).text == expected.replace("Cash", "现金")


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ([], "pages.json: not a response of /v1/pages"),
        ({"results": [{"name": "a.png", "error": "empty"}]}, "results[0] is an error"),
        ({"results": [{"width": 9, "height": 9, "lines": [{"text": "a"}]}]}, "points"),
    ],
)
def test_convert_names_the_invalid_field(server, body, message):
    response = post_json_file(server, body)
    assert response.status_code == 422
    assert message in response.json()["detail"]


def test_convert_limits_the_total_size_of_tables(server):
    points = [[0, 0], [9, 0], [9, 9], [0, 9]]
    cell = {"row": 0, "column": 0, "row_span": 1000, "column_span": 1000, "points": points, "lines": [0]}
    table = {"kind": "table", "points": points, "lines": [0], "cells": [cell]}
    record = {"width": 9, "height": 9, "lines": [{"text": "a", "points": points}], "blocks": [table]}
    assert post_json_file(server, {"results": [record] * 3}, format="csv").status_code == 413


@pytest.mark.parametrize("path", [PAGES, PDF])
@pytest.mark.parametrize(
    ("uploads", "form", "status", "message"),
    [
        ([BOOK] * 14, {}, 413, "at most 40 pages"),
        ([BOOK], {"pages": "4-"}, 422, "ends at page 3"),
        ([BOOK], {"pages": "one"}, 422, "1-3,7,10-"),
        ([b"P5 9000 8000 255 "], {}, 422, "limit of 64,000,000 pixels"),
        ([POSTER], {"pattern": "("}, 422, "not a valid regular expression"),
    ],
    ids=["page count", "page range", "range syntax", "pixel count", "pattern"],
)
def test_error_response_names_its_cause(server, path, uploads, form, status, message):
    response = server.post(path, files=build_files(*uploads), data=form)
    assert response.status_code == status
    assert message in response.text


def test_searchable_pdf_holds_the_recognized_text(server):
    response = server.post(PDF, files=build_files(POSTER, BOOK), data={"pages": "1-2"})
    assert extract_pdf_words(response.content) == [["Room", "2025", "4096"], ["1001"], ["2002"]]


def test_searchable_pdf_keeps_born_digital_text_once(server):
    response = server.post(PDF, files=build_files(STATEMENT, POSTER))
    assert extract_pdf_words(response.content) == [*extract_pdf_words(STATEMENT), ["Room", "2025", "4096"]]


@pytest.mark.parametrize("has_only_lines", [False, True])
def test_searchable_pdf_holds_the_corrected_text(server, has_only_lines):
    (record,) = server.post(PAGES, files=build_files(POSTER)).json()["results"]
    record["lines"][0]["text"] = "房间"
    record["lines"] += [{"text": text, "points": [[5, 5]] * 4} for text in ("", " ", "x")]
    body = {"results": [{"lines": record["lines"]} if has_only_lines else record]}
    files = [*build_files(POSTER), ("text", ("text.json", json.dumps(body)))]
    assert extract_pdf_words(server.post(PDF, files=files).content)[0][:2] == ["房间", "4096"]
    assert "has 1 pages" in server.post(PDF, files=[*build_files(POSTER), *files]).json()["detail"]


def test_searchable_pdf_holds_no_metadata_of_a_photo(server):
    image = draw_page("Room 2025")
    exif = image.getexif()
    exif[ExifTags.Base.Artist] = "private author"
    exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSMapDatum] = "private position"
    photo = encode_image(image, "JPEG", exif=exif, comment="private comment", xmp=b"private xmp") + b"private trailer"
    assert photo.count(b"private") == 5
    data = server.post(PDF, files=build_files(photo)).content
    assert extract_pdf_words(data) == [["Room", "2025"]]
    assert b"/DCTDecode" in data  # the JPEG is stored uncompressed, so its metadata would be found
    assert b"private" not in data


@pytest.mark.parametrize(
    ("path", "image", "form", "queue_name"),
    [
        (READ, make_line_png("2468 1357 " * 12), {"beam_width": 128, "n_best": 20}, "large"),
        (
            PAGES,
            encode_image(draw_page(*["2468 1357 " * 5] * 12, size=(1200, 1000))),
            {"pattern": "[a-z ]+"},
            "searched",
        ),
    ],
    ids=["crops", "pages"],
)
def test_expensive_request_blocks_no_other_and_ends_on_disconnect(server, path, image, form, queue_name):
    metric = f'ppocr_queued_requests{{lane="{queue_name}"}}'
    request = server.build_request("POST", path, files=build_files(*[image] * 40), data=form)
    with server.send_headers(request) as connection:
        connection.sendall(request.read())
        wait_until(lambda: server.get_metric(metric) == 1)
        body = server.post(OCR_REC, json=build_hub_body(make_line_png("2025"))).json()
        assert body["results"][0][0]["text"] == "2025"
        assert server.post(PAGES, files=build_files(POSTER)).json()["results"][0]["text"] == "Room 2025\n4096"
        assert server.get_metric(metric) == 1
    wait_until(lambda: server.get_metric(metric) == 0)


def test_small_page_overtakes_large_tables_that_occupy_every_thread(server):
    table = Image.new("L", (4000, 5000), 255)
    cell = draw_line("20481.75", 20)
    for left, top in itertools.product(range(20, 3850, 130), range(20, 4950, 36)):
        table.paste(cell, (left, top))
    request = server.build_request("POST", PAGES, files=build_files(encode_image(table)))
    metric = 'ppocr_queued_requests{lane="whole"}'
    with server.send_headers(request) as first, server.send_headers(request) as second:
        first.sendall(request.read())
        second.sendall(request.read())
        wait_until(lambda: server.get_metric(metric) == 2)
        assert server.post(PAGES, files=build_files(POSTER)).json()["results"][0]["text"] == "Room 2025\n4096"
        assert server.get_metric(metric) == 2
    wait_until(lambda: server.get_metric(metric) == 0)
