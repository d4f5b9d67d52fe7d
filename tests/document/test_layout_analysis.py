"""Layout analysis of lines and rules whose geometry is known, without any network."""

import random

import cv2
import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from ppocr.document.layout.analysis import analyze_layout
from ppocr.document.records import parse_page_record
from ppocr.document.types import Font, Line, Page, to_points
from ppocr.document.writers.drawing import draw_page
from ppocr.text.charset import count_letter_widths

PAGE_SIZE = 1200, 1600
PROSE = [
    "The ferry left the harbour at seven and",
    "reached the northern shore by noon when",
    "passengers gathered on the deck to look",
    "at the seals.",
]


class PageBuilder:
    """Collects lines in which each letter is half an em wide, and rules."""

    def __init__(self, source="pdf"):
        self.lines, self.rules, self.source = [], [], source

    def add_text(self, text, x, y, size=20, **font):
        right, bottom = x + count_letter_widths(text) * size // 2, y + round(1.2 * size)
        points = (x, y), (right, y), (right, bottom), (x, bottom)
        font = Font(size, **font) if self.source == "pdf" else None
        self.lines.append(Line(text, 1.0, points, source=self.source, font=font))
        return self

    def add_lines(self, texts, x, y, pitch=26, **font):
        for index, text in enumerate(texts):
            if text:
                self.add_text(text.strip(), x + 10 * (len(text) - len(text.lstrip())), y + pitch * index, **font)
        return self

    def add_rows(self, rows, xs, y, pitch=40):
        for index, row in enumerate(rows):
            for x, text in zip(xs, row, strict=False):
                self.add_lines(text.split("\n"), x + 10, y + 8 + pitch * index)
        return self

    def add_rules(self, xs, ys, has_verticals=True):
        self.rules += [[(xs[0], y), (xs[-1], y)] for y in ys]
        self.rules += [[(x, ys[0]), (x, ys[-1])] for x in xs if has_verticals]
        return self

    def analyze_page(self, homography=None, image=None):
        lines, rules = list(self.lines), np.array(self.rules, float).reshape(-1, 2, 2)
        if homography is not None:
            polygons = cv2.perspectiveTransform(np.array([line.points for line in lines], float), homography)
            lines = [Line(line.text, 1.0, to_points(points)) for line, points in zip(lines, polygons, strict=True)]
            rules = cv2.perspectiveTransform(rules, homography) if len(rules) else rules
        random.Random(0).shuffle(lines)
        return Page(analyze_layout(lines, rules, PAGE_SIZE, image), *PAGE_SIZE)


def describe_blocks(page):
    return [(block.kind, block.level, block.text) for block in page.blocks]


def make_homography(degrees, keystone=0.0):
    matrix = np.vstack([cv2.getRotationMatrix2D((600, 800), degrees, 1), [0, 0, 1]])
    return matrix @ np.array([[1, 0, 0], [0, 1, 0], [keystone, keystone / 2, 1]])


@pytest.fixture(params=["pdf", "ocr"])
def builder(request):
    return PageBuilder(request.param)


def test_blocks_get_their_kinds_and_levels(builder):
    builder.add_text("Harbour journal", 100, 40, 16).add_text("7", 600, 1540)
    builder.add_text("Spring report", 100, 200, 40).add_text("1.2 Crossings", 100, 290, is_bold=True)
    builder.add_lines([*PROSE, "  Later that day the weather turned and", "the ferry stayed in port."], 100, 330)
    builder.add_lines(["• Tickets are sold at the office on the", "  quay.", "    • Children travel free"], 100, 520)
    builder.add_lines(["def count(boats):", "    return len(boats)"], 100, 640, is_monospace=True)
    builder.add_text("Figure 2. The route", 100, 900)
    assert describe_blocks(builder.analyze_page()) == [
        ("header", 0, "Harbour journal"),
        ("heading", 1, "Spring report"),
        ("heading", 3, "1.2 Crossings"),
        ("paragraph", 0, " ".join(PROSE)),
        ("paragraph", 0, "Later that day the weather turned and the ferry stayed in port."),
        ("list_item", 1, "• Tickets are sold at the office on the quay."),
        ("list_item", 2, "• Children travel free"),
        ("code", 0, "def count(boats):\n    return len(boats)"),
        ("caption", 0, "Figure 2. The route"),
        ("footer", 0, "7"),
    ]


