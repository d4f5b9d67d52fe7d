"""Reads labelled whole images end to end, and scores the results."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from ppocr.data.labelled_image import LabelledImage, LabelledRegion
from ppocr.data.labels import read_labelled_images
from ppocr.data.sample import LabelOptions, LabelSet
from ppocr.document.reader import Reader
from ppocr.document.types import Line, Points
from ppocr.errors import ImageError
from ppocr.text.options import DecodeOptions
from ppocr.workflows.page_scoring import PageCounts, PageMatch, match_page

_PAGE_LABEL_FORMATS = {"ppocrlabel", "icdar-pages"}


class ScoredPage(NamedTuple):
    """`match` indexes `regions` and `lines`. An image that cannot be read has an `error` and no lines."""

    image: LabelledImage
    regions: list[LabelledRegion]
    lines: list[Line]
    match: PageMatch
    rejected_boxes: Sequence[Points] = ()
    error: ImageError | None = None


def has_whole_images(labels: LabelSet) -> bool:
    return set(labels.label_format.split(", ")) <= _PAGE_LABEL_FORMATS


def read_all_labelled_images(paths: Iterable[Path], options: LabelOptions) -> list[LabelledImage]:
    return [image for path in paths for image in read_labelled_images(path, options)[0]]


def score_page(image: LabelledImage, lines: list[Line], *, ignore_punctuation: bool = False) -> ScoredPage:
    """`ignore_punctuation` selects the page benchmark's rule: see `match_page`."""
    regions = [region for region in image.regions if region.is_transcribed]
    match = match_page(
        [(line.text, line.polygon) for line in lines],
        [(region.text, region.polygon) for region in regions],
        [region.polygon for region in image.regions if not region.is_transcribed],
        ignore_punctuation=ignore_punctuation,
    )
    return ScoredPage(image, regions, lines, match)


def score_pages(
    reader: Reader, images: Sequence[LabelledImage], options: DecodeOptions | None = None
) -> list[ScoredPage]:
    pages = reader.read_many([image.image.get_source() for image in images], options, pages=[1])
    scored_pages = []
    for image, page in zip(images, pages, strict=True):
        if isinstance(page, ImageError):
            scored_pages.append(score_page(image, [])._replace(error=page))
        else:
            scored_pages.append(score_page(image, page.lines)._replace(rejected_boxes=page.rejected_boxes))
    return scored_pages


def sum_page_counts(pages: Iterable[ScoredPage]) -> PageCounts:
    return sum((page.match.counts for page in pages), PageCounts())
