import functools
import itertools
import math
import re
import string
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import click
import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from ppocr.cli.base import Command
from ppocr.cli.decoding_options import add_decoding_options
from ppocr.errors import InputError
from ppocr.text.charset import Charset
from ppocr.text.ctc import count_required_frames, decode_best_path
from ppocr.text.decoder import DecodeOptions, Decoder, Lexicon
from ppocr.text.emissions import Emissions
from ppocr.text.language_model import DIGIT, LanguageModel, pack_chinese_table
from ppocr.text.language_model_search import search_with_language_model
from ppocr.text.vocabulary import ROOT, STEP, Vocabulary

CHARSET = Charset(string.digits + string.ascii_letters + " .,京沪合计" + "".join(map(chr, range(0x5000, 0x5040))))
SMALL = Charset("ab1")
quick = settings(derandomize=True, deadline=None, database=None, max_examples=60)


def create_frames(*rows):
    """One frame for each {character: probability}, where "" is the blank. The other classes share the rest."""
    table = np.zeros((len(rows), len(CHARSET)), np.float32)
    for frame, row in zip(table, rows, strict=True):
        frame[:] = max(1 - sum(row.values()), 0) / (len(CHARSET) - len(row))
        frame[[CHARSET.symbols.index(symbol) for symbol in row]] = list(row.values())
    return table


def create_line(*characters):
    """Each character, a string or a whole frame, followed by a blank frame."""
    rows = [{c: 0.99, "": 0.005} if isinstance(c, str) else c for c in characters]
    return create_frames(*(frame for row in rows for frame in (row, {"": 0.9999})))


def decode(probabilities, **options):
    return Decoder(CHARSET, DecodeOptions(**options)).decode(probabilities)


def decode_texts(probabilities, **options):
    return [found.text for found in decode(probabilities, **options)]


def sum_all_paths(probabilities):
    totals = Counter()
    rows = probabilities.tolist()
    for path in itertools.product(range(len(SMALL)), repeat=len(rows)):
        totals[SMALL.decode(k for k, _ in itertools.groupby(path))] += math.prod(map(list.__getitem__, rows, path))
    return totals


@st.composite
def outputs(draw):
    generator = np.random.default_rng(draw(st.integers(0, 10**6)))
    return generator.dirichlet([0.5] * len(SMALL), draw(st.integers(1, 4))).astype(np.float32)


def test_greedy_merges_runs_and_keeps_doubles():
    assert decode_best_path(np.eye(3)[[0, 1, 1, 0, 1, 2]]) == ([1, 1, 2], [1, 4, 5], [2, 4, 5])
    assert [count_required_frames(label) for label in ("", "888", [1, 2, 2])] == [0, 5, 4]


def test_a_peak_across_two_frames_keeps_its_probability():
    [found] = decode(
        create_frames({"": 1}, {"a": 0.55, "": 0.45}, {"a": 0.45, "": 0.55}, {"b": 0.9, "": 0.1}, {"b": 1})
    )
    assert (found.text, found.first, found.last) == ("ab", [1, 3], [1, 4])
    assert found.scores == pytest.approx([0.55, 1])
    assert math.exp(found.log_probability) == pytest.approx(1 - 0.45 * 0.55)


@quick
@given(outputs())
def test_the_greedy_estimate_lies_between_the_best_path_and_the_truth(probabilities):
    [found] = Decoder(SMALL).decode(probabilities)
    truth = sum_all_paths(probabilities)[found.text]
    assert probabilities.max(1).prod() - 1e-6 <= math.exp(found.log_probability) <= truth + 1e-6


@quick
@given(outputs(), st.integers(2, 8))
def test_n_best_equals_brute_force(probabilities, n):
    found = Decoder(SMALL, DecodeOptions(n_best=n, beam_width=200)).decode(probabilities)
    expected = dict(sum_all_paths(probabilities).most_common(n))
    assert [h.text for h in found] == list(expected)
    assert [math.exp(h.log_probability) for h in found] == pytest.approx(list(expected.values()), rel=1e-4)


@quick
@given(outputs(), st.sets(st.text("ab1", min_size=1, max_size=4), max_size=8), st.sampled_from([None, "ab"]))
def test_a_lexicon_equals_brute_force(probabilities, entries, allow):
    entries = {"abba", *entries}
    options = DecodeOptions(lexicon=Lexicon(sorted(entries)), allow=allow, n_best=3)
    ranked = [text for text, _ in sum_all_paths(probabilities).most_common()]
    expected = [text for text in ranked if text in entries and not (allow and "1" in text)]
    assert [h.text for h in Decoder(SMALL, options).decode(probabilities)] == expected[:3]