def test_paragraph_continues_in_the_next_column(builder):
    page = builder.add_lines(PROSE[:3], 100, 300).add_lines(PROSE[1:], 560, 300).analyze_page()
    assert [block.column for block in page.blocks] == [0, 1]
    assert page.text.split("\n") == PROSE[:3] + PROSE[1:]
    assert page.to_markdown() == " ".join(PROSE[:3] + PROSE[1:]) + "\n"


def test_header_and_footer_stay_out_of_the_columns(builder):
    builder.add_text("Journal", 0, 0).add_text("page 7", 760, 0).add_text("footer on the left", 0, 400)
    columns = [[f"running text of column {column}"] * (8 - column) for column in range(3)]
    for column, texts in enumerate(columns):
        builder.add_lines(texts, 290 * column, 80)
    expected = ["Journal page 7", *(text for texts in columns for text in texts), "footer on the left"]
    assert builder.analyze_page().text.split("\n") == expected


def test_table_over_two_columns_keeps_its_rows(builder):
    rows = [["Dragon Well green tea", "76.00"], ["Steamed rice cake", "54.00"], ["Soup dumplings with pork", "32.50"]]
    builder.add_rows(rows, [90, 700], 300, 30).add_lines(PROSE, 100, 405).add_lines(PROSE, 560, 405)
    assert builder.analyze_page().text.split("\n") == [*map(" ".join, rows), *PROSE, *PROSE]


@pytest.mark.parametrize(
    "rows",
    [
        [["Name: Alexandra Hamilton", "Department: Human Resources"], ["Street: Victoria Embankment", "City: York"]]
        * 2,
        [["Name of the owner", "Margaret Holloway"], ["Port of registry", "Saint Peter Harbour"]] * 2,
    ],
)
def test_form_is_read_by_rows(builder, rows):
    assert builder.add_rows(rows, [100, 450], 300).analyze_page().text.split("\n") == [*map(" ".join, rows)]


def test_chat_is_read_from_top_to_bottom(builder):
    for index in range(5):
        builder.add_lines(
            [f"Message {index} is long enough to", "wrap over two lines"], 600 * (index % 2), 300 + 90 * index
        )
    assert [block.text[8] for block in builder.analyze_page().blocks] == list("01234")


def test_sorted_index_is_read_by_columns(builder):
    words = ["anchor", "berth", "buoy", "cabin", "deck", "ferry", "galley", "hull", "keel", "mast"]
    page = builder.add_lines(words[:5], 100, 300).add_lines(words[5:], 400, 300).analyze_page()
    assert page.text.split("\n") == words


def test_table_of_contents_is_a_list(builder):
    rows = [["The harbour and its history", "3"], ["Boats of the northern shore", "17"], ["Winter crossings", "42"]]
    assert [block.kind for block in builder.add_rows(rows, [100, 700], 300).analyze_page().blocks] == ["list_item"] * 3


STATEMENT = [
    ["Date", "Details", "Debit", "Credit", "Balance"],
    ["03 May", "Transfer to savings\naccount", "1,183.25", "", "12,701.61"],
    ["04 May", "Salary", "", "2,400.00", "15,101.61"],
    ["07 May", "Rent", "820.00", "", "14,281.61"],
    ["09 May", "Refund", "", "12.00", "14,293.61"],
]


@pytest.mark.parametrize("ruling", ["grid", "horizontal", "header", "none"])
@pytest.mark.parametrize("homography", [None, make_homography(4), make_homography(90), make_homography(-3, 1e-4)])
def test_table_keeps_empty_and_wrapped_cells(ruling, homography):
    xs, ys = [100, 220, 480, 630, 780, 930], [*range(400, 751, 70)]
    builder = PageBuilder().add_rows(STATEMENT, xs, 400, 70).add_lines(PROSE, 100, 220)
    rule_ys = {"grid": ys, "horizontal": ys, "header": [*ys[:2], ys[-1]], "none": []}[ruling]
    page = builder.add_rules(xs, rule_ys, has_verticals=ruling == "grid").analyze_page(homography)
    assert [block.kind for block in page.blocks] == ["paragraph", "table"]
    assert page.tables[0].to_rows() == [[text.replace("\n", " ") for text in row] for row in STATEMENT]
    assert page.text.split("\n")[5] == "03 May Transfer to savings account 1,183.25 12,701.61"


