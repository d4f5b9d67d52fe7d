"""What the text of a line indicates about its role."""

import functools
import re

from ppocr.document.markers import BULLETS
from ppocr.text.charset import count_letter_widths, is_han

_HAN_NUMBER = "[一二三四五六七八九十百]{1,3}"
_ORDINAL = r"(?:\d{1,3}[a-z]?|[a-zA-Z]|[ivx]{2,4}|[IVX]{2,4})"
BULLET = re.compile(rf"[{BULLETS}\ue000-\uf8ff]|[-–—*+o](?:\s|$)")
ENUMERATOR = re.compile(
    rf"{_ORDINAL}[.)](?:\s|$|(?=[\u3400-\u9fff]))|\d{{1,2}}\.(?=[A-Z][a-z])"
    rf"|[(（](?:{_ORDINAL}|{_HAN_NUMBER})[)）]|\[\d{{1,3}}\]"
    rf"|(?:\d{{1,3}}|{_HAN_NUMBER})[、．）]|[①-⒛]"
)
SECTION_NUMBER = re.compile(
    rf"(?:\d{{1,2}}|[A-Z])(?P<subsections>(?:\.\s?\d{{1,2}})+)\.?\s*(?=[A-Z\u3400-\u9fff])"
    rf"|第(?:{_HAN_NUMBER}|\d+)[章节篇部]|{_HAN_NUMBER}、|[(（]{_HAN_NUMBER}[)）]"
    r"|(?i:chapter|part|appendix|section) [\dIVXA-Z]+\b"
)
CAPTION = re.compile(
    r"(?i:fig(?:ure)?|table|tab|exhibit|chart|diagram|graph|plate|scheme|listing|map)\.?\s*"
    r"(?:[A-Z]{0,2}[-.]?\d|[IVX]+\b|:)"
    rf"|[续附]?[图表]表?\s*(?:\d|{_HAN_NUMBER})|续表"
)
NOTE = re.compile(r"(?i:sources?|notes?)\s?[:.]|(?:资料|数据)?来源[:：]|注[:：]")
FOOTNOTE = re.compile(r"[\d*†‡①-⑳¹²³⁴-⁹]{1,3}\.?\s*[^\s\d|]")
FIELD = re.compile(r"[^:：]{1,24}[:：]")
LEADER = re.compile(r"(?:[.·…_] ?){4,}|…{2,}")
PAGE_NUMBER = re.compile(
    r"[-–—·|\s]*(?:(?i:page|p\.)\s*|第\s*)?(?:\d{1,5}|[ivx]{1,6}|[A-Z]-\d{1,3})\s*页?"
    r"(?:\s*(?:of|/|[,，]?\s*共)\s*\d+\s*页?)?[-–—·|\s]*"
)
_NUMBER = re.compile(r"[^\w]*\d[\d\W]*[a-zA-Z]?\W*|[-–—−†‡#*…]+|(?i:n/?a|nd)")
_SENTENCE_END = re.compile(r"[.!?:;。！？：；][\"'”’)）\]」』]*(?:(?<!\d\.)\s?[\d,]{1,5})?$")
_CODE = re.compile(
    r"[{}]\s*$|^[})\]]+[;,]?$|\);$|^[a-z_][\w.]*\(.*\)[:;]?$|^[\w.\[\]]+ [-+:]?= \S"
    r"|^(?:#include|//|\$ |>>> |</?\w+[ >])"
    r"|^(?:def|class|import|from|return|elif|else|try|except|const|let|var|function|public|private)\b.*[:;=(_.]"
    r"|^(?:import|return) \S+$|^(?:if|for|while|with) .*[:{]$"
)
_CACHE_SIZE = 1024  # texts; each stage asks about the same lines
_MIN_WORDY_LENGTH = 14  # letters, where a Han character counts twice


@functools.lru_cache(_CACHE_SIZE)
def count_letters(text: str) -> int:
    letters = "".join(filter(str.isalpha, text))
    return len(letters) if letters.isascii() else count_letter_widths(letters)


@functools.lru_cache(_CACHE_SIZE)
def is_number(text: str) -> bool:
    """Whether the text is an amount, a date or a placeholder for one, with any signs, units and brackets."""
    return len(text) < 40 and bool(_NUMBER.fullmatch(text))


def is_wordy(text: str) -> bool:
    """Whether the text could be a line of running text."""
    letter_count = count_letters(text)
    return letter_count + text.count(" ") >= _MIN_WORDY_LENGTH and letter_count > 0.4 * len(text)


def is_marker(text: str) -> bool:
    """Whether the text is only a list item's marker."""
    return len(text) < 7 and bool(BULLET.fullmatch(text) or ENUMERATOR.fullmatch(text))


def is_code(text: str) -> bool:
    return text[:1].isascii() and bool(_CODE.search(text[:200]))


def ends_sentence(text: str) -> bool:
    return bool(_SENTENCE_END.search(text[-12:]))


def starts_in_lowercase(text: str) -> bool:
    return text[:1].islower() and not ENUMERATOR.match(text) and not BULLET.match(text)


def continues_sentence(text: str, following: str) -> bool:
    """Whether the wording shows that `following` continues `text`. Han text has no such sign but its punctuation."""
    if starts_in_lowercase(following) or text.endswith((",", "，", "、", "-")):
        return True
    return len(text) >= 12 and is_han(text[-1]) and is_han(following[:1])