@quick
@given(outputs(), st.sampled_from(["[ab]+1", "a*|b.", "(ab|1){2}", "1{3}", ".*a."]), st.sampled_from([None, "a1"]))
def test_a_pattern_finds_every_match_with_its_true_probability(probabilities, pattern, allow):
    options = DecodeOptions(pattern=pattern, allow=allow, n_best=100, beam_width=200)
    found = Decoder(SMALL, options).decode(probabilities)
    expected = {
        text: total
        for text, total in sum_all_paths(probabilities).items()
        if re.fullmatch(pattern, text) and not (allow and "b" in text)
    }
    assert {h.text: math.exp(h.log_probability) for h in found} == pytest.approx(expected, rel=1e-4)
    for h in found:
        assert len(h.text) == len(h.first) == len(h.last) == len(h.scores)
        assert all(last < first for last, first in zip(h.last, h.first[1:], strict=False))


@pytest.mark.parametrize("options", [{"allow": string.digits}, {"pattern": r"\d+"}, {"pattern": r"\d+|[a-zO]{9}"}])
def test_confusable_characters_are_replaced_not_dropped_and_score_low(options):
    probabilities = create_line("1", {"O": 0.9, "": 0.09, "0": 0.009}, "5", {"l": 0.9, "": 0.099, "1": 0.0009})
    [found] = decode(probabilities, **options)
    assert (found.text, found.first) == ("1051", [0, 2, 4, 6])
    assert found.log_probability < math.log(1e-4)
    assert found.scores == pytest.approx([0.99, 0.009, 0.99, 0.0009])


def test_forbidden_spaces_and_marks_are_dropped_unless_a_confusable_character_is_likelier():
    probabilities = create_line("1", " ", "2", {",": 0.9, ".": 0.09, "": 0.009}, "5")
    assert decode_texts(probabilities, allow=string.digits) == ["125"]
    assert decode_texts(probabilities, allow=string.digits + ".") == ["12.5"]


def test_a_pattern_drops_a_leading_character_when_only_that_fits():
    assert decode_texts(create_line(*"X京A12345"), pattern=r"[\u4e00-\u9fff][A-Z]\d{5}") == ["京A12345"]


def test_a_forced_match_survives_probabilities_of_zero():
    [found] = decode(create_frames(*[{"": 1}] * 40), pattern=r"\d{20}")
    assert len(found.text) == 20
    assert math.isfinite(found.log_probability)


@pytest.mark.parametrize("options", [{"pattern": "888"}, {"pattern": ".{5}"}, {"lexicon": Lexicon(["888", "12345"])}])
def test_nothing_is_returned_when_no_text_fits_the_frames(options):
    assert decode(create_line(*"88"), **options) == []


@pytest.mark.parametrize("options", [{}, {"n_best": 2}, {"allow": "1"}])
def test_a_blank_line_reads_as_empty(options):
    assert decode_texts(create_frames({"": 0.99}, {"": 0.99}), **options)[0] == ""
    assert decode_texts(create_frames(), **options) == [""]


def test_a_long_uncertain_line_does_not_underflow():
    text = "0123456789" * 40
    probabilities = create_line(*({c: 0.1, "": 0.001} for c in text))
    [plain], [searched] = decode(probabilities), decode(probabilities, allow=string.digits, beam_width=2)
    assert plain.text == searched.text == text
    assert plain.first == searched.first
    assert plain.log_probability == pytest.approx(searched.log_probability)
    assert plain.log_probability == pytest.approx(400 * math.log(0.1), rel=1e-3)


@pytest.mark.parametrize(("seen", "entry"), [("helo", "hello"), ("hell", "hello"), ("合计1", "合计 1")])
def test_a_closed_result_is_a_whole_entry(seen, entry):
    assert decode_texts(create_line(*seen), lexicon=Lexicon(["hello", "hellos", "合计 1", "world"])) == [entry]


def test_ignore_case_sums_the_cases_and_returns_the_entry_as_listed():
    probabilities = create_line({"c": 0.3, "C": 0.3, "b": 0.4}, "A", "T")
    [found] = decode(probabilities, lexicon=Lexicon(["bat", "Cat", "cat"]), ignore_case=True)
    assert found.text == "Cat"
    assert math.exp(found.log_probability) == pytest.approx(0.6 * 0.99**2, rel=1e-2)