@pytest.mark.parametrize("has_verticals", [True, False])
@pytest.mark.parametrize("title", ["", "Second quarter"])
def test_stacked_tables_stay_separate(builder, has_verticals, title):
    rows, xs = [["Port", "In", "Out"], ["Dover", "12", "15"], ["Calais", "9", "4"]], [100, 300, 500, 700]
    for top in (400, 590 if title else 545):
        builder.add_rows(rows, xs, top).add_rules(xs, range(top, top + 121, 40), has_verticals)
    assert [table.to_rows() for table in builder.add_lines([title], 100, 550).analyze_page().tables] == [rows, rows]


def describe_merged_cells(table):
    return [
        (cell.text, cell.row_span, cell.column_span) for cell in table.cells if cell.row_span * cell.column_span > 1
    ]


def test_interrupted_rules_merge_cells(builder):
    builder.add_rules([100, 300, 700], [400, 480, 520]).add_rules([300, 500, 700], [440, 520])
    builder.add_text("地区", 160, 428).add_text("销售额", 470, 408)
    page = builder.add_rows([["", "2025", "2026"], ["华东", "12", "15"]], [100, 300, 500], 440).analyze_page()
    assert describe_merged_cells(page.tables[0]) == [("地区", 2, 1), ("销售额", 1, 2)]


def test_short_rule_spans_a_header_over_its_columns(builder):
    rows = [["Port", "In", "Out", "Total"], ["Dover", "12", "15", "27"], ["Calais", "9", "4", "13"]]
    builder.add_rules([100, 800], [400, 480, 560], False).add_rules([300, 550], [440], False)
    page = builder.add_text("Boats", 310, 408).add_rows(rows, [100, 300, 480, 700], 440).analyze_page()
    assert ("Boats", 1, 2) in describe_merged_cells(page.tables[0])


def test_line_across_a_rule_is_split_between_cells(builder):
    builder.add_rules([100, 205, 400], [400, 440, 480]).add_text("Quantity Unit price", 120, 408)
    page = builder.add_rows([["12", "3.50"]], [100, 205], 440).analyze_page()
    assert page.tables[0].to_rows() == [["Quantity", "Unit price"], ["12", "3.50"]]
    assert page.lines[1].points[0] == (210, 408)


def test_chart_with_grid_lines_is_not_a_table(builder):
    builder.add_rules([200, 400, 600, 800], [400, 450, 500, 550]).add_lines(["30", "20", "10", "0"], 165, 388, 50)
    assert (
        not builder.add_rows([["28", "", "25"], ["", "17", "14"], ["4", "6", ""]], [200, 400, 600], 405, 50)
        .analyze_page()
        .tables
    )


def test_receipt_keeps_its_printed_rows_and_its_total(builder):
    header = ["Harbour Cafe", "14 Quay Street, Saint Peter Port", "Tel 555 0100"]
    items = [["Soup of the day with bread", "5.40"], ["Toasted cheese sandwich", "7.25"], ["Tea", "2.80"]]
    builder.add_lines(header, 100, 1290).add_rows(items, [90, 600], 1380).add_rules(
        [90, 700], [1280, 1375, 1500], False
    )
    page = builder.add_rows([["Total", "15.45"]], [90, 600], 1530).analyze_page()
    assert page.text.split("\n") == [*header, *map(" ".join, items), "Total 15.45"]
    assert "15.45" in page.to_markdown()


def test_footnotes_follow_the_last_column(builder):
    builder.add_lines(PROSE * 3, 100, 300).add_lines(PROSE * 3, 560, 300)
    page = builder.add_text("1 The timetable changes in the winter.", 100, 640, 15).analyze_page()
    assert page.blocks[-1].text.startswith("1 The timetable")


def test_line_across_a_narrow_gutter_is_split():
    left, right = "the ferry left the harbour at seven", "and all passengers went on the deck"
    builder = PageBuilder("ocr").add_text(f"{left} {right}", 100, 404)
    for x, text in ((100, left), (460, right)):
        builder.add_lines([text] * 4 + [""] + [text] * 4, x, 300)
    assert builder.analyze_page().text.split("\n") == [left] * 9 + [right] * 9


