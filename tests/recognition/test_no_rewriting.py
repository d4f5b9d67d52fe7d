"""Decoding never rewrites a character that the network is confident of."""

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import render_text

from ppocr import DecodeOptions, Recognizer
from ppocr.text.charset import Charset
from ppocr.text.decoder import Decoder


def decode_with_rivals(characters):
    """Decode one frame for each (character, its probability, the rival with the rest), each followed by a blank."""
    charset = Charset(dict.fromkeys("".join(character + rival for character, _, rival in characters)))
    probabilities = np.zeros((2 * len(characters), len(charset)), np.float32)
    probabilities[1::2, 0] = 1
    for frame, (character, probability, rival) in zip(probabilities[::2], characters, strict=True):
        frame[charset.symbols.index(character)] += probability
        frame[charset.symbols.index(rival)] += 1 - probability
    return Decoder(charset, word_prior=1).decode(probabilities)[0]


@pytest.mark.parametrize(
    ("text", "uncertain", "probability", "rival"),
    [
        ("CsCl", "l", 0.7, "I"),
        ("TiAl", "l", 0.7, "I"),
        ("Ti-5Al-2Sn", "l", 0.6, "I"),
        ("合同请交给呂主任", "呂", 0.98, "吕"),
        ("这个问题请咨询吳医生", "吳", 0.98, "吴"),
        ("SIGNALi", "i", 0.65, ""),
        ("TOTAI", "I", 0.91, "L"),
        ("due 1.204.50", ".", 0.6, ","),
    ],
)
def test_decoder_keeps_the_character_that_the_network_prefers(text, uncertain, probability, rival):
    characters = [(character, probability if character == uncertain else 0.97, rival) for character in text]
    assert decode_with_rivals(characters).text == text


@pytest.mark.parametrize(("text", "rival", "expected"), [("SIGNALi", "", "SIGNAL"), ("TOTAI", "L", "TOTAL")])
def test_language_model_resolves_a_near_tie(text, rival, expected):
    characters = [*((character, 1, "") for character in text[:-1]), (text[-1], 0.55, rival)]
    assert decode_with_rivals(characters).text == expected


@settings(derandomize=True, deadline=None, database=None, max_examples=200)
@given(st.data(), st.sampled_from(["the station", "API/v1 12.50", "质量第一", "LiCl"]))
def test_confident_characters_survive_any_rivals(data, meant):
    symbols = st.sampled_from([*meant, "x", "1", "里"])
    characters = [
        (data.draw(symbols), data.draw(st.floats(0.51, 1)), data.draw(st.sampled_from([rival, ""]))) for rival in meant
    ]
    best = decode_with_rivals(characters)
    text_by_frame = dict(zip(best.first, best.text, strict=True))
    for index, (character, probability, _) in enumerate(characters):
        if probability > 0.901:
            assert text_by_frame[2 * index] == character
        elif probability > 0.601:
            assert 2 * index in text_by_frame


@pytest.fixture(scope="module")
def recognizer():
    return Recognizer()


@pytest.mark.parametrize("text", ["CsCl", "TiAl", "Ti-5Al-2Sn", "CRISPRa", "合同请交给呂主任", "这个问题请咨询吳医生"])
def test_recognizer_reads_formulas_and_old_forms_as_printed(recognizer, text):
    face = "Liberation Serif Regular" if text.isascii() else "Noto Sans CJK SC Regular"
    assert recognizer.read(render_text(text, face=face)).text == text


@pytest.mark.parametrize("options", [DecodeOptions(), DecodeOptions(fast=True), DecodeOptions(thorough=True)])
@pytest.mark.parametrize("sigma", [0.5, 3])  # the blur makes the line uncertain, so it gets the red-channel view
def test_red_characters_at_the_end_of_a_black_line_are_kept(recognizer, options, sigma):
    text = "本季度经营利润为亏损"
    image = render_text(text)
    image[:, -85:, 2] = 255
    image[:, -85:] = cv2.GaussianBlur(image[:, -85:], (0, 0), sigma)
    assert recognizer.read(image, options).text == text