@pytest.mark.parametrize("options", [{"allow": "act"}, {"pattern": "[a-z]+"}, {}])
def test_ignore_case_without_a_lexicon_keeps_the_case_that_was_read(options):
    assert decode_texts(create_line(*"CaT"), ignore_case=True, **options) == ["CaT"]


@pytest.mark.parametrize(("prior", "text"), [(0, "cot"), (0.79, "cot"), (0.81, "cat"), (1, "cat")])
def test_the_prior_weighs_the_entry_against_the_open_text(prior, text):
    probabilities = create_line("c", {"o": 0.8, "a": 0.2}, "t")
    assert decode_texts(probabilities, lexicon=Lexicon(["cat"]), lexicon_prior=prior) == [text]


def test_mixed_mode_lists_each_text_once_and_keeps_the_open_side_constrained():
    probabilities = create_line("c", {"0": 0.5, "o": 0.3, "a": 0.2}, "t")
    options = {"lexicon": Lexicon(["cat"]), "lexicon_prior": 0.7, "allow": "acot"}
    found = decode_texts(probabilities, n_best=3, **options)
    assert found[:2] == ["cat", "cot"]
    assert len(set(found)) == 3


def test_entries_outside_the_dictionary_are_counted(monkeypatch):
    warnings = []
    monkeypatch.setattr("ppocr.text.search.log.warning", lambda message, *values: warnings.append(message % values))
    assert decode_texts(create_line(*"cat"), lexicon=Lexicon(["cat", "café"])) == ["cat"]
    assert "skipped 1 of 2" in warnings[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (lambda: {"lexicon": Lexicon(["", " "])}, "no entries"),
        (lambda: {"lexicon": Lexicon("words.txt")}, "from_file"),
        (lambda: {"lexicon": ["cat"]}, "takes a Lexicon"),
        (lambda: {"lexicon": Lexicon(["café"])}, "outside the model's dictionary"),
        (lambda: {"lexicon": Lexicon(["cat"]), "pattern": r"\d+"}, "no entry fits"),
        (lambda: {"lexicon": Lexicon(["cat"]), "lexicon_prior": math.nan}, "from 0 to 1"),
        (lambda: {"lexicon_prior": 0.5}, "needs a lexicon"),
        (lambda: {"allow": ""}, "empty"),
        (lambda: {"n_best": 0}, "from 1 to"),
        (lambda: {"beam_width": 10**6}, "from 1 to"),
    ],
)
def test_unusable_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        Decoder(CHARSET, DecodeOptions(**options()))


def test_threads_can_share_a_decoder():
    words = ["".join(letters) for letters in itertools.product("abcd", repeat=3)]
    decoder = Decoder(CHARSET, DecodeOptions(lexicon=Lexicon(words), n_best=2))
    with ThreadPoolExecutor(4) as pool:
        assert [found[0].text for found in pool.map(decoder.decode, (create_line(*word) for word in words))] == words


def test_the_flags_arrive_as_one_hashable_argument(tmp_path):
    seen = set()

    @click.command(cls=Command)
    @click.option("--before")
    @add_decoding_options
    @click.argument("path")
    def command(path, before, decoding):
        seen.add(decoding)

    words = tmp_path / "words.txt"
    words.write_bytes("\ufeff合计\r\n\r\nNew York \r\n".encode())
    runner = CliRunner()
    runner.invoke(command, ["a.png"])
    runner.invoke(command, ["a.png", "--lexicon", str(words), "--ignore-case", "--n-best", "3"])
    lexicon = Lexicon(["合计", "New York"])
    assert seen == {DecodeOptions(), DecodeOptions(lexicon=lexicon, ignore_case=True, n_best=3)}
    assert "Error: a lexicon prior needs" in runner.invoke(command, ["a.png", "--lexicon-prior", "1"]).output
    assert "none.txt" in runner.invoke(command, ["a.png", "--lexicon", str(tmp_path / "none.txt")]).output


def create_uncertain_line(text, index, seen, meant, probability=0.3):
    return create_line(
        *({seen: 0.98 - probability, meant: probability} if k == index else c for k, c in enumerate(text))
    )


def decode_with_language_model(probabilities, **options):
    return Decoder(CHARSET, DecodeOptions(**options), word_prior=1).decode(probabilities)


