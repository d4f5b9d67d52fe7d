"""The document model, its JSON records, and the Markdown, CSV and XLSX writers."""

import csv
import html
import io
import json
import re

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from ppocr import InputError
from ppocr.document.joining import join_wrapped_lines
from ppocr.document.records import parse_page_record
from ppocr.document.types import Block, Cell, Line, Page, Table
from ppocr.document.writers.markdown import render_markdown
from ppocr.document.writers.spreadsheet import CsvWriter, XlsxWriter

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def make_box(left, top, width, height=20):
    return (left, top), (left + width, top), (left + width, top + height), (left, top + height)


def make_block(kind, *texts, **fields):
    lines = [
        Line(text.strip(), 0.9, make_box(10 * (len(text) - len(text.lstrip())), 25 * k, 10 * len(text.strip())), row=k)
        for k, text in enumerate(texts)
        if text
    ]
    return Block(kind, make_box(0, 0, 400, 25 * len(texts)), lines, **fields)


def make_table(rows, top=0):
    """In `rows`, None extends the cell on its left."""
    cells = []
    for row, texts in enumerate(rows):
        for column, text in enumerate(texts):
            if text is not None:
                span = 2 if texts[column + 1 : column + 2] == [None] else 1
                points = make_box(100 * column, top + 20 * row, 100 * span)
                cells.append(Cell(row, column, points, [Line(text, 0.9, points, row=row)] if text else [], 1, span))
    return Table.from_cells(cells, make_box(0, top, 100 * len(rows[0]), 20 * len(rows)))


def make_page(*blocks, number=1, path=None):
    return Page(list(blocks), 600, 800, number, path)


def write_tables(writer_class, *pages):
    file = io.BytesIO()
    writer = writer_class(file)
    for page in pages:
        writer.add_page(page)
    writer.close()
    return file


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (["an exam-", "ple of", "text"], "an example of text"),
        (["state-of-the-", "art COVID-", "19 tests"], "state-of-the-art COVID-19 tests"),
        (["今天天气", "很好，", "OK"], "今天天气很好，OK"),
        (["a dash -", "then well-", "known"], "a dash - then well-known"),
    ],
)
def test_wrapped_lines_are_joined(lines, expected):
    assert join_wrapped_lines(lines) == expected


def test_markdown_renders_each_kind_and_omits_headers():
    page = make_page(
        make_block("header", "Annual report"),
        make_block("heading", "Results", level=2),
        make_block("list_item", "1. First", level=1),
        make_block("list_item", "• Nested", level=2),
        make_block("code", "def f():", "    return 1", "", "f()"),
        make_table([["a", "b"], ["", "x|y"]]),
        make_table([["<b>", None], ["1", "2"]]),
    )
    assert page.to_markdown() == (
        "## Results\n\n1. First\n   - Nested\n\n```\ndef f():\n    return 1\n\nf()\n```\n\n"
        "| a | b |\n| --- | --- |\n|  | x\\|y |\n\n"
        '<table>\n<tr><th colspan="2">&lt;b&gt;</th></tr>\n<tr><td>1</td><td>2</td></tr>\n</table>\n'
    )


MARKUP = [*"\\`*_[]()<>&#!|~-+=:.$ a1", "amp;", "```", "---", "http://a.b", "<script>", "1. ", "[a](b)"]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(MARKUP), min_size=1, max_size=8).map("".join).filter(str.strip))
def test_text_never_becomes_markup(text):
    text = " ".join(text.split())
    for block, pattern in [
        (make_block("paragraph", text), "<p>([^<]*)</p>\n"),
        (make_block("heading", text, level=1), "<h1>([^<]*)</h1>\n"),
        (make_block("list_item", "•" + text, level=1), "<ul>\n<li>([^<]*)</li>\n</ul>\n"),
        (make_block("code", text), "<pre><code>([^<]*)\n</code></pre>\n"),
        (make_table([[text, "b"]]), "(?s)<table>\n<thead>\n<tr>\n<th>([^<]*)</th>\n<th>b</th>.*"),
    ]:
        match = re.fullmatch(pattern, PARSER.render(make_page(block).to_markdown()))
        assert match
        assert html.unescape(match[1]) == text


