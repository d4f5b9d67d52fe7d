import pytest

from ppocr.text.metrics import count_confusions, normalize_text, score_predictions


def test_fold_ignores_case_width_and_punctuation():
    assert normalize_text("ＴＯＴＡＬ 合计：12.50") == "total合计1250"


def test_lost_spaces_show_in_the_strict_score_only():
    scores = score_predictions(["TOTALDUE42", "total due 42"], ["TOTAL DUE 42"] * 2)
    assert (scores.strict, scores.space_blind, scores.folded) == (0, 0.5, 1)


def test_each_row_counts_once_against_its_raw_label():
    scores = score_predictions(["ab"] * 7 + [None, "a", "xb"], ["ab"] * 8 + ["a纡", "ab"])
    assert (scores.lines, scores.strict, scores.empty) == (10, 0.7, 0)
    assert scores.character_error == pytest.approx(4 / 20)
    assert scores.similarity == pytest.approx(0.8)


@pytest.mark.parametrize("truth", ["", "..."])
def test_an_unreadable_image_is_wrong_even_where_an_empty_text_is_right(truth):
    assert score_predictions([""], [truth]).folded == 1
    scores = score_predictions([None], [truth])
    assert (scores.strict, scores.space_blind, scores.folded, scores.similarity) == (0, 0, 0, 0)
    assert scores.character_error == 1


def test_no_rows():
    assert score_predictions([], []).lines == 0


def test_confusions_count_swaps_drops_and_insertions():
    found = count_confusions(["1O5", "2O", "38", "abc", None], ["105", "20", "3.8", "ab", "x"])
    assert found == {("0", "O"): 2, (".", ""): 1, ("", "c"): 1}
