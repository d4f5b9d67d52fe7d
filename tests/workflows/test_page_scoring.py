"""End-to-end scores of whole images, and the causes of their errors."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ppocr import Line
from ppocr.data.labelled_image import LabelledImage, LabelledRegion
from ppocr.data.sample import ImageFile
from ppocr.text.metrics import normalize_text
from ppocr.workflows.page_errors import find_page_errors, get_region_predictions
from ppocr.workflows.page_evaluation import score_page
from ppocr.workflows.page_scoring import match_page
from ppocr.workflows.scored_text import is_equivalent, split_scored_characters


def create_box(left, top, width, height=20):
    return (left, top), (left + width, top), (left + width, top + height), (left, top + height)


def match_row(labels, prediction, **options):
    """Match one predicted line against labelled boxes that lie side by side within it."""
    regions = [(text, create_box(100 * index, 0, 90)) for index, text in enumerate(labels)]
    return match_page([(prediction, create_box(0, 0, 100 * len(labels)))], regions, **options)


def create_scored_page(labels, predictions):
    regions = tuple(LabelledRegion(box, box, text, False, "Label.txt:1") for text, box in labels)
    image = LabelledImage(ImageFile("a.png"), "Label.txt:1", regions)
    return score_page(image, [Line(text, 1, box) for text, box in predictions])


def find_errors(labels, predictions, rejected_boxes=()):
    page = create_scored_page(labels, predictions)
    return [(error.cause, error.regions) for error in find_page_errors(page._replace(rejected_boxes=rejected_boxes))]


def test_word_labels_match_lines_and_each_character_counts_once():
    words = [("Total", create_box(0, 0, 50)), ("42", create_box(60, 0, 20)), ("absent", create_box(0, 100, 60))]
    lines = [("TOTAL 47", create_box(0, 0, 80)), ("xy", create_box(300, 300, 20)), ("blurred", create_box(0, 200, 60))]
    match = match_page(lines, words, ignored=[create_box(0, 200, 60)])
    assert (match.counts.right, match.counts.read, match.counts.printed) == (6, 9, 13)
    assert (match.missed, match.false, match.misread) == ([2], [1], [1])


@pytest.mark.parametrize(
    ("label", "prediction"),
    [
        ("Total 100", "Total 1000"),
        ("Price 12.50", "Price 1250"),
        ("Balance -40", "Balance 40"),
        ("1250", "12.50"),
        ("40", "-40"),
        ("2,431,359", "2.431.359"),
        ("余额－４０", "余额40"),
        ("-$4.00", "$4.00"),
        ("- 4.00", "4.00"),
        ("4.00-", "4.00"),
        (".50", "50"),
        ("1/2", "12"),
    ],
)
def test_changed_number_is_misread_except_under_benchmark_rule(label, prediction):
    match = match_row([label], prediction)
    assert not is_equivalent(label, prediction)
    assert match.misread == [0]
    assert match.counts.f_score < 1
    assert match_row([label], prediction, ignore_punctuation=True).counts.whole == 1


@pytest.mark.parametrize(
    ("labels", "prediction"),
    [
        (["TOTAL:$12.50"], "Total 12. 50"),
        (["Jan5,2020"], "Jan 5, 2020."),
        (["Jan", "5,", "2020"], "Jan 5, 2020"),
        (["12", "-", "05"], "12-05"),
        (["Dec", "-", "97"], "Dec-97"),
        (["Tel", "-", "555"], "Tel - 555"),
        (["No.5"], "No 5"),
        (["Chapter ..... 5"], "Chapter 5"),
        (["−40"], "-40"),
        (["10", "0.50", "1.00"], "10 0.50 1.00"),
    ],
)
def test_other_punctuation_and_spacing_are_not_errors(labels, prediction):
    match = match_row(labels, prediction)
    assert match.misread == []
    assert match.counts.f_score == 1


@pytest.mark.parametrize(
    ("prediction", "misread"), [("Total 1000", [1]), ("Total 9100", [1]), ("Totals 100", [0]), ("Total 777", [1])]
)
def test_extra_character_is_attributed_to_its_word(prediction, misread):
    assert match_row(["Total", "100"], prediction).misread == misread


def test_misread_word_leaves_its_neighbors_correct():
    words = ["recipient,", "you", "are", "notified", "of", "any", "use"]
    labels = [(word, create_box(100 * index, 0, 90)) for index, word in enumerate(words)]
    page = create_scored_page(labels, [("recipleat, you are notified of any use", create_box(0, 0, 700))])
    assert page.match.misread == [0]
    assert get_region_predictions(page, 0) == ["recipleat,"]


def test_repeated_word_matches_nearest_occurrence():
    labels = [("40", create_box(200, 0, 90)), ("or", create_box(100, 0, 90)), ("40", create_box(0, 0, 90))]
    assert match_page([("40 or 40", create_box(0, 0, 300))], labels).reading_order == [2, 1, 0]


def test_substitution_in_split_line_is_misread():
    pieces = [("Bill", create_box(0, 0, 45)), ("R033", create_box(50, 0, 50))]
    assert find_errors([("Bill RO33", create_box(0, 0, 100))], pieces) == [("misread", [0])]


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.text("01 .,-+$aB½ß一：", min_size=1, max_size=8), min_size=2, max_size=2))
def test_every_lost_point_of_f_score_is_a_listed_error(texts):
    label, prediction = texts
    assert "".join(character.text for character in split_scored_characters(label)) == normalize_text(label)
    assert match_row([label], label).misread == []
    match = match_row([label], prediction)
    if normalize_text(label):
        assert (match.misread == [0]) == (match.counts.f_score < 1)


def test_errors_are_classified_by_pipeline_stage():
    labels = [(text, create_box(0, 30 * row, 100)) for row, text in enumerate(["absent", "faint", "12.50", "3.75"])]
    labels += [(text, create_box(0, 200 + 22 * row, 100)) for row, text in enumerate(["upper", "lower"])]
    labels += [("half of it", create_box(0, 300, 100))]
    predictions = [
        ("1250", create_box(0, 60, 100)),
        ("3", create_box(0, 90, 40)),
        ("75", create_box(50, 90, 50)),
        ("xxxxx", create_box(0, 200, 100, height=42)),
        ("half", create_box(0, 300, 40)),
        ("logo", create_box(300, 0, 50)),
    ]
    assert find_errors(labels, predictions, rejected_boxes=[create_box(0, 30, 100)]) == [
        ("not_detected", [0]),
        ("rejected", [1]),
        ("misread", [2]),
        ("split_or_merged", [3]),
        ("split_or_merged", [4]),
        ("split_or_merged", [5]),
        ("not_detected", [6]),
        ("false_detection", []),
    ]


def test_displaced_run_of_lines_is_one_order_error():
    boxes = [(text, create_box(0, 30 * row, 100)) for row, text in enumerate("abcdef")]
    assert find_errors(boxes, boxes) == []
    assert find_errors(boxes, boxes[4:] + boxes[:4]) == [("out_of_order", [4, 5])]
