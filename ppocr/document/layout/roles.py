"""The role of each paragraph: heading, list item or caption."""

import re
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from ppocr.document.layout.boxes import Bounds
from ppocr.document.layout.cues import (
    BULLET,
    CAPTION,
    FOOTNOTE,
    NOTE,
    SECTION_NUMBER,
    count_letters,
    is_wordy,
    starts_in_lowercase,
)
from ppocr.document.layout.paragraphs import BOLD_RATIO, Paragraph

_MAX_HEADING_LENGTH = 160  # letters
_MAX_LEVEL = 6
_MINOR_WORDS = frozenset(
    ["a", "an", "and", "as", "at", "by", "for", "from", "in", "of", "on", "or", "the", "to", "vs.", "with"]
)
_CROSS_REFERENCE = re.compile(r"\S*\s+(?:[a-z]+s|is|in|and|below|above)\b|[\d.-]*(?:所示|可|中|显示|给出|为|是)")


class BodyStyle(NamedTuple):
    """The font size and stroke weight of a page's running text."""

    size: float
    weight: float


def assign_roles(paragraphs: list[Paragraph], body: BodyStyle) -> None:
    """Set the `kind` and `level` of the paragraphs of a page's body, which are in reading order."""
    has_fonts = _has_fonts(paragraphs)
    for index in reversed(range(len(paragraphs))):
        paragraph = paragraphs[index]
        if paragraph.kind != "paragraph":
            continue
        previous = paragraphs[index - 1] if index else None
        following = paragraphs[index + 1] if index + 1 < len(paragraphs) else None
        is_in_image = has_fonts and not paragraph.rows[0].font
        if (match := CAPTION.match(paragraph.text)) and not _CROSS_REFERENCE.match(paragraph.text, match.end()):
            paragraph.kind = "caption"
        elif following and not is_in_image and _is_heading(paragraph, previous, following, body):
            paragraph.kind = "heading"
        elif paragraph.rows[-1].is_contents_entry or (paragraph.rows[0].marker and count_letters(paragraph.text) > 1):
            paragraph.kind = "list_item"
    _assign_heading_levels([paragraph for paragraph in paragraphs if paragraph.kind == "heading"], body)
    _assign_list_levels(paragraphs)


def merge_fragments(paragraphs: list[Paragraph], axes: list[Bounds]) -> list[Paragraph]:
    """Join the scattered labels of a figure, or the parts of a displayed formula, into one paragraph."""
    has_fonts = _has_fonts(paragraphs)

    def is_fragment(paragraph: Paragraph) -> bool:
        if paragraph.kind not in ("paragraph", "list_item") or any(is_wordy(box.text) for box in paragraph.boxes):
            return False
        is_in_image = has_fonts and not paragraph.rows[0].font
        is_in_chart = any(axis.top < paragraph.bottom and paragraph.top < axis.bottom for axis in axes)
        return is_in_image or is_in_chart

    merged: list[Paragraph] = []
    for paragraph in paragraphs:
        previous = merged[-1] if merged else None
        if (
            previous
            and previous.column == paragraph.column
            and ((is_fragment(paragraph) and is_fragment(previous)) or _are_one_formula(previous, paragraph))
        ):
            previous.kind, previous.level = "paragraph", 0
            previous.rows += paragraph.rows
        else:
            merged.append(paragraph)
    return [replace(paragraph) for paragraph in merged]  # this measures them again


def _are_one_formula(upper: Paragraph, lower: Paragraph) -> bool:
    """Numerators, denominators and limits are rows that are closer than lines of text can be."""
    if (
        {upper.kind, lower.kind} - {"paragraph", "list_item"}
        or is_wordy(upper.rows[-1].text)
        or is_wordy(lower.rows[0].text)
    ):
        return False
    return 0 < lower.rows[0].center_y - upper.rows[-1].center_y < upper.size


def _has_fonts(paragraphs: list[Paragraph]) -> bool:
    """Whether most of the page is a PDF's own text, so that its recognized text is in images."""
    return sum(len(each.text) if each.rows[0].font else -len(each.text) for each in paragraphs) > 0


def move_footnotes(paragraphs: list[Paragraph], body: BodyStyle) -> list[Paragraph]:
    """Return `paragraphs` with the footnotes of all columns last, where they do not interrupt the text."""
    main: list[Paragraph] = []
    footnotes: list[Paragraph] = []
    bottom = max((paragraph.bottom for paragraph in paragraphs), default=0)
    for _, members in groupby(paragraphs, lambda paragraph: paragraph.column):
        column = list(members)
        start = len(column)
        while start > 1 and column[start - 1].size < 0.92 * body.size and column[start - 1].kind != "table":
            start -= 1
        while start < len(column) and not FOOTNOTE.match(column[start].text):
            start += 1
        if column[-1].bottom < bottom - 3 * body.size or not any(is_wordy(each.text) for each in column[start:]):
            start = len(column)
        main += column[:start]
        footnotes += column[start:]
    return main + footnotes


