"""The report's sections on whole images: the scores, every end-to-end error by cause, and the annotated images."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from html import escape
from pathlib import PurePath

import cv2
import numpy as np
from numpy.typing import ArrayLike

from ppocr.errors import ImageError
from ppocr.workflows import html
from ppocr.workflows.page_errors import PageError, PageErrorCause, find_page_errors, get_region_predictions
from ppocr.workflows.page_evaluation import ScoredPage, sum_page_counts
from ppocr.workflows.tables import CAUSE_TITLES, tabulate_page_errors, tabulate_page_scores

type _Outline = tuple[ArrayLike, tuple[int, int, int]]  # a polygon and its BGR color

_RED, _BLUE, _GREEN = (50, 50, 225), (230, 110, 20), (70, 160, 30)
_MAX_ANNOTATED_IMAGES = 100
_MAX_ANNOTATED_PIXELS, _MAX_ANNOTATED_SIDE = 1_200_000, 16_000
_CROP_LINE_HEIGHT, _MAX_CROP_WIDTH, _MAX_CROP_HEIGHT = 28, 1000, 200  # pixels
_MIN_ORDERED_FRACTION = 0.5  # with fewer boxes in the labels' order, the labels are probably not in reading order
_DEFINITIONS = {
    "Precision": "The fraction of the predicted characters that are correct. Extra text lowers it.",
    "Recall": "The fraction of the labelled characters that were read correctly. Lost text lowers it.",
    "Character F-score": "The harmonic mean of precision and recall: 100% means nothing extra and nothing lost.",
    "Characters": "Letters, digits and Han characters, ignoring case and spaces. A digit is correct only with its "
    "sign, point or separator, so 1250 for 12.50 is an error. Other punctuation is ignored.",
    "Boxes in the labels' order": "Boxes that were read directly after the one that the labels list before them.",
    "Boxes missed, false boxes": "Labelled boxes that no predicted line overlaps, and lines that overlap no label.",
}
_ADVICE = {
    PageErrorCause.UNREADABLE_IMAGE: "Their boxes count as missed. Repair the files, or remove their labels.",
    PageErrorCause.NOT_DETECTED: "The detector found no line here, or only a part of one. Use a higher resolution "
    "for small text, or tune the detector with ppocr finetune.",
    PageErrorCause.FALSE_DETECTION: "Text was read where the labels have none. If it is real text, label it or mark "
    "it ###. Otherwise tune the detector with ppocr finetune.",
    PageErrorCause.SPLIT_OR_MERGED: "The text is wrong, and the detector cut the line into pieces or joined it with "
    "another row. Tune the detector with ppocr finetune.",
    PageErrorCause.MISREAD: "The line was found, but a character is wrong, missing or extra, or a number's sign, point "
    "or separator is. Check the label, then try --thorough, or tune the recognizer with ppocr finetune.",
    PageErrorCause.REJECTED: "The detector found a box, but the recognizer's scores were too low to keep it as text. "
    "Try --thorough, or tune the recognizer with ppocr finetune.",
    PageErrorCause.OUT_OF_ORDER: "These boxes were read at another position than the labels list them. This does not "
    "affect the F-score, and is an error only if the labels are in reading order.",
}


def render_page_report(pages_by_model: Mapping[str, Sequence[ScoredPage]]) -> str:
    """Render every model's scores, and the first model's errors."""
    model, pages = next(iter(pages_by_model.items()))
    rows: dict[PageErrorCause, list[str]] = {cause: [] for cause in PageErrorCause}
    annotated_images: list[str] = []
    affected_count = 0
    for page in sorted(pages, key=_count_character_errors, reverse=True):
        errors = find_page_errors(page)
        if not errors:
            continue
        affected_count += 1
        image, anchor = None, None
        with suppress(ImageError):  # `page.error` has the cause
            image = page.image.load()
        if image is not None and len(annotated_images) < _MAX_ANNOTATED_IMAGES:
            anchor = f"image{len(annotated_images)}"
            annotated_images.append(_render_annotated_image(page, errors, image, anchor))
        for error in errors:
            include_crop = len(rows[error.cause]) < html.MAX_CROPS_PER_GROUP
            rows[error.cause].append(_render_error(error, image if include_crop else None, anchor))

    counts = {name: sum_page_counts(scored_pages) for name, scored_pages in pages_by_model.items()}
    tables = html.render_columns(
        html.render_table(tabulate_page_scores(counts)), html.render_table(tabulate_page_errors(pages_by_model))
    )
    text_error_count = sum(len(rows[cause]) for cause in rows if cause != PageErrorCause.OUT_OF_ORDER)
    parts = [
        html.render_section(
            "Whole images",
            f"{len(pages):,} images, read end to end as ppocr read does.",
            tables + html.render_definitions(_DEFINITIONS),
        ),
        html.render_section(
            f"Errors in the text: {text_error_count:,}",
            f"All of {model}'s, by cause, followed by any differences in order. "
            "Labelled boxes are outlined in red, and predicted lines in blue.",
        ),
        html.render_groups("pages", _group_rows(rows, counts[model].compute_scores()["order"])),
    ]
    if annotated_images:
        note = "Labelled boxes with an error in the text are red, their lines and false ones blue, and the rest green."
        if len(annotated_images) < affected_count:
            note += f" These are the {len(annotated_images):,} that have the most character errors."
        gallery = html.render_columns(*annotated_images)
        parts.append(html.render_section(f"Images with errors: {affected_count:,}", note, gallery))
    return "\n".join(parts)


def _count_character_errors(page: ScoredPage) -> int:
    counts = page.match.counts
    return counts.read + counts.printed - 2 * counts.right


def _group_rows(rows: Mapping[PageErrorCause, list[str]], ordered_fraction: float) -> list[html.Group]:
    """The largest group comes first, but the order comes last, because many label files are in no order."""
    groups = []
    for cause in sorted(rows, key=lambda cause: (cause == PageErrorCause.OUT_OF_ORDER, -len(rows[cause]))):
        advice = _ADVICE[cause]
        if cause == PageErrorCause.OUT_OF_ORDER and ordered_fraction < _MIN_ORDERED_FRACTION:
            advice += f" These labels are probably not: only {ordered_fraction:.0%} of the boxes follow their order."
        if rows[cause]:
            groups.append(html.Group(CAUSE_TITLES[cause], advice, rows[cause]))
    return groups


def _render_error(error: PageError, image: np.ndarray | None, anchor: str | None) -> str:
    page = error.page
    if page.error:
        return html.render_row([escape(page.image.origin), escape(str(page.error))])
    name = escape(PurePath(page.image.name).name)
    link = f'<a href="#{anchor}">{name}</a>' if anchor else name
    crop = "" if image is None else _render_crop(image, _get_outlines(error))
    label = " ".join(page.regions[k].text for k in error.regions)
    label_caption = f"label, at {page.regions[error.regions[0]].origin}" if error.regions else "no label"
    if error.cause == PageErrorCause.OUT_OF_ORDER:
        text_cells = [html.render_difference(label, label, label_caption), escape(_describe_order(error))]
    else:
        pieces = get_region_predictions(page, error.regions[0]) if error.regions else [page.lines[error.lines[0]].text]
        prediction = " ".join(pieces)
        confidence = min((page.lines[j].confidence for j in error.lines), default=None)
        caption = "no line" if confidence is None else f"prediction, confidence {confidence:.2f}"
        text_cells = [
            html.render_difference(label, prediction, label_caption),
            html.render_difference(prediction, label, caption),
        ]
    return html.render_row([f"{crop}<small>{link}</small>", *text_cells])


def _describe_order(error: PageError) -> str:
    def describe_position(order: list[int]) -> str:
        index = order.index(error.regions[0])
        return f"after “{error.page.regions[order[index - 1]].text}”" if index else "first"

    reading_order = error.page.match.reading_order
    return f"Read {describe_position(reading_order)}, but listed {describe_position(sorted(reading_order))}"


def _get_outlines(error: PageError) -> list[_Outline]:
    outlines: list[_Outline] = [(error.page.lines[j].points, _BLUE) for j in error.lines]
    return outlines + [(error.page.regions[k].polygon, _RED) for k in error.regions]


def _render_crop(image: np.ndarray, outlines: list[_Outline]) -> str:
    polygons = [np.asarray(polygon, np.float32) for polygon, _ in outlines]
    thickness = max(min(cv2.minAreaRect(polygons[-1])[1]), 4)
    points, size = np.concatenate(polygons), image.shape[1::-1]
    left, top = (points.min(axis=0) - thickness / 2).clip(0, size).astype(int)
    right, bottom = (points.max(axis=0) + thickness / 2).clip(0, size).astype(int)
    if left == right or top == bottom:
        return html.render_caption("The box lies outside the image.")
    scale = min(_CROP_LINE_HEIGHT / thickness, _MAX_CROP_WIDTH / (right - left), _MAX_CROP_HEIGHT / (bottom - top))
    return _render_outlines(image[top:bottom, left:right], outlines, scale, (left, top), line_width=1)


def _render_annotated_image(page: ScoredPage, errors: list[PageError], image: np.ndarray, anchor: str) -> str:
    outlines: list[_Outline] = [(line.points, _GREEN) for line in page.lines]
    for error in errors:
        if error.cause != PageErrorCause.OUT_OF_ORDER:
            outlines += _get_outlines(error)
    height, width = image.shape[:2]
    scale = min(math.sqrt(_MAX_ANNOTATED_PIXELS / (height * width)), _MAX_ANNOTATED_SIDE / max(height, width), 1)
    causes = Counter(CAUSE_TITLES[error.cause] for error in errors)
    note = f"Character F-score {page.match.counts.f_score:.1%}. "
    note += " ".join(f"{title}: {count:,}." for title, count in causes.most_common())
    drawing = _render_outlines(image, outlines, scale, (0, 0), line_width=2)
    return f'<div id="{anchor}">{html.render_section(PurePath(page.image.name).name, note, drawing, level=3)}</div>'


def _render_outlines(
    image: np.ndarray, outlines: list[_Outline], scale: float, origin: tuple[int, int], line_width: int
) -> str:
    """`origin` is the position of `image` in the polygons' coordinates. They are drawn after resizing by `scale`."""
    canvas = html.resize_image(image, scale)
    for polygon, color in outlines:
        points = (np.subtract(polygon, origin) * scale).round().astype(np.int32)
        cv2.polylines(canvas, [points], True, color, line_width, cv2.LINE_AA)
    return html.render_image(canvas)