@pytest.mark.parametrize(
    ("meant", "index", "seen"),
    [("SQUARE", 1, "O"), ("the Better way", 4, "R"), ("合计 12", 1, "京"), ("TOTAL", 1, "0")],
)
def test_language_model_corrects_an_uncertain_character_but_keeps_what_is_clear(meant, index, seen):
    misspelt, probabilities = (
        meant[:index] + seen + meant[index + 1 :],
        create_uncertain_line(meant, index, seen, meant[index]),
    )
    [found] = decode_with_language_model(probabilities)
    assert (found.text, found.first, found.log_probability > -0.7) == (meant, list(range(0, 2 * len(meant), 2)), True)
    assert (
        decode_with_language_model(create_uncertain_line(meant, index, seen, meant[index], probability=0.004))[0].text
        == misspelt
    )
    for options in ({"word_prior": False}, {"pattern": ".*"}, {"allow": meant + seen}):
        assert decode_with_language_model(probabilities, **options)[0].text == misspelt
    assert decode_texts(probabilities) == [misspelt]
    first, second = decode_with_language_model(probabilities, n_best=2)
    assert (first, second.text, second.log_probability < first.log_probability) == (found, misspelt, True)


@pytest.mark.parametrize(("code", "index", "rival"), [("5008", 0, "S"), ("B8A7", 1, "B"), ("京A12345", 2, "I")])
def test_language_model_leaves_numbers_and_codes(code, index, rival):
    assert (
        decode_with_language_model(create_uncertain_line(code, index, code[index], rival, probability=0.45))[0].text
        == code
    )


def read_with_rival(text, index, rival, probability):
    """`text` is read with the prior, where frame `index` of its characters and the blanks between them has a rival."""
    symbols = ["", *dict.fromkeys(text + rival)]
    probabilities = np.eye(len(symbols), dtype=np.float32)[[k for c in text for k in (symbols.index(c), 0)]]
    probabilities[index] *= 1 - probability
    probabilities[index, symbols.index(rival)] += probability
    probabilities[0, :2] = 0.3, 0.7  # a doubt elsewhere, so that the prior is consulted
    return Decoder(CHARSET, word_prior=1).decode(Emissions(probabilities, symbols))[0].text


@pytest.mark.parametrize(
    ("text", "index", "rival", "probability"),
    [
        ("https://github.com", 7, ":", 0.45),
        ("the notebookcase", 23, " ", 0.45),
        ("the water-proof", 18, "", 0.45),
        ("see googie.net", 16, "l", 0.45),
        ("to jon.smlth@mail", 18, "i", 0.45),
        ("take LASIX", 18, "K", 0.015),
        ("Herr Müller", 12, "u", 0.3),
        ("a code X1O7", 18, "0", 0.3),
        ("some 10l", 14, "1", 0.05),
        ("到中国 人民", 6, "", 0.45),
        ("看产品 服务", 6, "", 0.45),
        ("see g00gle.com", 10, "o", 0.45),
    ],
)
def test_language_model_adds_no_mark_and_leaves_addresses_and_clear_print(text, index, rival, probability):
    assert read_with_rival(text, index, rival, probability) == text


@pytest.mark.parametrize(
    ("seen", "index", "rival", "text"),
    [
        ("two colum ns", 18, "", "two columns"),
    ],
)
def test_language_model_removes_an_uncertain_space_inside_a_word(seen, index, rival, text):
    assert read_with_rival(seen, index, rival, 0.45) == text


def test_a_narrow_beam_keeps_a_word_whose_letters_are_each_unlikely():
    symbols = ["", *"directoyxzq"]
    probabilities = np.zeros((18, len(symbols)), np.float32)
    probabilities[1::2, 0] = 1
    for index, letter in enumerate("directory"):
        probabilities[2 * index, -3:] = 0.28 if index in (3, 5, 7) else 0.03
        probabilities[2 * index, symbols.index(letter)] = 1 - probabilities[2 * index].sum()
    emissions = Emissions(probabilities, symbols)
    path, _ = search_with_language_model(emissions, Decoder(CHARSET).decode_greedy(emissions), LanguageModel(1), 3)
    assert "".join(symbols[k] for k in path.classes) == "directory"