def _is_heading(paragraph: Paragraph, previous: Paragraph | None, following: Paragraph, body: BodyStyle) -> bool:
    """A heading is worded as a title, and is more prominent than the text that it introduces."""
    text, font = paragraph.text, paragraph.rows[0].font
    size_ratio = paragraph.size / body.size
    is_numbered = bool(SECTION_NUMBER.match(text))
    is_larger = size_ratio > (1.12 if font else 1.22)
    is_smaller = size_ratio < (0.88 if font else 0.8) and paragraph.size < following.size
    is_bold = paragraph.weight > BOLD_RATIO * body.weight
    if not _is_title(paragraph) or is_smaller:
        return False
    if size_ratio > 1.4:
        return following.kind == "heading" or following.size < 0.95 * paragraph.size or is_bold
    is_sentence = text[-1] in ".。:：" and len(text) > (30 if text[-1] in ".。" else 50)
    is_introducing = following.kind != "paragraph" or is_wordy(following.text)
    if is_sentence or not (is_introducing or is_numbered):
        return False
    if previous and previous.top <= paragraph.top < previous.bottom + body.size and _is_bare_caption(previous):
        return False
    is_first = previous is None
    is_far = following.top - paragraph.bottom > 4 * body.size  # as the title of a chart is from the next text
    if is_larger:
        return following.kind == "heading" or following.size < 0.95 * paragraph.size or is_bold
    if (is_far or following.kind == "caption") and not (is_numbered or is_first):
        return False
    if (
        following.kind == "table"
        and not is_numbered
        and paragraph.rows[0].left > following.rows[0].left + 3 * body.size
    ):
        return False  # it is centered over the table, as its title
    if is_bold:
        return len(paragraph.rows) <= 2
    # In the body's font, only the wording and the spacing remain.
    if len(paragraph.rows) > 1 or text[-1] in ".。:：" or count_letters(text) > 70:
        return False
    if is_numbered:
        return not (following.kind == "list_item" and SECTION_NUMBER.match(following.text))
    is_spaced = not previous or previous.column != paragraph.column or paragraph.top - previous.bottom > 0.8 * body.size
    is_distinct = _is_capitalized(text) or bool(font and (font.is_italic or size_ratio > 1.04))
    precedes_text = following.kind == "paragraph" and len(following.rows) > 1 and len(following.text) > 60
    return is_spaced and is_distinct and (precedes_text or (is_first and following.rows[-1].is_contents_entry))


def _is_title(paragraph: Paragraph) -> bool:
    text = paragraph.text
    if len(paragraph.rows) > 3 or not max(3, 0.45 * len(text)) <= count_letters(text) <= _MAX_HEADING_LENGTH:
        return False
    if BULLET.match(text) or NOTE.match(text) or starts_in_lowercase(text) or "=" in text or text[-1] in ",;，；":
        return False
    return not any(row.has_wide_gap or row.is_contents_entry for row in paragraph.rows)


def _is_bare_caption(paragraph: Paragraph) -> bool:
    """Whether it is only a label such as "Table 3", so that the next paragraph is the caption's text."""
    return len(paragraph.text) < 20 and bool(CAPTION.match(paragraph.text))


def _is_capitalized(text: str) -> bool:
    words = [word for word in text.split() if word[0].isalpha() and word not in _MINOR_WORDS]
    return bool(words) and all(word[0].isupper() for word in words) and "," not in text


def _assign_heading_levels(headings: list[Paragraph], body: BodyStyle) -> None:
    """A section number gives the level. Otherwise the size does, so that levels agree between pages."""
    for heading in headings:
        match, size_ratio = SECTION_NUMBER.match(heading.text), heading.size / body.size
        if match and match["subsections"]:
            heading.level = min(2 + match["subsections"].count("."), _MAX_LEVEL)
        elif match and heading.text[0] in "(（":
            heading.level = 3
        elif size_ratio > 1.55:
            heading.level = 1
        elif size_ratio > 1.15 or match or heading.text[0].isdecimal():
            heading.level = 2
        else:
            heading.level = 3


def _assign_list_levels(paragraphs: list[Paragraph]) -> None:
    indents: list[float] = []
    column = None
    for paragraph in paragraphs:
        if paragraph.kind != "list_item" or paragraph.column != column:
            indents, column = [], paragraph.column
        if paragraph.kind == "list_item":
            left = paragraph.rows[0].left
            indents = [*(indent for indent in indents if indent < left - 0.8 * paragraph.size), left]
            paragraph.level = min(len(indents), _MAX_LEVEL)