@pytest.mark.parametrize("degrees", [0, 6])
def test_rules_are_detected_in_an_image(degrees):
    builder = PageBuilder("ocr").add_rules([100, 300, 700], [400, 480, 520]).add_rules([300, 500, 700], [440, 520])
    builder.add_text("Port", 160, 428).add_text("Boats", 320, 408).add_rows(
        [["", "In", "Out"], ["Dover", "12", "15"]], [100, 300, 500], 440
    )
    image = np.full((*PAGE_SIZE[::-1], 3), 230, np.uint8)
    cv2.polylines(image, np.array(builder.rules), False, (60, 60, 60), 2)
    homography, builder.rules = make_homography(degrees), []
    page = builder.analyze_page(
        homography, cv2.warpPerspective(image, homography, PAGE_SIZE, borderValue=(230, 230, 230))
    )
    assert describe_merged_cells(page.tables[0]) == [("Port", 2, 1), ("Boats", 1, 2)]


def test_drawing_shows_the_grid_of_an_unruled_table():
    page = PageBuilder().add_rows(STATEMENT, [100, 220, 480, 630, 780], 400, 70).analyze_page()
    drawing = draw_page(np.full((*PAGE_SIZE[::-1], 3), 255, np.uint8), page)[:, PAGE_SIZE[0] :]
    (left, top), (right, bottom) = next(cell.points[::2] for cell in page.tables[0].cells if not cell.lines)
    assert drawing[top, (left + right) // 2].min() < 128
    assert drawing[(top + bottom) // 2, (left + right) // 2].min() == 255


def test_level_boxes_of_a_skewed_list_keep_their_rows():
    builder = PageBuilder("ocr")
    rows = [[name, str(3 + index)] for index, name in enumerate(["Tea", "Rice", "Egg", "Soup", "Bun", "Jam", "Pie"])]
    for index, (name, price) in enumerate(rows):
        builder.add_text(name, 100, 400 + 36 * index).add_text(price, 500, 375 + 36 * index)
    assert builder.analyze_page().text.split("\n") == [*map(" ".join, rows)]


TEXTS = [
    "1",
    "12.5 7,300 8.25",
    "a line of running text",
    "Total",
    "• item",
    "金额 合计",
    "报告期内公司持续推进产品结构调整",
    "$",
    "Table 1",
    "a ..... 3",
    "-",
]
POSITION = st.integers(0, 12)


@settings(max_examples=250, derandomize=True, deadline=None, phases=[Phase.generate])  # shrinking takes minutes
@given(
    st.sampled_from(["pdf", "ocr"]),
    st.lists(
        st.tuples(st.sampled_from(TEXTS), POSITION, POSITION, st.sampled_from([0, 8, 20, 20, 20, 50])), max_size=40
    ),
    st.lists(st.tuples(st.sets(POSITION, min_size=1), st.sets(POSITION, min_size=1), st.booleans()), max_size=3),
    st.lists(st.sampled_from([0, 0, 0, 0, 0, 0, 1, 2]), min_size=40, max_size=40),
)
def test_no_text_is_lost_or_duplicated(source, texts, lattices, quarter_turns):
    builder = PageBuilder(source)
    for (text, column, row, size), turn_count in zip(texts, quarter_turns, strict=False):
        line = builder.add_text(text, 70 * column + 5, 30 * row + 3, size).lines.pop()
        points = line.points[turn_count:] + line.points[:turn_count]
        builder.lines.append(Line(text, 1.0, points, source=source, font=line.font))
    for columns, rows, has_verticals in lattices:
        builder.add_rules(
            [70 * column for column in sorted(columns)], [30 * row for row in sorted(rows)], has_verticals
        )
    page = builder.analyze_page()
    assert sorted("".join(page.text.split())) == sorted("".join("".join(each[0] for each in texts).split()))
    assert all(line.block == index for index, block in enumerate(page.blocks) for line in block.lines)
    assert parse_page_record(page.to_dict()).text == page.text  # this also checks that cells tile their tables


def test_table_of_4000_cells_is_complete():
    rows = [[f"{row * column}" for column in range(20)] for row in range(200)]
    assert PageBuilder().add_rows(rows, range(0, 1600, 80), 0).analyze_page().tables[0].to_rows() == rows


def test_blanks_to_fill_in_are_not_a_gutter():
    rows = [(PROSE[index], PROSE[(index + 1) % 3]) for index in (0, 1, 2, 0)]
    builder = PageBuilder()
    for index, (before, after) in enumerate(rows):
        y = 300 + 30 * index
        builder.add_text(before, 100, y).add_text(after, 650, y).add_rules(
            [102 + 10 * len(before), 648], [y + 21], False
        )
    assert builder.analyze_page().text.split("\n") == [" ".join(row) for row in rows]