@quick
@given(
    st.dictionaries(st.text("abc", min_size=1, max_size=4), st.integers(1, 255), min_size=1),
    st.text("abcd", max_size=5),
)
def test_a_trie_holds_its_words_and_no_others(levels, other):
    trie = Vocabulary.from_log_odds({word: level * STEP for word, level in levels.items()}, {})
    for text in (*levels, other):
        node = functools.reduce(trie.find_child, text.encode(), ROOT)
        assert trie.as_word[node] == levels.get(text, 0)
        assert (node == trie.outside) == (text != "" and not any(word.startswith(text) for word in levels))


def test_only_a_whole_word_keeps_the_odds_of_its_start():
    odds = LanguageModel(1).compute_log_odds
    assert odds("restaurant") > 5
    assert odds("restaurantx") == pytest.approx(0, abs=1e-9) == odds("restaurant7")
    assert odds("café menu") == pytest.approx(odds("CAFE") + odds("Menu"))


def test_language_model_knows_traditional_chinese():
    assert read_with_rival("在臺彎", 4, "灣", 0.2) == "在臺灣"


@pytest.mark.parametrize(
    ("frames", "text"), [("-国-国-", "国"), ("-国--国-", "国国"), ("-国-中-", "国中"), ("-l-l-国", "ll国")]
)
def test_a_wide_character_seen_on_two_close_frames_is_read_once(frames, text):
    charset = Charset("l国中")
    probabilities = np.eye(4, dtype=np.float32)[["-l国中".index(frame) for frame in frames]] * 0.996 + 0.001
    (emissions := Emissions(probabilities, charset.symbols)).merge_duplicate_spikes()
    assert Decoder(charset).decode_greedy(emissions).text == text
    assert probabilities.sum(1) == pytest.approx(1)


@pytest.mark.parametrize(
    ("frames", "text"), [("5-°-℃-", "5℃"), ("-Ⅵ-I-", "Ⅵ"), ("5-°-C-", "5°C"), ("Ⅵ I", "Ⅵ I"), ("℃--------C", "℃C")]
)
def test_a_sign_that_also_shows_as_its_parts_is_read_once(frames, text):
    charset = Charset("5°℃CⅥI ")
    probabilities = np.eye(8, dtype=np.float32)[["-5°℃CⅥI ".index(frame) for frame in frames]] * 0.992 + 0.001
    (emissions := Emissions(probabilities, charset.symbols)).remove_decomposed_spikes()
    assert Decoder(charset).decode_greedy(emissions).text == text


def test_windows_with_different_classes_join():
    first, second = Emissions(np.array([[0.1, 0.9]]), ["", "b"]), Emissions(np.array([[0, 0.8, 0.2]]), ["", "a", "b"])
    probabilities, symbols = Emissions.concatenate([first, second])
    assert (symbols, probabilities) == (["", "b", "a"], pytest.approx(np.array([[0.1, 0.9, 0], [0, 0.2, 0.8]])))


@quick
@given(outputs(), st.booleans())
def test_without_pruning_the_search_is_exact_among_words_and_never_overconfident(probabilities, all_are_words):
    text_probabilities = sum_all_paths(probabilities)
    words = {text.replace("1", DIGIT): 0 for text in text_probabilities if all_are_words} | {"ab": 2, "b": 1, "bab": 4}
    prior = LanguageModel(1, (Vocabulary.from_log_odds(words, {"a": 1, "ba": 3, "bab": 2}), pack_chinese_table({})))
    weights = {text: p * math.exp(prior.compute_log_odds(text)) for text, p in text_probabilities.items()}
    emissions = Emissions(probabilities, SMALL.symbols)
    unlimited = {"CONFIDENT_PROBABILITY": 2, "_MAX_REMOVABLE_PROBABILITY": 2, "LITERAL": re.compile("(?!)")}
    with mock.patch.multiple("ppocr.text.language_model_search", MIN_PROBABILITY=0, _BEAM_THRESHOLD=0, **unlimited):
        path, score = search_with_language_model(emissions, Decoder(SMALL).decode_greedy(emissions), prior, 10_000)
    weight, whole = weights[SMALL.decode(path.classes)], sum(weights.values())
    assert math.exp(score) <= weight / whole * 1.0001
    if all_are_words:
        assert weight == pytest.approx(max(weights.values()))
        assert math.exp(score) == pytest.approx(weight / whole, rel=1e-4)


def test_language_model_on_a_very_long_line_neither_overflows_nor_loses_words():
    probabilities = np.vstack([create_uncertain_line("SQUARE ", 1, "O", "Q")] * 600)
    [found] = decode_with_language_model(probabilities)
    assert (found.text, math.isfinite(found.log_probability)) == ("SQUARE " * 600, True)