@pytest.mark.parametrize(("path", "paragraph_count"), [("a.pdf", 1), ("b.pdf", 2)])
def test_paragraph_continues_on_next_page_of_same_file(path, paragraph_count):
    start = make_block("paragraph", "The keeper of the lock planted an", "orchard, which is still being har-")
    first = make_page(start, make_block("footer", "1"), path="a.pdf")
    second = make_page(make_block("header", "Report"), make_block("paragraph", "vested."), number=2, path=path)
    markdown = render_markdown([first, second])
    assert len(markdown.split("\n\n")) == paragraph_count
    assert ("harvested." in markdown) == (paragraph_count == 1)


def test_table_continues_on_next_page_without_its_repeated_header():
    header, row = ["Item", "Price"], ["Tea", "3"]
    pages = [
        make_page(make_table([header, row], top=700)),
        make_page(make_table([header, row, ["Rice", "4"]], top=700), number=2),
        make_page(make_table([["Soup", "5"]]), make_block("paragraph", "Text."), make_table([["a", "b"]]), number=3),
    ]
    text = write_tables(CsvWriter, *pages).getvalue().decode("utf-8-sig")
    assert list(csv.reader(io.StringIO(text))) == [header, row, row, ["Rice", "4"], ["Soup", "5"], [], ["a", "b"]]


def test_csv_quotes_formulas_and_keeps_numbers():
    page = make_page(make_table([["=cmd|x", "@SUM(1)", "-2+3", "-1,200.50", "007123", "-", "金额"]]))
    text = write_tables(CsvWriter, page).getvalue().decode("utf-8-sig")
    assert next(csv.reader([text])) == ["'=cmd|x", "'@SUM(1)", "'-2+3", "-1,200.50", "007123", "-", "金额"]


def test_xlsx_stores_amounts_as_numbers_and_identifiers_as_text():
    texts = ["007123", "6222021234567890123", "13800138000", "=cmd|x", "#N/A"]
    table = make_table([texts, ["1,183.25", "12.5%", "-7", "merged\x01", None]])
    workbook = openpyxl.load_workbook(write_tables(XlsxWriter, make_page(table, make_table([["a", "b"]]))))
    assert workbook.sheetnames == ["Table 1", "Table 2"]
    sheet = workbook["Table 1"]
    assert [(cell.value, cell.data_type) for cell in sheet[1]] == [(text, "s") for text in texts]
    expected = [(1183.25, "#,##0.00"), (0.125, "0.0%"), (-7, "0")]
    assert [(cell.value, cell.number_format) for cell in sheet[2][:3]] == expected
    assert str(sheet.merged_cells) == "D2:E2"


def test_xlsx_without_tables_is_a_valid_workbook():
    assert openpyxl.load_workbook(write_tables(XlsxWriter, make_page())).sheetnames == ["No tables"]


def make_record():
    page = make_page(make_block("heading", "Price list", level=1), make_table([["Tea", None], ["", "3"]]))
    return json.loads(json.dumps(page.to_dict()))


def test_record_round_trips_and_takes_corrections():
    record = parse_page_record(make_record()).to_dict()
    assert parse_page_record(record).to_dict() == record
    assert record["lines"][0]["words"] == make_record()["lines"][0]["words"]
    record["lines"][0]["text"] = ""
    record["lines"][2]["text"] = "8 yuan"
    record["blocks"][1]["cells"][1]["text"] = "Green"
    page = parse_page_record(record)
    assert [block.kind for block in page.blocks] == ["table"]
    assert page.tables[0].to_rows() == [["Tea", ""], ["Green", "8 yuan"]]


@pytest.mark.parametrize(
    ("corrupt", "message"),
    [
        (lambda record: record.pop("width"), "width"),
        (lambda record: record["lines"].pop(), "exactly once"),
        (lambda record: record["blocks"][1]["cells"][0].update(row_span=2), "overlap"),
        (lambda record: record["blocks"][1]["cells"][0].update(row=999_999), "limit"),
    ],
)
def test_invalid_record_is_rejected_with_its_cause(corrupt, message):
    record = make_record()
    corrupt(record)
    with pytest.raises(InputError, match=message):
        parse_page_record(record)
