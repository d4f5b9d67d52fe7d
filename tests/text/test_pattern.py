import itertools
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ppocr.errors import InputError
from ppocr.text.automaton import accepts_text
from ppocr.text.charset import Charset
from ppocr.text.pattern import Pattern

CHARSET = Charset("aA1 京")
TEXTS = ["".join(text) for n in range(4) for text in itertools.product(CHARSET.characters, repeat=n)]
ATOMS = ["a", "A", "1", "z", ".", "", "[^a]", "[a1]", r"[^\d ]", r"\d", r"\w", r"\S", r"(?a:\w)", r"[\u4e00-\u9fff]"]
REPEATS = ["*", "+", "?", "*?", "{2}", "{0,2}", "{2,}", "{0}"]
BODIES = st.recursive(
    st.sampled_from(ATOMS),
    lambda inner: st.one_of(
        st.builds("{}{}".format, inner, inner),
        st.builds("({}|{})".format, inner, inner),
        st.builds("(?:{}){}".format, inner, st.sampled_from(REPEATS)),
        st.builds("(?i:{})".format, inner),
    ),
    max_leaves=5,
)


@settings(derandomize=True, deadline=None, database=None, max_examples=200)
@given(BODIES, st.sampled_from(["{}", "^{}$", r"\A{}\Z", "(^{}$)|^1$"]), st.booleans())
def test_a_pattern_accepts_what_re_does(body, anchors, ignore_case):
    pattern = anchors.format(body)
    expected = list(filter(re.compile(pattern, re.I if ignore_case else 0).fullmatch, TEXTS))
    try:
        automaton = Pattern(CHARSET, pattern, None, ignore_case)
    except InputError as error:
        assert "matches no text" in str(error)
        assert not any(expected)
        return
    assert [text for text in TEXTS if accepts_text(automaton, CHARSET.encode(text))] == expected
    assert min(automaton.count_missing(automaton.start), 4) == (len(expected[0]) if expected else 4)


@pytest.mark.parametrize(
    ("pattern", "allow", "message"),
    [
        ("(a", None, "not a valid"),
        ("a{99999999999999999999}", None, "not a valid"),
        (r"(a)\1", None, "back-references"),
        ("(?=a)a", None, "look-ahead"),
        ("a^a", None, "anchors"),
        ("(a$)+", None, "anchors"),
        (r"\ba", None, "anchors"),
        ("a++", None, "possessive"),
        ("a{1001}", None, "too large"),
        ("((a{99}){99}){99}", None, "too large"),
        ("a(){999999999}", None, "too large"),
        ("z{999999999}a", None, "too large"),
        ("a" * 2001, None, "too large"),
        ("(" * 900 + "a" + ")" * 900, None, "too large"),
        ("a+z", None, "dictionary"),
        (r"\d+", "a", "allowed characters"),
        (None, "xyz", "none of the allowed"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_an_unusable_pattern_is_refused_with_its_cause(pattern, allow, message):
    with pytest.raises(InputError, match=message):
        Pattern(CHARSET, pattern, allow)


def test_a_pattern_with_exponentially_many_states_works():
    automaton = Pattern(CHARSET, ".*a.{200}", None)
    assert accepts_text(automaton, CHARSET.encode("1a" + "A" * 200))
    assert not accepts_text(automaton, CHARSET.encode("a1" + "A" * 200))
